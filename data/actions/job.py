"""Changing, adding or removing one job in `jobs.json`, which the scheduler often rewrites."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from ..errors import LensError
from ..hermes.cron import JOBS_FILE, JOBS_LOCKS, NEXT_RUN, jobs_in
from ..hermes.home import Profile
from .file import WriteFile, about, saved_like, text_of
from .yaml_diff import shown_value


class SetJob(WriteFile, frozen=True, kw_only=True, tag="job"):
    new: dict[str, Any]
    old: dict[str, Any]  # without the fields that the job lacked

    def hunks(self) -> Iterator[str]:
        return _field_changes(self.target, self.old, self.new)

    def holds(self, data: bytes, applied: bool) -> bool:
        job = _find(_parse(data, self.path), self.target, self.path)
        values = self.new if applied else self.old
        return all(job.get(name) == values.get(name) for name in self.new if name != NEXT_RUN)

    def edit(self, data: bytes, applied: bool) -> bytes:
        document = _parse(data, self.path)
        job, values = _find(document, self.target, self.path), self.new if applied else self.old
        for name in self.new:
            if name in values:
                job[name] = values[name]
            else:
                job.pop(name, None)
        return _dump(document, data)


class AddJob(WriteFile, frozen=True, kw_only=True, tag="new-job"):
    job: dict[str, Any]

    def hunks(self) -> Iterator[str]:
        return _field_changes(self.target, {}, self.job)

    def holds(self, data: bytes, applied: bool) -> bool:
        jobs = jobs_in(_parse(data, self.path), self.path, [])
        return any(job.id == self.target for job in jobs) == applied

    def edit(self, data: bytes, applied: bool) -> bytes:
        document = _parse(data, self.path)
        jobs = document.get("jobs") if isinstance(document, dict) else document
        if not isinstance(jobs, list):
            raise LensError(f"{self.path} is not in a shape that Hermes's scheduler reads.")
        if applied:
            jobs.append(self.job)
        else:
            jobs.remove(_find(document, self.target, self.path))
        return _dump(document, data)


class RemoveJob(AddJob, frozen=True, kw_only=True, tag="removed-job"):
    def hunks(self) -> Iterator[str]:
        yield from (f"@@ job {self.target} @@", "-  the whole job")

    def holds(self, data: bytes, applied: bool) -> bool:
        return super().holds(data, not applied)

    def edit(self, data: bytes, applied: bool) -> bytes:
        return super().edit(data, not applied)


def remove_job(profile: Profile, job_id: str, why: str, added: AddJob | None) -> RemoveJob:
    """If nothing has touched the file since it was `added`, the file becomes what it was."""
    fields, path = about(profile, JOBS_FILE), profile.path / JOBS_FILE
    data = fields["before"] or b""
    job = _find(_parse(data, path), job_id, path)
    draft = RemoveJob(**fields, target=job_id, why=why, after=b"", locks=JOBS_LOCKS, job=job)
    earlier = added.before if added and added.after == data else None
    return replace(draft, after=earlier or draft.edit(data, True))


def set_job(profile: Profile, job_id: str, values: dict[str, Any], why: str) -> SetJob | None:
    """Set fields of a job. None if it has them already; LensError if it cannot be edited."""
    fields, path = about(profile, JOBS_FILE), profile.path / JOBS_FILE
    data = fields["before"] or b""
    job = _find(_parse(data, path), job_id, path)
    new = json.loads(json.dumps(values))  # as the file will hold them
    old = {name: job[name] for name in new if name in job}
    draft = SetJob(**fields, target=job_id, why=why, after=b"", locks=JOBS_LOCKS, new=new, old=old)
    return None if draft.holds(data, True) else replace(draft, after=draft.edit(data, True))


def add_job(profile: Profile, job: dict[str, Any], why: str) -> AddJob:
    fields = about(profile, JOBS_FILE)
    draft = AddJob(**fields, target=job["id"], why=why, after=b"", locks=JOBS_LOCKS, job=job)
    return replace(draft, after=draft.edit(fields["before"] or b"", True))


def _field_changes(job_id: str, old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    """Not the file's lines: those around a field hold prompts and errors, and may be one line."""
    yield f"@@ job {job_id} @@"
    for name in new:
        if name not in old or old[name] != new[name]:
            for sign, fields in (("-", old), ("+", new)):
                if name in fields:
                    value = json.dumps(_shown(name, fields[name]), ensure_ascii=False)
                    yield f'{sign}  "{name}": {value}'


def _shown(name: str, value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _shown(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_shown(name, item) for item in value]
    return shown_value(name, value) if isinstance(value, str) else value


def _parse(data: bytes, path: Path) -> Any:
    try:
        return json.loads(text_of(data, path).strip() or '{"jobs": []}', strict=False)
    except (ValueError, RecursionError) as error:
        raise LensError(f"{path} is not valid JSON, so it cannot be edited: {error}.") from error


def _find(document: Any, job_id: str, path: Path) -> dict[str, Any]:
    found = [job for job in jobs_in(document, path, []) if job.id == job_id]
    if len(found) != 1:
        raise LensError(f"{path} has {'several jobs' if found else 'no job'} called {job_id}.")
    return found[0].raw


def _dump(document: Any, original: bytes) -> bytes:
    text = json.dumps(document, indent=2, ensure_ascii=original.isascii())
    if original.endswith(b"\n"):
        text += "\n"
    return saved_like(original, text)
