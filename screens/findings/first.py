"""The findings as a table, and the Overview's share of them. Detectors load on first use."""

from typing import TYPE_CHECKING

from textual.content import Content

from ...data.display import UNKNOWN
from ...data.results.bill import Measure, Totals
from ...data.results.findings import Findings, ShownFinding, avoidable_share, spell_saving
from ...widgets.captions import stat
from ...widgets.columns import Column
from ...widgets.paint import phrase
from ..panel import Panel
from ..view import View

if TYPE_CHECKING:
    from ...data.results.advice import Board, BoardEntry
    from ...data.results.planning import SavingPlan

NONE_FOUND = "Nothing worth changing was found in this window."
LOOKING = "Looking the sessions over…"


def none_found(found: Findings) -> str:
    return f"{NONE_FOUND} {found.waiting or ''}".strip()


def measure_of(found: Findings, view: View) -> Measure:
    return view.measure if view.measure.of(found.bill) else found.measure


def saves(
    heading: str, measure: Measure, monthly: bool = False, drop: int = 0
) -> "Column[BoardEntry]":
    def show(entry: "BoardEntry") -> Content:
        words = ShownFinding(entry.finding).cell(measure, monthly) if entry.finding else UNKNOWN
        return Content.styled(words, "" if entry.state == "open" else "$muted")

    def rank(entry: "BoardEntry") -> tuple[bool, float]:
        amount = ShownFinding(entry.finding).amount(measure, monthly) if entry.finding else None
        return entry.state == "open", amount or 0

    return Column(heading, show, rank, 7, drop)


def avoidable(board: "Board | None", view: View, with_share: bool = False) -> Content:
    if board is None or not board.open.findings:
        return Content()
    found = board.open
    measure = measure_of(found, view)
    words = f"{measure.unit} avoidable".strip()
    if with_share:
        words += f", {avoidable_share(found, measure)} of all"
    return stat(spell_saving(found.avoidable, measure), words, "bold $success")


def checked_plan(view: View) -> Content:
    """How the latest plan turned out, if that was applied in this window."""
    from ...data.results.planning import ShownCheck

    checks = [it for it in view.lens.checked_plans()[:1] if view.window.holds(it.plan.at)]
    return phrase(ShownCheck(checks[0]).brief, "$accent") if checks else Content()


class FixFirstPanel(Panel["BoardEntry"]):
    """The steps of the plan, or without any, the findings."""

    def __init__(self) -> None:
        super().__init__(
            lambda entry: entry.id,
            self._open,
            also=lambda entry: entry.id,
            heading="What to change",
        )

    async def fill(self, view: View, totals: Totals) -> None:
        """Finding takes longer than any other panel, so its host calls `find` after them."""
        if not self.rows:
            self.show([Column("What to change", str)], [], LOOKING)

    async def find(self, view: View) -> "Board | None":
        board = await self.host.ask(view.lens.board_so_far, view.scope)
        planner = await self.host.ask(view.lens.planner_so_far, view.scope)
        if not (board and planner):
            return None
        entries = {entry.id: entry for entry in board.entries if entry.state == "open"}
        plan = await self.host.ask(planner.plan)
        if steps := [entries[s.finding.id] for s in plan.steps if s.finding.id in entries]:
            self.show(_plan_columns(plan), steps)
        else:
            columns = [
                Column("What to change", lambda entry: phrase(entry.heading), width=20),
                saves("saves", measure_of(board.open, view)),
            ]
            self.show(columns, list(entries.values()), none_found(board.open), "saves")
        return board

    def _open(self, entry: "BoardEntry") -> None:
        from .detail import FindingScreen

        self.host.open(FindingScreen(entry))


def _plan_columns(plan: "SavingPlan") -> "list[Column[BoardEntry]]":
    from ...data.results.planning import ShownPlan

    steps = {step.finding.id: step for step in plan.steps}
    return [
        Column(
            ShownPlan(plan).headline, lambda entry: phrase(steps[entry.id].finding.change), width=20
        ),
        Column(
            "",
            lambda entry: spell_saving(steps[entry.id].saving, plan.measure),
            lambda entry: plan.measure.of(steps[entry.id].saving),
            style="$success",
        ),
    ]
