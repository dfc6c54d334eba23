"""Help: what the screen shows, its keys as they are bound now, and how to read a figure."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Static

from ..widgets.dialogs import Scrolling
from .base import LensScreen

_FIGURES = {
    "$1.20": "what the provider billed, or else Hermes's own estimate of that",
    "~$1.20": "estimated here: by replaying the session, or from list prices",
    "≥$1.20": "at least that: over a tenth of the tokens have no known price",
    "unpriced": "no price is known; name one under `prices` in the settings",
    "included": "covered by a subscription, so no money was spent",
    "unmetered": "the model answered, but Hermes counted no tokens",
    "absurd": "the stored cost is impossible and was set aside",
    "–": "not known",
    "tokens": "input, cache reads, cache writes and output, as billed",
    "cached": "the share of the prompt that was read from the cache",
}


class Help(Scrolling[None]):
    DEFAULT_CSS = """
    Help {
        #box { width: 110; }
        VerticalScroll { height: auto; max-height: 88vh; }
        Horizontal { height: auto; margin: 1 0; }
        Horizontal Static { width: 1fr; text-wrap: nowrap; text-overflow: ellipsis; }
    }
    """
    BINDINGS = [Binding("question_mark,q", "dismiss(None)", "Close")]
    HINT = "↑↓ scroll · esc close"

    def __init__(self, screen: LensScreen) -> None:
        super().__init__(f"Help: {screen.crumb}")
        self.about = screen.ABOUT
        self.bound = [
            active.binding
            for active in screen.active_bindings.values()
            if active.binding.description
            and not active.binding.system
            and active.binding.key != "ctrl+p"
        ]

    def compose_box(self) -> ComposeResult:
        keys: dict[str, list[str]] = {}
        for binding in self.bound:
            shown = self.app.get_key_display(binding.with_key(binding.key))
            keys.setdefault(binding.tooltip or binding.description, []).append(shown)
        lines = [(" ".join(shown[:2]), meaning) for meaning, shown in keys.items()]
        lines.append(("1 2 3 …", "Go to a tab"))
        half = (len(lines) + 1) // 2
        with VerticalScroll(can_focus=False):
            yield Static(Content(self.about))
            with Horizontal():
                yield Static(_glossary(lines[:half]))
                yield Static(_glossary(lines[half:]))
            yield Static(_glossary(_FIGURES.items()))


def _glossary(entries: Iterable[tuple[str, str]]) -> Content:
    return Content("\n").join(
        Content.assemble((f"{term:>9}  ", "bold $accent"), meaning) for term, meaning in entries
    )
