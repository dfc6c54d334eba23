"""The line on which a pane's filter is typed. It covers the footer meanwhile."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Input, Label

from .pane import Pane


class FilterBar(Horizontal):
    DEFAULT_CSS = """
    FilterBar {
        display: none; dock: bottom; height: 1; background: $surface;
        Label { padding: 0 1; color: $accent; text-style: bold; }
        Input, Input:focus { width: 1fr; background: $surface; background-tint: transparent; }
    }
    """
    BINDINGS = [Binding("escape", "clear", show=False)]

    def __init__(self) -> None:
        super().__init__()
        self.target: Pane | None = None
        self._field = Input(compact=True, select_on_focus=False, disabled=True)

    def compose(self) -> ComposeResult:
        yield Label("/")
        yield self._field

    def start(self, pane: Pane) -> None:
        """Takes the focus at once, so that no letter is taken for a command."""
        self.target, field = pane, self._field
        self.display, field.disabled = True, False
        field.placeholder = f"{pane.FILTER_WORD} · enter keeps it · esc clears it"
        field.value, field.cursor_position = pane.filter, len(pane.filter)
        self.screen.set_focus(field)
        pane.expect_filter()

    def on_input_changed(self, event: Input.Changed) -> None:
        self._apply(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._apply(event.value)
        self._stop()

    def on_descendant_blur(self) -> None:
        if isinstance(self.screen.focused, Pane):  # and not the terminal's own focus
            self._stop()

    def action_clear(self) -> None:
        self._apply("")
        self._stop()

    def _apply(self, words: str) -> None:
        if self.target and self.target.filter != words:
            self.target.apply_filter(words)

    def _stop(self) -> None:
        if self._field.has_focus:
            self.screen.set_focus(self.target)
        self.target, self.display, self._field.disabled = None, False, True
