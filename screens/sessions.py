"""Lists of sessions: all of them, those of a part of the bill, or some that are named."""

from collections.abc import Sequence

from textual.app import ComposeResult

from ..data.ledger.measure import MONEY
from ..data.ledger.views import Scope, SessionRef, SessionRow, SessionSort, Totals
from ..widgets.figures import session_columns
from ..widgets.table import Table
from .base import LensScreen
from .panel import NOTHING, ListScreen, Panel
from .session import SessionScreen
from .view import View

_ABOUT = (
    "Each session's own figures. With children adds its subagents and continuations. "
    "Uncached is every token that was not read from the cache. The filter also finds ids."
)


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
        by: SessionSort = "cost" if measure is MONEY else "tokens"
        rows = await self.host.ask(view.ledger.sessions, self.scope, by, self.limit)
        columns = session_columns(self.heading, measure, profiles=len(view.profiles) > 1)
        self.show(columns, rows, NOTHING, self.sort or measure.heading)


class SessionsScreen(ListScreen):
    ABOUT = f"The sessions that made calls in the window, with what they spent in it. {_ABOUT}"

    def __init__(
        self, crumb: str = "Sessions", part: Scope | None = None, sort: str | None = None
    ) -> None:
        super().__init__(crumb, part or Scope(), SessionsPanel("Sessions", sort))


class NamedSessionsScreen(LensScreen):
    ABOUT = f"These sessions, each as a whole, whatever the window. {_ABOUT}"

    def __init__(self, crumb: str, refs: Sequence[SessionRef]) -> None:
        super().__init__()
        self.crumb, self.refs = crumb, set(refs)
        self.table: Table[SessionRow] = Table(
            lambda row: row.ref,
            lambda row: self.open(SessionScreen(row.ref, row.name)),
            also=lambda row: row.id,
        )

    def compose_body(self) -> ComposeResult:
        yield self.table

    async def load(self, view: View) -> None:
        everything = await self.ask(view.ledger.sessions, Scope())
        rows = [row for row in everything if row.ref in self.refs]
        columns = session_columns("Sessions", view.measure)
        self.table.show(columns, rows, "Hermes has deleted them.", view.measure.heading)
