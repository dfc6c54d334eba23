"""Learning each profile's habits of review from the reviews that were seen."""

import sqlite3
from collections.abc import Mapping, Sequence
from typing import get_args

from ...hermes.records import REVIEW_TASK
from ...model import Basis
from ...replay.habits import SIGHTINGS_NEEDED, Habit, Habits, ReviewKind, Sighting, habit_of
from ..database import decode, encode, recall, remember
from ..replays import IS_LOGGED, Context, known_habits


def witnesses(db: sqlite3.Connection) -> set[int]:
    """The sessions whose reviews the log or the usage table may have seen."""
    find = f"SELECT key FROM session n WHERE profile = ? AND (last_active >= ? OR {IS_LOGGED})"
    return {
        key
        for profile, context in recall(db, "contexts", dict[str, Context], {}).items()
        for (key,) in db.execute(find, (profile, context.reviews_recorded_since))
    }


def save_sightings(db: sqlite3.Connection, sightings: Mapping[int, Sequence[Sighting]]) -> None:
    db.executemany("DELETE FROM sighting WHERE key = ?", [(key,) for key in sightings])
    db.executemany(
        "INSERT INTO sighting (key, seq, profile, kind, at, data)"
        " SELECT key, ?, profile, ?, ?, ? FROM session WHERE key = ?",
        [
            (seq, sighting.kind, sighting.at, encode(sighting), key)
            for key, own in sightings.items()
            for seq, sighting in enumerate(own)
        ],
    )


def learn(db: sqlite3.Connection) -> list[int]:
    """Stores the habits. Returns the sessions whose estimates rest on one that has moved."""
    known = known_habits(db)
    habits = {name: _habits(db, name) for name in recall(db, "contexts", dict[str, Context], {})}
    moved = [name for name, own in habits.items() if own != known.get(name, {})]
    if moved:
        remember(db, "review habits", habits)
    estimated = (
        "SELECT DISTINCT n.key FROM spend x CROSS JOIN session n ON n.key = x.session"
        " WHERE x.unrecorded AND x.task = ? AND x.basis = ? AND n.profile = ?"
    )
    return [
        key
        for name in moved
        for (key,) in db.execute(estimated, (REVIEW_TASK, int(Basis.ESTIMATED), name))
    ]


def _habits(db: sqlite3.Connection, profile: str) -> Habits:
    earliest = (
        "SELECT data FROM sighting s CROSS JOIN session n USING (key)"
        " WHERE s.profile = ? AND kind = ? ORDER BY at, n.id, seq LIMIT ?"
    )
    habits = {}
    for kind in get_args(ReviewKind):
        rows = db.execute(earliest, (profile, kind, SIGHTINGS_NEEDED))
        if (habit := habit_of([decode(data, Sighting) for (data,) in rows])) != Habit():
            habits[kind] = habit
    return habits
