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
from ..replay.facts import Basis, Fact
from ..replay.prices import Charge
from ..replay.spends import Spend
from .database import digest, encode

_FIGURES = (
    "session seq at basis recorded pricing calls input cache_read cache_write output reasoning"
    " nano value unpriced included"
)
_SPEND = (
    f"{_FIGURES} model task unrecorded model_guessed metered earliest latest tool_calls"
    " read_nano write_nano output_nano"
)
# Most facts are an estimated part of a paid prompt and no more. Their other columns are defaults.
_PLAIN_FACT = "session seq at basis recorded pricing label input cache_read cache_write nano"
_FACT = f"{_FIGURES} label own_tokens largest sizes"
# sqlite3 is several times slower to bind None, a bool or bytes than a number or a bytearray.
_NULL = -1
_NULLABLE = ("at", "pricing", "nano", "value", "earliest", "latest", "sizes")
_ESTIMATED = Basis.ESTIMATED


@cache
def label_id(label: Label) -> int:
    """A hash, so that worker processes agree on it without asking."""
    return digest(encode(label), 5)


class Rows(Struct):
    """The figures of some sessions, ready to replace those in the ledger."""

    keys: list[int] = []
    spends: list[tuple[Any, ...]] = []
    facts: list[tuple[Any, ...]] = []
    plain_facts: list[tuple[Any, ...]] = []
    labels: dict[Label, int] = {}
    absurd: list[tuple[float | None, int]] = []

    def add(self, key: int, spends: Sequence[Spend]) -> None:
        self.keys.append(key)
        set_aside = {id(spend.charge): spend.charge.absurd_usd or 0 for spend in spends}
        self.absurd.append((sum(set_aside.values()) or None, key))
        for seq, spend in enumerate(spends):
            bill, charge, recorded = spend.bill, spend.charge, int(spend.recorded)
            at, earliest, latest = [int(time or _NULL) for time in (spend.at, *spend.span)]
            flags = int(spend.unrecorded), int(spend.model_guessed), int(spend.metered)
            figures = figures_of(bill, charge, sum(spend.money), _NULL)
            self.spends.append(
                (
                    *(key, seq, at, int(spend.basis), recorded, *figures, bill.model, bill.task),
                    *(*flags, earliest, latest, spend.tool_calls),
                    *(spend.money[1:] if charge.spends else (0, 0, 0)),
                )
            )
            paid = charge.spends and (key, seq, at, int(_ESTIMATED), recorded, int(charge.pricing))
            for fact in spend.facts:
                if (label := self.labels.get(fact.label)) is None:
                    label = self.labels[fact.label] = label_id(fact.label)
                if paid and fact.basis is _ESTIMATED and not fact.sizes:
                    own = label, fact.input, fact.cache_read, fact.cache_write, fact.nano
                    self.plain_facts.append(paid + own)
                    continue
                sizes = fact.sizes
                uses = (max(sizes), bytearray(array("I", sizes))) if sizes else (0, _NULL)
                head = key, seq, at, int(fact.basis), recorded
                figures = figures_of(fact, charge, fact.nano, _NULL)
                self.facts.append((*head, *figures, label, fact.own_tokens, *uses))

    def write(self, db: sqlite3.Connection) -> None:
        delete_figures(db, self.keys)
        _insert(db, "spend", _SPEND, self.spends)
        _insert(db, "fact", _FACT, self.facts)
        _insert(db, "fact", _PLAIN_FACT, self.plain_facts)
        labels = [(id, *label) for label, id in self.labels.items()]
        _insert(db, "label", "id category subject tool", labels)
        db.executemany("UPDATE session SET absurd_usd = ? WHERE key = ?", self.absurd)


def delete_figures(db: sqlite3.Connection, keys: Sequence[int]) -> None:
    among = "IN (SELECT value FROM json_each(?))"
    db.execute(f"DELETE FROM spend WHERE session {among}", [json.dumps(keys)])
    db.execute(
        "DELETE FROM fact WHERE label IN (SELECT id FROM label) AND session IN"
        f" (SELECT key FROM session WHERE derived IS NOT NULL AND key {among})",
        [json.dumps(keys)],
    )


def figures_of(
    part: Bill | Fact, charge: Charge, nano: int, null: int | None = None
) -> tuple[int | None, ...]:
    calls, sent, read, written = part.calls, part.input, part.cache_read, part.cache_write
    output, thought = part.output, part.reasoning
    if charge.spends:
        return int(charge.pricing), calls, sent, read, written, output, thought, nano, null, 0, 0
    counters, tokens = (calls, sent, read, written, output, thought), sent + read + written + output
    if charge.included:
        return null, *counters, null, null if charge.nano is None else nano, 0, tokens
    return null, *counters, null, null, tokens, 0


def _insert(db: sqlite3.Connection, table: str, columns: str, rows: list[Any]) -> None:
    names = columns.split()
    marks = (f"nullif(?, {_NULL})" if name in _NULLABLE else "?" for name in names)
    db.executemany(f"REPLACE INTO {table} ({', '.join(names)}) VALUES ({', '.join(marks)})", rows)
