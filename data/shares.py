"""Splitting a whole number so that the parts sum to it."""

from collections.abc import Sequence


def apportion(total: int, weights: Sequence[float]) -> list[int]:
    """Parts in proportion to the weights, never negative. With no weight the last takes all."""
    if len(weights) == 1:
        return [total]
    whole = sum(weights)
    if whole <= 0 or not total:
        return [0] * (len(weights) - 1) + [total]
    parts, running, given = [], 0.0, 0
    for weight in weights:
        running += weight
        upto = min(total, round(running / whole * total))
        parts.append(upto - given)
        given = upto
    if given != total:  # floats cannot tell the largest totals apart
        parts[parts.index(max(parts))] += total - given
    return parts
