"""One section of the Cleanup screen: its rows, and what the keys do to them."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Generic, TypeVar, cast

from textual.binding import Binding
from textual.content import Content

from ...data.results.audit import Audit
from ...data.results.changes import Choice
from ...widgets.columns import AnyColumn, Column
from ...widgets.paint import prose
from ...widgets.pane import Particulars
from ...widgets.table import Table
from ..view import View

if TYPE_CHECKING:
    from .screen import CleanupScreen

T = TypeVar("T")


@dataclass
class Contents(Generic[T]):
    """What a section shows."""

    columns: Sequence[AnyColumn[T]]
    rows: Sequence[T]
    facts: list[Content]
    empty: str
    faults: int = 0  # stands beside the section's name


class Section(Table[T]):
    TITLE: ClassVar[str]
    MARKS: ClassVar[bool] = True
    BINDINGS = [Binding("s", "sort(1)", "Sort by the next column", show=False)]  # room for our own

    def __init__(self) -> None:
        markable = self.may_mark if self.MARKS else None
        super().__init__(
            self.name_row, self.enter, markable=markable, also=self.explain, heading=self.TITLE
        )

    def read(self, audit: Audit, view: View) -> Contents[T]:
        """Runs in a thread."""
        raise NotImplementedError

    def name_row(self, row: T) -> Hashable:
        raise NotImplementedError

    def may_mark(self, row: T) -> bool:
        return True

    def explain(self, row: T) -> str:
        """Stands under the table, for the row under the cursor."""
        raise NotImplementedError

    def about(self, row: T) -> Content:
        return prose(self.explain(row)[:2000])

    def particulars(self) -> Particulars | None:
        row, found = self.current, super().particulars()
        if row is None or found is None:
            return None
        return found._replace(cut=(), remark=self.about(row).plain)

    def enter(self, row: T) -> None:
        raise NotImplementedError

    @property
    def host(self) -> "CleanupScreen":
        return cast("CleanupScreen", self.screen)

    @property
    def chosen(self) -> list[T]:
        """The marked rows, or else the one under the cursor."""
        return self.marked or ([] if self.current is None else [self.current])

    def choice(self, rows: Sequence[T]) -> Choice:
        """For a section whose rows are named by profile and target. No rows name nothing."""
        return Choice({cast(tuple[str, str], self.name_row(row)) for row in rows} or None)


def profile_column(view: View, of: Callable[[T], str]) -> list[Column[T]]:
    return [Column("profile", of, None, 7, 2, "$muted")] if len(view.profiles) > 1 else []
