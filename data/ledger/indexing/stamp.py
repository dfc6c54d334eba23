"""Whether anything that the ledger rests on has moved, without reading a store."""

import os
import time
from contextlib import suppress

from ... import paths
from ...hermes.home import PRICE_FILES, Home
from ...hermes.plugin import DATABASE
from ...hermes.variables import ENV_FILE, inherited_values
from ...hermes.visiting import sidecar
from ...replay import vocabulary
from ...replay.rules import rules_file
from ...settings import Settings
from ..database import VERSION, digest, encode

WATCHED = ("config.yaml", "cron/jobs.json", "logs/agent.log", "logs/agent.log.1", "sessions")
# SQLite writes a commit before it shows it, and file times are coarse.
_SETTLING_SECONDS = 1.0


def stamp_of(home: Home, settings: Settings) -> int | None:
    """None while a file is too fresh for its time to prove anything."""
    files = [vocabulary.location(), *map(rules_file, home.members.values())]
    for profile in home.profiles:
        files += [profile.store, sidecar(profile.store, "-wal")]
        files += [profile.path / name for name in (*WATCHED, ENV_FILE, DATABASE, f"{DATABASE}-wal")]
    for member in home.members.values():
        files += [folder / name for folder in member.price_folders for name in PRICE_FILES]
    seen: list[object] = [profile.name for profile in home.profiles]
    seen += [inherited_values(profile.path) for profile in home.profiles]
    for path in files:
        try:
            status = path.stat()
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                seen.append((ascii(path), error.errno))
            continue
        if status.st_size or not path.name.endswith("-wal"):  # a reader leaves an empty WAL behind
            if 0 <= time.time() - status.st_mtime < _SETTLING_SECONDS:
                return None
            rights = status.st_mode, os.access(path, os.R_OK)
            seen.append(
                (ascii(path), status.st_size, status.st_mtime_ns, rights, str(status.st_ino))
            )
    chosen = settings.prices, settings.routes, settings.projects, settings.keep_history
    return digest(encode((seen, chosen))) + kept_part(home)


def kept_part(home: Home) -> int:
    """The stamp's part for each archive, and for the files that wait to be taken into it."""
    return sum(map(_kept_part, home.members.values())) % 2**56  # as wide as one digest


def _kept_part(home: Home) -> int:
    own, cache = paths.home_dir(home.key), paths.cache_dir() / home.key
    seen: list[object] = []
    with suppress(OSError):
        waiting = (*cache.glob(f"ledger-[!{VERSION}]-*.db"), *own.glob(f"{paths.JOINED}*"))
        seen += sorted(map(ascii, waiting))
    with suppress(OSError):
        status = (own / paths.ARCHIVE).stat()
        seen.append((status.st_size, status.st_mtime_ns, status.st_mode, str(status.st_ino)))
    return digest(encode(seen))
