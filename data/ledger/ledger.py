"""The ledger of one home, or of several: all that commands and screens ask about spend."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Literal, TypeVar

from .. import paths
from ..errors import LensError
from ..hermes.access import closed_folders, size_of_file
from ..hermes.copies import counted_under
from ..hermes.home import Home, is_chosen, may_span_homes
from ..hermes.places import Place, named
from ..replay import categories
from ..replay.misfit import Misfit
from ..settings import Settings
from . import overlap, queries, versions
from .database import VERSION, Damaged, Deleted, digest, discard, is_built, opened, recall
from .homes import home_states, without_store
from .indexing.building import ALONE
from .indexing.stamp import stamp_of
from .measure import Measure
from .selecting import Select
from .summaries import Summarize as Summarize
from .summaries import is_outdated
from .views import (
    Dimension,
    FixedCost,
    Gap,
    HomeState,
    JobRow,
    MessageRow,
    MessageText,
    Progress,
    Row,
    Scope,
    SessionDetail,
    SessionRef,
    SessionRow,
    SessionSort,
    StoreState,
    Totals,
    UseRow,
)

if TYPE_CHECKING:
    from .replays import Replayed

T = TypeVar("T")
R = TypeVar("R", bound=Row)

# Above this, indexing takes long enough to be worth other processes.
LARGE_HOME = 32_000_000
_MOST_WARNINGS = 10
_MOST_BUILDS = 5  # of a cache that is deleted each time
_MOST_REPLAYS = 150  # for one list of messages


def _part_of(home: Home) -> str:
    """`--home` can name one store or profile of a home, and that gets a ledger of its own."""
    if home.is_several:
        return "all"
    store = home.profiles[0].store
    is_alone = not home.is_whole and store == home.root / "state.db"
    return f"{digest(os.fsencode(store), 4):08x}{ALONE if is_alone else ''}"


class Ledger:
    """Cheap to make, and safe to ask from any thread. The replay's modules load on first use."""

    def __init__(self, home: Home, settings: Settings) -> None:
        self.home, self.settings = home, settings
        self.path = paths.cache_dir() / home.cache_key / f"ledger-{VERSION}-{_part_of(home)}.db"
        self.indexed_elsewhere = False  # by a follower's process, which shows its progress
        self._notes: list[str] = []
        self._summarize: Summarize | None = None  # a rebuilt ledger needs its summaries again

    @property
    def is_large(self) -> bool:
        return sum(size_of_file(profile.store) or 0 for profile in self.home.profiles) > LARGE_HOME

    def generation(self) -> int:
        """Moves whenever the figures do. 0 until there are any."""
        return self._recall("generation", int, 0)

    def summarized(self) -> int:
        """The generation at which every session last had its summary; 0 if never."""
        return self._recall("summarized", int, 0)

    def has_summaries(self, summarize: Summarize) -> bool:
        """Whether every session has the summary that this would make of it."""
        if self.summarized() != self.generation():
            return False
        return self._peek(lambda db: not is_outdated(db, summarize), False)

    def is_empty(self) -> bool:
        return not self.readings()

    def readings(self) -> dict[str, StoreState]:
        """How the last reading of each profile went. Unlike `stores`, it never starts one."""
        return self._recall("stores", dict[str, StoreState], {})

    def follow_profiles(self) -> bool:
        """Take up the profiles that the home has now. True if those are the ones last read."""
        self.home = self.home.again()
        return self.readings().keys() == {profile.name for profile in self.home.profiles}

    def refresh(
        self,
        progress: Callable[[Progress], None] = lambda _: None,
        parallel: bool = True,
        summarize: Summarize | None = None,
        watched: bool = False,
    ) -> None:
        """Catch up with the home. Costs a few file look-ups when nothing has moved."""
        self._summarize = summarize or self._summarize
        for _ in range(_MOST_BUILDS):
            with suppress(Deleted):
                if not self._is_current(summarize):
                    self._refresh(progress, parallel, summarize, watched)
                if not self.is_empty():
                    return
        raise Deleted.at(self.path)

    def _refresh(
        self,
        progress: Callable[[Progress], None],
        parallel: bool,
        summarize: Summarize | None,
        watched: bool,
    ) -> None:
        from .indexing.refresh import Mode, Refresh

        with self._writing(progress):
            if self._is_current(summarize):  # another copy has done the work meanwhile
                return
            if not size_of_file(self.path):
                discard(self.path)  # sidecars that outlived their file
            home = self.home
            stamp = stamp_of(home, self.settings)
            mode = Mode(progress, summarize, parallel and self.is_large, watched)
            try:
                if self._has_read_home():
                    Refresh(self.path, home, self.settings, mode).derive_only()
                else:
                    Refresh(self.path, home, self.settings, mode).run(stamp)
            except Damaged as error:
                self._discard(error)
                Refresh(self.path, home, self.settings, mode).run(stamp)

    def take_new_turns(self) -> None:
        """A fraction of a refresh's work. Other changes, such as rewinds, wait for the next."""
        if self.is_empty() or self._is_current(None):
            return
        from .indexing.refresh import Mode, Refresh

        with suppress(Damaged, Deleted), self._writing(lambda _: None):  # a refresh rebuilds it
            if self.follow_profiles():
                Refresh(self.path, self.home, self.settings, Mode(turns_only=True)).run(None)

    @contextmanager
    def _writing(self, progress: Callable[[Progress], None]) -> Iterator[None]:
        """Only one process at a time writes a ledger."""
        from filelock import FileLock, Timeout

        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock = FileLock(self.path.with_suffix(".lock"))
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                progress(Progress("Waiting for another hermes-lens", 0, 1))
                lock.acquire()
        except FileNotFoundError as error:
            raise Deleted.at(self.path) from error
        except OSError as error:
            raise LensError(
                f"Cannot write our cache in {self.path.parent}: {error.strerror}."
                " HERMES_LENS_DIR moves it."
            ) from error
        try:
            yield
        finally:
            lock.release()

    def ask(self, query: Callable[[sqlite3.Connection], T]) -> T:
        """Run a query on one consistent state of the ledger, rebuilding it if need be."""
        if self.is_empty():
            self.refresh(parallel=False, summarize=self._summarize)
        try:
            return self._ask(query)
        except (Damaged, Deleted) as error:
            if isinstance(error, Damaged):
                with self._writing(lambda _: None):
                    self._discard(error)
            if self.indexed_elsewhere:
                raise LensError(f"{error} It is being rebuilt.") from error
            self.refresh(summarize=self._summarize)
            return self._ask(query)

    def stores(self, profile: str | None = None) -> dict[str, StoreState]:
        states = self.ask(lambda db: recall(db, "stores", dict[str, StoreState], {}))
        return {name: state for name, state in states.items() if is_chosen(name, profile)}

    def homes(self) -> list[HomeState]:
        return home_states(self.home, self.stores()) if self.home.is_several else []

    def require_readable(self, profile: str | None = None) -> None:
        """An error, never zeros, when no store could be read."""
        states = self.stores(profile).values()
        if not states:
            self.home.select(profile)  # it names a profile that has gone
            raise LensError(f"The profile {profile} has not been read yet.")
        if all(state.error for state in states):
            absent = self.home.faults if self.home.is_several and may_span_homes(profile) else ()
            raise LensError(" ".join([*(state.error or "" for state in states), *absent]))

    def unread(self, profile: str | None = None) -> list[str]:
        """Why the totals may be too low: each store that was not read whole and up to date."""
        causes = [*self.home.faults, *self._without_store()] if may_span_homes(profile) else []
        for state in self.stores(profile).values():
            if (cause := state.error or state.damage) and not state.is_missing:
                causes.append(cause)
        return list(dict.fromkeys(causes))

    def _without_store(self) -> Iterable[str]:
        return without_store(self.home, self.stores()) if self.home.is_several else ()

    def warnings(self, profile: str | None = None) -> list[str]:
        warnings = closed_folders(self.home, profile)
        if may_span_homes(profile):
            warnings += (f"{cause} It is left out." for cause in self._without_store())
        for state in self.stores(profile).values():
            warnings += state.warnings
            if state.error and not state.is_missing:
                left = "Its figures may be out of date." if state.is_locked else "It is left out."
                warnings.append(f"{state.error} {left}")
        if profile:  # its figures are not those of its store, which the whole home's are
            warnings += self.ask(lambda db: list(overlap.counted_once(db, self.home, profile)))
        owner = counted_under(self.home.profiles, profile)
        dirty = self.ask(lambda db: [*overlap.forks(db, owner), *queries.dirty_sessions(db, owner)])
        warnings += dirty[:_MOST_WARNINGS]
        if len(dirty) > _MOST_WARNINGS:
            warnings.append(f"{len(dirty) - _MOST_WARNINGS:,} more sessions have such problems.")
        return list(dict.fromkeys(self._notes + warnings))

    def totals(self, scope: Scope) -> Totals:
        return self._with_recorded(scope, lambda db, part: [queries.totals(db, part)])[0]

    def measure(self, scope: Scope) -> Measure:
        """The one that covers the scope. It ranks the lists, unless another is asked for."""
        return self.ask(lambda db: queries.measure_in(db, scope))

    def group(self, scope: Scope, by: Dimension, measure: Measure | None = None) -> list[Row]:
        """Rows that sum to the totals: days in order, all else ranked."""
        if by == "home" and not self.home.is_several:
            return self._with_recorded(scope, self._as_one_row)
        return self._with_recorded(scope, lambda db, part: queries.group(db, part, by, measure))

    def _as_one_row(self, db: sqlite3.Connection, scope: Scope) -> list[Row]:
        (name,) = named([Place(self.home.root)])
        row = Select(scope).whole(db).row(Row, name=name)
        return [row] if row.tokens or row.calls else []

    def misfit(self, scope: Scope, among: Sequence[SessionRef] = ()) -> Misfit:
        """How far the split by category can be trusted."""
        return self.ask(lambda db: queries.misfit(db, scope, among))

    def sessions(
        self, scope: Scope, sort: SessionSort | None = None, limit: int | None = None
    ) -> list[SessionRow]:
        return self.ask(lambda db: queries.sessions(db, scope, sort, limit))

    def tools(self, scope: Scope) -> list[UseRow]:
        return self.ask(lambda db: queries.uses(db, scope, of_skills=False))

    def skills(self, scope: Scope) -> list[UseRow]:
        return self.ask(lambda db: queries.uses(db, scope, of_skills=True))

    def fixed_costs(self, scope: Scope) -> list[FixedCost]:
        return self.ask(lambda db: queries.fixed_costs(db, scope))

    def jobs(self, scope: Scope, warnings: list[str] | None = None) -> list[JobRow]:
        from .jobs import job_rows

        profiles, said = self.home.select(scope.profile), [] if warnings is None else warnings
        return self.ask(lambda db: job_rows(db, scope, profiles, said, self.home.profiles))

    def gaps(self, scope: Scope) -> list[Gap]:
        from .gaps import find_gaps

        return self.ask(lambda db: find_gaps(db, scope, self.home.select(scope.profile)))

    def replay(self, ref: SessionRef) -> "Replayed":
        """A session that indexing has not reached yet is read on the spot."""
        from .replays import replay_one

        return self.ask(
            lambda db: replay_one(db, self.home.profile(ref.profile), ref, self.settings)
        )

    def replays(self, keys: Iterable[int]) -> Iterator["Replayed"]:
        """By the sessions' keys in the ledger, one at a time."""
        with opened(self.path) as db:
            yield from self.replays_in(db, keys)

    def replays_in(self, db: sqlite3.Connection, keys: Iterable[int]) -> Iterator["Replayed"]:
        """For a query given to `ask`, which starts again if a stored one cannot be read."""
        from .replays import Replays

        return Replays(db, self.settings.prices).load(keys)

    def session(self, ref: SessionRef) -> SessionDetail:
        from .itemizing import call_rows, message_rows

        replayed, scope = self.replay(ref), Scope(session=ref)
        apart = (categories.OUTPUT, categories.REASONING, categories.SIDE_TASKS)
        messages = [row for row in message_rows(replayed, scope) if row.category not in apart]
        return SessionDetail(
            session=self.sessions(scope)[0],
            categories=self.group(scope, "category"),
            tasks=self.group(scope, "task"),
            unrecorded=self.totals(replace(scope, unrecorded=True)),
            calls=call_rows(replayed, messages),
            messages=messages,
            children=self.sessions(Scope(profile=ref.profile, parent=ref.id)),
        )

    def messages(
        self,
        scope: Scope,
        order: Literal["cost", "size"] = "cost",
        limit: int = 200,
        measure: Measure | None = None,
    ) -> list[MessageRow]:
        """The dearest or largest messages, from the sessions that hold the most of that."""
        from .itemizing import message_rows

        measure = measure or self.measure(scope)

        def of_leading(db: sqlite3.Connection) -> list[MessageRow]:
            first = measure.sort if order == "cost" else order
            keys = queries.leading(db, scope, first, min(limit, _MOST_REPLAYS))
            return [row for each in self.replays_in(db, keys) for row in message_rows(each, scope)]

        if scope.session:
            rows = list(message_rows(self.replay(scope.session), scope))
        else:
            rows = self.ask(of_leading)
        rows.sort(
            key=lambda row: measure.rank(row) if order == "cost" else (row.chars, row.tokens),
            reverse=True,
        )
        return rows[:limit]

    def read_message(self, row: MessageRow) -> MessageText:
        from ..replay.rules import rules_in_force
        from .texts import archived_message, read_message

        if self.ask(lambda db: queries.is_archived(db, row.session)):
            return archived_message(row)
        profile = self.home.profile(row.session.profile)
        return read_message(profile, row, rules_in_force(self.home.members[profile.home], []))

    def transcript(self, ref: SessionRef) -> dict[int, str]:
        """The opening of each message, by its id."""
        from .texts import previews

        if self.ask(lambda db: queries.is_archived(db, ref)):
            return {}
        return previews(self.home.profile(ref.profile), ref.id)

    def _with_recorded(
        self, scope: Scope, query: Callable[[sqlite3.Connection, Scope], list[R]]
    ) -> list[R]:
        """The query's rows, each told its recorded part. Only a home with recordings pays."""

        def both(db: sqlite3.Connection) -> list[R]:
            stores = recall(db, "stores", dict[str, StoreState], {}).values()
            rows, asked = query(db, scope), any(state.has_recordings for state in stores)
            parts = query(db, replace(scope, recorded=True)) if asked else []
            recorded = {part.name: part.tokens for part in parts}
            for row in rows:
                row.recorded_tokens = recorded.get(row.name, 0)
            return rows

        return self.ask(both)

    def _ask(self, query: Callable[[sqlite3.Connection], T]) -> T:
        with opened(self.path) as db:
            db.execute("BEGIN")
            return query(db)

    def _is_current(self, summarize: Summarize | None) -> bool:
        if not self._has_read_home() or self._recall("replay version", int, 0) != versions.REPLAY:
            return False
        return summarize is None or self.has_summaries(summarize)

    def _has_read_home(self) -> bool:
        """Whether no file of the home has moved since the last refresh that ran to its end."""
        if not self.follow_profiles():
            return False
        return self._recall("stamp", int, 0) == stamp_of(self.home, self.settings)

    def _recall(self, name: str, kind: type[T], default: T) -> T:
        return self._peek(lambda db: recall(db, name, kind, default), default)

    def _peek(self, query: Callable[[sqlite3.Connection], T], default: T) -> T:
        try:
            if not self.path.exists():
                return default
            with opened(self.path) as db:
                return query(db) if is_built(db) else default
        except (LensError, OSError):
            return default  # the refresh that follows says what is wrong

    def _discard(self, error: Damaged) -> None:
        discard(self.path)
        self._notes.append(f"{error} It was rebuilt.")
