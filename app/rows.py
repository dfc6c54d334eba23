"""The index's rows as the commands print them: JSON objects and table columns."""

import math
from operator import attrgetter
from typing import Any

from ..data.display import count, plural
from ..data.results.bill import (
    LIST_VALUE,
    MONEY,
    TOKENS,
    Headline,
    Measure,
    Row,
    ShownRow,
    measure_for,
)
from .blocks import TextColumn
from .run import Run


def row_json(row: Row, *properties: str) -> dict[str, Any]:
    return ShownRow(row).as_json(*properties)


def text(heading: str, attribute: str) -> TextColumn[Any]:
    return TextColumn(heading, lambda row: str(getattr(row, attribute) or ""))


def whose(run: Run, attribute: str = "profile") -> list[TextColumn[Any]]:
    """Among several homes, an id or a name does not tell where a row is from."""
    return [TextColumn("profile", attrgetter(attribute))] if run.home.is_several else []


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
    """In the measure that covers the whole."""
    measure = measure_for(whole)

    def value(row: Row) -> float | None:
        fraction = ShownRow(row).fraction(whole, measure)
        return None if fraction is None else round(fraction, 4)

    return TextColumn("share", lambda row: ShownRow(row).share(whole, measure), value)


COST: TextColumn[Row] = TextColumn("cost", lambda row: ShownRow(row).cost, lambda row: row.usd)


def costs(measure: Measure) -> list[TextColumn[Any]]:
    """The money, and for a subscriber the list value."""
    if measure is not LIST_VALUE:
        return [COST]
    return [COST, TextColumn(measure.heading, measure.show, measure.amount)]


def basis(run: Run) -> list[TextColumn[Any]]:
    """CSV has bare figures, with no `~` to mark an estimate."""
    return [text("basis", "basis")] if run.csv else []


def opening(run: Run, headline: Headline) -> str:
    """The first line of every command that speaks of the window's whole bill."""
    return f"{run.covers}: {headline}."


def word(run: Run, code: str) -> str:
    """A session's state or an audit item's kind. Scripts keep the code that they know."""
    return "kept open" if code == "held" and not (run.json or run.csv) else code


def wider(run: Run) -> str:
    """What to try after an empty answer, unless the window has no start already."""
    return "" if math.isinf(run.window.since) else " `--since all` widens the window."


def ranked_by(measure: Measure, shares: bool = False) -> str:
    words = f"Ranked by {measure.label}"
    if shares:
        words += f", and shares are of {measure.label}"
    if measure is LIST_VALUE:
        return f"{words}: what was paid, plus what your subscription covered, at list prices."
    return (
        f"{words}."
        if measure is MONEY
        else (f"{words}, since most tokens have no cost or no known price.")
    )


def unrecorded_line(unrecorded: Row, totals: Row) -> str:
    """What the headline's unrecorded spend is."""
    return (
        "Hermes does not record some calls, such as its background reviews:"
        f" {TOKENS.in_words(unrecorded)} tokens in {plural(unrecorded.calls, 'call')}."
    )
