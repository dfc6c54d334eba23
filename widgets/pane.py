"""A panel that draws itself line by line, and what a screen may ask of it."""

from collections.abc import Sequence
from typing import ClassVar, NamedTuple

from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from .border import HEAVY, ROUND, Label, at_both_ends
from .paint import strip, text

_RIGHT_BUTTON = 3


class Particulars(NamedTuple):
    """All that a pane knows of what is under its cursor, with nothing cut."""

    title: str
    facts: Sequence[tuple[str, str]] = ()
    cut: Sequence[str] = ()  # further texts that the pane has no room for
    remark: str = ""


class Pane(Widget, can_focus=True):
    """The border in its CSS only keeps the room free. `render_lines` draws it."""

    DEFAULT_CSS = "Pane { border: round $faint; }"
    FILTER_WORD: ClassVar[str | None] = "filter"  # None where `/` has no meaning

    heading = ""
    aside = Content()  # stands opposite the heading
    _edges: tuple[object, Strip, Strip] | None = None

    class Changed(Message):
        """The cursor, the filter or the content of a pane has changed."""

        def __init__(self, pane: "Pane") -> None:
            super().__init__()
            self.pane = pane

        @property
        def control(self) -> "Pane":
            return self.pane

    class MenuWanted(Message):
        """A right click has put the cursor on something."""

    @property
    def filter(self) -> str:
        return ""

    @property
    def is_blank(self) -> bool:
        """It has loaded, and holds nothing to filter or copy."""
        return False

    @property
    def subject(self) -> object | None:
        """What is under the cursor, for the menu of actions."""
        return None

    def particulars(self) -> Particulars | None:
        return None

    def figure_headings(self) -> list[str]:
        """The names of the figures that it shows, for the help."""
        return []

    def expect_filter(self) -> None:
        """The user is about to type one."""

    def apply_filter(self, words: str) -> None:
        """Show or stress only what matches."""

    def summary(self) -> str:
        """A few words for the bottom edge."""
        return ""

    def copy_text(self) -> str:
        return ""

    def retitle(self, heading: str, aside: Content | None = None) -> None:
        self.heading, self.aside = heading, aside or Content()
        self.refresh(Region(0, -1, self.size.width, 1))

    def changed(self) -> None:
        self.refresh(Region(0, self.size.height, self.size.width, 1))  # the bottom edge
        self.post_message(self.Changed(self))

    def offer_menu(self, event: events.Click) -> bool:
        """Call once a click has moved the cursor. True if it asked for the menu."""
        return event.button == _RIGHT_BUTTON and self.post_message(self.MenuWanted())

    @property
    def title_style(self) -> str:
        return "bold $accent" if self.has_focus else "bold"

    def top_labels(self, width: int) -> list[Label]:
        return at_both_ends(text(self.heading, self.title_style), self.aside, width)

    def bottom_labels(self, width: int) -> list[Label]:
        words = text(f"/{self.filter}", "bold $warning") if self.filter else Content()
        return at_both_ends(words, text(self.summary(), "$muted"), width)

    def render_lines(self, crop: Region) -> list[Strip]:
        """Textual's own pass costs more than drawing the lines, and takes only one title."""
        (width, height), base = self.region.size, self.visual_style
        border, padding = HEAVY if self.has_focus else ROUND, self.styles.padding.left
        if not self._edges or self._edges[0] != (border, base):
            side = Content.styled(border.down, border.style)
            self._edges = (border, base), strip(side, 1 + padding, base), strip(side, 1, base)
        _, left, right = self._edges
        filters, background = self.get_line_filters(), self.background_colors[1]

        def pieces(y: int) -> list[Strip]:
            if y == 0:
                return [strip(border.edge(border.top, self.top_labels(width), width), width, base)]
            if y < height - 1:
                return [left, self.render_line(y - 1), right]
            edge = border.edge(border.bottom, self.bottom_labels(width), width)
            return [strip(edge, width, base)]

        def filtered(piece: Strip) -> Strip:
            for line_filter in filters:
                piece = piece.apply_filter(line_filter, background)
            return piece

        lines = (Strip.join(map(filtered, pieces(y))) for y in crop.line_range)
        return [line.crop(crop.x, crop.right) for line in lines]
