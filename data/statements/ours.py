"""Our own figures for a statement's provider and period, by its days and models."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime
from typing import NamedTuple

from ..clock import BUCKET, DAY, Window
from ..hermes.providers import NOUS, OPENROUTER, is_unnamed, maker_of, seller_of
from ..hermes.records import UNKNOWN
from ..ledger.selecting import TOKENS, Select, Sum
from ..ledger.views import Scope
from ..model import Basis, Usage
from .statement import NO_MODEL, Cell, Statement, model_key


@dataclass
class Ours:
    """One day of one model, unrecorded spend included."""

    whole: Sum = field(default_factory=lambda: Sum(Usage()))
    loose: int = 0  # tokens that may belong to the day before or after
    guessed: int = 0  # tokens of estimated reviews
    models: set[str] = field(default_factory=set)  # as Hermes spells them

    @property
    def usage(self) -> Usage:
        return self.whole.usage


class _Found(NamedTuple):
    whole: Sum
    day: date
    provider: str
    model: str
    loose: int
    guessed: int


def window_of_days(first: date, last: date, offset: int) -> Window:
    since, until = (datetime(d.year, d.month, d.day, tzinfo=UTC).timestamp() for d in (first, last))
    label = f"{first:%b %d}" if first == last else f"{first:%b %d} to {last:%b %d}"
    return Window(since - offset, until + DAY - offset, label)


def our_cells(
    db: sqlite3.Connection, statement: Statement, profile: str | None, provider: str | None
) -> tuple[dict[Cell, Ours], list[str]]:
    """And the providers, as Hermes names them, that were taken for the statement's."""
    found = list(_spends(db, statement, profile, with_plans=provider is not None))
    taken = (
        [it for it in found if it.provider == provider] if provider else _taken(found, statement)
    )
    has_models = any(model != NO_MODEL for _, model in statement.cells)
    cells: dict[Cell, Ours] = defaultdict(Ours)
    for spend in taken:
        cell = cells[spend.day, model_key(spend.model) if has_models else NO_MODEL]
        cell.whole = cell.whole.plus(spend.whole)
        cell.loose += spend.loose
        cell.guessed += spend.guessed
        cell.models.add(spend.model)
    return dict(cells), sorted({spend.provider for spend in taken})


def _spends(
    db: sqlite3.Connection, statement: Statement, profile: str | None, with_plans: bool
) -> Iterator[_Found]:
    scope = Scope(
        window_of_days(min(statement.days), max(statement.days), statement.offset), profile
    )
    day = f"({{}} + {statement.offset:d}) / {DAY}".format
    # A provider dates a call by its start, and Hermes by its end.
    is_loose = f"{day(f'x.earliest - {BUCKET}')} != {day(f'x.latest + {BUCKET}')}"
    columns = (
        f"{day('x.at')} AS day, x.provider, x.model, {TOKENS} FILTER (WHERE {is_loose}),"
        f" {TOKENS} FILTER (WHERE x.unrecorded AND x.basis = {Basis.ESTIMATED:d})"
    )
    for hidden in (False, True):
        select = Select(replace(scope, unrecorded=hidden))
        if not with_plans:  # what a subscription covers is on no statement
            select.tests.append("NOT x.included_tokens")
        for whole, (days, provider, model, loose, guessed) in select.sums(
            db, columns, "GROUP BY day, x.provider, x.model"
        ):
            when = datetime.fromtimestamp(days * DAY, UTC).date()
            if when in statement.days and (whole.usage.tokens or whole.usage.nano):
                yield _Found(
                    whole._replace(unrecorded=False),
                    when,
                    provider,
                    model,
                    loose or 0,
                    guessed or 0,
                )


def _taken(found: list[_Found], statement: Statement) -> list[_Found]:
    """Calls that name this provider, and those of a route that names none but has its models.

    A custom address can be a proxy to it, but only counts where no call names it outright.
    """
    seller, models = statement.provider, {model for _, model in statement.cells}
    named = [it for it in found if it.provider != NOUS and seller_of(it.provider) == seller]
    unnamed = [
        it
        for it in found
        if is_unnamed(it.provider)
        and (it.provider == UNKNOWN or not named)
        and seller in (OPENROUTER, maker_of(it.model))
        and (it.whole.usage.nano != 0 or model_key(it.model) in models)  # else it ran locally
    ]
    fitting = {it.provider for it in unnamed if models & {model_key(it.model), NO_MODEL}}
    return named + [it for it in unnamed if it.provider in fitting]
