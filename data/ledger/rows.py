"""Spends and facts as rows of the ledger, and writing them."""

import json
import sqlite3
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import Struct

from ..hermes.records import Bill
from ..replay.categories import Label
from ..replay.facts import Fact, Spend
from ..replay.prices import Charge
from .database import digest, encode

_FIGURES = (
    "at, basis, pricing, calls, input, cache_read, cache_write, output, reasoning,"
    " nano, value, unpriced, included"
)
_SPEND = (
    f"session, seq, {_FIGURES}, model, task, unrecorded, model_guessed, metered, earliest,"
    " latest, tool_calls, read_nano, write_nano, output_nano, recorded"
)
_FACT = f"recorded, label, session, seq, {_FIGURES}, own_tokens, largest, sizes"


@cache
def label_id(label: Label) -> int:
    """A hash, so that worker processes agree on it without asking."""
    return digest(encode(label), 5)


class Rows(Struct):
    """The figures of some sessions, ready to replace those in the ledger."""

    keys: list[int] = []
    spends: list[tuple[Any, ...]] = []
    facts: list[tuple[Any, ...]] = []
    labels: set[Label] = set()
    absurd: list[tuple[float | None, int]] = []

    def add(self, key: int, spends: Sequence[Spend]) -> None:
        self.keys.append(key)
        set_aside = {id(spend.charge): spend.charge.absurd_usd or 0 for spend in spends}
        self.absurd.append((sum(set_aside.values()) or None, key))
        for seq, spend in enumerate(spends):
            bill, charge = spend.bill, spend.charge
            at, earliest, latest = (time and int(time) for time in (spend.at, *spend.span))
            self.spends.append(
                (
                    *(key, seq, at, int(spend.basis), *figures_of(bill, charge, sum(spend.money))),
                    *(bill.model, bill.task, spend.unrecorded, spend.model_guessed),
                    *(spend.metered, earliest, latest, spend.tool_calls),
                    *(spend.money[1:] if charge.spends else (0, 0, 0)),
                    spend.recorded,
                )
            )
            for fact in spend.facts:
                self.labels.add(fact.label)
                sizes = fact.sizes
                self.facts.append(
                    (
                        *(spend.recorded, label_id(fact.label), key, seq, at, int(fact.basis)),
                        *figures_of(fact, charge, fact.nano),
                        *(
                            (fact.own_tokens, max(sizes), array("I", sizes).tobytes())
                            if sizes
                            else (0, 0, None)
                        ),
                    )
                )

    def write(self, db: sqlite3.Connection) -> None:
        delete_figures(db, self.keys)
        _insert(db, "spend", _SPEND, self.spends)
        _insert(db, "fact", _FACT, self.facts)
        labels = [(label_id(label), *label) for label in self.labels]
        _insert(db, "label", "id, category, subject, tool", labels)
        db.executemany("UPDATE session SET absurd_usd = ? WHERE key = ?", self.absurd)


def delete_figures(db: sqlite3.Connection, keys: Sequence[int]) -> None:
    among = "IN (SELECT value FROM json_each(?))"
    db.execute(f"DELETE FROM spend WHERE session {among}", [json.dumps(keys)])
    db.execute(
        "DELETE FROM fact WHERE label IN (SELECT id FROM label) AND session IN"
        f" (SELECT key FROM session WHERE derived IS NOT NULL AND key {among})",
        [json.dumps(keys)],
    )


def figures_of(part: Bill | Fact, charge: Charge, nano: int) -> tuple[int | None, ...]:
    sent, read, written, output = part.input, part.cache_read, part.cache_write, part.output
    counters = part.calls, sent, read, written, output, part.reasoning
    if charge.spends:
        return int(charge.pricing), *counters, nano, None, 0, 0
    tokens = sent + read + written + output
    if charge.included:
        return None, *counters, None, None if charge.nano is None else nano, 0, tokens
    return None, *counters, None, None, tokens, 0


def _insert(db: sqlite3.Connection, table: str, columns: str, rows: list[Any]) -> None:
    marks = ", ".join("?" * (columns.count(",") + 1))
    db.executemany(f"REPLACE INTO {table} ({columns}) VALUES ({marks})", rows)
