"""How a provider's tokenizer compares with ours, from counts of the same texts by both."""

import math
import re
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

from .resending import USUAL, Resent

_PLAIN_RANGE, _WIDE_RANGE = (0.7, 1.6), (0.4, 5.0)
# How far from 1 the two scales usually lie, before any evidence.
_PLAIN_SPREAD, _WIDE_SPREAD = 0.2, 1.5
_ESTIMATE_SPREAD = 0.07  # for a model whose own tokenizer our estimate from bytes imitates
# However many answers there are, they are prose in the user's language and a prompt is not.
_OUTPUT_BIAS = 0.05
# Unreported reasoning makes billed output scatter around the counted text by more than this.
_MOST_SCATTER = 0.08
_UNTOLD = (USUAL, Resent.ALL, Resent.LATEST, Resent.NONE)
_DECISIVE = 1.0  # the difference in surprise from which one rule on reasoning beats another
# OpenAI's models from GPT-4o on, under whatever vendor prefix, date or variant.
_COUNTS_AS_WE_DO = re.compile(
    r"(?:^|[/.:])(?:(?:chat)?gpt-?(?:4o|4[.-]\d(?!\d)|5|oss)|o[134]\b|codex-)"
)


class Scale(NamedTuple):
    """The provider's tokens for one of ours: for ASCII text, and for other scripts."""

    plain: float = 1.0
    wide: float = 1.0
    fitted: bool = False  # on prompts, which is what it is used for
    known: bool = False  # the model's tokenizer is the one that counted
    # The rules on earlier reasoning that its bills allow, the likeliest first.
    resent: tuple[Resent, ...] = _UNTOLD

    def of(self, tokens: float, wide: float) -> float:
        return self.plain * (tokens - wide) + self.wide * wide


class Pair(NamedTuple):
    """A billed count beside our count of the same text."""

    billed: float
    tokens: float
    wide: float
    thoughts: tuple[float, ...] = ()  # the further tokens of reasoning, under each `Resent`

    def under(self, rule: Resent) -> "Pair":
        return Pair(self.billed, self.tokens + self._thoughts(rule), self.wide)

    def less(self, other: "Pair") -> "Pair":
        thoughts = tuple(self._thoughts(rule) - other._thoughts(rule) for rule in Resent)
        wide = max(0, self.wide - other.wide)
        return Pair(self.billed - other.billed, self.tokens - other.tokens, wide, thoughts)

    def _thoughts(self, rule: Resent) -> float:
        return self.thoughts[rule] if self.thoughts else 0


Evidence = tuple[Pair, float]  # with its weight: one over its expected error, squared


def counts_as_we_do(model: str) -> bool:
    """Whether the model's tokenizer is o200k_base."""
    return _COUNTS_AS_WE_DO.search(model.lower()) is not None


def regress_scale(
    model: str, outputs: Sequence[Pair], growths: Sequence[tuple[Pair, float]], known: bool
) -> Scale:
    """`growths` are differences between two prompts, each with how many tokens it may be off.

    Each rule on earlier reasoning is tried. The one that leaves the least surprise is the model's.
    """
    written = _of_outputs(outputs)
    thinks = any(any(pair.thoughts) for pair, _ in growths)
    spread = _ESTIMATE_SPREAD if counts_as_we_do(model) else _PLAIN_SPREAD
    scales, surprises = {}, {}
    for rule in _UNTOLD if thinks else (USUAL,):
        pairs = [(pair.under(rule), doubt) for pair, doubt in growths]
        grown = [_weighed(pair, 0.02, doubt) for pair, doubt in pairs if pair.tokens > 0]
        scales[rule] = Scale(fitted=True, known=True) if known else _of_evidence(written, grown)
        surprises[rule] = _surprise(scales[rule], written + grown) + len(pairs) - len(grown)
        surprises[rule] += ((scales[rule].plain - 1) / spread) ** 2 / 2
    likely = [rule for rule in scales if surprises[rule] < min(surprises.values()) + _DECISIVE]
    return scales[likely[0]]._replace(resent=tuple(likely) if thinks else _UNTOLD)


def _of_outputs(outputs: Sequence[Pair]) -> list[Evidence]:
    rows = [_weighed(pair, 0.05, 10) for pair in outputs]
    if not rows:
        return []
    scale = _regress(rows)
    scatter = median(abs(p.billed / scale.of(p.tokens, p.wide) - 1) for p in outputs)
    most = min(1, _OUTPUT_BIAS**-2 / sum(weight for _, weight in rows))
    sound = scatter <= _MOST_SCATTER and scale.plain not in _PLAIN_RANGE
    return [(pair, weight * most) for pair, weight in rows] if sound else []


def _of_evidence(written: list[Evidence], grown: list[Evidence]) -> Scale:
    least, largest = (Scale(p, w) for p, w in zip(_PLAIN_RANGE, _WIDE_RANGE, strict=True))
    grown = [
        (pair, weight)
        for pair, weight in grown
        if least.of(pair.tokens, pair.wide) < pair.billed < largest.of(pair.tokens, pair.wide)
    ]
    return _regress(written + grown)._replace(fitted=bool(grown)) if written or grown else Scale()


def _surprise(scale: Scale, rows: Sequence[Evidence]) -> float:
    """How badly a scale explains the evidence. An outlier adds little."""
    misses = (
        weight * ((pair.billed - scale.of(pair.tokens, pair.wide)) / pair.tokens) ** 2
        for pair, weight in rows
    )
    return sum(map(math.log1p, misses))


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
