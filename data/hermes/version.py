"""What the Hermes that wrote a store does. A new version is one more row of `RELEASES`."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

from .connection import StoreError, connect
from .home import Profile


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
_MAIN = replace(
    _0_19,
    name="main",
    schema=31,
    records_reviews=True,
    prunes_by_default=True,
    titles_queries=True,
    retains_from_close=True,
    counts_from_usage=True,
    lean_tail=True,
    added_keys=_0_19.added_keys
    | {
        "auxiliary.background_review.enabled",
        "auxiliary.background_review.max_input_tokens",
        "compression.threshold_tokens",
        "compression.proactive_prune_tokens",
        "compression.idle_compact_after_seconds",
    },
)
RELEASES = (_0_13, _0_16, _0_19, _MAIN)


def release_of(profile: Profile) -> Release:
    """The newest release whose schema the store has reached; the oldest where that is unknown."""
    try:
        with closing(connect(profile.store)) as connection:
            (schema,) = connection.execute("SELECT max(version) FROM schema_version").fetchone()
    except (StoreError, sqlite3.Error):
        schema = None
    reached = [r for r in RELEASES if isinstance(schema, int) and r.schema <= schema]
    return reached[-1] if reached else RELEASES[0]
