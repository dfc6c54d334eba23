"""The calls of a window, one by one and in order of time, as the guard would have seen them."""

import sqlite3
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from ..hermes.records import REVIEW_TASK
from ..ledger.itemizing import billed_by_slot
from ..ledger.ledger import Ledger
from ..ledger.replays import Replayed, Replays
from ..ledger.selecting import Select
from ..ledger.views import Scope, SessionRef
from ..model import Usage
from ..replay.spends import review_charge, side_charge
from ..replay.transcript import Transcript
from .rules import UNATTENDED, Who


class PastCall(NamedTuple):
    at: float
    who: Who
    session: SessionRef
    number: int | None  # in its session, from 1; None for a background review
    usage: Usage
    is_measured: bool
    repeats: int = 0  # identical tool calls in a row before it
    opens_turn: bool = False  # of the family, and not of a subagent
    is_attended: bool = False  # the user has just written


def past_calls(db: sqlite3.Connection, ledger: Ledger, scope: Scope) -> list[PastCall]:
    """Of the sessions that were active in the window, whole, and with their families."""
    families = _Families(db, Replays(db, ledger.settings.prices))
    keys = families.around({key for (key,) in Select(scope).run(db, "DISTINCT x.session")})
    calls = [call for each in families.replays.load(keys) for call in _calls_of(each, families)]
    return sorted((call for call in calls if call.at < scope.window.until), key=attrgetter("at"))


class _Families:
    def __init__(self, db: sqlite3.Connection, replays: Replays) -> None:
        self.replays = replays
        rows = db.execute("SELECT key, profile, id FROM session").fetchall()
        self._refs = {key: SessionRef(profile, id) for key, profile, id in rows}
        self._parents = {
            SessionRef(profile, session.id): SessionRef(profile, session.parent)
            for profile, session in replays.children()
            if session.parent and session.lineage in ("delegate", "continuation")
        }

    def first(self, ref: SessionRef) -> SessionRef:
        line = [ref]
        while line[-1] in self._parents and len(line) <= len(self._parents):
            line.append(self._parents[line[-1]])
        self._parents |= dict.fromkeys(line[:-1], line[-1])  # a long chain is walked once
        return line[-1]

    def around(self, keys: set[int]) -> list[int]:
        wanted = {self.first(self._refs[key]) for key in keys}
        return [key for key, ref in self._refs.items() if self.first(ref) in wanted]


def _calls_of(replayed: Replayed, families: _Families) -> Iterator[PastCall]:
    replay, ref = replayed.replay, replayed.ref
    session, calls = replay.session, replay.transcript.calls
    who = Who(*families.first(ref), session.job or "")
    billed, streaks = billed_by_slot(replayed), _streaks(replay.transcript)
    at, turn = session.started_at or 0.0, None
    if session.lineage == "continuation" and calls:
        turn = calls[0].turn  # it goes on with its parent's turn
    for index, slot in enumerate(replay.slots):
        at, usage = max(at, slot.at or 0), billed[id(slot)].usage
        own_turn = calls[index].turn if slot.stored else turn or 0
        opens, turn = own_turn != turn and session.lineage != "delegate", own_turn
        is_attended = opens and session.source not in UNATTENDED
        repeats = 0 if opens else streaks.get(index, 0)
        if usage.tokens:
            is_measured = slot.metered is not None
            yield PastCall(at, who, ref, index + 1, usage, is_measured, repeats, opens, is_attended)
    reviews = [
        (it.at, it.bill, review_charge(replay, it.bill), it.measured) for it in replayed.reviews()
    ]
    reviews += [
        (bill.last_seen, bill, side_charge(replay, bill), False)
        for bill in session.side
        if bill.task == REVIEW_TASK
    ]
    for when, bill, charge, is_measured in reviews:
        yield PastCall(when or at, who, ref, None, charge.book(bill, charge.nano or 0), is_measured)


def _streaks(transcript: Transcript) -> dict[int, int]:
    """By the index of the call that follows them."""
    streaks, latest, streak = {}, None, 0
    for item in transcript.items:
        if item.origin:  # a copy
            continue
        if item.role == "user":
            latest = None
        elif item.use:
            streak = streak + 1 if item.use.request == latest else 1
            latest, streaks[item.enter] = item.use.request, streak
    return streaks
