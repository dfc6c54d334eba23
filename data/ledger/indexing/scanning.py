"""The first step of a refresh: which sessions changed, and their totals from the counters."""

import sqlite3
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from zlib import crc32

from msgspec.msgpack import Encoder
from msgspec.structs import replace

from ...hermes.billing import complete_bills
from ...hermes.columns import Cells
from ...hermes.connection import StoreError
from ...hermes.home import Profile
from ...hermes.outlines import NO_ROW, Family, SessionOutline, by_session
from ...hermes.recordings import Recordings
from ...hermes.records import REVIEW_TASK, Configured, Session
from ...hermes.sessions import read_session
from ...hermes.store import Store
from ...hermes.values import read_time
from ...replay.calibration import pool_of
from ...replay.spends import provisional_spends
from ..database import decode, encode, note_change, recall, remember, transaction
from ..replays import HomePrices
from .figures import Figures, delete_figures
from .workers import batches

# So few changed sessions are not worth the import of SQLModel.
FEW = 50
_pack = Encoder().encode
_FIND = "SELECT key, pool FROM session WHERE profile = ? AND id = ?"
_UPSERT = """
    INSERT INTO session (profile, id, parent, source, model, title, folder, job,
                         started_at, last_active, is_open, pool, digest)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (profile, id) DO UPDATE SET
        (parent, source, model, title, folder, job, started_at, last_active, is_open, pool, digest)
        = (?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13),
        kept = NULL, restored = NULL,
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
            self.rows, self.usage = by_session(store.session_outlines(), store.usage_outlines())
            self._requests = store.cron_requests()
            self.fingerprints = fingerprints.result()
            store.damage = store.damage or second.damage

    def _outline_some(self, store: Store, wanted: list[str]) -> None:
        """With their ancestors, from which they take a job, a lineage and messages."""
        seen: set[str] = set()
        rows: list[SessionOutline] = []
        while wanted:
            seen.update(wanted)
            found = store.session_outlines(wanted)
            rows += found
            parents = {row.parent_session_id for row in found}
            wanted = [parent for parent in parents - seen if isinstance(parent, str)]
        ids = sorted(seen)
        self.rows, self.usage = by_session(rows, store.usage_outlines(ids))
        self._requests, self.fingerprints = store.cron_requests(ids), store.fingerprints(ids)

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

    def sessions(self, ids: Sequence[str], is_first: bool) -> Iterator[list[Session]]:
        """Read whole, in batches. One that Hermes has deleted since is left to the next scan."""
        if ids:
            as_objects = is_first or len(ids) > FEW
            with Store(self.profile.store) as store:
                for batch in batches(ids):
                    yield list(self._read(store, batch, as_objects))

    def _read(self, store: Store, ids: Sequence[str], as_objects: bool) -> Iterator[Session]:
        load = store.session_objects if as_objects else store.session_cells
        own = {id: self.rows[id].rowid for id in ids}
        used = {id: [part.rowid for part in self.usage.get(id, ())] for id in ids}
        session_rows, usage_rows = load(list(own.values()), list(chain(*used.values())))
        rows = {row.rowid: row for row in session_rows}
        usage = {row.rowid: row for row in usage_rows}
        newest = store.newest_messages(ids)
        for id, rowid in own.items():
            row = Cells({}) if rowid is None else rows.get(rowid)
            if row is not None:
                parts = [usage[part] for part in used[id] if part in usage]
                session = read_session(id, row, parts, self._family, newest.get(id))
                session.stand_in = self._stand_ins.get(id)
                yield self.recordings.add_to(session, stored=rowid is not None)

    def job_of(self, id: str) -> str | None:
        return self._family.job(id)

    def tool_lists(self) -> list[str]:
        """What main stores of the sessions' tools, newest first."""
        stored = (row.tool_names for row in reversed(self.rows.values()))
        return [tools for tools in dict.fromkeys(stored) if isinstance(tools, str)]

    def first_recorded_review(self) -> float | None:
        rows = (row for rows in self.usage.values() for row in rows if row.task == REVIEW_TASK)
        return min((read_time(row.first_seen) or 0 for row in rows), default=None)

    def _legacy(self, id: str) -> object:
        """What a session hands down. Its children have no messages of it while it is open."""
        row = self.rows[id]
        return (replace(row, rowid=None), self.fingerprints.get(id)) if row.ended_at else id


def _crc(value: object, start: int) -> int:
    """Never 0, which marks a session that the store lacks."""
    return crc32(_pack(value), start) or 1


def changes(
    db: sqlite3.Connection, scan: Scan, elsewhere: Container[str] = ()
) -> tuple[dict[str, int], list[str]]:
    """The new digests of the sessions that changed, and the ids of those that are gone.

    One that counts `elsewhere`, under another profile or from the archive, is gone from this store.
    """
    find, name = (
        "SELECT id, digest FROM session WHERE profile = ? AND digest != 0",
        scan.profile.name,
    )
    if scan.is_whole:
        known = dict(db.execute(find, [name]))
    else:
        known = dict(
            row for id in scan.rows for row in db.execute(f"{find} AND id = ?", [name, id])
        )
    changed = {
        id: new
        for id, new in scan.digests().items()
        if id not in elsewhere and known.pop(id, None) != new
    }
    return changed, list(known)


def last_seen(db: sqlite3.Connection, profile: Profile) -> int:
    """The id of the newest message whose session was recorded."""
    return recall(db, f"last message of {profile.name}", int, 0)


def record(
    db: sqlite3.Connection,
    scan: Scan,
    changed: Mapping[str, int],
    configs: Mapping[str, Configured],
    relink: Callable[[list[Session]], None],
) -> Iterator[list[int]]:
    """Commits batch by batch, and gives the keys of each."""
    is_first = not db.execute("SELECT 1 FROM session LIMIT 1").fetchone()
    for sessions in scan.sessions(list(changed), is_first):
        relink(sessions)
        for session in sessions:
            session.configured = configs[session.id]
            complete_bills(session)
        with transaction(db):
            keys = [record_one(db, scan.profile.name, s, changed[s.id]) for s in sessions]
            note_change(db)
        yield keys
    with transaction(db):
        remember(db, f"last message of {scan.profile.name}", scan.last_message)


def record_one(db: sqlite3.Connection, profile: str, s: Session, digest: int) -> int:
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


def give_totals(db: sqlite3.Connection, prices: HomePrices) -> None:
    """To the sessions that have no facts yet, from their counters."""
    rows = Figures()
    waiting = "SELECT key, profile, record FROM session JOIN raw USING (key) WHERE derived IS NULL"
    for key, profile, session in db.execute(waiting):
        rows.add(key, provisional_spends(decode(session, Session), prices.of(profile)))
    if rows.keys:
        rows.write(db)
        note_change(db)


def forget(db: sqlite3.Connection, profile: str, ids: Sequence[str]) -> None:
    gone = dict(db.execute(_FIND, (profile, id)).fetchone() for id in ids)
    delete_figures(db, list(gone))
    for table in ("session", "raw", "transcript", "summary", "sighting"):
        db.executemany(f"DELETE FROM {table} WHERE key = ?", [(key,) for key in gone])
    unsettle(db, set(gone.values()))
    remember(db, "projects", 0)
    note_change(db)


def unsettle(db: sqlite3.Connection, pools: set[str]) -> None:
    """These pools must be fitted again. It is stored, so that a killed refresh resumes."""
    remember(db, "unsettled", recall(db, "unsettled", set[str], set()) | pools)
