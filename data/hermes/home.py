"""Finding a Hermes home and its profiles."""

import hashlib
import os
import stat
import sys
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError

DEFAULT_PROFILE = "default"
# Among several homes, `*/work` chooses the profile `work` of each.
IN_EVERY_HOME = "*/"
# The price lists that Hermes has downloaded: that of models.dev, and OpenRouter's.
PRICE_FILES = ("models_dev_cache.json", "cache/openrouter_model_metadata.json")
_SIGNS = ("state.db", "config.yaml", "sessions", "memories", "cron", "profiles", "SOUL.md")


class HomeNotFound(LensError):
    """There is no Hermes home in any of the places tried."""


@dataclass(frozen=True)
class Profile:
    """One complete Hermes home: the root, or a folder under `profiles/`."""

    name: str
    path: Path
    store: Path
    home: str = ""  # among several homes, the name of its own; its `name` then begins with that

    @classmethod
    def at(cls, name: str, path: Path) -> "Profile":
        return cls(name, path, path / "state.db")

    @property
    def own_name(self) -> str:
        """What Hermes calls it, and what is kept for its home."""
        return self.name.removeprefix(f"{self.home}/") if self.home else self.name

    def placed(self, name: str) -> str:
        """The name of a job, with that of its home where there are several."""
        return f"{name} ({self.home})" if self.home else name


def name_among(home: str, profile: str) -> str:
    """What a profile of the home of that name is called. A home that is alone has no name."""
    return f"{home}/{profile}" if home else profile


def is_chosen(profile: str, chosen: str | None) -> bool:
    """Whether a profile's name is among those that `Home.choice` has chosen. None chooses all."""
    return chosen in (None, profile, IN_EVERY_HOME + profile.partition("/")[2])


def may_span_homes(chosen: str | None) -> bool:
    return chosen is None or chosen.startswith(IN_EVERY_HOME)


@dataclass(frozen=True)
class Home:
    root: Path
    profiles: tuple[Profile, ...]
    is_whole: bool = False  # false where `--home` named one store or profile
    faults: tuple[str, ...] = ()  # why profiles are left out: their folders cannot be read

    def again(self) -> "Home":
        """With the profiles that it has now."""
        return _whole(self.root) if self.is_whole else self

    @property
    def key(self) -> str:
        """Names this home's folder among our own files."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    @property
    def cache_key(self) -> str:
        """Names its folder in our cache."""
        return self.key

    @property
    def members(self) -> Mapping[str, "Home"]:
        """Each home that can be read, by name, as it is when opened alone: see `Homes`."""
        return {"": self}

    @property
    def is_several(self) -> bool:
        return False

    def require_one(self) -> None:
        """Several homes raise `NeedsOneHome`."""

    def path_of(self, member: str) -> Path:
        """What `--home` takes to open that one alone."""
        return self.root

    def holds(self, path: Path) -> bool:
        """Whether that lies within a home's folder."""
        return any(path.resolve().is_relative_to(home.root) for home in self.members.values())

    @property
    def price_folders(self) -> list[Path]:
        """Where `PRICE_FILES` may be. A profile that is opened alone has the root's too."""
        return list(dict.fromkeys([self.root, *(profile.path for profile in self.profiles)]))

    def profile(self, name: str) -> Profile:
        for profile in self.profiles:
            if profile.name == _spelled(name):
                return profile
        with suppress(OSError, ValueError):  # a link to a profile is another name for it
            if (link := self.root / "profiles" / name).name == name and link.is_symlink():
                for profile in self.profiles:
                    if link.samefile(profile.path):
                        return profile
        known = ", ".join(profile.name for profile in self.profiles)
        absent = f"No profile is named {name!r} in {self.root}. Choose one of: {known}."
        raise LensError(" ".join([absent, *self.faults]))

    def select(self, name: str | None) -> tuple[Profile, ...]:
        """The profile of that name, or all of them for None."""
        return self.profiles if name is None else (self.profile(name),)

    def choice(self, name: str) -> str:
        """What stands in a `Scope` for the name that the user gave."""
        return self.profile(name).name


def find_home(named: Path | None = None) -> Home:
    """The home at `named` (a folder or a store), else the one that Hermes itself would use."""
    places = [named] if named else _usual_places()
    for place in places:
        path = place.expanduser().resolve()
        try:
            if named and path.is_file():
                return _single(path.parent, path)
            if _is_home(path):
                if path.parent.name != "profiles":
                    return _whole(path)
                return _single(path, path / "state.db") if named else _whole(path.parent.parent)
        except OSError as error:
            raise LensError(f"Cannot read {path}: {error.strerror}.") from error
    raise HomeNotFound(
        f"No Hermes home found. Looked in: {', '.join(map(str, places))}.\n"
        "Name one with --home or HERMES_HOME, or look around a generated one with --demo."
    )


def _is_home(path: Path) -> bool:
    """A sign may be a link into a folder that is closed to us."""
    return any((path / sign).is_symlink() or (path / sign).exists() for sign in _SIGNS)


def _usual_places() -> list[Path]:
    if moved := os.environ.get("HERMES_HOME", "").strip():
        return [Path(moved)]
    places = [Path.home() / ".hermes"]
    if sys.platform == "win32":  # 0.13 used ~/.hermes on Windows too
        local = os.environ.get("LOCALAPPDATA", "").strip() or Path.home() / "AppData" / "Local"
        places.insert(0, Path(local) / "hermes")
    return places


def _whole(root: Path) -> Home:
    profiles, seen, faults = [Profile.at(DEFAULT_PROFILE, root)], {root}, list[str]()
    folders = _profile_folders(root / "profiles", faults)
    seen |= {folder.resolve() for folder in folders if not folder.is_symlink()}
    for folder in folders:
        # A link to another profile would count its spend twice.
        if not folder.is_symlink() or folder.resolve() not in seen:
            seen.add(folder.resolve())
            name = _spelled(folder.name)
            profiles.append(
                Profile.at(f"profiles/{name}" if name == DEFAULT_PROFILE else name, folder)
            )
    return Home(root, tuple(profiles), is_whole=True, faults=tuple(faults))


def _profile_folders(parent: Path, faults: list[str]) -> list[Path]:
    def note(path: Path, error: OSError) -> None:
        if os.path.lexists(path) or isinstance(error, PermissionError):
            faults.append(f"Cannot read {path}: {error.strerror}.")

    try:
        paths = sorted(path for path in parent.iterdir() if not path.name.startswith("."))
    except NotADirectoryError:
        return []
    except OSError as error:
        note(parent, error)
        return []
    folders = []
    for path in paths:
        try:
            if stat.S_ISDIR(path.stat().st_mode):
                enter(path)
                folders.append(path)
        except OSError as error:
            note(path, error)
    return folders


def enter(folder: Path) -> None:
    """Raises the OSError that opening any file in the folder would."""
    os.stat(f"{folder}{os.sep}.")  # noqa: PTH116  (a Path drops the dot)


def _spelled(name: str) -> str:
    """A folder's name as text that can be stored. A byte that is not UTF-8 becomes `\\xe9`."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _single(folder: Path, store: Path) -> Home:
    if folder.parent.name == "profiles":
        return Home(folder.parent.parent, (Profile(_spelled(folder.name), folder, store),))
    return Home(folder, (Profile(DEFAULT_PROFILE, folder, store),))
