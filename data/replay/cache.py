"""Which tokens of each call came from the provider's cache, and why a call lost it."""

from collections.abc import Sequence

from ..display import duration
from ..hermes.records import Bill
from .slots import Slot
from .trace import Trace

SHORTEST_TTL = 300
# Providers cache nothing much smaller, so a miss below it is no loss.
_LEAST_CACHED = 2048


def share_reads(bill: Bill, slots: Sequence[Slot]) -> None:
    """Set `read` on the slots of one bill, so that they sum to the bill's cache reads."""
    left = float(bill.cache_read)
    guessed: list[Slot] = []
    gaps: list[tuple[float, int]] = []
    before: Slot | None = None
    for slot in slots:
        if slot.metered:
            slot.read = min(slot.prompt, slot.metered.cache_read)
            left -= slot.read
        else:
            # A call finds all but its new messages cached; several in one slot, nearly all.
            same = before is not None and before.model == slot.model
            slot.read = slot.prompt - slot.new * slot.unit if same or slot.count > 1 else 0
            if before and before.at and slot.at and slot.at - before.at > SHORTEST_TTL:
                gaps.append((before.at - slot.at, len(guessed)))
            guessed.append(slot)
        before = slot
    if guessed:
        _settle(guessed, [guessed[index] for _, index in sorted(gaps)], max(0, left))
    for slot in slots:
        _place(slot)


def _settle(slots: list[Slot], idlest: list[Slot], billed: float) -> None:
    excess = sum(slot.read for slot in slots) - billed
    for slot in idlest:
        if excess > slot.read / 2:
            excess, slot.read = excess - slot.read, 0
    if excess > 0:
        for slot in slots:
            slot.read *= billed / (billed + excess)
        return
    # More was cached than this session wrote: other sessions had warmed the fixed parts.
    for fixed_only in (True, False):
        rooms = [
            max(0, (slot.overhead + slot.system if fixed_only else slot.prompt) - slot.read)
            for slot in slots
        ]
        room = sum(rooms)
        if room and excess < 0:
            filled = min(1, -excess / room)
            for slot, more in zip(slots, rooms, strict=True):
                slot.read += more * filled
            excess += room * filled


def _place(slot: Slot) -> None:
    """A cache holds a prefix: the fixed parts, then the older messages, then the new ones."""
    fixed, new = slot.overhead + slot.system, slot.new * slot.unit
    old = slot.size * slot.unit - new
    read = slot.read
    slot.fixed_cached = 1 if read >= fixed else read / fixed
    read -= fixed
    slot.old_cached = 0 if read <= 0 else 1 if read >= old else read / old
    read -= old + slot.unexplained
    slot.new_cached = 0 if read <= 0 else 1 if read >= new else read / new


def cache_loss(trace: Trace, slots: Sequence[Slot], index: int) -> str | None:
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
    if trace.calls[index].compacted:
        return "compaction"
    if slot.at and before.at and slot.at - before.at > SHORTEST_TTL:
        return f"idle for {duration(slot.at - before.at)}"
    return "the start of the prompt changed" if slot.metered else None
