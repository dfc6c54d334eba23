"""Bringing the ledger up to date. Each step commits as it goes, so a killed refresh resumes."""

import sqlite3
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from ..hermes.connection import StoreError
from ..hermes.cron import read_jobs
from ..hermes.home import Home, Profile
from ..hermes.recordings import Recordings
from ..replay import vocabulary
from ..replay.counting import Counting
from ..replay.rules import rules_in_force
from ..settings import Settings
from . import deriving, evidence, scanning, tracing
from .database import VERSION, Damaged, is_built, opened, recall, remember, transaction
from .projects import assign_projects
from .replays import Context, Replayed, prices_of
from .views import Progress, StoreState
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
    return Counting(path, profile.store.stat().st_size > SAMPLED_ABOVE)


class Refresh:
    def __init__(
        self,
        path: Path,
        home: Home,
        settings: Settings,
        progress: Callable[[Progress], None],
        summarize: Callable[[Replayed], bytes] | None,
        turns_only: bool = False,
    ) -> None:
        """`turns_only` looks just at the sessions with new messages, and leaves the rest due."""
        self._path, self._home, self._settings, self._progress = path, home, settings, progress
        self._summarize, self._turns_only = summarize, turns_only
        self._states = {profile.name: StoreState() for profile in home.profiles}

    def run(self, stamp: int | None, parallel: bool, watched: bool) -> None:
        """A `watched` ledger is shown while it is built, so it gets its totals first."""
        with opened(self._path) as db, Workers(parallel) as workers:
            self._prepare(db)
            countings = {}
            for profile in self._home.profiles:
                try:
                    state = self._states[profile.name]
                    with Recordings(profile, state.warnings) as recordings:
                        state.has_recordings = bool(recordings.marks)
                        countings[profile] = self._scan(db, profile, recordings, workers)
                except StoreError as error:
                    self._fail(db, profile, error)
            with transaction(db):
                self._name_projects(db)
                if watched:
                    scanning.give_totals(db, prices_of(db, self._settings.prices, look_up=False))
                    remember(db, "stores", self._states)
            for profile, counting in countings.items():
                try:
                    self._trace(db, profile, counting, workers)
                except StoreError as error:
                    self._fail(db, profile, error)
            self._derive(db, workers)
            with transaction(db):
                remember(db, "unsettled", [])
                if not self._turns_only:
                    self._finish(db, stamp)

    def _finish(self, db: sqlite3.Connection, stamp: int | None) -> None:
        if self._summarize:
            remember(db, "summarized", recall(db, "generation", int, 0))
        remember(db, "stores", self._states)
        passing = any(state.is_locked for state in self._states.values())
        remember(db, "stamp", 0 if passing else stamp or 0)

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not is_built(db):
            from .tables import schema  # SQLModel is slow to import

            if db.execute("SELECT 1 FROM sqlite_master").fetchone():
                raise Damaged(f"Our cache in {self._path.parent} is of another version.")
            db.execute("PRAGMA journal_mode = WAL")
            with transaction(db):
                for statement in schema():
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {VERSION}")
        db.execute("PRAGMA cache_size = -32000")
        db.execute("PRAGMA wal_autocheckpoint = 8000")  # pages; each checkpoint waits for the disk
        with transaction(db):
            remember(db, "stamp", 0)
            for (name,) in db.execute("SELECT DISTINCT profile FROM session").fetchall():
                if name not in self._states:
                    self._forget_profile(db, name)
            # An upgrade of genai-prices brings new prices. Its file's time tells, with no import.
            spec = find_spec("genai_prices")
            edition = str(Path(spec.origin).stat().st_mtime if spec and spec.origin else "")
            if recall(db, "price list", str, "") != edition:
                remember(db, "price list", edition)
                remember(db, "list prices", {})

    def _scan(
        self, db: sqlite3.Connection, profile: Profile, recordings: Recordings, workers: Workers
    ) -> Counting:
        warnings = self._states[profile.name].warnings
        counting = counting_for(profile, warnings) if profile.store.is_file() else Counting()
        counting = counting._replace(rules=rules_in_force(self._home, warnings))
        seen = f"last message of {profile.name}"
        after = recall(db, seen, int, 0) if self._turns_only else None
        scan = scanning.Scan(profile, recordings, counting, after)
        if scan.damage:
            warnings.append(f"{scan.damage} Only what could be read is shown.")
        changed, gone = scanning.changes(db, scan)
        workers.expect(len(changed), partial(tracing.warm_up, counting))
        with transaction(db):
            if gone:
                scanning.forget(db, profile.name, gone)
            if changed:
                scanning.record(db, scan, changed)
            evidence.read_log(db, profile, warnings)
            remember(db, seen, scan.last_message)
            if scan.is_whole:
                contexts = recall(db, "contexts", dict[str, Context], {})
                contexts[profile.name] = evidence.read_context(db, scan, counting, warnings)
                remember(db, "contexts", contexts)
        return counting

    def _name_projects(self, db: sqlite3.Connection) -> None:
        jobs = {(p.name, job.id): job.name for p in self._home.profiles for job in read_jobs(p, [])}
        assign_projects(db, self._settings.projects, jobs)

    def _trace(
        self, db: sqlite3.Connection, profile: Profile, counting: Counting, workers: Workers
    ) -> None:
        keys, done = tracing.untraced(db, profile), 0
        workers.expect(len(keys))
        tasks = (tracing.Task(self._path, profile, counting, batch) for batch in batches(keys))
        if keys:
            self._progress(Progress(READING, 0, len(keys)))
        for traced in workers.map(tracing.trace_batch, tasks):
            with transaction(db):
                tracing.save(db, traced)
            self._progress(Progress(READING, done := done + len(traced), len(keys)))

    def _derive(self, db: sqlite3.Connection, workers: Workers) -> None:
        prices, done = self._settings.prices, 0
        with transaction(db):
            due = deriving.due_sessions(db, prices)
            due += deriving.unsummarized(db, due) if self._summarize else []
        workers.expect(len(due) // 2)
        tasks = (
            deriving.Task(self._path, prices, self._summarize, batch) for batch in batches(due)
        )
        for derived in workers.map(deriving.derive_batch, tasks):
            with transaction(db):
                deriving.save(db, derived)
            self._progress(Progress(REPLAYING, done := done + len(derived.sessions), len(due)))

    def _fail(self, db: sqlite3.Connection, profile: Profile, error: StoreError) -> None:
        """A locked store keeps its last figures. One that is gone or ruined has none."""
        state = self._states[profile.name]
        state.error, state.is_locked = str(error), error.is_lock
        state.is_missing = not profile.store.exists()
        if not error.is_lock:
            with transaction(db):
                self._forget_profile(db, profile.name)

    @staticmethod
    def _forget_profile(db: sqlite3.Connection, name: str) -> None:
        if ids := [id for (id,) in db.execute("SELECT id FROM session WHERE profile = ?", [name])]:
            scanning.forget(db, name, ids)
