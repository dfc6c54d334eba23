"""The recorder's database. A call is in `calls` until it moves, once, into `days`."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from .sizes import Parts, estimate

FORMAT = 1
COUNTERS = ("input", "cache_read", "cache_write", "output", "reasoning")

_ROLLED_AT_ONCE = 2000
_ABOUT = "profile, session, platform, model, provider, task, schemas"
_COLUMNS = f"""
    at REAL NOT NULL, profile TEXT NOT NULL, session TEXT NOT NULL, platform TEXT NOT NULL,
    model TEXT NOT NULL, provider TEXT NOT NULL, task TEXT NOT NULL, schemas TEXT NOT NULL,
    calls INTEGER NOT NULL, {", ".join(f"{name} INTEGER NOT NULL" for name in COUNTERS)},
    parts TEXT NOT NULL"""
_ROW = f"at, {_ABOUT}, calls, {', '.join(COUNTERS)}, parts"
_MARKS = ", ".join("?" * (_ROW.count(",") + 1))
_SCHEMA = (
    f"CREATE TABLE calls (id INTEGER PRIMARY KEY AUTOINCREMENT, {_COLUMNS})",
    "CREATE INDEX calls_by_session ON calls (session, profile)",
    "CREATE INDEX calls_by_time ON calls (at)",
    f"""CREATE TABLE days (id INTEGER PRIMARY KEY AUTOINCREMENT, day TEXT NOT NULL, {_COLUMNS},
        UNIQUE (session, profile, day, platform, model, provider, task, schemas))""",
    "CREATE TABLE schemas (hash TEXT PRIMARY KEY, tools TEXT NOT NULL, tokens INTEGER NOT NULL)",
    f"PRAGMA user_version = {FORMAT}",
)


class CallRecord(NamedTuple):
    at: float
    about: tuple[str, ...]  # profile, session, platform, model, provider, task
    counters: tuple[int, ...]
    schemas: str
    parts: Parts


def save(path: Path, rows: Iterable[CallRecord], keep_since: float) -> None:
    """Add calls, and roll up those from before `keep_since`, in one transaction."""
    if not path.exists():
        path.touch(0o600)
    with closing(sqlite3.connect(path, timeout=0.5, isolation_level=None)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute("BEGIN IMMEDIATE")
        (found,) = db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise sqlite3.DatabaseError(f"its format, {found}, is newer than this recorder")
        for statement in () if found else _SCHEMA:
            db.execute(statement)
        for row in rows:
            digest = hashlib.sha256(row.schemas.encode()).hexdigest()[:16]
            if not db.execute("SELECT 1 FROM schemas WHERE hash = ?", (digest,)).fetchone():
                schemas = (digest, row.schemas, estimate(row.schemas))
                db.execute("INSERT INTO schemas VALUES (?, ?, ?)", schemas)
            cells = (row.at, *row.about, digest, 1, *row.counters, _encoded(row.parts))
            db.execute(f"INSERT INTO calls ({_ROW}) VALUES ({_MARKS})", cells)
        _roll_up(db, keep_since)
        db.execute("COMMIT")


def _roll_up(db: sqlite3.Connection, keep_since: float) -> None:
    old = f"SELECT id, {_ROW} FROM calls WHERE at < ? ORDER BY at LIMIT {_ROLLED_AT_ONCE}"
    for id, *call in db.execute(old, (keep_since,)).fetchall():
        day, about = time.strftime("%Y-%m-%d", time.localtime(call[0])), call[1:8]
        same = f"SELECT {_ROW} FROM days WHERE (day, {_ABOUT}) = (?, ?, ?, ?, ?, ?, ?, ?)"
        if so_far := db.execute(same, (day, *about)).fetchone():
            counts = map(sum, zip(so_far[8:-1], call[8:-1], strict=True))
            call = [so_far[0], *about, *counts, _summed(so_far[-1], call[-1])]
        # The new id tells a reader that this day has changed.
        db.execute(f"INSERT OR REPLACE INTO days (day, {_ROW}) VALUES (?, {_MARKS})", (day, *call))
        db.execute("DELETE FROM calls WHERE id = ?", (id,))


def _encoded(parts: Parts) -> str:
    return json.dumps([[*label, *size] for label, size in parts.items()], separators=(",", ":"))


def _summed(*encoded: str) -> str:
    parts: Parts = {}
    for text in encoded:
        for category, subject, tool, chars, tokens in json.loads(text):
            had = parts.get((category, subject, tool), (0, 0))
            parts[category, subject, tool] = had[0] + chars, had[1] + tokens
    return _encoded(parts)
