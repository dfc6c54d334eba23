"""Rewriting a file that cannot be replaced, such as one that Docker has mounted by itself."""

import errno
import hashlib
import os
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from msgspec import Struct

from . import paths
from .files import read_record, write_atomic, write_record

# A mount point cannot be renamed over, and its folder may be read-only or another user's.
_CANNOT_REPLACE = (errno.EBUSY, errno.EXDEV, errno.EROFS, errno.EACCES, errno.EPERM)


class _Rewrite(Struct):
    old: bytes
    new: bytes


def cannot_be_replaced(path: Path, error: OSError) -> bool:
    """Whether `write_atomic` failed in a way that `rewrite` gets round."""
    return error.errno in _CANNOT_REPLACE and path.is_file()


def rewrite(path: Path, data: bytes) -> None:
    """A failure puts the old content back. After a kill, `mend` does."""
    note = _note(path)
    write_record(note, _Rewrite(path.read_bytes(), data))
    try:
        _overwrite(path, data)
    except BaseException:
        mend(path)
        raise
    note.unlink()


def mend(path: Path) -> None:
    """Restore a file that `rewrite` left half written. One that was edited since stays."""
    note = _note(path)
    if cut_short := read_record(note, _Rewrite):
        with suppress(FileNotFoundError):
            if _is_torn(path.read_bytes(), cut_short):
                _overwrite(path, cut_short.old)
        note.unlink()


def _note(path: Path) -> Path:
    name = hashlib.blake2b(os.fsencode(path.resolve()), digest_size=8).hexdigest()
    return paths.data_dir() / "rewriting" / f"{name}.json"


def _overwrite(path: Path, data: bytes) -> None:
    """The file is never empty. It grows first, so a full disk shows before an old byte is lost."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        for start, part in ((size, data[size:]), (0, data[:size])):
            file.seek(start)
            while part:
                part = part[os.write(file.fileno(), part) :]
            os.fsync(file.fileno())
        file.truncate(len(data))
        os.fsync(file.fileno())


def _is_torn(data: bytes, rewrite: _Rewrite) -> bool:
    """Each byte is the old one or the new one, or the zero that a power cut leaves."""
    old, new = rewrite.old, rewrite.new
    shorter, longer = sorted((len(old), len(new)))
    if data in (old, new) or not shorter <= len(data) <= longer:
        return False
    choices = zip_longest(old, new)
    return all(not byte or byte in pair for byte, pair in zip(data, choices, strict=False))


def write_edited(path: Path, data: bytes) -> None:
    """In one step where the file can be replaced, and else in place."""
    try:
        write_atomic(path, data)
    except OSError as error:
        if not cannot_be_replaced(path, error):
            raise
        rewrite(path, data)
