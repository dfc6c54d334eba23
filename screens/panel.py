"""A table that fills itself from the ledger: one of the Overview's panels, or a screen's body."""

from typing import Any, ClassVar, TypeVar, cast

from textual.app import ComposeResult
from textual.content import Content

from ..data.ledger.views import Scope, Totals
from ..widgets.facts import Facts, Legend, counted, stats_of
from ..widgets.table import Table
from .base import LensScreen
from .days import DayChart
from .view import View

T = TypeVar("T")

NOTHING = "Hermes made no call in this window. Press w for a longer one."


class Panel(Table[T]):
    async def fill(self, view: View, totals: Totals) -> None:
        """Ask for the rows and `show` them. `totals` are those of the screen's part of the bill."""
        raise NotImplementedError

    @property
    def host(self) -> LensScreen:
        return cast(LensScreen, self.screen)

    @property
    def scope(self) -> Scope:
        return self.host.view.within(self.host.part)


class ListScreen(LensScreen):
    """A headline over panels, and between them the days, where the part spans several."""

    DEFAULT_CSS = """
    ListScreen #headline, ListScreen DayChart { margin-bottom: 1; }
    ListScreen Legend { min-height: 1; }
    """
    AUTO_FOCUS = "Panel"
    BY_DAY: ClassVar[bool] = True

    def __init__(self, crumb: str, part: Scope, *panels: Panel[Any]) -> None:
        super().__init__()
        self.crumb, self.part, self.panels = crumb, part, panels
        self.headline = Facts(id="headline")

    def compose_body(self) -> ComposeResult:
        yield self.headline
        if self.BY_DAY and not (self.part.day or self.part.session or self.part.parent):
            yield Legend(classes="tall")
            yield DayChart()
        yield from self.compose_panels()

    def compose_panels(self) -> ComposeResult:
        yield from self.panels

    async def load(self, view: View) -> None:
        totals = await self.ask(view.ledger.totals, view.within(self.part))
        self.headline.show(await self.facts(view, totals))
        for panel in self.panels:
            if panel.display:
                await panel.fill(view, totals)
        for chart in self.query(DayChart):
            if chart.display:
                await chart.fill(view, view.within(self.part), view.measure.suited_to(totals))
                self.query_one(Legend).show(chart.categories)

    async def facts(self, view: View, totals: Totals) -> list[Content]:
        calls = [counted(totals.calls, "call")] if totals.calls else []
        return [*stats_of(totals), counted(totals.sessions, "session"), *calls]
