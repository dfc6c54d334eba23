"""From the open findings to a plan whose total is one what-if."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import LensError
from ..findings.finding import RISKS, Finding, Findings, Risk, Saving
from ..ledger.measure import MONEY, TOKENS, Measure
from ..ledger.views import Scope
from ..whatif.answers import WhatIf, WhatIfs, for_profile
from .choosing import Chooser, clashes
from .target import BadTarget, Target


@dataclass(frozen=True)
class PlanStep:
    finding: Finding
    settings: tuple[str, ...]  # as `whatif` takes them in the plan's scope
    saving: Saving  # on top of the steps before it


@dataclass(frozen=True, kw_only=True)
class SavingPlan:
    """`answer` is the what-if of all the steps together, and their savings sum to its saving."""

    steps: tuple[PlanStep, ...]
    answer: WhatIf
    scope: Scope
    measure: Measure
    target: Target | None = None
    risk: Risk = "medium"  # the most that was allowed
    spare: tuple[Finding, ...] = ()  # listed findings that could be steps too
    riskier: tuple[Finding, ...] = ()  # those that `risk` keeps out
    by_hand: tuple[Finding, ...] = ()  # listed findings that no setting cures
    waiting: str | None = None  # what a young home lacks

    @property
    def settings(self) -> list[str]:
        return [setting for step in self.steps for setting in step.settings]

    @property
    def saving(self) -> Saving:
        return _saving_of(self.answer)

    @property
    def per_month(self) -> Saving:
        """Each step at the pace of its own profile or job."""
        return sum((step.saving.times(step.finding.pace) for step in self.steps), Saving())

    @property
    def share(self) -> float:
        """Of the bill, from 0 to 1."""
        return self.measure.of(self.answer) / (self.measure.of(self.answer.before) or 1)

    @property
    def reached(self) -> bool:
        """True without a target."""
        if self.target is None:
            return True
        goal = self.target.of(self.measure.of(self.answer.before))
        return bool(self.steps) and self.measure.of(self.answer) >= goal * (1 - 1e-9)


class Planner:
    """It keeps its replays, so a second plan on the same findings is quick."""

    def __init__(self, what_ifs: WhatIfs, scope: Scope, found: Findings) -> None:
        self._what_ifs, self._scope, self._found = what_ifs, scope, found
        last_resorts = [f for f in found.uncounted if f.risk == "high" and f.settings]
        self._candidates = [
            finding
            for finding in (*found.findings, *last_resorts)
            if finding.settings and finding.sized and not finding.model_written
        ]

    def plan(self, target: Target | None = None, risk: Risk = "medium") -> SavingPlan:
        """The fewest, safest steps that reach the target. Without one, all that are worth it."""
        if risk not in RISKS:
            raise LensError(f"The risk must be one of {', '.join(RISKS)}.")
        measure, allowed = self._measure_for(target), self._allowed(risk)
        whole = measure.of(self._replayed([]).before)
        chooser = Chooser(lambda findings: measure.of(self._replayed(findings)), whole)
        chosen = chooser.reaching(allowed, target.of(whole)) if target and whole else None
        if chosen is None:
            chosen = chooser.worthwhile([f for f in allowed if target or not _is_small(f)])
        return self.plan_of(chosen, target, risk)

    def plan_of(
        self, chosen: Sequence[Finding], target: Target | None = None, risk: Risk = "medium"
    ) -> SavingPlan:
        """Of just these findings, in order. One that clashes with an earlier one is left out."""
        steps: list[PlanStep] = []
        taken: list[Finding] = []
        answer = self._replayed([])
        for finding in chosen:
            if not clashes(finding, taken):
                taken.append(finding)
                before, answer = answer, self._replayed(taken)
                more = _saving_of(answer) + _saving_of(before).times(-1)
                steps.append(PlanStep(finding, self._spelled(finding), more))
        ids, allowed = {finding.id for finding in taken}, self._allowed(risk)
        left = [f for f in self._candidates if f.id not in ids and not _is_small(f)]
        return SavingPlan(
            steps=tuple(steps),
            answer=answer,
            scope=self._scope,
            measure=self._measure_for(target),
            target=target,
            risk=risk,
            spare=tuple(f for f in left if f in allowed),
            riskier=tuple(f for f in left if f not in allowed),
            by_hand=tuple(f for f in self._found.listed if not f.settings),
            waiting=self._found.waiting,
        )

    def _allowed(self, risk: Risk) -> list[Finding]:
        return [f for f in self._candidates if RISKS.index(f.risk) <= RISKS.index(risk)]

    def _measure_for(self, target: Target | None) -> Measure:
        measure = self._what_ifs.measure
        if not (target and target.usd) or measure is not TOKENS:
            return measure
        if not self._found.bill.usd:
            raise BadTarget(
                "Nothing in this window has a cost. Give a share, such as --target 30%."
            )
        return MONEY

    def _replayed(self, findings: Sequence[Finding]) -> WhatIf:
        return self._what_ifs.ask([it for finding in findings for it in _addressed(finding)])

    def _spelled(self, finding: Finding) -> tuple[str, ...]:
        """With the profile's name only where the bare keys would change another one's bill too."""
        if len(self._what_ifs.histories) > 1:
            everywhere = self._what_ifs.ask(finding.settings)
            if _saving_of(everywhere) != _saving_of(self._replayed([finding])):
                return _addressed(finding)
        return finding.settings


def _is_small(finding: Finding) -> bool:
    return finding.held is not None and finding.held.test == "worth"


def _addressed(finding: Finding) -> tuple[str, ...]:
    return tuple(for_profile(finding.profile, setting) for setting in finding.settings)


def _saving_of(answer: WhatIf) -> Saving:
    return Saving(answer.tokens, answer.usd, answer.included_usd)
