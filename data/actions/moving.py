"""Listing and moving files. Paths are strings here, since a `Path` costs more than a move."""

# ruff: noqa: PTH104, PTH106, PTH108, PTH112, PTH116, PTH118, PTH123, PTH208

import errno
import os
import shutil
import stat
from pathlib import Path

from ..errors import LensError

Listing = list[tuple[str, os.stat_result]]


def listing(path: str) -> Listing:
    """The file itself, or all that a folder holds, with its status. A link counts as a file."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return []
    if not stat.S_ISDIR(status.st_mode):
        return [(path, status)]
    return [it for name in sorted(os.listdir(path)) for it in listing(os.path.join(path, name))]


def move(source: str, target: str) -> None:
    """At every moment each file is whole in one place or both, also across file systems."""
    if not os.path.lexists(target):
        try:
            os.rename(source, target)
            return
        except OSError as error:
            if error.errno != errno.EXDEV:
                raise
        _copy(source, target)
    if os.path.isdir(source):
        for name in sorted(os.listdir(source)):
            move(os.path.join(source, name), os.path.join(target, name))
        os.rmdir(source)
    else:
        os.unlink(source)


def _copy(source: str, target: str) -> None:
    """A whole copy appears in one step, with the mode, times and owner of the original."""
    draft = _draft_of(target)
    try:
        _remove(draft)
        if os.path.isdir(source):
            shutil.copytree(source, draft, copy_function=_copy_file)
        else:
            _copy_file(source, draft)
        if hasattr(os, "geteuid") and os.geteuid() == 0:
            for old in (source, *map(str, Path(source).rglob("*"))):
                status = os.stat(old)
                os.chown(draft + old.removeprefix(source), status.st_uid, status.st_gid)
        os.rename(draft, target)
    finally:
        _remove(draft)


def remove_draft(path: str) -> None:
    """What a killed `move` to that path left."""
    _remove(_draft_of(path))


def _draft_of(path: str) -> str:
    folder, name = os.path.split(path)
    return os.path.join(folder, f".{name}.lens-tmp")


def _remove(path: str) -> None:
    if os.path.isdir(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def _copy_file(source: str, target: str) -> None:
    try:
        with open(source, "rb") as old, open(target, "wb") as new:
            shutil.copyfileobj(old, new)
            new.flush()
            os.fsync(new.fileno())
        shutil.copystat(source, target)
    except OSError as error:  # copytree would go on, and list every such error
        raise LensError(f"Cannot copy {source} to {target}: {error.strerror}.") from error
