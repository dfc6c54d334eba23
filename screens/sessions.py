"""Lists of sessions: all of them, those of a part of the bill, or some that are named."""

from collections.abc import Collection

from textual.app import ComposeResult

from ..data.results.bill import Scope, SessionRef, SessionRow, Totals
from ..widgets.figures import session_columns
from .base import LensScreen
from .panel import ListScreen, Panel
from .session import SessionScreen
from .view import View

_ABOUT = (
    "Each session's own figures. With children adds its subagents and continuations, if any. "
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
        self.only: Collection[SessionRef] = ()  # if any are named, the others are left out

    async def fill(self, view: View, totals: Totals) -> None:
        measure = view.measure.suited_to(totals)
        by, only = measure.sort, set(self.only)
        rows = await self.host.ask(view.lens.sessions, self.scope, by, None if only else self.limit)
        rows = [row for row in rows if row.ref in only] if only else rows
        columns = session_columns(self.heading, measure, profiles=len(view.profiles) > 1)
        if self.part.category:  # a call carries every category, so none has calls of its own
            columns = [column for column in columns if not column.heading.endswith("calls")]
        self.show(columns, rows, self.nothing, self.sort or measure.heading)


def sessions_below() -> SessionsPanel:
    """For a tall terminal: the dearest sessions of the row that is chosen above it."""
    return SessionsPanel("Sessions", limit=100, classes="tall follows")


class SessionsScreen(ListScreen):
    ABOUT = f"The sessions that made calls in the window, with what they spent in it. {_ABOUT}"

    def __init__(
        self, crumb: str = "Sessions", part: Scope | None = None, sort: str | None = None
    ) -> None:
        super().__init__(crumb, part or Scope(), SessionsPanel("Sessions", sort))


class NamedSessionsPanel(SessionsPanel):
    @property
    def scope(self) -> Scope:
        return Scope()


class NamedSessionsScreen(LensScreen):
    ABOUT = f"These sessions, each as a whole, whatever the window. {_ABOUT}"
    IGNORES = ("window", "profile")

    def __init__(self, crumb: str, refs: Collection[SessionRef]) -> None:
        super().__init__()
        self.crumb, self.sessions = crumb, NamedSessionsPanel("Sessions")
        self.sessions.only = refs

    def compose_body(self) -> ComposeResult:
        yield self.sessions

    def measured(self, view: View) -> Scope:
        return Scope()

    async def load(self, view: View) -> None:
        await self.sessions.fill(view, await self.ask(view.lens.totals, Scope()))
