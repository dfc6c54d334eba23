"""Sessions outlast the store: each is saved to the archive, and comes back from there.

In the ledger, `kept` is the digest of the archive's copy when the session was last saved.
`restored` is NULL for a session that was read from the store. For any other it is the digest of
the copy that stands in its place, or 0 until there is one.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from itertools import chain
from zlib import crc32

import msgspec

from ...archive.archive import Archive
from ...archive.sessions import AMONG, Descent, Entry, Kept, Stock, pack, unpack
from ...hermes.copies import sessions_in
from ...hermes.home import Profile, name_among
from ...hermes.outlines import NO_ROW
from ...hermes.records import Session
from ...replay.transcript import Transcript
from ..database import decode, encode, note_change, transaction
from ..replays import logged_calls
from ..views import SessionRef
from . import reading, scanning
from .archiving import archived_name, is_archived, warned

_A_WRITE = 1000  # sessions; each write to the archive waits for the disk
_PAIR = b"\x92"  # opens a msgpack array of two: a body is the session and its transcript
_decode_body = msgspec.msgpack.Decoder(tuple[Session, Transcript]).decode


class History:
    """One profile's sessions in the archive, for the length of one refresh."""

    def __init__(self, archive: Archive, profile: Profile, warnings: list[str]) -> None:
        self.archive = archive if is_archived(profile) else Archive(archive.home, is_on=False)
        self.profile, self.warnings = profile, warnings
        self.name = archived_name(archive.home, profile)
        self.elsewhere: dict[str, str] = {}  # the sessions that count under another profile

    @cached_property
    def stock(self) -> Stock | None:
        """None if the archive has failed. The ledger then holds on to all that it has."""
        with warned(self.warnings):
            return self.archive.stock(self.name)
        return None

    @cached_property
    def entries(self) -> dict[str, Entry]:
        return self.stock.entries if self.stock else {}

    def has_pruned(self, scan: scanning.Scan) -> bool:
        return any(scan.rows.get(id, NO_ROW) is NO_ROW for id in self.entries)

    def better_known(self, scan: scanning.Scan) -> set[str]:
        """Those that the recorder or a side task still names, and the archive has whole."""
        return {id for id, row in scan.rows.items() if row is NO_ROW and id in self.entries}

    @property
    def shares_with_other_home(self) -> bool:
        return not all(map(self._is_of_own_home, set(self.elsewhere.values())))

    def _is_of_own_home(self, profile: str) -> bool:
        return profile.startswith(name_among(self.profile.home, ""))

    def settle_with(self, other: "History", scan: scanning.Scan, comes_first: bool) -> None:
        """For what another home has pruned, and this store, a copy of that one's, still has.

        Each such session counts where it has come furthest, and else in the home that comes first.
        """
        undecided = other.entries.keys() - other.elsewhere.keys() - self.elsewhere.keys()
        ids = sorted(id for id in undecided if scan.rows.get(id, NO_ROW) is not NO_ROW)
        if not ids or (stored := sessions_in(other.profile)) is None:
            return
        pruned = [id for id in ids if id not in stored]
        for session in chain.from_iterable(scan.sessions(pruned, is_first=False)):
            own, theirs = _entry_of(session, b""), other.entries[session.id]
            if _identity(own) != _identity(theirs):
                continue
            if own.tokens > theirs.tokens or (own.tokens == theirs.tokens and comes_first):
                other.elsewhere[session.id] = self.profile.name
            else:
                self.elsewhere[session.id] = other.profile.name

    def relink(self, sessions: Iterable[Session]) -> None:
        """Gives back the parent, and the job, that pruning has taken from a session."""
        for session in sessions:
            if session.parent is None and (known := self._descents.get(session.id)):
                started_at, descent = known
                if started_at == session.started_at:
                    session.parent, session.lineage, session.job = descent

    @cached_property
    def _descents(self) -> dict[str, tuple[float | None, Descent]]:
        with warned(self.warnings):
            return self.archive.descents(self.name)
        return {}

    def drop_forgotten(self, db: sqlite3.Connection) -> None:
        """Those that the archive has had, and has no more."""
        if self.stock is None:
            return
        rows = db.execute(
            "SELECT id, kept FROM session WHERE profile = ? AND restored IS NOT NULL",
            [self.profile.name],
        )
        is_off, unwanted = not self.archive.is_on, self.stock.forgotten
        self._drop(
            db,
            [
                id
                for id, kept in rows.fetchall()
                if id not in self.entries and (kept is not None or is_off or id in unwanted)
            ],
        )

    def retire(self, db: sqlite3.Connection, gone: Sequence[str]) -> None:
        """The store has these no more. One that counts under another profile has only moved."""
        self._drop(db, [id for id in gone if id in self.elsewhere])
        db.execute(
            "UPDATE session SET restored = 0, digest = 0, transcribed = 0, is_open = 0"
            f" WHERE profile = ? AND id {AMONG}",
            [self.profile.name, json.dumps(gone)],
        )
        self.drop_forgotten(db)
        note_change(db)

    def save(self, db: sqlite3.Connection) -> None:
        if self.stock is None or not self.archive.is_on:
            return
        rows = db.execute(
            "SELECT key, id, kept, restored FROM session WHERE profile = ?", [self.profile.name]
        )
        unsaved = [
            key
            for key, id, kept, restored in rows
            if id not in self.stock.forgotten
            and (kept is None or (restored is None and kept != self._digest(id)))
        ]
        with warned(self.warnings), ThreadPoolExecutor(2) as pool:  # zlib works without the GIL
            for start in range(0, len(unsaved), _A_WRITE):
                self._save_some(db, unsaved[start : start + _A_WRITE], pool)

    def _save_some(self, db: sqlite3.Connection, keys: list[int], pool: ThreadPoolExecutor) -> None:
        rows = db.execute(
            f"SELECT key, record, transcript FROM raw LEFT JOIN transcript USING (key)"
            f" WHERE key {AMONG}",
            [json.dumps(keys)],
        )
        ids, new, behind = {}, [], []
        for key, record, transcript in rows:
            session = decode(record, Session)
            body = _PAIR + record + (transcript or encode(Transcript()))
            entry, old = _entry_of(session, body), self.entries.get(session.id)
            ids[key] = session.id
            if old and entry.is_earlier_than(old):
                behind.append((key,))
            elif not (session.is_pruned or entry == old or (old and entry.has_lost_rows(old))):
                new.append(Kept(entry, Descent(session.parent, session.lineage, session.job), body))
        for kept, packed in zip(new, pool.map(pack, [kept.body for kept in new]), strict=True):
            kept.body = packed
        if earlier_ids := self._earlier_ids(db, [kept.entry for kept in new]):
            self.archive.remove_sessions(self.name, earlier_ids)
            for id in earlier_ids:
                del self.entries[id]
        if new:
            self.archive.add_sessions(self.name, new)
        self.entries.update((kept.entry.id, kept.entry) for kept in new)
        with transaction(db):
            digests = [(self._digest(id), key) for key, id in ids.items()]
            db.executemany("UPDATE session SET kept = ? WHERE key = ?", digests)
            db.executemany("UPDATE session SET restored = 0 WHERE key = ?", behind)

    def _earlier_ids(self, db: sqlite3.Connection, saved: list[Entry]) -> list[str]:
        """A session that goes while its very twin comes has only been given a new id."""
        known = self.entries
        newcomers = [it for it in saved if it.id not in known and it.started_at]
        if not (newcomers and known):
            return []
        in_store, ids = self.in_store(db), []
        unmatched = Counter(_marks(it) for it in newcomers if it.id in in_store)
        for id in sorted(known.keys() - in_store):
            if unmatched[_marks(known[id])]:
                unmatched[_marks(known[id])] -= 1
                ids.append(id)
        return ids

    def hand_over(self, histories: Iterable["History"]) -> None:
        """Those that have moved to another profile of this home, once that has archived them."""
        others = [
            it.entries
            for it in histories
            if it is not self and it.profile.home == self.profile.home
        ]
        taken = [
            id
            for id, owner in self.elsewhere.items()
            if self._is_of_own_home(owner) and any(id in it for it in others)
        ]
        if moved := self.entries.keys() & taken:
            with warned(self.warnings):
                self.archive.remove_sessions(self.name, moved)

    def in_store(self, db: sqlite3.Connection) -> set[str]:
        find = "SELECT id FROM session WHERE profile = ? AND restored IS NULL"
        return {id for (id,) in db.execute(find, [self.profile.name])}

    def restore(self, db: sqlite3.Connection, wanted: Collection[str]) -> None:
        """Afterwards the ledger has just these of the archive's sessions."""
        rows = db.execute(
            "SELECT id, restored, kept, transcribed IS digest FROM session"
            " WHERE profile = ? AND restored IS NOT NULL",
            [self.profile.name],
        ).fetchall()
        with transaction(db):
            self._drop(db, [id for id, _, kept, _ in rows if id not in wanted and kept is not None])
        current = {
            id for id, restored, _, is_read in rows if is_read and restored == self._digest(id)
        }
        current |= {id for id, _, kept, _ in rows if kept is None}  # newer than the archive's copy
        due = [id for id in wanted if id not in current]
        with warned(self.warnings):
            for start in range(0, len(due), _A_WRITE):
                found = self.archive.sessions(self.name, due[start : start + _A_WRITE])
                with transaction(db):
                    for kept in found:
                        self._restore_one(db, kept)
                    note_change(db)

    def _restore_one(self, db: sqlite3.Connection, kept: Kept) -> None:
        ref = SessionRef(self.profile.name, kept.entry.id)
        try:
            session, transcript = _decode_body(unpack(kept))
        except msgspec.DecodeError as error:
            self.warnings.append(
                f"Session {ref.id} is damaged in {self.archive.path}, and is left out: {error}."
            )
            return
        # One that the store has in an earlier state keeps that digest, and so is not read again.
        row = db.execute("SELECT digest FROM session WHERE profile = ? AND id = ?", ref).fetchone()
        session.is_open = False
        key = scanning.record_one(db, ref.profile, session, row[0] if row else 0)
        logged = logged_calls(db, ref)
        reading.save(db, [reading.described(key, ref.profile, session, transcript, logged)])
        db.execute(
            "UPDATE session SET kept = ?1, restored = ?1 WHERE key = ?2", [kept.entry.digest, key]
        )

    def _digest(self, id: str) -> int:
        return self.entries[id].digest if id in self.entries else 0

    def _drop(self, db: sqlite3.Connection, ids: Sequence[str]) -> None:
        if ids:
            scanning.forget(db, self.profile.name, ids)


def keep(db: sqlite3.Connection, histories: Sequence[History], was_read: Container[str]) -> None:
    """For the profiles whose stores were read. What a clone holds too counts once."""
    own = [it for it in histories if it.profile.name in was_read and it.stock is not None]
    for history in own:
        history.save(db)
    for history in own:
        history.hand_over(histories)
    counted: set[tuple[object, ...]] = set()
    pruned: list[tuple[Entry, History]] = []
    for history in histories:
        in_store = history.in_store(db)
        for id, entry in history.entries.items():
            if id in in_store:
                counted.add(_identity(entry))
            elif id not in history.elsewhere:
                pruned.append((entry, history))
    wanted = {history: set[str]() for history in histories}
    for entry, history in sorted(pruned, key=lambda pair: -pair[0].tokens):
        if _identity(entry) not in counted:
            counted.add(_identity(entry))
            wanted[history].add(entry.id)
    for history in own:
        history.restore(db, wanted[history])


def _identity(entry: Entry) -> tuple[object, ...]:
    """Ids can meet by chance, and so can starts that are whole seconds."""
    is_sure = bool((entry.started_at or 0) % 1)
    return entry.id, entry.started_at, None if is_sure else entry.tokens


def _marks(entry: Entry) -> tuple[object, ...]:
    return entry.started_at, entry.last_active, entry.tokens


def _entry_of(session: Session, body: bytes) -> Entry:
    tokens = sum(bill.tokens for bill in (*session.main, *session.side))
    times = session.started_at, session.last_active
    return Entry(session.id, *times, tokens, len(body), 1 + crc32(body))
