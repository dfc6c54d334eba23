"""Moving a file or folder out of the home, into our quarantine."""

# An action can move 100,000 files, so each file's path is a string.
# ruff: noqa: PTH103, PTH110, PTH112, PTH117, PTH118, PTH120

import filecmp
import hashlib
import os
import stat
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Self
from urllib.parse import quote

from .. import display
from ..errors import LensError
from ..hermes.home import Profile
from .locks import adopt
from .moving import Listing, listing, move, remove_draft
from .plan import Change, Changed, State


class Quarantine(Change, frozen=True, kw_only=True, tag="quarantine"):
    size: int
    fingerprint: str
    files: int | None = None

    @property
    def path(self) -> Path:
        return Path(self._path)

    @property
    def detail(self) -> str:
        return f"move to the quarantine ({display.size(self.size)})"

    def is_kept(self, vault: Path) -> bool:
        return os.path.lexists(self._kept(vault))

    def state(self, vault: Path) -> State:
        if self.is_kept(vault):
            return "applied"
        return "pending" if self._is_whole(self._path) else "changed"

    def hindrance(self, vault: Path, state: State) -> str | None:
        if state == "changed":
            return "It is missing from the quarantine, whole or in part."
        if not os.path.lexists(self._path):
            return None
        kept = self._kept(vault)
        for old, _ in listing(kept):
            there = self._path + old.removeprefix(kept)
            if _linked(self.place.path, there) or (
                os.path.lexists(there) and not filecmp.cmp(old, there, shallow=False)
            ):
                return f"Something else is in its place now. The original stays in {vault}."
        return None

    def shift(self, vault: Path, forward: bool) -> None:
        if refusal := next(self.shift_all([self], vault, forward)):
            raise Changed(refusal)

    @classmethod
    def shift_all(cls, changes: Sequence[Self], vault: Path, forward: bool) -> Iterator[str | None]:
        folders = Folders(changes[0].place.path)
        for change in changes:
            if folders.lead_through_link(change.target):
                yield "Its path now goes through a link."
            else:
                yield change._take(vault) if forward else change._put_back(vault, folders.home)

    def tidy(self) -> None:
        remove_draft(self._path)

    def _take(self, vault: Path) -> str | None:
        path = self._path
        found = listing(path)
        if not os.path.lexists(path) or _fingerprint(found) != self.fingerprint:
            return f"{self.target} has changed since the preview."
        for folder in {os.path.dirname(path), *(os.path.dirname(file) for file, _ in found)}:
            if not os.access(folder, os.W_OK):  # else a copy is made, and the original stays
                raise LensError(f"{folder} is read-only.")
        _make_folder(os.path.dirname(kept := self._kept(vault)))
        move(path, kept)
        return None

    def _put_back(self, vault: Path, home: Path) -> str | None:
        if refusal := self.hindrance(vault, "applied" if self.is_kept(vault) else "changed"):
            return refusal
        if not os.path.isdir(os.path.dirname(self._path)):
            _make_within(home, self.path.parent)
        move(self._kept(vault), self._path)
        if not self._is_whole(self._path):
            return "A part of it was missing from the quarantine. The rest is back."
        return None

    def _is_whole(self, path: str) -> bool:
        found = listing(path)
        if len(found) < (self.files or 0) or not os.path.lexists(path):
            return False
        # A folder may have got new files since.
        return _size(found) >= self.size if os.path.isdir(path) else _size(found) == self.size

    @property
    def _path(self) -> str:
        return os.path.join(_parent(self.store), self.target)

    def _kept(self, vault: Path) -> str:
        return os.path.join(vault, shelf_name(self.shelf), self.target)


class Folders:
    """Checks each folder of a profile once, however many of its files are moved."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self._linked: dict[str, bool] = {}

    def lead_through_link(self, target: str) -> bool:
        folder = target.rpartition("/")[0]
        if folder not in self._linked:
            self._linked[folder] = _linked(self.home, os.path.join(self.home, folder))
        return self._linked[folder]


def quarantine(
    profile: Profile, target: str, why: str, folders: Folders | None = None
) -> Quarantine:
    """Move a file or folder, named relative to the profile's home. Links are refused."""
    parts = set(target.replace(os.sep, "/").split("/"))
    if (
        os.path.isabs(target)
        or os.path.splitdrive(target)[0]
        or ".." in parts
        or parts <= {"", "."}
    ):
        raise LensError(f"{target} is not a path inside {profile.path}.")
    path = os.path.join(profile.path, target)
    found = listing(path)
    is_behind_link = (folders or Folders(profile.path)).lead_through_link(target)
    if is_behind_link or any(stat.S_ISLNK(status.st_mode) for _, status in found):
        raise LensError(f"{target} is a link, contains one, or is reached through one.")
    if not found and not os.path.exists(path):
        raise LensError(f"{path} does not exist.")
    return Quarantine(
        profile=profile.name,
        store=str(profile.store),
        target=target,
        why=why,
        size=_size(found),
        fingerprint=_fingerprint(found),
        files=len(found),
    )


@lru_cache
def shelf_name(profile: str) -> str:
    """A profile's folder in an action's vault."""
    return quote(profile, safe="", errors="surrogateescape")


def files_under(path: Path) -> Iterator[Path]:
    """The file itself, or all that a folder holds. A link counts as a file."""
    return (Path(file) for file, _ in listing(str(path)))


_parent = lru_cache(os.path.dirname)


def _linked(home: Path, path: str) -> bool:
    return Path(path).resolve() != home.resolve() / Path(path).relative_to(home)


def _size(found: Listing) -> int:
    return sum(status.st_size for _, status in found)


def _fingerprint(found: Listing) -> str:
    facts = [(name, status.st_mode, status.st_size, status.st_mtime_ns) for name, status in found]
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def _make_folder(path: str) -> None:
    if not os.path.isdir(path):
        os.makedirs(path, mode=0o700, exist_ok=True)


def _make_within(home: Path, folder: Path) -> None:
    """The profile's own folder is never made again."""
    for step in reversed([folder, *folder.parents]):
        if home in step.parents and not step.exists():
            step.mkdir(mode=0o700)
            adopt(step)
