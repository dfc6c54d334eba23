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
    Measure,
    Row,
    Scope,
    Totals,
    name_of,
    narrowed,
)
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, group_columns
from ..widgets.pane import Pane
from ..widgets.theme import colour_of
from .base import LensScreen
from .messages import MessagesScreen
from .panel import ListScreen, Panel
from .sessions import SessionsScreen, sessions_below
from .view import Part, View

_ROOMY = 56  # cells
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


def _bars_first(columns: Columns, measure: Measure) -> Columns:
    """In a narrow panel the bar stays, and its colour stands for the swatch."""
    name = Column[Row](columns[0].heading, lambda row: name_of(row.name, "category"), width=13)
    return [name, Bar(measure.of, lambda row: colour_of(row.name), width=8, drop=0), *columns[2:]]


class BreakdownPanel(Panel[Row]):
    def __init__(self, by: Dimension, heading: str | None = None, classes: str = "") -> None:
        super().__init__(lambda row: row.name, self._open, classes=classes)
        self.by: Dimension = by
        self.heading = heading or f"By {'name' if by == 'subject' else by}"

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(view.lens.group, self.by, self.scope)
        measure = view.measure.suited_to(totals)
        columns = group_columns(self.heading, self.by, measure, totals, self.app.no_color)
        if self.by == "category" and self.size.width < _ROOMY:
            columns = _bars_first(columns, measure)
        elif self.by != "category":
            columns[1] = Bar(measure.of, lambda row: colour_of(self.part.category), drop=2)
        if self.by in GRAINS:
            columns[0] = day_column(self.heading, self.by)
        self.show(
            columns, rows, self.nothing, self.heading if self.by in GRAINS else measure.heading
        )

    def _open(self, row: Row) -> None:
        self.host.open(screen_for(*self.behind(row)))

    @property
    def subject(self) -> Part | None:
        return self.behind(self.current) if self.current else None

    def behind(self, row: Row) -> Part:
        return Part(name_of(row.name, self.by), narrowed(self.part, self.by, row.name))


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
            self.below.follow(f"Sessions: {name}" if name else "Sessions", part)
