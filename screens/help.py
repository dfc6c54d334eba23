"""Help: what the screen shows, what its figures mean, and its keys as they are bound now."""

from itertools import zip_longest

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..widgets.dialogs import CLOSE, Scrolling
from ..widgets.pager import Pager
from ..widgets.paint import clickable, fit, paragraphs, prose, text
from ..widgets.table import Table
from .base import LensScreen
from .glossary import MARKS, glossary

_WIDEST, _TERM = 110, 13  # cells
_TWO_COLUMNS = 96


def meaning_of(binding: Binding) -> str:
    return binding.tooltip or binding.description


_USUAL = {
    meaning_of(binding)
    for kind in (LensScreen, Table, Pager)
    for binding in Binding.make_bindings(kind.BINDINGS)
}


class Help(Scrolling[str]):
    """It answers with a key that was clicked."""

    DEFAULT_CSS = f"""
    Help #box {{ width: {_WIDEST}; }}
    Help VerticalScroll {{ height: auto; }}
    """
    BINDINGS = [Binding("question_mark,q", "dismiss(None)", "Close")]
    HINTS = (("↓", "scroll", "scroll(10)"), CLOSE)

    def __init__(self, screen: LensScreen) -> None:
        super().__init__(f"Help: {screen.crumb}")
        self.about, self.figures = screen.ABOUT, screen.explained_figures()
        self.own: list[Binding] = []  # what this screen is for comes first
        self.usual: list[Binding] = []
        for node, binding, *_ in screen.active_bindings.values():
            if binding.description and not binding.system and binding.key != "ctrl+p":
                is_usual = node is screen.app or meaning_of(binding) in _USUAL
                (self.usual if is_usual else self.own).append(binding)

    def compose_box(self) -> ComposeResult:
        width = min(self.app.size.width, _WIDEST) - 6  # less the border, padding and scrollbar
        usual = [*self._keys(self.usual), (Content("1 2 3 …"), "Go to a tab")]
        sections = {
            "The figures here": glossary(self.figures, _TERM, width),
            "Keys of this screen": glossary(self._keys(self.own), _TERM, width),
            "How sure a figure is": glossary(MARKS, _TERM, width),
            "Keys of every screen": _in_columns(usual, width),
        }
        parts = [Content("\n").join(paragraphs(prose(self.about), width))]
        parts += [text(title, "bold") + "\n" + body for title, body in sections.items() if body]
        with VerticalScroll(can_focus=False):
            yield (words := Static(Content("\n\n").join(parts)))
            words.auto_links = False

    def on_resize(self) -> None:
        self.query_one(VerticalScroll).styles.max_height = max(1, self.size.height - 2)

    def _keys(self, bindings: list[Binding]) -> list[tuple[Content, str]]:
        """Each meaning with its first key, and a second where that fits."""
        keys: dict[str, list[Binding]] = {}
        for binding in bindings:
            keys.setdefault(meaning_of(binding), []).append(binding.with_key(binding.key))

        def term(own: list[Binding]) -> Content:
            shown = [self.app.get_key_display(binding) for binding in own[:2]]
            words = both if len(both := " ".join(shown)) <= _TERM else shown[0]
            return clickable(Content(words), f"screen.dismiss({own[0].key!r})")

        return [(term(own), meaning) for meaning, own in keys.items()]


def _in_columns(entries: list[tuple[Content, str]], width: int) -> Content:
    if width < _TWO_COLUMNS:
        return glossary(entries, _TERM, width)
    half, room = (len(entries) + 1) // 2, width // 2
    sides = (glossary(side, _TERM, room).split() for side in (entries[:half], entries[half:]))
    rows = zip_longest(*sides, fillvalue=Content())
    return Content("\n").join(fit(left, room) + right for left, right in rows)
