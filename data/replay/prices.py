"""What a bill cost: Hermes's figure if plausible, else the user's price, else the list price."""

from collections.abc import Mapping
from enum import IntEnum
from functools import lru_cache
from math import isclose
from typing import NamedTuple

from msgspec import Struct

from .. import clock
from ..hermes.billing import has_hour_cache
from ..hermes.model_names import ByModel
from ..hermes.providers import payment_of, route_key, seller_of
from ..hermes.records import Bill, Payment
from ..hermes.values import DEAREST_CALL, DEAREST_TOKEN
from ..model import NANO, Counters, Usage
from ..settings import Price
from .price_lists import PriceLists, listing_key, price_at

_PER_MILLION = NANO / 1e6
# A stored cost this many times the price, and not just cents above it, is a slip of units.
_ABSURD_FACTOR, _ABSURD_MARGIN = 50, 0.05 * NANO
# Batch and off-peak prices, and lists that disagree, stay above this share of the list price.
_DEEPEST_DISCOUNT = 0.3
# Times the input price: Anthropic's cache write for five minutes, and for an hour.
BRIEF_WRITE, HOUR_WRITE = 1.25, 2.0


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
USUAL_RATIOS = Rates(1, 0.1, BRIEF_WRITE, 5)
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
        usage = Usage.counting(part)
        if self.spends:
            usage.nano = nano
        elif self.included:
            usage.included_tokens = part.tokens
            usage.included_nano = None if self.nano is None else nano
        else:
            usage.unpriced_tokens = part.tokens
        return usage


class Prices:
    """`listed` holds today's list prices by "provider model", ahead of those in `lists`.

    Without `look_up`, no list is read for a model that `lists` does not know yet. `routes` is the
    user's word on how a provider, host or model is paid.
    """

    def __init__(
        self,
        own: Mapping[str, Price],
        listed: dict[str, Rates | None] | None = None,
        look_up: bool = True,
        lists: PriceLists | None = None,
        routes: Mapping[str, Payment] | None = None,
    ) -> None:
        self._own = {name.strip().lower(): price for name, price in own.items()}
        self._own_by_model = ByModel(self._own.items())
        self._routes = {route_key(name): payment for name, payment in (routes or {}).items()}
        self.listed = {} if listed is None else listed
        self.lists = lists or PriceLists()
        self._look_up = look_up

    def rates(
        self, model: str, provider: str = "", address: str = "", at: float | None = None
    ) -> Rates | None:
        """The user's price, else the list price of that moment or of today."""
        if self._own and (own := self._own_price(model) or self._own_by_model.get(model)):
            return _rates_of(own)
        if (name := f"{provider} {model}") in self.listed:
            return self.listed[name]
        key = listing_key(model, seller_of(provider, address))
        if key not in self.lists.known and not self._look_up:
            return None
        price = price_at(self.lists.listing(key).history, clock.now() if at is None else at)
        return _rates_of(price) if price else None

    def payment(self, bill: Bill) -> Payment:
        return payment_of(bill, self._routes, bool(self._own and self._own_price(bill.model)))

    def rates_for(self, bill: Bill) -> Rates | None:
        """The price of the bill's tokens on its route and its day, whatever Hermes stored."""
        if self.payment(bill) in ("local", "free"):
            return FREE
        return self.rates(bill.model, bill.provider, bill.address, bill.priced_at)

    def charge(self, bill: Bill) -> Charge:
        payment = self.payment(bill)
        if payment in ("local", "free"):
            return Charge(0 if bill.tokens else None, FREE, Pricing.STORED)
        rates = self.rates(bill.model, bill.provider, bill.address, bill.priced_at)
        if bill.cost is None:
            charge = _at_price(bill, rates)
        elif _is_absurd(bill, bill.cost, rates):
            charge = _at_price(bill, rates)
            charge.absurd_usd = bill.cost
        elif rates and _is_partial(bill, bill.cost, rates):
            charge = _at_price(bill, rates)
        else:
            charge = _as_stored(bill, bill.cost, rates)
        charge.included = payment == "plan"
        return charge

    def _own_price(self, model: str) -> Price | None:
        name = model.lower()
        return self._own.get(name) or self._own.get(name.rpartition("/")[2])


_rates_of = lru_cache(256)(Rates.of)


def _at_price(bill: Bill, rates: Rates | None) -> Charge:
    if rates is None or not bill.tokens:
        return Charge(None, FREE)
    if has_hour_cache(bill):
        rates = rates._replace(cache_write=max(rates.cache_write, HOUR_WRITE * rates.input))
    return Charge(round(rates.cost(bill)), rates)


def _is_absurd(bill: Bill, usd: float, rates: Rates | None) -> bool:
    if usd > bill.tokens * DEAREST_TOKEN + DEAREST_CALL:
        return True
    priced = rates.cost(bill) if rates else 0
    return bool(priced) and usd * NANO > priced * _ABSURD_FACTOR + _ABSURD_MARGIN


def _is_partial(bill: Bill, usd: float, rates: Rates) -> bool:
    """Whether Hermes priced only some of the calls, or none."""
    if bill.invoiced or bill.included:
        return False
    # A list may lack the price of a cache read that Hermes knew.
    least = rates._replace(cache_read=min(rates.cache_read, USUAL_RATIOS.cache_read * rates.input))
    if bill.partly_priced or not usd:
        return usd * NANO < least.cost(bill)
    return bill.calls != 1 and usd * NANO < _DEEPEST_DISCOUNT * least.cost(bill)


def _as_stored(bill: Bill, usd: float, rates: Rates | None) -> Charge:
    nano = usd * NANO
    ratios = rates if rates and rates.cost(bill) else USUAL_RATIOS
    pricing = Pricing.BILLED if bill.invoiced else Pricing.STORED
    if bill.partly_priced:
        pricing = Pricing.ESTIMATED
    if has_hour_cache(bill):
        brief = ratios._replace(cache_write=BRIEF_WRITE * ratios.input)
        ratios = ratios._replace(cache_write=HOUR_WRITE * ratios.input)
        # Hermes prices every write as a brief one. An invoice has the premium already.
        if not bill.invoiced and not isclose(nano, ratios.cost(bill), rel_tol=1e-4):
            nano *= ratios.cost(bill) / (brief.cost(bill) or 1)
            pricing = Pricing.ESTIMATED
    return Charge(round(nano), ratios.times(nano / (ratios.cost(bill) or 1)), pricing)
