"""Making an empty ledger."""

import sqlite3
from pathlib import Path

from ..database import Damaged, mark_built, transaction

# Ends the name of a ledger of the root's store without the other profiles.
ALONE = "-alone"


def build(db: sqlite3.Connection, path: Path) -> None:
    from ..schema import schema  # SQLModel is slow to import

    if db.execute("SELECT 1 FROM sqlite_master").fetchone():
        raise Damaged(f"Our cache in {path.parent} is of another version.")
    db.execute("PRAGMA journal_mode = WAL")
    with transaction(db):
        for statement in schema():
            db.execute(statement)
        mark_built(db)
