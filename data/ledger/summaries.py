"""What a layer above keeps of each session. The ledger stores it, and knows when it is outdated."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from .database import recall, remember

if TYPE_CHECKING:
    from .replays import Replayed

# Worker processes run it, so it must be picklable. If it has a number as its `edition`, the
# summaries of any other edition are made again.
Summarize = Callable[["Replayed"], bytes]


def is_outdated(db: sqlite3.Connection, summarize: Summarize) -> bool:
    stored = _stored_edition(db)
    return getattr(summarize, "edition", stored) != stored


def start_anew(db: sqlite3.Connection, summarize: Summarize) -> None:
    db.execute("DELETE FROM summary")
    remember(db, "summarized", 0)
    remember(db, "summary edition", getattr(summarize, "edition", 0))


def is_foreign(db: sqlite3.Connection, summarize: Summarize) -> bool:
    """Whether the stored summaries are known to be of another edition, and so not to be read."""
    return bool(_stored_edition(db)) and is_outdated(db, summarize)


def stored_summaries(
    db: sqlite3.Connection, profile: str, summarize: Summarize
) -> Iterable[tuple[int, bytes]]:
    """With the sessions' keys."""
    if is_foreign(db, summarize):
        return ()
    sql = "SELECT key, data FROM summary CROSS JOIN session USING (key) WHERE profile = ?"
    return db.execute(sql, [profile])


def _stored_edition(db: sqlite3.Connection) -> int:
    return recall(db, "summary edition", int, 0)
