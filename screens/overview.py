"""The first screen: the bill, its days, and panels that each open a part of it."""

from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from ..data.display import count, money, percent
from ..data.results.bill import Measure, Scope, Totals
from ..widgets.captions import counted, stat, stats_of
from ..widgets.paint import clickable, phrase, text
from .base import LensScreen
from .breakdown import BreakdownPanel, BreakdownScreen
from .budget import BudgetScreen, alerts
from .cache import BucketsPanel
from .cron import JobsPanel
from .days import DayChart
from .findings.first import FixFirstPanel, avoidable, checked_plan
from .fixed import FixedPanel
from .gaps import GapsPanel, GapsScreen
from .panel import Panel
from .sessions import SessionsPanel
from .spend import SpendPanel, caveats, recent_figure, trend_of
from .tools import UsesPanel
from .view import View

_TOP_SESSIONS = 50
_FRESH = "This home has no session yet. Try `hermes-lens --demo`."


def _rows() -> list[Horizontal]:
    """The panels, which load in this order. Only a large terminal shows `wide` and `tall` ones."""
    return [
        Horizontal(
            BreakdownPanel("category", "Where it went"),
            FixFirstPanel(),
            FixedPanel(classes="wide"),
            id="first",
        ),
        Horizontal(
            BreakdownPanel("model"),
            BreakdownPanel("source"),
            BreakdownPanel("project", classes="wide"),
            classes="tall",
        ),
        Horizontal(UsesPanel("tool"), JobsPanel(), BucketsPanel(classes="wide"), classes="tall"),
        Horizontal(
            SessionsPanel("Top sessions", limit=_TOP_SESSIONS), GapsPanel(classes="wide"), id="last"
        ),
    ]


class OverviewScreen(LensScreen):
    ABOUT = (
        "Where it went charges every billed token to what put it in the prompt, on every call "
        "that sent it. Beside it stands the plan: the few changes that save the most, which "
        "the Findings tab applies. Tab goes from panel to panel, and every row opens."
    )
    FIGURES = {
        "Spend": "What Hermes recorded in this window. The small chart has a column for each day.",
        "▲ ▼": "The change on the equally long window before, and under it the largest cause.",
        "today": "The calendar day in your time zone, whatever the window. So is yesterday.",
        "month's end": "This month so far, plus the mean of the last 14 days for each day left.",
        "unrecorded": "Calls that the provider bills and Hermes does not count. They come on top.",
        "avoidable": "What all the findings together would have saved in this window.",
        "stale": "An open session that has been idle for long. The Cleanup tab closes it.",
    }
    DEFAULT_CSS = """
    OverviewScreen {
        DayChart { height: 11; }
        .panels { height: 2fr; }
        #first { height: 3fr; max-height: 13; }
        #last { height: 3fr; }
        &.-short #first { height: 4fr; }
        Panel { width: 1fr; }
        &.-narrow #first > BreakdownPanel { width: 19fr; }
        &.-narrow #first > FixFirstPanel { width: 21fr; }
        #last > SessionsPanel { width: 2fr; }
    }
    """
    BINDINGS = [
        Binding("b", "gaps", "Why is my bill higher?", show=False),
        Binding("c", "compare", "Why did it rise or fall?", show=False),
        Binding("B", "budget", "Budget, forecast and unusual days", show=False),
    ]
    AUTO_FOCUS = "Panel"
    SHOWS_SPLIT = True
    SIDEBAR = False
    crumb = "Overview"

    def __init__(self) -> None:
        super().__init__()
        self.top, self.chart = SpendPanel(), DayChart()
        self.spend = self.top.spend

    def compose_body(self) -> ComposeResult:
        yield self.top
        yield self.chart
        yield from (row.add_class("panels") for row in _rows())

    async def load(self, view: View) -> None:
        spend, totals = self.spend, await self.ask(view.lens.totals, view.scope)
        spend.total, *spend.volume = stats_of(totals)
        self.top.redraw()
        measure = view.measure.suited_to(totals)
        await self._load_days(view, measure)
        await self._load_caveats(view, totals, measure)
        for panel in self._shown_panels():
            await panel.fill(view, totals)
        if self.chart.display:
            await self.chart.fill(view, view.scope, measure)
        await self._load_outlook(view, totals)
        stale = await self.ask(view.lens.count_stale_sessions)
        note = clickable(counted(stale, "stale session"), "app.tab(6)")
        spend.notes["cleanup"] = [note] if stale else []
        self.top.redraw()

    async def load_slow(self, view: View) -> None:
        if not await self.ask(view.lens.is_empty):
            note = avoidable(await self.query_one(FixFirstPanel).find(view), view)
            self.spend.notes["findings"] = [clickable(note, "app.tab(5)")]
            checked = await self.ask(checked_plan, view)
            self.spend.notes["plan"] = [clickable(checked, "app.tab(5)")]
            self.top.redraw()

    def _shown_panels(self) -> list[Panel[Any]]:
        return [p for p in self.query(Panel) if p.display and p.parent and p.parent.display]

    async def load_early(self, view: View) -> None:
        seen, spend = await self.ask(view.lens.glance, view.scope), self.spend
        spend.total = stat(money(seen.usd or None, seen.estimated), style="bold $accent")
        spend.volume = [
            stat(count(seen.tokens, seen.estimated), "tokens"),
            stat(percent(seen.cache_read, seen.tokens, True), "cached"),
            counted(seen.sessions, "session"),
        ]
        spend.cause = text("Reading the home for the first time…", "$muted")
        self.top.redraw()

    async def _load_days(self, view: View, measure: Measure) -> None:
        self.spend.days = list(map(measure.of, await self.ask(view.lens.calendar, view.scope)))
        for ago, name in enumerate(("today", "yesterday")):
            day = await self.ask(view.lens.day_totals, ago, view.scope)
            self.spend.recent[name] = recent_figure(measure, day, "screen.days")
        self.top.redraw()

    async def _load_caveats(self, view: View, totals: Totals, measure: Measure) -> None:
        hidden = await self.ask(view.lens.totals, Scope(view.window, view.profile, unrecorded=True))
        notes = self.spend.notes
        notes["caveats"] = list(caveats(totals, hidden, measure))
        is_estimate = totals.usd and totals.usd_basis != "billed"
        notes["basis"] = [text("cost is Hermes's estimate", "$muted")] if is_estimate else []
        if not totals.sessions:
            ever = await self.ask(view.lens.totals, Scope(profile=view.profile))
            if not ever.sessions:
                notes["caveats"].append(phrase(_FRESH, "$warning"))
        self.top.redraw()

    async def _load_outlook(self, view: View, totals: Totals) -> None:
        spend, budget = self.spend, await self.ask(view.lens.budget)
        size = counted(totals.sessions, "session") + counted(totals.calls, "call").pad_left(2)
        moved = await self.ask(trend_of, view)
        spend.trend, spend.cause = moved or (Content(), size)
        spend.notes["budget"] = [clickable(note, "screen.budget") for note in alerts(budget)]
        spend.recent.pop("month's end", None)
        if budget.month.tokens:
            measure = view.measure.suited_to(budget.forecast)
            spend.recent["month's end"] = recent_figure(measure, budget.forecast, "screen.budget")
        self.top.redraw()

    def action_days(self) -> None:
        self.open(BreakdownScreen("day"))

    def action_budget(self) -> None:
        self.open(BudgetScreen())

    def action_compare(self) -> None:
        from .compare import CompareScreen  # the first screen does not wait for it

        self.open(CompareScreen())

    def action_gaps(self) -> None:
        self.open(GapsScreen())
