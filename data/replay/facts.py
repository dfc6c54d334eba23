"""What a run of calls was billed for, label by label, in whole numbers."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from math import floor
from operator import attrgetter

from msgspec import field
from msgspec.structs import replace

from ..hermes.records import Bill
from ..model import Basis, Counters
from ..shares import apportion
from . import categories, measuring
from .categories import Label
from .overhead import ToolSets
from .replay import Replay
from .slots import Slot

Shares = list[tuple[Label, float]]
FixedShares = tuple[Shares, Shares]

_enter, _leave = attrgetter("enter"), attrgetter("leave")


class Fact(Counters):
    """One label's part of a spend. `sizes` are the characters of each use that began in it."""

    label: Label
    basis: Basis = Basis.ESTIMATED
    nano: int = 0  # its share of the spend's charge
    own_tokens: int = 0
    sizes: list[int] = field(default_factory=list)


Portion = tuple[Fact, float, float]  # a fact to fill in, its tokens, and the cached ones among them


def fixed_shares(replay: Replay, tool_sets: ToolSets) -> FixedShares:
    """The labels of a slot's overhead and of its system prompt, each with its share."""
    first, transcript = replay.legs[replay.slots[0].leg].slots, replay.transcript
    calls = sum([slot.count for slot in first]) * replay.scale.plain
    overhead = sum([slot.overhead for slot in first]) / (calls or 1)
    sizes = [(transcript.labels[item.label], replay.size(item)) for item in transcript.fixed]
    whole = sum([size for _, size in sizes])
    system = [(label, size / whole) for label, size in sizes if whole]
    return tool_sets.shares(overhead), system or [(categories.INSTRUCTIONS, 1.0)]


def facts_of(
    run: list[Slot], bill: Bill, money: Sequence[int], shares: FixedShares, carried: list[Portion]
) -> list[Fact]:
    """They sum to the bill of this run of calls, and to its money."""
    parts = _measured_parts(run, carried) if run[0].parts else _fixed_parts(run, *shares) + carried
    return _prompt_facts(bill, money, parts) + _output_facts(bill, money[3])


def _measured_parts(run: list[Slot], replayed: list[Portion]) -> list[Portion]:
    """The recorder's sizes. The transcript adds only the uses that began in the run."""
    facts = {fact.label: replace(fact, basis=Basis.MEASURED) for fact, _, _ in replayed}
    sums = {label: [0.0, 0.0] for label in facts} | measuring.carried(run)
    return [
        (facts.get(label) or Fact(label, Basis.MEASURED), tokens, read)
        for label, (tokens, read) in sums.items()
    ]


def _fixed_parts(run: list[Slot], overhead: Shares, system: Shares) -> list[Portion]:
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
        (Fact(label), tokens * share, cached * share)
        for shares, tokens, cached in (
            (overhead, schemas, cached_schemas),
            (system, prompt, cached_prompt),
            ([(categories.UNEXPLAINED, 1.0)], unexplained, cached_rest),
        )
        if tokens
        for label, share in shares
    ]


def carried_parts(replay: Replay, runs: list[list[Slot]]) -> Iterator[list[Portion]]:
    """Each run's parts by label. A label's size changes only where an item enters or leaves."""
    items, labels, calls = (
        replay.transcript.items,
        replay.transcript.labels,
        len(replay.transcript.calls),
    )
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
                    fact = facts[label] = Fact(labels[label])
                fact.own_tokens += floor(size * plain + 0.5)
                fact.sizes.append(item.chars)
        entered, gone = upto, bisect_left(leaving, stop, left, key=_leave)
        for item in leaving[left:gone]:
            label, at, size = item.label, item.leave, item.tokens + extra * item.wide
            live[label] -= size
            tokens[label] -= size * (all_units - units[at])
            cached[label] -= size * (all_reads - reads[at])
        yield [
            (facts.get(label) or Fact(labels[label]), sent, cached[label])
            for label, sent in enumerate(tokens)
            if sent or label in facts
        ]
        start, left = stop, gone


def _prompt_facts(bill: Bill, money: Sequence[int], parts: list[Portion]) -> list[Fact]:
    input_money, read_money, write_money, _ = money
    # Last, so that it takes whatever no other part has weight for.
    parts.append((Fact(categories.UNEXPLAINED), 0, 0))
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


def _output_facts(bill: Bill, nano: int) -> list[Fact]:
    written = bill.output - bill.reasoning
    for_thought, for_written = apportion(nano, [bill.reasoning, written])
    facts = []
    if bill.calls or written or for_written:
        facts.append(
            Fact(categories.WRITTEN, Basis.BILLED, for_written, calls=bill.calls, output=written)
        )
    if thought := bill.reasoning:
        facts.append(
            Fact(categories.THOUGHT, Basis.BILLED, for_thought, output=thought, reasoning=thought)
        )
    return facts
