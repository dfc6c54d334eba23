"""The only write to `state.db`: ending a stale session, and taking that back."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from typing import Any, NamedTuple

from ..clock import HOUR, now
from .connection import columns, connect, explain
from .home import Profile
from .lifecycle import OpenSession, judge
from .pruning import Pruning, read_pruning
from .storage import reading
from .version import Release, read_release

# Hermes's own word for a row that lost its process. It treats such an end as resumable.
END_REASON = "startup_orphan_reap"
# A deletion this near leaves no time to think again.
_SOON = 12 * HOUR


class Close(NamedTuple):
    id: str
    last_active: float
    ended_at: float
    old_reason: str | None
    deletion: float | None = None  # from when Hermes can prune it; None for never

    @property
    def is_final(self) -> bool:
        """Hermes may delete it at its next start."""
        return self.deletion is not None and self.deletion < now() + _SOON

    @property
    def fate(self) -> str:
        if self.deletion is None:
            return ""
        when = "at its next start" if self.is_final else f"from {date.fromtimestamp(self.deletion)}"
        return f"Hermes may delete it {when}"


def plan_closes(profile: Profile, sessions: Sequence[OpenSession], release: Release) -> list[Close]:
    """Dated now, which restarts the retention clock. On the releases, at the last activity."""
    return _plan_closes(profile, sessions, release, read_pruning(profile))


def cautions(profile: Profile, sessions: Sequence[OpenSession], release: Release) -> Iterator[str]:
    """What to know before closing these sessions."""
    pruning = read_pruning(profile)
    if outlook := _outlook(_plan_closes(profile, sessions, release, pruning)):
        yield f"{_why_pruned(profile, release, pruning)} {outlook}"
    if release.caution:
        yield f"The database of profile {profile.name}: {release.caution}"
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
    pruning = read_pruning(profile)  # before the lock, since Hermes waits on that
    with _writing(profile) as db:
        current = {session.id: session for session in judge(db, profile, hours, [], ids)}
        release = read_release(db)
        refusals = [
            _refusal(close, current.get(close.id)) or _sooner(db, release, pruning, close)
            for close in closes
        ]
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


def _plan_closes(
    profile: Profile, sessions: Sequence[OpenSession], release: Release, pruning: Pruning
) -> list[Close]:
    closes, moment = [], now()
    with reading(profile) as db:
        db.execute("BEGIN")
        ends = _ends(db, [session.id for session in sessions])
        for session in sessions:
            last, reason = session.last_active or 0, ends.get(session.id, (None, None))[1]
            ended_at = last if pruning.may_backdate(release) else moment
            deletion = pruning.deletion(db, release, session.id, ended_at)
            reason = reason if isinstance(reason, str) else None
            closes.append(Close(session.id, last, ended_at, reason, deletion))
    return closes


def _why_pruned(profile: Profile, release: Release, pruning: Pruning) -> str:
    name = f"profile {profile.name}"
    if not pruning.is_on(release):
        return f"Hermes prunes the empty TUI sessions of {name} once they have ended."
    if pruning.doubt:
        return f"How soon Hermes prunes the ended sessions of {name} is unknown: {pruning.doubt}"
    if pruning.switch or release.prunes_by_default:
        return f"Hermes prunes the ended sessions of {name} (sessions.auto_prune)."
    return f"A newer Hermes may run {name}, and prune ended sessions (sessions.auto_prune)."


def _outlook(closes: Sequence[Close]) -> str:
    parts = []
    if final := sum(close.is_final for close in closes):
        parts.append(f"{final} of these at its next start")
    if later := [close.deletion for close in closes if close.deletion and not close.is_final]:
        first, last = date.fromtimestamp(min(later)), date.fromtimestamp(max(later))
        when = f"from {first}" if first == last else f"on dates from {first} to {last}"
        parts.append(f"{len(later)} of these {when}")
    if not parts:
        return ""
    return f"If they are closed, it may delete {', and '.join(parts)}. Undo works only until then."


def _sooner(db: sqlite3.Connection, release: Release, pruning: Pruning, close: Close) -> str | None:
    """The config, or Hermes itself, may have changed while the question waited."""
    deletion = pruning.deletion(db, release, close.id, close.ended_at)
    if deletion is None or (close.deletion is not None and deletion >= close.deletion):
        return None
    return "It stays open: Hermes could now delete it sooner than the preview said."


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
    reason = ", end_reason = :reason" if "end_reason" in columns(db, "sessions") else ""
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
