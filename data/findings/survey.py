"""From a replay to its sheet."""

import math
from collections.abc import Sequence
from operator import mul

from ..clock import Window
from ..hermes.records import Bill
from ..hermes.tool_calls import TERMINAL, Effect
from ..ledger.database import digest, encode
from ..ledger.replays import Replayed
from ..replay import categories
from ..replay.facts import fixed_shares
from ..replay.replay import Replay, split_bill
from ..replay.slots import Slot
from .detectors import DETECTORS
from .detectors.review import REVIEWS
from .sheet import Key, Mark, Part, Shape, Sheet
from .steps import Steps
from .tally import Amount, Tally, Waste, output_rate

_MARKS = 3  # kept of each part
# Parts of the system prompt below this many tokens are of no use to any detector.
_WORTH_KEEPING, _WRITTEN_BY_PEOPLE = 2_500, (categories.SYSTEM_PROMPT, categories.MEMORY)
_RELAY_SLACK = 25  # tokens that an answer may differ by from the output that it passes on


def survey(replayed: Replayed, window: Window) -> Sheet:
    replay, session = replayed.replay, replayed.replay.session
    steps = Steps(replayed, window)
    start, stop = steps.span
    wastes = [waste for detector in DETECTORS for waste in detector.spot(steps)]
    tally = Tally(replay, start, stop, wastes)
    total, built_in, parts = _fixed_parts(replayed, start, stop, tally.spared)
    parts |= _wasted_parts(replay, tally, wastes, start, stop)
    for detector in DETECTORS:
        parts |= detector.measure(steps)
    if reviews := parts.get(REVIEWS):
        total += reviews.amount
    times = [slot.at for slot in replay.slots if slot.at]
    times += [review.at for review in steps.reviews if review.at]
    times += [at for bill in session.side for at in (bill.first_seen, bill.last_seen) if at]
    return Sheet(
        replayed.ref,
        session.source,
        session.job,
        session.folder,
        session.lineage == "delegate",
        min(times, default=None),
        max(times, default=None),
        round(sum([slot.count for slot in replay.slots[start:stop]])),
        replay.priced,
        total,
        _bills(replay, start, stop),
        [(bill.model, bill.provider, bill.calls) for bill in session.side if bill.output],
        built_in,
        parts,
        _shape(steps),
    )


def _wasted_parts(
    replay: Replay, tally: Tally, wastes: Sequence[Waste], start: int, stop: int
) -> dict[Key, Part]:
    groups: dict[Key, list[tuple[Waste, Amount]]] = {}
    for waste in wastes:
        groups.setdefault((waste.kind, waste.subject), []).append((waste, tally.claim(waste)))
    parts = {}
    for key, group in groups.items():
        part = Part(Amount(), Amount())
        own = Tally(replay, start, stop, [waste for waste, _ in group]) if len(groups) > 1 else None
        felt: list[tuple[float, Waste]] = []
        for waste, amount in group:
            alone = own.claim(waste) if own else amount
            part.amount += amount
            part.alone += alone
            if alone.tokens:
                felt.append((alone.nano or alone.tokens, waste))
        if felt:
            results = [item for _, waste in felt for item in waste.results]
            part.count, whole = len(felt), math.fsum(weight for weight, _ in felt)
            part.size = max(map(replay.own_tokens, results), default=0)
            part.call_ids = tuple([item.use.call_id for item in results if item.use])
            felt.sort(key=lambda pair: -pair[0])
            part.marks = tuple([Mark(w.message, w.note, n / whole) for n, w in felt[:_MARKS]])
            parts[key] = part
    return parts


def _fixed_parts(
    replayed: Replayed, start: int, stop: int, spared: Sequence[int]
) -> tuple[Amount, int, dict[Key, Part]]:
    """The calls' total, the size of the built-in schemas, and each fixed part of the prompts."""
    replay, total, slots = replayed.replay, Amount(), replayed.replay.slots[start:stop]
    for number, leg in enumerate(replay.legs):
        own = [slot for slot in slots if slot.leg == number] if len(replay.legs) > 1 else slots
        prompt, output = sum([s.prompt for s in own]), sum([s.output for s in own])
        money = replay.price(leg.slots[0], prompt, sum([slot.read for slot in own]))
        total += Amount(prompt + output, money + output * output_rate(replay, leg.slots[0]))
    calls, parts = sum([slot.count for slot in slots]), {}
    every = _fixed_sums(replay, slots)
    needless = _fixed_sums(replay, [replay.slots[k] for k in spared])
    shares = fixed_shares(replay, replayed.context.tool_sets)
    for labels, alone, claimed in zip(shares, every, needless, strict=True):
        amount = Amount(max(0, alone.tokens - claimed.tokens), max(0, alone.nano - claimed.nano))
        for label, share in labels if alone.tokens and calls else ():
            size = round(alone.tokens * share / calls)
            if size >= _WORTH_KEEPING or label.category not in _WRITTEN_BY_PEOPLE:
                parts[label[:2]] = Part(amount.times(share), alone.times(share), round(calls), size)
    built_in = parts.get(categories.BUILT_IN[:2])
    return total, round(built_in.size / replay.scale.plain) if built_in else 0, parts


def _fixed_sums(replay: Replay, slots: Sequence[Slot]) -> tuple[Amount, Amount]:
    """Of the tool schemas, and of the system prompt."""
    rates = [replay.price(slot, 1, slot.fixed_cached) for slot in slots]
    tools, system = [slot.overhead for slot in slots], [slot.system for slot in slots]
    return (
        Amount(sum(tools), sum(map(mul, tools, rates))),
        Amount(sum(system), sum(map(mul, system, rates))),
    )


def _bills(replay: Replay, start: int, stop: int) -> list[Bill]:
    if (start, stop) == (0, len(replay.slots)):
        return [leg.bill for leg in replay.legs if leg.bill.tokens]
    bills, inside = [], {id(slot) for slot in replay.slots[start:stop]}
    for leg in replay.legs:
        if own := [slot for slot in leg.slots if id(slot) in inside]:
            rest = [slot for slot in leg.slots if id(slot) not in inside]
            bills.append(split_bill(leg.bill, [own, rest] if rest else [own])[0])
    return bills


def _shape(steps: Steps) -> Shape:
    trace, calls = steps.trace, steps.calls
    effects = {use.effect for _, use in steps.all}
    typed = [i.tokens for i in trace.items if i.role == "user" and not i.origin]
    last = calls[-1] if calls and not calls[-1].tools else None
    relays = 0
    if last and len(steps.all) == 1 and steps.tool(steps.all[0][0]) == TERMINAL:
        output, use = steps.all[0]
        if not use.failed and abs(last.tokens - output.tokens) <= _RELAY_SLACK + output.tokens / 4:
            relays = use.request
    return Shape(
        frozenset([label.tool for label in trace.labels if label.tool]),
        frozenset(
            label.subject
            for label in trace.labels
            if label.category == categories.SKILLS and label != categories.SKILLS_INDEX
        ),
        len(steps.all),
        calls[-1].turn if calls else 0,
        bool(effects & {Effect.EDIT, Effect.NOTE}),
        effects <= {Effect.READ, Effect.SEARCH},
        max(typed, default=0),
        round(max([slot.output / (slot.count or 1) for slot in steps.replay.slots])),
        calls[-1].message if calls else None,
        bool(last and last.silent),
        last.tokens if last else 0,
        last.digest if last else 0,
        digest(encode([(use.request, use.result) for _, use in steps.all]), 4),
        relays,
    )
