"""A provider's cache that is seldom hit, or that keeps being lost."""

from collections.abc import Iterator

from ...clock import HOUR
from ...display import count, duration, percent, plural
from ...hermes.billing import cache_ttl_of, has_hour_cache, takes_cache_ttl
from ...hermes.records import Bill
from ...ledger.views import Scope
from ...replay.cache import SHORTEST_TTL
from ...replay.prices import HOUR_WRITE
from ..book import Book, Detector, Draft, Stake, parts_of
from ..sheet import Key, Part, Pointer
from ..steps import Steps
from ..tally import Amount
from ..wording import in_sessions, set_keys

FEWEST_CALLS, LOW_RATE, FAIR_RATE, FEWEST_LOSSES = 30, 0.3, 0.8, 3
_LEAST_PROMPT = 2_048  # providers cache nothing much smaller
_TTL = "prompt_caching.cache_ttl"
# These measure prices only. `amount` is what could have been cached and what that would save;
# `alone` is the part of it that was missed.
_SOON, _PAUSED, _BROKEN = "cacheable", "cache lapsed", "cache broken"
_LONG_CACHE: Key = "price of the long cache", ""


def measure(steps: Steps) -> dict[Key, Part]:
    parts: dict[Key, Part] = {}
    for number, leg in enumerate(steps.replay.legs):
        bill = leg.bill
        # With a guessed ratio of prices, nothing says that this model has a cache at all.
        is_paid = leg.charge.spends and leg.charge.nano
        if is_paid and (bill.cache_read or steps.replay.prices.rates_for(bill)):
            _measure_misses(parts, steps, number)
            if _could_last_longer(bill, steps):
                dearer = parts.setdefault(_LONG_CACHE, Part(Amount(), Amount()))
                dearer.amount.nano += _price_of_long_cache(steps, number)
    return parts


def _could_last_longer(bill: Bill, steps: Steps) -> bool:
    """Whether its cache lasted five minutes, and the setting would have made that an hour."""
    if not bill.cache_write or has_hour_cache(bill):
        return False
    return takes_cache_ttl(bill) and cache_ttl_of(steps.replay.session, "1h") == "1h"


def _measure_misses(parts: dict[Key, Part], steps: Steps, number: int) -> None:
    """Of the calls of one leg that could have found the prompt of the call before in the cache."""
    leg, slots, calls = steps.replay.legs[number], steps.replay.slots, steps.calls
    start, stop = steps.span
    rates = leg.charge.rates
    gain = leg.fresh_rate - rates.cache_read
    soon, soon_could, soon_missed = 0, 0.0, 0.0
    for k in range(max(1, start), min(stop, len(calls))):
        slot, before = slots[k], slots[k - 1]
        could = slot.prompt - slot.new * slot.unit
        if not slot.leg == before.leg == number or could < _LEAST_PROMPT or calls[k].compacted:
            continue
        gap, missed = (slot.at or 0) - (before.at or 0), could - slot.read
        is_lost = missed > could / 2
        if gap <= SHORTEST_TTL:
            soon += 1
            soon_could += could
            soon_missed += max(0.0, missed)
            if is_lost and slot.metered is not None and before.read:
                _note(parts, _BROKEN, Amount(missed, missed * gain), steps, k)
        elif is_lost and gap <= HOUR and _could_last_longer(leg.bill, steps):
            saved = missed * (HOUR_WRITE * rates.input - rates.cache_read)
            _note(parts, _PAUSED, Amount(missed, saved), steps, k, gap)
    if soon and gain > 0:
        per_token = Amount(1, gain)
        parts[_SOON, leg.bill.model] = Part(
            per_token.times(soon_could), per_token.times(soon_missed), soon
        )


def _price_of_long_cache(steps: Steps, number: int) -> float:
    """How much more the cache writes of one leg would have cost."""
    leg, (start, stop) = steps.replay.legs[number], steps.span
    bill, rates = leg.bill, leg.charge.rates
    fresh = sum([s.prompt - s.read for s in steps.replay.slots[start:stop] if s.leg == number])
    written = fresh * bill.cache_write / (bill.input + bill.cache_write)
    return written * max(0, HOUR_WRITE * rates.input - rates.cache_write)


def _note(
    parts: dict[Key, Part], kind: str, lost: Amount, steps: Steps, k: int, idle: float = 0
) -> None:
    part = parts.setdefault((kind, ""), Part(Amount(), Amount()))
    part.count += 1
    part.alone += lost
    if lost.tokens > part.size:
        when = f"after {duration(idle)} idle" if idle else "with no pause"
        note = f"call {k + 1} sent {count(lost.tokens, True)} tokens anew {when}"
        part.size, part.marks = round(lost.tokens), (Pointer(steps.calls[k].message, note),)


def report(book: Book) -> Iterator[Draft]:
    cold = [draft for model in sorted(book.subjects(_SOON)) for draft in _cold(book, model)]
    yield from cold or _broken(book)
    yield from _paused(book)


def _discount(stakes: list[Stake], share: float, note: str = "") -> list[Stake]:
    """Each session is cheaper by that share of what it paid for missing the cache."""
    return [
        Stake(
            stake.sheet,
            share=min(1, part.alone.nano * share / (stake.sheet.total.nano or 1)),
            cheaper=True,
            note=stake.marks[0].note if stake.marks else note,
            message=stake.marks[0].message if stake.marks else None,
        )
        for stake, part in zip(stakes, parts_of(stakes), strict=True)
    ]


def _cold(book: Book, model: str) -> Iterator[Draft]:
    stakes = book.stakes(_SOON, model)
    parts = list(parts_of(stakes))
    could, missed = sum(p.amount.tokens for p in parts), sum(p.alone.tokens for p in parts)
    calls = sum(part.count for part in parts)
    if calls >= FEWEST_CALLS and 1 - missed / could < LOW_RATE:
        yield Draft(
            subject=model,
            title=f"{model} reads {percent(could - missed, could)} of its prompts from the cache",
            why=f"{calls:,} calls came within minutes of the one before and repeated its prompt,"
            f" yet paid the full price for it. The saving is for a hit rate of {FAIR_RATE:.0%}.",
            stakes=_discount(stakes, 1 - (1 - FAIR_RATE) * could / missed, "was hardly cached"),
            risk="none",
            risk_note="The model sees the same prompt.",
            plan=[
                "Check that your provider or proxy caches this model, and use one route that does.",
                "Look for a plugin or hook that changes the start of the prompt on each call.",
            ],
            prompt=f"My calls to {model} hardly hit the provider's prompt cache. Find out whether"
            " this route supports caching and whether anything changes the start of the prompt"
            " between calls. Report before you change anything.",
            watch=Scope(model=model),
        )


def _broken(book: Book) -> Iterator[Draft]:
    stakes = book.stakes(_BROKEN)
    if (losses := sum(part.count for part in parts_of(stakes))) >= FEWEST_LOSSES:
        yield Draft(
            subject=_BROKEN,
            title=f"The cache was lost {losses:,} times in mid-conversation",
            why=f"{in_sessions(book, stakes)} a call paid the uncached price for its prompt, with"
            " no pause, model switch or compaction before it. The start of the prompt or the"
            " route had changed.",
            stakes=_discount(stakes, 1),
            risk="none",
            risk_note="The model sees the same conversation.",
            plan=[
                "Change tools, MCP servers and plugins between conversations, not during one.",
                "If a router picks among providers, pin one.",
            ],
            prompt="My prompt cache keeps being lost in mid-conversation. Find out whether a"
            " plugin, an MCP server or routing causes that. Report before you change anything.",
        )


def _paused(book: Book) -> Iterator[Draft]:
    stakes = book.stakes(_PAUSED)
    losses = sum(part.count for part in parts_of(stakes))
    if losses < FEWEST_LOSSES or book.config.text(_TTL).lower() == "1h":
        return
    gained = sum(part.alone.nano for part in parts_of(stakes))
    price = sum(part.amount.nano for part in parts_of(book.stakes(*_LONG_CACHE)))
    if gained > 1.25 * price:
        yield Draft(
            subject=_PAUSED,
            title=f"The cache expired in {plural(losses, 'pause')} of under an hour",
            why=f"{in_sessions(book, stakes)} you came back after more than five minutes, and the"
            " whole prompt was written again. A one-hour cache costs more to write; the"
            " saving is what remains after that.",
            stakes=_discount(stakes, 1 - price / gained),
            risk="none",
            risk_note="It costs more if your pauses become rarer.",
            plan=set_keys([f"{_TTL}=1h"]),
            prompt=f"In your config.yaml, set {_TTL} to 1h. Change nothing else.",
            settings=[f"{_TTL}=1h"],
            remedy="Keep prompts cached for an hour",
        )


DETECTOR = Detector("cache", version=1, report=report, measure=measure)
