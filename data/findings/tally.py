"""Pricing waste within one session, so that no token of any call is counted twice."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from operator import attrgetter

from msgspec import Struct

from ..replay.replay import Replay
from ..replay.transcript import Item


class Amount(Struct, array_like=True, gc=False):
    tokens: float = 0
    nano: float = 0  # money, or list value on a plan; 0 where nothing is priced

    def __iadd__(self, other: "Amount") -> "Amount":
        self.tokens += other.tokens
        self.nano += other.nano
        return self

    def times(self, share: float) -> "Amount":
        return Amount(self.tokens * share, self.nano * share)


def total_of(amounts: Sequence[Amount]) -> Amount:
    return Amount(sum([each.tokens for each in amounts]), sum([each.nano for each in amounts]))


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
        # What a unit of size cost in the spared calls before each of them.
        units, _, nano = replay.running
        self._units, self._prices = [0.0], [0.0]
        for k in self.spared:
            self._units.append(self._units[-1] + units[k + 1] - units[k])
            self._prices.append(self._prices[-1] + nano[k + 1] - nano[k])

    def claim(self, waste: Waste) -> Amount:
        replay, tokens, nano = self._replay, 0.0, 0.0
        for k in waste.calls:
            if k in self._unclaimed:
                self._unclaimed.remove(k)
                slot = replay.slots[k]
                fixed, old = slot.overhead + slot.system, (slot.size - slot.new) * slot.unit
                read = fixed * slot.fixed_cached + old * slot.old_cached
                tokens, nano = tokens + fixed + old, nano + replay.price(slot, fixed + old, read)
        for k in waste.answers:
            if self._start <= k < self._stop and k not in self._unwritten:
                self._unwritten.add(k)
                slot = replay.slots[k]
                tokens += slot.output
                nano += slot.output * replay.output_rates[slot.leg]
        amount = Amount(tokens, nano)
        left, kept, dropped = self._left, 1.0 - waste.share, 0.0
        for item in waste.items:
            share = left.get(place := id(item), 1.0)
            left[place] = share * kept
            if waste.start:
                dropped += share * item.tokens
            elif share:
                self._add_row(amount, item, self._start, share * waste.share)
        if dropped:  # they all leave together, so one of them prices the lot
            item, start = max(waste.items, key=attrgetter("tokens")), max(waste.start, self._start)
            self._add_row(amount, item, start, dropped / item.tokens * waste.share)
        return amount

    def _add_row(self, amount: Amount, item: Item, start: int, share: float) -> None:
        replay = self._replay
        tokens, _, nano = replay.carried(item, start, self._stop)
        if tokens and self.spared:
            first = bisect_left(self.spared, start if start > item.enter else item.enter + 1)
            last, size = bisect_left(self.spared, replay.leaves(item), first), replay.size(item)
            tokens -= size * (self._units[last] - self._units[first])
            nano -= size * (self._prices[last] - self._prices[first])
        if tokens > 0:
            amount.tokens += tokens * share
        if nano > 0:
            amount.nano += nano * share
