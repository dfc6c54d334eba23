"""A widget that draws itself line by line, and what a screen may ask of it."""

from typing import ClassVar

from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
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

    @property
    def is_blank(self) -> bool:
        """It has loaded, and holds nothing to filter or copy."""
        return False

    def expect_filter(self) -> None:
        """The user is about to type one."""

    def apply_filter(self, words: str) -> None:
        """Show or stress only what matches."""

    def summary(self) -> str:
        """A few words for the footer."""
        return ""

    def copy_text(self) -> str:
        return ""

    def changed(self) -> None:
        self.post_message(self.Changed(self))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own pass adds borders and padding, and costs more than drawing the lines."""
        if any(self.styles.gutter):
            return super().render_lines(crop)
        lines = [self.render_line(y) for y in crop.line_range]
        background = self.background_colors[1]
        for line_filter in self.get_line_filters():
            lines = [line.apply_filter(line_filter, background) for line in lines]
        return [line.crop(crop.x, crop.right) for line in lines]
