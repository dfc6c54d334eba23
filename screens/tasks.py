"""The main loop beside the side tasks: those that Hermes records, and those that it does not."""

from dataclasses import replace

from ..data.ledger.naming import name_of
from ..data.ledger.views import Row, Scope, Totals
from ..widgets.figures import group_columns
from .breakdown import BreakdownPanel
from .panel import ListScreen, Panel
from .sessions import SessionsScreen
from .view import View


class UnrecordedPanel(Panel[Row]):
    def __init__(self) -> None:
        super().__init__(lambda row: row.name, self._open)

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(view.ledger.group, replace(self.scope, unrecorded=True), "task")
        measure = view.measure.suited_to(totals)
        columns = group_columns("Unrecorded, on top", "task", measure, totals, self.app.no_color)
        self.show(columns, rows, "No such call is known in this window.", measure.heading)

    def _open(self, row: Row) -> None:
        crumb = f"unrecorded {name_of(row.name, 'task')}"
        self.host.open(SessionsScreen(crumb, Scope(task=row.name, unrecorded=True)))


class TasksScreen(ListScreen):
    ABOUT = (
        "Main is the conversation itself. Compression, titles, vision and background reviews are "
        "further calls beside it. Through Hermes 0.19 reviews never reach state.db, so they come "
        "on top of the headline; their share is of the recorded spend."
    )
    DEFAULT_CSS = "TasksScreen BreakdownPanel { height: auto; min-height: 2; margin-bottom: 1; }"

    def __init__(self) -> None:
        super().__init__("side tasks", Scope(), BreakdownPanel("task"), UnrecordedPanel())
