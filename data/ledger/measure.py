"""The three ways to weigh the bill: money, list value and tokens, and which one suits a view."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from .. import display
from ..model import Usage
from .views import JobRow, Row, SessionRow, SessionSort, Totals


class Weighable(Protocol):
    """A row, a usage, a saving, a finding or a what-if."""

    @property
    def tokens(self) -> int: ...
    @property
    def usd(self) -> float | None: ...
    @property
    def included_usd(self) -> float | None: ...


def tokens(row: Row) -> str:
    if isinstance(row, SessionRow) and row.unmetered and not row.tokens:
        return display.UNKNOWN
    return display.floor(display.count(row.tokens, row.estimated), row.at_least)


def cost(row: Row) -> str:
    """The money, `≥` where over a tenth of the tokens have no price, or why there is none."""
    partial = row.unpriced_tokens * 10 > row.tokens
    if row.usd and not partial:
        return display.floor(display.money(row.usd, row.usd_estimated), row.at_least)
    if row.usd and row.usd >= 0.005:
        return display.floor(display.money(row.usd, row.usd_estimated))
    if isinstance(row, SessionRow) and row.absurd_usd is not None:
        return "implausible"
    if isinstance(row, SessionRow) and row.unmetered:
        return "unmetered"
    if row.unpriced_tokens:
        return "unpriced"
    return "included" if row.included_tokens else display.money(row.usd)


def _list_value(thing: Weighable) -> float | None:
    """The money spent, and the value at list prices of what a plan included."""
    if thing.included_usd is None:
        return thing.usd
    return (thing.usd or 0) + thing.included_usd


def _is_value_estimated(row: Row) -> bool:
    return row.included_usd is not None or row.usd_estimated


def _shown_value(row: Row) -> str:
    if row.included_usd is None:
        return cost(row)
    is_floor = row.at_least or row.unpriced_tokens * 10 > row.tokens
    return display.floor(display.money(_list_value(row), True), is_floor)


def summed(rows: Sequence[Row]) -> Row:
    """As certain as the least certain of the rows."""
    return Row.of(
        sum((row.usage for row in rows), Usage()),
        basis="estimated" if any(row.estimated for row in rows) else "billed",
        usd_basis="estimated" if any(row.usd and row.usd_estimated for row in rows) else "stored",
    )


@dataclass(frozen=True)
class Measure:
    """`of` says how much a thing is in this measure, and `rank` orders things by that."""

    name: str
    heading: str
    of: Callable[[Weighable], float]
    rank: Callable[[Weighable], tuple[float, float]]
    show: Callable[[Row], str]
    estimated: Callable[[Row], bool]
    spell: Callable[[float | None, bool], str]
    amount: Callable[[Weighable], float | None] = lambda _: None  # `of`, but None where unknown
    unit: str = ""  # follows a figure that does not tell it
    sort: SessionSort = "tokens"

    @property
    def label(self) -> str:
        return self.name.replace("_", " ")

    @property
    def worth(self) -> "Measure":
        """What a table shows in dollars under this measure."""
        return MONEY if self is TOKENS else self

    @property
    def beside(self) -> "Measure":
        """The second figure that is shown with this one."""
        return MONEY if self is TOKENS else TOKENS

    def with_unit(self, figure: str) -> str:
        """A word such as `unpriced` takes none."""
        return f"{figure} {self.unit}" if self.unit and any(map(str.isdigit, figure)) else figure

    def in_words(self, row: Row) -> str:
        """`show`, for a sentence."""
        return display.in_words(self.show(row)) if row.at_least else self.show(row)

    def share(self, row: Row, whole: Row) -> str:
        if row.tokens and (self.amount(row) is None or not self.of(whole)):
            return display.UNKNOWN
        return display.percent(self.of(row), self.of(whole), self.estimated(row))

    def per_run(self, job: JobRow) -> float | None:
        amount = self.amount(job)
        return amount / job.runs if amount is not None and job.runs else None

    def told(self, saving: Weighable) -> "list[Measure]":
        """The measures in which a sentence tells a saving: this one, and one beside it."""
        return [measure for measure in (self, self.beside) if measure.of(saving)]

    def suited_to(self, whole: Row) -> "Measure":
        """This one, unless the whole has none of it."""
        return measure_for(whole) if whole.tokens and not self.of(whole) else self


MONEY = Measure(
    "money",
    "cost",
    of=lambda row: row.usd or 0,
    rank=lambda row: (row.usd or 0, row.tokens),
    show=cost,
    estimated=lambda row: row.usd_estimated,
    spell=display.money,
    amount=lambda row: row.usd,
    sort="cost",
)
LIST_VALUE = Measure(
    "list_value",
    "list value",
    of=lambda row: _list_value(row) or 0,
    rank=lambda row: (_list_value(row) or 0, row.tokens),
    show=_shown_value,
    estimated=_is_value_estimated,
    spell=display.money,
    amount=_list_value,
    unit="of list value",
    sort="value",
)
TOKENS = Measure(
    "tokens",
    "tokens",
    of=lambda row: row.tokens,
    rank=lambda row: (row.tokens, row.usd or 0),
    show=tokens,
    estimated=lambda row: row.estimated,
    spell=display.count,
    amount=lambda row: row.tokens,
    unit="tokens",
)


def measure_for(whole: Row) -> Measure:
    """Money if most of the tokens cost money; list value if most have one; else tokens."""
    paid = whole.tokens - whole.unpriced_tokens - whole.included_tokens
    valued = whole.included_tokens
    if isinstance(whole, Totals):
        paid -= whole.free_tokens
        valued -= whole.included_unpriced_tokens
    if not whole.usd:
        paid = 0
    if paid * 2 > whole.tokens or not whole.tokens:
        return MONEY
    if whole.included_usd and (paid + valued) * 2 > whole.tokens:
        return LIST_VALUE
    return TOKENS


def measures_in(whole: Row) -> list[Measure]:
    """Those in which the whole has a figure of its own, the one that covers it first."""
    figures = {TOKENS: whole.tokens, MONEY: whole.usd, LIST_VALUE: whole.included_usd}
    first = measure_for(whole)
    return [first, *(other for other, has in figures.items() if has and other is not first)]
