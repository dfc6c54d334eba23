"""What a bill cost: Hermes's figure if plausible, else the user's price, else the list price."""

from collections.abc import Mapping
from datetime import UTC, datetime, time
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from msgspec import Struct

from .. import clock
from ..hermes.records import Bill
from ..hermes.values import DEAREST_CALL, DEAREST_TOKEN
from ..model import COUNTERS, NANO, Counters, Usage, counters_of
from ..settings import Price

_PER_MILLION = NANO / 1e6
# A stored cost this many times the price, and not just cents above it, is a slip of units.
_ABSURD_FACTOR, _ABSURD_MARGIN = 50, 0.05 * NANO


class Rates(NamedTuple):
    """Nano-dollars per token."""

    input: float
    cache_read: float
    cache_write: float
    output: float

    @classmethod
    def of(cls, price: Price) -> "Rates":
        cached = (price.input if r is None else r for r in (price.cache_read, price.cache_write))
        return cls(*(rate * _PER_MILLION for rate in (price.input, *cached, price.output)))

    def cost(self, bill: Counters) -> float:
        return (
            self.input * bill.input
            + self.cache_read * bill.cache_read
            + self.cache_write * bill.cache_write
            + self.output * bill.output
        )

    def times(self, factor: float) -> "Rates":
        return Rates(*[rate * factor for rate in self])


# Splits a stored cost over the buckets when the model's own rates are unknown.
USUAL_RATIOS = Rates(1, 0.1, 1.25, 5)
FREE = Rates(0, 0, 0, 0)


class Pricing(IntEnum):
    BILLED = 0
    STORED = 1
    ESTIMATED = 2


class Charge(Struct, gc=False):
    """`rates` give `nano` when applied to the bill. For a subscription, `nano` is list value."""

    nano: int | None
    rates: Rates
    pricing: Pricing = Pricing.ESTIMATED
    included: bool = False
    absurd_usd: float | None = None

    @property
    def spends(self) -> bool:
        return self.nano is not None and not self.included

    def book(self, part: Counters, nano: int) -> Usage:
        """A part of the bill and its share of this charge: spent, included or unpriced."""
        usage = Usage(**dict(zip(COUNTERS, counters_of(part), strict=True)))
        if self.spends:
            usage.nano = nano
        elif self.included:
            usage.included_tokens = part.tokens
            usage.included_nano = None if self.nano is None else nano
        else:
            usage.unpriced_tokens = part.tokens
        return usage


class Prices:
    """`listed` remembers list prices by "provider model": looking one up costs a slow import."""

    def __init__(
        self,
        own: Mapping[str, Price],
        listed: dict[str, Rates | None] | None = None,
        look_up: bool = True,
    ) -> None:
        self._own = {name.strip().lower(): Rates.of(price) for name, price in own.items()}
        self.listed = {} if listed is None else listed
        self._look_up = look_up

    def rates(self, model: str, provider: str = "") -> Rates | None:
        if self._own:
            name = model.lower()
            if own := self._own.get(name) or self._own.get(name.rpartition("/")[2]):
                return own
        key = f"{provider} {model}"
        if key not in self.listed and self._look_up:
            self.listed[key] = list_rates(model, provider)
        return self.listed.get(key)

    def charge(self, bill: Bill) -> Charge:
        rates = self.rates(bill.model, bill.provider)
        priced = rates.cost(bill) if rates else 0
        absurd = None
        if bill.cost is not None:
            nano = bill.cost * NANO
            if bill.cost > bill.tokens * DEAREST_TOKEN + DEAREST_CALL or (
                priced and nano > priced * _ABSURD_FACTOR + _ABSURD_MARGIN
            ):
                absurd = bill.cost
            else:
                ratios = rates if rates and priced else USUAL_RATIOS
                pricing = Pricing.BILLED if bill.invoiced else Pricing.STORED
                return Charge(
                    round(nano),
                    ratios.times(nano / (ratios.cost(bill) or 1)),
                    Pricing.ESTIMATED if bill.partly_priced else pricing,
                )
        if rates is None or not bill.tokens:
            return Charge(None, FREE, included=bill.included, absurd_usd=absurd)
        return Charge(round(priced), rates, included=bill.included, absurd_usd=absurd)


def list_entry(model: str, provider: str = "") -> Any:
    """The model's entry in the price list that ships with genai-prices, or None."""
    import genai_prices

    # `vendor/model` is OpenRouter's spelling. Without a provider a name finds its vendor.
    attempts = [(model, provider)] if provider else []
    attempts += [(model, "openrouter")] if "/" in model else []
    # Some prices depend on the hour. Noon keeps them the same all day.
    noon = datetime.combine(clock.today(), time(12), UTC)
    for name, seller in (*attempts, (model.rpartition("/")[2], "")):
        try:
            return genai_prices.calc_price(
                genai_prices.Usage(), name, provider_id=seller or None, genai_request_timestamp=noon
            )
        except (LookupError, ValueError):
            continue
    return None


@cache
def list_window(model: str, provider: str = "") -> int | None:
    entry = list_entry(model, provider)
    return entry.model.context_window if entry else None


def list_rates(model: str, provider: str = "") -> Rates | None:
    entry = list_entry(model, provider)
    if entry is None:
        return None
    # The counters do not tell which calls passed a tier, so the base tier stands for all.
    found = (
        getattr(entry.model_price, f"{bucket}_mtok", None)
        for bucket in ("input", "output", "cache_read", "cache_write")
    )
    sent, written, *cached = (None if r is None else float(getattr(r, "base", r)) for r in found)
    return None if sent is None else Rates.of(Price(sent, written or 0, *cached))
