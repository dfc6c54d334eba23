"""Jobs that fail or go unheard, repeat another, feed on stale output, or go against memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, islice

from ..clock import now
from ..display import count, duration, money, plural
from ..hermes.cron import OUTPUT_FOLDER, Job, outputs_in
from ..hermes.home import Profile
from ..hermes.job_faults import JobFault, fault_of
from ..hermes.memory import MemoryFile
from ..ledger.views import JobRow
from .item import AuditItem, quoted
from .memory import MOST_STATEMENTS
from .sentences import Statement, forbids, repeats, statements

# What each job's runs cost in the last 30 days, by profile and job id.
JobBills = Mapping[tuple[str, str], JobRow]
FAULTS = {
    "erroring": "failed",
    "blocked": "is blocked",
    "undelivered": "ran, but its answer was not delivered",
}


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
        if fault := fault_of(job):
            add(fault.kind, job, _failure(fault))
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


def with_cost(item: AuditItem, bills: JobBills) -> AuditItem:
    """A failing job's item, with what its runs cost where that is known."""
    bill = bills.get((item.profile, item.target))
    if item.kind not in FAULTS or not bill or not bill.tokens:
        return item
    cost = f"{count(bill.tokens, bill.estimated)} tokens"
    if bill.usd:
        cost = f"{money(bill.usd, bill.usd_estimated)} and {cost}"
    runs = plural(bill.runs, "run")
    return replace(item, why=f"{item.why} In the last 30 days its {runs} cost {cost}.")


def _failure(fault: JobFault) -> str:
    error = fault.error.rstrip(".")
    if len(error) > 200:
        error = f"{error[:80]} … {error[-115:]}"  # a traceback ends with what matters
    return f"{FAULTS[fault.kind]}: {error}. {fault.advice}"


def _stale_inputs(profile: Profile, job: Job, jobs: Sequence[Job]) -> Iterator[str]:
    for id in filter(lambda id: id.replace("-", "").replace("_", "").isalnum(), job.context_from):
        source = next((other for other in jobs if other.id == id), None)
        if source and source.enabled and source.last_status not in ("error", "blocked_config"):
            continue
        if outputs := outputs_in(profile.path / OUTPUT_FOLDER / id[:200]):
            state = "removed" if source is None else "failing" if source.enabled else "paused"
            name, age = quoted(source.name, 40) if source else id, duration(now() - outputs[0][0])
            yield f"is given the output of the {state} job {name}, now {age} old"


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
