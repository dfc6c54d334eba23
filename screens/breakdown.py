"""A part of the bill by time, source, model, provider, task, project, profile or category."""

from dataclasses import replace

from textual.app import ComposeResult

from ..data.results.bill import (
    GRAINS,
    INDEXING,
    OUTPUT,
    REASONING,
    SIDE_TASKS,
    UNATTRIBUTED,
    UNDATED,
    Dimension,
    Row,
    Scope,
    Totals,
    name_of,
    narrowed,
)
from ..widgets.columns import Bar, Column
from ..widgets.figures import group_columns
from ..widgets.pane import Pane
from ..widgets.theme import colour_of
from .base import LensScreen
from .messages import MessagesScreen
from .panel import ListScreen, Panel
from .sessions import SessionsScreen, sessions_below
from .view import View

_WITHOUT_MESSAGES = (OUTPUT, REASONING, SIDE_TASKS, UNATTRIBUTED)


def screen_for(crumb: str, part: Scope) -> LensScreen:
    """The next step down from a part of the bill."""
    if part.category == INDEXING:
        return SessionsScreen(crumb, replace(part, category=None))
    if part.category is not None and part.subject is None and part.session is None:
        return BreakdownScreen("subject", part, crumb)
    if part.category is not None and part.category not in _WITHOUT_MESSAGES:
        return MessagesScreen(crumb, part)
    return SessionsScreen(crumb, part)


class BreakdownPanel(Panel[Row]):
    def __init__(self, by: Dimension, heading: str | None = None, classes: str = "") -> None:
        super().__init__(lambda row: row.name, self._open, classes=classes)
        self.by: Dimension = by
        self.heading = heading or f"By {by}"

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(view.lens.group, self.by, self.scope)
        measure = view.measure.suited_to(totals)
        columns = group_columns(self.heading, self.by, measure, totals, self.app.no_color)
        if self.by != "category":
            columns[1] = Bar(measure.of, lambda row: colour_of(self.part.category), drop=2)
        if self.by in GRAINS:
            columns[0] = day_column(self.heading, self.by)
        self.show(
            columns, rows, self.nothing, self.heading if self.by in GRAINS else measure.heading
        )

    def _open(self, row: Row) -> None:
        self.host.open(screen_for(*self.behind(row)))

    def behind(self, row: Row) -> tuple[str, Scope]:
        """A row's name and its part of the bill."""
        return name_of(row.name, self.by), narrowed(self.part, self.by, row.name)


def day_column(heading: str, by: Dimension = "day") -> Column[Row]:
    """Sorts by date, the latest first."""
    return Column(
        heading,
        lambda row: name_of(row.name, by),
        lambda row: (row.name != UNDATED, row.name),
        width=15 if by == "day" else 19,
        left=True,
    )


class BreakdownScreen(ListScreen):
    ABOUT = (
        "The rows sum to the headline. A call counts on the day on which it ran, and under the "
        "model that answered it. Projects come from the working folder or the title, and from the "
        "rules in the settings. Press v for another view of the same part of the bill."
    )

    def __init__(self, by: Dimension, part: Scope | None = None, crumb: str = "") -> None:
        super().__init__(crumb or f"by {by}", part or Scope(), BreakdownPanel(by, classes="leads"))
        self.by, self.below = by, sessions_below()

    @property
    def shows_split(self) -> bool:
        return self.by in ("category", "subject") or super().shows_split

    def compose_panels(self) -> ComposeResult:
        yield from self.panels
        yield self.below

    def on_pane_changed(self, event: Pane.Changed) -> None:
        pane = event.pane
        if isinstance(pane, BreakdownPanel) and (pane.has_focus or len(self.panels) == 1):
            name, part = pane.behind(pane.current) if pane.current else ("", None)
            self.below.follow(f"Sessions: {name}", part)
