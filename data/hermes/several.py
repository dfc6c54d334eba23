"""Several homes, looked at as one. Each profile's name begins with its home's: `vps/default`."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import LensError, NeedsOneHome
from .access import is_missing
from .home import IN_EVERY_HOME, Home, Profile, find_home, is_chosen, name_among
from .places import Absent, Place, distinct, look_at, named


class Homes(Home):
    """It has no root and no folder among our files, so whatever needs one is refused."""

    places: Mapping[str, Path]  # by name, those that cannot be read too
    absent: Mapping[str, Absent]
    _members: Mapping[str, Home]

    def __init__(self, places: Mapping[str, Path], found: Mapping[Path, Home | Absent]) -> None:
        seen = {name: found[path] for name, path in places.items()}
        members = {name: it for name, it in seen.items() if isinstance(it, Home)}
        absent = {name: it for name, it in seen.items() if isinstance(it, Absent)}
        faults = [f"The home {name} cannot be read: {it.why}" for name, it in absent.items()]
        vars(self).update(  # a Home is frozen
            places=places,
            absent=absent,
            _members=members,
            profiles=tuple(
                replace(profile, name=name_among(name, profile.name), home=name)
                for name, home in members.items()
                for profile in home.profiles
            ),
            is_whole=True,
            faults=(*faults, *(fault for home in members.values() for fault in home.faults)),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Homes) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.profiles)

    def __repr__(self) -> str:
        return f"Homes({dict(self.places)!r})"

    @property
    def members(self) -> Mapping[str, Home]:
        return self._members

    @property
    def is_several(self) -> bool:
        return True

    @property
    def root(self) -> Path:
        raise self._refusal()

    @property
    def key(self) -> str:
        raise self._refusal()

    @property
    def cache_key(self) -> str:
        """It stays the same while a home is away, so that the others are not indexed again."""
        places = ascii(sorted((name, str(path)) for name, path in self.places.items()))
        return f"homes-{hashlib.sha256(places.encode()).hexdigest()[:16]}"

    def path_of(self, member: str) -> Path:
        return self.places[member]

    def require_one(self) -> None:
        raise self._refusal()

    def _refusal(self) -> NeedsOneHome:
        return NeedsOneHome.among(self.places)

    def again(self) -> Home:
        """With all of them gone, it stays as it was, and each store says why it cannot be read."""
        now = Homes(self.places, look_at(self.places.values()))
        return now if now.members else self

    def profile(self, name: str) -> Profile:
        if found := next((it for it in self.profiles if it.name == name), None):
            return found
        if len(namesakes := self.select(name)) > 1:
            names = ", ".join(profile.name for profile in namesakes)
            raise LensError(f"Several homes have a profile of that name. Choose one of: {names}.")
        return namesakes[0]

    def select(self, name: str | None) -> tuple[Profile, ...]:
        chosen = None if name is None else self.choice(name)
        return tuple(profile for profile in self.profiles if is_chosen(profile.name, chosen))

    def choice(self, name: str) -> str:
        """`vps/work` is one profile, and `work` is the one of that name in every home."""
        if any(profile.name == name for profile in self.profiles):
            return name
        own = name.removeprefix(IN_EVERY_HOME)
        namesakes = [profile.name for profile in self.profiles if profile.own_name == own]
        if not namesakes:
            known = ", ".join(profile.name for profile in self.profiles)
            absent = f"No profile is named {own!r} in these homes. Choose one of: {known}."
            raise LensError(" ".join([absent, *self.faults]))
        is_only = len(namesakes) == 1 and not self.absent and own == name
        return namesakes[0] if is_only else IN_EVERY_HOME + own


def find_homes(places: Sequence[Place]) -> Home:
    """One home, where they all come to that. It is an error only if none can be read."""
    if len(places) < 2:
        return find_home(places[0].path if places else None)
    first = {place.path: place for place in reversed(places)}
    found = look_at(dict.fromkeys(place.path for place in places))
    if len(kept := distinct(found)) == 1 and isinstance(only := found[kept[0]], Home):
        return only
    kept.sort(key=lambda path: _like_a_copy(found[path]))  # a shared session counts in the first
    homes = Homes(named(first[path] for path in kept), found)
    if not homes.members:
        raise LensError(" ".join(["None of the homes can be read.", *homes.faults]))
    return homes


def _like_a_copy(found: Home | Absent) -> tuple[bool, bool]:
    """Most of all a store that is named by itself, and then a folder with no config."""
    if isinstance(found, Absent):
        return False, False
    return not found.is_whole, is_missing(found.profiles[0].path / "config.yaml")
