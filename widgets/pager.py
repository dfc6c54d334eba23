"""Long text, wrapped a screenful at a time, so that its length does not matter."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.geometry import Size
from textual.scroll_view import ScrollView
from textual.strip import Strip

from ..data.display import plain
from .listing import matcher
from .paint import prose, strip, wrapped
from .pane import Pane

_AHEAD = 300  # lines that are wrapped beyond those in sight
_PIECE = 8000  # an endless line is wrapped in pieces of this many characters


class Pager(Pane, ScrollView, inherit_bindings=False):
    """The filter keeps the lines that match. Only in `ours` do backticks set off code."""

    DEFAULT_CSS = """
    Pager {
        overflow: hidden auto; height: 1fr; padding-left: 1;
        scrollbar-size-vertical: 1; scrollbar-gutter: stable;
    }
    """
    BINDINGS = [
        Binding("down,j", "scroll_down", "Down", show=False),
        Binding("up,k", "scroll_up", "Up", show=False),
        Binding("pagedown,space,ctrl+d", "page_down", "A page down", show=False),
        Binding("pageup,ctrl+u", "page_up", "A page up", show=False),
        Binding("home,g", "scroll_home", "The start", show=False),
        Binding("end,G", "to_end", "The end", show=False),
    ]

    def __init__(self, heading: str, *, ours: bool = False, classes: str | None = None) -> None:
        super().__init__(classes=classes)
        self.heading, self._styled = heading, prose if ours else Content.styled
        self._passages: tuple[tuple[str, str], ...] = ()
        self._filter = ""
        self._lines: list[Content] = []
        self._rest: Iterator[Content] = iter(())

    def show(self, *passages: tuple[str, str]) -> None:
        """Each passage is a text and its style."""
        if passages != self._passages:
            self._passages = passages
            self._restart()

    @property
    def filter(self) -> str:
        return self._filter

    def apply_filter(self, words: str) -> None:
        self._filter = words
        self._restart()

    def copy_text(self) -> str:
        return "\n\n".join(words for words, _ in self._passages if words)

    def action_to_end(self) -> None:
        self._lines += self._rest
        self._reach(len(self._lines))
        self.call_after_refresh(self.scroll_end, animate=False)

    def on_resize(self) -> None:
        if self.size.width != self.virtual_size.width:
            self._restart()
        else:
            self._reach(self.scroll_offset.y)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._reach(int(new_value))

    def _restart(self) -> None:
        self._lines, self._rest = [], self._wrapped(max(10, self.size.width - 2))
        self.scroll_to(y=0, animate=False, immediate=True)
        self._reach(0)
        self.refresh()
        self.changed()

    def _reach(self, top: int) -> None:
        wanted = range(top + _AHEAD - len(self._lines))
        self._lines += (line for _, line in zip(wanted, self._rest, strict=False))
        # Every text that fits has the same size, so that showing it lays nothing out.
        self.virtual_size = Size(self.size.width, max(len(self._lines), self.size.height))

    def _wrapped(self, width: int) -> Iterator[Content]:
        matches = matcher(self._filter)
        for place, (words, style) in enumerate(each for each in self._passages if each[0]):
            for line in plain(f"\n{words}" if place else words).split("\n"):
                if matches(line.casefold()):
                    for start in range(0, len(line) or 1, _PIECE):
                        piece = self._styled(line[start : start + _PIECE].expandtabs(4), style)
                        yield from wrapped(piece, width)

    def render_line(self, y: int) -> Strip:
        at = self.scroll_offset.y + y
        line = self._lines[at] if at < len(self._lines) else Content()
        return strip(line, self.size.width, self.visual_style)
