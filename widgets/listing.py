"""The rows of a table after its sort and filter. Built off the UI thread when they are many."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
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

    def matches(text: str) -> bool:
        for word in words:  # three times as fast as all()
            if word not in text:
                return inverted
        return not (inverted and words)

    return matches


@dataclass(frozen=True)
class Source(Generic[T]):
    """A table's content. What one order or filter has worked out is kept for the next."""

    columns: Sequence[AnyColumn[T]]
    rows: Sequence[T]
    key: Callable[[T], Hashable]
    also: Callable[[T], str] | None = None
    _orders: dict[int | None, list[int]] = field(default_factory=dict)

    def arrange(self, order: Order) -> "Listing[T]":
        chosen, amounts = self._sorted(order.column), iter(self._amounts)
        if order.filter:
            kept = list(map(matcher(order.filter), self.words))
            chosen, amounts = list(filter(kept.__getitem__, chosen)), compress(amounts, kept)
        if order.flipped:
            chosen = chosen[::-1]
        rows = list(map(self.rows.__getitem__, chosen))
        return Listing(
            rows,
            self.columns,
            wanted_widths(self.columns, rows),
            max(amounts, default=0),
            None if order.column is None else self.columns[order.column],
            chosen,
            self._indexes,
        )

    def _sorted(self, column: int | None) -> list[int]:
        if column not in self._orders:
            indexes = list(range(len(self.rows)))
            if column is not None and isinstance(by := self.columns[column], Column):
                values = list(map(by.sort_key(), self.rows))
                indexes.sort(key=values.__getitem__, reverse=by.value is not None)
            self._orders[column] = indexes
        return self._orders[column]

    @cached_property
    def _indexes(self) -> dict[Hashable, int]:
        return {self.key(row): index for index, row in enumerate(self.rows)}

    @cached_property
    def _amounts(self) -> list[float]:
        bar = next((column for column in self.columns if isinstance(column, Bar)), None)
        return list(map(bar.amount, self.rows)) if bar else []

    @cached_property
    def words(self) -> list[str]:
        """What the filter searches in each row."""
        texts = [c.show for c in self.columns if isinstance(c, Column) and not c.value]
        cells = [map(str, map(show, self.rows)) for show in filter(None, [*texts, self.also])]
        return [" ".join(row).casefold() for row in zip(*cells, strict=True)] or [""] * len(
            self.rows
        )


@dataclass(frozen=True)
class Listing(Generic[T]):
    rows: Sequence[T] = ()
    columns: Sequence[AnyColumn[T]] = ()
    wanted: Sequence[int] = ()
    largest: float = 0
    sorted_by: AnyColumn[T] | None = None
    chosen: Sequence[int] = ()  # each row's index in the source
    indexes: Mapping[Hashable, int] = field(default_factory=dict)  # the same, by its key

    def place_of(self, key: Hashable) -> int | None:
        index = self.indexes.get(key)
        return None if index is None or index not in self.chosen else self.chosen.index(index)
