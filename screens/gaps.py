"""Why the provider's bill can be higher than what Hermes recorded."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ..data.display import UNKNOWN
from ..data.lens import Lens
from ..data.results.bill import TOKENS, Gap, Headline, Row, Scope, SessionRow, Totals, Window
from ..widgets.captions import Note, unrecorded, weighed
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns
from ..widgets.paint import prose
from ..widgets.pane import Pane
from .panel import ListScreen, Panel
from .sessions import PickedSessionsPanel, PickedSessionsScreen, SessionsScreen
from .view import View


def _figure(heading: str, show: Callable[[Row], str], width: int, drop: int = 0) -> Column[Gap]:
    return Column(
        heading,
        lambda gap: show(gap.row) if gap.row else "unknown" if not drop else UNKNOWN,
        lambda gap: (gap.row or Row()).rank,
        width,
        drop,
    )


def _sessions_of(name: str, lens: Lens, scope: Scope) -> list[SessionRow]:
    """The gap is looked up again, since the window or the profile may have changed."""
    gap = next((gap for gap in lens.gaps(scope) if gap.name == name), None)
    if gap and gap.scope:
        return lens.sessions(gap.scope, limit=100)
    return lens.gap_sessions(gap, scope) if gap else []


class GapsPanel(Panel[Gap]):
    def __init__(self, classes: str = "") -> None:
        super().__init__(
            lambda gap: gap.name, self._open, heading="Why is my bill higher?", classes=classes
        )

    async def fill(self, view: View, totals: Totals) -> None:
        gaps = await self.host.ask(view.lens.gaps, self.scope)
        measure = view.measure.suited_to(totals)
        columns: Columns = [
            Column("Why is my bill higher?", lambda gap: gap.name, width=29),
            Bar(lambda gap: measure.of(gap.row or Row()), drop=2),
            _figure("calls", lambda row: f"{row.calls:,}", 6, drop=3),
            _figure("tokens", TOKENS.show, 7, drop=1),
            _figure(measure.worth.heading, measure.worth.show, 9),
        ]
        self.show(columns, gaps if totals.sessions else [], view.nothing)

    def _open(self, gap: Gap) -> None:
        if not isinstance(self.host, GapsScreen):
            self.host.open(GapsScreen(gap.name))
        elif gap.scope:
            self.host.open(SessionsScreen(gap.name, replace(gap.scope, window=Window())))
        elif gap.sessions:
            self.host.open(PickedSessionsScreen(gap.name, partial(_sessions_of, gap.name)))
        else:
            self.host.tell("Hermes keeps no record of which sessions these were.")


class GapsScreen(ListScreen):
    ABOUT = (
        "Hermes does not record all that it spends, and what it stores as a cost is its own "
        "estimate. Each row is one reason why the provider's bill can be higher. Press f "
        "to set the provider's own statement beside these figures."
    )
    FIGURES = {
        "recorded": "What Hermes counted. Every other screen's total is this.",
        "unrecorded": "Calls that the provider bills and Hermes does not count. They come on top.",
    }
    DEFAULT_CSS = """
    GapsScreen GapsPanel { height: auto; max-height: 60%; }
    GapsScreen #why { height: 1fr; }
    GapsScreen.-tall #why { height: 5; }
    """
    BINDINGS = [Binding("f", "reconcile", "statement", tooltip="Check your provider's statement")]
    BY_DAY = False

    def __init__(self, at: str | None = None) -> None:
        self.gaps, self.below = GapsPanel(), PickedSessionsPanel(classes="tall")
        super().__init__("why is my bill higher?", Scope(), self.gaps)
        self.gaps.select(at)

    def compose_body(self) -> ComposeResult:
        yield from super().compose_body()
        yield Note("Why", id="why")
        yield self.below

    async def facts(self, view: View, totals: Totals) -> list[Content]:
        hidden = await self.ask(view.lens.totals, replace(view.scope, unrecorded=True))
        measure = view.measure.suited_to(totals)
        facts = [weighed(measure, totals, "recorded", "bold $accent")]
        if hidden.tokens:
            facts.append(unrecorded(Headline(totals, hidden), measure))
        return facts

    def action_reconcile(self) -> None:
        from .reconcile import ReconcileScreen  # the first screen does not wait for it

        self.open(ReconcileScreen())

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is not self.gaps:
            return
        gap = self.gaps.current
        self.query_one("#why", Note).show(prose(gap.why if gap else ""))
        self.below.pick = partial(_sessions_of, gap.name if gap else "")
        self.below.follow("Its sessions", Scope() if gap else None)
