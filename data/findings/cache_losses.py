"""The sessions that lost the provider's cache, each with the call at which that cost most."""

from typing import NamedTuple

from ..ledger.ledger import Ledger
from ..ledger.selecting import window_of
from ..ledger.views import Scope, SessionRow
from ..replay.cache import cache_loss

SEARCHED = 100  # sessions, those with the most uncached tokens


class Loss(NamedTuple):
    session: SessionRow
    times: int  # that the session lost it; the rest is of the largest loss
    tokens: int  # sent anew
    call: int
    at: float | None
    cause: str


def cache_losses(ledger: Ledger, scope: Scope) -> list[Loss]:
    window, found = window_of(scope), []
    for session in ledger.sessions(scope, "uncached", SEARCHED):
        replay = ledger.replay(session.ref).replay
        losses = [
            (round(slot.prompt - slot.read), call, slot.at, cause)
            for call, slot in enumerate(replay.slots)
            if window.holds(slot.at)
            and (cause := cache_loss(replay.transcript, replay.slots, call))
        ]
        if losses:
            found.append(Loss(session, len(losses), *max(losses)))
    return found
