"""The rows of a table after its sort and filter. Built off the UI thread when they are many."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Generic, TypeVar

from .columns import AnyColumn, Bar, Column, wanted_widths

T = TypeVar("T")


@dataclass(frozen=True)
class Order:
    """Without a column, rows stay as they were given."""

    column: int | None = None
    flipped: bool = False
    filter: str = ""

    def by(self, column: int) -> "Order":
        """Sort by a column; asked for again, the other way round."""
        return replace(self, column=column, flipped=column == self.column and not self.flipped)


def matcher(filter: str) -> Callable[[str], bool]:
    """Every word must occur in the casefolded text; a leading `!` turns that round."""
    inverted = filter.startswith("!")
    words = filter.removeprefix("!").casefold().split()
    if not words:
        return lambda text: True
    return lambda text: all(word in text for word in words) != inverted


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: Sequence[T] = ()
    places: dict[Hashable, int] = field(default_factory=dict)
    columns: Sequence[AnyColumn[T]] = ()
    wanted: Sequence[int] = ()
    largest: float = 0
    sorted_by: AnyColumn[T] | None = None


@dataclass(frozen=True)
class Source(Generic[T]):
    columns: Sequence[AnyColumn[T]]
    rows: Sequence[T]
    key: Callable[[T], Hashable]
    also: Callable[[T], str] | None = None

    def arrange(self, order: Order) -> Listing[T]:
        chosen = list(range(len(self.rows)))
        if order.filter:
            matches, words = matcher(order.filter), self._words
            chosen = [index for index in chosen if matches(words[index])]
        by = None if order.column is None else self.columns[order.column]
        if isinstance(by, Column):
            values = list(map(by.sort_key(), self.rows))
            chosen.sort(key=values.__getitem__, reverse=by.value is not None)
        if order.flipped:
            chosen.reverse()
        rows, keys = [self.rows[index] for index in chosen], self._keys
        bars = [column for column in self.columns if isinstance(column, Bar)]
        return Listing(
            rows,
            {keys[index]: place for place, index in enumerate(chosen)},
            self.columns,
            wanted_widths(self.columns, rows),
            max(map(bars[0].amount, rows), default=0) if bars else 0,
            by,
        )

    @cached_property
    def _keys(self) -> list[Hashable]:
        return list(map(self.key, self.rows))

    @cached_property
    def _words(self) -> list[str]:
        texts: list[Callable[[T], str]]
        texts = [c.words for c in self.columns if isinstance(c, Column) and not c.value]
        texts += [self.also] if self.also else []
        return [" ".join([words(row) for words in texts]).casefold() for row in self.rows]
