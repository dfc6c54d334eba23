"""The few changes that reach a target, and whether they did."""

from typing import TYPE_CHECKING, Unpack

from ..ledger.views import Scope
from .advice import AdviceMethods
from .core import Where

if TYPE_CHECKING:
    from ..actions.plan import Plan
    from ..findings.finding import Risk
    from ..planning.checking import CheckedPlan
    from ..planning.planner import Planner, SavingPlan


class PlanningMethods(AdviceMethods):
    def saving_plan(
        self,
        target: str | None = None,
        risk: "Risk" = "medium",
        scope: Scope | None = None,
        **where: Unpack[Where],
    ) -> "SavingPlan":
        """The fewest, safest changes that save a target such as `30%` or `$20` of the window."""
        from ..planning.target import Target

        goal = None if target is None else Target.parse(target)
        return self.planner(scope, **where).plan(goal, risk)

    def planner(self, scope: Scope | None = None, **where: Unpack[Where]) -> "Planner":
        """For several plans from the same open findings."""
        from ..findings.find import find
        from ..planning.planner import Planner
        from ..whatif.answers import WhatIfs

        ledger, scope = self._asked(scope, where, for_findings=True)
        scope = Scope(scope.window, scope.profile)
        what_ifs = WhatIfs(ledger, scope)
        found = self.board(scope, find(ledger, scope, what_ifs=what_ifs)).open
        self._warn(list(found.warnings))
        return Planner(what_ifs, scope, found)

    def plan_steps(self, saving: "SavingPlan") -> "Plan":
        """Its changes, for `apply` to make as one action. From then on it is tracked."""
        from ..actions.saving import plan_steps

        return plan_steps(self.home, saving)

    def checked_plans(self) -> "list[CheckedPlan]":
        """Each applied plan, the newest first, with what was predicted and what is observed."""
        from ..planning.applied import read_plans
        from ..planning.checking import check

        plans = read_plans(self.home, self.warnings)
        return check(self._fresh(), plans, self.profile) if plans else []
