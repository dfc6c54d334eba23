"""Jobs that fail, repeat another, feed on stale output, or go against memory."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations, islice

from ..clock import now
from ..display import duration, one_line
from ..hermes.cron import OUTPUT_FOLDER, Job, outputs_in
from ..hermes.home import Profile
from ..hermes.memory import MemoryFile
from .item import AuditItem, quoted
from .memory import MOST_STATEMENTS
from .sentences import Statement, forbids, repeats, statements

_ENVIRONMENTAL = re.compile(
    r"connection (?:refused|reset|error|aborted)|connect(?:ion)?error|econn|"
    r"(?:could not|cannot|can't|failed to|unable to) (?:connect|resolve|reach)|"
    r"no models? (?:is |are )?(?:currently )?loaded|not (?:loaded|running|available|reachable)|"
    r"unreachable|unavailable|timed? ?out|name resolution|name or service not known|getaddrinfo|"
    r"rate.?limit|overloaded|no space left|(?:code|status|http|error)\W{0,3}(?:429|50[234])\b",
    re.IGNORECASE,
)


def audit_cron(
    profile: Profile, jobs: Sequence[Job], memory: Sequence[MemoryFile]
) -> list[AuditItem]:
    """A paused job does no harm, so only those that run are named."""
    running = [job for job in jobs if job.enabled]
    said = ((e, s) for file in memory for e in file.entries for s in statements(e))
    rules = [(entry, rule) for entry, rule in islice(said, MOST_STATEMENTS) if rule.negations]
    items = []

    def add(kind: str, job: Job, why: str, *entries: str) -> None:
        why = f"{quoted(job.name, 40)} {why}"
        items.append(
            AuditItem(kind=kind, profile=profile.name, target=job.id, why=why, entries=entries)
        )

    for job in running:
        if job.last_status == "error":
            add("erroring", job, _failure(job))
        if not job.agent:
            continue
        for why in _stale_inputs(profile, job, jobs):
            add("stale_input", job, why)
        for entry, rule in _broken_rules(job, rules):
            add("contradicts_memory", job, f"goes against the memory {quoted(rule.text)}", entry)
    for job, first in _repeated(running):
        add("redundant", job, f"does the same as {quoted(first.name, 40)} ({first.id})")
    return items


def _broken_rules(job: Job, rules: list[tuple[str, Statement]]) -> list[tuple[str, Statement]]:
    orders = list(islice(statements(job.prompt), MOST_STATEMENTS))
    return [(entry, rule) for entry, rule in rules if any(forbids(rule, it) for it in orders)]


def _repeated(jobs: Sequence[Job]) -> Iterator[tuple[Job, Job]]:
    """Each job that does the same as an earlier one, with the first of those."""
    tasks = [(job, Statement(job.as_written("prompt") if job.agent else "")) for job in jobs]
    repeated = set()
    for (first, task), (second, other) in combinations(tasks, 2):
        if second.id not in repeated and _same_setting(first, second) and _same_task(task, other):
            repeated.add(second.id)
            yield second, first


def _failure(job: Job) -> str:
    error = one_line(job.last_error or "Hermes kept no message")
    cause = (
        "It looks environmental: pause it until the service is back."
        if _ENVIRONMENTAL.search(error)
        else "It does not look environmental: the job needs a fix."
    )
    # A traceback ends with what matters.
    return f"failed: {error if len(error) <= 200 else f'{error[:80]} … {error[-115:]}'}. {cause}"


def _stale_inputs(profile: Profile, job: Job, jobs: Sequence[Job]) -> Iterator[str]:
    for id in filter(lambda id: id.replace("-", "").replace("_", "").isalnum(), job.context_from):
        source = next((other for other in jobs if other.id == id), None)
        if source and source.enabled and source.last_status != "error":
            continue
        if outputs := outputs_in(profile.path / OUTPUT_FOLDER / id[:200]):
            state = "removed" if source is None else "failing" if source.enabled else "paused"
            name, age = quoted(source.name, 40) if source else id, duration(now() - outputs[0][0])
            yield f"is fed the output of the {state} job {name}, now {age} old"


def _same_setting(a: Job, b: Job) -> bool:
    """The same task at two fixed times, or for two chats, is taken to be meant."""
    overlap = a.schedule == b.schedule or any(j.schedule.startswith("every ") for j in (a, b))
    return overlap and _setting(a) == _setting(b) and bool(a.prompt or a.script or a.skills)


def _setting(job: Job) -> tuple[object, ...]:
    script, folder = job.as_written("script"), job.as_written("workdir")
    return job.agent, script, job.skills, job.deliver, job.context_from, folder, _chat(job)


def _chat(job: Job) -> object:
    origin = job.raw.get("origin")
    return origin.get("chat_id") if isinstance(origin, dict) and "origin" in job.deliver else None


def _same_task(a: Statement, b: Statement) -> bool:
    return a.text == b.text or (len(a.text) + len(b.text) < 1000 and repeats(a, b))
