"""Where summing up and going on in a fresh context would have paid most."""

from bisect import bisect_left
from collections.abc import Collection, Sequence
from functools import partial
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from ..replay.categories import HISTORY, TOOL_RESULTS
from ..replay.transcript import Item
from .steps import Steps

# Of what a summary replaces, this share is kept or read again. It is Hermes's own target.
KEPT = 0.2
_SUMMARY = 1_500  # tokens that writing one takes
_FEWEST_CALLS = 10  # that must follow
_LEAST_DROPPED = 5_000  # tokens
_enter = attrgetter("enter")


class Checkpoint(NamedTuple):
    call: int  # the first one after it
    items: list[Item]
    tokens: int  # their size
    share: float  # of carrying them on that is saved, once the summary is paid for


def cuts_of(steps: Steps) -> list[Checkpoint]:
    """Where to sum up the whole conversation: between two turns, if that pays at all."""
    contexts = _contexts(steps, (HISTORY, TOOL_RESULTS), _LEAST_DROPPED)
    best = partial(_best_of_each, steps, contexts, _LEAST_DROPPED)
    return best(between_turns=True) or best(between_turns=False)


def best_checkpoints(
    steps: Steps, categories: Collection[str], least: int, between_turns: bool
) -> list[Checkpoint]:
    """At most one between two compactions. It must drop `least` tokens of those categories."""
    return _best_of_each(steps, _contexts(steps, categories, least), least, between_turns)


def _contexts(steps: Steps, categories: Collection[str], least: int) -> dict[int, list[Item]]:
    """The items of those categories that stay until a compaction or the end, by that call."""
    calls = steps.calls
    if len(calls) <= _FEWEST_CALLS or max([slot.size for slot in steps.replay.slots]) < least:
        return {}
    wanted = [label.category in categories for label in steps.transcript.labels]
    contexts: dict[int, list[Item]] = {k: [] for k, call in enumerate(calls) if call.compacted}
    contexts[len(calls) + 1] = []
    for item in steps.transcript.items:
        if wanted[item.label] and item.leave in contexts:
            contexts[item.leave].append(item)
    return {min(leave, len(calls)): items for leave, items in contexts.items() if items}


def _best_of_each(
    steps: Steps, contexts: dict[int, list[Item]], least: int, between_turns: bool
) -> list[Checkpoint]:
    found = (_best(steps, items, end, least, between_turns) for end, items in contexts.items())
    return [checkpoint for checkpoint in found if checkpoint]


def _best(
    steps: Steps, items: list[Item], end: int, least: int, between_turns: bool
) -> Checkpoint | None:
    replay, extra = steps.replay, steps.replay.wide_extra
    places: Sequence[int] = range(items[0].enter + 1, end + 1 - _FEWEST_CALLS)
    if between_turns:
        places = [k for k in places if not steps.follows_tools(k)]
    if not places:
        return None
    units, _, nano = replay.running
    has_prices = nano[-1] > 0
    spent = nano if has_prices else units
    sizes = list(accumulate([item.tokens + extra * item.wide for item in items], initial=0.0))
    best, most = None, 0.0
    for k in places:
        count = bisect_left(items, k, key=_enter)
        if (size := sizes[count]) < least:
            continue
        slot, carried = replay.slots[k], size * (spent[end] - spent[k])
        fresh, cached = replay.rates[slot.leg] if has_prices else (1, 1)
        kept = (slot.size - size * (1 - KEPT)) * slot.unit
        # The summary reads the context once more, and what is kept is no longer cached.
        cost = slot.prompt * fresh + (kept - slot.read) * (fresh - cached)
        if (saved := carried * (1 - KEPT) - cost - _SUMMARY * replay.output_rates[slot.leg]) > most:
            best, most = (k, count, round(size * slot.unit), saved / carried), saved
    return best and Checkpoint(best[0], items[: best[1]], *best[2:])
