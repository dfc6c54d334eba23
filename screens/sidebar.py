"""What a wide terminal shows beside a list: the chosen row in full, and a guide to the figures."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from ..widgets.captions import Note
from ..widgets.paint import key_hint, prose, spread, text
from ..widgets.pane import Particulars
from .glossary import Entry

_ROOM = 44  # cells inside the border


class Sidebar(Vertical):
    """It is drawn from the row that the table holds, so a move of the cursor asks nothing."""

    SCOPED_CSS = False
    DEFAULT_CSS = f"""
    Sidebar {{ width: {_ROOM + 4}; }}
    Sidebar Note {{ height: 1fr; }}
    .-tall Sidebar #details {{ height: 19; }}
    """

    def __init__(self) -> None:
        super().__init__(classes="wide")
        self._details = Note("Details", id="details")
        self._details.border_subtitle = key_hint(".", "actions", "screen.row_menu")
        self._guide = Note("How to read this", classes="tall")
        self._guide.border_subtitle = key_hint("?", "more", "app.help")
        self._explained: Sequence[Entry] | None = None

    def compose(self) -> ComposeResult:
        yield self._details
        yield self._guide

    def show_row(self, row: Particulars | None) -> None:
        if row is None:
            return self._details.show(text("Nothing is chosen.", "$muted"))
        lines = [text(row.title, "bold"), *([text(row.remark, "$muted")] if row.remark else [])]
        lines.append(Content())
        for name, words in row.facts:
            label, value = text(name, "$muted"), text(words)
            if label.cell_length + value.cell_length + 2 <= _ROOM:
                lines.append(spread(label, value, _ROOM))
            else:
                lines += [label, value.pad_left(2)]
        return self._details.show(Content("\n").join(lines))

    def show_guide(self, about: str, entries: Sequence[Entry]) -> None:
        if entries != self._explained:
            self._explained = entries
            terms = (
                Content.assemble((term, "bold $accent"), "  ", prose(meaning, "$muted"))
                for term, meaning in entries
            )
            self._guide.show(Content("\n").join([prose(about), Content(), *terms]))
