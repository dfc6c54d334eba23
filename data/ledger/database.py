"""The ledger's file. It is a cache: whatever is wrong with it, the cure is to build it again."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from ..errors import LensError
from ..model import FIGURES
from . import versions

VERSION = 3  # in the file's name. A change of its tables needs no new one: see `_layout`.
T = TypeVar("T")

encode = msgspec.msgpack.Encoder(order="deterministic").encode


class Damaged(LensError):
    """The ledger cannot be trusted."""


class Deleted(LensError):
    """The ledger's file was removed while it was in use."""

    @classmethod
    def at(cls, path: Path) -> "Deleted":
        return cls(f"Our cache in {path.parent} was deleted while it was in use.")


def decode(data: bytes, kind: type[T]) -> T:
    return msgspec.msgpack.decode(data, type=kind)


def digest(data: bytes, size: int = 7) -> int:
    """A hash that fits a SQLite integer."""
    return int.from_bytes(hashlib.blake2b(data, digest_size=size).digest())


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode. It fails as `Deleted`, as `Damaged` or with the cause."""
    identity = _identity(path)
    try:
        with (
            _explained(path),
            closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as db,
        ):
            identity = identity or _identity(path)
            db.execute("PRAGMA synchronous = NORMAL")
            yield db
    except Exception as error:  # whatever went wrong in a file that is gone
        if identity != _identity(path) or not os.path.lexists(path.parent):
            raise Deleted.at(path) from error
        raise


def _identity(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except OSError:
        return None


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        code = getattr(error, "sqlite_errorname", "")
        # A short read is what follows when only the WAL was deleted.
        if code != "SQLITE_IOERR_SHORT_READ" and code.startswith(
            tuple(f"SQLITE_{c}" for c in ("FULL", "IOERR", "BUSY", "READONLY", "CANT"))
        ):
            raise LensError(f"Cannot use our cache in {path.parent}: {error}.") from error
        raise Damaged(f"Our cache in {path.parent} is damaged: {error}.") from error


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    """A write that readers see whole, and that the next start never finds half done."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def is_built(db: sqlite3.Connection) -> bool:
    return bool(db.execute("PRAGMA user_version").fetchone()[0] == _layout())


def mark_built(db: sqlite3.Connection) -> None:
    db.execute(f"PRAGMA user_version = {_layout()}")


def _layout() -> int:
    """Moves with the tables, the counters and the transcript's version. The ledger is then void."""
    return 1 + digest(encode((_declared_tables(), FIGURES, versions.TRANSCRIPT)), 3)


@cache
def _declared_tables() -> bytes:
    """As text, since importing SQLModel takes longer than a warm report."""
    return Path(__file__).with_name("schema.py").read_bytes()


def discard(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        path.with_name(path.name + suffix).unlink(missing_ok=True)


def recall(db: sqlite3.Connection, name: str, kind: type[T], default: T) -> T:
    row = db.execute("SELECT value FROM meta WHERE name = ?", [name]).fetchone()
    return decode(row[0], kind) if row else default


def remember(db: sqlite3.Connection, name: str, value: Any) -> None:
    db.execute("REPLACE INTO meta (name, value) VALUES (?, ?)", [name, encode(value)])


def note_change(db: sqlite3.Connection) -> None:
    """Tells every open explorer that its figures are out of date."""
    # It starts from the clock, so that a rebuilt ledger repeats no generation of the old one.
    remember(db, "generation", (recall(db, "generation", int, 0) or time.time_ns()) + 1)
