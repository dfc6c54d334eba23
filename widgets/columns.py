"""A table's columns, and how they share the width that there is."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.cells import cell_len
from textual.content import Content

from .paint import safe

T = TypeVar("T")

GAP = 2
_ENDLESS = 10_000
_SAMPLE = 200  # the rows that decide how wide text wants to be
_FEW = 30  # up to so many rows, a figure is no wider than it needs to be


@dataclass(frozen=True)
class Column(Generic[T]):
    """Text, or with `value` a figure: right-aligned and sorted largest first.

    A `str` from `show` is made safe here; build a `Content` with `paint.text`.
    Text shrinks to `width` at the least. After that the highest `drop` goes first; 0 stays.
    """

    heading: str
    show: Callable[[T], str | Content]
    value: Callable[[T], Any] | None = None
    width: int = 7
    drop: int = 0
    style: str = ""
    left: bool = False  # a figure that reads as text

    @property
    def right(self) -> bool:
        return self.value is not None and not self.left

    def words(self, row: T) -> str:
        return str(self.show(row))

    def sort_key(self) -> Callable[[T], Any]:
        return self.value or (lambda row: self.words(row).casefold())


@dataclass(frozen=True)
class Bar(Generic[T]):
    """A bar in proportion to the largest row. It takes the width that the text leaves."""

    amount: Callable[[T], float]
    colour: Callable[[T], str] = lambda row: "$bar"
    draw: Callable[[T, float], Content] | None = None  # in place of a plain bar of that length
    width: int = 6
    drop: int = 1
    heading: str = ""


AnyColumn = Column[T] | Bar[T]


def wanted_widths(columns: Sequence[AnyColumn[T]], rows: Sequence[T]) -> list[int]:
    def wanted(column: AnyColumn[T]) -> int:
        if isinstance(column, Bar):
            return _ENDLESS
        heading = cell_len(column.heading) + 1  # and the arrow of a sort
        if column is columns[0] and any(isinstance(c, Bar) and not c.drop for c in columns[1:2]):
            heading = 0  # it runs on over the bar
        if column.value and len(rows) > _FEW:
            return max(column.width, heading)
        return max([heading, *(cell_len(safe(column.words(row))) for row in rows[:_SAMPLE])])

    return [wanted(column) for column in columns]


def share_out(
    columns: Sequence[AnyColumn[T]], wanted: Sequence[int], width: int, keep: AnyColumn[T] | None
) -> list[tuple[AnyColumn[T], int]]:
    """The columns that fit, `keep` among them, each with its width."""

    def drop(index: int) -> int:
        return 0 if columns[index] is keep else columns[index].drop

    widths: dict[int, int] = {}
    for index in sorted(range(len(columns)), key=drop):
        least = _least_width(columns[index], wanted[index], width, is_first=index == 0)
        if not drop(index) or _spare(widths, width) >= least + GAP:
            widths[index] = least
    _fill_out(widths, columns, wanted, width)
    return [(columns[index], cells) for index, cells in sorted(widths.items())]


def _least_width(column: AnyColumn[T], wanted: int, width: int, is_first: bool) -> int:
    """Names and bars matter more than further columns, so they grow with the table."""
    if isinstance(column, Bar):
        return max(column.width, min(width // 9, 12))
    if column.value:
        return wanted
    part = min(width * 3 // 8, 48) if is_first else 0
    return min(wanted, max(column.width, part))


def _spare(widths: dict[int, int], width: int) -> int:
    return width - sum(widths.values()) - GAP * (len(widths) - 1)


def _fill_out(
    widths: dict[int, int], columns: Sequence[AnyColumn[T]], wanted: Sequence[int], width: int
) -> None:
    """Spare cells go to the texts, then to the bars. The widest text makes up any difference."""
    texts = [i for i in widths if isinstance(column := columns[i], Column) and not column.value]
    bars = [i for i in widths if isinstance(columns[i], Bar)]
    spare = _spare(widths, width)
    for group in (texts, bars):
        while spare > 0 and (short := [i for i in group if widths[i] < wanted[i]]):
            for index in short[:spare]:
                widths[index] += 1
                spare -= 1
    if texts and (spare < 0 or not bars):
        widest = max(texts, key=widths.__getitem__)
        widths[widest] = max(1, widths[widest] + spare)
