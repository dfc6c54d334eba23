"""Which places in a home are closed to us. Unless that is said, they look empty."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from .home import Home, enter, may_span_homes

_OUTPUT = "cron/output"
_FOLDERS = ("logs", "sessions", "cron", _OUTPUT, "memories", "skills", "scripts", "plugins")
# Whoever reads any other file warns of it.
_FILES = ("cron/executions.db", "memories/MEMORY.md", "memories/USER.md")


def closed_folders(home: Home, profile: str | None = None) -> list[str]:
    """A warning for each, and for each closed file that would pass for a missing one."""
    faults = list(home.faults) if may_span_homes(profile) else []
    for each in home.select(profile):
        faults += (f"Cannot read {path}: Permission denied." for path in _closed_in(each.path))
    return [f"{fault} It is left out." for fault in faults]


def _closed_in(root: Path) -> Iterator[Path]:
    folders = [root / name for name in _FOLDERS]
    with suppress(OSError):
        folders += sorted((root / _OUTPUT).iterdir())
    yield from filter(_is_closed, folders)
    for path in (root / name for name in _FILES):
        if size_of_file(path) is not None and not permits(path, os.R_OK):
            yield path


def permits(path: Path, mode: int) -> bool:
    """By the rights that opening it would use, which plain `access` is not."""
    return os.access(path, mode, effective_ids=os.access in os.supports_effective_ids)


def is_open(folder: Path) -> bool:
    """A folder that can be listed, and whose files can be looked at."""
    return os.path.isdir(folder) and not _is_closed(folder)  # noqa: PTH112  (it does not raise)


def is_missing(path: Path) -> bool:
    """Known not to be there, unlike a file in a closed folder or a link that leads nowhere."""
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def size_of_file(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def _is_closed(folder: Path) -> bool:
    try:
        folder.lstat()
    except OSError:
        return False  # it is missing, or inside a folder that has its own warning
    try:
        os.scandir(folder).close()
        enter(folder)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
