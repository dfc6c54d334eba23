"""Reading `cron/jobs.json`, in every shape that Hermes and people leave it."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ..clock import now
from ..errors import LensError
from ..files import read_json
from ..masking import masked, secrets_in
from .home import Profile
from .lists import entries_of, is_list_text, spellable
from .records import JobTerms
from .schedule import stored_schedule
from .secrets import known_secrets

JOBS_FILE = "cron/jobs.json"
OUTPUT_FOLDER = "cron/output"
# 0.19 guards the file with the second. Before that, only the scheduler's own keeps it still.
JOBS_LOCKS = ("cron/.tick.lock", "cron/.jobs.lock")
# The scheduler moves this field by itself, and fills it in where it is null.
NEXT_RUN = "next_run_at"

_OUTPUT = re.compile(r"(\d{4}-\d\d-\d\d)_(\d\d)-(\d\d)-(\d\d)\.(?:md|txt)")
_FREE_TEXTS = ("name", "prompt", "script", "last_error", "last_delivery_error", "paused_reason")
_FALSE = ("", "false", "no", "off", "0")


@dataclass(frozen=True, kw_only=True)
class Job:
    """Its free texts are masked, so they may be shown. `as_written` has them whole."""

    id: str  # its name, or its place in the file, where it has none
    has_id: bool
    name: str
    prompt: str
    agent: bool  # false for `no_agent`
    enabled: bool
    schedule: str  # for display
    skills: tuple[str, ...]
    model: str | None
    enabled_toolsets: tuple[str, ...] | None  # None gives it the usual ones
    script: str | None
    context_from: tuple[str, ...]  # the jobs whose newest output it is given
    deliver: tuple[str, ...]
    last_status: str | None
    last_error: str | None
    paused_reason: str | None
    raw: dict[str, Any]  # its entry in the parsed file
    last_delivery_error: str | None = None

    @property
    def terms(self) -> JobTerms:
        toolsets, skills = spellable(self.enabled_toolsets or ()), spellable(self.skills)
        return JobTerms(self.schedule, tuple(toolsets), tuple(skills), self.model or "")

    def as_written(self, name: str) -> str:
        """A text to compare or to use, and never to show."""
        return _text(self.raw.get(name)) or ""


def read_jobs(profile: Profile, warnings: list[str]) -> list[Job]:
    """The profile's jobs. An odd job costs only itself, and a bad file only a warning."""
    path = profile.path / JOBS_FILE
    try:
        jobs = jobs_in(read_json(path), path, warnings)
    except LensError as error:
        warnings.append(f"{error} Its jobs are left out.")
        return []
    known = known_secrets(profile) if jobs else ()
    return [_without_secrets(job, known) for job in jobs]


def jobs_in(document: Any, path: Path, warnings: list[str]) -> list[Job]:
    """The jobs of a parsed file: a list or a mapping by id, bare or under `jobs`."""
    entries = document.get("jobs", document) if isinstance(document, dict) else document
    if entries is None:
        return []
    if isinstance(entries, list):
        keyed = [(None, entry) for entry in entries]
    elif isinstance(entries, dict):
        # Beside bare jobs stand keys such as `updated_at`.
        keyed = [(k, v) for k, v in entries.items() if entries is not document or _is_job(v)]
    else:
        raise LensError(f"{path} does not contain a list of jobs.")
    jobs = []
    for number, (key, entry) in enumerate(keyed, 1):
        if not isinstance(entry, dict):
            warnings.append(f"{path}: entry {number} is not a job, and is left out.")
        elif entry:
            jobs.append(_job(entry, key, number))
    return jobs


def outputs_in(folder: Path) -> list[tuple[float, Path]]:
    """A job's saved results and their times, newest first. A copied home keeps only the names."""
    found = []
    for path in folder.glob("*"):
        if name := _OUTPUT.fullmatch(path.name):
            with suppress(ValueError, OverflowError, OSError):
                at = datetime.fromisoformat("{}T{}:{}:{}".format(*name.groups()))
                found.append((at.timestamp(), path))
    return sorted(found, reverse=True)


def paused_fields(reason: str) -> dict[str, Any]:
    return {"enabled": False, "state": "paused", "paused_at": _stamp(), "paused_reason": reason}


def resumed_fields(job: Job) -> dict[str, Any]:
    fields = {"enabled": True, "state": "scheduled", "paused_at": None, "paused_reason": None}
    schedule = job.raw.get("schedule")
    if not (isinstance(schedule, dict) and schedule.get("kind") == "once"):
        return fields | {NEXT_RUN: None}
    with suppress(ValueError, OverflowError, OSError):
        if datetime.fromisoformat(str(schedule.get("run_at"))).timestamp() > now():
            return fields | {NEXT_RUN: schedule["run_at"]}
    raise LensError("It was to run once, and that time has passed.")


def edited_fields(job: Job, name: str, value: Any) -> dict[str, Any]:
    """What Hermes's own edit writes for one field."""
    if name == "enabled" and value == job.enabled:
        return {}
    if name == "enabled":
        return resumed_fields(job) if value else paused_fields("Paused with hermes-lens")
    if name == "schedule" and (schedule := stored_schedule(value)):
        return {name: schedule, "schedule_display": schedule["display"], NEXT_RUN: None}
    if name == "skills":
        return {name: value, "skill": value[0] if value else None}
    return {name: value or None}


def stops_for_new_model(job: Job) -> bool:
    """From 0.19, a job without a model of its own is skipped once the default has changed."""
    return job.enabled and job.agent and not job.model and bool(job.raw.get("model_snapshot"))


def script_job(id: str, name: str, script: str, minutes: int) -> dict[str, Any]:
    """A new `no_agent` job. `script` is a file in `scripts/`."""
    display = f"every {minutes}m"
    return {
        "id": id,
        "name": name,
        "prompt": "",
        "skills": [],
        "script": script,
        "no_agent": True,
        "schedule": {"kind": "interval", "minutes": minutes, "display": display},
        "schedule_display": display,
        "repeat": {"times": None, "completed": 0},
        "enabled": True,
        "state": "scheduled",
        "created_at": _stamp(),
        NEXT_RUN: None,
        "deliver": "local",
    }


def _without_secrets(job: Job, known: Collection[str]) -> Job:
    # An error tends to repeat, without its label, the key that the prompt gave.
    known = (
        {*known, *secrets_in(job.prompt)} if job.last_error or job.last_delivery_error else known
    )
    texts: dict[str, Any] = {
        name: masked(text, known) for name in _FREE_TEXTS if (text := getattr(job, name))
    }
    return replace(job, **texts)


def _stamp() -> str:
    return datetime.fromtimestamp(now(), UTC).astimezone().isoformat()


def _is_job(value: object) -> bool:
    return isinstance(value, dict) and not value.keys().isdisjoint(("schedule", "prompt", "script"))


def _job(entry: dict[str, Any], key: str | None, number: int) -> Job:
    stated = _text(entry.get("id")) or _text(entry.get("job_id")) or _text(key)
    name = _text(entry.get("name"))
    id = stated or masked(name or f"#{number}")
    return Job(
        id=id,
        has_id=stated is not None,
        name=name or id,
        prompt=_text(entry.get("prompt")) or "",
        agent=not _flag(entry.get("no_agent")),
        enabled=_flag(entry.get("enabled", True)),
        schedule=_schedule(entry),
        skills=_names(entry.get("skills")) or _names(entry.get("skill")),
        model=_text(entry.get("model")),
        enabled_toolsets=_names(entry.get("enabled_toolsets")) or None,
        script=_text(entry.get("script")),
        context_from=_names(entry.get("context_from")),
        deliver=_names(entry.get("deliver")),
        last_status=(_text(entry.get("last_status")) or "").lower() or None,
        last_error=_text(entry.get("last_error")),
        paused_reason=_text(entry.get("paused_reason")),
        raw=entry,
        last_delivery_error=_text(entry.get("last_delivery_error")),
    )


def _schedule(entry: dict[str, Any]) -> str:
    schedule = entry.get("schedule") or entry.get("cron")
    if isinstance(schedule, dict):
        minutes = _text(schedule.get("minutes"))
        spellings = (schedule.get(key) for key in ("display", "expr", "run_at"))
        schedule = next(filter(_text, spellings), minutes and f"every {minutes}m")
    return _text(schedule) or _text(entry.get("schedule_display")) or ""


def _text(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    # JSON can spell half a surrogate pair, which nothing can store or print.
    return str(value).encode(errors="replace").decode().strip() or None


def _flag(value: object) -> bool:
    return value.strip().lower() not in _FALSE if isinstance(value, str) else bool(value)


def _names(value: object) -> tuple[str, ...]:
    is_list = isinstance(value, list) or is_list_text(value)
    items = entries_of(value) or () if is_list else (_text(value) or "").split(",")
    return tuple(name for item in items if (name := _text(item)))
