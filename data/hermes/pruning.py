"""When Hermes's own pruning can delete a session that we close.

It deletes ended sessions only, so a close is what exposes one. Where the evidence leaves several
versions possible, the one that deletes soonest is assumed.

    schema      sessions.auto_prune    sessions.retention_days are counted from
    up to 24    off by default         the start
    25 to 27    off by default         the last message
    28          came to be on          came to be the close, before the default changed
    from 29     on by default          the close, for the end reason that we write
"""

import os
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..clock import DAY, now
from ..errors import LensError
from ..files import read_yaml
from .config import Config
from .connection import columns
from .home import Profile, find_home
from .version import LAST_RELEASED_SCHEMA, Release, release_of

_COUNTS_FROM_MESSAGE, _ON_BY_DEFAULT, _COUNTS_FROM_CLOSE = 25, 28, 29
_USUAL_DAYS, _FOREVER_DAYS = 90, 100 * 365
# The schema that a config's `_config_version` shows its Hermes to have reached.
_SCHEMA_BY_CONFIG = {34: 26, 40: _ON_BY_DEFAULT}


@dataclass(frozen=True)
class Pruning:
    """What is known outside a profile's store. Each method takes the release of that store."""

    switch: bool | None  # None leaves it to Hermes's default
    days: int
    # The profiles of a home share one Hermes, and a store that is not used is not migrated.
    schema_nearby: int = 0
    doubt: str = ""  # why the settings are unknown, so that the worst is assumed

    def is_on(self, release: Release) -> bool:
        if self.switch is not None:
            return self.switch
        return release.stated_schema is None or self._newest(release) >= _ON_BY_DEFAULT

    def may_backdate(self, release: Release) -> bool:
        """Only where no Hermes in sight counts its days from the date of our close."""
        known = release.stated_schema is not None and not self.doubt
        return known and self._newest(release) <= LAST_RELEASED_SCHEMA

    def deletion(
        self, db: sqlite3.Connection, release: Release, id: str, ended_at: float
    ) -> float | None:
        """The earliest time at which the session can go if it ends then. None for never."""
        if _is_ghost(db, id):
            return now()
        if not self.is_on(release) or self.days > _FOREVER_DAYS:
            return None
        oldest = release.stated_schema or release.schema
        if self.switch is None or oldest >= _COUNTS_FROM_CLOSE:
            since = ended_at
        else:
            since = min(ended_at, _last_use(db, id, oldest >= _COUNTS_FROM_MESSAGE))
        return max(now(), since + self.days * DAY)

    def _newest(self, release: Release) -> int:
        return max(release.schema, self.schema_nearby)


def read_pruning(profile: Profile) -> Pruning:
    try:
        own, managed = _document(profile.path), _document(_managed_folder())
    except LensError as error:
        return Pruning(True, 0, doubt=str(error))
    settings = _sessions(own) | _sessions(managed)
    # Hermes takes any text for true, even "false", and so whatever a `${VAR}` stands for.
    switch = bool(settings["auto_prune"]) if "auto_prune" in settings else None
    nearby = max(_schema_of_config(own), _newest_in_home(profile))
    days = settings.get("retention_days", _USUAL_DAYS)
    days = Config(profile.path / "config.yaml", profile=profile).expand(days)
    try:
        return Pruning(switch, max(0, int(days)), nearby)
    except (TypeError, ValueError, OverflowError):
        return Pruning(switch, 0, nearby, "sessions.retention_days is not a number of days.")


def _managed_folder() -> Path:
    """An administrator's config.yaml there outranks the profile's."""
    return Path(os.environ.get("HERMES_MANAGED_DIR", "").strip() or "/etc/hermes")


def _document(folder: Path) -> dict[Any, Any]:
    path = folder / "config.yaml"
    try:
        document = read_yaml(path)
    except OSError as error:
        raise LensError(f"Cannot read {path}: {error.strerror}.") from error
    if not isinstance(document, dict | None):
        raise LensError(f"{path} does not consist of `key: value` lines.")
    return document or {}


def _sessions(document: dict[Any, Any]) -> dict[Any, Any]:
    block = document.get("sessions")
    if not isinstance(block, dict):
        return {}
    return {key: value for key, value in block.items() if value is not None}


def _schema_of_config(document: dict[Any, Any]) -> int:
    version = document.get("_config_version")
    if not isinstance(version, int):
        return 0
    return max((s for since, s in _SCHEMA_BY_CONFIG.items() if version >= since), default=0)


def _newest_in_home(profile: Profile) -> int:
    folder = profile.path
    root = folder.parents[1] if folder.parent.name == "profiles" else folder
    with suppress(LensError, OSError):
        others = [other for other in find_home(root).profiles if other.store != profile.store]
        return max((release_of(other).schema for other in others), default=0)
    return 0


def _last_use(db: sqlite3.Connection, id: str, by_message: bool) -> float:
    """As Hermes's pruning sees it, which overlooks `last_activity_at`."""
    at = None
    if by_message and {"session_id", "timestamp"} <= columns(db, "messages"):
        query = "SELECT max(timestamp) FROM messages WHERE session_id = ?"
        (at,) = db.execute(query, [id]).fetchone()
    if at is None and "started_at" in columns(db, "sessions"):
        (at,) = db.execute("SELECT max(started_at) FROM sessions WHERE id = ?", [id]).fetchone()
    return at if isinstance(at, int | float) else 0


def _is_ghost(db: sqlite3.Connection, id: str) -> bool:
    """At its first start, whatever the config says, the CLI deletes empty, ended TUI sessions."""
    query = (
        "SELECT 1 FROM sessions WHERE id = :id AND source = 'tui' AND title IS NULL"
        " AND NOT EXISTS (SELECT 1 FROM messages WHERE session_id = :id)"
        " AND NOT EXISTS (SELECT 1 FROM state_meta WHERE key = 'ghost_session_prune_v1')"
    )
    try:
        return bool(db.execute(query, {"id": id}).fetchall())
    except sqlite3.OperationalError as error:
        if str(error).startswith("no such "):  # then Hermes's own query fails too
            return False
        raise
