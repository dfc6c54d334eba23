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
from .transcript import Item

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
    run: list[Slot],
    bill: Bill,
    money: Sequence[int],
    shares: FixedShares,
    carried: list[Portion],
    thinking: float,
) -> list[Fact]:
    """They sum to the bill of this run of calls, and to its money.

    `thinking` is the share of its output that was reasoning without being counted as such.
    """
    parts = _measured_parts(run, carried) if run[0].parts else _fixed_parts(run, *shares) + carried
    return _prompt_facts(bill, money, parts) + _output_facts(bill, money[3], thinking)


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
    transcript = replay.transcript
    items, calls = transcript.items, len(transcript.calls)
    leaving = sorted([item for item in items if calls >= item.leave > item.enter], key=_leave)
    context = _Carrier(replay)
    start = entered = left = 0
    for run in runs:
        stop = start + len(run)
        upto = len(items) if run is runs[-1] else bisect_left(items, stop, entered, key=_enter)
        gone = bisect_left(leaving, stop, left, key=_leave)
        tokens, cached = context.carry(start, stop, items[entered:upto], leaving[left:gone])
        uses = _uses(replay, items[entered:upto])
        yield [
            (uses.get(label) or Fact(transcript.labels[label]), sent, cached[label])
            for label, sent in enumerate(tokens)
            if sent or label in uses
        ]
        start, entered, left = stop, upto, gone


class _Carrier:
    """The size of each label that is in context, from one run of calls to the next."""

    def __init__(self, replay: Replay) -> None:
        self._replay = replay
        self._sizes = [0.0] * len(replay.transcript.labels)
        # A message that is new to a call was less cached in it than the older ones.
        self._colder = [slot.unit * (slot.old_cached - slot.new_cached) for slot in replay.slots]

    def carry(
        self, start: int, stop: int, entering: list[Item], leaving: list[Item]
    ) -> tuple[list[float], list[float]]:
        """By label, the tokens of calls `start` up to `stop`, and the cached ones among them."""
        units, reads, _ = self._replay.running
        tokens = [size * (units[stop] - units[start]) for size in self._sizes]
        cached = [size * (reads[stop] - reads[start]) for size in self._sizes]
        for item in entering:
            label, at = item.label, item.enter
            if at < item.leave and at < stop:
                size = self._replay.size(item)
                self._sizes[label] += size
                tokens[label] += size * (units[stop] - units[at])
                cached[label] += size * (reads[stop] - reads[at] - self._colder[at])
        for item in leaving:
            label, at, size = item.label, item.leave, self._replay.size(item)
            self._sizes[label] -= size
            tokens[label] -= size * (units[stop] - units[at])
            cached[label] -= size * (reads[stop] - reads[at])
        return tokens, cached


def _uses(replay: Replay, items: list[Item]) -> dict[int, Fact]:
    """The results of tools and the loads of skills among these items, by label."""
    labels, facts = replay.transcript.labels, dict[int, Fact]()
    for item in items:
        label = labels[item.label]
        is_use = item.use is not None or label.category == categories.SKILLS
        if item.origin or not (is_use or label.tool):
            continue
        if item.label not in facts:
            facts[item.label] = Fact(label)
        facts[item.label].own_tokens += floor(replay.size(item) * replay.scale.plain + 0.5)
        if is_use:  # and else the images that came with one
            facts[item.label].sizes.append(item.chars)
    return facts


def _prompt_facts(bill: Bill, money: Sequence[int], parts: list[Portion]) -> list[Fact]:
    input_money, read_money, write_money, _ = money
    # Last, so that it takes whatever no other part has weight for.
    parts.append((Fact(categories.UNEXPLAINED), 0, 0))
    cached = [read if read > 0 else 0 for _, _, read in parts]
    uncached = [tokens - read if tokens > read else 0 for _, tokens, read in parts]
    if sum(cached) < 0.5 or sum(uncached) < 0.5:
        cached = uncached = [max(0, tokens) for _, tokens, _ in parts]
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
        if sent or read or fact.sizes or fact.own_tokens or for_sent or for_read:
            fact.input, fact.cache_read, fact.cache_write = sent - written, read, written
            fact.nano = for_sent + for_read
            facts.append(fact)
    return facts


def _output_facts(bill: Bill, nano: int, thinking: float) -> list[Fact]:
    thought = bill.reasoning or round(bill.output * thinking)
    written, basis = bill.output - thought, Basis.ESTIMATED if thinking else Basis.BILLED
    for_thought, for_written = apportion(nano, [thought, written])
    facts = []
    if bill.calls or written or for_written:
        facts.append(Fact(categories.WRITTEN, basis, for_written, calls=bill.calls, output=written))
    if thought:
        facts.append(
            Fact(categories.THOUGHT, basis, for_thought, output=thought, reasoning=bill.reasoning)
        )
    return facts
