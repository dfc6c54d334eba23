"""What a profile's own reviews say about those that nothing saw.

A habit comes from the earliest sightings, and takes in more only when their number has doubled.
So it moves a few times in a home's life, and not with every new review.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

# Cron runs and delegates are unattended. Their agent is closed while its review is starting.
ReviewKind = Literal["memory", "skills", "unattended"]

_SAMPLE_SIZES = (4, 8, 16, 32, 64)
SIGHTINGS_NEEDED = _SAMPLE_SIZES[-1] + 1
_CAUTION = 2  # reviews of one call that are counted with the sighted ones
_MOST_CALLS = 16  # at which Hermes stops a review
_STEP = 1.05


class Sighting(NamedTuple):
    """A review that was due, or ran, or both. The figures are for all its calls."""

    kind: ReviewKind
    at: float
    was_due: bool
    calls: float
    added: float  # prompt tokens beyond the conversation and the request, such as skills it read
    output: float
    cacheable: float  # its prompt tokens, if the session's own calls used a cache
    cache_read: float


class Habit(NamedTuple):
    """What a due review comes to. The default is the least: one call that saves nothing."""

    calls: float = 1  # a mean, over those that never ran too
    added: float = 0  # to each call's prompt
    output: float | None = None  # of each call
    cached: float | None = None  # the share of its prompts


Habits = Mapping[ReviewKind, Habit]


def habit_of(sightings: Sequence[Sighting]) -> Habit:
    """From the sightings of one kind, oldest first. The last is left out: it may be under way."""
    size = max((size for size in _SAMPLE_SIZES if size < len(sightings)), default=0)
    sample = sightings[:size]
    calls, due = sum(s.calls for s in sample), sum(s.was_due for s in sample)
    for_each_due = min(_MOST_CALLS, _coarse((calls + _CAUTION) / (due + _CAUTION)))
    if not calls:
        return Habit(for_each_due)
    cacheable = sum(s.cacheable for s in sample)
    missed = sum(s.cacheable - s.cache_read for s in sample if s.cacheable)
    return Habit(
        for_each_due,
        added=_coarse(sum(s.added for s in sample) / (calls + _CAUTION)),
        output=_coarse(sum(s.output for s in sample) / calls),
        cached=1 - _coarse(missed / cacheable) if cacheable else None,
    )


def _coarse(value: float) -> float:
    """In steps, since the usage table's sum for a session shifts a little while that goes on."""
    return _STEP ** round(math.log(value, _STEP)) if value > 0 else 0
