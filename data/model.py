"""The few types that every layer shares. An amount of use has one shape: `Usage`."""

from collections.abc import Iterable
from enum import IntEnum
from operator import attrgetter
from typing import Any, NamedTuple, Self

from msgspec import Struct
from msgspec.structs import astuple, replace

NANO = 10**9  # money is whole nano-dollars, so that parts sum exactly


class SessionRef(NamedTuple):
    """Ids can collide between profiles."""

    profile: str
    id: str


class Basis(IntEnum):
    """How sure a count is. A sum is as sure as the least sure of its parts."""

    BILLED = 0
    MEASURED = 1
    ESTIMATED = 2


class Counters(Struct, kw_only=True, array_like=True, gc=False):
    """What a provider counts, before it has a price."""

    calls: int = 0
    input: int = 0  # neither read from the cache nor written to it
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0  # a part of `output`

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output

    @property
    def uncached(self) -> int:
        return self.tokens - self.cache_read

    def with_counts(self, counts: Iterable[int]) -> Self:
        """A copy with other counters, given in the order of `COUNTERS`."""
        return replace(self, **dict(zip(COUNTERS, counts, strict=True)))


COUNTERS = Counters.__struct_fields__
BUCKETS = ("input", "cache_read", "cache_write", "output")  # each has a price of its own
counters_of = attrgetter(*COUNTERS)


class Usage(Counters, kw_only=True):
    """Calls, tokens and money. Usages add and subtract, and scale by a number.

    Money is None where nothing could be priced. A scaled usage holds fractions until it is rounded.
    """

    nano: int | None = None  # money spent
    unpriced_tokens: int = 0
    included_tokens: int = 0  # covered by a subscription
    included_nano: int | None = None  # their value at list prices, which is no part of `nano`

    @classmethod
    def of(cls, figures: Iterable[Any]) -> "Usage":
        """From its figures, in the order of `FIGURES`."""
        return Usage(**dict(zip(FIGURES, figures, strict=True)))

    @classmethod
    def counting(cls, part: Counters) -> "Usage":
        """With these counters, and as yet no money."""
        return Usage(
            calls=part.calls,
            input=part.input,
            cache_read=part.cache_read,
            cache_write=part.cache_write,
            output=part.output,
            reasoning=part.reasoning,
        )

    @property
    def usd(self) -> float | None:
        return None if self.nano is None else self.nano / NANO

    @property
    def included_usd(self) -> float | None:
        return None if self.included_nano is None else self.included_nano / NANO

    def __add__(self, other: "Usage") -> "Usage":
        return Usage.of(map(_plus, astuple(self), astuple(other)))

    def __sub__(self, other: "Usage") -> "Usage":
        return self + other * -1

    def __mul__(self, factor: float) -> "Usage":
        return Usage.of(None if figure is None else figure * factor for figure in astuple(self))

    def __round__(self) -> "Usage":
        return Usage.of(None if figure is None else round(figure) for figure in astuple(self))

    def __bool__(self) -> bool:
        return any(astuple(self))


FIGURES = Usage.__struct_fields__


def to_nano(usd: float | None) -> int | None:
    return None if usd is None else round(usd * NANO)


def _plus(one: float | None, other: float | None) -> float | None:
    return other if one is None else one + (other or 0)
