"""The bill of all time as a bounded number of series, each with bounded labels."""

import hashlib
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from ..display import one_line
from ..ledger.selecting import Select
from ..ledger.views import Scope
from ..model import Usage

MOST_SERIES = 100  # of one profile, beside the one for all others
LONGEST_LABEL = 80
OTHER = "(other)"
_HASH_BYTES = 4


class Labels(NamedTuple):
    profile: str  # as the ledger names it, which among several homes tells the home too
    source: str
    model: str


def label(text: str) -> str:
    """A long one is cut, and ends with a hash that keeps it apart from others that begin alike."""
    text = one_line(text)
    if len(text) <= LONGEST_LABEL:
        return text
    ending = f"~{hashlib.blake2b(text.encode(), digest_size=_HASH_BYTES).hexdigest()}"
    return text[: LONGEST_LABEL - len(ending)] + ending


def read_series(db: sqlite3.Connection, profile: str | None) -> dict[Labels, Usage]:
    columns, series = "n.profile, n.source, x.model", dict[Labels, Usage]()
    for whole, (owner, source, model) in Select(Scope(profile=profile)).sums(
        db, columns, f"GROUP BY {columns}"
    ):
        if whole.usage.tokens or whole.usage.calls or whole.usage.nano:
            labels = Labels(owner, label(source), label(model))
            series[labels] = series.get(labels, Usage()) + whole.usage
    return series


def bounded(series: dict[Labels, Usage], earlier: Collection[Labels]) -> dict[Labels, Usage]:
    """An earlier series keeps its place, and the largest new ones take the places that are left.

    Choosing the largest anew each time would move tokens from one series to another.
    """
    places: dict[str, set[Labels]] = {}
    for labels in (*earlier, *sorted(series, key=lambda it: (-series[it].tokens, it))):
        own = places.setdefault(labels.profile, set())
        if len(own) < MOST_SERIES and labels[1:] != (OTHER, OTHER):
            own.add(labels)
    kept: dict[Labels, Usage] = {}
    for labels, usage in series.items():
        if labels not in places[labels.profile]:
            labels = Labels(labels.profile, OTHER, OTHER)
        kept[labels] = kept.get(labels, Usage()) + usage
    return kept
