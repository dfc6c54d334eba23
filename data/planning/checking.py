"""Did the plan work? It is judged by the call and by the run, so less use is never a saving."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..clock import Window
from ..findings.tracking import is_stopped, usual_pace
from ..hermes.records import MAIN_TASK
from ..ledger.ledger import Ledger
from ..ledger.measure import LIST_VALUE, MONEY, TOKENS, Measure
from ..ledger.views import Scope
from ..model import Usage
from ..whatif.answers import WhatIf, WhatIfs, for_profile
from ..whatif.policies import Origin
from .applied import AppliedPlan, Cost, Work
from .planner import SavingPlan

ENOUGH_CALLS, ENOUGH_SESSIONS, ENOUGH_RUNS = 30, 5, 3
_LEAST_CHANGE = 0.002  # of the plan's saving, for a kind of work to be tracked


class _Seen(NamedTuple):
    units: int
    sessions: int
    cost: Cost  # of each unit
    runs_a_day: float | None


@dataclass(frozen=True)
class CheckedWork:
    work: Work
    units: int  # since the plan was applied
    observed: Cost | None  # None while there is too little use to tell
    observed_runs: float | None  # for each run before; None where the plan leaves that alone

    @property
    def is_told(self) -> bool:
        return self.observed is not None or self.observed_runs == 0


@dataclass(frozen=True)
class CheckedPlan:
    plan: AppliedPlan
    work: list[CheckedWork]

    @property
    def measure(self) -> Measure:
        return next((it for it in (MONEY, LIST_VALUE) if it.name == self.plan.measure), TOKENS)

    @property
    def shares(self) -> tuple[float, float] | None:
        """The predicted and the observed saving of the work that can be told, at its old volume.

        None until that work holds half of the predicted saving.
        """
        of, whole, predicted, observed, promised = self.measure.of, 0.0, 0.0, 0.0, 0.0
        for each in self.work:
            work = each.work
            saving = work.units * (of(work.before) - of(work.predicted) * work.predicted_runs)
            promised += saving
            if each.is_told:
                runs = 1 if each.observed_runs is None else each.observed_runs
                whole, predicted = whole + work.units * of(work.before), predicted + saving
                observed += work.units * (of(work.before) - of(each.observed or Cost()) * runs)
        return (
            (predicted / whole, observed / whole) if whole and predicted >= promised / 2 else None
        )


def baseline(ledger: Ledger, plan: SavingPlan) -> list[Work]:
    """Each kind of work that the plan changes, as it is before the plan is applied."""
    work = []
    for profile in dict.fromkeys(step.finding.profile for step in plan.steps):
        own = [step.finding for step in plan.steps if step.finding.profile == profile]
        settings = [for_profile(profile, it) for finding in own for it in finding.settings]
        for name, scope in _kinds_of_work(ledger, Scope(plan.scope.window, profile)):
            what_ifs, seen = WhatIfs(ledger, scope), _seen(ledger, scope)
            answer = what_ifs.ask(settings)
            change = abs(plan.measure.of(answer))
            if seen.units and change > _LEAST_CHANGE * plan.measure.of(plan.answer):
                ((history, changes),) = what_ifs.settings_of(settings).items()
                runs = history.rules.changed(changes).conduct(Origin(scope.job)).recurrence.runs
                work.append(
                    Work(
                        profile=profile,
                        name=name,
                        job=scope.job,
                        units=seen.units,
                        before=seen.cost,
                        predicted=_predicted(seen.cost, answer, runs),
                        runs_a_day=None if runs == 1 else seen.runs_a_day,
                        predicted_runs=runs,
                    )
                )
    return work


def check(ledger: Ledger, plans: Sequence[AppliedPlan], profile: str | None) -> list[CheckedPlan]:
    """The newest first. Each is judged by the use up to the next one in the same profile."""
    names = {it.name for it in ledger.home.select(profile)}
    checked = []
    for at, plan in enumerate(plans):
        own = [_checked(ledger, w, plan, plans[at + 1 :]) for w in plan.work if w.profile in names]
        if own:
            checked.append(CheckedPlan(plan, own))
    return checked[::-1]


def _checked(
    ledger: Ledger, work: Work, plan: AppliedPlan, later: Sequence[AppliedPlan]
) -> CheckedWork:
    ends = [it.at for it in later if any(other.profile == work.profile for other in it.work)]
    window = Window(plan.at, ends[0]) if ends else Window(plan.at)
    scope = Scope(window, work.profile, job=work.job, source=None if work.job else work.name)
    seen = _seen(ledger, scope, begun_since=plan.at)
    if work.job and not seen.units and not work.predicted_runs:
        return CheckedWork(work, 0, None, 0 if is_stopped(ledger, work.profile, work.job) else None)
    is_enough = seen.units >= ENOUGH_CALLS and seen.sessions >= ENOUGH_SESSIONS
    if not (seen.units >= ENOUGH_RUNS if work.job else is_enough):
        return CheckedWork(work, seen.units, None, None)
    runs = seen.runs_a_day / work.runs_a_day if seen.runs_a_day and work.runs_a_day else None
    return CheckedWork(work, seen.units, seen.cost, runs)


def _kinds_of_work(ledger: Ledger, scope: Scope) -> Iterator[tuple[str, Scope]]:
    for row in ledger.group(scope, "source"):
        if row.name != "cron":
            yield row.name, replace(scope, source=row.name)
    for job in ledger.jobs(scope):
        if job.tokens:
            yield job.name, replace(scope, job=job.id)


def _seen(ledger: Ledger, scope: Scope, begun_since: float = 0) -> _Seen:
    """A chat that was open when the settings changed has kept its old ones, and is left out."""
    main = [
        row
        for row in ledger.sessions(replace(scope, task=MAIN_TASK))
        if row.tokens and (row.started_at or 0) >= begun_since and (scope.job or not row.job)
    ]
    refs, usage = {row.ref for row in main}, Usage()
    for part in (scope, replace(scope, unrecorded=True)):
        usage = sum((row.usage for row in ledger.sessions(part) if row.ref in refs), usage)
    runs = [row.started_at for row in main if not row.parent]
    units = len(runs) if scope.job else sum(row.calls for row in main)
    each = usage * (1 / (units or 1))
    cost = Cost(round(each.tokens), each.usd, each.included_usd)
    return _Seen(units, len(main), cost, usual_pace(runs) if scope.job else None)


def _predicted(before: Cost, answer: WhatIf, runs: float) -> Cost:
    def left(field: str) -> float:
        was, now = getattr(answer.before, field), getattr(answer.after, field)
        return float((now or 0) / (was * runs)) if was and runs else 0

    return Cost(
        round(before.tokens * left("tokens")),
        before.usd and before.usd * left("usd"),
        before.included_usd and before.included_usd * left("included_usd"),
    )
