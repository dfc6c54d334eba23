"""Making an empty ledger, and carrying over what only an earlier version's still knows."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from ..database import VERSION, Damaged, discard, transaction

# Ends the name of a ledger of the root's store without the other profiles.
ALONE = "-alone"


def build(db: sqlite3.Connection, path: Path) -> None:
    from ..schema import schema  # SQLModel is slow to import

    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise Damaged(f"Our cache in {path.parent} is of another version.")
    db.execute("PRAGMA journal_mode = WAL")
    named = (path.name.replace(f"-{VERSION}-", f"-{older}-") for older in range(1, VERSION))
    earlier = [older for older in map(path.with_name, named) if older.exists()]
    with transaction(db):
        for statement in schema():
            db.execute(statement)
        for older in earlier:
            _take_logged_calls(db, older)
        if (whole := path.with_stem(path.stem.removesuffix(ALONE))) != path and whole.exists():
            _take_logged_calls(db, whole)
        db.execute(f"PRAGMA user_version = {VERSION}")
    for older in earlier:
        with suppress(OSError):  # on Windows, while an earlier release has it open
            discard(older)


def _take_logged_calls(db: sqlite3.Connection, older: Path) -> None:
    """Hermes may have rotated their log away. All else can be read from the home again."""
    columns = "profile, session, wall_time, prompt, call"
    calls = []
    with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(older)) as source:
        calls = source.execute(f"SELECT {columns} FROM logged").fetchall()
    db.executemany(f"REPLACE INTO logged ({columns}) VALUES (?, ?, ?, ?, ?)", calls)
