"""Whose a journal is, for a folder with no `home.json`: judged by what its changes left behind."""

import base64
import os
import re
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import msgspec
from msgspec import Struct

from ..errors import LensError
from ..files import JSON_LIMIT, MB, read_bytes, read_json
from ..hermes.home import Home, Profile
from .record import folder_of

_ACTIONS, _CHANGES = 5, 20  # the latest, that are looked at
_JOBS_OUTPUT = re.compile(r"cron/output/[0-9a-f]{12}/[^/]+")
_SAME_MOMENT_NS = 20_000_000


class _Change(Struct):
    kind: str
    profile: str
    store: str
    target: str
    file: str = ""
    before: str | None = None
    after: str = ""


class _Action(Struct):
    id: int
    status: str
    changes: list[_Change]


class _Sign(NamedTuple):
    action: _Action
    change: _Change


class Signs:
    """It reads the journal itself, since the journal's own reader is slow to import."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        files = [path for path in folder.glob("journal/*.json") if path.stem.isdecimal()]
        self._files = sorted(files, key=lambda path: -int(path.stem))[:_ACTIONS]
        self._files += folder.glob("under-way.json")

    @cached_property
    def _signs(self) -> list[_Sign]:
        signs = []
        for path in self._files:
            with suppress(LensError, msgspec.ValidationError):
                action = msgspec.convert(read_json(path, 500 * MB), _Action)
                changes = action.changes[:-_CHANGES][:_CHANGES] + action.changes[-_CHANGES:]
                signs += [_Sign(action, it) for it in changes if it.kind != "repo-file"]
        return signs

    @cached_property
    def root(self) -> Path | None:
        """Where the home was: the path that the folder is named after."""
        places = (place for sign in self._signs for place in Path(sign.change.store).parents)
        return next((it for it in places if self.folder.name.startswith(Home(it, ()).key)), None)

    def are_in(self, root: Path) -> bool:
        """Something is there that an unrelated home would not have."""
        return any(self._proves(sign, root) for sign in self._signs)

    def saw(self, root: Path) -> bool:
        """Something that is there was there when the journal was last written."""
        written = max(path.stat().st_mtime_ns for path in self._files)
        return any(path.lstat().st_ctime_ns <= written for path in root.glob("*"))

    def rule_out(self, root: Path) -> bool:
        """All that is there came after the journal, and does not fit it."""
        if not self._signs or self.saw(root) or self.are_in(root):
            return False
        return any(_contradicts(sign, root) for sign in self._signs)

    def _proves(self, sign: _Sign, root: Path) -> bool:
        from ..hermes.closing import read_ends

        change = sign.change
        folder = root / folder_of(change.store)
        with suppress(LensError, OSError, ValueError):
            if change.kind == "session":
                store = Profile("", folder, folder / Path(change.store).name)
                return bool(read_ends(store, [change.target]))
            if change.kind == "quarantine":
                return self._was_taken_from(sign, folder / change.target)
            if change.before is not None:  # a new file is the same in every home
                return _holds(folder, change)
        return False

    def _was_taken_from(self, sign: _Sign, path: Path) -> bool:
        """A job's id is random. And a move dates the folder and the file at one moment."""
        action, change = sign
        if os.path.lexists(path):
            return False
        left_at = path.parent.stat().st_mtime_ns
        if _JOBS_OUTPUT.fullmatch(change.target):
            return True
        vault = self.folder / "quarantine" / str(action.id) / quote(change.profile, safe="")
        return abs((vault / change.target).lstat().st_ctime_ns - left_at) < _SAME_MOMENT_NS


def _holds(folder: Path, change: _Change) -> bool:
    return read_bytes(folder / change.file, JSON_LIMIT) == base64.b64decode(change.after)


def _contradicts(sign: _Sign, root: Path) -> bool:
    """For a change that proves nothing."""
    action, change = sign
    folder = root / folder_of(change.store)
    if action.status != "applied":
        return False
    if change.kind == "quarantine":
        return (
            os.path.lexists(folder / change.target) or not (folder / change.target).parent.exists()
        )
    with suppress(LensError, ValueError):
        return change.kind == "session" or (bool(change.file) and not _holds(folder, change))
    return False
