"""What a call's tokens cost on another model, or cached for another time."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec.structs import replace

from ..hermes.records import Bill
from ..model import Counters, Usage
from ..replay.prices import BRIEF_WRITE, HOUR_WRITE, Charge, Prices, Rates
from ..replay.scale import Scale
from .policies import Routing

TTL_SECONDS = {"5m": 300, "1h": 3600}


class Tariff(NamedTuple):
    rates: Rates
    priced: bool
    included: bool
    written: float  # the share of uncached prompt tokens that are billed as cache writes
    thought: float  # the share of the output that is reasoning
    stretch: float = 1  # its tokens for one of the model that really ran

    @classmethod
    def of(cls, bill: Bill, charge: Charge) -> "Tariff":
        written = bill.cache_write / ((bill.input + bill.cache_write) or 1)
        thought = bill.reasoning / (bill.output or 1)
        return cls(charge.rates, charge.nano is not None, charge.included, written, thought)

    def usage(self, calls: float, prompt: float, read: float, output: float) -> Usage:
        """In fractions of tokens and of nano-dollars."""
        fresh, read, output = (n * self.stretch for n in (prompt - read, read, output))
        written = fresh * self.written
        counts: dict[str, Any] = {
            "calls": calls,
            "input": fresh - written,
            "cache_read": read,
            "cache_write": written,
            "output": output,
            "reasoning": output * self.thought,
        }
        counters = Counters(**counts)
        nano: Any = self.rates.cost(counters)
        charge = Charge(nano if self.priced else None, self.rates, included=self.included)
        return charge.book(counters, nano)


class Market(NamedTuple):
    """What is known of each model."""

    prices: Prices
    scales: Mapping[str, Scale]

    def moved(self, tariff: Tariff, bill: Bill, model: str) -> Tariff:
        """Where either model has no price, the money stays as it was."""
        if model in ("", bill.model):
            return tariff
        old, new = (self.scales.get(name, Scale()) for name in (bill.model, model))
        if self.prices.payment(bill) == "local":  # the same machine may run the other model too
            rates = self.prices.rates_for(replace(bill, model=model))
        else:
            rates = self.prices.rates(model, bill.provider, bill.address)
        if not (rates and tariff.priced):
            return tariff
        stretch = new.plain / old.plain if old.fitted and new.fitted else 1
        charges_writes = rates.cache_write > rates.input and bill.cache_read > 0
        written = (tariff.written or 1) if charges_writes else 0
        return tariff._replace(rates=rates, written=written, stretch=stretch)


def model_for(ran_on: str, routing: Routing, now: Routing) -> str:
    """A session that ran on another model than its setting names had it chosen by hand."""
    if routing.own != now.own:
        return routing.own or routing.default
    if not now.own and ran_on == now.default:
        return routing.default
    return ran_on


def with_ttl(tariff: Tariff, ttl: str) -> Tariff:
    """It may have that tier's price already."""
    rates = tariff.rates
    if ttl == "1h":
        write = max(rates.cache_write, HOUR_WRITE * rates.input)
    else:
        write = min(rates.cache_write, BRIEF_WRITE * rates.input)
    return tariff._replace(rates=rates._replace(cache_write=write))
