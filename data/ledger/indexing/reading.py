"""The second step of a refresh, and the costly one: reading changed sessions' messages."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ...hermes.connection import StoreError
from ...hermes.home import Profile
from ...hermes.messages import read_messages
from ...hermes.records import MeteredCall, Session
from ...hermes.store import Store
from ...replay.calibration import pool_of, sample_of
from ...replay.counting import Counting
from ...replay.lazy_counter import lazy_counter, write_index
from ...replay.plausibility import impossible_counters
from ...replay.recorded import metered_calls
from ...replay.transcribing import transcribe
from ...replay.transcript import Transcript
from ..database import decode, digest, encode, opened
from ..replays import IS_LOGGED, logged_calls
from ..views import SessionRef
from .scanning import FEW, unsettle

_MOST_WARNINGS = 3  # for one session

Transcribed = dict[str, Any]  # what the ledger keeps of one session's messages, by column


class ReadBatch(NamedTuple):
    ledger: Path
    profile: Profile
    counting: Counting
    keys: Sequence[int]


def untranscribed(db: sqlite3.Connection, profile: Profile) -> list[tuple[int, str]]:
    """Keys and ids, newest first by their place in the store, which keeps its reads close."""
    find = "SELECT key, id FROM session WHERE profile = ? AND transcribed IS NOT digest"
    return db.execute(f"{find} AND restored IS NULL ORDER BY 1 DESC", [profile.name]).fetchall()


def warm_up(counting: Counting) -> None:
    if counting.vocabulary:
        lazy_counter(counting.vocabulary, counting.sampled).load_all()


def transcribe_batch(task: ReadBatch) -> list[Transcribed]:
    with opened(task.ledger) as db, Store(task.profile.store) as store:
        rows = db.execute(
            f"SELECT record, {IS_LOGGED}, sample IS NOT NULL"
            " FROM json_each(?) wanted"
            " CROSS JOIN session n ON n.key = wanted.value JOIN raw ON raw.key = n.key",
            [json.dumps(task.keys)],
        ).fetchall()
        if task.counting.vocabulary and len(rows) <= FEW and any(was_read for *_, was_read in rows):
            write_index(task.counting.vocabulary)  # the home is in use, so more turns will follow
        sessions = [decode(record, Session) for record, *_ in rows]
        transcripts = read_transcripts(store, sessions, task.counting)
        transcribed = []
        for key, session, transcript, (_, is_logged, _) in zip(
            task.keys, sessions, transcripts, rows, strict=True
        ):
            ref = SessionRef(task.profile.name, session.id)
            logged = logged_calls(db, ref) if is_logged else []
            transcribed.append(described(key, ref.profile, session, transcript, logged))
        return transcribed


def described(
    key: int, profile: str, session: Session, transcript: Transcript, logged: list[MeteredCall]
) -> Transcribed:
    pool = pool_of(profile, session)
    sample, models = sample_of(session, transcript, metered_calls(session, logged, {}), pool)
    anchor = (sample.prompt, sample.system) if sample.is_anchor else None
    has_tokens = any(bill.tokens for bill in session.main)
    has_calls = any(bill.calls for bill in session.main)
    answered = bool(transcript.calls) and not session.inherits_messages
    group = f"{sample.model} {session.job is not None}"
    warnings = [*impossible_counters(session, transcript), *session.warnings]
    return {
        "key": key,
        "transcript": encode(transcript),
        "sample": encode((sample, models)),
        "told": digest(encode((pool, session.started_at, sample.model, models, anchor))),
        "scale_group": group if sample.output or sample.prompt else None,
        "unmetered": not has_tokens and (answered or has_calls),
        "warnings": "; ".join(warnings[:_MOST_WARNINGS]) or None,
    }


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
                read_messages(rows, session.warnings, session.configured.mcp_servers or ()),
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
            sessions[0].warnings[:] = ["its messages are in a damaged part of state.db"]
            yield Transcript()


def save(db: sqlite3.Connection, transcribed: list[Transcribed]) -> None:
    moved = "SELECT pool FROM session WHERE key = :key AND told IS NOT :told"
    unsettle(db, {pool for row in transcribed for (pool,) in db.execute(moved, row)})
    db.executemany(
        "REPLACE INTO transcript (key, transcript) VALUES (:key, :transcript)", transcribed
    )
    # A session that has facts keeps a hash, though a wrong one: that is how they are found.
    db.executemany(
        "UPDATE session SET transcribed = digest, derived = derived * 0, sample = :sample,"
        " scale_group = :scale_group, unmetered = :unmetered, warnings = :warnings,"
        " told = :told, kept = NULL WHERE key = :key",
        transcribed,
    )
