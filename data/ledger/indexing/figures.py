"""Spends and facts as rows of the ledger, and writing them."""

import json
import sqlite3
from array import array
from collections.abc import Sequence
from functools import cache
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple

from ...hermes.providers import provider_name
from ...model import FIGURES
from ...replay.categories import Label
from ...replay.spends import Spend
from ..database import digest, encode

_SHARED = ("session", "seq", "at", "recorded", "pricing", "basis", *FIGURES)
_SPEND = (
    *(*_SHARED, "model", "task", "unrecorded", "model_guessed", "metered", "earliest", "latest"),
    *("tool_calls", "doubtful", "doubt", "read_nano", "write_nano", "output_nano", "provider"),
)
_FACT = (*_SHARED, "label", "own_tokens", "largest", "sizes")


@cache
def label_id(label: Label) -> int:
    """A hash, so that worker processes agree on it without asking."""
    return digest(encode(label), 5)


class Figures(Struct):
    """The figures of some sessions, ready to replace those in the ledger."""

    keys: list[int] = []
    spends: list[tuple[Any, ...]] = []
    facts: list[tuple[Any, ...]] = []
    labels: dict[Label, int] = {}
    absurd: list[tuple[float | None, int]] = []

    def add(self, key: int, spends: Sequence[Spend]) -> None:
        self.keys.append(key)
        set_aside = {id(spend.charge): spend.charge.absurd_usd or 0 for spend in spends}
        self.absurd.append((sum(set_aside.values()) or None, key))
        for seq, spend in enumerate(spends):
            self._add_spend(key, seq, spend)

    def _add_spend(self, key: int, seq: int, spend: Spend) -> None:
        # As plain numbers, since sqlite3 is several times slower to bind a bool or an enum.
        bill, charge = spend.bill, spend.charge
        at, earliest, latest = [int(time) if time else None for time in (spend.at, *spend.span)]
        head = key, seq, at, int(spend.recorded), int(charge.pricing) if charge.spends else None
        self.spends.append(
            (
                *(*head, int(spend.basis), *astuple(charge.book(bill, sum(spend.money)))),
                *(bill.model, bill.task, int(spend.unrecorded), int(spend.model_guessed)),
                *(int(spend.metered), earliest, latest, spend.tool_calls),
                *(spend.doubtful, spend.doubt and int(spend.doubt)),
                *(spend.money[1:] if charge.spends else (0, 0, 0)),
                provider_name(bill.provider, bill.address),
            )
        )
        for fact in spend.facts:
            label = self.labels[fact.label] = label_id(fact.label)
            sizes = bytearray(array("I", fact.sizes)) if fact.sizes else None
            uses = label, fact.own_tokens, max(fact.sizes) if sizes else 0, sizes
            usage = astuple(charge.book(fact, fact.nano))
            self.facts.append((*head, int(fact.basis), *usage, *uses))

    def write(self, db: sqlite3.Connection) -> None:
        delete_figures(db, self.keys)
        _insert(db, "spend", _SPEND, self.spends)
        _insert(db, "fact", _FACT, self.facts)
        labels = [(id, *label) for label, id in self.labels.items()]
        _insert(db, "label", ("id", *Label._fields), labels)
        db.executemany("UPDATE session SET absurd_usd = ? WHERE key = ?", self.absurd)


def delete_figures(db: sqlite3.Connection, keys: Sequence[int]) -> None:
    among = "IN (SELECT value FROM json_each(?))"
    db.execute(f"DELETE FROM spend WHERE session {among}", [json.dumps(keys)])
    db.execute(
        "DELETE FROM fact WHERE label IN (SELECT id FROM label) AND session IN"
        f" (SELECT key FROM session WHERE derived IS NOT NULL AND key {among})",
        [json.dumps(keys)],
    )


def _insert(db: sqlite3.Connection, table: str, columns: Sequence[str], rows: list[Any]) -> None:
    marks = ", ".join("?" * len(columns))
    db.executemany(f"REPLACE INTO {table} ({', '.join(columns)}) VALUES ({marks})", rows)
