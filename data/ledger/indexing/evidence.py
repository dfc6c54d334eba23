"""What the files beside the store add: revealed tool schemas, review intervals."""

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...display import plain
from ...errors import LensError
from ...hermes import schemas
from ...hermes.config import Config
from ...hermes.store import Store
from ...replay.counting import Counting
from ...replay.overhead import ToolSet
from ...replay.reviews import Nudges
from ..database import digest, recall, remember
from ..replays import Context
from .archiving import warned
from .history import History
from .scanning import Scan
from .workers import Workers

_DEFAULT_NUDGE = 10


class _Revealed(NamedTuple):
    """The archive keeps this as JSON."""

    tool_sets: tuple[ToolSet, ...] = ()
    first_review: float | None = None  # that the store has recorded


class _Gauge(NamedTuple):
    """Measures tool schemas. A size holds for as long as `servers` and `is_exact` do."""

    servers: list[str]
    is_exact: bool
    measure: Callable[[list[schemas.Schema]], ToolSet]

    def of_text(self, text: bytes | str) -> ToolSet:
        return self.measure(schemas.schemas_in_text(text, self.servers))

    def of_file(self, path: Path) -> ToolSet | str:
        """Or why the file is skipped. That is kept, so it must be the file's own fault."""
        try:
            found = schemas.schemas_in_file(path, self.servers)
        except LensError as error:
            return plain(f"{error} It is skipped.")
        return self.measure(found)


def read_context(
    db: sqlite3.Connection,
    scan: Scan,
    counting: Counting,
    workers: Workers,
    history: History,
    earlier_servers: Iterable[str] = (),
) -> Context:
    warnings = history.warnings
    config = Config.read(scan.profile, warnings)
    servers = config.mcp_servers
    ever = frozenset({*servers, *earlier_servers})
    # A worker has the vocabulary loaded already, which takes 100 MB.
    measure = partial(workers.call, partial(ToolSet.measure, counting=counting))
    gauge = _Gauge(sorted(ever), bool(counting.vocabulary), measure)
    revealed, recorded = _revealed(db, scan, gauge, warnings), _recorded(db, scan, gauge)
    revealed, first_review = _lasting(
        _Revealed(revealed, scan.first_recorded_review()), history, scan
    )
    revealed = tuple(sorted({*revealed, *list(recorded.values())[-schemas.NEWEST_FILES :]}))
    seen = {name for tools in revealed for name, _ in tools.servers}
    # A config that names no server may just be unreadable, or left out of a copy.
    off = {name for name in seen if not servers.get(name, not config.values)}
    return Context(revealed, frozenset(off), nudges_in(config), first_review, recorded, ever)


def _lasting(now: _Revealed, history: History, scan: Scan) -> _Revealed:
    """Hermes prunes a session's request dumps and its usage with it, so the archive adds those."""
    with warned(history.warnings):
        kept = history.archive.revealed(history.name, _Revealed) or _Revealed()
        if history.has_pruned(scan):
            reviews = [at for at in (now.first_review, kept.first_review) if at is not None]
            sets = tuple(sorted({*now.tool_sets, *kept.tool_sets}))
            now = _Revealed(sets, min(reviews, default=None))
        if now != kept:
            history.archive.save_revealed(history.name, now)
    return now


def nudges_in(config: Config) -> Nudges:
    keys = ("memory.nudge_interval", "skills.creation_nudge_interval")
    return Nudges(*(max(0, int(config.number(key, _DEFAULT_NUDGE))) for key in keys))


def _recorded(db: sqlite3.Connection, scan: Scan, gauge: _Gauge) -> dict[str, ToolSet]:
    """The recorder's sets by their hash, oldest first. Each is measured once."""
    name = f"recorded tools of {scan.profile.name} {gauge.is_exact} {gauge.servers!a}"
    known = recall(db, name, dict[str, ToolSet], {})

    def measured(key: str) -> ToolSet:
        text, tokens = scan.recordings.schemas(key)
        tools = gauge.of_text(text)
        # With no vocabulary, all parts of a request are best estimated in the same way.
        return tools if gauge.is_exact else tools.scaled_to(tokens)

    found = {key: known.get(key) or measured(key) for key in scan.recordings.schema_hashes()}
    remember(db, name, found)
    return {key: tools for key, tools in found.items() if tools.built_in or tools.servers}


def _revealed(
    db: sqlite3.Connection, scan: Scan, gauge: _Gauge, warnings: list[str]
) -> tuple[ToolSet, ...]:
    """Each file or stored list is measured once. A str stands for why one could not be."""
    name, how = f"tool sets of {scan.profile.name}", (gauge.is_exact, gauge.servers)
    known = recall(db, name, dict[str, ToolSet | str], {})
    found: dict[str, ToolSet | str] = {}
    for path in schemas.schema_files(scan.profile):
        with suppress(OSError):  # Hermes removed it meanwhile
            status = path.stat()
            key = ascii(
                (how, path.name, status.st_size, status.st_mtime_ns, os.access(path, os.R_OK))
            )
            found[key] = known.get(key) or gauge.of_file(path)
    for stored in scan.tool_lists()[: schemas.NEWEST_FILES]:
        key = ascii((how, digest(stored.encode())))
        if key not in known:
            with Store(scan.profile.store) as store:
                text = store.texts_by_hash([stored]).get(stored) or stored
            known[key] = gauge.of_text(text)
        found[key] = known[key]
    remember(db, name, found)
    warnings += [why for why in found.values() if isinstance(why, str)]
    sets = {t for t in found.values() if isinstance(t, ToolSet) and (t.built_in or t.servers)}
    return tuple(sorted(sets))
