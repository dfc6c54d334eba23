"""A table that draws only its visible rows, so that their number does not matter."""

import asyncio
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import Generic, TypeVar

from textual import events, work
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, Size, clamp
from textual.scroll_view import ScrollView
from textual.strip import Strip

from .border import Label
from .columns import AnyColumn, Column
from .grid import Grid
from .listing import Listing, Order, Source
from .paint import phrase, strip, whole_text
from .pane import Pane, Particulars

T = TypeVar("T")

_MANY = 1000  # more rows than this are sorted and filtered in a thread


class Table(Pane, ScrollView, Generic[T], inherit_bindings=False):
    """`key` names a row, so that the cursor and the marks survive `show`.

    Enter calls `opens`. Space marks the rows for which `markable` is true.
    `also` gives text beyond the columns that the filter finds, such as an id.
    The first column's heading is the title; `heading` stands in while there is no column.
    """

    DEFAULT_CSS = """
    Table { overflow: hidden auto; scrollbar-size-vertical: 1; height: 1fr; min-height: 3; }
    """
    BINDINGS = [
        Binding("enter,right,l", "open", "open", tooltip="Open the row"),
        Binding("space", "mark", "mark", tooltip="Mark or unmark the row"),
        Binding("ctrl+a", "mark_all", "Mark all rows, or none", show=False),
        Binding("s", "sort(1)", "sort", tooltip="Sort by the next column"),
        Binding("S", "sort(-1)", "Sort by the column before", show=False),
        Binding("r", "reverse", "Reverse the order", show=False),
        Binding("down,j", "move(1)", "Down", show=False),
        Binding("up,k", "move(-1)", "Up", show=False),
        Binding("pagedown,ctrl+d", "page(1)", "A page down", show=False),
        Binding("pageup,ctrl+u", "page(-1)", "A page up", show=False),
        Binding("home,g", "jump(0)", "First row", show=False),
        Binding("end,G", "jump(-1)", "Last row", show=False),
    ]

    def __init__(
        self,
        key: Callable[[T], Hashable],
        opens: Callable[[T], object] | None = None,
        *,
        markable: Callable[[T], bool] | None = None,
        also: Callable[[T], str] | None = None,
        heading: str = "",
        id: str | None = None,
        classes: str | None = None,
    ) -> None:
        super().__init__(id=id, classes=classes)
        self.key, self.opens, self.markable, self.also = key, opens, markable, also
        self.heading = heading or self.heading
        self.cursor = 0
        self.marks: set[Hashable] = set()
        self.order = Order()
        self._source: Source[T] = Source((), (), key)
        self._listing: Listing[T] = Listing()
        self._empty = "Loading…"
        self._usual_sort: str | None = None
        self._follow: Hashable | None = None  # the key of the row that the user chose
        self._drawn: Grid[T] | None = None

    def show(
        self,
        columns: Sequence[AnyColumn[T]],
        rows: Sequence[T],
        empty: str = "Nothing here.",
        sort: str | None = None,
    ) -> None:
        """Replace the content. `sort` is the heading to sort by, until the user picks another."""
        if sort != self._usual_sort or len(columns) != len(self._source.columns):
            place = next((i for i, column in enumerate(columns) if column.heading == sort), None)
            self.order, self._usual_sort = Order(place, filter=self.filter), sort
        self._source, self._empty = Source(columns, rows, self.key, self.also), empty
        self._arrange()

    @property
    def rows(self) -> Sequence[T]:
        """The rows as they stand on the screen."""
        return self._listing.rows

    @property
    def current(self) -> T | None:
        return self.rows[self.cursor] if self.rows else None

    @property
    def marked(self) -> list[T]:
        """The marked rows that still exist and may be marked, hidden by a filter or not."""
        rows = self._source.rows if self.marks else ()
        return [row for row in rows if self.key(row) in self.marks and self._may_mark(row)]

    def set_marks(self, rows: Sequence[T]) -> None:
        self.marks = {self.key(row) for row in rows if self._may_mark(row)}
        self.refresh()
        self.changed()

    def select(self, key: Hashable) -> None:
        """Put the cursor on a row, now or as soon as it is shown."""
        self._follow = key
        if (place := self._listing.place_of(key)) is not None:
            self._move_to(place)

    @property
    def filter(self) -> str:
        return self.order.filter

    @property
    def is_blank(self) -> bool:
        return bool(self._listing.columns) and not (self.rows or self.filter)

    def expect_filter(self) -> None:
        if len(self._source.rows) > _MANY:  # gather the words before the first letter comes
            self.run_worker(lambda: self._source.words, thread=True)

    def apply_filter(self, words: str) -> None:
        self._follow = self._follow if not words else None
        self.cursor = 0
        self.order = replace(self.order, filter=words)
        self._arrange()

    def summary(self) -> str:
        place = f"{self.cursor + 1:,}/{len(self.rows):,}" if self.rows else ""
        return f"{len(marked):,} marked · {place}" if (marked := self.marked) else place

    @property
    def subject(self) -> object | None:
        return self.current

    def particulars(self) -> Particulars | None:
        if (row := self.current) is None:
            return None
        first, *rest = (c for c in self._listing.columns if isinstance(c, Column))
        grid = self._drawn or self._grid
        return Particulars(
            first.words(row),
            [(c.heading.strip(), words) for c in rest if (words := c.words(row))],
            [words for c in rest if (words := grid.cut_text(row, c))],
            self.also(row) if self.also else "",
        )

    def figure_headings(self) -> list[str]:
        return [column.heading.strip() for column in self._listing.columns[1:] if column.heading]

    def copy_text(self) -> str:
        if (row := self.current) is None:
            return ""
        cells = [c.words(row) for c in self._listing.columns if isinstance(c, Column)]
        return "\t".join([*cells, self.also(row)] if self.also else cells)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self._listing.columns and not self.rows:
            return False
        if action == "open":
            return self.opens is not None
        return self.markable is not None or not action.startswith("mark")

    def action_open(self) -> None:
        if self.opens and (row := self.current) is not None:
            self._follow = self.key(row)
            self.opens(row)

    def action_mark(self) -> None:
        if (row := self.current) is not None:
            self.marks ^= {self.key(row)} if self._may_mark(row) else set()
            self.action_move(1)

    def action_mark_all(self) -> None:
        self.set_marks([] if self.marked else self.rows)

    def action_sort(self, step: int) -> None:
        """Go leftwards through the columns; one that was dropped comes back to be sorted by."""
        columns = reversed(list(enumerate(self._source.columns)))
        if places := [place for place, column in columns if isinstance(column, Column)]:
            now = places.index(self.order.column) if self.order.column in places else -1
            self._reorder(self.order.by(places[(now + step) % len(places)]))

    def action_reverse(self) -> None:
        self._reorder(replace(self.order, flipped=not self.order.flipped))

    def action_move(self, step: int) -> None:
        self._move_to(self.cursor + step)

    def action_page(self, step: int) -> None:
        self.action_move(step * max(1, self.size.height))

    def action_jump(self, place: int) -> None:
        self._move_to(place % max(1, len(self.rows)))

    def on_click(self, event: events.Click) -> None:
        if event.y == 0:
            if column := self._grid.column_at(event.x - 1):
                self._reorder(self.order.by(self._listing.columns.index(column)))
        elif (place := self._place_at(event)) is not None:
            self._move_to(place)
            if self.offer_menu(event):
                return
            if self.markable and event.x <= self._grid.gutter:
                self.action_mark()
            elif event.chain > 1:
                self.action_open()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        grid, place, words = self._drawn or self._grid, self._place_at(event), ""
        if place is not None and (column := grid.column_at(event.x - 1)):
            words = grid.cut_text(self.rows[place], column)
        self.tooltip = whole_text(words) if words else None

    def _place_at(self, event: events.MouseEvent) -> int | None:
        spot = event.get_content_offset(self)
        place = None if spot is None else self.scroll_offset.y + spot.y
        return place if place is not None and place < len(self.rows) else None

    def on_resize(self) -> None:
        self._reveal()

    def on_unmount(self) -> None:
        """A closed screen waits for the cycle collector; its rows need not."""
        self._source, self._listing, self._drawn = Source((), (), self.key), Listing(), None

    def _may_mark(self, row: T) -> bool:
        return self.markable is not None and self.markable(row)

    def _reorder(self, order: Order) -> None:
        self.order, self._follow, self.cursor = order, None, 0
        self._arrange()

    def _arrange(self) -> None:
        source, order = self._source, self.order
        self.workers.cancel_group(self, "arrange")
        if len(source.rows) > _MANY:
            self._arrange_in_thread(source, order)
        else:
            self._take(source.arrange(order))

    @work(group="arrange", description="arrange")  # or Textual would spell out every row
    async def _arrange_in_thread(self, source: Source[T], order: Order) -> None:
        self._take(await asyncio.to_thread(source.arrange, order))

    def _take(self, listing: Listing[T]) -> None:
        if not (self.rows and listing.rows):
            self.refresh_bindings()
        before, self._listing = self.cursor, listing
        place = listing.place_of(self._follow)
        self.cursor = min(before, max(0, len(listing.rows) - 1)) if place is None else place
        self.virtual_size = Size(0, len(listing.rows))
        if self.cursor != before or self._follow is None:
            self.call_after_refresh(self._reveal)
        self.refresh()
        self.changed()

    def _move_to(self, place: int) -> None:
        if not self.rows:
            return
        before, self.cursor = self.cursor, clamp(place, 0, len(self.rows) - 1)
        self._follow = self.key(self.rows[self.cursor])
        self._reveal()
        self.refresh_line(before)
        self.refresh_line(self.cursor)
        self.changed()

    def _reveal(self) -> None:
        lines = max(1, self.size.height)
        top = clamp(self.scroll_offset.y, self.cursor - lines + 1, self.cursor)
        if top != self.scroll_offset.y:
            self.scroll_to(y=top, animate=False, immediate=True, force=True)

    @property
    def _grid(self) -> Grid[T]:
        grid, (width, height), style = self._drawn, self.size, self.visual_style
        margin = 2 if len(self.rows) > height else 1  # for the scrollbar
        if (
            not grid
            or grid.listing is not self._listing
            or (grid.width, grid.margin, grid.base) != (width, margin, style)
        ):
            return Grid(self._listing, width, 4 if self.markable else 2, margin, style)
        return grid

    def render_lines(self, crop: Region) -> list[Strip]:
        self._drawn = self._grid  # once: looking up a widget's size is slow
        return super().render_lines(crop)

    def top_labels(self, width: int) -> list[Label]:
        grid = self._drawn or self._grid
        return grid.headings(self.order.flipped, self.title_style) or super().top_labels(width)

    def bottom_labels(self, width: int) -> list[Label]:
        has_more = len(self.rows) > self.size.height
        return super().bottom_labels(width) if self.has_focus or self.filter or has_more else []

    def render_line(self, y: int) -> Strip:
        grid, place = self._drawn or self._grid, self.scroll_offset.y + y
        if place >= len(self.rows):
            return strip(Content() if self.rows else self._remark(y), grid.width, grid.base)
        row = self.rows[place]
        mark = "" if not self._may_mark(row) else "●" if self.key(row) in self.marks else "○"
        return grid.line(place, place == self.cursor and self.has_focus, mark)

    def _remark(self, y: int) -> Content:
        """What stands in place of rows, wrapped."""
        words = "No row matches. Esc clears the filter." if self._source.rows else self._empty
        lines = phrase(words, "$muted").wrap(max(1, self.size.width - 3))
        return lines[y].pad_left(2) if y < len(lines) else Content()
