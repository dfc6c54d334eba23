"""A session's messages in order, each with what re-sending it cost."""

from textual.app import ComposeResult
from textual.containers import Horizontal

from ..data.results.bill import MessageRow, Scope, SessionRef, message_key
from ..widgets.figures import message_columns, opening_column
from ..widgets.pane import Pane
from ..widgets.table import Table
from .base import LensScreen
from .message import MessageScreen
from .preview import Preview
from .view import View


class TranscriptScreen(LensScreen):
    ABOUT = (
        "Everything that this session sent, in order: the fixed parts of the prompt, then the "
        "messages. Copies that compaction made are folded into the message that they repeat."
    )
    DEFAULT_CSS = "TranscriptScreen Table { width: 1fr; }"
    SIDEBAR = False
    crumb = "transcript"

    def __init__(self, ref: SessionRef, at: MessageRow | None = None) -> None:
        super().__init__()
        self.ref, self.part = ref, Scope(session=ref)
        self.table: Table[MessageRow] = Table(
            message_key,
            lambda row: self.open(MessageScreen(row, self.table.rows)),
            heading="Transcript",
        )
        self._start = at

    def compose_body(self) -> ComposeResult:
        with Horizontal():
            yield self.table
            yield Preview()

    async def load(self, view: View) -> None:
        detail = await self.ask(view.lens.session, self.ref)
        openings = await self.ask(view.lens.openings, self.ref)
        words = opening_column(lambda row: openings.get(row.message or 0, ""), width=32)
        measure = view.measure.suited_to(detail.session)
        columns = message_columns("Transcript", measure, self.app.no_color, words)
        self.table.show(columns, detail.messages, "Hermes stored no message for this session.")
        if start := self._start:
            self._start = None
            self.table.select(message_key(start))

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.table:
            self.query_one(Preview).follow(self.table.current)
