"""The archive's sessions: each one's counters, sizes and title, as they were last seen."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterable
from typing import NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import astuple

from ..hermes.records import Configured, Lineage, MeteredCall

AMONG = "IN (SELECT value FROM json_each(?))"


class Entry(Struct, array_like=True, gc=False):
    """What tells one state of a session from another."""

    id: str
    started_at: float | None
    last_active: float | None
    tokens: int
    size: int  # of its body, unpacked
    digest: int  # of that too; never 0

    def is_earlier_than(self, other: "Entry") -> bool:
        """As a session is that has come back from an older backup."""
        has_less = self.started_at == other.started_at and self.tokens < other.tokens
        return has_less and (self.last_active or 0) < (other.last_active or 0)

    def has_lost_rows(self, other: "Entry") -> bool:
        is_same = (self.started_at, self.tokens) == (other.started_at, other.tokens)
        return is_same and 2 * self.size < other.size


class Descent(NamedTuple):
    """Hermes unlinks a session from a parent that it prunes."""

    parent: str | None
    lineage: Lineage
    job: str | None


class Kept(Struct):
    entry: Entry
    descent: Descent
    body: bytes  # see `pack`


class Stock(NamedTuple):
    """The sessions of one profile."""

    entries: dict[str, Entry]
    forgotten: set[str]  # never to be kept again


class Parcel(Struct):
    """All that an archive has of some sessions."""

    sessions: list[Kept] = []
    calls: list[MeteredCall] = []
    configs: dict[str, Configured] = {}

    def only(self, ids: Collection[str]) -> "Parcel":
        return Parcel(
            [kept for kept in self.sessions if kept.entry.id in ids],
            [call for call in self.calls if call.session in ids],
            {id: config for id, config in self.configs.items() if id in ids},
        )


_ENTRY = ", ".join(Entry.__struct_fields__)
_DESCENT = ", ".join(Descent._fields)


def pack(body: bytes) -> bytes:
    return zlib.compress(body, 1)  # a higher level saves a tenth, and takes three times as long


def unpack(kept: Kept) -> bytes:
    try:
        return zlib.decompress(kept.body)
    except zlib.error as error:
        raise msgspec.DecodeError(str(error)) from error


def stock(db: sqlite3.Connection, profile: int | None) -> Stock:
    rows = db.execute(f"SELECT {_ENTRY} FROM session WHERE profile = ?", [profile]).fetchall()
    entries = {entry.id: entry for entry in msgspec.convert(rows, list[Entry])}
    return Stock(entries, forgotten(db, profile))


def forgotten(db: sqlite3.Connection, profile: int | None) -> set[str]:
    return {
        id for (id,) in db.execute("SELECT session FROM forgotten WHERE profile = ?", [profile])
    }


def read(db: sqlite3.Connection, profile: int | None, ids: Iterable[str]) -> list[Kept]:
    rows = db.execute(
        f"SELECT {_ENTRY}, {_DESCENT}, CAST(body AS BLOB) FROM session"
        f" WHERE profile = ? AND id {AMONG}",
        [profile, json.dumps(list(ids))],
    )
    width = len(Entry.__struct_fields__)
    return [
        Kept(msgspec.convert(row[:width], Entry), msgspec.convert(row[width:-1], Descent), row[-1])
        for row in rows
    ]


def descents(
    db: sqlite3.Connection, profile: int | None
) -> dict[str, tuple[float | None, Descent]]:
    """Of the sessions that had a parent, each with its start."""
    find = f"SELECT id, started_at, {_DESCENT} FROM session WHERE profile = ? AND parent NOT NULL"
    return {
        id: (started_at, msgspec.convert(descent, Descent))
        for id, started_at, *descent in db.execute(find, [profile])
    }


def write(db: sqlite3.Connection, profile: int, sessions: Iterable[Kept]) -> None:
    unwanted = forgotten(db, profile)
    marks = ", ".join("?" * (len(Entry.__struct_fields__) + len(Descent._fields) + 2))
    db.executemany(
        f"REPLACE INTO session (profile, {_ENTRY}, {_DESCENT}, body) VALUES ({marks})",
        [
            (profile, *astuple(kept.entry), *kept.descent, kept.body)
            for kept in sessions
            if kept.entry.id not in unwanted
        ],
    )


def remove(db: sqlite3.Connection, profile: int, ids: Collection[str]) -> None:
    values = profile, json.dumps(list(ids))
    db.execute(f"DELETE FROM session WHERE profile = ? AND id {AMONG}", values)


def forget(db: sqlite3.Connection, profile: int, ids: Collection[str]) -> None:
    values = profile, json.dumps(list(ids))
    db.execute("PRAGMA secure_delete = ON")
    remove(db, profile, ids)
    for table in ("logged_call", "first_seen"):
        db.execute(f"DELETE FROM {table} WHERE profile = ? AND session {AMONG}", values)
    db.execute("INSERT OR IGNORE INTO forgotten SELECT ?, value FROM json_each(?)", values)
    # A new token tells each ledger that its copy of the logged calls is void.
    db.execute(
        "UPDATE profile SET token = hex(randomblob(8)),"
        " logged_calls = (SELECT count(*) FROM logged_call WHERE profile = ?1) WHERE id = ?1",
        [profile],
    )
