"""Why one stream of calls costs more or less than it did: the arithmetic of `compare`.

A stream is one task of one job or source, by model. As many calls as a model had in both
windows are compared call for call. Calls that one model lost and another gained have moved, and
are compared too. Only the rest is more use, or less.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

Kind = Literal["new", "gone", "volume", "size", "cache", "price", "other"]


class Buckets(NamedTuple):
    """`fresh` is input and cache writes together: vendors draw that line differently."""

    fresh: float = 0
    read: float = 0
    output: float = 0

    def plus(self, other: "Buckets") -> "Buckets":
        return Buckets(*(own + added for own, added in zip(self, other, strict=True)))

    def times(self, factor: float) -> "Buckets":
        return Buckets(*(own * factor for own in self))


# Stand in for a price that a stream's own figures do not tell.
USUAL_RATIOS = Buckets(1, 0.1, 5)


@dataclass(frozen=True)
class Calls:
    count: float = 0
    tokens: Buckets = Buckets()  # noqa: RUF009 (a tuple)
    worth: Buckets = Buckets()  # noqa: RUF009

    def __add__(self, other: "Calls") -> "Calls":
        return Calls(
            self.count + other.count, self.tokens.plus(other.tokens), self.worth.plus(other.worth)
        )

    def some(self, count: float) -> "Calls":
        """So many of them, of their mean size."""
        share = count / self.count if self.count else 0
        return Calls(count, self.tokens.times(share), self.worth.times(share))

    @property
    def cached(self) -> float:
        return self.tokens.read / ((self.tokens.fresh + self.tokens.read) or 1)


class Effect(NamedTuple):
    kind: Kind
    models: tuple[str, ...]  # the one concerned, or the two between which calls have moved
    tokens: float
    worth: float


def effects(before: Mapping[str, Calls], after: Mapping[str, Calls]) -> Iterator[Effect]:
    """They sum to the difference, in tokens and in worth. Every `Calls` needs a count."""
    gained, lost = dict[str, Calls](), dict[str, Calls]()
    for model in sorted({*before, *after}):
        old, new = before.get(model, Calls()), after.get(model, Calls())
        if both := min(old.count, new.count):
            yield from _call_for_call(old.some(both), new.some(both), (model,))
        if new.count > both:
            gained[model] = new.some(new.count - both)
        elif old.count > both:
            lost[model] = old.some(old.count - both)
    gains, losses = sum(gained.values(), Calls()), sum(lost.values(), Calls())
    if moved := min(gains.count, losses.count):
        models = tuple(max(side, key=lambda model: side[model].count) for side in (lost, gained))
        yield from _call_for_call(losses.some(moved), gains.some(moved), models)
    for model, calls in gained.items():
        yield _rest("volume" if model in before else "new", model, calls, 1 - moved / gains.count)
    for model, calls in lost.items():
        yield _rest("volume" if model in after else "gone", model, calls, moved / losses.count - 1)


def _rest(kind: Kind, model: str, calls: Calls, share: float) -> Effect:
    return Effect(kind, (model,), sum(calls.tokens) * share, sum(calls.worth) * share)


def _call_for_call(old: Calls, new: Calls, models: tuple[str, ...]) -> Iterator[Effect]:
    """Tokens that left the cached bucket for the fresh one, or the reverse, are the cache's doing.

    A mere change in the share of cached tokens is not: a larger tool result brings that too.
    """
    change, rates = new.tokens.plus(old.tokens.times(-1)), _old_rates(old, new)
    missed = 0.0
    if change.fresh * change.read < 0:
        missed = min(change.fresh, -change.read, key=abs)
    at_old_rates = sum(tokens * rate for tokens, rate in zip(change, rates, strict=True))
    of_cache = missed * (rates.fresh - rates.read)
    yield Effect("cache", models, 0, of_cache)
    yield Effect("size", models, sum(change), at_old_rates - of_cache)
    yield Effect("price", models, 0, sum(new.worth) - sum(old.worth) - at_old_rates)


def _old_rates(old: Calls, new: Calls) -> Buckets:
    """For a bucket that was empty, today's rate at the price level of that time."""
    usual_level = sum(new.worth) / (_cost(new.tokens, USUAL_RATIOS) or 1)
    todays = _rates(new, USUAL_RATIOS.times(usual_level))
    level = sum(old.worth) / (_cost(old.tokens, todays) or 1)
    return _rates(old, todays.times(level))


def _rates(calls: Calls, otherwise: Buckets) -> Buckets:
    each = zip(calls.worth, calls.tokens, otherwise, strict=True)
    return Buckets(*(worth / tokens if tokens else rate for worth, tokens, rate in each))


def _cost(tokens: Buckets, rates: Buckets) -> float:
    return sum(count * rate for count, rate in zip(tokens, rates, strict=True))


def spread(worth: float, tokens: Buckets) -> Buckets:
    """A sum of money over the buckets, where only the sum is known."""
    weights = Buckets(*(count * ratio for count, ratio in zip(tokens, USUAL_RATIOS, strict=True)))
    return weights.times(worth / sum(weights)) if sum(weights) else Buckets(worth)
