"""What the Hermes that wrote a store does. A new version is one more row of `RELEASES`."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from .connection import StoreError, columns, connect
from .home import Profile

LAST_RELEASED_SCHEMA, NEWEST_KNOWN_SCHEMA = 22, 33
# A column, and the schema that it shows a store to have reached. Hermes adds its columns at every
# start, but leaves `schema_version` behind where its SQLite lacks full-text search.
_SIGNS = (
    ("messages", "active", 14),
    ("session_model_usage", "task", 22),
    ("messages", "display_kind", 23),
    ("sessions", "last_activity_at", 23),
    ("sessions", "system_prompt_hash", 25),
    ("session_turn_leases", "conversation_id", 26),
    ("sessions", "tool_names", 28),
    ("messages", "display_order", 30),
    ("messages", "message_uid", 31),
    ("session_admissions", "request_id", 32),
)


@dataclass(frozen=True)
class Release:
    name: str
    schema: int
    records_side_tasks: bool = False
    records_reviews: bool = False
    prunes_by_default: bool = False
    # `chat -q` makes title calls too, and may exit before it has counted them.
    titles_queries: bool = False
    # A close restarts the retention clock only if it is dated now.
    retains_from_close: bool = False
    # Windows under 512K tokens compact at this share at the earliest.
    threshold_floor: float = 0.0
    # Compaction weighs the request before every call, keeps up to 8 last messages rather than 3,
    # and protects the first messages only once.
    compacts_with_care: bool = False
    # It weighs the request from the last billed prompt, not from the number of characters.
    counts_from_usage: bool = False
    # Compaction keeps a short tail whose length `compression.target_ratio` does not set.
    lean_tail: bool = False
    # A read over `file_read_max_chars` is cut to fit. Before, it was refused.
    trims_reads: bool = False
    # A job's `enabled_toolsets` leaves it the MCP servers, unless it names some or `no_mcp`.
    jobs_keep_mcp: bool = False
    # Config keys that came under its schema's number, but after this build.
    lacks_keys: frozenset[str] = frozenset()
    # The store's own `schema_version`; None where that is missing or dirty.
    stated_schema: int | None = None

    @property
    def caution(self) -> str | None:
        """What a user should know about a store whose Hermes is in doubt."""
        if self.schema > NEWEST_KNOWN_SCHEMA:
            return (
                f"Its schema, {self.schema}, is newer than any that hermes-lens knows. It is"
                f" treated like schema {NEWEST_KNOWN_SCHEMA}. Look for an update of hermes-lens."
            )
        if self.stated_schema is None:
            return f"Its schema_version cannot be read. Its columns are of schema {self.schema}."
        return None

    def obeys(self, key: str) -> bool:
        """False for a config key that only a later release reads."""
        if key in self.lacks_keys:
            return False
        return not any(
            self.schema < first.schema and fnmatchcase(f"{key}.", f"{added}.*")
            for added, first in _NEW_KEYS.items()
        )


V0_13 = Release("0.13", 11)
V0_16 = replace(V0_13, name="0.16", schema=14)
V0_19 = replace(
    V0_16,
    name="0.19",
    schema=22,
    records_side_tasks=True,
    threshold_floor=0.75,
    compacts_with_care=True,
    trims_reads=True,
    jobs_keep_mcp=True,
)
# From here on, a row stands for a stretch of Hermes's Git history.
SCHEMA_25 = replace(V0_19, name="schema 25", schema=25)
SCHEMA_26 = replace(
    SCHEMA_25,
    name="schema 26",
    schema=26,
    records_reviews=True,
    titles_queries=True,
    counts_from_usage=True,
    lean_tail=True,
)
SCHEMA_28 = replace(
    SCHEMA_26, name="schema 28", schema=28, prunes_by_default=True, retains_from_close=True
)
MAIN = replace(SCHEMA_28, name="main", schema=31)
RELEASES = (V0_13, V0_16, V0_19, SCHEMA_25, SCHEMA_26, SCHEMA_28, MAIN)

_REVIEW_CAP = "auxiliary.background_review.max_input_tokens"
# Config keys, or their blocks, and the first release that obeys each. A key that a what-if replays
# states its release in its `Setting`, and is entered here when those are imported.
_NEW_KEYS = {
    "tools.tool_search": V0_16,
    "cron.*.monitor_script": SCHEMA_26,
    "compression.idle_compact_after_seconds": SCHEMA_25,
    _REVIEW_CAP: SCHEMA_26,
}


def note_new_key(key: str, first: Release) -> None:
    if first is not RELEASES[0]:
        _NEW_KEYS[key] = first


def release_of(profile: Profile) -> Release:
    """What the profile's store shows; the oldest release where it cannot be read."""
    try:
        with closing(connect(profile.store)) as db:
            db.execute("BEGIN")  # without a WAL, each statement would wait for a turn of its own
            return read_release(db)
    except (StoreError, sqlite3.Error):
        return RELEASES[0]


def read_release(db: sqlite3.Connection) -> Release:
    """By the store's version or by its columns, whichever has come further."""
    stated = _stated_schema(db)
    shown = [since for table, column, since in _SIGNS if column in columns(db, table)]
    schema = max([stated or RELEASES[0].schema, *shown])
    release = next((r for r in reversed(RELEASES) if r.schema <= schema), RELEASES[0])
    if schema == SCHEMA_26.schema:
        release = _within_schema_26(db)
    is_named = schema == release.schema or MAIN.schema <= schema <= NEWEST_KNOWN_SCHEMA
    name = release.name if is_named else f"schema {schema}"
    return replace(release, name=name, schema=schema, stated_schema=stated)


def _stated_schema(db: sqlite3.Connection) -> int | None:
    if "version" not in columns(db, "schema_version"):
        return None
    # Text sorts above numbers, so one dirty row shows in the maximum.
    (version,) = db.execute("SELECT max(version) FROM schema_version").fetchone()
    return version if isinstance(version, int) and version > 0 else None


def _within_schema_26(db: sqlite3.Connection) -> Release:
    """Much changed under this one number. Columns of the same age tell its builds apart."""
    release = SCHEMA_26
    if not columns(db, "gateway_heartbeats"):
        release = replace(release, counts_from_usage=False)
    if "_compressed_summary" not in columns(db, "messages"):
        release = replace(release, lean_tail=False, lacks_keys=frozenset({_REVIEW_CAP}))
    return release
