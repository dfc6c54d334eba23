"""The plans that cure what an audit found.

Left to itself, each plans only what needs no judgement. `Choice` names the rest.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from ..audit.audit import Audit
from ..audit.item import quoted
from ..audit.memory import MemoryEntry
from ..display import plural, size
from ..errors import LensError
from ..hermes.cron import Job, paused_fields, resumed_fields
from ..hermes.home import Profile
from ..hermes.memory import MemoryFile
from .job import SetJob, set_job
from .memory import edit_memory
from .plan import Held, Plan
from .quarantine import Folders, Quarantine, quarantine
from .session import close_sessions


@dataclass(frozen=True)
class Choice:
    """The targets that the user named, each alone or with its profile. None names nothing."""

    targets: Collection[str | tuple[str, str]] | None = None

    def names(self, profile: str, target: str) -> bool:
        return bool(self.targets and (target in self.targets or (profile, target) in self.targets))

    def covers(self, profile: str, target: str) -> bool:
        return self.targets is None or self.names(profile, target)


def plan_sessions(audit: Audit, choice: Choice, chats: bool = False) -> Plan:
    due, held = [], []
    for session in (s for s in audit.open if choice.covers(s.profile, s.id)):
        named = choice.names(session.profile, session.id)
        if session.status == "stale" and (named or chats or not session.chat):
            due.append(session)
        elif session.status == "stale":
            why = (
                f"a {session.source or 'possible'} chat, {session.why}; name it with --only, or"
                " add --chats"
            )
            held.append(Held(session.profile, session.id, why))
        elif session.status == "held" or named:
            held.append(Held(session.profile, session.id, session.why))
    plan = close_sessions(audit.profiles, due, audit.stale_hours, choice.names)
    plan.held += held
    return plan


def plan_memory(audit: Audit, choice: Choice) -> Plan:
    """Exact copies go. Every other fault takes the user's own words: see `plan_rewrite`."""
    plan, copies = Plan("", independent=True), 0
    for file in (file for files in audit.files.values() for file in files):
        name = file.profile.name
        if not choice.covers(name, file.target):
            continue
        unique = tuple(dict.fromkeys(file.entries))
        if extra := len(file.entries) - len(unique):
            try:
                change = edit_memory(
                    file, unique, f"{plural(extra, 'entry', 'entries')} repeated word for word"
                )
                plan.changes += [change] if change else []
                copies += extra
            except LensError as error:
                plan.held.append(Held(name, file.target, str(error)))
        for item in audit.memory:
            if (item.profile, item.target) == (name, file.target) and not item.exact:
                plan.held.append(
                    Held(name, file.target, f"{item.kind}, for you to decide: {item.why}")
                )
    plan.title = f"Remove {plural(copies, 'exact duplicate')} from memory"
    return plan


def plan_rewrite(
    audit: Audit, profile: str, old: Sequence[MemoryEntry], new: Sequence[str]
) -> Plan:
    """Put `new` where the first of `old` stands. A text that stays, stays where it is."""
    verb = "Drop" if not new else "Merge" if len(new) < len(old) else "Rewrite"
    plan = Plan(f"{verb} {plural(len(old), 'memory entry', 'memory entries')}")
    there = {
        MemoryEntry(file.target, text) for file in audit.files[profile] for text in file.entries
    }
    if not there.issuperset(old):
        raise LensError("The entry has changed in the meantime, so nothing was changed.")
    for file, entries in _rewritten(audit.files[profile], old, new):
        if change := edit_memory(file, entries, quoted(old[0].text)):
            plan.changes.append(change)
    return plan


def _rewritten(
    files: Sequence[MemoryFile], old: Sequence[MemoryEntry], new: Sequence[str]
) -> Iterator[tuple[MemoryFile, list[str]]]:
    """Each file that holds one of `old`, with the entries that it is to have."""
    first_with_text = {entry.text: entry for entry in reversed(old)}
    staying = {first_with_text[text] for text in new if text in first_with_text}
    fresh = [text for text in dict.fromkeys(new) if text not in first_with_text]
    anchor = next((entry for entry in old if entry not in staying), old[0])
    targets = {entry.target for entry in old}
    for file in files:
        entries: list[str] = []
        for text in file.entries:
            entry = MemoryEntry(file.target, text)
            if entry == anchor:
                entries, fresh = entries + fresh, []
            if entry not in old or (entry in staying and text not in entries):
                entries.append(text)
        if file.target in targets:
            yield file, entries


def plan_cron(audit: Audit, choice: Choice, reason: str = "", resume: bool = False) -> Plan:
    """Pause, or resume, the jobs that the user named. No other job is ever touched."""
    plan = Plan("", independent=True)
    for name, jobs in audit.jobs.items():
        for job in (job for job in jobs if choice.covers(name, job.id)):
            faults = [i for i in audit.cron if (i.profile, i.target) == (name, job.id)]
            if not choice.names(name, job.id):
                hint = f"(pause it with --only {job.id})"
                plan.held += [Held(name, job.id, f"{item.why} {hint}") for item in faults]
                continue
            why = reason or (faults[0].why if faults else "Paused with hermes-lens.")
            try:
                if change := _switch(audit.profile(name), job, resume, why):
                    plan.changes.append(change)
            except LensError as error:
                plan.held.append(Held(name, job.id, str(error)))
    plan.title = f"{'Resume' if resume else 'Pause'} {plural(len(plan.changes), 'job')}"
    return plan


def _switch(profile: Profile, job: Job, resume: bool, why: str) -> SetJob | None:
    if job.enabled == resume:
        raise LensError(f"It is {'running' if resume else 'paused'} already.")
    if resume:
        return set_job(profile, job.id, resumed_fields(job), f"resume {quoted(job.name)}")
    return set_job(profile, job.id, paused_fields(why), f"pause {quoted(job.name)}")


def plan_disk(audit: Audit, choice: Choice) -> Plan:
    moves: list[Quarantine] = []
    held = []
    profiles = {profile.name: (profile, Folders(profile.path)) for profile in audit.profiles}
    for item in audit.disk:
        named = choice.names(item.profile, item.target)
        if not named and not choice.covers(item.profile, item.heap.rstrip("/")):
            continue
        try:
            if item.verdict == "protected" or (item.verdict == "doubtful" and not named):
                raise LensError(item.why)
            profile, folders = profiles[item.profile]
            moves.append(quarantine(profile, item.target, item.why, folders))
        except (LensError, OSError) as error:
            held.append(Held(item.profile, item.target, str(error)))
    title = f"Quarantine {plural(len(moves), 'item')} ({size(sum(move.size for move in moves))})"
    notes = (
        ["The files are moved to a quarantine folder. `hermes-lens purge` frees the space."]
        if moves
        else []
    )
    return Plan(title, list(moves), held, notes, independent=True)
