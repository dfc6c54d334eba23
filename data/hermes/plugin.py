"""Where the recorder lives in a profile, and whether Hermes will load it."""

import sqlite3
from pathlib import Path

from ..errors import LensError
from .config import Config
from .home import Profile

FORMAT = 1
NAME = "hermes-lens"
FOLDER = f"plugins/{NAME}"
DATABASE = "hermes_lens.db"
MANIFEST, BREAKER = "plugin.yaml", "breaker.json"
LINK = "lens.json"  # tells the plugin where our settings are


def folder(profile: Profile) -> Path:
    return profile.path / FOLDER


def is_installed(profile: Profile) -> bool:
    return (folder(profile) / MANIFEST).exists()


def is_enabled(config: Config) -> bool:
    return NAME in config.names("plugins.enabled") and NAME not in config.names("plugins.disabled")


def has_recordings(db: sqlite3.Connection, path: Path) -> bool:
    """False for a database that the recorder has only just created."""
    (found,) = db.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise LensError(f"{path} has format {found}. Upgrade hermes-lens to read it.")
    return bool(found)
