"""A table that fills itself from the ledger: one of the Overview's panels, or a screen's body."""

from asyncio import sleep
from typing import Any, ClassVar, TypeVar

from textual import work
from textual.app import ComposeResult
from textual.content import Content

from ..data.results import LensError
from ..data.results.bill import Scope, Totals
from ..widgets.captions import Caption, counted, stats_of
from ..widgets.table import Table
from .base import KEY_REPEAT, Hosted, LensScreen
from .days import DayChart
from .view import View

T = TypeVar("T")


class Panel(Table[T], Hosted):
    _part: Scope | None = None

    async def fill(self, view: View, totals: Totals) -> None:
        """Ask for the rows and `show` them. `totals` are those of its part of the bill."""
        raise NotImplementedError

    @property
    def part(self) -> Scope:
        return self._part or self.host.part

    @property
    def scope(self) -> Scope:
        return self.host.view.within(self.part)

    @property
    def nothing(self) -> str:
        return self.host.view.nothing if self.part == Scope() else "None in this window."

    @work(group="follow", exclusive=True)
    async def follow(self, heading: str, part: Scope | None) -> None:
        """Show the part of the bill that is under another table's cursor."""
        if part is None or not self.display:
            self.heading = heading
            return self.show([], [], "")
        await sleep(KEY_REPEAT)
        self.heading, self._part, view = heading, part, self.host.view
        try:
            return await self.fill(view, await self.host.ask(view.lens.totals, self.scope))
        except (LensError, OSError) as error:
            return self.show([], [], str(error))


class ListScreen(LensScreen):
    """A headline over panels, and between them the days, where the part spans several."""

    AUTO_FOCUS = "Panel"
    BY_DAY: ClassVar[bool] = True
    HEADLINE: ClassVar[str] = "Total"

    def __init__(self, crumb: str, part: Scope, *panels: Panel[Any]) -> None:
        super().__init__()
        self.crumb, self.part, self.panels = crumb, part, panels
        self.headline = Caption(self.HEADLINE, id="headline")

    def compose_body(self) -> ComposeResult:
        yield self.headline
        if self.BY_DAY and not (self.part.day or self.part.session or self.part.parent):
            yield DayChart()
        yield from self.compose_panels()

    def compose_panels(self) -> ComposeResult:
        yield from self.panels

    async def load(self, view: View) -> None:
        totals = await self.ask(view.lens.totals, view.within(self.part))
        self.headline.show(await self.facts(view, totals))
        for panel in self.panels:
            if panel.display:
                await panel.fill(view, totals)
        for chart in self.query(DayChart):
            if chart.display:
                await chart.fill(view, view.within(self.part), view.measure.suited_to(totals))

    async def facts(self, view: View, totals: Totals) -> list[Content]:
        calls = [counted(totals.calls, "call")] if totals.calls else []
        return [*stats_of(totals), counted(totals.sessions, "session"), *calls]
