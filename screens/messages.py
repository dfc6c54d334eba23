"""The most expensive or the largest messages of a part of the bill."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Literal

from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal

from ..data.results import LensError
from ..data.results.bill import MessageRow, Scope, SessionRef, Totals, message_key
from ..widgets.columns import Column
from ..widgets.figures import message_columns, opening_column
from ..widgets.pane import Pane
from .message import MessageScreen
from .panel import ListScreen, Panel
from .preview import Preview
from .view import View

Order = Literal["cost", "size"]

_MOST = 200


class MessagesPanel(Panel[MessageRow]):
    def __init__(self, order: Order, category: str | None = None, classes: str = "") -> None:
        super().__init__(
            message_key,
            lambda row: self.host.open(MessageScreen(row, self.rows)),
            also=lambda row: row.session.id,
            heading="Messages",
            classes=classes,
        )
        self.by: Order = order
        self.category = category
        self._openings: dict[tuple[SessionRef, int | None], str] = {}
        self._draw: Callable[[], None] = lambda: None

    async def fill(self, view: View, totals: Totals) -> None:
        measure = view.measure.suited_to(totals)
        scope = replace(self.scope, category=self.category or self.scope.category)
        rows = await self.host.ask(view.lens.messages, scope, self.by, _MOST, measure)
        sessions = await self.host.ask(view.lens.sessions, scope, measure.sort)
        titles = {session.ref: session.name for session in sessions}
        session = Column[MessageRow](
            "session",
            lambda row: titles.get(row.session, row.session.id),
            width=12,
            drop=2,
            style="$muted",
        )
        opening = opening_column(
            lambda row: self._openings.get((row.session, row.message), ""), width=22
        )
        heading = "Largest messages" if self.by == "size" else "Top messages"
        self._draw = partial(
            self.show,
            message_columns(heading, measure, self.app.no_color, opening, session),
            rows,
            "No stored message stands behind this.",
            sort="size" if self.by == "size" else measure.heading,
        )
        self._draw()

    def on_pane_changed(self) -> None:
        near = self.rows[max(0, self.cursor - self.size.height) : self.cursor + self.size.height]
        if unread := [row for row in near if (row.session, row.message) not in self._openings]:
            self._read_openings({row.session for row in unread})

    @work(group="openings", exclusive=True)
    async def _read_openings(self, sessions: set[SessionRef]) -> None:
        """The words come from the store, so only the sessions in sight are read."""
        for ref in sessions:
            try:
                openings = await self.host.ask(self.host.view.lens.openings, ref)
            except (LensError, OSError):
                openings = {}  # opening the message says why
            for row in (row for row in self.rows if row.session == ref):
                self._openings[ref, row.message] = openings.get(row.message or 0, "")
        self._draw()


class MessagesScreen(ListScreen):
    ABOUT = (
        f"The first {_MOST} messages of this part of the bill. Every later call sends a message "
        "again, and its tokens and cost are what all of that was billed."
    )
    DEFAULT_CSS = "MessagesScreen MessagesPanel { width: 1fr; }"
    SIDEBAR = False

    def __init__(self, crumb: str, part: Scope, order: Order = "cost") -> None:
        self.messages = MessagesPanel(order)
        super().__init__(crumb, part, self.messages)

    def compose_panels(self) -> ComposeResult:
        with Horizontal():
            yield self.messages
            yield Preview()

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.messages:
            self.query_one(Preview).follow(self.messages.current)
