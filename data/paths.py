"""Where our own files live. `HERMES_LENS_DIR` moves them all."""

import os
from pathlib import Path

import platformdirs

_NAME = "hermes-lens"
# In a home's folder: its archive, and how a folder begins whose archive is yet to be merged in.
ARCHIVE, JOINED = "archive.db", "joined-"
# In a demo home: its provider's statement and, if the demo is kept, its clock.
DEMO_STATEMENT, DEMO_CLOCK = "demo-statement.csv", "hermes-lens-demo.json"


def cache_dir() -> Path:
    """What can be rebuilt, such as the ledgers."""
    moved = _moved()
    return moved / "cache" if moved else platformdirs.user_cache_path(_NAME, appauthor=False)


def data_dir() -> Path:
    """What must be kept: archives, journals, the quarantine, the tokenizer's vocabulary."""
    moved = _moved()
    return moved / "data" if moved else platformdirs.user_data_path(_NAME, appauthor=False)


def home_dir(home_key: str) -> Path:
    """What is kept for one home. It follows that home when it moves: see `homes.follow`."""
    return data_dir() / home_key


def under_way_file(home_key: str) -> Path:
    """Holds the action that is being applied or undone. One left behind calls for recovery."""
    return home_dir(home_key) / "under-way.json"


def action_file(home_key: str, id: int) -> Path:
    return home_dir(home_key) / "journal" / f"{id}.json"


def settings_file() -> Path:
    return (_moved() or platformdirs.user_config_path(_NAME, appauthor=False)) / "settings.yaml"


def _moved() -> Path | None:
    folder = os.environ.get("HERMES_LENS_DIR", "").strip()
    return Path(folder).expanduser() if folder else None
