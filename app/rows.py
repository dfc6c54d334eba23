"""The ledger's rows as the commands print them: JSON objects and table columns."""

from dataclasses import fields
from operator import attrgetter
from typing import Any

from ..data import display
from ..data.ledger.measure import cost
from ..data.ledger.views import Row
from .blocks import TextColumn
from .run import Run


def row_json(row: Row, *properties: str) -> dict[str, Any]:
    """Hermes's own pricing is an estimate too, so scripts see only `billed` or `estimated`."""
    cells = {field.name: getattr(row, field.name) for field in fields(row)}
    cells |= {name: getattr(row, name) for name in ("tokens", *properties)}
    cells["usd_basis"] = "billed" if row.usd_basis == "billed" else "estimated"
    return cells


def text(heading: str, attribute: str) -> TextColumn[Any]:
    return TextColumn(heading, lambda row: str(getattr(row, attribute) or ""))


def number(heading: str, attribute: str, spare: bool = False) -> TextColumn[Any]:
    value = attrgetter(attribute)
    return TextColumn(heading, lambda row: f"{value(row):,}", value, spare)


def tokens(heading: str, attribute: str = "tokens", spare: bool = False) -> TextColumn[Any]:
    def value(row: Row) -> int | None:
        return (
            None if getattr(row, "unmetered", False) and not row.tokens else getattr(row, attribute)
        )

    return TextColumn(heading, lambda row: display.count(value(row), row.estimated), value, spare)


def share(whole: Row) -> TextColumn[Row]:
    """Of the tokens, since money can be unknown."""
    return TextColumn(
        "share",
        lambda row: display.percent(row.tokens, whole.tokens, row.estimated),
        lambda row: round(row.tokens / whole.tokens, 4) if whole.tokens else None,
    )


COST: TextColumn[Row] = TextColumn("cost", cost, lambda row: row.usd)


def basis(run: Run) -> list[TextColumn[Any]]:
    """CSV has bare figures, with no `~` to mark an estimate."""
    return [text("basis", "basis")] * run.csv


def unrecorded_line(unrecorded: Row, totals: Row) -> str:
    part = display.percent(unrecorded.tokens, totals.tokens + unrecorded.tokens)
    return (
        f"Not recorded by Hermes, such as background reviews: {cost(unrecorded)} more,"
        f" {display.count(unrecorded.tokens, unrecorded.estimated)} tokens in"
        f" {display.plural(unrecorded.calls, 'call')} ({part} of all)."
    )
