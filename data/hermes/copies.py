"""Sessions that two profiles hold: through a link to one store, or since one was cloned.

Before 0.19, `hermes profile create --clone-all` copies `state.db`.
"""

import json
import os
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .columns import COUNTER_COLUMNS
from .connection import StoreError, connect, explain
from .home import DEFAULT_PROFILE, Profile

_AMONG = "IN (SELECT value FROM json_each(?))"


@dataclass
class Copies:
    """What one profile holds that is counted under another."""

    owners: dict[str, str] = field(default_factory=dict)  # by session, that other profile
    forked: list[str] = field(default_factory=list)  # those of them that went on in both


class _Held(NamedTuple):
    """A session as one store has it."""

    store: "_Store"
    started_at: object
    source: object
    counted: float  # the sum of its counters, which only grow


def store_owners(profiles: Sequence[Profile]) -> dict[str, Profile]:
    """For each profile whose store is the very file of another, the one that it counts under."""
    first: dict[tuple[int, int], Profile] = {}
    owners = {}
    for profile in sorted(profiles, key=lambda it: os.path.islink(it.store)):  # noqa: PTH114  (a Path raises in a closed folder)
        with suppress(OSError):
            status = profile.store.stat()
            owner = first.setdefault((status.st_dev, status.st_ino), profile)
            if status.st_ino and owner is not profile:  # some network drives give every file 0
                owners[profile.name] = owner
    return owners


def with_own_store(profiles: Sequence[Profile]) -> list[Profile]:
    linked = store_owners(profiles)
    return [profile for profile in profiles if profile.name not in linked]


def counted_under(profiles: Sequence[Profile], name: str | None) -> str | None:
    """The name of the profile whose figures are those of this one."""
    owner = store_owners(profiles).get(name) if name else None
    return owner.name if owner else name


def find_copies(profiles: Sequence[Profile]) -> dict[str, Copies]:
    """By profile. A session counts where it has come furthest, and else in the older profile
    of the home that was named first.

    A store that cannot be read holds nothing, but a locked one is a `StoreError`.
    """
    profiles = [it for it in with_own_store(profiles) if os.path.isfile(it.store)]  # noqa: PTH113
    if len(profiles) < 2:
        return {}
    with ExitStack() as stack:
        stores = [_Store(profile, stack) for profile in profiles]
        ids = [store.ids() for store in stores]
        shared = {id for id, n in Counter(id for own in ids for id in own).items() if n > 1}
        if not shared:
            return {}
        homes = list(dict.fromkeys(profile.home for profile in profiles))
        namesakes: dict[str, list[_Held]] = defaultdict(list)
        for store in sorted(
            stores, key=lambda it: (homes.index(it.profile.home), _age(it.profile))
        ):
            for id, held in store.held(shared):
                namesakes[id].append(held)
        copies: dict[str, Copies] = defaultdict(Copies)
        for id in sorted(namesakes):
            for copy, original in _copies_among(id, namesakes[id]):
                found = copies[copy.store.profile.name]
                found.owners[id] = original.store.profile.name
                if copy.counted < original.counted and copy.store.went_on(id, original.store):
                    found.forked.append(id)
        return dict(copies)


def sessions_in(profile: Profile) -> set[str] | None:
    """None where its store cannot be opened. While it is locked, it is not known to hold any."""
    with suppress(StoreError), ExitStack() as stack:
        store = _Store(profile, stack)
        return store.ids() if store.is_open else None
    return set()


def _copies_among(id: str, namesakes: list[_Held]) -> Iterator[tuple[_Held, _Held]]:
    originals: list[_Held] = []
    for held in sorted(namesakes, key=lambda held: -held.counted):
        if original := next((it for it in originals if _is_same(id, it, held)), None):
            yield held, original
        else:
            originals.append(held)


def _is_same(id: str, one: _Held, other: _Held) -> bool:
    """Ids can meet by chance: a cloned job runs in both profiles in the same second."""
    if (one.started_at, one.source) != (other.started_at, other.source):
        return False
    if isinstance(one.started_at, float) and one.started_at % 1:
        return True  # to the microsecond
    openings = one.store.opening(id), other.store.opening(id)
    if not any(openings):
        return one.counted == other.counted
    return all(first == second for first, second in zip(*openings, strict=False))


def _age(profile: Profile) -> tuple[bool, float]:
    """Sorts an original before its clone. A copy keeps every time of a file but its `ctime`."""
    times = []
    with suppress(OSError), os.scandir(profile.path) as entries:
        for entry in entries:
            with suppress(OSError):
                times.append(entry.stat(follow_symlinks=False).st_ctime)
    return profile.own_name != DEFAULT_PROFILE, min(times, default=0)


class _Store:
    """Plain SQL, since the first screen asks too."""

    def __init__(self, profile: Profile, stack: ExitStack) -> None:
        self.profile = profile
        self._db: sqlite3.Connection | None = None
        try:
            self._db = stack.enter_context(closing(connect(profile.store)))
        except StoreError as error:
            if error.is_lock:
                raise

    @property
    def is_open(self) -> bool:
        return self._db is not None

    def ids(self) -> set[str]:
        rows = self._run("SELECT json_group_array(id) FROM sessions WHERE typeof(id) = 'text'")
        return set(json.loads(rows[0][0])) if rows else set()

    def held(self, ids: Collection[str]) -> Iterator[tuple[str, _Held]]:
        present = {row[0] for row in self._run("SELECT name FROM pragma_table_info('sessions')")}
        known = ", ".join(name if name in present else "NULL" for name in ("started_at", "source"))
        counters = [f"ifnull({name}, 0)" for name in COUNTER_COLUMNS.values() if name in present]
        find = f"SELECT id, {known}, {' + '.join(['0', *counters])} FROM sessions WHERE id {_AMONG}"
        for id, started_at, source, counted in self._run(find, json.dumps(list(ids))):
            yield id, _Held(self, started_at, source, counted or 0)

    def opening(self, id: str) -> list[Any]:
        """Its first question and answer."""
        find = "SELECT role, CAST(content AS BLOB) FROM messages WHERE session_id = ?"
        return self._run(f"{find} ORDER BY rowid LIMIT 2", id)

    def went_on(self, id: str, other: "_Store") -> bool:
        """Whether this store's last answer is one that the other lacks."""
        answers = "FROM messages WHERE session_id = ? AND role = 'assistant'"
        cells = "timestamp, CAST(content AS BLOB)"
        last = self._run(f"SELECT {cells} {answers} ORDER BY rowid DESC LIMIT 1", id)
        like = f"SELECT 1 {answers} AND ({cells}) IS (?, ?)"
        return bool(last) and not other._run(like, id, *last[0])

    def _run(self, sql: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(sql, values).fetchall() if self._db else []
        except sqlite3.Error as error:
            if (explained := explain(self.profile.store, error)).is_lock:
                raise explained from error
            return []
