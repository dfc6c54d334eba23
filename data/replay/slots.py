"""A session's billed calls: when each ran, on which model, and how much it carried."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from msgspec import Struct

from ..clock import BUCKET
from ..hermes.records import Bill, MeteredCall, Session
from .categories import Label
from .transcript import Transcript


class Slot(Struct, gc=False):
    """One call, or several that left no row. Token figures are for all `count` of them."""

    at: float | None
    count: float = 1.0
    model: str = ""
    stored: bool = True  # its answer is in the transcript
    metered: MeteredCall | None = None
    bill: int = 0  # an index into `Session.main`
    leg: int = 0  # an index into `Replay.legs`
    # The conversation in context, in our tokens, and the part of it that is new to this call.
    size: float = 0.0
    new: float = 0.0
    wide: float = 0.0
    # The bill, as fitted: prompt = overhead + system + unit * size + unexplained.
    prompt: float = 0.0
    overhead: float = 0.0
    system: float = 0.0
    unit: float = 0.0
    unexplained: float = 0.0
    doubtful: float = 0.0  # of `prompt`, the tokens that may be in the wrong category
    output: float = 0.0
    read: float = 0.0
    # The cached shares of the fixed parts, the older messages and the new ones.
    fixed_cached: float = 0.0
    old_cached: float = 0.0
    new_cached: float = 0.0
    # Of a recorded request: each part's tokens, and the new ones among them.
    parts: dict[Label, tuple[float, float]] | None = None


def slots_of(session: Session, transcript: Transcript, logged: Sequence[MeteredCall]) -> list[Slot]:
    """The transcript's calls come first, in their order. Each bill gets at least one slot."""
    billed, seen = sum(bill.calls for bill in session.main), len(transcript.calls)
    metered = _matching(session, logged, billed) if logged and seen <= billed else []
    # More answers than billed calls: some were not metered, and nothing tells which.
    count = billed / seen if 0 < billed < seen else 1.0
    at, model = session.started_at, session.main[0].model
    slots = [Slot(at := call.at or at, count, model) for call in transcript.calls]
    late = min(len(metered), billed - seen)
    if billed - seen - late > 0:
        when = at if seen else session.last_active
        slots.append(Slot(when, billed - seen - late, model, stored=False))
    slots += [Slot(at, 1, model, stored=False) for _ in range(late)]
    if metered:
        _meter(slots[-len(metered) :], metered)
    if len(session.main) > 1 or not slots:
        _assign_bills(session.main, slots, at)
    elif metered or transcript.switches:
        _name_models(model, transcript, slots)
    _measure_context(transcript, slots)
    return slots


def log_offset(slots: Sequence[Slot], wall_time: float) -> float:
    """What turns a log's local time into epoch time. Hermes may run in another zone than we do."""
    for slot in reversed(slots):
        if slot.metered and slot.at:
            return slot.at - slot.metered.wall_time
    nearest = min((slot.at - wall_time for slot in slots if slot.at), key=abs, default=0)
    return round(nearest / BUCKET) * BUCKET


def _matching(session: Session, logged: Sequence[MeteredCall], billed: int) -> list[MeteredCall]:
    """The log's calls, if they agree with the counters. Rotation drops the earliest."""
    calls = [call for call in logged if not call.review][:billed]
    for field in ("prompt", "cache_read", "output"):
        found = sum(getattr(call, field) for call in calls)
        whole = sum(getattr(bill, field) for bill in session.main)
        if found > whole or (found < whole and len(calls) == billed):
            return []
    return calls


def _meter(slots: list[Slot], calls: list[MeteredCall]) -> None:
    """Older versions stamp a turn's rows when it ends, so the log has the better times."""
    pairs = list(zip(slots, calls, strict=True))
    last, call = next(((s, c) for s, c in reversed(pairs) if s.stored), pairs[0])
    offset = round((last.at - call.wall_time) / BUCKET) * BUCKET if last.at else 0
    for slot, call in pairs:
        slot.metered, slot.at = call, call.wall_time + offset


def _assign_bills(bills: list[Bill], slots: list[Slot], end: float | None) -> None:
    ends, done = list(accumulate(bill.calls for bill in bills)), 0.0
    for slot in slots:
        in_order = min(bisect_right(ends, done), len(bills) - 1)
        slot.bill = _likeliest_bill(bills, slot, in_order)
        slot.model = bills[slot.bill].model
        done += slot.count
    used = {slot.bill for slot in slots}
    for index, bill in enumerate(bills):
        if index not in used:
            at = bill.last_seen or end
            slots.append(Slot(at, bill.calls, stored=False, bill=index, model=bill.model))


def _likeliest_bill(bills: list[Bill], slot: Slot, in_order: int) -> int:
    """By the logged model, then by the narrowest span of time, then by the count of calls."""

    def unlikelihood(index: int) -> tuple[bool, float, bool]:
        bill, span = bills[index], float("inf")
        first, last = bill.first_seen, bill.last_seen
        if slot.at and first and last and first - 2 <= slot.at <= last + 2:
            span = last - first
        return bool(slot.metered and slot.metered.model != bill.model), span, index != in_order

    return min(range(len(bills)), key=unlikelihood)


def _name_models(stored: str, transcript: Transcript, slots: list[Slot]) -> None:
    """Before 0.19 the row names one model. Only the log and Hermes's notes tell of a switch."""
    logged = {slot.metered.model for slot in slots if slot.metered}
    switches = {switch.call: switch.new for switch in transcript.switches}
    model = transcript.switches[0].old if switches else stored
    for index, slot in enumerate(slots):
        model = switches.get(index, model)
        slot.model = slot.metered.model if slot.metered and len(logged) > 1 else model


def _measure_context(transcript: Transcript, slots: list[Slot]) -> None:
    seen = len(transcript.calls)
    entering, leaving, wide_change = [0] * (seen + 2), [0] * (seen + 2), [0] * (seen + 2)
    for item in transcript.items:
        enter, leave = item.enter, item.leave
        if enter < leave:
            entering[enter] += item.tokens
            leaving[leave] += item.tokens
            if item.wide:
                wide_change[enter] += item.wide
                wide_change[leave] -= item.wide
    # As floats: Python is quicker where it need not mix them with whole numbers.
    size = wide = 0.0
    for slot, new, gone, more in zip(
        slots[: seen + 1], entering, leaving, wide_change, strict=False
    ):
        slot.new = float(new)
        slot.size = size = size + (new - gone)
        slot.wide = wide = wide + more
    for slot in slots[seen + 1 :]:
        slot.size, slot.wide = size, wide
