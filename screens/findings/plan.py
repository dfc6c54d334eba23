"""The saving plan as a table: Space ticks a step, and the total is replayed."""

from collections.abc import Callable

from textual import work
from textual.binding import Binding
from textual.content import Content

from ...data.results.findings import Finding, spell_saving
from ...data.results.planning import Planner, SavingPlan, ShownPlan, Target
from ...widgets.columns import Column
from ...widgets.paint import phrase, text
from ...widgets.table import Table
from ..base import Hosted
from .detail import RISKS


class PlanTable(Table[Finding], Hosted):
    """Its rows are the plan's steps, and then the other findings that could be steps."""

    BINDINGS = [
        Binding("space", "mark", "tick", tooltip="Take this step or leave it out"),
        Binding(
            "A", "screen.apply_plan", "apply", tooltip="Apply all ticked steps, after a preview"
        ),
        Binding("t", "screen.target", "target", tooltip="Give the plan a target"),
        Binding("O", "screen.apply", "Apply only this step, after a preview", show=False),
    ]

    def __init__(self, opens: Callable[[Finding], object]) -> None:
        super().__init__(lambda f: f.id, opens, markable=lambda _: True, id="plan")
        self.target: Target | None = None
        self._planner: Planner | None = None
        self._offered: list[Finding] = []
        self._ticks: dict[str, bool] = {}  # the user's own, which outlast a reload
        self.show([Column("Plan", str)], [], "Working out the plan…")

    async def fill(self, planner: Planner) -> None:
        plan = await self.host.ask(planner.plan, self.target)
        chosen = [step.finding for step in plan.steps]
        self._planner, self._offered = planner, [*chosen, *plan.spare]
        self.marks = {f.id for f in self._offered if self._ticks.get(f.id, f in chosen)}
        self.display = bool(self._offered or self.target)
        await self._replay()

    def aim_at(self, target: Target | None) -> None:
        self.target, self._ticks = target, {}
        self.host.reload()

    def forget_ticks(self) -> None:
        self.target, self._ticks = None, {}

    def action_mark(self) -> None:
        super().action_mark()
        self._take_ticks()

    def action_mark_all(self) -> None:
        super().action_mark_all()
        self._take_ticks()

    def _take_ticks(self) -> None:
        self._ticks = {finding.id: finding.id in self.marks for finding in self._offered}
        self._replay_soon()

    @work(group="ticks", exclusive=True)
    async def _replay_soon(self) -> None:
        await self._replay()

    async def ticked(self) -> SavingPlan | None:
        """The plan of the steps that are ticked now."""
        if self._planner is None:
            return None
        chosen = [finding for finding in self._offered if finding.id in self.marks]
        return await self.host.ask(self._planner.plan_of, chosen, self.target)

    async def _replay(self) -> None:
        if plan := await self.ticked():
            self.marks = {step.finding.id for step in plan.steps}
            self.show(_columns(plan), self._offered, ShownPlan(plan).verdict)


def _columns(plan: SavingPlan) -> list[Column[Finding]]:
    adds = {step.finding.id: step.saving for step in plan.steps}

    def change(finding: Finding) -> Content:
        return phrase(finding.change, "" if finding.id in adds else "$muted")

    heading = (
        f"Plan: {ShownPlan(plan).before_and_after}" if plan.steps else "Plan: nothing is ticked"
    )
    if plan.target:
        heading += f", {'reaching' if plan.reached else 'short of'} {plan.target}"
    return [
        Column(heading, change, width=56),
        Column("risk", lambda finding: text(finding.risk, RISKS[finding.risk]), drop=1),
        Column(
            "saves",
            lambda f: spell_saving(adds[f.id], plan.measure) if f.id in adds else "",
            lambda f: plan.measure.of(adds[f.id]) if f.id in adds else 0,
        ),
    ]
