"""What fills a home, and the files that it can do without. When in doubt, they are held."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from ..clock import DAY, now
from ..display import plural
from ..errors import LensError
from ..files import read_bytes
from ..hermes import memory
from ..hermes.access import is_open
from ..hermes.cron import JOBS_FILE, OUTPUT_FOLDER, Job, outputs_in, read_jobs
from ..hermes.home import Profile
from ..hermes.storage import StorePart
from .item import AuditItem, quoted

KEPT_OUTPUTS = 10
_UNREAD_SECONDS = 7 * DAY
_LINKED = "it is a link, or is reached through one"
# "doubtful" goes only if the user names it; "protected" never does.
Verdict = Literal["cruft", "doubtful", "protected"]


@dataclass(frozen=True, kw_only=True)
class DiskItem(AuditItem):
    size: int
    verdict: Verdict = "cruft"

    @property
    def heap(self) -> str:
        """The target that people are shown: a job's old outputs stand under their folder."""
        old = self.kind == "old_output" and self.verdict == "cruft"
        return self.target.rpartition("/")[0] + "/" if old else self.target


@dataclass(frozen=True, kw_only=True)
class Heap(DiskItem):
    """One line for people: an item, or all the old outputs of a job."""

    targets: tuple[str, ...]


def heaps(items: Sequence[DiskItem]) -> list[Heap]:
    groups = defaultdict(list)
    for item in items:
        groups[item.profile, item.heap].append(item)
    found = []
    for (_, target), group in groups.items():
        many = f"{plural(len(group), 'file')} " if target.endswith("/") else ""
        fields: dict[str, Any] = {
            "target": target,
            "why": many + group[0].why,
            "size": sum(i.size for i in group),
        }
        found.append(Heap(**vars(group[0]) | fields, targets=tuple(i.target for i in group)))
    return found


def audit_disk(profile: Profile, files: Sequence[memory.MemoryFile]) -> list[DiskItem]:
    return [*_backups(profile, files), *_outputs(profile)]


def home_parts(profile: Profile) -> list[StorePart]:
    """The profile's top level by size. Other profiles count for themselves."""
    paths = (path for path in profile.path.glob("*") if path.name != "profiles")
    parts = [
        StorePart(f"{path.name}/" if path.is_dir() else path.name, size_of(path)) for path in paths
    ]
    return sorted((part for part in parts if part.size), key=lambda part: -part.size)


def size_of(path: Path | os.DirEntry[str]) -> int:
    """Links are not followed, and what cannot be read counts for nothing."""
    try:
        if path.is_symlink():
            return 0
        if not path.is_dir():
            return path.stat().st_size
        with os.scandir(path) as children:
            return sum(map(size_of, children))
    except OSError:
        return 0


def _item(
    kind: str,
    profile: Profile,
    path: Path,
    why: str,
    verdict: Verdict = "cruft",
    entries: tuple[str, ...] = (),
) -> DiskItem:
    target = path.relative_to(profile.path)
    if _is_linked(profile, path):
        why, verdict = _LINKED, "protected"
    return DiskItem(
        kind=kind,
        profile=profile.name,
        target=target.as_posix(),
        why=why,
        entries=entries,
        size=size_of(path),
        verdict=verdict,
    )


def _backups(profile: Profile, files: Sequence[memory.MemoryFile]) -> Iterator[DiskItem]:
    """Compared with the live files alone, since the other backups may go as well."""
    texts = (
        text for file in files for entry in file.entries for text in (entry, *entry.split("\n"))
    )
    known = {" ".join(text.split()) for text in texts}
    for path in sorted((profile.path / memory.FOLDER).glob("*.bak.*")):
        if path.suffix == ".lock":
            continue
        try:
            entries = memory.split(memory.decode(read_bytes(path, memory.SIZE_LIMIT) or b"", path))
        except LensError as error:
            yield _item("memory_backup", profile, path, str(error), "protected")
            continue
        if lone := tuple(entry for entry in entries if not _is_known(entry, known)):
            some = plural(len(lone), "entry", "entries")
            why = f"it has {some} found nowhere else: {quoted(lone[0])}"
            yield _item("memory_backup", profile, path, why, "doubtful", lone)
        else:
            yield _item("memory_backup", profile, path, "all of its entries are still in memory")


def _is_known(entry: str, known: set[str]) -> bool:
    lines = [" ".join(line.split()) for line in entry.split("\n") if line.strip()]
    return " ".join(lines) in known or known.issuperset(lines)


def _outputs(profile: Profile) -> Iterator[DiskItem]:
    faults: list[str] = []
    jobs = read_jobs(profile, faults)
    listed = size_of(profile.path / JOBS_FILE) or jobs
    sure = bool(listed) and not faults and all(job.has_id for job in jobs)
    if not is_open(profile.path / OUTPUT_FOLDER):
        return
    for folder in sorted((profile.path / OUTPUT_FOLDER).glob("[!.]*")):
        if not is_open(folder):  # `closed_folders` warns of one that is closed
            continue
        owner = next((job for job in jobs if _owns(job, folder.name)), None)
        if owner is None:
            yield _orphan(profile, folder, jobs, sure)
        else:
            yield from _old_outputs(profile, folder, owner)


def _old_outputs(profile: Profile, folder: Path, job: Job) -> Iterator[DiskItem]:
    """There can be 100,000, so the folder is checked for links once, and each file is one stat."""
    why = f"older than the newest {KEPT_OUTPUTS} outputs of {quoted(job.name, 40)}"
    within, is_linked = folder.relative_to(profile.path).as_posix(), _is_linked(profile, folder)
    try:
        with os.scandir(folder) as children:
            files = {child.name: child for child in children if not child.is_dir()}
    except OSError:
        return
    outputs = [files[path.name] for _, path in outputs_in(folder) if path.name in files]
    for file in outputs[KEPT_OUTPUTS:]:
        is_protected = is_linked or file.is_symlink()
        yield DiskItem(
            kind="old_output",
            profile=profile.name,
            target=f"{within}/{file.name}",
            why=_LINKED if is_protected else why,
            size=size_of(file),
            verdict="protected" if is_protected else "cruft",
        )


def _is_linked(profile: Profile, path: Path) -> bool:
    return os.path.realpath(path) != str(profile.path.resolve() / path.relative_to(profile.path))


def _owns(job: Job, name: str) -> bool:
    """Ids get shortened and recased by hand."""
    id, name = job.id.lower(), name.lower()
    return id.startswith(name) or name.startswith(id) or job.name.lower() == name


def _orphan(profile: Profile, folder: Path, jobs: Sequence[Job], sure: bool) -> DiskItem:
    outputs, inside = outputs_in(folder), list(folder.rglob("*"))
    verdict: Verdict = "protected"
    if not sure:
        why = "jobs.json does not say for certain which jobs exist"
    elif reader := next((job for job in jobs if folder.name in job.context_from), None):
        why = f"its job is gone, but {quoted(reader.name, 40)} still reads its output"
    elif any(path.is_symlink() or path.suffix == ".lock" for path in inside):
        why = "its job is gone, but it contains a link or a lock file"
    elif any(path.suffix not in (".md", ".txt") for path in inside):
        why, verdict = "its job is gone, but it contains more than outputs", "doubtful"
    elif len(outputs) == 1 and now() - outputs[0][0] < _UNREAD_SECONDS:
        why, verdict = "it may be the only, recent result of a job that ran once", "doubtful"
    else:
        why, verdict = f"{plural(len(inside), 'output')} of a job that no longer exists", "cruft"
    return _item("orphan_output", profile, folder, why, verdict)
