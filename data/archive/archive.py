"""The archive of one home. Profiles go by the names that they have in the whole home."""

import json
import shutil
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple, TypeVar

import msgspec

from .. import paths
from ..hermes.home import Home
from ..hermes.records import Configured, MeteredCall
from ..homes.record import record_in, remember
from . import sessions as kept
from .format import explained, opened, transaction
from .listing import Listing
from .sessions import Descent, Kept, Parcel, Stock

T = TypeVar("T")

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
_decode_config = lru_cache(64)(msgspec.json.Decoder(Configured).decode)


class Holding(NamedTuple):
    """What an archive has of one profile. A copy of it is out of date when this has moved."""

    token: str = ""  # tells it from that of any other profile or archive
    logged_calls: int = 0


class Archive:
    """It makes no file until there is something to keep. Its methods fail with `ArchiveError`.

    One that is not on is empty and takes nothing, whatever its file holds.
    """

    def __init__(self, home: Home, is_on: bool = True) -> None:
        self.home, self.is_on = home, is_on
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
        if not self.is_on:
            return Holding()
        with self._writing() as db:
            id = self._enter(db, profile)
            unwanted = kept.forgotten(db, id)
            added = db.executemany(
                f"INSERT OR IGNORE INTO logged_call (profile, {', '.join(_CALL_COLUMNS)})"
                f" VALUES (?{', ?' * len(_CALL_COLUMNS)})",
                ((id, *_values_of(call)) for call in calls if call.session not in unwanted),
            ).rowcount
            db.execute(
                "UPDATE profile SET logged_calls = logged_calls + ? WHERE id = ?", [added, id]
            )
            return Holding(_holding(db, id).token, added)

    def configs(self, profile: str, sessions: Collection[str]) -> dict[str, Configured]:
        """What the config said when each was first seen. One that never was is left out."""
        if not self._exists():
            return {}
        with opened(self.path) as db:
            return _configs(db, self._find(db, profile), sessions)

    def all_configs(self, profile: str) -> list[Configured]:
        """Each that any of the profile's sessions was seen under, the oldest first."""
        if not self._exists():
            return []
        with opened(self.path) as db:
            rows = db.execute(
                "SELECT CAST(said AS BLOB) FROM config"
                " WHERE id IN (SELECT config FROM first_seen WHERE profile = ?) ORDER BY id",
                [self._find(db, profile)],
            )
            return [_decode_config(said or b"") for (said,) in rows]

    def first_config(self, profile: str, sessions: Iterable[str]) -> Configured | None:
        """That of the first of these sessions that has been seen."""
        if not self._exists():
            return None
        with opened(self.path) as db:
            id = self._find(db, profile)
            seen = set(_sessions_seen(db, id)) if id else ()
            session = next((session for session in sessions if session in seen), None)
            return _configs(db, id, [session])[session] if session else None

    def add_configs(self, profile: str, configs: Mapping[str, Configured]) -> None:
        """A session that is there stays as it was first seen."""
        if not self.is_on:
            return
        with self._writing() as db:
            id, by_text = self._enter(db, profile), defaultdict(list)
            unwanted = kept.forgotten(db, id)
            for session, config in configs.items():
                if session not in unwanted:
                    by_text[msgspec.json.encode(config)].append(session)
            for text, sessions in by_text.items():
                db.execute("INSERT OR IGNORE INTO config (said) VALUES (?)", [text.decode()])
                db.execute(
                    "INSERT OR IGNORE INTO first_seen (profile, session, config)"
                    " SELECT ?, value, config.id FROM config, json_each(?) WHERE said = ?",
                    [id, json.dumps(sessions), text.decode()],
                )

    def stock(self, profile: str) -> Stock:
        if not self._exists():
            return Stock({}, set())
        with opened(self.path) as db:
            return kept.stock(db, self._find(db, profile))

    def descents(self, profile: str) -> dict[str, tuple[float | None, Descent]]:
        if not self._exists():
            return {}
        with opened(self.path) as db:
            return kept.descents(db, self._find(db, profile))

    def sessions(self, profile: str, ids: Iterable[str]) -> list[Kept]:
        with opened(self.path) as db:
            return kept.read(db, self._find(db, profile), ids)

    def add_sessions(self, profile: str, sessions: Iterable[Kept]) -> None:
        """Each takes the place of any of its id. One that was forgotten stays out."""
        with self._writing() as db:
            kept.write(db, self._enter(db, profile), sessions)

    def remove_sessions(self, profile: str, ids: Collection[str]) -> None:
        """Unlike `forget`, it lets them come back."""
        with self._writing() as db:
            kept.remove(db, self._enter(db, profile), ids)

    def revealed(self, profile: str, kind: type[T]) -> T | None:
        """What the profile's sessions and their files have shown, and pruning takes with them."""
        if not self._exists():
            return None
        with opened(self.path) as db:
            text = _revealed(db, self._find(db, profile))
            return msgspec.json.decode(text, type=kind) if text else None

    def save_revealed(self, profile: str, revealed: object) -> None:
        if self.is_on:
            with self._writing() as db:
                values = msgspec.json.encode(revealed).decode(), self._enter(db, profile)
                db.execute("UPDATE profile SET revealed = ? WHERE id = ?", values)

    def parcel(self, profile: str, ids: Collection[str]) -> Parcel:
        with opened(self.path) as db:
            return _parcel(db, self._find(db, profile), ids)

    def forget(self, profile: str, ids: Collection[str]) -> None:
        with self._writing() as db:
            kept.forget(db, self._enter(db, profile), ids)

    def take_back(self, profile: str, ids: Collection[str], parcel: Parcel) -> None:
        """Undoes `forget`."""
        with self._writing() as db:
            id = self._enter(db, profile)
            values = id, json.dumps(list(ids))
            db.execute(f"DELETE FROM forgotten WHERE profile = ? AND session {kept.AMONG}", values)
            kept.write(db, id, parcel.sessions)
        self.add_logged_calls(profile, parcel.calls)
        self.add_configs(profile, parcel.configs)

    def listings(self) -> dict[str, Listing]:
        """The list prices at which this home's calls were priced."""
        if not self._exists():
            return {}
        with opened(self.path) as db:
            return _listings(db)

    def save_listings(self, listings: Mapping[str, Listing]) -> None:
        if not self.is_on:
            return
        with self._writing() as db:
            db.executemany(
                "REPLACE INTO list_price (key, listing) VALUES (?, ?)",
                [(key, msgspec.json.encode(it).decode()) for key, it in listings.items()],
            )

    def absorb_joined(self) -> None:
        """Take in each archive that this home began before its earlier folder caught up with it."""
        with explained(self.path):
            joined = sorted(self.path.parent.glob(f"{paths.JOINED}*")) if self.is_on else []
            for folder in joined:
                for path in folder.rglob(paths.ARCHIVE):
                    with opened(path) as db:
                        for id, name in db.execute("SELECT id, name FROM profile").fetchall():
                            self._absorb(db, id, name)
                        self.save_listings(_listings(db) | self.listings())
                shutil.rmtree(folder, ignore_errors=True)

    def _absorb(self, other: sqlite3.Connection, id: int, name: str) -> None:
        own, theirs = self.stock(name).entries, kept.stock(other, id)
        if theirs.forgotten:
            self.forget(name, theirs.forgotten)
        further = [
            entry.id
            for entry in theirs.entries.values()
            if entry.id not in own or entry.tokens > own[entry.id].tokens
        ]
        self.add_sessions(name, kept.read(other, id, further))
        self.add_logged_calls(name, list(_logged_calls(other, id)))
        self.add_configs(name, _configs(other, id, _sessions_seen(other, id)))
        if (revealed := _revealed(other, id)) and not self.revealed(name, msgspec.Raw):
            self.save_revealed(name, msgspec.Raw(revealed))

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with explained(self.path):
            if not record_in(self.path.parent):
                remember(self.home)  # first, so that no archive is ever without its home
        with opened(self.path) as db, transaction(db):
            yield db

    def _exists(self) -> bool:
        with explained(self.path):
            return self.is_on and self.path.exists()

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


def _revealed(db: sqlite3.Connection, id: int | None) -> bytes | None:
    rows = db.execute("SELECT CAST(revealed AS BLOB) FROM profile WHERE id = ?", [id])
    return next((text for (text,) in rows), None)


def _parcel(db: sqlite3.Connection, id: int | None, sessions: Collection[str]) -> Parcel:
    calls = [call for call in _logged_calls(db, id) if call.session in sessions]
    return Parcel(kept.read(db, id, sessions), calls, _configs(db, id, sessions))


def _sessions_seen(db: sqlite3.Connection, id: int) -> list[str]:
    return [row[0] for row in db.execute("SELECT session FROM first_seen WHERE profile = ?", [id])]


def _configs(
    db: sqlite3.Connection, id: int | None, sessions: Collection[str]
) -> dict[str, Configured]:
    rows = db.execute(
        "SELECT session, CAST(said AS BLOB) FROM first_seen JOIN config ON config.id = config"
        " WHERE profile = ? AND session IN (SELECT value FROM json_each(?))",
        [id, json.dumps(list(sessions))],
    )
    return {session: _decode_config(said or b"") for session, said in rows}


def _listings(db: sqlite3.Connection) -> dict[str, Listing]:
    rows = db.execute("SELECT CAST(key AS TEXT), CAST(listing AS BLOB) FROM list_price")
    return {str(key): msgspec.json.decode(text or b"", type=Listing) for key, text in rows}


def _logged_calls(db: sqlite3.Connection, id: int | None) -> Iterator[MeteredCall]:
    rows = db.execute(f"SELECT {', '.join(_CALL_COLUMNS)} FROM logged_call WHERE profile = ?", [id])
    for row in rows:
        call = MeteredCall(**dict(zip(_CALL_COLUMNS, row, strict=True)))
        # Damage can leave a value of any type in any column.
        yield msgspec.convert(msgspec.structs.astuple(call), MeteredCall, strict=False)
