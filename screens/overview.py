"""The first screen: the bill, its days, and panels that each open a part of it."""

from collections.abc import Iterator
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Digits

from ..data.display import count, money, percent
from ..data.results.bill import Headline, Measure, Scope, Totals, now
from ..widgets.captions import Caption, counted, stat, stats_of, unrecorded, weighed
from ..widgets.chart import sparkline
from ..widgets.paint import text
from .base import LensScreen
from .breakdown import BreakdownPanel
from .budget import BudgetScreen, outlook
from .cache import BucketsPanel
from .cron import JobsPanel
from .days import DayChart
from .findings.first import FixFirstPanel, avoidable
from .fixed import FixedPanel
from .gaps import GapsPanel, GapsScreen
from .panel import Panel
from .sessions import SessionsPanel
from .tools import UsesPanel
from .view import View

_TOP_SESSIONS = 50
_FRESH = "This home has no session yet. For a full one, run hermes-lens --demo."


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
        "that carried it. Beside it stands the plan: the few changes that save the most, which "
        "the Findings tab applies. Tab goes from panel to panel, and every row opens."
    )
    DEFAULT_CSS = """
    OverviewScreen {
        #top { height: 4; }
        Digits { width: auto; margin: 0 1 0 2; color: $accent; }
        #headline { width: 1fr; height: 4; }
        DayChart { height: 9; margin-top: 1; }
        &.-narrow #first > BreakdownPanel { width: 11fr; }
        .panels { height: 2fr; margin-top: 1; }
        #first { height: 3fr; max-height: 12; }
        #last { height: 3fr; }
        Panel { width: 9fr; }
        &.-narrow #first > FixFirstPanel { width: 14fr; }
        #last > SessionsPanel { width: 18fr; }
    }
    """
    BINDINGS = [
        Binding("b", "gaps", "Why is my bill higher?", show=False),
        Binding("c", "compare", "Why did it rise or fall?", show=False),
        Binding("B", "budget", "Budget, forecast and unusual days", show=False),
    ]
    AUTO_FOCUS = "Panel"
    SHOWS_SPLIT = True
    crumb = "Overview"

    def __init__(self) -> None:
        super().__init__()
        self.headline = Caption(id="headline")
        self.chart = DayChart()
        self._lines: list[list[Content]] = [[], [], [], []]
        self._avoidable = self._stale = Content()

    def compose_body(self) -> ComposeResult:
        with Horizontal(id="top"):
            yield Digits(classes="wide")
            yield self.headline
        yield self.chart
        yield from (row.add_class("panels") for row in _rows())

    async def load(self, view: View) -> None:
        totals = await self.ask(view.lens.totals, view.scope)
        self._lines[0] = [*stats_of(totals), counted(totals.sessions, "session")]
        self._show_headline()
        measure = view.measure.suited_to(totals)
        await self._load_days(view, measure)
        await self._load_caveats(view, totals, measure)
        for panel in self._shown_panels():
            await panel.fill(view, totals)
        if self.chart.display:
            await self.chart.fill(view, view.scope, measure)
        self._lines[1][2:2] = await self.ask(_trend, view)
        self._lines[3] = await self.ask(outlook, view)
        self._show_headline()
        stale = await self.ask(view.lens.count_stale_sessions)
        self._stale = counted(stale, "stale session") if stale else Content()
        self._show_headline()

    async def load_slow(self, view: View) -> None:
        if not await self.ask(view.lens.is_empty):
            self._avoidable = avoidable(await self.query_one(FixFirstPanel).find(view), view)
            self._show_headline()

    def _shown_panels(self) -> list[Panel[Any]]:
        return [p for p in self.query(Panel) if p.display and p.parent and p.parent.display]

    def _show_headline(self) -> None:
        first, *rest = self._lines
        facts = [*first[:3], self._avoidable, self._stale, *first[3:]]
        large, _, unit = facts[0].plain.partition(" ")
        if self.has_class("-wide") and "$" in large:
            facts[0] = text(unit, "$muted")
        else:
            large = ""
        self.query_one(Digits).update(large)
        self.headline.show(facts, *rest)

    async def load_early(self, view: View) -> None:
        seen = await self.ask(view.lens.glance, view.scope)
        self._lines[0] = [
            stat(money(seen.usd or None, seen.estimated), style="bold $accent"),
            stat(count(seen.tokens, seen.estimated), "tokens"),
            stat(percent(seen.cache_read, seen.tokens, True), "cached"),
            counted(seen.sessions, "session"),
        ]
        self._lines[1] = [text("Reading the home for the first time…", "$muted")]
        self._show_headline()

    async def _load_days(self, view: View, measure: Measure) -> None:
        days = await self.ask(view.lens.calendar, view.scope)
        line = [
            weighed(measure, await self.ask(view.lens.day_totals, ago, view.scope), word)
            for ago, word in enumerate(("today", "yesterday"))
        ]
        if not self.has_class("-tall") and len(days) > 1 and any(map(measure.of, days)):
            spark = sparkline([measure.of(day) for day in days], 31)
            line.append(spark + text("by day", "$muted").pad_left(1))
        self._lines[1] = line
        self._show_headline()

    async def _load_caveats(self, view: View, totals: Totals, measure: Measure) -> None:
        hidden = await self.ask(view.lens.totals, Scope(view.window, view.profile, unrecorded=True))
        line = []
        if hidden.tokens:
            line.append(unrecorded(Headline(totals, hidden), measure))
        line += _caveats(totals)
        if totals.tokens:
            line.insert(min(2, len(line)), stat("b", "why is my bill higher?", "bold $accent"))
        if totals.usd and totals.usd_basis != "billed":
            line.append(text("cost is Hermes's estimate", "$muted"))
        if not totals.sessions:
            ever = await self.ask(view.lens.totals, Scope(profile=view.profile))
            if not ever.sessions:
                line.append(text(_FRESH, "$warning"))
        self._lines[2] = line
        self._show_headline()

    def action_budget(self) -> None:
        self.open(BudgetScreen())

    def action_compare(self) -> None:
        from .compare import CompareScreen  # the first screen does not wait for it

        self.open(CompareScreen())

    def action_gaps(self) -> None:
        self.open(GapsScreen())


def _trend(view: View) -> list[Content]:
    """Nothing until the history fills the window before."""
    if view.window.previous() is None or view.window.since >= now():
        return []
    found = view.lens.compare(view.scope, in_depth=False)
    if not (found.is_whole and found.before.tokens and (driver := found.main_driver)):
        return []
    trend = found.trend[0].lower() + found.trend[1:]
    return [stat("c", trend, "bold $accent"), text(f"as {driver.why.partition(' (')[0]}", "$muted")]


def _caveats(totals: Totals) -> Iterator[Content]:
    if totals.unpriced_tokens:
        yield stat(count(totals.unpriced_tokens), "tokens unpriced; $ prices them", "$warning")
    if totals.included_tokens:
        worth = f"tokens included, worth {money(totals.included_usd, True)}"
        yield stat(
            count(totals.included_tokens), worth if totals.included_usd else "tokens included"
        )
    if totals.unmetered_sessions:
        yield counted(totals.unmetered_sessions, "unmetered session")
    if totals.absurd_sessions:
        yield counted(totals.absurd_sessions, "absurd cost")
