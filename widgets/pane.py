"""What a screen may ask of the widget that has the focus."""

from typing import ClassVar

from textual.message import Message
from textual.widget import Widget


class Pane(Widget, can_focus=True):
    FILTER_WORD: ClassVar[str | None] = "filter"  # None where `/` has no meaning

    class Changed(Message):
        """The cursor, the filter or the content of a pane has changed."""

        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

        @property
        def control(self) -> "Pane":
            return self.pane

    @property
    def filter(self) -> str:
        return ""

    def apply_filter(self, words: str) -> None:
        """Show or stress only what matches."""

    def summary(self) -> str:
        """A few words for the footer."""
        return ""

    def copy_text(self) -> str:
        return ""

    def changed(self) -> None:
        self.post_message(self.Changed(self))
