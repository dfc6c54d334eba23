"""What the Hermes that wrote a store does. A new version is one more row of `RELEASES`."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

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
    # Config keys, or their prefixes, that older releases ignore.
    added_keys: frozenset[str] = frozenset()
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
        later = RELEASES[-1].added_keys - self.added_keys
        return not any(key == added or key.startswith(added + ".") for added in later)


_0_13 = Release("0.13", 11)
_0_16 = replace(_0_13, name="0.16", schema=14, added_keys=frozenset({"tools.tool_search"}))
_0_19 = replace(
    _0_16,
    name="0.19",
    schema=22,
    records_side_tasks=True,
    threshold_floor=0.75,
    compacts_with_care=True,
    trims_reads=True,
    jobs_keep_mcp=True,
    added_keys=_0_16.added_keys
    | {
        "auxiliary.background_review.provider",
        "auxiliary.background_review.model",
        "auxiliary.background_review.base_url",
        "auxiliary.title_generation.enabled",
    },
)
# From here on, a row stands for a stretch of Hermes's Git history.
_SCHEMA_25 = replace(
    _0_19,
    name="schema 25",
    schema=25,
    added_keys=_0_19.added_keys
    | {
        "compression.threshold_tokens",
        "compression.proactive_prune_tokens",
        "compression.idle_compact_after_seconds",
    },
)
_REVIEW_CAP = "auxiliary.background_review.max_input_tokens"
_SCHEMA_26 = replace(
    _SCHEMA_25,
    name="schema 26",
    schema=26,
    records_reviews=True,
    titles_queries=True,
    counts_from_usage=True,
    lean_tail=True,
    added_keys=_SCHEMA_25.added_keys | {"auxiliary.background_review.enabled", _REVIEW_CAP},
)
_SCHEMA_28 = replace(
    _SCHEMA_26, name="schema 28", schema=28, prunes_by_default=True, retains_from_close=True
)
_MAIN = replace(_SCHEMA_28, name="main", schema=31)
RELEASES = (_0_13, _0_16, _0_19, _SCHEMA_25, _SCHEMA_26, _SCHEMA_28, _MAIN)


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
    if schema == _SCHEMA_26.schema:
        release = _within_schema_26(db)
    is_named = schema == release.schema or _MAIN.schema <= schema <= NEWEST_KNOWN_SCHEMA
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
    release = _SCHEMA_26
    if not columns(db, "gateway_heartbeats"):
        release = replace(release, counts_from_usage=False)
    if "_compressed_summary" not in columns(db, "messages"):
        release = replace(release, lean_tail=False, added_keys=release.added_keys - {_REVIEW_CAP})
    return release
