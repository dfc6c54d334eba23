"""The ledger's rows as the commands print them: JSON objects and table columns."""

from operator import attrgetter
from typing import Any

from ..data.display import count, percent, plural
from ..data.results.bill import MONEY, TOKENS, Row, ShownRow
from .blocks import TextColumn
from .run import Run


def row_json(row: Row, *properties: str) -> dict[str, Any]:
    return ShownRow(row).as_json(*properties)


def text(heading: str, attribute: str) -> TextColumn[Any]:
    return TextColumn(heading, lambda row: str(getattr(row, attribute) or ""))


def number(heading: str, attribute: str, spare: bool = False) -> TextColumn[Any]:
    value = attrgetter(attribute)
    return TextColumn(heading, lambda row: f"{value(row):,}", value, spare)


def tokens(heading: str, attribute: str = "tokens", spare: bool = False) -> TextColumn[Any]:
    def value(row: Row) -> int | None:
        if getattr(row, "unmetered", False) and not row.tokens:
            return None
        amount: int | None = getattr(row, attribute)
        return amount

    return TextColumn(heading, lambda row: count(value(row), row.estimated), value, spare)


def share(whole: Row) -> TextColumn[Row]:
    """Of the tokens, since money can be unknown."""

    def value(row: Row) -> float | None:
        fraction = ShownRow(row).fraction(whole, TOKENS)
        return None if fraction is None else round(fraction, 4)

    return TextColumn("share", lambda row: ShownRow(row).share(whole, TOKENS), value)


COST: TextColumn[Row] = TextColumn("cost", lambda row: ShownRow(row).cost, lambda row: row.usd)


def basis(run: Run) -> list[TextColumn[Any]]:
    """CSV has bare figures, with no `~` to mark an estimate."""
    return [text("basis", "basis")] if run.csv else []


def unrecorded_line(unrecorded: Row, totals: Row) -> str:
    part = percent(unrecorded.tokens, totals.tokens + unrecorded.tokens)
    return (
        f"Not recorded by Hermes, such as background reviews: {MONEY.in_words(unrecorded)} more,"
        f" {TOKENS.in_words(unrecorded)} tokens in"
        f" {plural(unrecorded.calls, 'call')} ({part} of all)."
    )
