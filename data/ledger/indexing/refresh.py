"""Bringing the ledger up to date. Each step commits as it goes, so a killed refresh resumes."""

import sqlite3
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence, Set
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ...archive.archive import Archive
from ...display import plain
from ...hermes.access import is_missing, size_of_file
from ...hermes.connection import StoreError, status_of
from ...hermes.copies import Copies, find_copies, store_owners
from ...hermes.cron import read_jobs
from ...hermes.home import Home, Profile
from ...hermes.recordings import Recordings
from ...homes.relocating import follow
from ...replay import vocabulary
from ...replay.counting import Counting
from ...replay.rules import rules_in_force
from ...settings import Settings
from ..database import is_built, opened, recall, remember, transaction
from ..ledger import Ledger
from ..overlap import COPIES, known_copies
from ..replays import HOMES, Context, HomePrices, Replayed
from ..views import Progress, StoreState
from . import deriving, evidence, first_seen, listing, logged, reading, scanning
from .archiving import make_ready
from .building import build
from .history import History, keep
from .projects import assign_projects
from .stamp import kept_part
from .workers import Workers, batches

# Counting every token of a larger store would take minutes, so its texts are sampled.
SAMPLED_ABOVE = 64_000_000
READING, REPLAYING = "Reading sessions", "Replaying calls"


def counting_for(profile: Profile, warnings: list[str]) -> Counting:
    path = vocabulary.location() if vocabulary.is_installed() else None
    if path and (fault := vocabulary.fault()):
        warnings.append(
            f"{fault} Run `hermes-lens tokenizer install`; until then sizes are estimated."
        )
        path = None
    return Counting(path, _store_size(profile) > SAMPLED_ABOVE)


def _store_size(profile: Profile) -> int:
    return size_of_file(profile.store) or 0


class Mode(NamedTuple):
    progress: Callable[[Progress], None] = lambda _: None
    summarize: Callable[[Replayed], bytes] | None = None
    parallel: bool = False
    watched: bool = False  # the ledger is shown while it is built, so it gets its totals first
    turns_only: bool = False  # look just at sessions with new messages, and leave the rest due


class _Scanned(NamedTuple):
    counting: Counting
    unrecorded: Set[str]
    # Records those sessions, while the first of them are transcribed. Gives each batch's keys.
    recording: Iterator[Sequence[int]]


class Refresh:
    def __init__(self, path: Path, home: Home, settings: Settings, mode: Mode) -> None:
        self._path, self._home, self._settings, self._mode = path, home, settings, mode
        self._states = {profile.name: StoreState() for profile in home.profiles}
        self._linked = store_owners(home.profiles)
        self._states |= {name: self._states[owner.name] for name, owner in self._linked.items()}
        self._is_unsure = False  # of the copies, since a store was locked
        self._archives = {
            name: Archive(member, settings.keep_history) for name, member in home.members.items()
        }
        self._histories = {
            profile.name: History(
                self._archives[profile.home], profile, self._states[profile.name].warnings
            )
            for profile in home.profiles
            if profile.name not in self._linked
        }

    def run(self, stamp: int | None) -> None:
        kept_before = kept_part(self._home)
        with opened(self._path) as db, Workers(self._mode.parallel) as workers, ExitStack() as kept:
            self._prepare(db, workers)
            # Or an archive might be that of another home.
            follow(self._home, self._warnings_of(self._home.profiles[0].home))
            for home, archive in self._archives.items():
                make_ready(archive, self._warnings_of(home))
            scans = self._scan_all(db, workers, kept)
            with transaction(db):
                for home, archive in self._archives.items():
                    warnings = self._warnings_of(home)
                    listing.take_up_prices(db, archive, self._settings, warnings, home)
            if self._mode.watched:
                self._give_totals(db)
            for profile in list(scans):
                with self._reading(db, profile):
                    self._transcribe(db, profile, scans.pop(profile), workers)
            workers.prepare(deriving.warm_up)
            if not self._mode.turns_only:
                was_read = [name for name, state in self._states.items() if not state.error]
                keep(db, list(self._histories.values()), was_read)
                self._archive_shared(was_read)
            self._histories.clear()  # each holds an entry for every session
            with transaction(db):
                self._name_projects(db)
            self._derive(db, workers)
            for home, archive in self._archives.items():
                listing.archive_listings(db, archive, self._warnings_of(home), home)
            if not self._mode.turns_only:
                if stamp:  # what this refresh has archived is no reason for another
                    stamp += kept_part(self._home) - kept_before
                with transaction(db):
                    self._finish(db, stamp)

    def _warnings_of(self, home: str) -> list[str]:
        """What is said of a whole home stands with its first profile."""
        first = next(profile for profile in self._home.profiles if profile.home == home)
        return self._states[first.name].warnings

    def _archive_shared(self, was_read: Collection[str]) -> None:
        """A session that two homes hold is in this ledger once, and belongs in both archives.

        So the home that it does not count under is also read as if it were opened alone.
        """
        sharing = {
            history.profile.home
            for name, history in self._histories.items()
            if name in was_read and history.archive.is_on and history.shares_with_other_home
        }
        for home in sharing:
            alone = Ledger(self._home.members[home], self._settings)
            alone.refresh(self._mode.progress, self._mode.parallel)

    def derive_only(self) -> None:
        """For a home that has not moved: the facts and summaries that are missing or outdated."""
        with opened(self._path) as db, Workers(self._mode.parallel) as workers:
            self._derive(db, workers)

    def _finish(self, db: sqlite3.Connection, stamp: int | None) -> None:
        self._remember_states(db)
        passing = self._is_unsure or any(state.is_locked for state in self._states.values())
        remember(db, "stamp", 0 if passing else stamp or 0)

    def _prepare(self, db: sqlite3.Connection, workers: Workers) -> None:
        if not is_built(db):
            if not self._mode.watched:  # else the explorer is starting, and needs the other core
                largest = max(self._home.profiles, key=_store_size)
                workers.start(partial(reading.warm_up, counting_for(largest, [])))
            build(db, self._path)
        db.execute("PRAGMA cache_size = -16000")
        db.execute("PRAGMA wal_autocheckpoint = 6000")  # pages; each checkpoint waits for the disk
        with transaction(db):
            remember(db, "stamp", 0)
            remember(db, HOMES, {it.name: it.home for it in self._home.profiles if it.home})
            for (name,) in db.execute("SELECT DISTINCT profile FROM session").fetchall():
                if name not in self._states or name in self._linked:
                    self._forget_profile(db, name)

    def _scan_all(
        self, db: sqlite3.Connection, workers: Workers, kept: ExitStack
    ) -> dict[Profile, _Scanned]:
        scans, copies = {}, self._copies(db)
        for name, history in self._histories.items():
            history.elsewhere = dict(copies.get(name, Copies()).owners)
        for profile in self._home.profiles:
            if profile.name in self._linked:
                continue
            with self._reading(db, profile):
                status_of(profile.store)  # a closed profile is named by its store
                state = self._states[profile.name]
                recordings = kept.enter_context(Recordings(profile, state.warnings))
                state.has_recordings = bool(recordings.marks)
                scans[profile] = self._scan(db, profile, recordings, workers)
        return scans

    def _copies(self, db: sqlite3.Connection) -> dict[str, Copies]:
        """Only a whole refresh moves a session from one profile to another."""
        if not self._mode.turns_only:
            try:
                found = find_copies(self._home.profiles)
            except StoreError:
                self._is_unsure = True
            else:
                with transaction(db):
                    remember(db, COPIES, found)
                return found
        return known_copies(db)

    def _scan(
        self,
        db: sqlite3.Connection,
        profile: Profile,
        recordings: Recordings,
        workers: Workers,
    ) -> _Scanned:
        warnings, archive = self._states[profile.name].warnings, self._archives[profile.home]
        counting = counting_for(profile, warnings) if _store_size(profile) else Counting()
        counting = counting._replace(rules=rules_in_force(archive.home, warnings))
        after = scanning.last_seen(db, profile) if self._mode.turns_only else None
        scan = scanning.Scan(profile, recordings, counting, after)
        if scan.damage:
            self._states[profile.name].damage = str(scan.damage)
            warnings.append(f"{scan.damage} Only what could be read is shown.")
        history = self._histories[profile.name]
        if scan.is_whole:
            self._settle_with_other_homes(history, scan)
        unread = set(history.elsewhere)
        if scan.is_whole:
            with transaction(db):
                history.drop_forgotten(db)
            unread |= history.better_known(scan)
        changed, gone = scanning.changes(db, scan, unread)
        workers.expect(len(changed), partial(reading.warm_up, counting))
        configs = first_seen.configs_of(archive, scan, changed, warnings)
        recording = scanning.record(db, scan, changed, configs, history.relink)
        if self._mode.watched:
            deque(recording, 0)
            changed = {}
        with transaction(db):
            if gone:
                history.retire(db, gone)
            logged.read_log(db, archive, profile, warnings)
            if scan.is_whole:
                contexts = recall(db, "contexts", dict[str, Context], {})
                servers, jobs = first_seen.names_ever(archive, profile, warnings)
                remember(db, f"job names of {profile.name}", jobs)
                contexts[profile.name] = evidence.read_context(
                    db, scan, counting, workers, history, servers
                )
                remember(db, "contexts", contexts)
        return _Scanned(counting, changed.keys(), recording)

    def _settle_with_other_homes(self, history: History, scan: scanning.Scan) -> None:
        comes_first = False
        for other in self._histories.values():
            comes_first = comes_first or other is history
            if other.profile.home != history.profile.home:
                history.settle_with(other, scan, comes_first)

    def _give_totals(self, db: sqlite3.Connection) -> None:
        with transaction(db):
            self._name_projects(db)
            scanning.give_totals(db, HomePrices(db, self._settings.prices, look_up=False))
            self._remember_states(db)

    def _remember_states(self, db: sqlite3.Connection) -> None:
        for state in self._states.values():  # they name paths, which need not be UTF-8
            state.error = state.error and plain(state.error)
            state.damage = state.damage and plain(state.damage)
            state.warnings[:] = map(plain, state.warnings)
        remember(db, "stores", self._states)

    def _name_projects(self, db: sqlite3.Connection) -> None:
        jobs: dict[tuple[str, str], str] = {}
        for profile in sorted(self._home.profiles, key=lambda it: it.name not in self._linked):
            names = recall(db, f"job names of {profile.name}", dict[str, str], {})  # removed too
            names |= {job.id: job.name for job in read_jobs(profile, [])}
            owner = self._linked.get(profile.name, profile)
            jobs |= {(owner.name, id): name for id, name in names.items()}
        assign_projects(db, self._settings.projects, jobs)

    def _transcribe(
        self, db: sqlite3.Connection, profile: Profile, scanned: _Scanned, workers: Workers
    ) -> None:
        counting, unrecorded, recording = scanned
        keys = [key for key, id in reading.untranscribed(db, profile) if id not in unrecorded]
        total, done = len(keys) + len(unrecorded), 0
        workers.expect(total)
        if total:
            self._mode.progress(Progress(READING, 0, total))
        each = chain(recording, batches(keys))
        tasks = (reading.ReadBatch(self._path, profile, counting, batch) for batch in each)
        for transcribed in workers.map(reading.transcribe_batch, tasks):
            with transaction(db):
                reading.save(db, transcribed)
            done += len(transcribed)
            self._mode.progress(Progress(READING, done, total))

    def _derive(self, db: sqlite3.Connection, workers: Workers) -> None:
        prices, done = self._settings.prices, 0
        with transaction(db):
            due = deriving.due_sessions(db, prices)
            if self._mode.summarize:
                due += deriving.unsummarized(db, due, self._mode.summarize)
        workers.expect(len(due) // 2)
        due, later = deriving.witnesses_first(db, due)
        while True:
            total = done + len(due) + len(later)
            tasks = deriving.tasks(db, self._path, prices, self._mode.summarize, due)
            for derived in workers.map(deriving.derive_batch, tasks) if due else ():
                with transaction(db):
                    deriving.save(db, derived)
                done += len(derived.sessions)
                self._mode.progress(Progress(REPLAYING, done, total))
            with transaction(db):
                due, later = deriving.after_learning(db, later), []
            if not due:
                break
            workers.expect(len(due) // 2)
        with transaction(db):
            deriving.finish(db, summarized=self._mode.summarize is not None)

    @contextmanager
    def _reading(self, db: sqlite3.Connection, profile: Profile) -> Iterator[None]:
        """A locked store keeps its last figures. One that is gone or ruined has none."""
        try:
            yield
        except StoreError as error:
            self._leave_out(db, profile, error)
        except OSError as error:  # such as when the profile is deleted while it is read
            if not Path(str(error.filename)).is_relative_to(profile.path):
                raise
            self._leave_out(
                db, profile, StoreError(f"Cannot read {error.filename}: {error.strerror}.")
            )

    def _leave_out(self, db: sqlite3.Connection, profile: Profile, error: StoreError) -> None:
        state = self._states[profile.name]
        state.error, state.is_locked = str(error), error.is_lock
        state.is_missing = is_missing(profile.store)
        if not error.is_lock:
            with transaction(db):
                self._forget_profile(db, profile.name)

    @staticmethod
    def _forget_profile(db: sqlite3.Connection, name: str) -> None:
        if ids := [id for (id,) in db.execute("SELECT id FROM session WHERE profile = ?", [name])]:
            scanning.forget(db, name, ids)
