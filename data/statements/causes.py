"""Why a statement's figure for one model differs from ours, day by day."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from ..explain.effects import USUAL_RATIOS
from ..model import NANO, Usage
from .ours import Ours

Kind = Literal["price", "not_in_home", "not_in_statement", "unexplained"]

_SAME_USE = 0.002  # two counts of tokens that are this near tell the price
_SAME_PRICE = 0.02
_ROUNDING = 0.02 * NANO  # a statement in cents has a few rows a day
_STEADY_DAYS = 3
_MIX = 1.3  # by this factor a cache write, or a dearer output, can move the cost of a token


class Share(NamedTuple):
    kind: Kind
    day: date
    tokens: float
    nano: float


@dataclass
class _Day:
    """Once the calls around midnight are set aside, `tokens` and `nano` are left to explain."""

    day: date
    theirs: Usage
    ours: Ours
    tokens: float
    nano: float

    @property
    def our_nano(self) -> int:
        return self.ours.usage.nano or 0

    @property
    def is_same_use(self) -> bool:
        gap = self.theirs.tokens - self.ours.usage.tokens
        return abs(gap) <= _SAME_USE * self.theirs.tokens


def shares_of(
    theirs: Mapping[date, Usage], ours: Mapping[date, Ours], has_tokens: bool, has_money: bool
) -> list[Share]:
    """They sum to the statement less ours, in whichever of tokens and money it has."""
    days = []
    for day in sorted({*theirs, *ours}):
        stated, own = theirs.get(day, Usage()), ours.get(day, Ours())
        tokens = stated.tokens - own.usage.tokens if has_tokens else 0
        nano = (stated.nano or 0) - (own.usage.nano or 0) if has_money else 0
        days.append(_Day(day, stated, own, tokens, nano))
    if not has_tokens:
        return list(_of_money_alone(days))
    shares = []
    matching = [day for day in days if day.is_same_use and day.theirs.tokens]
    for each in days if has_money else ():
        price = _of_price(each, matching)
        each.nano -= price
        shares.append(Share("price", each.day, 0, price))
    _cancel_across_midnight(days, "tokens")
    return shares + [_of_use(day) for day in days]


def _of_price(day: _Day, matching: list[_Day]) -> float:
    """What the use that both know of costs more on the statement."""
    stated, own = _weight(day.theirs), _weight(day.ours.usage)
    if not (stated and own):
        return 0
    if day.is_same_use:
        return day.nano
    shared, our_rate = min(stated, own), day.our_nano / own
    if near := min(matching, key=lambda other: abs(other.day - day.day), default=None):
        if near.our_nano and day.our_nano:
            return shared * our_rate * ((near.theirs.nano or 0) / near.our_nano - 1)
        return shared * ((near.theirs.nano or 0) / _weight(near.theirs) - our_rate)
    if _fits_our_prices(day, our_rate):
        return 0
    return shared * ((day.theirs.nano or 0) / stated - our_rate)


def _fits_our_prices(day: _Day, rate: float) -> bool:
    """Whether the tokens in dispute can have cost the difference. Their mix is not known well."""
    at_our_rate = (_weight(day.theirs) - _weight(day.ours.usage)) * rate
    return bool(at_our_rate) and 1 / _MIX <= day.nano / at_our_rate <= _MIX


def _weight(usage: Usage) -> float:
    """Its cost in fresh tokens, at the usual ratios of prices."""
    fresh, read, output = USUAL_RATIOS
    return (
        (usage.input + usage.cache_write) * fresh + usage.cache_read * read + usage.output * output
    )


def _cancel_across_midnight(days: list[_Day], figure: Literal["tokens", "nano"]) -> None:
    """A surplus on one day and a lack on the next are the same calls, as far as ours are loose."""
    for first, second in pairwise(days):
        gaps = getattr(first, figure), getattr(second, figure)
        if second.day - first.day > timedelta(1) or gaps[0] * gaps[1] >= 0:
            continue
        over = first if gaps[0] < 0 else second
        loose = over.ours.loose
        if figure == "nano":
            loose *= over.our_nano // (over.ours.usage.tokens or 1)
        moved = min(abs(gaps[0]), abs(gaps[1]), loose) / abs(gaps[0])
        tokens, nano = first.tokens * moved, first.nano * moved
        first.tokens, first.nano = first.tokens - tokens, first.nano - nano
        second.tokens, second.nano = second.tokens + tokens, second.nano + nano


def _of_use(day: _Day) -> Share:
    kind: Kind = "not_in_home" if day.tokens > 0 else "not_in_statement"
    if not day.theirs.tokens and day.theirs.nano:  # a fee, such as for searches
        kind = "not_in_home"
    elif abs(day.tokens) < 1 or day.tokens * day.nano < 0 or 0 < -day.tokens <= day.ours.guessed:
        kind = "unexplained"  # that last is our own estimate being too high
    return Share(kind, day.day, day.tokens, day.nano)


def _of_money_alone(days: list[_Day]) -> Iterator[Share]:
    """Without tokens, only a ratio that holds on most days tells a price from more use."""
    ratio = _steady_ratio([day for day in days if day.theirs.nano and day.our_nano])
    for day in days:
        if day.theirs.nano and day.ours.usage.tokens and not day.our_nano:
            price = day.nano  # we have no price for it
        else:
            price = day.our_nano * (ratio - 1) if ratio and day.theirs.nano else 0
        day.nano -= price
        yield Share("price", day.day, 0, price)
    _cancel_across_midnight(days, "nano")
    for day in days:
        kind: Kind = "not_in_home" if day.nano > 0 else "not_in_statement"
        is_in_both = day.theirs.nano and day.ours.usage.tokens
        if is_in_both and (
            ratio is None or abs(day.nano) <= _SAME_PRICE * day.our_nano + _ROUNDING
        ):
            kind = "unexplained"
        yield Share(kind, day.day, 0, day.nano)


def _steady_ratio(days: list[_Day]) -> float | None:
    def agreeing(ratio: float) -> list[_Day]:
        def misses(day: _Day) -> float:
            return abs((day.theirs.nano or 0) - day.our_nano * ratio)

        return [day for day in days if misses(day) <= _SAME_PRICE * day.our_nano + _ROUNDING / 2]

    if len(days) < _STEADY_DAYS:
        return None
    alike = agreeing(median((day.theirs.nano or 0) / day.our_nano for day in days))
    if len(alike) < max(_STEADY_DAYS, len(days) / 2):
        return None
    return sum(day.theirs.nano or 0 for day in alike) / sum(day.our_nano for day in alike)
