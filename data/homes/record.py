"""`home.json`: which home, and which profiles, one of our folders belongs to."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .. import paths
from ..errors import LensError
from ..files import read_record, write_record
from ..hermes.home import DEFAULT_PROFILE, Home, Profile, find_home
from ..hermes.identity import Identity, identify

_FILE = "home.json"
ROOT = "."


class Location(Struct, kw_only=True):
    """One profile through its life. A later profile of the same name is another place."""

    id: str
    name: str
    folder: str  # relative to the home
    first_folder: str
    identity: Identity = Identity()
    is_gone: bool = False


class Record(Struct, kw_only=True):
    format: Literal[1] = 1
    root: str
    places: list[Location] = []

    @property
    def identity(self) -> Identity:
        return next((place.identity for place in self.places if place.folder == ROOT), Identity())


def record_file(folder: Path) -> Path:
    return folder / _FILE


def record_in(folder: Path) -> Record | None:
    """A damaged one counts as none: it holds nothing that the user made."""
    with suppress(LensError):
        return read_record(record_file(folder), Record)
    return None


def sole_profile(home: Home, profile: str | None) -> str | None:
    """The profile that `--profile` or `--home` keeps to, or None for the whole home."""
    if profile is None and not home.is_whole and len(home.profiles) == 1:
        return home.profiles[0].name
    return profile


def folder_of(store: str | Path) -> str:
    """The folder of a store's profile, relative to its home, wherever that home was."""
    folder = Path(store).parent
    return f"profiles/{folder.name}" if folder.parent.name == "profiles" else ROOT


def remember(home: Home) -> None:
    """Note what the home is like now. It is for whoever writes into our folder for that home."""
    folder = paths.home_dir(home.key)
    record = record_in(folder) or Record(root="")
    record.root = str(home.root)
    record.places = places_now(home.root, record.places)
    for place in record.places:
        if not place.is_gone:
            place.identity = identify(home.root / place.folder, place.identity)
    write_record(record_file(folder), record)


def places_now(root: Path, known: list[Location]) -> list[Location]:
    """The known places under today's names, and then the new ones."""
    unclaimed = {folder_of(profile.store): profile.name for profile in _profiles(root)}
    found: dict[str, Location] = {}
    tests: list[Callable[[Location, str], bool]] = [
        lambda place, folder: place.folder == folder == ROOT,
        lambda place, folder: place.folder == folder and place.identity.is_itself(root / folder),
        lambda place, folder: place.identity.is_itself(root / folder),
        lambda place, folder: place.folder == folder and place.identity.could_be(root / folder),
    ]
    for fits in tests:
        for place in (place for place in reversed(known) if place.id not in found):
            if folder := next((folder for folder in unclaimed if fits(place, folder)), None):
                name = unclaimed.pop(folder)
                found[place.id] = replace(place, name=name, folder=folder, is_gone=False)
    return [
        *(found.get(place.id) or replace(place, is_gone=True) for place in known),
        *(
            Location(id=os.urandom(4).hex(), name=name, folder=folder, first_folder=folder)
            for folder, name in unclaimed.items()
        ),
    ]


def _profiles(root: Path) -> tuple[Profile, ...]:
    """All of them, although `--home` may have named one."""
    try:
        return find_home(root).profiles
    except LensError:  # a folder that holds only a store of another name
        return (Profile.at(DEFAULT_PROFILE, root),)
