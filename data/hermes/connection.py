"""Opening `state.db` beside a running Hermes, and saying plainly why that failed."""

import sqlite3
import time
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

from ..errors import LensError

BUSY_SECONDS = 5.0
_POLL_SECONDS = 0.001


class StoreError(LensError):
    """The store is missing, locked, read-only or damaged."""

    is_damage = False  # other parts of the store may still be readable
    is_lock = False  # it will pass


class _Cursor(sqlite3.Cursor):
    """SQLite's own waiting looks ten times a second, and misses the gaps of a busy writer."""

    def execute(self, sql: str, parameters: Any = (), /) -> Self:
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return super().execute(sql, parameters)
            except sqlite3.OperationalError as error:
                if _code(error) != "BUSY" or time.monotonic() > deadline:
                    raise


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)


def connect(path: Path, *, write: bool = False) -> sqlite3.Connection:
    """A connection in autocommit mode, so that each read is one short transaction.

    It never creates the store or changes its journal mode. Only actions pass `write`.
    """
    if not path.is_file():
        raise StoreError(
            f"{path} does not exist. Hermes writes it with its first session."
            " Until then, `hermes-lens --demo` shows a generated home."
        )
    try:
        try:
            return _open(path, "mode=rw" if write else "mode=ro")
        except sqlite3.OperationalError as error:
            # A WAL store in a read-only folder cannot get its sidecars. With no WAL on disk
            # nobody is writing and the main file is whole.
            no_wal = not path.with_name(path.name + "-wal").exists()
            if write or not no_wal or _code(error) not in ("CANTOPEN", "READONLY"):
                raise
            return _open(path, "immutable=1")
    except sqlite3.Error as error:
        raise explain(path, error) from error


def explain(path: Path, error: BaseException) -> StoreError:
    locked = "is locked by another program. Try again in a moment"
    cause = {
        "BUSY": locked,
        "LOCKED": locked,
        "READONLY": "is read-only",
        "CANTOPEN": "cannot be opened. Check its permissions",
        "NOTADB": "is damaged, or is not a SQLite database",
        "CORRUPT": "is damaged",
        "FULL": "cannot be written: the disk is full",
    }.get(_code(error), f"cannot be used: {error}")
    explained = StoreError(f"{path} {cause}.")
    explained.is_damage = _code(error) == "CORRUPT"
    explained.is_lock = cause == locked
    return explained


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """The columns that this store has in a table; none where it lacks the table."""
    return {
        name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])
    }


def _code(error: BaseException) -> str:
    return [*getattr(error, "sqlite_errorname", "").split("_"), ""][1]


def _open(path: Path, mode: str) -> sqlite3.Connection:
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?{mode}",
        uri=True,
        timeout=_POLL_SECONDS,
        factory=_Connection,
        isolation_level=None,
        check_same_thread=False,
    )
    connection.text_factory = methodcaller("decode", "utf-8", "replace")
    try:
        connection.execute("SELECT 1 FROM sqlite_master LIMIT 1").fetchall()
    except sqlite3.Error:
        connection.close()
        raise
    return connection
