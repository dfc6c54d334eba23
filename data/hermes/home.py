"""Finding a Hermes home and its profiles."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from ..errors import LensError

DEFAULT_PROFILE = "default"
_SIGNS = ("state.db", "config.yaml", "sessions", "memories", "cron", "profiles", "SOUL.md")


class HomeNotFound(LensError):
    """There is no Hermes home in any of the places tried."""


@dataclass(frozen=True)
class Profile:
    """One complete Hermes home: the root, or a folder under `profiles/`."""

    name: str
    path: Path
    store: Path

    @classmethod
    def at(cls, name: str, path: Path) -> "Profile":
        return cls(name, path, path / "state.db")


@dataclass(frozen=True)
class Home:
    root: Path
    profiles: tuple[Profile, ...]

    @property
    def key(self) -> str:
        """Names this home's folder among our own files."""
        return hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    def profile(self, name: str) -> Profile:
        for profile in self.profiles:
            if profile.name == name:
                return profile
        known = ", ".join(profile.name for profile in self.profiles)
        raise LensError(f"No profile is named {name!r} in {self.root}. There is: {known}.")

    def select(self, name: str | None) -> tuple[Profile, ...]:
        """The profile of that name, or all of them for None."""
        return self.profiles if name is None else (self.profile(name),)


def find_home(named: Path | None = None) -> Home:
    """The home at `named` (a folder or a store), else the one that Hermes itself would use."""
    places = [named] if named else _usual_places()
    for place in places:
        path = place.expanduser().resolve()
        try:
            if named and path.is_file():
                return _single(path.parent, path)
            if any((path / sign).exists() for sign in _SIGNS):
                if path.parent.name != "profiles":
                    return _whole(path)
                return _single(path, path / "state.db") if named else _whole(path.parent.parent)
        except OSError as error:
            raise LensError(f"Cannot read {path}: {error.strerror}.") from error
    raise HomeNotFound(
        f"No Hermes home found. Looked in: {', '.join(map(str, places))}.\n"
        "Name one with --home or HERMES_HOME, or look around a generated one with --demo."
    )


def _usual_places() -> list[Path]:
    if moved := os.environ.get("HERMES_HOME", "").strip():
        return [Path(moved)]
    places = [Path.home() / ".hermes"]
    if sys.platform == "win32":  # 0.13 used ~/.hermes on Windows too
        local = os.environ.get("LOCALAPPDATA", "").strip() or Path.home() / "AppData" / "Local"
        places.insert(0, Path(local) / "hermes")
    return places


def _whole(root: Path) -> Home:
    profiles = [Profile.at(DEFAULT_PROFILE, root)]
    seen = {root}
    for folder in sorted(root.glob("profiles/[!.]*")):
        # A link to another profile would count its spend twice.
        if folder.is_dir() and folder.resolve() not in seen:
            seen.add(folder.resolve())
            taken = folder.name == DEFAULT_PROFILE
            profiles.append(Profile.at(f"profiles/{folder.name}" if taken else folder.name, folder))
    return Home(root, tuple(profiles))


def _single(folder: Path, store: Path) -> Home:
    if folder.parent.name == "profiles":
        return Home(folder.parent.parent, (Profile(folder.name, folder, store),))
    return Home(folder, (Profile(DEFAULT_PROFILE, folder, store),))
