"""An audit as lines: each session, job and memory entry together with what is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ..audit.audit import Audit, DiskUse
from ..audit.carrying import Bills, Carried, carried
from ..audit.disk import Heap
from ..audit.item import AuditItem
from ..audit.memory import MemoryEntry, MemoryItem
from ..hermes.cron import Job
from ..hermes.memory import MemoryFile


class SessionLine(NamedTuple):
    profile: str
    id: str
    title: str
    source: str
    idle: float | None
    status: str
    why: str


class JobLine(NamedTuple):
    profile: str
    job: Job
    faults: list[AuditItem]


class MemoryLine(NamedTuple):
    file: MemoryFile
    copy: int  # tells identical entries apart
    cost: Carried | None  # None for a line about the whole file
    faults: list[MemoryItem]

    @property
    def entry(self) -> MemoryEntry:
        return MemoryEntry(self.file.target, self.cost.text if self.cost else "")


def session_lines(audit: Audit) -> list[SessionLine]:
    """The open sessions and the chats that may answer again: stale ones first, live ones last."""
    chats = {(item.profile, item.target): item for item in audit.chats}
    lines = []
    for s in audit.open:
        why = s.why
        if chat := chats.pop((s.profile, s.id), None):
            why = chat.why
        elif s.status == "stale" and s.chat:
            why += "; a chat, so it is closed only if you mark it"
        lines.append(SessionLine(s.profile, s.id, s.title or s.id, s.source, s.idle, s.status, why))
    for c in chats.values():
        lines.append(SessionLine(c.profile, c.target, c.target, "", None, "routed", c.why))
    return sorted(lines, key=lambda line: (line.status != "stale", line.status == "live"))


def job_lines(audit: Audit) -> list[JobLine]:
    """Those with a fault first, and running jobs before paused ones."""
    lines = [
        JobLine(name, job, [i for i in audit.cron if (i.profile, i.target) == (name, job.id)])
        for name, jobs in audit.jobs.items()
        for job in jobs
    ]
    return sorted(lines, key=lambda line: (not line.faults, not line.job.enabled))


def memory_lines(audit: Audit, file: MemoryFile, bills: Bills) -> list[MemoryLine]:
    """A file's entries in order, after a line for the whole file if that has drifted."""
    own = [item for item in audit.memory if item.profile == file.profile.name]
    drift = [item for item in own if item.kind == "drift" and item.target == file.target]
    lines = [MemoryLine(file, 0, None, drift)] if drift else []
    seen: Counter[str] = Counter()
    for cost in carried(file, bills):
        entry = MemoryEntry(file.target, cost.text)
        faults = [item for item in own if item.kind != "drift" and entry in item.places]
        lines.append(MemoryLine(file, seen[cost.text], cost, faults))
        seen[cost.text] += 1
    return lines


def texts_that_stay(dropped: Sequence[MemoryLine]) -> list[str]:
    """Of identical entries, one stays unless all are dropped."""
    chosen = Counter(line.entry for line in dropped)
    return [
        line.entry.text
        for line in dropped
        if chosen[line.entry] < line.file.entries.count(line.entry.text)
    ]


def space_lines(audit: Audit) -> list[DiskUse]:
    """The parts of each profile, with the parts of its store right after the store."""
    lines = []
    for use in (use for use in audit.usage if use.within == "home"):
        lines.append(use)
        if use.part.name == audit.profile(use.profile).store.name:
            lines += [u for u in audit.usage if u.within != "home" and u.profile == use.profile]
    return lines


def home_size(audit: Audit) -> int:
    return sum(use.part.size for use in audit.usage if use.within == "home")


def cruft_size(heaps: Sequence[Heap]) -> int:
    return sum(heap.size for heap in heaps if heap.verdict == "cruft")
