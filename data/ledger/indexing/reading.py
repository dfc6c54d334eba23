"""The second step of a refresh, and the costly one: reading changed sessions' messages."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...hermes.connection import StoreError
from ...hermes.home import Profile
from ...hermes.messages import read_messages
from ...hermes.records import Session
from ...hermes.store import Store
from ...replay.calibration import pool_of, sample_of
from ...replay.counting import Counter, Counting
from ...replay.recorded import metered_calls
from ...replay.transcribing import transcribe
from ...replay.transcript import Transcript
from ..database import decode, digest, encode, opened
from ..replays import IS_LOGGED, logged_calls
from ..views import SessionRef
from .scanning import unsettle

_MOST_WARNINGS = 3  # for one session


class ReadBatch(NamedTuple):
    ledger: Path
    profile: Profile
    counting: Counting
    keys: Sequence[int]


def untranscribed(db: sqlite3.Connection, profile: Profile) -> list[tuple[int, str]]:
    """Keys and ids, newest first by their place in the store, which keeps its reads close."""
    find = "SELECT key, id FROM session WHERE profile = ? AND transcribed IS NOT digest"
    return db.execute(f"{find} ORDER BY 1 DESC", [profile.name]).fetchall()


def warm_up(counting: Counting) -> None:
    Counter(counting)


def transcribe_batch(task: ReadBatch) -> list[dict[str, Any]]:
    with opened(task.ledger) as db, Store(task.profile.store) as store:
        rows = db.execute(
            f"SELECT record, {IS_LOGGED} FROM json_each(?) wanted"
            " CROSS JOIN session n ON n.key = wanted.value JOIN raw ON raw.key = n.key",
            [json.dumps(task.keys)],
        ).fetchall()
        sessions, transcribed = [decode(record, Session) for record, _ in rows], []
        for key, session, transcript, (_, is_logged) in zip(
            task.keys, sessions, read_transcripts(store, sessions, task.counting), rows, strict=True
        ):
            ref = SessionRef(task.profile.name, session.id)
            logged = logged_calls(db, ref) if is_logged else []
            pool = pool_of(task.profile.name, session)
            calls = metered_calls(session, logged, {})
            sample, models = sample_of(session, transcript, calls, pool)
            metered = any(bill.tokens for bill in session.main)
            answered = bool(transcript.calls) and not session.inherits_messages
            group = f"{sample.model} {session.job is not None}"
            anchor = sample.is_anchor and (sample.prompt, sample.system)
            told = pool, session.started_at, sample.model, models, anchor
            transcribed.append(
                {
                    "key": key,
                    "transcript": encode(transcript),
                    "sample": encode((sample, models)),
                    "told": digest(encode(told)),
                    "scale_group": group if sample.output or sample.prompt else None,
                    "unmetered": not metered and (answered or any(b.calls for b in session.main)),
                    "warnings": "; ".join(islice(session.warnings, _MOST_WARNINGS)) or None,
                }
            )
        return transcribed


def read_transcripts(
    store: Store, sessions: Sequence[Session], counting: Counting
) -> Iterator[Transcript]:
    """A damaged page costs the transcripts on it, and their sessions keep their totals."""
    done = 0
    try:
        transcripts = store.transcripts([session.stand_in or session.id for session in sessions])
        prompts = store.system_prompts([session.id for session in sessions])
        for session, rows in zip(sessions, transcripts, strict=True):
            yield transcribe(
                session,
                prompts.get(session.id, b""),
                read_messages(rows, session.warnings),
                counting,
                store.tool_call_ids(session.parent or "") if session.inherits_messages else None,
            )
            done += 1
    except StoreError as error:
        if not error.is_damage:
            raise
        if len(sessions) > 1:
            for session in sessions[done:]:
                yield from read_transcripts(store, [session], counting)
        else:
            sessions[0].warnings[:] = ["its messages are in a damaged part of the store"]
            yield Transcript()


def save(db: sqlite3.Connection, transcribed: list[dict[str, Any]]) -> None:
    moved = "SELECT pool FROM session WHERE key = :key AND told IS NOT :told"
    unsettle(db, {pool for row in transcribed for (pool,) in db.execute(moved, row)})
    db.executemany(
        "REPLACE INTO transcript (key, transcript) VALUES (:key, :transcript)", transcribed
    )
    # A session that has facts keeps a hash, though a wrong one: that is how they are found.
    db.executemany(
        "UPDATE session SET transcribed = digest, derived = derived * 0, sample = :sample,"
        " scale_group = :scale_group, unmetered = :unmetered, warnings = :warnings,"
        " told = :told WHERE key = :key",
        transcribed,
    )
