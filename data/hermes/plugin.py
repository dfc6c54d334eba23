"""Where our plugin lives in a profile, which parts are on, and whether Hermes loads it."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from ..errors import LensError
from ..files import read_json
from .config import Config
from .home import Profile

FORMAT = 1
NAME = "hermes-lens"
FOLDER = f"plugins/{NAME}"
DATABASE = "hermes_lens.db"
MANIFEST, BREAKER = "plugin.yaml", "breaker.json"
LINK = "lens.json"  # tells the plugin which parts are on, and where we and our settings are
PARTS = RECORDER, GUARD, DASHBOARD = "recorder", "guard", "dashboard"
GUARD_NOTE = "guard-note.json"
RULES = "hermes_lens_guard.json"  # in the root profile


def folder(profile: Profile) -> Path:
    return profile.path / FOLDER


def is_installed(profile: Profile) -> bool:
    """The recorder."""
    return (folder(profile) / MANIFEST).exists() and RECORDER in parts(profile)


def parts(profile: Profile) -> set[str]:
    """A plugin that names none is the recorder alone."""
    if not os.path.exists(folder(profile) / MANIFEST):  # noqa: PTH110 (it never raises)
        return set()
    with suppress(LensError, LookupError, TypeError):
        return set(read_json(folder(profile) / LINK)["parts"])
    return {RECORDER}


def is_enabled(config: Config) -> bool:
    return NAME in config.names("plugins.enabled") and NAME not in config.names("plugins.disabled")


def has_recordings(db: sqlite3.Connection, path: Path) -> bool:
    """False for a database that the recorder has not written to yet."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise LensError(f"{path} has format {found}. Upgrade hermes-lens to read it.")
    return bool(found)
