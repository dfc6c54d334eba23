"""What every call sends before the user types: the system prompt, schemas, skills and memory."""

from textual.app import ComposeResult
from textual.content import Content

from ..data.display import count
from ..data.results.bill import FixedCost, Scope, Totals, name_of
from ..widgets.captions import swatch
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, number
from ..widgets.paint import stacked, text
from ..widgets.pane import Pane
from ..widgets.table import Table
from ..widgets.theme import CATEGORIES, colour_of
from .breakdown import screen_for
from .panel import ListScreen, Panel
from .sessions import sessions_below
from .view import Part, View

_HEADING = "What every call sends before you type"


def _size(fixed: FixedCost) -> int:
    return sum(fixed.per_call.values())


class FixedPanel(Panel[FixedCost]):
    def __init__(self, classes: str = "") -> None:
        super().__init__(lambda fixed: fixed.source, self._open, heading=_HEADING, classes=classes)

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(view.lens.fixed_costs, self.scope)
        measure = view.measure.suited_to(totals)
        heading = _HEADING if self.size.width > 60 else "Every call sends"
        columns: Columns = [
            Column(heading, lambda fixed: fixed.source, width=8),
            Bar(_size, draw=self._stack, width=len(heading) - 4, drop=0),
            Column("tokens", lambda fixed: count(_size(fixed), True), _size, 6),
            number("calls", lambda fixed: fixed.calls, drop=3),
            Column(
                "in all",
                lambda fixed: measure.show(fixed.total),
                lambda fixed: measure.rank(fixed.total),
                9,
                drop=2,
            ),
        ]
        self.show(columns, rows, "Not replayed yet." if totals.tokens else view.nothing, "tokens")

    def _stack(self, fixed: FixedCost, width: float) -> Content:
        parts = {name: fixed.per_call.get(name, 0) for name in CATEGORIES}
        return stacked(parts, width, self.app.no_color)

    def _open(self, fixed: FixedCost) -> None:
        if isinstance(self.host, FixedScreen):
            self.host.parts.focus()
        else:
            self.host.open(FixedScreen(fixed.source))


class FixedScreen(ListScreen):
    ABOUT = (
        "The tokens that each call of a source sends before any message: the system prompt, the "
        "tool schemas, the skills index and memory. In all is what that came to over the window."
    )
    DEFAULT_CSS = """
    FixedScreen FixedPanel { height: auto; max-height: 45%; }
    """

    FIGURES = {"tokens": "The size of these parts in one call."}
    SHOWS_SPLIT = True
    BY_DAY = False

    def __init__(self, source: str | None = None) -> None:
        self.sources = FixedPanel()
        super().__init__("what every call sends", Scope(), self.sources)
        self.parts: Table[tuple[str, int]] = Table(
            lambda part: part[0], self._open, heading="One call", classes="leads"
        )
        self.below = sessions_below()
        self.sources.select(source)

    def compose_body(self) -> ComposeResult:
        yield from super().compose_body()
        yield self.parts
        yield self.below

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.sources:
            self._show_parts()
        elif event.pane is self.parts:
            name, part = self._behind(self.parts.current) if self.parts.current else ("", None)
            self.below.follow(f"Sessions: {name}", part)

    def _show_parts(self) -> None:
        def name(part: tuple[str, int]) -> Content:
            return swatch(part[0], self.app.no_color) + text(name_of(part[0], "category"))

        fixed = self.sources.current
        columns: Columns = [
            Column(f"A call from {fixed.source}" if fixed else "", name, width=20),
            Bar(lambda part: part[1], lambda part: colour_of(part[0])),
            Column("tokens", lambda part: count(part[1], True), lambda part: part[1]),
        ]
        parts = [part for part in fixed.per_call.items() if part[1]] if fixed else []
        self.parts.show(columns if fixed else [], parts, "", "tokens")

    def _open(self, part: tuple[str, int]) -> None:
        self.open(screen_for(*self._behind(part)))

    def _behind(self, part: tuple[str, int]) -> Part:
        source = self.sources.current.source if self.sources.current else None
        name = f"{name_of(part[0], 'category')} of {source}"
        return Part(name, Scope(source=source, category=part[0]))

    @property
    def subject(self) -> object | None:
        if self.pane is self.parts and self.parts.current:
            return self._behind(self.parts.current)
        if self.pane is self.sources and (fixed := self.sources.current):
            return Part(fixed.source, Scope(source=fixed.source))
        return super().subject
