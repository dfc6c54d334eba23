"""One look at a home. Each area is read when it is first asked for."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..display import UNKNOWN, size
from ..errors import LensError
from ..hermes.copies import with_own_store
from ..hermes.cron import OUTPUT_FOLDER, Job, read_jobs
from ..hermes.home import Profile
from ..hermes.lifecycle import OpenSession, open_sessions
from ..hermes.memory import MemoryFile, read_memory
from ..hermes.routes import current_routes
from ..hermes.storage import StorePart, session_count, store_parts
from .chats import audit_chats
from .cron import FAULTS, JobBills, audit_cron, with_cost
from .disk import DiskItem, audit_disk, home_parts, size_of
from .item import AuditItem
from .memory import MemoryItem, audit_memory
from .script import audit_script


class Figure(NamedTuple):
    """A line of the before-and-after table."""

    area: str
    name: str
    value: int | str | None
    is_size: bool = False

    def __str__(self) -> str:
        if isinstance(self.value, int):
            if not self.is_size:
                return f"{self.value:,}"
            return size(self.value) if self.value >= 10_000 else f"{self.value:,} B"
        return self.value or UNKNOWN


class DiskUse(NamedTuple):
    profile: str
    within: str  # "home" or "state.db"
    part: StorePart

    @property
    def shown_size(self) -> str:
        return f"~{size(self.part.size)}" if self.part.estimated else size(self.part.size)


@dataclass
class Audit:
    profiles: Sequence[Profile]
    stale_hours: float
    warnings: list[str]
    job_bills: Callable[[], JobBills] = dict  # asked only if a job that calls a model is failing

    def again(self) -> "Audit":
        return Audit(self.profiles, self.stale_hours, self.warnings, self.job_bills)

    def profile(self, name: str) -> Profile:
        return next(profile for profile in self.profiles if profile.name == name)

    @cached_property
    def open(self) -> list[OpenSession]:
        return open_sessions(self.profiles, self.stale_hours, self.warnings)

    @cached_property
    def files(self) -> dict[str, list[MemoryFile]]:
        return {profile.name: read_memory(profile, self.warnings) for profile in self.profiles}

    @cached_property
    def jobs(self) -> dict[str, list[Job]]:
        return {profile.name: read_jobs(profile, self.warnings) for profile in self.profiles}

    @cached_property
    def chats(self) -> list[AuditItem]:
        return [
            item
            for p in self.profiles
            for item in audit_chats(
                p, current_routes(p, self.warnings), self.open, self.stale_hours
            )
        ]

    @cached_property
    def sessions(self) -> list[AuditItem]:
        routed = {(item.profile, item.target) for item in self.chats}
        return self.chats + [
            AuditItem(kind=s.status, profile=s.profile, target=s.id, why=s.why)
            for s in self.open
            if s.status != "live" and (s.profile, s.id) not in routed
        ]

    @cached_property
    def memory(self) -> list[MemoryItem]:
        return [
            item
            for name, files in self.files.items()
            for item in audit_memory(files, [job.id for job in self.jobs[name]], self.warnings)
        ]

    @cached_property
    def cron(self) -> list[AuditItem]:
        agents = {(name, job.id) for name, jobs in self.jobs.items() for job in jobs if job.agent}
        failing = {(i.profile, i.target) for i in self._job_faults if i.kind in FAULTS}
        bills = self.job_bills() if failing & agents else {}
        return [with_cost(item, bills) for item in self._job_faults]

    @cached_property
    def _job_faults(self) -> list[AuditItem]:
        return [
            i for p in self.profiles for i in audit_cron(p, self.jobs[p.name], self.files[p.name])
        ]

    @cached_property
    def disk(self) -> list[DiskItem]:
        return [item for p in self.profiles for item in audit_disk(p, self.files[p.name])]

    @cached_property
    def script(self) -> list[AuditItem]:
        return [item for profile in self.profiles for item in audit_script(profile)]

    @cached_property
    def usage(self) -> list[DiskUse]:
        """What fills each home and each store. This one takes seconds on a large home."""
        found, owners = [], with_own_store(self.profiles)
        for profile in self.profiles:
            found += [DiskUse(profile.name, "home", part) for part in home_parts(profile)]
            try:
                parts = store_parts(profile) if profile in owners and profile.store.exists() else []
                found += [DiskUse(profile.name, "state.db", part) for part in parts]
            except LensError as error:
                self.warnings.append(str(error))
        return found

    def figures(self) -> list[Figure]:
        jobs = [job for jobs in self.jobs.values() for job in jobs]
        kinds = Counter(item.kind for item in (*self.memory, *self._job_faults, *self.disk))
        sessions = self._session_figures()
        output = sum(size_of(profile.path / OUTPUT_FOLDER) for profile in self.profiles)
        script = ", ".join(item.kind.replace("_", " ") for item in self.script) or "none"
        return [
            *sessions,
            Figure("Memory", "MEMORY.md", self._memory_size("MEMORY.md"), True),
            Figure("Memory", "USER.md", self._memory_size("USER.md"), True),
            Figure("Memory", "duplicates", kinds["duplicate"]),
            Figure("Memory", "stale entries", kinds["stale"]),
            Figure("Memory", "contradictions", kinds["contradiction"]),
            Figure("Cron", "running jobs", sum(job.enabled for job in jobs)),
            Figure("Cron", "paused jobs", sum(not job.enabled for job in jobs)),
            Figure("Cron", "erroring jobs", sum(kinds[kind] for kind in FAULTS)),
            Figure("Disk", "memory backups", kinds["memory_backup"]),
            Figure("Disk", "orphaned folders", kinds["orphan_output"]),
            Figure("Disk", "cron output", output, True),
            Figure("Script", "export script", script),
        ]

    def _session_figures(self) -> list[Figure]:
        try:
            total = sum(session_count(p) for p in with_own_store(self.profiles) if p.store.exists())
        except LensError:
            return [Figure("Sessions", name, None) for name in ("total", "open", "stale")]
        return [
            Figure("Sessions", "total", total),
            Figure("Sessions", "open", len(self.open)),
            Figure("Sessions", "stale", sum(session.status == "stale" for session in self.open)),
        ]

    def _memory_size(self, name: str) -> int:
        files = (file for files in self.files.values() for file in files if file.name == name)
        return sum(size_of(file.profile.path / file.target) for file in files)
