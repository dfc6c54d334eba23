"""Why the bill rose or fell: the difference between two windows, driver by driver."""

from textual.app import ComposeResult
from textual.binding import Binding

from ..data.results.bill import Measure, Scope, Window
from ..data.results.explaining import Comparison, Driver, earlier_window
from ..widgets.captions import Caption, stat, weighed
from ..widgets.columns import Bar, Column
from ..widgets.dialogs import Prompt
from ..widgets.figures import Columns
from ..widgets.pager import Pager
from ..widgets.paint import phrase, text
from ..widgets.pane import Pane
from ..widgets.table import Table
from .base import LensScreen
from .sessions import SessionsScreen, sessions_below
from .view import View

_ADVICE = (
    "When the other window starts, such as 2026-11-01 or last-month. It is as long as this one."
)


class CompareScreen(LensScreen):
    ABOUT = (
        "This window against the equally long one before it. Each row is one cause of the "
        "difference: more or fewer calls (volume), larger calls (size), worse or better caching, "
        "another price or model, or something new or gone. The rows sum to the difference, and "
        "how it is shared among them is an estimate. Enter opens the sessions concerned."
    )
    FIGURES = {
        "now, then": "The totals of this window and of the earlier one.",
        "cost": "What this cause added to the bill, or took from it.",
        "tokens": "The tokens that this cause added or took away.",
    }
    DEFAULT_CSS = """
    CompareScreen #headline { height: 2; }
    CompareScreen Pager { height: 6; }
    """
    BINDINGS = [Binding("b", "against", "against", tooltip="Choose the other window")]
    IGNORES = ("measure",)

    def __init__(
        self, part: Scope | None = None, against: Window | None = None, crumb: str = "what changed"
    ) -> None:
        super().__init__()
        self.part, self.crumb = part or Scope(), crumb
        self._start = against.since if against else None
        self.found: Comparison | None = None
        self.drivers: Table[Driver] = Table(
            lambda it: it.cause, self._open, heading="Because", classes="leads"
        )
        self.below = sessions_below()

    def compose_body(self) -> ComposeResult:
        yield Caption("What changed", id="headline")
        yield self.drivers
        yield Pager("Why", ours=True)
        yield self.below

    async def load(self, view: View) -> None:
        scope, headline = view.within(self.part), self.query_one("#headline", Caption)
        if scope.window.previous() is None:
            self.found = None
            headline.show()
            self.drivers.show(
                [], [], "All time has nothing before it. Press w for a shorter window."
            )
            return
        against = earlier_window(scope.window, self._start or scope.window.fair_start)
        self.found = found = await self.ask(view.lens.compare, scope, against)
        measure = found.measure
        headline.show(
            [stat(found.trend, f"compared with {against.label}", "bold $accent")],
            [weighed(measure, found.after, "now"), weighed(measure, found.before, "then")],
        )

        def change(of: Measure, drop: int) -> Column[Driver]:
            return Column(
                of.heading, lambda it: found.signed(it, of), lambda it: abs(of.of(it)), 9, drop
            )

        columns: Columns = [
            Column("Because", lambda driver: phrase(driver.why), width=40),
            Column("kind", lambda driver: text(driver.kind, "$muted"), width=6, drop=2),
            change(measure.beside, 3),
            change(measure, 0),
            Bar(
                lambda driver: abs(measure.of(driver)),
                lambda driver: "$warning" if measure.of(driver) > 0 else "$success",
                drop=4,
            ),
        ]
        self.drivers.show(columns, found.drivers, "Nothing has changed.")

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.drivers:
            found, driver = self.found, self.drivers.current
            words = [f"Because {driver.why}."] if driver else []
            words += found.notes if found else []
            self.query_one(Pager).show(("\n".join(words), ""))
            self.below.follow("Its sessions", found.behind(driver) if found and driver else None)

    def _open(self, driver: Driver) -> None:
        if self.found:
            part = self.found.behind(driver)
            crumb = f"{driver.name}, {part.window.label}"
            self.open(SessionsScreen(crumb, part))

    def action_against(self) -> None:
        def parse(words: str) -> float:
            start = Window.parse(words).since
            return earlier_window(self.view.within(self.part).window, start).since

        def take(start: float | None) -> None:
            if start is not None:
                self._start = start
                self.reload()

        self.app.push_screen(Prompt("Compare against", _ADVICE, parse), take)
