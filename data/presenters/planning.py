"""A saving plan as it is shown, before it is applied and after."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from msgspec import to_builtins

from ..display import count, iso_time, moment, percent, plural
from ..findings.finding import RISKS, Saving
from ..ledger.measure import TOKENS, Measure
from ..planning.applied import Cost
from ..planning.checking import ENOUGH_CALLS, ENOUGH_RUNS, ENOUGH_SESSIONS, CheckedPlan, CheckedWork
from ..planning.planner import PlanStep, SavingPlan
from .finding import spell_saving
from .row import ShownRow


@dataclass(frozen=True, slots=True)
class ShownPlan:
    plan: SavingPlan

    def words(self, saving: Saving) -> str:
        return self.plan.measure.with_unit(spell_saving(saving, self.plan.measure))

    @property
    def headline(self) -> str:
        """Such as `3 changes save ~$131 (32%)`."""
        number = len(self.plan.steps)
        verb = "saves" if number == 1 else "save"
        saved, share = self.words(self.plan.saving), percent(self.plan.share, 1)
        return f"{plural(number, 'change')} {verb} {saved} ({share})"

    @property
    def before_and_after(self) -> str:
        """Such as `from ~$15.54 to ~$9.10 (41% less)`."""
        measure, answer = self.plan.measure, self.plan.answer
        before, after = measure.show(answer.before), measure.with_unit(measure.show(answer.after))
        return f"from {before} to {after} ({percent(self.plan.share, 1)} less)"

    @property
    def verdict(self) -> str:
        """Whether the target is reached, or why there is nothing to do."""
        plan = self.plan
        if not plan.answer.before.tokens:
            return "Nothing was spent in this window, so there is nothing to cut."
        if plan.target is None:
            return "" if plan.steps else "No change of settings is worth making."
        if plan.reached:
            return f"That reaches the target of {plan.target}."
        allowed = "" if plan.risk == RISKS[-1] else f" of up to {plan.risk} risk"
        allowed = " without risk" if plan.risk == RISKS[0] else allowed
        best = f"save {self.words(plan.saving)}" if plan.steps else "save nothing worth having"
        return f"The target of {plan.target} is out of reach: settings{allowed} {best}."

    @property
    def beyond(self) -> Iterator[str]:
        """Where more could be had."""
        plan = self.plan
        if plan.riskier and not (plan.reached and plan.steps):
            least = min((finding.risk for finding in plan.riskier), key=RISKS.index)
            changes = "; ".join(f.change for f in plan.riskier if f.risk == least)
            yield f"`--risk {least}` also allows: {changes}."
        if plan.by_hand and not (plan.target and plan.reached):
            yield (
                f"`hermes-lens findings` has {plural(len(plan.by_hand), 'more saving')} that you"
                f" can make by hand. The largest is {self.words(plan.by_hand[0].own_saving)}."
            )
        if plan.waiting:
            yield plan.waiting

    def as_json(self) -> dict[str, Any]:
        plan = self.plan
        return {
            "measure": plan.measure.name,
            "target": plan.target and {"share": plan.target.share, "usd": plan.target.usd},
            "risk": plan.risk,
            "steps": list(map(_step_json, plan.steps)),
            "before": ShownRow(plan.answer.before).as_json(),
            "after": ShownRow(plan.answer.after).as_json(),
            "saving": {**plan.saving._asdict(), "share": round(plan.share, 6)},
            "per_month": plan.per_month._asdict(),
            "reached": plan.reached,
            "assumptions": plan.answer.assumptions,
            "waiting": plan.waiting,
        }


def _step_json(step: PlanStep) -> dict[str, Any]:
    finding = step.finding
    return {
        "finding": finding.id,
        **{
            name: getattr(finding, name)
            for name in ("title", "change", "profile", "risk", "risk_note")
        },
        "settings": step.settings,
        **step.saving._asdict(),
    }


@dataclass(frozen=True, slots=True)
class ShownCheck:
    checked: CheckedPlan

    @property
    def verdict(self) -> str:
        plan, shares = self.checked.plan, self.checked.shares
        opening = f"The plan of {moment(plan.at)} (action {plan.action})"
        if shares is None:
            return f"{opening} has had too little use to tell whether it works."
        predicted, observed = (_signed(1 - share) for share in shares)
        return (
            f"{opening}: predicted {predicted}, observed {observed}, for the same amount of work."
        )

    @property
    def brief(self) -> str:
        if (shares := self.checked.shares) is None:
            return "Your plan: too early to tell"
        predicted, observed = (_signed(1 - share) for share in shares)
        return f"Your plan: predicted {predicted}, observed {observed}"

    @property
    def lines(self) -> list[str]:
        return [_line(each, self.checked.measure) for each in self.checked.work]

    def as_json(self) -> dict[str, Any]:
        plan, shares = self.checked.plan, self.checked.shares
        return {
            "action": plan.action,
            "at": iso_time(plan.at),
            "steps": plan.steps,
            "measure": plan.measure,
            "predicted": shares and round(shares[0], 4),
            "observed": shares and round(shares[1], 4),
            "work": list(map(_work_json, self.checked.work)),
        }


def _work_json(each: CheckedWork) -> dict[str, Any]:
    work = each.work
    return {
        "profile": work.profile,
        "name": work.name,
        "job": work.job,
        "unit": "run" if work.job else "call",
        "units_since": each.units,
        **to_builtins(
            {"before": work.before, "predicted": work.predicted, "observed": each.observed}
        ),
        "predicted_runs": work.predicted_runs,
        "observed_runs": each.observed_runs,
    }


def _line(each: CheckedWork, measure: Measure) -> str:
    work = each.work
    unit, name = ("run", f'Job "{work.name}"') if work.job else ("call", work.name)
    if not work.predicted_runs:
        return f"{name}: {'stopped' if each.observed_runs == 0 else 'was to stop, but is on'}."
    was = measure.of(work.before)
    words = f"{name}: was {_each(work.before, measure)} per {unit}"
    words += f", predicted {_signed(measure.of(work.predicted) / (was or 1))}"
    if each.observed is None:
        calls = f"{ENOUGH_CALLS} calls in {ENOUGH_SESSIONS} new sessions"
        needed = plural(ENOUGH_RUNS, "run") if work.job else calls
        return f"{words}. Too early to check: that takes {needed}, and it has had {each.units:,}."
    words += f", observed {_signed(measure.of(each.observed) / (was or 1))}"
    words += f" over {plural(each.units, unit)}."
    if each.observed_runs is not None:
        words += (
            f" How often it runs: predicted {_signed(work.predicted_runs)},"
            f" observed {_signed(each.observed_runs)}."
        )
    return words


def _each(cost: Cost, measure: Measure) -> str:
    """One call mostly costs a fraction of a cent."""
    if measure is TOKENS or not measure.of(cost):
        return f"{count(cost.tokens, True)} tokens"
    return measure.with_unit(f"~${measure.of(cost):.{2 if measure.of(cost) >= 0.1 else 4}f}")


def _signed(left: float) -> str:
    return f"{round(100 * (left - 1)):+d}%"
