"""The third step of a refresh: fitting, and new facts for the sessions whose grounds moved."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import msgspec

from ...replay.calibration import SCALE_SAMPLES, Calibration, Pool, Sample, fit_scale
from ...replay.prices import Rates, list_rates, list_window
from ...replay.reviews import Nudges
from ...replay.scale import Scale
from ...settings import Price
from .. import versions
from ..database import decode, digest, encode, note_change, opened, recall, remember
from ..replays import Context, Replays
from ..summaries import Summarize, is_outdated, start_anew
from ..views import SessionRef
from .figures import Figures
from .workers import batches

_decode_sample = msgspec.msgpack.Decoder(tuple[Sample, tuple[str, ...]]).decode


class Due(NamedTuple):
    key: int
    calibration: Calibration
    derived: int
    facts: bool = True  # false where only its summary is missing


class DeriveBatch(NamedTuple):
    ledger: Path
    own_prices: Mapping[str, Price]
    summarize: Summarize | None
    sessions: Sequence[Due]
    counters_after: dict[SessionRef, Nudges]


class Derived(NamedTuple):
    sessions: Sequence[Due]
    rows: Figures
    summaries: list[tuple[int, bytes]]
    # Of the models that were new to the ledger.
    listed: dict[str, Rates | None]
    windows: dict[str, int | None]


def due_sessions(db: sqlite3.Connection, own_prices: Mapping[str, Price]) -> list[Due]:
    """By key, as the facts are stored. A new scale, price, context or version unsettles all."""
    scales = _scales(db)
    contexts = recall(db, "contexts", dict[str, Context], {})
    prices = own_prices, recall(db, "price list", str, "")
    grounds = {
        name: encode((context, prices, versions.REPLAY)) for name, context in contexts.items()
    }
    pools = recall(db, "unsettled", set[str], set())
    if recall(db, "grounds", int, 0) != (now := digest(encode((scales, grounds)))):
        pools = {pool for (pool,) in db.execute("SELECT DISTINCT pool FROM session")}
        remember(db, "unsettled", pools)
        remember(db, "scales", scales)
        remember(db, "grounds", now)
        remember(db, "replay version", 0)
    rows = db.execute(
        "SELECT pool, profile, key, coalesce(started_at, 0), sample, transcribed, derived"
        " FROM session WHERE pool IN (SELECT value FROM json_each(?)) AND sample IS NOT NULL"
        " ORDER BY pool, started_at, id",
        [json.dumps(list(pools))],
    )
    due: dict[int, Due] = {}
    for (_, profile), group in groupby(rows, itemgetter(0, 1)):
        members = [(row, *_decode_sample(row[4])) for row in group]
        pool = Pool([(row[3], sample) for row, sample, _ in members], scales)
        ground, hashes = digest(grounds.get(profile, b"")), dict[int, int]()
        for (_, _, key, at, _, transcribed, derived), sample, models in members:
            calibration = pool.calibration(at, sample.model, models)
            if id(calibration) not in hashes:
                hashes[id(calibration)] = digest(encode(calibration)) ^ ground
            if (wanted := hashes[id(calibration)] ^ (transcribed or 0)) != derived:
                due[key] = Due(key, calibration, wanted)
    # A new turn mostly leaves what a session tells its pool as it was, and so its own fit too.
    for key, profile, stored, transcribed in db.execute(
        "SELECT key, profile, calibration, transcribed FROM session WHERE derived = 0"
    ):
        if key not in due:
            wanted = digest(stored) ^ digest(grounds.get(profile, b"")) ^ (transcribed or 0)
            due[key] = Due(key, decode(stored, Calibration), wanted)
    return [due[key] for key in sorted(due)]


def unsummarized(db: sqlite3.Connection, due: Sequence[Due], summarize: Summarize) -> list[Due]:
    """The other sessions that need a summary: all of them, if the stored ones are outdated."""
    if is_outdated(db, summarize):
        start_anew(db, summarize)
    known = {session.key for session in due}
    rows = db.execute(
        "SELECT key, calibration, derived FROM session WHERE key IN"
        " (SELECT key FROM session WHERE derived > 0 EXCEPT SELECT key FROM summary)"
    )
    return [
        Due(key, decode(calibration, Calibration), derived, False)
        for key, calibration, derived in rows
        if key not in known
    ]


def _scales(db: sqlite3.Connection) -> dict[str, Scale]:
    """Cron runs are many and alike, so they must not crowd out the other sessions."""
    earliest = (
        "SELECT sample FROM session WHERE scale_group = ? ORDER BY started_at, profile, id LIMIT ?"
    )
    groups = db.execute(
        "SELECT DISTINCT scale_group FROM session WHERE scale_group > '' ORDER BY 1"
    )
    samples: dict[str, list[bytes]] = {}
    for (group,) in groups.fetchall():
        packed = [sample for (sample,) in db.execute(earliest, (group, SCALE_SAMPLES))]
        samples.setdefault(_decode_sample(packed[0])[0].model, []).extend(packed)
    return {model: _scale_of(tuple(packed)) for model, packed in samples.items()}


@lru_cache(64)
def _scale_of(packed: tuple[bytes, ...]) -> Scale:
    return fit_scale([_decode_sample(sample)[0] for sample in packed])


def tasks(
    db: sqlite3.Connection,
    ledger: Path,
    own_prices: Mapping[str, Price],
    summarize: Summarize | None,
    due: Sequence[Due],
) -> Iterator[DeriveBatch]:
    """A chain of continuations is followed once, here, and not from its start in every batch."""
    replays = Replays(db, own_prices)
    for batch in batches(due):
        counters = replays.inherited_counters(session.key for session in batch)
        yield DeriveBatch(ledger, own_prices, summarize, batch, counters)


def warm_up() -> None:
    list_rates("")


def derive_batch(task: DeriveBatch) -> Derived:
    with opened(task.ledger) as db:
        replays, rows = Replays(db, task.own_prices), Figures()
        replays.counters_after = task.counters_after
        known = set(replays.prices.listed)
        calibrations = {session.key: session.calibration for session in task.sessions}
        summaries, current = [], {session.key for session in task.sessions if not session.facts}
        for replayed in replays.load(calibrations, calibrations):
            if replayed.key not in current:
                rows.add(replayed.key, replayed.spends())
            if task.summarize:
                summaries.append((replayed.key, task.summarize(replayed)))
    listed = {name: rates for name, rates in replays.prices.listed.items() if name not in known}
    # A what-if needs each model's window, and should not wait for the price list to load.
    sellers = (name.partition(" ") for name in sorted(listed))
    windows = {model: list_window(model, provider) for provider, _, model in sellers}
    return Derived(task.sessions, rows, summaries, listed, windows)


def save(db: sqlite3.Connection, derived: Derived) -> None:
    derived.rows.write(db)
    db.executemany("DELETE FROM summary WHERE key = ?", [(key,) for key in derived.rows.keys])
    db.executemany("REPLACE INTO summary (key, data) VALUES (?, ?)", derived.summaries)
    db.executemany(
        "UPDATE session SET calibration = ?, derived = ? WHERE key = ?",
        [
            (encode(session.calibration), session.derived, session.key)
            for session in derived.sessions
        ],
    )
    if derived.listed:
        listed = recall(db, "list prices", dict[str, Rates | None], {})
        remember(db, "list prices", listed | derived.listed)
        windows = recall(db, "list windows", dict[str, int | None], {})
        remember(db, "list windows", windows | derived.windows)
    note_change(db)


def finish(db: sqlite3.Connection, summarized: bool) -> None:
    """Once every session that was due is saved. A refresh that is killed before then resumes."""
    remember(db, "unsettled", [])
    remember(db, "replay version", versions.REPLAY)
    if summarized:
        remember(db, "summarized", recall(db, "generation", int, 0))
