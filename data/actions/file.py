"""Creating or replacing a small file in a profile."""

import codecs
import difflib
import errno
import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ..errors import LensError
from ..files import JSON_LIMIT, read_bytes
from ..hermes.home import Profile
from ..in_place import mend, write_edited
from ..masking import masked
from .locks import adopt, locked
from .plan import Change, Changed, State


class WriteFile(Change, frozen=True, kw_only=True, tag="file"):
    """A kind that edits one part of a file overrides `holds` and `edit`, and so survives edits
    to the other parts."""

    file: str
    before: bytes | None
    after: bytes
    locks: tuple[str, ...] = ()
    new_folders: tuple[str, ...] = ()  # innermost first

    def holds(self, data: bytes, applied: bool) -> bool:
        """Whether a file that was edited since has our part as after, or as before."""
        return False

    def edit(self, data: bytes, applied: bool) -> bytes:
        raise NotImplementedError

    @property
    def path(self) -> Path:
        return self.place.path / self.file

    @property
    def detail(self) -> str:
        source = "(no file)" if self.before is None else self.file
        if hunks := list(self.hunks()):
            return "\n".join([f"--- {source}", f"+++ {self.file}", *hunks])
        return "The same lines, saved again."

    def hunks(self) -> Iterator[str]:
        """The body of the diff. A kind whose file may hold secrets shows only its own part."""
        old, new = (
            (data or b"").decode("utf-8-sig", "replace").splitlines()
            for data in (self.before, self.after)
        )
        for line in list(difflib.unified_diff(old, new, n=2, lineterm=""))[2:]:
            yield masked(line) if line.startswith(" ") else line

    def state(self, vault: Path) -> State:
        data = read_bytes(self.path, JSON_LIMIT)
        if self._is(data, applied=True):
            return "applied"
        return "pending" if self._is(data, applied=False) else "changed"

    def shift(self, vault: Path, forward: bool) -> None:
        home = self.place.path
        for name in reversed(self.new_folders if forward else ()):
            with suppress(FileExistsError):
                (home / name).mkdir(mode=0o700)
                adopt(home / name)
        with ExitStack() as stack:
            for name in self.locks:
                stack.enter_context(locked(home / name))
            mend(self.path)
            data = read_bytes(self.path, JSON_LIMIT)
            if data == (self.before if forward else self.after):
                self._write(self.after if forward else self.before)
            elif data is not None and self._is(data, not forward):
                self._write(self.edit(data, forward))
            else:
                raise Changed(f"{self.file} has changed since{' the preview' if forward else ''}.")
        if not forward:
            self._remove_folders()

    def tidy(self) -> None:
        mend(self.path)
        remove_drafts(self.path.resolve())
        self._remove_folders()

    def _is(self, data: bytes | None, applied: bool) -> bool:
        if data == (self.after if applied else self.before):
            return True
        try:
            return data is not None and self.holds(data, applied)
        except LensError:  # it no longer parses
            return False

    def _write(self, data: bytes | None) -> None:
        is_new = not self.path.exists()
        if not is_new and not os.access(self.path, os.W_OK):
            raise LensError(f"{self.path} is read-only.")
        if data is None:
            self.path.unlink()
            return
        try:
            write_edited(self.path, data)
        except OSError as error:
            owner = " Run this as its owner." if error.errno == errno.EPERM else ""
            raise LensError(f"Cannot write {self.path}: {error.strerror}.{owner}") from error
        if is_new:
            adopt(self.path)

    def _remove_folders(self) -> None:
        for name in self.new_folders:
            with suppress(OSError):  # one that holds something stays
                (self.place.path / name).rmdir()


def write_file(
    profile: Profile, file: str, content: bytes, why: str, *, lock: str | None = None
) -> WriteFile:
    """Create or replace `file`. It and `lock` are relative to the profile's home."""
    locks = (lock,) if lock else ()
    return WriteFile(**about(profile, file), target=file, why=why, after=content, locks=locks)


def about(profile: Profile, file: str) -> dict[str, Any]:
    """The fields of a `WriteFile` that say where a file is and how it stands now."""
    folders = PurePosixPath(file).parents
    return {
        "profile": profile.name,
        "store": str(profile.store),
        "file": file,
        "before": read_bytes(inside(profile, file), JSON_LIMIT),
        "new_folders": tuple(str(name) for name in folders if not (profile.path / name).exists()),
    }


def inside(profile: Profile, name: str) -> Path:
    if Path(name).anchor or ".." in Path(name).parts or not Path(name).parts:
        raise LensError(f"{name} is not a path inside {profile.path}.")
    return profile.path / name


def remove_drafts(path: Path) -> None:
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*lens-tmp"):
        if draft.is_dir():
            shutil.rmtree(draft)
        else:
            draft.unlink()


def text_of(data: bytes, path: Path) -> str:
    """A file's text with plain line ends. What does not decode is never rewritten."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        raise LensError(f"{path} is not UTF-8 text, so it cannot be edited safely.") from None


def saved_like(original: bytes, text: str) -> bytes:
    """`text`, with the original's byte order mark and line ends."""
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    text = text.replace("\n", "\r\n") if b"\r\n" in original else text
    return mark + text.encode(errors="backslashreplace")
