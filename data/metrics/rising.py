"""Keeping each counter from falling. Prometheus reads a fall as a restart, and so as a surge."""

from collections.abc import Mapping
from typing import TypeVar

K = TypeVar("K")


def rising(before: Mapping[K, int], now: Mapping[K, int]) -> dict[K, int]:
    """Each is at least what it was, and they sum to the larger of the two sums.

    Spend can move between series, as when an older Hermes puts a whole session under its latest
    model. What was counted stays where it was, and only the sum's growth goes to those that rose.
    """
    growth = max(0, sum(now.values()) - sum(before.values()))
    rises = {key: rise for key, value in now.items() if (rise := value - before.get(key, 0)) > 0}
    values, unserved = dict.fromkeys(now, 0) | dict(before), sum(rises.values())
    for key, rise in rises.items():
        share = growth * rise // unserved
        values[key] += share
        growth, unserved = growth - share, unserved - rise
    return values
