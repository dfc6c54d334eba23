"""The two ways to weigh a row of the bill: in money or in tokens."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from .. import display
from ..model import Usage
from .views import Row, SessionRow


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
        return "absurd"
    if isinstance(row, SessionRow) and row.unmetered:
        return "unmetered"
    if row.unpriced_tokens:
        return "unpriced"
    return "included" if row.included_tokens else display.money(row.usd)


def summed(rows: Sequence[Row]) -> Row:
    """As certain as the least certain of the rows."""
    return Row.of(
        sum((row.usage for row in rows), Usage()),
        basis="estimated" if any(row.estimated for row in rows) else "billed",
        usd_basis="estimated" if any(row.usd and row.usd_estimated for row in rows) else "stored",
    )


@dataclass(frozen=True)
class Measure:
    name: str
    heading: str
    of: Callable[[Row], float]
    rank: Callable[[Row], tuple[float, float]]
    show: Callable[[Row], str]
    estimated: Callable[[Row], bool]
    spell: Callable[[float | None, bool], str]

    def in_words(self, row: Row) -> str:
        """`show`, for a sentence."""
        return display.in_words(self.show(row)) if row.at_least else self.show(row)

    def share(self, row: Row, whole: Row) -> str:
        if row.tokens and not self.of(row):
            return display.UNKNOWN
        return display.percent(self.of(row), self.of(whole), self.estimated(row))

    def suited_to(self, whole: Row) -> "Measure":
        """Tokens stand in for money where nothing has a price."""
        return TOKENS if whole.tokens and not whole.usd else self


MONEY = Measure(
    "money",
    "cost",
    of=lambda row: row.usd or 0,
    rank=lambda row: row.rank,
    show=cost,
    estimated=lambda row: row.usd_estimated,
    spell=display.money,
)
TOKENS = Measure(
    "tokens",
    "tokens",
    of=lambda row: row.tokens,
    rank=lambda row: (row.tokens, row.usd or 0),
    show=tokens,
    estimated=lambda row: row.estimated,
    spell=display.count,
)
