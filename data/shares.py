"""Splitting a whole number so that the parts sum to it."""

from collections.abc import Sequence
from math import floor


def apportion(total: int, weights: Sequence[float]) -> list[int]:
    """Parts in proportion to the weights, never negative. With no weight the last takes all."""
    whole = sum(weights) if total and len(weights) > 1 else 0
    if whole <= 0:
        return [0] * (len(weights) - 1) + [total]
    parts, running, given = [], 0.0, 0
    for weight in weights:
        running += weight
        upto = floor(running / whole * total + 0.5) if running < whole else total
        if upto > total:
            upto = total
        parts.append(upto - given)
        given = upto
    if given != total:  # floats cannot tell the largest totals apart
        parts[parts.index(max(parts))] += total - given
    return parts
