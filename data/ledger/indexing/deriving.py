"""The third step of a refresh: fitting, and new facts for the sessions whose grounds moved."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from ...archive.listing import Listing
from ...hermes.providers import seller_of
from ...replay.calibration import SCALE_SAMPLES, Calibration, Pool, Sample, fit_scale
from ...replay.habits import Sighting
from ...replay.price_lists import listing_key, load_bundled_list
from ...replay.reviews import Nudges
from ...replay.scale import Scale
from ...settings import Price
from .. import versions
from ..database import decode, digest, encode, note_change, opened, recall, remember
from ..replays import Context, Replays
from ..summaries import Summarize, is_outdated, start_anew
from ..views import SessionRef
from . import learning
from .figures import Figures
from .listing import remember_listings
from .workers import batches

_decode_sample = msgspec.msgpack.Decoder(tuple[Sample, tuple[str, ...]]).decode


class Due(NamedTuple):
    key: int
    calibration: Calibration
    derived: int
    facts: bool = True  # false where only its summary is missing


class _Member(msgspec.Struct, gc=False):
    """A session of a pool, with the hashes that its row has."""

    key: int
    at: float
    sample: Sample
    models: tuple[str, ...]
    transcribed: int
    derived: int | None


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
    listed: dict[str, dict[str, Listing]]  # by home, of the models that were new to the ledger
    sightings: dict[int, list[Sighting]]


def due_sessions(db: sqlite3.Connection, own_prices: Mapping[str, Price]) -> list[Due]:
    """By key, as the facts are stored."""
    scales, grounds = _scales(db), _grounds(db, own_prices)
    rows = db.execute(
        "SELECT pool, profile, key, coalesce(started_at, 0), sample, transcribed, derived"
        " FROM session WHERE pool IN (SELECT value FROM json_each(?)) AND sample IS NOT NULL"
        " ORDER BY pool, started_at, id",
        [json.dumps(list(_unsettled_pools(db, scales, grounds)))],
    )
    due: dict[int, Due] = {}
    for (_, profile), members in groupby(rows, itemgetter(0, 1)):
        due.update((d.key, d) for d in _due_in_pool(members, scales, grounds.get(profile, 0)))
    # A new turn mostly leaves what a session tells its pool as it was, and so its own fit too.
    for key, profile, stored, transcribed in db.execute(
        "SELECT key, profile, calibration, transcribed FROM session WHERE derived = 0"
    ):
        if key not in due:
            wanted = digest(stored) ^ grounds.get(profile, 0) ^ (transcribed or 0)
            due[key] = Due(key, decode(stored, Calibration), wanted)
    return [due[key] for key in sorted(due)]


def _grounds(db: sqlite3.Connection, own_prices: Mapping[str, Price]) -> dict[str, int]:
    """By profile, a hash of what facts rest on beside each session's transcript and fit."""
    shared = own_prices, recall(db, "price list", str, ""), versions.REPLAY
    contexts = recall(db, "contexts", dict[str, Context], {})
    return {name: digest(encode((context, shared))) for name, context in contexts.items()}


def _unsettled_pools(
    db: sqlite3.Connection, scales: dict[str, Scale], grounds: dict[str, int]
) -> set[str]:
    """Those to fit again: all of them, if a scale or any profile's grounds have moved."""
    if recall(db, "grounds", int, 0) != (now := digest(encode((scales, grounds)))):
        pools = {pool for (pool,) in db.execute("SELECT DISTINCT pool FROM session")}
        remember(db, "unsettled", pools)
        remember(db, "scales", scales)
        remember(db, "grounds", now)
        remember(db, "replay version", 0)
    return recall(db, "unsettled", set[str], set())


def _due_in_pool(rows: Iterable[Any], scales: dict[str, Scale], ground: int) -> Iterator[Due]:
    members = [
        _Member(key, at, *_decode_sample(packed), transcribed or 0, derived)
        for _, _, key, at, packed, transcribed, derived in rows
    ]
    pool = Pool(((member.at, member.sample) for member in members), scales)
    # Neighbours mostly have equal calibrations. They share one, and its hash.
    known: dict[Calibration, tuple[Calibration, int]] = {}
    for member in members:
        fitted = pool.calibration(member.at, member.sample.model, member.models)
        if fitted not in known:
            known[fitted] = fitted, digest(encode(fitted)) ^ ground
        calibration, basis = known[fitted]
        if (wanted := basis ^ member.transcribed) != member.derived:
            yield Due(member.key, calibration, wanted)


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


def witnesses_first(db: sqlite3.Connection, due: Sequence[Due]) -> tuple[list[Due], list[Due]]:
    """What they saw of reviews goes into the estimates of the others, which are then made once."""
    keys = learning.witnesses(db) if len(due) > 1 else set()
    return [s for s in due if s.key in keys], [s for s in due if s.key not in keys]


def after_learning(db: sqlite3.Connection, left: Sequence[Due]) -> list[Due]:
    """The sessions that are left, and those whose estimated reviews are outdated by now."""
    due = {session.key: session for session in left}
    for key in learning.learn(db):
        if key not in due or not due[key].facts:
            find = "SELECT calibration, derived FROM session WHERE key = ?"
            calibration, derived = db.execute(find, [key]).fetchone()
            due[key] = Due(key, decode(calibration, Calibration), derived)
        db.execute("UPDATE session SET derived = 0 WHERE key = ?", [key])
    return [due[key] for key in sorted(due)]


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
    load_bundled_list()


def derive_batch(task: DeriveBatch) -> Derived:
    with opened(task.ledger) as db:
        replays, rows = Replays(db, task.own_prices), Figures()
        replays.counters_after = task.counters_after
        lists = {home: prices.lists for home, prices in replays.prices.by_home.items()}
        known = {home: set(own.known) for home, own in lists.items()}
        calibrations = {session.key: session.calibration for session in task.sessions}
        summaries, current = [], {session.key for session in task.sessions if not session.facts}
        sightings = {}
        for replayed in replays.load(calibrations, calibrations):
            if replayed.key not in current:
                rows.add(replayed.key, replayed.spends())
                sightings[replayed.key] = replayed.sightings()
                for bill in replayed.replay.session.main:  # a what-if needs its window
                    key = listing_key(bill.model, seller_of(bill.provider))
                    replayed.replay.prices.lists.listing(key)
            if task.summarize:
                summaries.append((replayed.key, task.summarize(replayed)))
    listed = {
        home: {key: it for key, it in own.known.items() if key not in known[home]}
        for home, own in lists.items()
    }
    return Derived(task.sessions, rows, summaries, listed, sightings)


def save(db: sqlite3.Connection, derived: Derived) -> None:
    derived.rows.write(db)
    learning.save_sightings(db, derived.sightings)
    db.executemany("DELETE FROM summary WHERE key = ?", [(key,) for key in derived.rows.keys])
    db.executemany("REPLACE INTO summary (key, data) VALUES (?, ?)", derived.summaries)
    db.executemany(
        "UPDATE session SET calibration = ?, derived = ? WHERE key = ?",
        [
            (encode(session.calibration), session.derived, session.key)
            for session in derived.sessions
        ],
    )
    for home, listings in derived.listed.items():
        if listings:
            remember_listings(db, listings, home)
    note_change(db)


def finish(db: sqlite3.Connection, summarized: bool) -> None:
    """Once every session that was due is saved. A refresh that is killed before then resumes."""
    remember(db, "unsettled", [])
    remember(db, "replay version", versions.REPLAY)
    if summarized:
        remember(db, "summarized", recall(db, "generation", int, 0))
