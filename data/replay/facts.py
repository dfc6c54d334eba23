"""A replay as rows of whole numbers, by quarter of an hour. Each spend is the sum of its facts."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from enum import IntEnum
from math import floor
from operator import attrgetter

from msgspec import Struct
from msgspec.structs import replace

from ..clock import BUCKET
from ..hermes.records import COUNTERS, Bill, Session
from ..shares import apportion
from . import categories, measuring
from .categories import Label
from .prices import Charge, Prices
from .recorded import unstored_side_calls
from .replay import Replay, split_bill
from .reviews import Review
from .slots import Slot
from .toolsets import ToolSets

Shares = list[tuple[Label, float]]
FixedShares = tuple[Shares, Shares]

_enter, _leave = attrgetter("enter"), attrgetter("leave")
_counters = attrgetter(*COUNTERS)
_MOST_POINTS = 48  # over which one side task is spread


class Basis(IntEnum):
    BILLED = 0
    MEASURED = 1
    ESTIMATED = 2


_BILLED, _MEASURED, _ESTIMATED = Basis  # quicker to look up than through the class


class Fact(Struct, gc=False):
    """One label's part of a spend. `sizes` are the characters of each use that began in it."""

    label: Label
    basis: Basis
    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0
    nano: int = 0
    own_tokens: int = 0
    sizes: list[int] = []


class Spend(Struct, gc=False):
    """What one model was billed for one task, at one time."""

    bill: Bill
    charge: Charge
    money: list[int]  # of input, cache reads, cache writes and output
    at: float | None
    # Only the sum over this span of time is billed; how it falls within it is an estimate.
    span: tuple[float | None, float | None]
    basis: Basis = _BILLED
    model_guessed: bool = False
    metered: bool = False
    unrecorded: bool = False
    recorded: bool = False  # by the recorder; all else is backfilled
    tool_calls: int = 0
    facts: list[Fact] = []


def provisional_spends(session: Session, prices: Prices) -> list[Spend]:
    """The counters alone, for the time until the transcript is replayed."""
    spends = []
    for bill in (*session.main, *session.side):
        first, last = bill.first_seen or session.started_at, bill.last_seen or session.last_active
        charge = prices.charge(bill)
        spends.append(Spend(bill, charge, money_of(charge, [bill])[0], last, (first, last)))
    spends[0].tool_calls = session.tool_calls
    return spends


def spends_of(replay: Replay, shares: FixedShares, reviews: Sequence[Review]) -> list[Spend]:
    session = replay.session
    only_side_calls = session.is_pruned and not session.main[0].calls
    spends = [] if only_side_calls else _main_loop(replay, shares)
    for bill in unstored_side_calls(session) if session.recorded else ():
        charge, at = replay.prices.charge(bill), bill.last_seen
        spends.append(Spend(bill, charge, money_of(charge, [bill])[0], at, (at, at), _MEASURED))
        spends[-1].unrecorded = spends[-1].recorded = True
    for bill in replay.session.side:
        spends += _side_task(replay, bill)
    for review in reviews:
        charge = review_charge(replay, review.bill)
        basis = _MEASURED if review.measured else _ESTIMATED
        money, span = money_of(charge, [review.bill])[0], (review.at, review.at)
        spends.append(Spend(review.bill, charge, money, review.at, span, basis, unrecorded=True))
        spends[-1].recorded = review.recorded
    return spends


def review_charge(replay: Replay, bill: Bill) -> Charge:
    """At the rates that the session paid for the same model, else at that model's price."""
    for leg in replay.legs:
        if leg.bill.model == bill.model and leg.charge.spends:
            return Charge(round(leg.charge.rates.cost(bill)), leg.charge.rates)
    return replay.prices.charge(bill)


def fixed_shares(replay: Replay, tool_sets: ToolSets) -> FixedShares:
    """The labels of a slot's overhead and of its system prompt, each with its share."""
    first, trace = replay.legs[replay.slots[0].leg].slots, replay.trace
    calls = sum([slot.count for slot in first]) * replay.scale.plain
    overhead = sum([slot.overhead for slot in first]) / (calls or 1)
    sizes = [(trace.labels[item.label], replay.size(item)) for item in trace.fixed]
    whole = sum([size for _, size in sizes])
    system = [(label, size / whole) for label, size in sizes if whole]
    return tool_sets.shares(overhead), system or [(categories.INSTRUCTIONS, 1.0)]


def _main_loop(replay: Replay, shares: FixedShares) -> list[Spend]:
    runs = _runs(replay.slots)
    spends: dict[int, Spend] = {}
    for number, leg in enumerate(replay.legs):
        own = [index for index, run in enumerate(runs) if run[0].leg == number]
        bills = split_bill(leg.bill, [runs[index] for index in own])
        times = [slot.at for slot in leg.slots if slot.at and slot.metered is None]
        if times and not leg.slots[0].stored:
            times.append(replay.session.started_at or times[0])
        span = (min(times), max(times)) if times else (None, None)
        for index, bill, money in zip(own, bills, money_of(leg.charge, bills), strict=True):
            run = runs[index]
            at, exact = run[0].at, bool(run[0].metered) and all(slot.metered for slot in run)
            if not leg.bill.calls and leg.bill.tokens:  # the counter is younger than the session
                bill = replace(bill, calls=sum(slot.stored for slot in run))
            own_span = (at, at) if exact else span
            spends[index] = Spend(
                bill, leg.charge, money, at, own_span, _BILLED, leg.guessed, exact
            )
    for index, carried in enumerate(_conversation(replay, runs)):
        spend, run = spends[index], runs[index]
        for fact, _, _ in carried:
            if fact.sizes and fact.label.tool:
                spend.tool_calls += len(fact.sizes)
        if run[0].parts:
            parts, spend.recorded = _measured_parts(run, carried), True
        else:
            parts = _fixed_parts(run, *shares) + carried
        spend.facts = _prompt_facts(spend, parts) + _output_facts(spend)
    if not replay.trace.items:
        spends[0].tool_calls = replay.session.tool_calls
    return [spends[index] for index in range(len(runs))]


def _runs(slots: list[Slot]) -> list[list[Slot]]:
    """Calls in a row on one model in one quarter of an hour, all recorded or none."""
    runs: list[list[Slot]] = []
    last = None
    for slot in slots:
        kind = slot.leg, slot.at and slot.at // BUCKET, not slot.parts
        if kind != last:
            last = kind
            runs.append(run := [])
        run.append(slot)
    return runs


Part = tuple[Fact, float, float]  # a fact to fill in, its tokens, and the cached ones among them


def _measured_parts(run: list[Slot], replayed: list[Part]) -> list[Part]:
    """The recorder's sizes. The transcript adds only the uses that began in the run."""
    facts = {fact.label: replace(fact, basis=_MEASURED) for fact, _, _ in replayed}
    sums = {label: [0.0, 0.0] for label in facts} | measuring.carried(run)
    return [
        (facts.get(label) or Fact(label, _MEASURED), tokens, read)
        for label, (tokens, read) in sums.items()
    ]


def _fixed_parts(run: list[Slot], overhead: Shares, system: Shares) -> list[Part]:
    schemas = cached_schemas = prompt = cached_prompt = unexplained = cached_rest = 0.0
    for slot in run:
        schemas += slot.overhead
        cached_schemas += slot.overhead * slot.fixed_cached
        prompt += slot.system
        cached_prompt += slot.system * slot.fixed_cached
        if slot.unexplained:
            unexplained += slot.unexplained
            before = slot.prompt - slot.unexplained - slot.new * slot.unit
            cached_rest += min(slot.unexplained, max(0, slot.read - before))
    return [
        (Fact(label, _ESTIMATED), tokens * share, cached * share)
        for shares, tokens, cached in (
            (overhead, schemas, cached_schemas),
            (system, prompt, cached_prompt),
            ([(categories.UNEXPLAINED, 1.0)], unexplained, cached_rest),
        )
        if tokens
        for label, share in shares
    ]


def _conversation(replay: Replay, runs: list[list[Slot]]) -> Iterator[list[Part]]:
    """Each run's parts by label. A label's size changes only where an item enters or leaves."""
    items, labels, calls = replay.trace.items, replay.trace.labels, len(replay.trace.calls)
    is_used = [bool(label.tool) or label.category == categories.SKILLS for label in labels]
    leaving = sorted([item for item in items if calls >= item.leave > item.enter], key=_leave)
    # What a unit of size was billed before each call, and the cached part of that. A message that
    # is new to a call was less cached in it than the older ones.
    units, reads, _ = replay.running
    colder = [slot.unit * (slot.old_cached - slot.new_cached) for slot in replay.slots]
    plain, extra = replay.scale.plain, replay.wide_extra
    live = [0.0] * len(labels)
    start = entered = left = 0
    for run in runs:
        stop = start + len(run)
        all_units, all_reads = units[stop], reads[stop]
        tokens = [size * (all_units - units[start]) for size in live]
        cached = [size * (all_reads - reads[start]) for size in live]
        facts: dict[int, Fact] = {}
        upto = len(items) if run is runs[-1] else bisect_left(items, stop, entered, key=_enter)
        for item in items[entered:upto]:
            label, at, size = item.label, item.enter, item.tokens + extra * item.wide
            if at < item.leave and at < stop:
                live[label] += size
                tokens[label] += size * (all_units - units[at])
                cached[label] += size * (all_reads - reads[at] - colder[at])
            if is_used[label] and not item.origin:
                if (fact := facts.get(label)) is None:
                    fact = facts[label] = Fact(labels[label], _ESTIMATED)
                fact.own_tokens += floor(size * plain + 0.5)
                fact.sizes.append(item.chars)
        entered, gone = upto, bisect_left(leaving, stop, left, key=_leave)
        for item in leaving[left:gone]:
            label, at, size = item.label, item.leave, item.tokens + extra * item.wide
            live[label] -= size
            tokens[label] -= size * (all_units - units[at])
            cached[label] -= size * (all_reads - reads[at])
        yield [
            (facts.get(label) or Fact(labels[label], _ESTIMATED), sent, cached[label])
            for label, sent in enumerate(tokens)
            if sent or label in facts
        ]
        start, left = stop, gone


def _prompt_facts(spend: Spend, parts: list[Part]) -> list[Fact]:
    bill, (input_money, read_money, write_money, _) = spend.bill, spend.money
    # Last, so that it takes whatever no other part has weight for.
    parts.append((Fact(categories.UNEXPLAINED, _ESTIMATED), 0, 0))
    cached = [read if read > 0 else 0 for _, _, read in parts]
    uncached = [tokens - read if tokens > read else 0 for _, tokens, read in parts]
    if sum(cached) < 0.5 or sum(uncached) < 0.5:
        cached = uncached = [tokens if tokens > 0 else 0 for _, tokens, _ in parts]
    fresh = apportion(bill.input + bill.cache_write, uncached)
    reads = apportion(bill.cache_read, cached)
    columns = zip(
        parts,
        fresh,
        reads,
        apportion(bill.cache_write, fresh),
        apportion(input_money + write_money, fresh),
        apportion(read_money, reads),
        strict=True,
    )
    facts = []
    for (fact, _, _), sent, read, written, for_sent, for_read in columns:
        if sent or read or fact.sizes or for_sent or for_read:
            fact.input, fact.cache_read, fact.cache_write = sent - written, read, written
            fact.nano = for_sent + for_read
            facts.append(fact)
    return facts


def _output_facts(spend: Spend) -> list[Fact]:
    bill = spend.bill
    written = bill.output - bill.reasoning
    for_thought, for_written = apportion(spend.money[3], [bill.reasoning, written])
    facts = []
    if bill.calls or written or for_written:
        facts.append(
            Fact(categories.WRITTEN, _BILLED, bill.calls, output=written, nano=for_written)
        )
    if bill.reasoning:
        thought = bill.reasoning
        facts.append(Fact(categories.THOUGHT, _BILLED, 0, 0, 0, 0, thought, thought, for_thought))
    return facts


def _side_task(replay: Replay, bill: Bill) -> Iterator[Spend]:
    """The table gives only its first and last time, so its calls follow the main loop's between."""
    session, charge = replay.session, replay.prices.charge(bill)
    first = bill.first_seen or bill.last_seen or session.last_active
    last = bill.last_seen or first
    times = [last]
    if first and last and bill.calls > 1 and first // BUCKET != last // BUCKET:
        between = [slot.at for slot in replay.slots if slot.at and first < slot.at < last]
        more = min(bill.calls, _MOST_POINTS) - 2 if between else 0
        times = [
            first,
            *(between[(2 * n + 1) * len(between) // (2 * more)] for n in range(more)),
            last,
        ]
    even = [[Slot(at, 1 / len(times), prompt=2, read=1, output=1)] for at in times]
    parts, label = split_bill(bill, even), Label(categories.SIDE_TASKS, bill.task)
    for at, part, money in zip(times, parts, money_of(charge, parts), strict=True):
        fact = Fact(label, _BILLED, *_counters(part))
        fact.nano = sum(money)
        yield Spend(part, charge, money, at, (first, last), facts=[fact])


def money_of(charge: Charge, bills: Sequence[Bill]) -> list[list[int]]:
    """The charge, shared out over the four buckets of each bill."""
    sent, read, written, output = charge.rates
    weights: list[float] = []
    for bill in bills:
        weights += bill.input * sent, bill.cache_read * read
        weights += bill.cache_write * written, bill.output * output
    shares = apportion(charge.nano or 0, weights)
    return [shares] if len(bills) == 1 else [shares[at : at + 4] for at in range(0, len(shares), 4)]
