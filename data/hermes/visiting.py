"""Reading a SQLite file of another user without creating a file beside it.

Even a read-only connection to a WAL store creates `-wal` and `-shm` where they are missing, and
leaves them. They belong to the reader, and the store's owner can then no longer write.
"""

import os
import shutil
import sqlite3
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, NamedTuple, Self

Opener = Callable[[Path, str], sqlite3.Connection]  # takes the query of the file's URI

PROBE = "SELECT 1 FROM sqlite_master LIMIT 1"
_WAL_HEADER = 32  # bytes; a WAL no longer than this holds no rows


def sidecar(store: Path, suffix: str) -> Path:
    """SQLite keeps it beside the real file, not beside a link to that."""
    return Path(os.path.realpath(store) + suffix)


def may_add_sidecars(store: Path, status: os.stat_result) -> bool:
    """Whether all who can write the store could write ours. They get its mode, but our ids."""
    if sys.platform == "win32":  # they take their rights from the folder
        return True
    return (
        status.st_uid == os.geteuid()
        and bool(status.st_mode & stat.S_IWUSR)
        and (status.st_gid == os.getegid() or not status.st_mode & stat.S_IWGRP)
        and os.access(store.resolve().parent, os.W_OK)
    )


class _File(NamedTuple):
    size: int
    changed_at: int


class _Files(NamedTuple):
    store: _File | None
    wal: _File | None
    shm: _File | None

    @classmethod
    def of(cls, store: Path) -> "_Files":
        def look(suffix: str) -> _File | None:
            try:
                status = Path(f"{store}{suffix}").stat()
            except FileNotFoundError:
                return None
            return _File(status.st_size, status.st_mtime_ns)

        return cls(look(""), look("-wal"), look("-shm"))


class _Rows:
    """A cursor that reads each answer to its end at once."""

    rowcount = -1

    def __init__(self, answer: Callable[[str, Any], tuple[Any, list[Any]]]) -> None:
        self._answer = answer
        self._rows: Iterator[Any] = iter(())
        self.description = None

    def execute(self, sql: str, parameters: Any = ()) -> Self:
        self.description, rows = self._answer(sql, parameters)
        self._rows = iter(rows)
        return self

    def __iter__(self) -> Iterator[Any]:
        return self._rows

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchall(self) -> list[Any]:
        return list(self._rows)

    def close(self) -> None:
        pass


class Visit(sqlite3.Connection):
    """Runs each statement in the way that suits the store just then, as Hermes starts and stops."""

    def __init__(self, store: Path, open: Opener) -> None:
        super().__init__(":memory:", check_same_thread=False)
        self._store, self._open, self._held = store.resolve(), open, ExitStack()
        self._reader: sqlite3.Connection | None = None
        self._resting: _Files | None = None  # the files, where no lock guards the reader
        self._locks_itself = False  # it is no WAL store, or was none when we last looked

    def cursor(self, factory: Any = None) -> Any:
        return _Rows(self._answer)

    def execute(self, sql: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(sql, parameters)

    def _answer(self, sql: str, parameters: Any) -> tuple[Any, list[Any]]:
        """The description of the columns, and the rows."""
        try:
            while True:
                reader = self._current_reader()
                try:
                    cursor = reader.execute(sql, parameters)
                    rows = cursor.fetchall()
                except sqlite3.DatabaseError:
                    if not self._was_disturbed():
                        raise
                else:
                    if not self._was_disturbed():
                        return cursor.description, rows
        except OSError as error:
            raise sqlite3.OperationalError(error.strerror) from error

    def close(self) -> None:
        self._held.close()
        super().close()

    def _has_moved(self) -> bool:
        return self._resting is not None and self._resting != _Files.of(self._store)

    def _was_disturbed(self) -> bool:
        """Hermes started meanwhile, so the answer may mix two states of the store."""
        return not self._locks_itself and self._has_moved()

    def _current_reader(self) -> sqlite3.Connection:
        if self._reader is None or self._has_moved():
            in_transaction = self._reader is not None and self._reader.in_transaction
            self._held.close()
            self._reader, self._resting = None, None
            self._reader = self._held.enter_context(closing(self._choose_reader()))
            if in_transaction:
                self._reader.execute("BEGIN")
        return self._reader

    def _choose_reader(self) -> sqlite3.Connection:
        pin = self._held.enter_context(closing(self._open(self._store, "mode=ro")))
        self._locks_itself = not _hold_if_wal(pin)
        files = _Files.of(self._store)
        if self._locks_itself:
            pin.close()  # in this mode its lock would keep Hermes from writing
        elif not (files.wal and files.shm):
            self._resting = files
            if files.wal and files.wal.size > _WAL_HEADER:
                return self._copy()
            return self._open(self._store, "immutable=1")
        self._resting = files if self._locks_itself else None
        return self._open(self._store, "mode=ro")

    def _copy(self) -> sqlite3.Connection:
        """Rows in a WAL cannot be read without a `-shm`, so that is made beside a copy."""
        with tempfile.TemporaryDirectory(prefix="hermes-lens-") as folder:
            copy = Path(folder) / "copy.db"
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{self._store}{suffix}", f"{copy}{suffix}")
            reader = self._open(copy, "mode=ro")
            try:
                reader.execute(PROBE).fetchall()  # once open, the files outlive their names
            except sqlite3.Error:
                reader.close()
                raise
        return reader


def _hold_if_wal(pin: sqlite3.Connection) -> bool:
    """Take the shared lock that every reader of a WAL store holds, but open no sidecar.

    While it is held nobody removes the sidecars, so those that we see stay, and a Hermes that
    comes and goes leaves a trace. In exclusive mode SQLite asks for a write lock before it opens
    the WAL. A read-only file cannot get one, and the shared lock is kept.
    """
    pin.execute("PRAGMA locking_mode = EXCLUSIVE")
    try:
        pin.execute(PROBE).fetchall()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorname != "SQLITE_IOERR_LOCK":
            raise
        return True
    return False
