"""The dearest or the largest messages of a part of the bill."""

from dataclasses import replace
from typing import Literal

from textual.app import ComposeResult
from textual.containers import Horizontal

from ..data.ledger.naming import message_key
from ..data.ledger.views import MessageRow, Scope, Totals
from ..widgets.columns import Column
from ..widgets.figures import message_columns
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
            classes=classes,
        )
        self.by: Order = order
        self.category = category

    async def fill(self, view: View, totals: Totals) -> None:
        scope = replace(self.scope, category=self.category or self.scope.category)
        rows = await self.host.ask(view.ledger.messages, scope, self.by, _MOST)
        sessions = await self.host.ask(view.ledger.sessions, scope)
        titles = {session.ref: session.name for session in sessions}
        session = Column[MessageRow](
            "session", lambda row: titles.get(row.session, row.session.id), width=16, style="$muted"
        )
        measure = view.measure.suited_to(totals)
        heading = "Largest messages" if self.by == "size" else "Dearest messages"
        self.show(
            message_columns(heading, measure, self.app.no_color, session),
            rows,
            "No stored message stands behind this.",
            sort="size" if self.by == "size" else measure.heading,
        )


class MessagesScreen(ListScreen):
    ABOUT = (
        f"The first {_MOST} messages of this part of the bill. Size is a message's own tokens; "
        "sent is the number of calls that carried it; tokens and cost are what that was billed."
    )
    DEFAULT_CSS = "MessagesScreen MessagesPanel { width: 1fr; }"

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
