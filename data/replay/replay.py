"""A session replayed call by call: every billed token, charged to what put it in the prompt."""

from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..hermes.records import Bill, MeteredCall, Session
from ..shares import apportion
from .cache import share_reads
from .calibration import Calibration
from .fitting import Fitter, settle_resending
from .measuring import measure
from .misfit import Misfit
from .prices import USUAL_RATIOS, Charge, Prices
from .resending import thoughts_in
from .slots import Slot, slots_of
from .transcript import Item, Transcript

_model = attrgetter("model")


class Cost(NamedTuple):
    """Prompt tokens, how many of them were cache reads, and the nano-dollars spent on them."""

    tokens: float = 0
    read: float = 0
    nano: float = 0


class Leg(Struct, gc=False):
    """The part of the main loop that ran on one model."""

    bill: Bill
    charge: Charge
    slots: list[Slot]
    guessed: bool = False  # its share of the session's counters is an estimate

    @property
    def fresh_rate(self) -> float:
        """For tokens that were not cached: input and cache writes, in the billed mix."""
        bill, rates = self.bill, self.charge.rates
        fresh = bill.input + bill.cache_write
        written = bill.cache_write / fresh if fresh else 0
        return rates.input + (rates.cache_write - rates.input) * written


class Replay:
    """Slot `k` is the transcript's call `k`; slots past those stand for calls that left no row."""

    def __init__(
        self,
        session: Session,
        transcript: Transcript,
        logged: Sequence[MeteredCall],
        calibration: Calibration,
        prices: Prices,
    ) -> None:
        self.session, self.transcript, self.logged = session, transcript, logged
        self.calibration, self.prices = calibration, prices
        self.resent, unsure = settle_resending(session, transcript, calibration)
        self.slots = slots_of(session, transcript, logged)
        fitter = Fitter(session, transcript, calibration, self.slots, unsure)
        self.scale = fitter.scale(self.slots[0].model)
        self.legs: list[Leg] = []
        self._weigh_answers()
        for index, bill in enumerate(session.main):
            numbers = [k for k, slot in enumerate(self.slots) if slot.bill == index]
            slots = [self.slots[k] for k in numbers]
            fitter.fill(bill, slots)
            if session.recorded:
                measure(slots, transcript, fitter.scale(slots[0].model), numbers)
            share_reads(bill, slots)
            _share_output(bill, slots)
            self.legs += _legs(bill, slots, prices)
        self.doubt = max(fitter.doubts, key=fitter.doubts.__getitem__)  # the largest cause
        for number, leg in enumerate(self.legs[1:], 1):
            for slot in leg.slots:
                slot.leg = number
        # What a token of another script weighs beyond a plain one.
        self.wide_extra = self.scale.wide / self.scale.plain - 1
        self._weigh_scripts()
        # By leg, the nano-dollars of a fresh and of a cached token: list value, on a plan.
        self.rates = [(leg.fresh_rate, leg.charge.rates.cache_read) for leg in self.legs]
        self.output_rates = [leg.charge.rates.output for leg in self.legs]
        self.priced = any(leg.charge.spends for leg in self.legs)

    def expected_prompts(self) -> float | None:
        """What the pooled fit alone predicts for all prompts. None where it cannot tell."""
        if self.calibration.overhead is None or not all(slot.stored for slot in self.slots):
            return None
        fixed = self.calibration.overhead + (
            sum(map(self.size, self.transcript.fixed)) or self.calibration.system
        )
        return self.scale.plain * sum(slot.count * (fixed + slot.size) for slot in self.slots)

    @property
    def misfit(self) -> Misfit:
        prompts = sum([slot.prompt for slot in self.slots])
        return Misfit(sum([slot.doubtful for slot in self.slots]) / (prompts or 1), self.doubt)

    def unreported_thinking(self, leg: Leg) -> float:
        """The share of a leg's output that was reasoning, where Hermes counted none as such."""
        if leg.bill.reasoning or not thoughts_in(self.transcript):
            return 0
        own = {id(slot) for slot in leg.slots}
        calls = [c for s, c in zip(self.slots, self.transcript.calls, strict=False) if id(s) in own]
        thinking = {item.message for item in thoughts_in(self.transcript)}
        if not leg.bill.output or not any(call.message in thinking for call in calls):
            return 0
        written = sum([self.scale.of(call.tokens, call.wide) for call in calls])
        return max(0, 1 - written * max(1, leg.bill.calls / len(calls)) / leg.bill.output)

    def size(self, item: Item) -> float:
        """In the units of `Slot.size`, where a token of another script weighs as it is billed."""
        return item.tokens + self.wide_extra * item.wide

    def own_tokens(self, item: Item) -> int:
        """The item's size in the provider's tokens."""
        return round(self.scale.of(item.tokens, item.wide))

    def leaves(self, item: Item) -> int:
        return item.leave if item.leave <= len(self.transcript.calls) else len(self.slots)

    def carried(self, item: Item, start: int, stop: int) -> tuple[float, float, float]:
        """What calls `start` up to `stop` were billed for a message, as the fields of a `Cost`."""
        enter, stop = item.enter, min(stop, self.leaves(item))
        if enter >= stop or start >= stop:
            return 0, 0, 0
        tokens, reads, nano = self.running
        if start > enter:
            read, money = reads[stop] - reads[start], nano[stop] - nano[start]
        else:
            start, slot = enter, self.slots[enter]
            colder = slot.unit * (slot.old_cached - slot.new_cached)
            fresh, cached = self.rates[slot.leg]
            read = reads[stop] - reads[start] - colder
            money = nano[stop] - nano[start] + colder * (fresh - cached)
        size = self.size(item)
        return size * (tokens[stop] - tokens[start]), size * max(0, read), size * max(0, money)

    def price(self, slot: Slot, tokens: float, read: float) -> float:
        """The nano-dollars of prompt tokens of a call, `read` of them cached. 0 if unpriced."""
        fresh, cached = self.rates[slot.leg]
        return (tokens - read) * fresh + read * cached

    @cached_property
    def running(self) -> tuple[list[float], list[float], list[float]]:
        """The `Cost` of a unit of size before each call, so that any span is one subtraction."""
        tokens, reads, nano = [0.0], [0.0], [0.0]
        for slot in self.slots:
            (fresh, cached), hit = self.rates[slot.leg], slot.unit * slot.old_cached
            tokens.append(tokens[-1] + slot.unit)
            reads.append(reads[-1] + hit)
            nano.append(nano[-1] + (slot.unit - hit) * fresh + hit * cached)
        return tokens, reads, nano

    def _weigh_answers(self) -> None:
        """Until the bill is shared out by them. A call that left no row wrote the usual amount."""
        written = [call.tokens for call in self.transcript.calls]
        for slot, tokens in zip(self.slots, written, strict=False):
            slot.output = tokens
        for slot in self.slots[len(written) :]:
            slot.output = (sum(written) / len(written) if written else 1) * (slot.count or 1)

    def _weigh_scripts(self) -> None:
        """Restate the slots' sizes so that an item's share of a call follows its billed size."""
        for slot in self.slots if self.wide_extra else ():
            if slot.wide:
                stretch = 1 + self.wide_extra * slot.wide / slot.size
                slot.size, slot.new = slot.size * stretch, slot.new * stretch
                slot.unit /= stretch


def _share_output(bill: Bill, slots: list[Slot]) -> None:
    left, whole = float(bill.output), 0.0
    for slot in slots:
        if slot.metered is None:
            whole += slot.output
        else:
            slot.output = slot.metered.output
            left -= slot.output
    factor = max(0, left) / (whole or 1)
    for slot in slots:
        if slot.metered is None:
            slot.output *= factor


def _legs(bill: Bill, slots: list[Slot], prices: Prices) -> list[Leg]:
    by_model: dict[str, list[Slot]] = {}
    for model, run in groupby(slots, _model):
        by_model.setdefault(model, []).extend(run)
    if len(by_model) == 1:
        whole = bill if slots[0].model == bill.model else replace(bill, model=slots[0].model)
        return [Leg(whole, prices.charge(whole), slots)]
    groups = list(by_model.values())
    parts = split_bill(bill, groups)
    _move_writes(parts)
    for part, model in zip(parts, by_model, strict=True):
        part.model, part.cost, part.partly_priced = model, None, False
    if bill.cost is not None:
        # The status tells of the last call, so an unknown one says which model the cost lacks.
        paid = [p for p in parts if not (bill.partly_priced and p.model == slots[-1].model)]
        _share_cost(bill.cost, paid, prices)
    guessed = not all(slot.metered for slot in slots)
    return [
        Leg(p, prices.charge(p), group, guessed) for p, group in zip(parts, groups, strict=True)
    ]


def _share_cost(cost: float, parts: list[Bill], prices: Prices) -> None:
    """A stored cost covers several models. It is shared by what each would cost at its price."""
    rates = [prices.rates(it.model, it.provider, it.address, it.priced_at) for it in parts]
    values = [
        (own if own and all(rates) else USUAL_RATIOS).cost(part)
        for own, part in zip(rates, parts, strict=True)
    ]
    for part, value in zip(parts, values, strict=True):
        part.cost = cost * (value / sum(values) if sum(values) else 1 / len(parts))


def split_bill(bill: Bill, groups: Sequence[Sequence[Slot]]) -> list[Bill]:
    """The bill's counters, shared out over groups of its slots in whole numbers."""
    if len(groups) == 1:
        return [bill]
    counts, uncached, reads, written = zip(*map(_sums, groups), strict=True)
    fresh = apportion(bill.input + bill.cache_write, uncached)
    outputs = apportion(bill.output, written)
    columns = zip(
        apportion(bill.calls, counts),
        fresh,
        apportion(bill.cache_read, reads),
        apportion(bill.cache_write, fresh),
        outputs,
        apportion(bill.reasoning, outputs),
        strict=True,
    )
    return [
        replace(
            bill,
            calls=n,
            input=sent - write,
            cache_read=read,
            cache_write=write,
            output=out,
            reasoning=thought,
        )
        for n, sent, read, write, out, thought in columns
    ]


def _sums(slots: Sequence[Slot]) -> tuple[float, float, float, float]:
    """Of calls, uncached tokens, cache reads and output."""
    calls = prompt = read = output = 0.0
    for slot in slots:
        calls += slot.count
        prompt += slot.prompt
        read += slot.read
        output += slot.output
    return calls, max(0, prompt - read), read, output


def _move_writes(parts: list[Bill]) -> None:
    """The log names no cache writes. A model that never read the cache hardly wrote it."""
    readers = [part for part in parts if part.cache_read]
    for part in parts:
        for reader in readers if not part.cache_read else ():
            moved = min(part.cache_write, reader.input)
            part.cache_write, part.input = part.cache_write - moved, part.input + moved
            reader.cache_write, reader.input = reader.cache_write + moved, reader.input - moved
