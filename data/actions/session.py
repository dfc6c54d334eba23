"""Closing stale sessions. No row is ever deleted."""

import time
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Self

from ..audit.item import quoted
from ..display import plural
from ..hermes import closing
from ..hermes.connection import connect
from ..hermes.home import Profile
from ..hermes.lifecycle import OpenSession
from ..hermes.version import release_of
from .plan import Change, Held, Plan, State

# Hermes gives up on a write after some seconds, so each of ours is short, with a gap after it.
_BATCH, _GAP_SECONDS = 200, 0.05


class CloseSession(Change, frozen=True, kw_only=True, tag="session"):
    last_active: float
    ended_at: float
    old_reason: str | None
    stale_hours: float
    deletion: float | None = None  # the time from which, as the user was told, Hermes can prune it

    @property
    def close(self) -> closing.Close:
        return closing.Close(
            self.target, self.last_active, self.ended_at, self.old_reason, self.deletion
        )

    @property
    def detail(self) -> str:
        at = datetime.fromtimestamp(self.ended_at)
        written = f"ended_at = {at:%Y-%m-%d %H:%M:%S}, end_reason = {closing.END_REASON}"
        return f"{written}; {self.close.fate}" if self.deletion else written

    @classmethod
    def tidy_all(cls, changes: Sequence[Self]) -> None:
        """A write that was cut short leaves a rollback journal. Only a writer can play it back."""
        store = changes[0].place.store
        if store.with_name(f"{store.name}-journal").exists():
            connect(store, write=True).close()

    @classmethod
    def states(cls, changes: Sequence[Self], vault: Path) -> list[State]:
        ends = closing.read_ends(changes[0].place, [change.target for change in changes])
        still_open = {id for id, (ended_at, _) in ends.items() if ended_at is None}
        return [
            "applied"
            if closing.is_ours(change.close, ends.get(change.target))
            else ("pending" if change.target in still_open else "changed")
            for change in changes
        ]

    @classmethod
    def shift_all(cls, changes: Sequence[Self], vault: Path, forward: bool) -> Iterator[str | None]:
        for start in range(0, len(changes), _BATCH):
            time.sleep(_GAP_SECONDS if start else 0)
            first, closes = changes[start], [c.close for c in changes[start : start + _BATCH]]
            if forward:
                yield from closing.close_sessions(first.place, closes, first.stale_hours)
            else:
                yield from closing.reopen_sessions(first.place, closes)


def close_sessions(
    profiles: Sequence[Profile],
    sessions: Sequence[OpenSession],
    stale_hours: float,
    is_named: Callable[[str, str], bool] = lambda profile, id: False,
) -> Plan:
    """The plan that closes these stale sessions.

    One that Hermes could then delete at once is held, unless the user named it.
    """
    plan = Plan("", independent=True)
    for profile in profiles:
        if not (own := [session for session in sessions if session.profile == profile.name]):
            continue
        release = release_of(profile)
        plan.notes += closing.cautions(profile, own, release)
        for session, close in zip(own, closing.plan_closes(profile, own, release), strict=True):
            if close.is_final and not is_named(profile.name, session.id):
                why = (
                    f"{session.why}, but once it is closed {close.fate}; name it with --only to"
                    " accept that"
                )
                plan.held.append(Held(profile.name, session.id, why))
            else:
                plan.changes.append(_change(profile, session, close, stale_hours))
    plan.title = f"Close {plural(len(plan.changes), 'stale session')}"
    return plan


def _change(
    profile: Profile, session: OpenSession, close: closing.Close, stale_hours: float
) -> CloseSession:
    title = f", {quoted(session.title, 40)}" if session.title else ""
    return CloseSession(
        profile=profile.name,
        store=str(profile.store),
        target=session.id,
        why=f"{session.source} session {session.why}{title}".strip(),
        last_active=close.last_active,
        ended_at=close.ended_at,
        old_reason=close.old_reason,
        stale_hours=stale_hours,
        deletion=close.deletion,
    )
