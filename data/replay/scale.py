"""How a provider's tokenizer compares with ours, from counts of the same texts by both."""

from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

_PLAIN_RANGE, _WIDE_RANGE = (0.7, 1.6), (0.4, 5.0)
# How far from 1 the two scales usually lie, before any evidence.
_PLAIN_SPREAD, _WIDE_SPREAD = 0.2, 1.5
# However many answers there are, they are prose in the user's language and a prompt is not.
_OUTPUT_BIAS = 0.05
# Unreported reasoning makes billed output scatter around the counted text by more than this.
_MOST_SCATTER = 0.08


class Scale(NamedTuple):
    """The provider's tokens for one of ours: for ASCII text, and for other scripts."""

    plain: float = 1.0
    wide: float = 1.0
    fitted: bool = False  # on prompts, which is what it is used for

    def of(self, tokens: float, wide: float) -> float:
        return self.plain * (tokens - wide) + self.wide * wide


class Pair(NamedTuple):
    """A billed count beside our count of the same text."""

    billed: float
    tokens: float
    wide: float


Evidence = tuple[Pair, float]  # with its weight: one over its expected error, squared


def regress_scale(outputs: Sequence[Pair], growths: Sequence[tuple[Pair, float]]) -> Scale:
    """`growths` are differences between two prompts, each with how many tokens it may be off."""
    rows = [_weighed(pair, 0.05, 10) for pair in outputs]
    if rows:
        scale = _regress(rows)
        scatter = median(abs(p.billed / scale.of(p.tokens, p.wide) - 1) for p in outputs)
        most = min(1, _OUTPUT_BIAS**-2 / sum(weight for _, weight in rows))
        sound = scatter <= _MOST_SCATTER and scale.plain not in _PLAIN_RANGE
        rows = [(pair, weight * most) for pair, weight in rows if sound]
    least, largest = (Scale(*bounds) for bounds in zip(_PLAIN_RANGE, _WIDE_RANGE, strict=True))
    grown = [
        _weighed(pair, 0.02, doubt)
        for pair, doubt in growths
        if least.of(*pair[1:]) < pair.billed < largest.of(*pair[1:])
    ]
    return _regress(rows + grown)._replace(fitted=bool(grown)) if rows or grown else Scale()


def _weighed(pair: Pair, error: float, doubt: float) -> Evidence:
    """Scripts differ among themselves, so text that is mostly not ASCII says less."""
    return pair, (error + (doubt + 0.15 * pair.wide) / pair.tokens) ** -2


def _regress(rows: Sequence[Evidence]) -> Scale:
    """Least squares on the ratios, reweighted against outliers and pulled toward 1."""
    start = median(pair.billed / pair.tokens for pair, _ in rows)
    scale = Scale(start, start)
    for tolerance in (1.0, 0.3, 0.1):
        aa = ay = _PLAIN_SPREAD**-2
        ww = wy = _WIDE_SPREAD**-2
        aw = 0.0
        for pair, weight in rows:
            ratio, wide = pair.billed / pair.tokens, min(1, pair.wide / pair.tokens)
            weight /= 1 + ((ratio - scale.of(1, wide)) / tolerance) ** 2
            aa += weight * (1 - wide) ** 2
            aw += weight * (1 - wide) * wide
            ww += weight * wide**2
            ay += weight * (1 - wide) * ratio
            wy += weight * wide * ratio
        determinant = aa * ww - aw * aw
        scale = Scale(
            round(clamp((ay * ww - wy * aw) / determinant, *_PLAIN_RANGE), 2),
            round(clamp((wy * aa - ay * aw) / determinant, *_WIDE_RANGE), 2),
        )
    return scale


def clamp(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value
