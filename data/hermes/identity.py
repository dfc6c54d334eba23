"""Telling a profile's folder from a copy or a stranger, without putting a marker into it."""

import ctypes
import os
import struct
import sys
from functools import cache
from pathlib import Path
from typing import Any

from msgspec import Struct

from .connection import StoreError
from .home import Profile

_SAMPLE = 20  # sessions
_MOST_ENTRIES = 60
_PASSING = ("-wal", "-shm", "-journal", ".lock", ".pid", ".lens-tmp")
# From statx(2).
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80


class Identity(Struct, frozen=True):
    """Empty where nothing is known."""

    marks: dict[str, str] = {}  # by top-level entry. A rename keeps them, and no copy does
    dates: dict[str, int] = {}  # the entries' modification times, which a faithful copy keeps
    sessions: dict[str, float] = {}  # the newest ones, with their starts

    def is_itself(self, folder: Path) -> bool:
        """The very same files, whatever the folder is called now."""
        return 2 * self._marks_in(folder) > len(self.marks)

    def could_be(self, folder: Path) -> bool:
        """For the folder that has the old name: nothing shows that it is another one."""
        if not self.marks or self._marks_in(folder) or not os.access(folder, os.R_OK | os.X_OK):
            return True
        if not self.sessions:
            return self._has_dates(folder)
        try:
            return self._shares_a_session(folder)
        except StoreError:
            return self._has_dates(folder)

    def is_copied_to(self, folder: Path) -> bool:
        """As a move to another disk leaves it. A backup that lacks the latest session is not."""
        if not self.sessions:
            return self._has_dates(folder)
        try:
            latest = max(_sessions(folder).values(), default=0)
            return latest >= max(self.sessions.values()) and self._shares_a_session(folder)
        except StoreError:
            return False

    def _marks_in(self, folder: Path) -> int:
        return sum(_mark(folder / name) == mark for name, mark in self.marks.items())

    def _has_dates(self, folder: Path) -> bool:
        same = sum(_date(folder / name) == date for name, date in self.dates.items())
        return 2 * same > len(self.dates)

    def _shares_a_session(self, folder: Path) -> bool:
        return bool(_sessions(folder, list(self.sessions)).items() & self.sessions.items())


def identify(folder: Path, known: Identity) -> Identity:
    """What cannot be read just now stays as it is `known`."""
    try:
        paths = sorted(path for path in folder.iterdir() if not path.name.endswith(_PASSING))
    except OSError:
        return known
    marks = {path.name: mark for path in paths[:_MOST_ENTRIES] if (mark := _mark(path))}
    try:
        sessions = _sessions(folder)
    except StoreError:
        sessions = known.sessions
    return Identity(marks, {name: _date(folder / name) for name in marks}, sessions)


def _sessions(folder: Path, ids: list[str] | None = None) -> dict[str, float]:
    """Those sessions, or else the newest."""
    from .storage import reading

    profile = Profile.at("", folder)
    if not os.path.lexists(profile.store):
        return {}
    which = f"AND id IN ({', '.join('?' * len(ids))})" if ids else ""
    query = (
        "SELECT id, started_at FROM sessions WHERE typeof(id) = 'text'"
        f" AND started_at BETWEEN 0 AND 1e11 {which} ORDER BY rowid DESC LIMIT {_SAMPLE}"
    )
    with reading(profile) as db:
        rows = db.execute(query, ids or []).fetchall()
    return {id: float(start) for id, start in rows if isinstance(start, int | float)}


def _date(path: Path) -> int:
    try:
        return path.lstat().st_mtime_ns
    except OSError:
        return -1


def _mark(path: Path) -> str | None:
    """An inode's number alone will not do: the next file that is made often gets it again."""
    try:
        status = path.lstat()
    except OSError:
        return None
    born = getattr(status, "st_birthtime", None) or _birth_on_linux(path) or status.st_ctime_ns
    return f"{status.st_ino}:{born}"


def _birth_on_linux(path: Path) -> int | None:
    """`os.stat` does not give it there."""
    statx, answer = _statx(), ctypes.create_string_buffer(_STATX_SIZE)
    if not statx or statx(_AT_FDCWD, os.fsencode(path), _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, answer):
        return None
    (filled,) = struct.unpack_from("I", answer)
    seconds, nanoseconds = struct.unpack_from("qI", answer, _BTIME_OFFSET)
    return seconds * 10**9 + nanoseconds if filled & _STATX_BTIME else None


@cache
def _statx() -> Any:
    return getattr(ctypes.CDLL(None), "statx", None) if sys.platform == "linux" else None
