"""Drawing a table's header and rows. Keys repeat 30 times a second, so this is kept lean."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from .columns import GAP, AnyColumn, Bar, Column, share_out
from .listing import Listing
from .paint import bar, fit, safe, strip

T = TypeVar("T")

_KEPT_LINES = 400


class Grid(Generic[T]):
    """One listing, at one width and in one theme. `margin` is the width of a scrollbar."""

    def __init__(
        self, listing: Listing[T], width: int, gutter: int, margin: int, base: Style
    ) -> None:
        self.listing, self.width, self.gutter, self.base = listing, width, gutter, base
        room = width - gutter - margin
        self.placed = share_out(listing.columns, listing.wanted, room, listing.sorted_by)
        self._styles: dict[tuple[Style | str, bool], RichStyle] = {}
        self._lines: dict[tuple[int, str], Strip] = {}

    def column_at(self, x: int) -> Column[T] | None:
        x -= self.gutter
        for column, width in self.placed:
            if 0 <= x < width and isinstance(column, Column):
                return column
            x -= width + GAP
        return None

    def header(self, flipped: bool, focused: bool) -> Strip:
        cells, placed = [], list(self.placed if self.listing.rows else self.placed[:1])
        if len(placed) > 1 and isinstance(placed[1][0], Bar):  # the title runs on over a bar
            placed[:2] = [(placed[0][0], placed[0][1] + GAP + placed[1][1])]
        for place, (column, width) in enumerate(placed):
            heading, style, right = column.heading, "$muted", False
            if isinstance(column, Column):
                right = column.right
                if column is self.listing.sorted_by and self.listing.rows:
                    arrow = "▾" if (column.value is not None) != flipped else "▴"
                    heading, style = arrow + heading if right else heading + arrow, ""
            if place == 0:
                style = "bold $accent" if focused else "bold"
            cell = Content.styled(safe(heading), style)
            cells.append(fit(cell, width, right) if len(placed) > 1 else cell)
        return strip(Content(" " * GAP).join(cells).pad_left(self.gutter), self.width, self.base)

    def line(self, place: int, here: bool, mark: str) -> Strip:
        gutter = (("▸ " if here else "  ") + mark).ljust(self.gutter)
        if (place, gutter) not in self._lines:
            if len(self._lines) > _KEPT_LINES:
                self._lines.clear()
            segments = [Segment(gutter, self._style("$accent", here))]
            for column, width in self.placed:
                pieces = self._cell(self.listing.rows[place], column, width)
                segments += [Segment(words, self._style(style, here)) for words, style in pieces]
            drawn = self.gutter + sum(width + GAP for _, width in self.placed)
            line = Strip(segments, drawn).adjust_cell_length(self.width, self._style("", here))
            self._lines[place, gutter] = line
        return self._lines[place, gutter]

    def _cell(self, row: T, column: AnyColumn[T], width: int) -> Iterator[tuple[str, Style | str]]:
        """The cell and the gap after it."""
        shown: str | Content
        if isinstance(column, Bar):
            length = column.amount(row) / (self.listing.largest or 1) * width
            shown = column.draw(row, length) if column.draw else bar(length)
            style, right = column.colour(row), False
        else:
            shown, style, right = column.show(row), column.style, column.right
        if isinstance(shown, Content):
            yield from fit(shown, width, right).pad_right(GAP).render(end="")
        elif (room := width - cell_len(shown := safe(shown))) < 0:
            yield fit(Content(shown), width).plain + " " * GAP, style
        else:
            yield (" " * room + shown if right else shown + " " * room) + " " * GAP, style

    def _style(self, style: Style | str, here: bool) -> RichStyle:
        if (style, here) not in self._styles:
            base = self.base + Style.parse("on $cursor") if here else self.base
            own = Style.parse(style) if isinstance(style, str) else style
            self._styles[style, here] = (base + own).rich_style
        return self._styles[style, here]
