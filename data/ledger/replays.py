"""Replays from what the ledger holds, with no need for the store."""

import json
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from pathlib import Path

from msgspec import Struct

from ..archive.listing import Listing
from ..errors import LensError
from ..hermes.home import Profile
from ..hermes.records import Configured, MeteredCall, Payment, Session
from ..replay.calibration import Calibration
from ..replay.counting import Counting
from ..replay.facts import fixed_shares
from ..replay.habits import Habits, Sighting
from ..replay.overhead import ToolSet, ToolSets
from ..replay.price_lists import PriceLists
from ..replay.prices import Prices
from ..replay.recorded import metered_calls
from ..replay.replay import Replay
from ..replay.reviews import Nudges, Review, Reviews, reviews_due
from ..replay.spends import Spend, spends_of
from ..replay.transcript import Transcript
from ..settings import Price, Settings
from .database import decode, recall
from .views import SessionRef

# Of the session `n`. Few are, since the log keeps only the last days.
IS_LOGGED = "EXISTS (SELECT 1 FROM logged WHERE logged.profile = n.profile AND session = n.id)"
# What a refresh leaves for `prices_of`. Each home has its own lists: see `of_home`.
LISTINGS, PRICE_FOLDERS, ROUTES = "listings", "price folders", "routes"
HOMES = "homes"  # among several, the home of each profile
_Routes = dict[str, Payment]


class Context(Struct, frozen=True, dict=True):
    """What the facts of a profile's sessions rest on, beside each one's own transcript and fit."""

    revealed: tuple[ToolSet, ...] = ()
    servers_off: frozenset[str] = frozenset()
    nudges: Nudges = Nudges()  # today's
    # From this time on, this Hermes records its reviews.
    reviews_recorded_since: float | None = None
    recorded_tools: dict[str, ToolSet] = {}  # by the recorder's hash of them
    servers_ever: frozenset[str] = frozenset()  # those that some config of the profile has named

    @cached_property
    def tool_sets(self) -> ToolSets:
        """Under today's config, for what is to come."""
        return ToolSets(self.revealed, self.servers_off)

    def tool_sets_under(self, config: Configured) -> ToolSets:
        """Those that a session can have had, whatever the config says today."""
        if config.mcp_servers is None:
            return self._tool_sets(frozenset(), frozenset())
        lacking = self.servers_ever.difference(config.mcp_servers)
        seen = () if config.is_later else self.tool_sets.largest_sizes[1]
        return self._tool_sets(lacking, frozenset(n for n in seen if not config.mcp_servers.get(n)))

    @cached_property
    def _tool_sets(self) -> Callable[[frozenset[str], frozenset[str]], ToolSets]:
        return cache(
            lambda lacking, off: ToolSets([t.without(lacking) for t in self.revealed], off)
        )


class Replayed:
    """A replay, with what its profile and its ancestors add to it."""

    def __init__(
        self,
        key: int,
        ref: SessionRef,
        replay: Replay,
        context: Context,
        counters: Nudges,
        habits: Habits | None = None,
    ) -> None:
        self.key, self.ref, self.replay, self.context = key, ref, replay, context
        self.counters = counters  # toward the next reviews, as the session began
        self.nudges = nudges_of(replay.session)
        self.due, _ = reviews_due(replay.session, replay.transcript, self.nudges, counters)
        self.fixed_shares = fixed_shares(replay, context.tool_sets_under(replay.session.configured))
        self._all_reviews = Reviews(replay, self.due, self.nudges, context.reviews_recorded_since)
        self._reviews = self._all_reviews.unrecorded(habits or {})

    def reviews(self) -> list[Review]:
        """The calls of background reviews that the store lacks."""
        return self._reviews

    def sightings(self) -> list[Sighting]:
        return self._all_reviews.sightings()

    def spends(self) -> list[Spend]:
        return spends_of(self.replay, self.fixed_shares, self._reviews)


def nudges_of(session: Session) -> Nudges:
    return Nudges(session.configured.memory_nudge, session.configured.skill_nudge)


def logged_calls(db: sqlite3.Connection, ref: SessionRef) -> list[MeteredCall]:
    rows = db.execute(
        "SELECT call FROM logged WHERE profile = ? AND session = ? ORDER BY wall_time", ref
    )
    return [decode(call, MeteredCall) for (call,) in rows]


def known_habits(db: sqlite3.Connection) -> dict[str, Habits]:
    """By profile."""
    return recall(db, "review habits", dict[str, Habits], {})


def of_home(name: str, home: str) -> str:
    """The name under which the ledger remembers a value for one of its homes."""
    return f"{name} of {home}" if home else name


def prices_of(
    db: sqlite3.Connection, own: Mapping[str, Price], look_up: bool = True, home: str = ""
) -> Prices:
    stored = recall(db, of_home(PRICE_FOLDERS, home), list[bytes], [])
    lists = PriceLists([Path(os.fsdecode(name)) for name in stored], known_listings(db, home))
    return Prices(own, look_up=look_up, lists=lists, routes=recall(db, ROUTES, _Routes, {}))


def known_listings(db: sqlite3.Connection, home: str = "") -> dict[str, Listing]:
    return recall(db, of_home(LISTINGS, home), dict[str, Listing], {})


class HomePrices:
    """The prices of each profile. One home's lists never price the calls of another."""

    def __init__(
        self, db: sqlite3.Connection, own: Mapping[str, Price], look_up: bool = True
    ) -> None:
        self._homes = recall(db, HOMES, dict[str, str], {})
        names = set(self._homes.values()) | {""}
        self.by_home = {home: prices_of(db, own, look_up, home) for home in names}

    def of(self, profile: str) -> Prices:
        return self.by_home[self._homes.get(profile, "")]


class Replays:
    """Loads sessions by their key in the ledger."""

    def __init__(self, db: sqlite3.Connection, own_prices: Mapping[str, Price]) -> None:
        self._db = db
        self.prices = HomePrices(db, own_prices)
        self.contexts = recall(db, "contexts", dict[str, Context], {})
        self._habits = known_habits(db)
        # Toward the next reviews, as each of these sessions ended.
        self.counters_after: dict[SessionRef, Nudges] = {}

    def load(
        self, keys: Iterable[int], calibrations: Mapping[int, Calibration] | None = None
    ) -> Iterator[Replayed]:
        """In the order given. A session that is not transcribed yet is left out."""
        rows = self._db.execute(
            f"SELECT n.key, profile, calibration, record, transcript, {IS_LOGGED}"
            " FROM json_each(?) wanted CROSS JOIN session n ON n.key = wanted.value"
            " JOIN raw ON raw.key = n.key JOIN transcript ON transcript.key = n.key",
            [json.dumps(list(keys))],
        )
        for key, profile, stored, record, packed, is_logged in rows:
            calibration = (
                calibrations[key]
                if calibrations
                else decode(stored, Calibration)
                if stored
                else Calibration()
            )
            session, transcript = decode(record, Session), decode(packed, Transcript)
            yield self.of(key, profile, session, transcript, calibration, is_logged)

    def of(
        self,
        key: int,
        profile: str,
        session: Session,
        transcript: Transcript,
        calibration: Calibration,
        is_logged: bool = True,
    ) -> Replayed:
        ref, context = SessionRef(profile, session.id), self.contexts.get(profile) or Context()
        logged = logged_calls(self._db, ref) if is_logged else []
        calls = metered_calls(session, logged, context.recorded_tools)
        replay = Replay(session, transcript, calls, calibration, self.prices.of(profile))
        counters = self.counters(profile, session)
        return Replayed(key, ref, replay, context, counters, self._habits.get(profile))

    def children(self) -> Iterator[tuple[str, Session]]:
        """Each session that has a parent, with its profile."""
        find = "SELECT profile, record FROM session JOIN raw USING (key) WHERE parent IS NOT NULL"
        return ((profile, decode(record, Session)) for profile, record in self._db.execute(find))

    def inherited_counters(self, keys: Iterable[int]) -> dict[SessionRef, Nudges]:
        """All of `counters_after` that loading these sessions needs."""
        rows = self._db.execute(
            "SELECT profile, record FROM session JOIN raw USING (key)"
            " WHERE parent IS NOT NULL AND key IN (SELECT value FROM json_each(?))",
            [json.dumps(list(keys))],
        )
        found = {}
        for profile, record in rows.fetchall():
            session = decode(record, Session)
            if session.lineage == "continuation" and session.parent:
                counters = self.counters(profile, session)
                found[SessionRef(profile, session.parent)] = counters
        return found

    def counters(self, profile: str, session: Session, nudges: Nudges | None = None) -> Nudges:
        """Compression starts a new session, but the agent and its counters go on."""
        line: dict[SessionRef, tuple[Session, Transcript]] = {}
        counters = Nudges()
        while session.lineage == "continuation" and session.parent:
            parent = SessionRef(profile, session.parent)
            if parent in self.counters_after:
                counters = self.counters_after[parent]
                break
            row = self._db.execute(
                "SELECT record, transcript FROM session JOIN raw USING (key)"
                " JOIN transcript USING (key) WHERE profile = ? AND id = ?",
                parent,
            ).fetchone()
            if row is None or parent in line:
                break
            session = decode(row[0], Session)
            line[parent] = session, decode(row[1], Transcript)
        for ref, (ancestor, transcript) in reversed(line.items()):
            _, counters = reviews_due(ancestor, transcript, nudges or nudges_of(ancestor), counters)
            self.counters_after[ref] = counters
        return counters


def replay_one(
    db: sqlite3.Connection, profile: Profile, ref: SessionRef, settings: Settings
) -> Replayed:
    find = "SELECT key, record FROM session JOIN raw USING (key) WHERE profile = ? AND id = ?"
    row = db.execute(find, ref).fetchone()
    if row is None:
        raise LensError(f"Session {ref.id} is no longer in {profile.store}.")
    replays = Replays(db, settings.prices)
    if replayed := next(replays.load([row[0]]), None):
        return replayed
    from ..hermes.store import Store
    from .indexing.reading import read_transcripts

    session = decode(row[1], Session)
    with Store(profile.store) as store:
        (transcript,) = read_transcripts(store, [session], Counting())
    return replays.of(row[0], profile.name, session, transcript, Calibration())
