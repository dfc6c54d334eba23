"""The first screen: the bill, its days, and panels that each open a part of it."""

from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from ..data.display import count, money, percent
from ..data.hermes.glance import glance
from ..data.ledger.days import calendar, categories_by_day, day_totals
from ..data.ledger.measure import Measure
from ..data.ledger.naming import name_of
from ..data.ledger.views import Row, Scope, Totals
from ..widgets.chart import Chart, Stack, sparkline
from ..widgets.facts import Facts, counted, stat, stats_of
from ..widgets.paint import text
from .base import LensScreen
from .breakdown import BreakdownPanel
from .cache import BucketsPanel
from .cron import JobsPanel
from .fixed import FixedPanel
from .gaps import GapsPanel, GapsScreen
from .panel import Panel
from .sessions import SessionsPanel, SessionsScreen
from .tools import UsesPanel
from .view import View

_TOP_SESSIONS = 50


def _rows() -> list[Horizontal]:
    """The panels, which load in this order. Only a large terminal shows `wide` and `tall` ones."""
    return [
        Horizontal(
            BreakdownPanel("category", "Where it went"),
            FixedPanel("Before you type"),
            GapsPanel(classes="wide"),
            id="first",
        ),
        Horizontal(
            BreakdownPanel("model"),
            BreakdownPanel("source"),
            BreakdownPanel("project", classes="wide"),
            classes="tall",
        ),
        Horizontal(UsesPanel("tool"), JobsPanel(), BucketsPanel(classes="wide"), classes="tall"),
        Horizontal(SessionsPanel("Top sessions", limit=_TOP_SESSIONS), id="last"),
    ]


class OverviewScreen(LensScreen):
    ABOUT = (
        "Where it went charges every billed token to what put it in the prompt, on every call "
        "that carried it. Before you type is what each call of a source carries without any "
        "message. Tab goes from panel to panel, and every row opens."
    )
    DEFAULT_CSS = """
    OverviewScreen {
        #headline { height: 3; }
        Chart { height: 9; margin-top: 1; }
        #body > Horizontal { height: 2fr; margin-top: 1; }
        #body > #first { height: 3fr; max-height: 12; }
        #body > #last { height: 3fr; }
        Horizontal > Panel { width: 1fr; }
    }
    """
    BINDINGS = [Binding("b", "gaps", "Why is my bill higher?", show=False)]
    AUTO_FOCUS = "Panel"
    crumb = "Overview"

    def __init__(self) -> None:
        super().__init__()
        self.headline = Facts(id="headline")
        self.chart = Chart(self._open_day, classes="tall")
        self.days: list[Row] = []
        self._lines: list[list[Content]] = [[], [], []]
        self._notes: dict[str, Content] = {}

    def compose_body(self) -> ComposeResult:
        yield self.headline
        yield self.chart
        yield from _rows()

    def on_resize(self) -> None:
        if self.days:
            self.reload(at_once=False)  # a larger terminal shows more panels

    async def load(self, view: View) -> None:
        totals = await self.ask(view.ledger.totals, view.scope)
        self._lines[0] = [*stats_of(totals), counted(totals.sessions, "session")]
        self._show_headline()
        measure = view.measure.suited_to(totals)
        await self._load_days(view, measure)
        await self._load_caveats(view, totals, measure)
        for panel in self._shown_panels():
            await panel.fill(view, totals)
        if self.has_class("-tall"):
            self._show_days(
                measure, await self.ask(categories_by_day, view.ledger, view.scope, measure)
            )
        await self.load_notes(view)

    async def load_notes(self, view: View) -> None:
        """The headline's slower figures, each through `note`."""
        stale = await self.ask(_stale_sessions, view)
        self.note("stale", counted(stale, "stale session") if stale else Content())

    def note(self, name: str, fact: Content) -> None:
        self._notes[name] = fact
        self._show_headline()

    def _shown_panels(self) -> list[Panel[Any]]:
        return [p for p in self.query(Panel) if p.display and p.parent and p.parent.display]

    def _show_headline(self) -> None:
        first, *rest = self._lines
        self.headline.show([*first[:3], *self._notes.values(), *first[3:]], *rest)

    async def load_early(self, view: View) -> None:
        seen = await self.ask(glance, view.profiles, view.window)
        self._lines[0] = [
            stat(money(seen.usd or None, seen.estimated), style="bold $accent"),
            stat(count(seen.tokens, seen.estimated), "tokens"),
            stat(percent(seen.cache_read, seen.tokens, True), "cached"),
            counted(seen.sessions, "session"),
        ]
        self._lines[1] = [text("Reading the home for the first time…", "$muted")]
        self._show_headline()

    async def _load_days(self, view: View, measure: Measure) -> None:
        self.days = await self.ask(calendar, view.ledger, view.scope)
        line = []
        for ago, word in enumerate(("today", "yesterday")):
            day = await self.ask(day_totals, view.ledger, view.scope, ago)
            line.append(stat(measure.show(day) if day.tokens else "nothing", word))
        if not self.has_class("-tall") and len(self.days) > 1:
            spark = sparkline([measure.of(day) for day in self.days], 31)
            line.append(spark + text(f"{len(spark)} days", "$muted").pad_left(1))
        self._lines[1] = line
        self._show_headline()
        if not self.chart.summary():
            self._show_days(measure, {})

    def _show_days(self, measure: Measure, parts: dict[str, dict[str, float]]) -> None:
        def stack(day: Row) -> Stack:
            label = f"{name_of(day.name, 'day')[:-5]} {measure.show(day) if day.tokens else ''}"
            return Stack(parts.get(day.name) or {"": measure.of(day)}, label.strip())

        self.chart.show(list(map(stack, self.days)), lambda top: measure.spell(top, False), "")

    async def _load_caveats(self, view: View, totals: Totals, measure: Measure) -> None:
        hidden = await self.ask(
            view.ledger.totals, Scope(view.window, view.profile, unrecorded=True)
        )
        caveats = {
            "unrecorded": measure.suited_to(hidden).show(hidden) if hidden.tokens else "",
            "tokens unpriced": totals.unpriced_tokens and count(totals.unpriced_tokens),
            "tokens in a subscription": totals.included_tokens and count(totals.included_tokens),
            "unmetered": totals.unmetered_sessions,
            "absurd": totals.absurd_sessions,
        }
        line = [stat(f"+{much}", what, "$warning") for what, much in caveats.items() if much]
        if totals.tokens:
            line.insert(min(2, len(line)), stat("b", "why is my bill higher?", "bold $accent"))
        if totals.usd and totals.usd_basis != "billed":
            line.append(text("money is Hermes's own estimate", "$muted"))
        self._lines[2] = line
        self._show_headline()

    def action_gaps(self) -> None:
        self.open(GapsScreen())

    def _open_day(self, index: int) -> None:
        day = self.days[index].name
        self.open(SessionsScreen(name_of(day, "day"), Scope(day=day)))


def _stale_sessions(view: View) -> int:
    from ..data.hermes.lifecycle import open_sessions

    sessions = open_sessions(view.profiles, view.settings.stale_hours, [])
    return sum(session.status == "stale" for session in sessions)
