"""Which folders of a home are closed to us. Listing one gives nothing, which looks like empty."""

import os
from pathlib import Path

from .home import Home

_FOLDERS = ("logs", "sessions", "cron", "cron/output", "memories", "skills", "plugins", "scripts")


def closed_folders(home: Home, profile: str | None = None) -> list[str]:
    """A warning for each. A profile's own folder is left to the reading of its store."""
    warnings = [] if profile else [f"{fault} It is left out." for fault in home.faults]
    for each in home.select(profile):
        for folder in (each.path / name for name in _FOLDERS):
            if _is_closed(folder):
                warnings.append(f"Cannot read {folder}: Permission denied. It is left out.")
    return warnings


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
        os.stat(os.path.join(folder, os.curdir))  # noqa: PTH116, PTH118  (Path drops the dot)
    except OSError as error:
        return isinstance(error, PermissionError)
    return False
