"""Ledgers of earlier versions. Up to version 2, they alone kept the calls of a rotated log."""

import os
import sqlite3
from collections import defaultdict
from contextlib import closing, suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from ... import paths
from ...archive.archive import Archive
from ...display import plural
from ...hermes.home import DEFAULT_PROFILE
from ...hermes.records import MeteredCall
from ..database import VERSION, digest, discard

NAMED_DEFAULT = f"profiles/{DEFAULT_PROFILE}"  # a profile, and not the root


class _StoredCall(Struct, array_like=True):
    """The msgpack array that those versions wrote. It stays so, whatever becomes of our types."""

    session: str
    wall_time: float
    model: str
    prompt: int
    cache_read: int
    cache_write: int | None
    output: int
    review: bool


def retire_ledgers(archive: Archive, warnings: list[str]) -> None:
    """Each is removed once all of its calls are in the archive, whichever `--home` it was for."""
    folder = paths.cache_dir() / archive.home.key
    # Opened alone, that profile went by the root's name.
    store = archive.home.root / NAMED_DEFAULT / "state.db"
    of_named_default = f"-{digest(os.fsencode(store), 4):08x}.db"
    for version in range(1, VERSION):
        for path in sorted(folder.glob(f"ledger-{version}-*.db")):
            calls, fault = _read(path)
            for profile, its_calls in calls.items():
                name = NAMED_DEFAULT if path.name.endswith(of_named_default) else profile
                archive.add_logged_calls(name, its_calls)
            if fault:
                warnings.append(
                    f"Cannot read all of the earlier cache {path}: {fault}. It is kept, since it"
                    " may hold calls of a rotated log. Delete it to do without them."
                )
            else:
                with suppress(OSError):  # on Windows, while an earlier release has it open
                    discard(path)


def _read(path: Path) -> tuple[dict[str, list[MeteredCall]], str | None]:
    """The calls that can be read, by profile, and why others cannot."""
    calls, damaged = defaultdict(list), 0
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                return {}, None  # it was killed before it was built
            for profile, data in db.execute("SELECT CAST(profile AS TEXT), call FROM logged"):
                try:
                    stored = msgspec.msgpack.decode(data, type=_StoredCall)
                except (msgspec.DecodeError, TypeError, UnicodeError):
                    damaged += 1
                else:
                    calls[profile].append(MeteredCall(**msgspec.structs.asdict(stored)))
    except sqlite3.Error as error:
        return calls, str(error) if os.path.lexists(path) else None  # else another copy was first
    return calls, f"it has {plural(damaged, 'damaged call')}" if damaged else None
