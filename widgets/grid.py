"""Drawing a table's headings and rows. Keys repeat 30 times a second, so this is kept lean."""

from collections.abc import Iterator
from typing import Generic, TypeVar

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style as RichStyle
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from ..data.display import shortened
from .border import MARGIN, Label
from .columns import GAP, AnyColumn, Bar, Column, share_out
from .listing import Listing
from .paint import bar, fit, safe

T = TypeVar("T")

_KEPT_LINES = 400


class Grid(Generic[T]):
    """One listing, at one width and in one theme. `margin` is kept free on the right."""

    def __init__(
        self, listing: Listing[T], width: int, gutter: int, margin: int, base: Style
    ) -> None:
        self.listing, self.width, self.gutter, self.base = listing, width, gutter, base
        room = width - gutter - margin
        self.placed = share_out(listing.columns, listing.wanted, room, listing.sorted_by)
        self.margin = margin
        self._styles: dict[tuple[Style | str, bool], RichStyle] = {}
        self._lines: dict[tuple[int, str], Strip] = {}

    def column_at(self, x: int) -> Column[T] | None:
        x -= self.gutter
        for column, width in self.placed:
            if 0 <= x < width and isinstance(column, Column):
                return column
            x -= width + GAP
        return None

    def cut_text(self, row: T, column: Column[T]) -> str:
        """The whole text of a cell that has no room for it."""
        width = next((width for placed, width in self.placed if placed is column), None)
        words = column.words(row)
        return words if width is not None and cell_len(safe(words)) > width else ""

    def headings(self, flipped: bool, title_style: str) -> list[Label]:
        """For the top edge. The first is the panel's title, and runs on up to the next."""
        labels: list[Label] = []
        left = 1 + self.gutter
        for place, (column, width) in enumerate(self.placed):
            if isinstance(column, Column) and column.heading and (self.listing.rows or not place):
                heading, style = safe(column.heading), "$muted"
                if column is self.listing.sorted_by and self.listing.rows:
                    arrow = "▾" if (column.value is not None) != flipped else "▴"
                    heading = shortened(heading, max(2, width - 1)) if place else heading
                    heading, style = arrow + heading if column.right else heading + arrow, ""
                if place:
                    label = Content.styled(heading, style).truncate(width, ellipsis=True)
                    labels.append((left + width - len(label) if column.right else left, label))
                else:
                    labels.append((MARGIN, Content.styled(heading, title_style)))
            left += width + GAP
        if labels:
            end = labels[1][0] - GAP if len(labels) > 1 else self.width - 1
            labels[0] = MARGIN, labels[0][1].truncate(max(1, end - MARGIN), ellipsis=True)
        return labels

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
