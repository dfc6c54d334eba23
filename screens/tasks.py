"""The main loop beside the side tasks: those that Hermes records, and those that it does not."""

from textual import events

from ..data.results.bill import Row, Scope, Totals
from ..widgets.figures import group_columns
from .breakdown import BreakdownPanel, BreakdownScreen
from .view import Part, View


class UnrecordedPanel(BreakdownPanel):
    @property
    def part(self) -> Scope:
        return Scope(unrecorded=True)

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(view.lens.group, "task", self.scope)
        measure = view.measure.suited_to(totals)
        columns = group_columns(self.heading, "task", measure, totals, self.app.no_color)
        self.show(columns, rows, "No such call is known in this window.", measure.heading)

    def behind(self, row: Row) -> Part:
        name, part = super().behind(row)
        return Part(f"unrecorded {name}", part)


class TasksScreen(BreakdownScreen):
    ABOUT = (
        "Main is the conversation itself. Compression, titles, vision and background reviews are "
        "further calls beside it. Through Hermes 0.19 reviews never reach state.db, so they come "
        "on top of the headline; their share is of the recorded spend."
    )
    DEFAULT_CSS = """
    TasksScreen BreakdownPanel { height: auto; }
    TasksScreen.-short UnrecordedPanel { height: 1fr; }
    """

    def __init__(self) -> None:
        super().__init__("task", crumb="side tasks")
        self.panels += (UnrecordedPanel("task", "Unrecorded, on top"),)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(event.widget, BreakdownPanel):
            event.widget.changed()  # the sessions below follow the table in focus
