"""Pricing waste within one session, so that no token of any call is counted twice."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import attrgetter

from msgspec import Struct

from ..replay.replay import Replay
from ..replay.slots import Slot
from ..replay.trace import Item


class Amount(Struct, array_like=True, gc=False):
    tokens: float = 0
    nano: float = 0  # 0 where nothing is priced

    def __iadd__(self, other: "Amount") -> "Amount":
        self.tokens += other.tokens
        self.nano += other.nano
        return self

    def times(self, share: float) -> "Amount":
        return Amount(self.tokens * share, self.nano * share)


class Waste(Struct, gc=False, kw_only=True):
    """One incident. Incidents of one `kind` and `subject` add up to one part of a session."""

    kind: str
    subject: str = ""
    message: int  # where to look
    note: str
    results: Sequence[Item] = ()  # the tool calls at fault
    # Calls that need not have been made, and those whose answers need not have been written.
    calls: Sequence[int] = ()
    answers: Sequence[int] = ()
    # Messages, `share` of which need not have been carried. With a `start`, they came before that
    # call, leave the context together, and were needless only from then on.
    items: Sequence[Item] = ()
    share: float = 1
    start: int = 0


class Tally:
    """The prompts of calls `start` up to `stop`, as a table with a column a call.

    A needless call claims its column, but for the messages that are new to it: those would have
    been sent by the next one. A needless message claims its row, but for the claimed columns.
    """

    def __init__(self, replay: Replay, start: int, stop: int, wastes: Iterable[Waste]) -> None:
        self._replay, self._start, self._stop = replay, start, stop
        self.spared = sorted({k for waste in wastes for k in waste.calls if start <= k < stop})
        self._unclaimed = set(self.spared)
        self._unwritten: set[int] = set()
        self._left: dict[int, float] = {}
        slots = [replay.slots[k] for k in self.spared]
        self._units = list(accumulate([slot.unit for slot in slots], initial=0.0))
        prices = [replay.price(s, s.unit, s.unit * s.old_cached) for s in slots]
        self._prices = list(accumulate(prices, initial=0.0))

    def claim(self, waste: Waste) -> Amount:
        replay, amount = self._replay, Amount()
        for k in waste.calls:
            if k in self._unclaimed:
                self._unclaimed.remove(k)
                amount += self._column(replay.slots[k])
        for k in waste.answers:
            if self._start <= k < self._stop and k not in self._unwritten:
                self._unwritten.add(k)
                slot = replay.slots[k]
                amount += Amount(slot.output, slot.output * output_rate(replay, slot))
        left, dropped = self._left, 0.0
        for item in waste.items:
            share = left.get(id(item), 1)
            left[id(item)] = share * (1 - waste.share)
            if waste.start:
                dropped += share * item.tokens
            elif share:
                self._add_row(amount, item, 0, share * waste.share)
        if dropped:  # they all leave together, so one of them prices the lot
            item = max(waste.items, key=attrgetter("tokens"))
            self._add_row(amount, item, waste.start, dropped / item.tokens * waste.share)
        return amount

    def _column(self, slot: Slot) -> Amount:
        fixed, old = slot.overhead + slot.system, (slot.size - slot.new) * slot.unit
        read = fixed * slot.fixed_cached + old * slot.old_cached
        return Amount(fixed + old, self._replay.price(slot, fixed + old, read))

    def _add_row(self, amount: Amount, item: Item, start: int, share: float) -> None:
        replay, start = self._replay, max(start, self._start)
        tokens, _, nano = replay.carried(item, start, self._stop)
        if tokens and self.spared:
            first = bisect_left(self.spared, max(start, item.enter + 1))
            last, size = bisect_left(self.spared, replay.leaves(item), first), replay.size(item)
            tokens -= size * (self._units[last] - self._units[first])
            nano -= size * (self._prices[last] - self._prices[first])
        amount.tokens += max(0, tokens) * share
        amount.nano += max(0, nano) * share


def output_rate(replay: Replay, slot: Slot) -> float:
    charge = replay.legs[slot.leg].charge
    return charge.rates.output if charge.spends else 0
