"""Taking the very locks that Hermes takes.

A lock library may truncate or remove the file, and then two holders lock different files.
"""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..errors import LensError

WAIT_SECONDS = 10.0


class Busy(LensError):
    """Another program holds the lock."""


@contextmanager
def locked(path: Path, wait: bool = True) -> Iterator[None]:
    is_new = not path.exists()
    handle = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        if is_new:
            adopt(path)
        deadline = time.monotonic() + (WAIT_SECONDS if wait else 0)
        while not _take(handle):
            if time.monotonic() >= deadline:
                raise Busy(f"{path} is locked by another program. Try again in a moment.")
            time.sleep(0.05)
        yield
    finally:
        os.close(handle)  # releases it


def adopt(path: Path) -> None:
    """Give what root made to its folder's owner, or Hermes could not use it."""
    if sys.platform != "win32" and os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid)


def _take(handle: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(handle, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):
        return False
    return True
