"""The archive's file. Whatever is wrong with it, it is never replaced or removed."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from ..errors import LensError

# Step N turns format N - 1 into format N, and a new file takes them all. To add a table or a
# column, append a step, and let `Archive.absorb_joined` copy it. A released step never changes.
STEPS = [
    (
        """CREATE TABLE profile (
            id INTEGER PRIMARY KEY,
            token TEXT NOT NULL DEFAULT (hex(randomblob(8))),
            name TEXT NOT NULL,
            place TEXT,
            logged_calls INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE logged_call (
            profile INTEGER NOT NULL REFERENCES profile,
            session TEXT NOT NULL,
            wall_time REAL NOT NULL,
            model TEXT NOT NULL,
            prompt INTEGER NOT NULL,
            cache_read INTEGER NOT NULL,
            cache_write INTEGER,
            output INTEGER NOT NULL,
            review INTEGER NOT NULL,
            PRIMARY KEY (profile, session, wall_time, prompt)) WITHOUT ROWID""",
    ),
    (
        "CREATE TABLE config (id INTEGER PRIMARY KEY, said TEXT NOT NULL UNIQUE)",
        """CREATE TABLE first_seen (
            profile INTEGER NOT NULL REFERENCES profile,
            session TEXT NOT NULL,
            config INTEGER NOT NULL REFERENCES config,
            PRIMARY KEY (profile, session)) WITHOUT ROWID""",
        "CREATE TABLE list_price (key TEXT PRIMARY KEY, listing TEXT NOT NULL)",
    ),
    (
        """CREATE TABLE session (
            profile INTEGER NOT NULL REFERENCES profile,
            id TEXT NOT NULL,
            started_at REAL,
            last_active REAL,
            tokens INTEGER NOT NULL,
            size INTEGER NOT NULL,
            digest INTEGER NOT NULL,
            parent TEXT,
            lineage TEXT NOT NULL,
            job TEXT,
            body BLOB NOT NULL,
            UNIQUE (profile, id))""",
        # Every refresh reads these, and should not have to pass over the bodies.
        """CREATE INDEX session_entry
            ON session (profile, id, started_at, last_active, tokens, size, digest)""",
        """CREATE INDEX session_descent
            ON session (profile, id, started_at, parent, lineage, job) WHERE parent NOT NULL""",
        """CREATE TABLE forgotten (
            profile INTEGER NOT NULL REFERENCES profile,
            session TEXT NOT NULL,
            PRIMARY KEY (profile, session)) WITHOUT ROWID""",
        "ALTER TABLE profile ADD revealed TEXT",
    ),
]
_WAIT_SECONDS = 10
_NOT_THE_FILES_FAULT = ("FULL", "IOERR", "BUSY", "READONLY", "CANTOPEN", "PERM", "NOMEM")


class ArchiveError(LensError):
    """The archive cannot be used just now. It is as it was."""


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """A connection in autocommit mode, to a file of today's format. A missing one is made."""
    with explained(path):
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal the same rights
        with closing(sqlite3.connect(path, _WAIT_SECONDS, isolation_level=None)) as db:
            if _format(db) != len(STEPS):
                _upgrade(db, path)
            yield db


@contextmanager
def transaction(db: sqlite3.Connection) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ArchiveError(f"Cannot use the archive {path}: {error.strerror}.") from error
    except (sqlite3.Error, msgspec.DecodeError) as error:
        code = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
        if code.startswith(_NOT_THE_FILES_FAULT):
            raise ArchiveError(f"Cannot use the archive {path}: {error}.") from error
        raise ArchiveError(
            f"The archive {path} is damaged: {error}. Restore it, or move it away to start a new"
            " one."
        ) from error


def _format(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _upgrade(db: sqlite3.Connection, path: Path) -> None:
    with transaction(db):
        found = _format(db)  # another process may have been first
        if found > len(STEPS):
            raise ArchiveError(f"The archive {path} is from a newer hermes-lens (format {found}).")
        if found < 1 and db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise sqlite3.DatabaseError("it is a database of another kind")
        for step in STEPS[found:]:
            for statement in step:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(STEPS)}")
