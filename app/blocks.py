"""What a command's result is made of: paragraphs and tables."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, TypeVar

from ..data.display import one_line

T = TypeVar("T")


@dataclass(frozen=True)
class TextColumn(Generic[T]):
    """`show` spells a cell for people; `value`, if given, is the bare figure for CSV."""

    heading: str
    show: Callable[[T], str]
    value: Callable[[T], float | None] | None = None
    spare: bool = False  # a narrow terminal does without it
    csv_name: str | None = None  # where it is not the heading

    def headed(self, heading: str) -> "TextColumn[T]":
        """Under other words for people. Scripts keep the name that they know."""
        return replace(self, heading=heading, csv_name=self.csv_name or self.heading)


@dataclass(frozen=True)
class TextTable(Generic[T]):
    title: str
    columns: Sequence[TextColumn[T]]
    rows: Sequence[T]
    empty: str = "None."
    csv_name: str | None = None  # where it is not the title

    def cells(self) -> Iterable[list[str]]:
        return ([one_line(column.show(row)) for column in self.columns] for row in self.rows)


class Verbatim(str):
    """A paragraph that is never wrapped, such as a diff or a prompt to copy."""


Block = str | TextTable[Any]
