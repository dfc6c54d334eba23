"""Help: what the screen shows, its keys as they are bound now, and how to read a figure."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..widgets.dialogs import Scrolling
from ..widgets.pager import Pager
from ..widgets.table import Table
from .base import LensScreen

_TERM = 9  # cells
_FIGURES = {
    "$1.20": "what the provider billed, or else Hermes's own estimate of that",
    "~$1.20": "estimated here: by replaying the session, or from list prices",
    "≥$1.20": "at least that: over a tenth of the tokens have no known price",
    "≥~$1.20": "also for reviews that no log saw: real ones are often longer",
    "unpriced": "no price is known; press $ to give one",
    "included": "covered by a subscription, so no money was spent",
    "unmetered": "the model answered, but Hermes counted no tokens",
    "absurd": "the stored cost is impossible and was set aside",
    "–": "not known",
    "tokens": "input, cache reads, cache writes and output, as billed",
    "uncached": "the tokens that were not read from the cache",
    "cached": "the share of the prompt that was read from the cache",
}


def _meaning(binding: Binding) -> str:
    return binding.tooltip or binding.description


_USUAL = {
    _meaning(binding)
    for kind in (LensScreen, Table, Pager)
    for binding in Binding.make_bindings(kind.BINDINGS)
}


class Help(Scrolling[None]):
    DEFAULT_CSS = """
    Help {
        #box { width: 110; }
        VerticalScroll { height: auto; max-height: 88vh; }
        #own { margin-top: 1; }
        Horizontal { height: auto; margin: 1 0; }
        Horizontal Static { width: 1fr; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    BINDINGS = [Binding("question_mark,q", "dismiss(None)", "Close")]
    HINT = "↑↓ scroll · esc close"

    def __init__(self, screen: LensScreen) -> None:
        super().__init__(f"Help: {screen.crumb}")
        self.about = screen.ABOUT
        self.own: list[Binding] = []  # what this screen is for comes first, with room to say it
        self.usual: list[Binding] = []
        for node, binding, *_ in screen.active_bindings.values():
            if binding.description and not binding.system and binding.key != "ctrl+p":
                is_usual = node is screen.app or _meaning(binding) in _USUAL
                (self.usual if is_usual else self.own).append(binding)

    def compose_box(self) -> ComposeResult:
        usual = [*self._lines(self.usual), ("1 2 3 …", "Go to a tab")]
        half = (len(usual) + 1) // 2
        with VerticalScroll(can_focus=False):
            yield Static(Content(self.about))
            if self.own:
                yield Static(_glossary(self._lines(self.own)), id="own")
            with Horizontal():
                yield Static(_glossary(usual[:half]))
                yield Static(_glossary(usual[half:]))
            yield Static(_glossary(_FIGURES.items()))

    def _lines(self, bindings: list[Binding]) -> list[tuple[str, str]]:
        """Each meaning with its first key, and a second where that fits."""
        keys: dict[str, list[str]] = {}
        for binding in bindings:
            shown = self.app.get_key_display(binding.with_key(binding.key))
            keys.setdefault(_meaning(binding), []).append(shown)
        return [
            (both if len(both := " ".join(shown[:2])) <= _TERM else shown[0], meaning)
            for meaning, shown in keys.items()
        ]


def _glossary(entries: Iterable[tuple[str, str]]) -> Content:
    return Content("\n").join(
        Content.assemble((f"{term:>{_TERM}}  ", "bold $accent"), meaning)
        for term, meaning in entries
    )
