"""Sheets kept in the ledger's file, each redone only when its session's facts have moved."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..clock import Window
from ..ledger.database import Damaged, note_change, opened, recall, remember, transaction
from ..ledger.ledger import Ledger
from ..ledger.replays import Replays
from ..ledger.views import Progress
from ..settings import Price
from .sheet import Sheet
from .survey import survey

# Raise it with any change to a sheet, or to what a detector spots or measures.
EDITION = 4
SURVEYING = "Looking for waste"

_TABLE = """CREATE TABLE IF NOT EXISTS sheet (
    key INTEGER PRIMARY KEY, derived INTEGER NOT NULL, sheet BLOB NOT NULL)"""
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Sheet).decode


class _Task(NamedTuple):
    ledger: Path
    own_prices: Mapping[str, Price]
    sessions: Sequence[tuple[int, int]]  # each one's key and the hash of its facts


def catch_up(
    ledger: Ledger, progress: Callable[[Progress], None] = lambda _: None, parallel: bool = True
) -> None:
    """Also a step for the `Follower`. Costs one look-up when nothing has moved."""
    if ledger.ask(_is_current):
        return
    try:
        _redo(ledger, progress, parallel)
    except Damaged as damage:
        ledger.rebuild(damage)
        _redo(ledger, progress, parallel)


def stored_sheets(db: sqlite3.Connection, profile: str) -> Iterator[tuple[int, Sheet]]:
    """For all time, with the sessions' keys."""
    if has_sheets(db):
        sql = "SELECT key, sheet FROM sheet CROSS JOIN session USING (key) WHERE profile = ?"
        yield from ((key, _decode(data)) for key, data in db.execute(sql, [profile]))


def has_sheets(db: sqlite3.Connection) -> bool:
    return recall(db, "sheet edition", int, 0) == EDITION


def surveyed_for(db: sqlite3.Connection) -> int:
    """The generation of the ledger that the sheets were last completed for; 0 if never."""
    return recall(db, "sheet generation", int, 0) if has_sheets(db) else 0


def _is_current(db: sqlite3.Connection) -> bool:
    made_for = recall(db, "sheet generation", int, 0)
    return has_sheets(db) and made_for == recall(db, "generation", int, 0)


def _redo(ledger: Ledger, progress: Callable[[Progress], None], parallel: bool) -> None:
    from ..ledger.workers import Workers, batches

    with (
        ledger.writing(progress),
        opened(ledger.path) as db,
        Workers(parallel and ledger.is_large) as workers,
    ):
        with transaction(db):
            if not has_sheets(db):
                db.execute("DROP TABLE IF EXISTS sheet")
                remember(db, "sheet edition", EDITION)
            db.execute(_TABLE)
            db.execute("DELETE FROM sheet WHERE key NOT IN (SELECT key FROM session)")
            due = db.execute(
                "SELECT key, session.derived FROM session LEFT JOIN sheet USING (key)"
                " WHERE session.derived AND sheet.derived IS NOT session.derived"
                " ORDER BY last_active DESC"
            ).fetchall()
        workers.expect(len(due) // 2)
        tasks = (_Task(ledger.path, ledger.settings.prices, batch) for batch in batches(due))
        done = 0
        for rows in workers.map(_survey_batch, tasks):
            with transaction(db):
                db.executemany("REPLACE INTO sheet (key, derived, sheet) VALUES (?, ?, ?)", rows)
            progress(Progress(SURVEYING, done := done + len(rows), len(due)))
        with transaction(db):
            if due:
                note_change(db)
            remember(db, "sheet generation", recall(db, "generation", int, 0))


def _survey_batch(task: _Task) -> list[tuple[int, int, bytes]]:
    derived, always = dict(task.sessions), Window()
    with opened(task.ledger) as db:
        return [
            (replayed.key, derived[replayed.key], _encode(survey(replayed, always)))
            for replayed in Replays(db, task.own_prices).load(derived)
        ]
