"""From a replay to its sheet."""

import math
from array import array
from collections.abc import Sequence
from zlib import crc32

from ..clock import Window
from ..hermes.records import Bill
from ..hermes.tool_calls import EDIT, NOTE, READ, SEARCH, TERMINAL
from ..hermes.uses import Use
from ..ledger.database import digest, encode
from ..ledger.replays import Replayed
from ..replay import categories
from ..replay.replay import Replay, split_bill
from ..replay.slots import Slot
from ..replay.transcript import Call, Transcript
from .detectors import DETECTORS
from .detectors.review import REVIEWS
from .sheet import Key, Part, Parts, Pointer, Shape, Sheet
from .steps import Steps
from .tally import Amount, Tally, Waste

VERSION = 3  # of what every sheet holds, whatever the detectors

_MARKS = 3  # kept of each part
# Parts of the system prompt below this many tokens are of no use to any detector.
_WORTH_KEEPING, _WRITTEN_BY_PEOPLE = 2_500, (categories.SYSTEM_PROMPT, categories.MEMORY)
_RELAY_SLACK = 25  # tokens that an answer may differ by from the output that it passes on


def edition() -> int:
    """Moves when a sheet would come out differently."""
    fields = [kind.__struct_fields__ for kind in (Sheet, Shape, Parts, Part, Pointer, Amount, Bill)]
    detectors = [(detector.name, detector.version) for detector in DETECTORS]
    return digest(encode((VERSION, fields, detectors)))


def survey(replayed: Replayed, window: Window) -> Sheet:
    replay, session = replayed.replay, replayed.replay.session
    steps = Steps(replayed, window)
    start, stop = steps.span
    wastes = [waste for each in DETECTORS if each.spot for waste in each.spot(steps)]
    tally = Tally(replay, start, stop, wastes) if wastes else None
    total, calls, parts = _fixed_parts(replayed, start, stop, tally.spared if tally else ())
    built_in = parts.get(categories.BUILT_IN[:2])
    if tally:
        parts |= _wasted_parts(replay, tally, wastes, start, stop)
    for detector in DETECTORS:
        if detector.measure:
            parts |= detector.measure(steps)
    if reviews := parts.get(REVIEWS):
        total += reviews.amount
    times = _times(replayed)
    return Sheet(
        ref=replayed.ref,
        source=session.source,
        job=session.job,
        folder=session.folder,
        is_delegate=session.lineage == "delegate",
        first=min(times) if times else None,
        last=max(times) if times else None,
        calls=calls,
        priced=replay.priced,
        total=total,
        bills=tuple(_bills(replay, start, stop)),
        helpers=tuple(
            [
                (b.model, b.provider, b.calls)
                for b in session.side
                if b.output and replay.prices.payment(b) == "metered"
            ]
        ),
        built_in=round(built_in.size / replay.scale.plain) if built_in else 0,
        parts=Parts.of(parts),
        shape=_shape(steps),
        included=_included_share(replay, start, stop),
        terms=session.configured.job,
    )


def _included_share(replay: Replay, start: int, stop: int) -> float:
    """Of what the calls were worth. A session can fall back from a plan to a paid route."""
    on_plan = [leg.charge.included for leg in replay.legs]
    if not any(on_plan):
        return 0
    slots = replay.slots[start:stop] or replay.slots
    _, whole, _, _ = _sums(replay, slots)
    _, included, _, _ = _sums(replay, [slot for slot in slots if on_plan[slot.leg]])
    return included.nano / (whole.nano or 1)


def _times(replayed: Replayed) -> list[float]:
    """Of all the session's calls, as far as they are known."""
    times = [slot.at for slot in replayed.replay.slots]
    times += [review.at for review in replayed.reviews()]
    for bill in replayed.replay.session.side:
        times += bill.first_seen, bill.last_seen
    return list(filter(None, times))


def _wasted_parts(
    replay: Replay, tally: Tally, wastes: Sequence[Waste], start: int, stop: int
) -> dict[Key, Part]:
    groups: dict[Key, list[tuple[Waste, Amount]]] = {}
    for waste in wastes:
        groups.setdefault((waste.kind, waste.subject), []).append((waste, tally.claim(waste)))
    parts = {}
    for key, group in groups.items():
        own = Tally(replay, start, stop, [waste for waste, _ in group]) if len(groups) > 1 else None
        if part := _part_of(replay, group, own):
            parts[key] = part
    return parts


def _part_of(replay: Replay, claims: list[tuple[Waste, Amount]], own: Tally | None) -> Part | None:
    """None if they cost nothing. `own` prices them without the session's other kinds of waste."""
    part = Part(Amount(), Amount())
    felt: list[tuple[float, Waste]] = []
    for waste, amount in claims:
        alone = own.claim(waste) if own else amount
        part.amount += amount
        part.alone += alone
        if alone.tokens:
            felt.append((alone.nano or alone.tokens, waste))
    if not felt:
        return None
    results = [item for _, waste in felt for item in waste.results]
    part.count, whole = len(felt), math.fsum(weight for weight, _ in felt)
    part.size = max(map(replay.own_tokens, results), default=0)
    part.call_ids = tuple([item.use.call_id for item in results if item.use])
    felt.sort(key=lambda pair: -pair[0])
    part.marks = tuple([Pointer(w.message, w.note, n / whole) for n, w in felt[:_MARKS]])
    return part


def _fixed_parts(
    replayed: Replayed, start: int, stop: int, spared: Sequence[int]
) -> tuple[Amount, int, dict[Key, Part]]:
    """The calls' total, their number, and each fixed part of their prompts."""
    replay, parts = replayed.replay, {}
    calls, total, *every = _sums(replay, replay.slots[start:stop])
    _, _, *needless = _sums(replay, [replay.slots[k] for k in spared])
    for labels, alone, claimed in zip(replayed.fixed_shares, every, needless, strict=True):
        if not (alone.tokens and calls):
            continue
        amount = Amount(max(0, alone.tokens - claimed.tokens), max(0, alone.nano - claimed.nano))
        for label, share in labels:
            size = round(alone.tokens * share / calls)
            if size >= _WORTH_KEEPING or label.category not in _WRITTEN_BY_PEOPLE:
                parts[label[:2]] = Part(amount.times(share), alone.times(share), round(calls), size)
    return total, round(calls), parts


def _sums(replay: Replay, slots: Sequence[Slot]) -> tuple[float, Amount, Amount, Amount]:
    """The number of calls, their bill, and in it the tool schemas and the system prompt."""
    calls = tokens = nano = tools = tools_nano = system = system_nano = 0.0
    leg = None
    for slot in slots:
        if slot.leg != leg:
            leg = slot.leg
            (fresh, cached), written = replay.rates[leg], replay.output_rates[leg]
            gain = fresh - cached
        calls += slot.count
        tokens += slot.prompt + slot.output
        nano += slot.prompt * fresh - slot.read * gain + slot.output * written
        rate = fresh - slot.fixed_cached * gain
        tools, tools_nano = tools + slot.overhead, tools_nano + slot.overhead * rate
        system, system_nano = system + slot.system, system_nano + slot.system * rate
    return calls, Amount(tokens, nano), Amount(tools, tools_nano), Amount(system, system_nano)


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
    transcript, calls = steps.transcript, steps.calls
    uses = [use for _, use in steps.all]
    effects = {use.effect for use in uses}
    answer = calls[-1] if calls and not calls[-1].tools else None
    return Shape(
        tools=frozenset([label.tool for label in transcript.labels if label.tool]),
        skills=_skills_loaded(transcript),
        tool_calls=len(uses),
        turns=calls[-1].turn if calls else 0,
        edits=not effects.isdisjoint((EDIT, NOTE)),
        only_looks=effects <= {READ, SEARCH},
        longest_request=_longest_request(transcript),
        longest_answer=round(max([slot.output / (slot.count or 1) for slot in steps.replay.slots])),
        last_message=calls[-1].message if calls else None,
        silent=bool(answer and answer.silent),
        answer=answer.tokens if answer else 0,
        said=answer.digest if answer else 0,
        saw=_hash_of(uses),
        relays=_relayed_command(steps, answer) if answer else 0,
    )


def _skills_loaded(transcript: Transcript) -> frozenset[str]:
    return frozenset(
        label.subject
        for label in transcript.labels
        if label.category == categories.SKILLS and label != categories.SKILLS_INDEX
    )


def _longest_request(transcript: Transcript) -> int:
    typed = [item.tokens for item in transcript.items if item.role == "user" and not item.origin]
    return max(typed, default=0)


def _hash_of(uses: Sequence[Use]) -> int:
    return crc32(array("I", [use.request for use in uses] + [use.result for use in uses]))


def _relayed_command(steps: Steps, answer: Call) -> int:
    """The hash of the session's only command, if the answer is about as long as its output."""
    if len(steps.all) != 1:
        return 0
    ((output, use),) = steps.all
    is_as_long = abs(answer.tokens - output.tokens) <= _RELAY_SLACK + output.tokens / 4
    return use.request if steps.tool(output) == TERMINAL and not use.failed and is_as_long else 0
