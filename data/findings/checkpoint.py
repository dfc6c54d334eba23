"""Where summing up and going on in a fresh context would have paid most."""

from bisect import bisect_left
from collections.abc import Collection
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from ..replay.categories import HISTORY, TOOL_RESULTS
from ..replay.slots import Slot
from ..replay.trace import Item
from .steps import Steps
from .tally import output_rate

# Of what a summary replaces, this share is kept or read again. It is Hermes's own target.
KEPT = 0.2
_SUMMARY = 1_500  # tokens that writing one takes
_FEWEST_CALLS = 10  # that must follow
_LEAST_DROPPED = 5_000  # tokens


class Checkpoint(NamedTuple):
    call: int  # the first one after it
    items: list[Item]
    tokens: int  # their size
    share: float  # of carrying them on that is saved, once the summary is paid for


def cuts_of(steps: Steps) -> list[Checkpoint]:
    """Where to sum up the whole conversation: between two turns, if that pays at all."""
    best = partial(best_checkpoints, steps, (HISTORY, TOOL_RESULTS), _LEAST_DROPPED)
    return best(between_turns=True) or best(between_turns=False)


def best_checkpoints(
    steps: Steps, categories: Collection[str], least: int, between_turns: bool
) -> list[Checkpoint]:
    """At most one between two compactions. It must drop `least` tokens of those categories."""
    labels, calls = steps.trace.labels, steps.calls
    if len(calls) <= _FEWEST_CALLS or max(slot.size for slot in steps.replay.slots) < least:
        return []
    contexts: dict[int, list[Item]] = {}
    for item in steps.trace.items:
        ends_context = item.leave > len(calls) or (
            item.leave < len(calls) and calls[item.leave].compacted
        )
        if ends_context and labels[item.label].category in categories:
            contexts.setdefault(min(item.leave, len(calls)), []).append(item)
    found = (_best(steps, items, end, least, between_turns) for end, items in contexts.items())
    return [checkpoint for checkpoint in found if checkpoint]


def _best(
    steps: Steps, items: list[Item], end: int, least: int, between_turns: bool
) -> Checkpoint | None:
    replay, first = steps.replay, items[0].enter
    slots = replay.slots[first:end]

    price = replay.price if replay.priced else _unpriced
    rates = [price(slot, slot.unit, slot.unit * slot.old_cached) for slot in slots]
    ahead = list(accumulate(reversed(rates)))[::-1]
    entered = [item.enter for item in items]
    sizes = list(accumulate(map(replay.size, items), initial=0.0))
    best, most = None, 0.0
    for k, slot in enumerate(slots[: 1 - _FEWEST_CALLS], first):
        if between_turns and steps.follows_tools(k):
            continue
        count = bisect_left(entered, k)
        if (size := sizes[count]) < least:
            continue
        carried, kept = size * ahead[k - first], (slot.size - size * (1 - KEPT)) * slot.unit
        # The summary reads the context once more, and what is kept is no longer cached.
        cost = price(slot, slot.prompt, slot.read) + price(slot, kept, 0) - price(slot, kept, kept)
        cost += _SUMMARY * output_rate(replay, slot)
        if (saved := carried * (1 - KEPT) - cost) > most:
            best, most = (
                Checkpoint(k, items[:count], round(size * slot.unit), saved / carried),
                saved,
            )
    return best


def _unpriced(slot: Slot, tokens: float, read: float) -> float:
    return tokens
