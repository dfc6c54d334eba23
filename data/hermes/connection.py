"""Opening `state.db` beside a running Hermes, and saying plainly why that failed."""

import os
import sqlite3
import stat
import sys
import time
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from typing import Any, Self

from ..errors import LensError
from .access import is_missing, permits
from .visiting import PROBE, Visit, may_add_sidecars, sidecar

BUSY_SECONDS = 5.0
_POLL_SECONDS = 0.001
# What one who may not write the `-shm` is told while Hermes sets that up.
_STARTING = ("SQLITE_READONLY_RECOVERY", "SQLITE_READONLY_CANTINIT")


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
                passing = _code(error) == "BUSY" or _name(error) in _STARTING
                if not passing or time.monotonic() > deadline:
                    raise


class _Connection(sqlite3.Connection):
    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)


def connect(path: Path, *, write: bool = False) -> sqlite3.Connection:
    """A connection in autocommit mode, so that each read is one short transaction.

    It never creates the store or changes its journal mode, and a read leaves no file that the
    store's owner cannot write. Only actions pass `write`.
    """
    status = status_of(path)
    if write and not permits(path, os.W_OK):  # SQLite would fall back to reading
        raise StoreError(f"{path} is read-only.")
    is_ours = may_add_sidecars(path, status)
    try:
        if write:
            connection = _open(path, "mode=rw")
        elif not status.st_size:  # SQLite would delete a WAL that lies beside an empty file
            connection = _open(path, "immutable=1")
        else:
            connection = _open(path, "mode=ro") if is_ours else Visit(path, _open)
        try:
            connection.execute(PROBE).fetchall()
        except sqlite3.Error:
            connection.close()
            raise
    except sqlite3.Error as error:
        raise explain(path, error) from error
    if write and not is_ours:
        _share_sidecars(path, status.st_gid)
    return connection


def status_of(path: Path) -> os.stat_result:
    """Of a store that is there and within reach; otherwise a `StoreError`."""
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError) as error:
        if not is_missing(path):
            raise StoreError(f"{path} is a link that leads nowhere.") from error
        raise StoreError(
            f"{path} does not exist. Hermes writes it with its first session."
            " Until then, `hermes-lens --demo` shows a generated home."
        ) from error
    except OSError as error:
        raise StoreError(f"Cannot read {path}: {error.strerror}.") from error
    if not stat.S_ISREG(status.st_mode):
        raise StoreError(f"{path} is not a regular file.")
    return status


def _share_sidecars(path: Path, group: int) -> None:
    """One who writes as a member of the store's group leaves the sidecars to that group."""
    if sys.platform != "win32":
        for suffix in ("-wal", "-shm"):
            with suppress(OSError):  # it is not there, or not ours
                os.chown(sidecar(path, suffix), -1, group, follow_symlinks=False)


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
    if _name(error) == "SQLITE_READONLY_ROLLBACK":
        cause = "was left in the middle of a write. Hermes repairs that at its next start"
    explained = StoreError(f"{path} {cause}.")
    explained.is_damage = _code(error) == "CORRUPT"
    explained.is_lock = cause == locked
    return explained


def columns(connection: sqlite3.Connection, table: str) -> set[str]:
    """The columns that this store has in a table; none where it lacks the table."""
    return {
        name for (name,) in connection.execute("SELECT name FROM pragma_table_info(?)", [table])
    }


def _name(error: BaseException) -> str:
    return getattr(error, "sqlite_errorname", "")


def _code(error: BaseException) -> str:
    return [*_name(error).split("_"), ""][1]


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
    return connection
