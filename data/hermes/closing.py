"""The only write to `state.db`: ending a stale session, and taking that back."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from ..clock import DAY, now
from .config import Config
from .connection import columns, connect, explain
from .home import Profile
from .lifecycle import OpenSession, judge
from .storage import reading
from .version import Release

# Hermes's own word for a row that lost its process. It treats such an end as resumable.
END_REASON = "startup_orphan_reap"


class Close(NamedTuple):
    id: str
    last_active: float
    ended_at: float
    old_reason: str | None


def plan_closes(profile: Profile, sessions: Sequence[OpenSession], release: Release) -> list[Close]:
    """Dated at the last activity, unless only today's date restarts Hermes's retention clock."""
    ends = read_ends(profile, [session.id for session in sessions])
    closes = []
    for session in sessions:
        last, reason = session.last_active or 0, ends.get(session.id, (None, None))[1]
        ended_at = now() if release.retains_from_close else last
        closes.append(
            Close(session.id, last, ended_at, reason if isinstance(reason, str) else None)
        )
    return closes


def cautions(profile: Profile, sessions: Sequence[OpenSession], release: Release) -> Iterator[str]:
    """What to know before closing these sessions."""
    config = Config.read(profile, [])
    if config.flag("sessions.auto_prune", release.prunes_by_default):
        days = config.number("sessions.retention_days", 90)
        pruning = f"Profile {profile.name} prunes ended sessions (sessions.auto_prune):"
        due = sum((s.started_at or 0) < now() - days * DAY for s in sessions)
        if release.retains_from_close:
            yield f"{pruning} Hermes will delete these {days:g} days from now."
        elif due:
            yield f"{pruning} Hermes may delete {due} of these at its next start."
        else:
            yield f"{pruning} Hermes will delete these once they are {days:g} days old."
    if _gateway_runs(profile):
        yield f"The gateway of profile {profile.name} seems to be running. The write is brief."


def read_ends(profile: Profile, ids: Sequence[str]) -> dict[str, tuple[Any, Any]]:
    """`ended_at` and `end_reason` of those of the sessions that exist."""
    with reading(profile) as db:
        db.execute("BEGIN")
        return _ends(db, ids)


def is_ours(close: Close, end: tuple[Any, Any] | None) -> bool:
    """A store without `end_reason` gives False for it."""
    return end in ((close.ended_at, END_REASON), (close.ended_at, False))


def close_sessions(profile: Profile, closes: Sequence[Close], hours: float) -> list[str | None]:
    """In one transaction: None for each that is now closed, and for the others why not."""
    ids = [close.id for close in closes]
    with _writing(profile) as db:
        current = {session.id: session for session in judge(db, profile, hours, [], ids)}
        refusals = [_refusal(close, current.get(close.id)) for close in closes]
        made = [close for close, refusal in zip(closes, refusals, strict=True) if not refusal]
        _set_ends(db, [(close.ended_at, END_REASON, close.id) for close in made])
        ends = _ends(db, ids)
        if not all(is_ours(close, ends.get(close.id)) for close in made):
            raise sqlite3.DatabaseError("it did not keep what was written")
    return refusals


def reopen_sessions(profile: Profile, closes: Sequence[Close]) -> list[str | None]:
    with _writing(profile) as db:
        ends = _ends(db, [close.id for close in closes])
        ours = [close for close in closes if is_ours(close, ends.get(close.id))]
        _set_ends(db, [(None, close.old_reason, close.id) for close in ours])
    return [
        None if close in ours else f"Hermes has {'changed' if close.id in ends else 'deleted'} it."
        for close in closes
    ]


def _refusal(close: Close, session: OpenSession | None) -> str | None:
    if session is None:
        return "It is no longer open."
    if session.last_active != close.last_active:
        return "It woke up after the preview, and stays open."
    return None if session.status == "stale" else f"It stays open: {session.why}."


def _ends(db: sqlite3.Connection, ids: Sequence[str]) -> dict[str, tuple[Any, Any]]:
    reason = "end_reason" if "end_reason" in columns(db, "sessions") else "0"
    query = f"SELECT ended_at, {reason} FROM sessions WHERE id = ?"
    return {id: row for id in ids for row in db.execute(query, [id]).fetchall()}


def _set_ends(db: sqlite3.Connection, rows: list[tuple[float | None, str | None, str]]) -> None:
    reason = ", end_reason = :reason" * ("end_reason" in columns(db, "sessions"))
    db.executemany(
        f"UPDATE sessions SET ended_at = :at{reason} WHERE id = :id",
        [dict(zip(("at", "reason", "id"), row, strict=True)) for row in rows],
    )


def _gateway_runs(profile: Profile) -> bool:
    return (profile.path / "gateway.pid").exists()


@contextmanager
def _writing(profile: Profile) -> Iterator[sqlite3.Connection]:
    wal = profile.store.with_name(profile.store.name + "-wal")
    with ExitStack() as stack:
        # The last writer to leave removes the WAL, even under a gateway that has lost its locks.
        # A reader that leaves after it prevents that.
        if _gateway_runs(profile) or (wal.exists() and wal.stat().st_size):
            stack.enter_context(closing(connect(profile.store)))
        db = stack.enter_context(closing(connect(profile.store, write=True)))
        try:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")
        except sqlite3.Error as error:
            raise explain(profile.store, error) from error
