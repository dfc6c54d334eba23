"""Which tokens of each call came from the provider's cache, and why a call lost it."""

from collections.abc import Sequence

from ..display import duration
from ..hermes.records import Bill
from .slots import Slot
from .transcript import Transcript

SHORTEST_TTL = 300
# Providers cache nothing much smaller, so a miss below it is no loss.
_LEAST_CACHED = 2048


def share_reads(bill: Bill, slots: Sequence[Slot]) -> None:
    """Set `read` on the slots of one bill, so that they sum to the bill's cache reads."""
    left = float(bill.cache_read)
    guessed: list[Slot] = []
    gaps: list[tuple[float, int]] = []
    model, before = None, None
    for slot in slots:
        at = slot.at
        if slot.metered is not None:
            slot.read = min(slot.prompt, slot.metered.cache_read)
            left -= slot.read
        else:
            # A call finds all but its new messages cached; several in one slot, nearly all.
            if slot.model == model or slot.count > 1:
                slot.read = slot.prompt - slot.new * slot.unit
            if before and at and at - before > SHORTEST_TTL:
                gaps.append((before - at, len(guessed)))
            guessed.append(slot)
        model, before = slot.model, at
    if guessed:
        _settle(guessed, [guessed[index] for _, index in sorted(gaps)], max(0, left))
    _place(slots)


def _settle(slots: list[Slot], idlest: list[Slot], billed: float) -> None:
    excess = sum([slot.read for slot in slots]) - billed
    for slot in idlest:
        if excess > slot.read / 2:
            excess, slot.read = excess - slot.read, 0
    if excess > 0:
        kept = billed / (billed + excess)
        for slot in slots:
            slot.read *= kept
        return
    # More was cached than this session wrote: other sessions had warmed the fixed parts.
    for fixed_only in (True, False):
        if excess >= 0:
            break
        limits = [s.overhead + s.system for s in slots] if fixed_only else [s.prompt for s in slots]
        rooms = [n - s.read if n > s.read else 0.0 for n, s in zip(limits, slots, strict=True)]
        room = sum(rooms)
        if room:
            filled = min(1, -excess / room)
            for slot, more in zip(slots, rooms, strict=True):
                slot.read += more * filled
            excess += room * filled


def _place(slots: Sequence[Slot]) -> None:
    """A cache holds a prefix: the fixed parts, then the older messages, then the new ones."""
    for slot in slots:
        fixed, read = slot.overhead + slot.system, slot.read
        slot.fixed_cached = 1.0 if read >= fixed else read / fixed
        if (read := read - fixed) > 0.0:
            new = slot.new * slot.unit
            old = slot.size * slot.unit - new
            slot.old_cached = 1.0 if read >= old else read / old
            if (read := read - old - slot.unexplained) > 0.0:
                slot.new_cached = 1.0 if read >= new else read / new


def cache_loss(transcript: Transcript, slots: Sequence[Slot], index: int) -> str | None:
    """The likely cause, if this call found less than half of the last prompt still cached."""
    if not index:
        return None
    slot, before = slots[index], slots[index - 1]
    could = min(slot.prompt, before.prompt)
    if not slot.stored or could < _LEAST_CACHED or slot.read >= could / 2:
        return None
    if not before.read and not (index + 1 < len(slots) and slots[index + 1].read):
        return None  # there was no cache to lose
    if slot.model != before.model:
        return "model switch"
    if transcript.calls[index].compacted:
        return "compaction"
    if slot.at and before.at and slot.at - before.at > SHORTEST_TTL:
        return f"idle for {duration(slot.at - before.at)}"
    return "the start of the prompt changed" if slot.metered else None
