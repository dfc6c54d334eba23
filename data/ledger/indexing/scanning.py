"""The first step of a refresh: which sessions changed, and their totals from the counters."""

import marshal
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any
from zlib import crc32

from ...hermes.connection import StoreError
from ...hermes.home import Profile
from ...hermes.recordings import Recordings
from ...hermes.records import REVIEW_TASK, Session
from ...hermes.sessions import (
    ENDED_AT,
    NO_ROW,
    PARENT,
    TOOL_NAMES,
    Family,
    Raw,
    read_session,
    rows_by_id,
)
from ...hermes.store import Store
from ...hermes.values import read_time
from ...replay.calibration import pool_of
from ...replay.prices import Prices
from ...replay.spends import provisional_spends
from ..database import decode, encode, note_change, recall, remember, transaction
from .figures import Figures, delete_figures
from .workers import batches

_FIND = "SELECT key, pool FROM session WHERE profile = ? AND id = ?"
_UPSERT = """
    INSERT INTO session (profile, id, parent, source, model, title, folder, job,
                         started_at, last_active, is_open, pool, digest)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (profile, id) DO UPDATE SET
        (parent, source, model, title, folder, job, started_at, last_active, is_open, pool, digest)
        = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13),
        project = iif((parent, title, folder, job) IS (?3, ?6, ?7, ?8), project, NULL)
"""


class Scan:
    """An outline of the sessions of one store: enough to tell which have changed."""

    def __init__(
        self, profile: Profile, recordings: Recordings, salt: object, after: int | None = None
    ) -> None:
        """Of all sessions, or of those with a message past `after`.

        A new `salt` makes every session count as changed.
        """
        self.profile, self.recordings, self.is_whole = profile, recordings, after is None
        with Store(profile.store) as store:
            self.last_message = store.last_message()
            if after is None:
                self._outline_all(store)
            else:
                self._outline_some(store, store.spoken_in(after))
            self.damage: StoreError | None = store.damage
        for id in recordings.beyond(self.rows) if self.is_whole and not self.damage else ():
            self.rows[id] = NO_ROW
        self._family = Family(self.rows, self._requests)
        self._stand_ins = self._family.stand_ins(self.fingerprints)
        self._salt = crc32(ascii((salt, profile.store.stat().st_ino)).encode())

    def _outline_all(self, store: Store) -> None:
        with Store(store.path) as second, ThreadPoolExecutor(1) as beside:
            fingerprints = beside.submit(second.fingerprints)
            self.rows, self.usage = rows_by_id(store.outline("sessions"), store.outline("usage"))
            self._requests = store.cron_requests()
            self.fingerprints = fingerprints.result()
            store.damage = store.damage or second.damage

    def _outline_some(self, store: Store, wanted: list[str]) -> None:
        """With their ancestors, from which they take a job, a lineage and messages."""
        seen: set[str] = set()
        rows: list[Raw] = []
        while wanted:
            seen.update(wanted)
            found = store.outline_of("sessions", wanted)
            rows += found
            wanted = list({row[PARENT] for row in found if isinstance(row[PARENT], str)} - seen)
        ids = sorted(seen)
        self.rows, self.usage = rows_by_id(rows, store.outline_of("usage", ids))
        self._requests, self.fingerprints = store.cron_requests(ids), store.fingerprints_of(ids)

    def digests(self) -> dict[str, int]:
        """Of each session's own rows, and of what it takes from its ancestors."""
        digests, inherited = {}, dict[str, int]()
        for id, parent in self._family.parents.items():
            if parent is not None:
                inherited[id] = _crc(self._legacy(parent), inherited.get(parent, self._salt))
            job = self._family.job(id) if self._requests else None
            own = self.rows[id], self.usage.get(id), self.fingerprints.get(id), job
            digests[id] = _crc(own, inherited.get(id, self._salt))
        moved = {id: (later, self.fingerprints[later]) for id, later in self._stand_ins.items()}
        for id, marks in (*self.recordings.marks.items(), *moved.items()):
            if id in digests:
                digests[id] = _crc(tuple(marks), digests[id])
        return digests

    def sessions(self, ids: Sequence[str]) -> Iterator[list[Session]]:
        """Read whole, in batches. One that Hermes has deleted since is left to the next scan."""
        if ids:
            with Store(self.profile.store) as store:
                yield from (list(self._read(store, batch)) for batch in batches(ids))

    def _read(self, store: Store, ids: Sequence[str]) -> Iterator[Session]:
        own = [self.rows[id][0] for id in ids]
        rows = {row[0]: row for row in store.rows("sessions", own)} | {None: NO_ROW}
        used = [row[0] for id in ids for row in self.usage.get(id, ())]
        usage = {row[0]: row for row in store.rows("usage", used)}
        newest = store.newest_messages(ids)
        for id, rowid in zip(ids, own, strict=True):
            if row := rows.get(rowid):
                parts = [usage[u[0]] for u in self.usage.get(id, ()) if u[0] in usage]
                session = read_session(id, row, parts, self._family, newest.get(id))
                session.stand_in = self._stand_ins.get(id)
                yield self.recordings.add_to(session, stored=rowid is not None)

    def tool_lists(self) -> list[str]:
        """What main stores of the sessions' tools, newest first."""
        stored = (row[TOOL_NAMES] for row in reversed(self.rows.values()))
        return [tools for tools in dict.fromkeys(stored) if isinstance(tools, str)]

    def first_recorded_review(self) -> float | None:
        rows = (row for rows in self.usage.values() for row in rows if row[2] == REVIEW_TASK)
        return min((read_time(row[3]) or 0 for row in rows), default=None)

    def _legacy(self, id: str) -> object:
        """What a session hands down. Its children have no messages of it while it is open."""
        row = self.rows[id]
        return (row[1:], self.fingerprints.get(id)) if row[ENDED_AT] else id


def _crc(value: Any, start: int) -> int:
    return crc32(marshal.dumps(value, 2), start)  # version 2 writes equal values as equal bytes


def changes(db: sqlite3.Connection, scan: Scan) -> tuple[dict[str, int], list[str]]:
    """The new digests of the sessions that changed, and the ids of those that are gone."""
    find, name = "SELECT id, digest FROM session WHERE profile = ?", scan.profile.name
    if scan.is_whole:
        known = dict(db.execute(find, [name]))
    else:
        known = dict(
            row for id in scan.rows for row in db.execute(f"{find} AND id = ?", [name, id])
        )
    changed = {id: new for id, new in scan.digests().items() if known.pop(id, None) != new}
    return changed, list(known)


def last_seen(db: sqlite3.Connection, profile: Profile) -> int:
    """The id of the newest message whose session was recorded."""
    return recall(db, f"last message of {profile.name}", int, 0)


def record(db: sqlite3.Connection, scan: Scan, changed: Mapping[str, int]) -> Iterator[list[int]]:
    """Commits batch by batch, and gives the keys of each."""
    for sessions in scan.sessions(list(changed)):
        with transaction(db):
            keys = [_record(db, scan.profile.name, s, changed[s.id]) for s in sessions]
            note_change(db)
        yield keys
    with transaction(db):
        remember(db, f"last message of {scan.profile.name}", scan.last_message)


def _record(db: sqlite3.Connection, profile: str, s: Session, digest: int) -> int:
    """A session that has facts keeps them until it is replayed again."""
    pool = pool_of(profile, s)
    key, old_pool = db.execute(_FIND, (profile, s.id)).fetchone() or (None, pool)
    if old_pool != pool:
        unsettle(db, {old_pool})
    described = s.parent, s.source, s.model, s.title, s.folder, s.job
    timed = s.started_at, s.last_active, int(s.is_open)
    written = db.execute(_UPSERT, (profile, s.id, *described, *timed, pool, digest))
    key = key or written.lastrowid or 0
    db.execute("REPLACE INTO raw (key, record) VALUES (?, ?)", (key, encode(s)))
    return int(key)


def give_totals(db: sqlite3.Connection, prices: Prices) -> None:
    """To the sessions that have no facts yet, from their counters."""
    rows = Figures()
    waiting = "SELECT key, record FROM session JOIN raw USING (key) WHERE derived IS NULL"
    for key, session in db.execute(waiting):
        rows.add(key, provisional_spends(decode(session, Session), prices))
    if rows.keys:
        rows.write(db)
        note_change(db)


def forget(db: sqlite3.Connection, profile: str, ids: Sequence[str]) -> None:
    gone = dict(db.execute(_FIND, (profile, id)).fetchone() for id in ids)
    delete_figures(db, list(gone))
    for table in ("session", "raw", "transcript", "summary"):
        db.executemany(f"DELETE FROM {table} WHERE key = ?", [(key,) for key in gone])
    unsettle(db, set(gone.values()))
    remember(db, "projects", 0)
    note_change(db)


def unsettle(db: sqlite3.Connection, pools: set[str]) -> None:
    """These pools must be fitted again. It is stored, so that a killed refresh resumes."""
    remember(db, "unsettled", recall(db, "unsettled", set[str], set()) | pools)
