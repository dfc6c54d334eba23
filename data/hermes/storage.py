"""What fills `state.db`. Each read is short, and a large table is sampled."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

from .connection import columns, connect, explain
from .home import Profile
from .version import release_of

_CHUNK, _SAMPLE = 200, 40_000  # rows
# Hermes marks a message that has parts, which in practice means an image, with NUL + "json:".
_IS_IMAGE = "substr(CAST(content AS BLOB), 1, 6) IS x'006a736f6e3a'"


@dataclass(frozen=True)
class StorePart:
    name: str
    size: int
    advice: str = ""
    estimated: bool = False


@contextmanager
def reading(profile: Profile) -> Iterator[sqlite3.Connection]:
    """The store, read-only. Whatever SQLite raises becomes a `StoreError`."""
    with closing(connect(profile.store)) as db:
        try:
            yield db
        except sqlite3.Error as error:
            raise explain(profile.store, error) from error


def session_count(profile: Profile) -> int:
    with reading(profile) as db:
        return int(db.execute("SELECT count(*) FROM sessions").fetchone()[0])


def billed_tokens(profile: Profile, session: str) -> int:
    counters = "input_tokens + cache_read_tokens + cache_write_tokens + output_tokens"
    with reading(profile) as db:
        query = f"SELECT total({counters}) FROM sessions WHERE id = ?"
        return int(db.execute(query, [session]).fetchone()[0])


def has_sessions(profile: Profile) -> bool:
    if not profile.store.exists():
        return False
    with reading(profile) as db:
        return bool(columns(db, "sessions") and db.execute("SELECT 1 FROM sessions").fetchone())


def store_parts(profile: Profile) -> list[StorePart]:
    """They sum to the size of the store and its WAL."""
    with reading(profile) as db:
        (page,) = db.execute("PRAGMA page_size").fetchone()
        (free,) = db.execute("PRAGMA freelist_count").fetchone()
        sizes = _contents(db)
    whole = profile.store.stat().st_size
    used = max(0, whole - free * page)
    scale = min(1, used / max(1, sum(sizes.values())))  # a sample can overshoot
    sizes = {name: int(size * scale) for name, size in sizes.items()}
    hermes, schema = f"hermes -p {profile.own_name} sessions", release_of(profile).schema
    compact = f"`{hermes} optimize` compacts it" if schema >= 14 else ""
    advice = {
        "messages": f"`{hermes} prune` deletes old sessions, and their history with them",
        "search indexes": compact,
    }
    wal = profile.store.with_name(profile.store.name + "-wal")
    parts = [
        *(StorePart(name, size, advice.get(name, ""), True) for name, size in sizes.items()),
        StorePart("other tables and indexes", used - sum(sizes.values()), estimated=True),
        StorePart("free pages", whole - used, compact),
        StorePart(
            "WAL",
            wal.stat().st_size if wal.exists() else 0,
            "never delete it; Hermes merges it into state.db",
        ),
    ]
    return sorted((part for part in parts if part.size), key=lambda part: -part.size)


def _contents(db: sqlite3.Connection) -> dict[str, int]:
    has_content = "content" in columns(db, "messages")
    images = _weigh(db, "messages", _IS_IMAGE) if has_content else 0
    search = db.execute(
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB '*[^a-z_]*'"
        " AND (name GLOB 'messages_fts*_data' OR name GLOB 'messages_fts*_content')"
    ).fetchall()
    return {
        "messages": _weigh(db, "messages") - images,
        "images": images,
        "sessions and system prompts": _weigh(db, "sessions") + _weigh(db, "system_prompts"),
        "search indexes": sum(_weigh(db, table) for (table,) in search),
    }


def _weigh(db: sqlite3.Connection, table: str, which: str = "1") -> int:
    """The bytes of the values in a table's chosen rows."""
    names = [name for name in columns(db, table) if name.isidentifier()]
    if not names:
        return 0
    # An index's blocks have scattered ids, so they cannot be sampled; but their length is free.
    blocks = table.endswith("_data")
    lengths = (f'ifnull(length(CAST("{name}" AS BLOB)), 0)' for name in names)
    size = "length(block)" if blocks else " + ".join(lengths)
    span = f"SELECT (SELECT min(rowid) FROM {table}), (SELECT max(rowid) FROM {table})"
    start, last = db.execute(span).fetchone()
    stride = 1 if blocks or start is None else min(1 + (last - start) // _SAMPLE, 100)
    total = 0.0
    while start is not None and start <= last:
        first, end, weight = db.execute(
            f"SELECT min(at), max(at), total(size) FROM (SELECT rowid AS at, CASE WHEN {which}"
            f" THEN {size} END AS size FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT ?)",
            [start, _CHUNK],
        ).fetchone()
        if first is None:
            break
        start = min(first + (end - first + 1) * stride, last + 1)
        total += weight * (start - first) / (end - first + 1)
    return int(total)
