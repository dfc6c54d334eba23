"""Whole answers on disk, owner-only and bounded in size and age."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from ...data import paths

# These differ between two sendings of one request, and do not shape the answer.
_INCIDENTAL = ("x-stainless-", "content-length", "idempotency-key", "cookie", "traceparent")


def key_of(url: str, headers: Mapping[str, str], body: dict[str, Any]) -> str:
    """The headers hold the credentials, which are kept only inside this hash."""
    kept = sorted(item for item in headers.items() if not item[0].lower().startswith(_INCIDENTAL))
    # The order of a schema's properties shapes the answer, so only the top level is sorted.
    return hashlib.sha256(json.dumps([url, kept, sorted(body.items())]).encode()).hexdigest()


@dataclass(frozen=True)
class Cache:
    max_bytes: float
    max_seconds: float

    def get(self, key: str) -> bytes | None:
        with self._open() as db:
            found = db.execute("SELECT body FROM answers WHERE key = ?", [key]).fetchone()
        return found[0] if found else None

    def put(self, key: str, body: bytes) -> None:
        if len(body) > self.max_bytes:
            return
        with self._open() as db:
            db.execute("REPLACE INTO answers VALUES (?, ?, ?)", [key, time.time(), body])
            while _size(db) > self.max_bytes:
                oldest = "SELECT key FROM answers ORDER BY at LIMIT 1"
                if not db.execute(f"DELETE FROM answers WHERE key = ({oldest})").rowcount:
                    break

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path = paths.cache_dir() / "pipeline" / "answers-1.db"
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():  # touching a file that is in use would drop SQLite's locks
            path.touch(mode=0o600)
        try:
            with closing(sqlite3.connect(path)) as db, db:
                db.executescript(
                    """PRAGMA synchronous = OFF;
                    CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, at REAL, body BLOB);
                    CREATE INDEX IF NOT EXISTS by_age ON answers (at);"""
                )
                db.execute("DELETE FROM answers WHERE at <= ?", [time.time() - self.max_seconds])
                yield db
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorname", "") in ("SQLITE_NOTADB", "SQLITE_CORRUPT"):
                path.unlink()
            raise


def _size(db: sqlite3.Connection) -> int:
    pages = "pragma_page_count, pragma_freelist_count, pragma_page_size"
    return int(
        db.execute(f"SELECT (page_count - freelist_count) * page_size FROM {pages}").fetchone()[0]
    )
