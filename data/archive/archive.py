"""The archive of one home. Profiles go by the names that they have in the whole home."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import NamedTuple

import msgspec

from .. import paths
from ..hermes.home import Home
from ..hermes.records import MeteredCall
from ..homes.record import record_in, remember
from .format import explained, opened, transaction

_CALL_COLUMNS = (
    "session",
    "wall_time",
    "model",
    "prompt",
    "cache_read",
    "cache_write",
    "output",
    "review",
)
_values_of = attrgetter(*_CALL_COLUMNS)


class Holding(NamedTuple):
    """What an archive has of one profile. A copy of it is out of date when this has moved."""

    token: str = ""  # tells it from that of any other profile or archive
    logged_calls: int = 0


class Archive:
    """It makes no file until there is something to keep. Its methods fail with `ArchiveError`."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self.path = paths.home_dir(home.key) / paths.ARCHIVE

    def holding(self, profile: str) -> Holding:
        if not self._exists():
            return Holding()
        with opened(self.path) as db:
            return _holding(db, self._find(db, profile))

    def logged_calls(self, profile: str) -> Iterator[MeteredCall]:
        if self._exists():
            with opened(self.path) as db:
                yield from _logged_calls(db, self._find(db, profile))

    def add_logged_calls(self, profile: str, calls: Iterable[MeteredCall]) -> Holding:
        """A call that is there stays as it was first read. The result counts only the new ones."""
        with explained(self.path):
            if not record_in(self.path.parent):
                remember(self.home)  # first, so that no archive is ever without its home
        with opened(self.path) as db, transaction(db):
            id = self._enter(db, profile)
            added = db.executemany(
                f"INSERT OR IGNORE INTO logged_call (profile, {', '.join(_CALL_COLUMNS)})"
                f" VALUES (?{', ?' * len(_CALL_COLUMNS)})",
                ((id, *_values_of(call)) for call in calls),
            ).rowcount
            db.execute(
                "UPDATE profile SET logged_calls = logged_calls + ? WHERE id = ?", [added, id]
            )
            return Holding(_holding(db, id).token, added)

    def absorb_joined(self) -> None:
        """Take in each archive that this home began before its earlier folder caught up with it."""
        with explained(self.path):
            joined = sorted(self.path.parent.glob(f"{paths.JOINED}*"))
            for folder in joined:
                for path in folder.rglob(paths.ARCHIVE):
                    with opened(path) as db:
                        for id, name in db.execute("SELECT id, name FROM profile").fetchall():
                            self.add_logged_calls(name, list(_logged_calls(db, id)))
                shutil.rmtree(folder, ignore_errors=True)

    def _exists(self) -> bool:
        with explained(self.path):
            return self.path.exists()

    def _places(self) -> dict[str, str]:
        """Each present profile's id in `home.json`, which it keeps when it is renamed."""
        record = record_in(self.path.parent)
        return {it.name: it.id for it in record.places if not it.is_gone} if record else {}

    def _find(self, db: sqlite3.Connection, profile: str) -> int | None:
        """By its place, or else by its name unless that row is another's, who has been renamed."""
        places, namesake = self._places(), None
        rows: list[tuple[int, str, str | None]]
        rows = db.execute("SELECT id, name, place FROM profile").fetchall()
        for id, name, place in rows:
            if place and place == places.get(profile):
                return id
            if name == profile and place not in places.values():
                namesake = id
        return namesake

    def _enter(self, db: sqlite3.Connection, profile: str) -> int:
        id = self._find(db, profile)
        if id is None:
            id = db.execute("INSERT INTO profile (name) VALUES (?)", [profile]).lastrowid or 0
        db.execute(
            "UPDATE profile SET name = ?, place = coalesce(?, place) WHERE id = ?",
            [profile, self._places().get(profile), id],
        )
        return id


def _holding(db: sqlite3.Connection, id: int | None) -> Holding:
    row = db.execute("SELECT token, logged_calls FROM profile WHERE id = ?", [id]).fetchone()
    return msgspec.convert(row or (), Holding)


def _logged_calls(db: sqlite3.Connection, id: int | None) -> Iterator[MeteredCall]:
    rows = db.execute(f"SELECT {', '.join(_CALL_COLUMNS)} FROM logged_call WHERE profile = ?", [id])
    for row in rows:
        call = MeteredCall(**dict(zip(_CALL_COLUMNS, row, strict=True)))
        # Damage can leave a value of any type in any column.
        yield msgspec.convert(msgspec.structs.astuple(call), MeteredCall, strict=False)
