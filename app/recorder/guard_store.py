"""The guard's tables in the root profile's database, which all processes of a home share.

They stand beside the recorder's, and leave its format number alone.
"""

import json
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from .rules import Breach, Who

_WAIT_SECONDS = 1.0
_SCHEMA = (
    "CREATE TABLE IF NOT EXISTS guard_state (key TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID",
    """CREATE TABLE IF NOT EXISTS guard_stops (
        at REAL, profile TEXT, session TEXT, job TEXT, rule TEXT, cap REAL, spent REAL)""",
)


class GuardStore:
    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._inode = 0

    @contextmanager
    def transaction(self) -> Iterator["Tables"]:
        if not self._lock.acquire(timeout=2 * _WAIT_SECONDS):
            raise TimeoutError("another thread is stuck in the store")
        try:
            db = self._connection()
            db.execute("BEGIN IMMEDIATE")
            yield Tables(db)
            db.execute("COMMIT")
        except BaseException:
            self._close()
            raise
        finally:
            self._lock.release()

    def _connection(self) -> sqlite3.Connection:
        """It stays open, since opening takes longer than all else. A new file gets a new one."""
        if not self._path.exists():
            self._close()
            self._path.touch(0o600)
        inode = self._path.stat().st_ino
        if self._db is None or inode != self._inode:
            self._close()
            self._db = sqlite3.connect(
                self._path, _WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._inode = inode
            with suppress(sqlite3.OperationalError):  # another process is doing just that
                self._db.execute("PRAGMA journal_mode = WAL")
            for statement in ("PRAGMA synchronous = NORMAL", *_SCHEMA):
                self._db.execute(statement)
        return self._db

    def _close(self) -> None:
        db, self._db = self._db, None
        if db:
            db.close()


class Tables:
    """Within one transaction."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def get(self, key: str) -> Any:
        row = self._db.execute("SELECT value FROM guard_state WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def __setitem__(self, key: str, value: Any) -> None:
        self._db.execute("REPLACE INTO guard_state VALUES (?, ?)", (key, json.dumps(value)))

    def add_stop(self, at: float, who: Who, breach: Breach) -> None:
        row = at, *who, breach.rule.name, breach.rule.limit, breach.spent
        self._db.execute("INSERT INTO guard_stops VALUES (?, ?, ?, ?, ?, ?, ?)", row)
