"""A cheaper model that this user can reach."""

from typing import NamedTuple

from ..hermes.records import Bill
from ..replay.prices import FREE, Rates
from .book import Book

_DEAR = 2_000  # nano-dollars an input token: $2 a million
_MOST_OF_PRICE = 0.4
_TYPICAL = Bill("", input=20_000, cache_read=60_000, output=1_000)
# For a home that has used nothing cheaper: the small model of the same maker, by provider.
_SIBLINGS = {
    ("anthropic", "claude"): "claude-haiku-4-5",
    ("openrouter", "claude"): "anthropic/claude-haiku-4.5",
    ("openrouter", "gpt"): "openai/gpt-5.4-mini",
    ("openai", "gpt"): "gpt-5.4-mini",
}


class Alternative(NamedTuple):
    name: str
    provider: str
    rates: Rates
    proven: bool  # this profile uses it already


def is_dear(book: Book, bill: Bill) -> bool:
    rates = book.prices.rates_for(bill)
    return rates is not None and rates.input >= _DEAR


def cheaper_than(book: Book, bill: Bill) -> Alternative | None:
    """The most used of the far cheaper models. One that a job's last error names is left out."""
    dear = book.prices.rates_for(bill)
    if dear is None or dear == FREE:
        return None
    errors = " ".join(job.last_error or "" for job in book.jobs.values())
    siblings = [
        name
        for (provider, family), name in _SIBLINGS.items()
        if provider == bill.provider and family in bill.model.lower()
    ]
    for name in [*book.models, *siblings]:
        provider = book.models.get(name) or bill.provider
        rates = book.prices.rates(name, provider) if name not in errors else None
        if rates and rates.cost(_TYPICAL) <= _MOST_OF_PRICE * dear.cost(_TYPICAL):
            return Alternative(name, provider, rates, name in book.models)
    return None
