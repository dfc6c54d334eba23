"""Whether the guard is guarding in each profile, and what it has stopped."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Literal

import msgspec

from ..errors import LensError
from ..files import read_json
from ..hermes import plugin
from ..hermes.access import is_missing
from ..hermes.config import Config
from ..hermes.connection import connect, explain
from ..hermes.home import Home, Profile, name_among
from ..hermes.recorder_status import activity
from ..hermes.version import release_of
from .book import read_rules
from .rules import Rules

State = Literal["not installed", "not guarding", "idle", "guarding"]

_STOPS_CALLS = 22  # the schema of Hermes 0.19
_LATEST = 200
_STOP = tuple[float, str, str, str, str, float, float]


@dataclass(frozen=True)
class PastStop:
    at: float
    profile: str
    session: str
    job: str
    rule: str
    cap: float
    spent: float


@dataclass
class ProfileGuard:
    profile: str
    state: State = "not installed"
    can: Literal["stop calls", "block tools"] = "stop calls"
    problem: str | None = None  # a sentence, with the way out
    last_call_at: float | None = None


@dataclass
class GuardStatus:
    rules: Rules = field(default_factory=Rules)
    fault: str | None = None  # of the rule file or the store, which all profiles share
    is_unread: bool = False  # the rule file cannot be used
    profiles: list[ProfileGuard] = field(default_factory=list)
    stops: list[PastStop] = field(default_factory=list)  # the latest first
    resumed_at: float = 0

    @property
    def problems(self) -> list[str]:
        said = [f"{it.profile}: {it.problem}" for it in self.profiles if it.problem]
        return said or ([self.fault] if self.fault and self.is_unread else [])


def guard_status(home: Home, profiles: tuple[Profile, ...]) -> GuardStatus:
    status, seen = GuardStatus(), dict[str, float]()
    try:
        status.rules = read_rules(home)
    except LensError as error:
        status.fault, status.is_unread = str(error), True
    status.resumed_at = status.rules.resumed_at
    try:
        seen = _read_store(home, status)
    except LensError as error:
        status.fault = status.fault or str(error)
    names = {profile.name for profile in profiles}
    status.stops = [stop for stop in status.stops if stop.profile in names]
    status.profiles = [_of_profile(it, status, seen.get(it.name)) for it in profiles]
    return status


def guard_states(home: Home, profiles: tuple[Profile, ...]) -> GuardStatus:
    """Of each home that these profiles belong to."""
    status = GuardStatus()
    for name in dict.fromkeys(profile.home for profile in profiles):
        own = tuple(Profile(it.own_name, it.path, it.store) for it in profiles if it.home == name)
        found = guard_status(home.members[name], own)
        status.profiles += (
            replace(it, profile=name_among(name, it.profile)) for it in found.profiles
        )
        status.stops += (replace(it, profile=name_among(name, it.profile)) for it in found.stops)
        if found.fault and not status.is_unread:
            status.fault, status.is_unread = found.fault, found.is_unread
    status.stops.sort(key=lambda stop: -stop.at)
    return status


def _read_store(home: Home, status: GuardStatus) -> dict[str, float]:
    """Gives the time of the last call that it saw in each profile."""
    path = home.root / plugin.DATABASE
    if is_missing(path):
        return {}
    try:
        with closing(connect(path)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master WHERE name = 'guard_stops'").fetchone():
                return {}
            for row in db.execute(f"SELECT * FROM guard_stops ORDER BY at DESC LIMIT {_LATEST}"):
                with suppress(msgspec.ValidationError):
                    status.stops.append(PastStop(*msgspec.convert(row, _STOP)))
            times = "SELECT key, CAST(value AS REAL) FROM guard_state WHERE key GLOB ?"
            resumed = (at for _, at in db.execute(times, ["resumed"]))
            status.resumed_at = max([status.resumed_at, *resumed])
            return {key.removeprefix("seen "): at for key, at in db.execute(times, ["seen *"])}
    except sqlite3.Error as error:
        raise explain(path, error) from error


def _of_profile(profile: Profile, status: GuardStatus, seen: float | None) -> ProfileGuard:
    found = ProfileGuard(profile.name, last_call_at=seen)
    if release_of(profile).schema < _STOPS_CALLS:
        found.can = "block tools"
    if plugin.GUARD not in plugin.parts(profile):
        return found
    found.state, cause = "not guarding", status.fault or _noted_fault(profile)
    if not plugin.is_enabled(Config.read(profile, [])):
        cause = "config.yaml does not enable the plugin. Run `hermes-lens guard install` again."
    state = None if cause else activity(profile, seen, plugin.LINK)
    if state == "not recording":
        cause = "Restart Hermes to load it."
    elif state and not status.rules.rules:
        cause = "It has no rule. `hermes-lens guard try` proposes some."
    elif state:
        found.state = "idle" if state == "idle" else "guarding"
    found.problem = cause and f"The guard is not guarding. {cause}"
    return found


def _noted_fault(profile: Profile) -> str | None:
    """One of the rule file is judged from that file, which may have been mended since."""
    with suppress(LensError):
        note = read_json(plugin.folder(profile) / plugin.GUARD_NOTE)
        if isinstance(note, dict) and note and not str(note.get("cause")).startswith(plugin.RULES):
            return f"Its last check failed, and the call went through: {note.get('cause')}."
    return None
