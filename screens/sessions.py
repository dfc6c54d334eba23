"""Lists of sessions: all of them, those of a part of the bill, or some that are picked."""

from collections.abc import Callable

from textual.app import ComposeResult

from ..data.lens import Lens
from ..data.results.bill import Measure, Scope, SessionRow, Totals, measures_in, summed
from ..widgets.captions import Caption, counted, stats_of
from ..widgets.figures import session_columns
from .base import LensScreen
from .panel import ListScreen, Panel
from .session import SessionScreen
from .view import View

Pick = Callable[[Lens, Scope], list[SessionRow]]


class SessionsPanel(Panel[SessionRow]):
    def __init__(
        self, heading: str, sort: str | None = None, limit: int | None = None, classes: str = ""
    ) -> None:
        super().__init__(
            lambda row: row.ref,
            lambda row: self.host.open(SessionScreen(row.ref, row.name)),
            also=lambda row: row.id,
            classes=classes,
        )
        self.heading, self.sort, self.limit = heading, sort, limit

    async def fill(self, view: View, totals: Totals) -> None:
        measure = view.measure.suited_to(totals)
        rows = await self.host.ask(view.lens.sessions, self.scope, measure.sort, self.limit)
        self.show_sessions(view, rows, measure)

    def show_sessions(self, view: View, rows: list[SessionRow], measure: Measure) -> None:
        columns = session_columns(self.heading, measure, profiles=len(view.profiles) > 1)
        if self.part.category:  # a call sends every category, so none has calls of its own
            columns = [column for column in columns if not column.heading.endswith("calls")]
        self.show(columns, rows, self.nothing, self.sort or measure.heading)


def sessions_below() -> SessionsPanel:
    """For a tall terminal: the top sessions of the row that is chosen above it."""
    return SessionsPanel("Sessions", limit=100, classes="tall")


class SessionsScreen(ListScreen):
    ABOUT = (
        "The sessions that made calls in the window, with what they spent in it. The filter also "
        "finds ids."
    )

    def __init__(
        self, crumb: str = "Sessions", part: Scope | None = None, sort: str | None = None
    ) -> None:
        super().__init__(crumb, part or Scope(), SessionsPanel("Sessions", sort))


class PickedSessionsPanel(SessionsPanel):
    """For a part of the bill that no scope can name."""

    def __init__(self, pick: Pick = lambda lens, scope: [], classes: str = "") -> None:
        super().__init__("Sessions", classes=classes)
        self.pick = pick

    async def fill(self, view: View, totals: Totals) -> None:
        rows = await self.host.ask(self.pick, view.lens, self.scope)
        self.show_sessions(view, rows, view.measure.suited_to(summed(rows)))


class PickedSessionsScreen(LensScreen):
    ABOUT = "The sessions behind the row that you opened, each with its part of that row."

    def __init__(self, crumb: str, pick: Pick, part: Scope | None = None, only: str = "") -> None:
        super().__init__()
        self.crumb, self.part, self._only = crumb, part or Scope(), only or crumb
        self.headline, self.sessions = Caption("Total", id="headline"), PickedSessionsPanel(pick)

    @property
    def only(self) -> list[str]:
        return [self._only, *super().only]

    @property
    def viewed_part(self) -> None:
        return None

    def compose_body(self) -> ComposeResult:
        yield self.headline
        yield self.sessions

    def measured(self, view: View) -> None:
        """Its own rows decide the measure."""

    async def load(self, view: View) -> None:
        rows = await self.ask(self.sessions.pick, view.lens, view.within(self.part))
        whole = summed(rows)
        self.measures = measures_in(whole)
        self.sessions.show_sessions(view, rows, self.view.measure.suited_to(whole))
        self.headline.show(
            [*(stats_of(whole) if whole.tokens else ()), counted(len(rows), "session")]
        )
