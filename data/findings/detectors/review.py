"""Background reviews that run on the main model."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter

from ...display import money, percent, plural
from ...hermes.records import REVIEW_TASK, Bill
from ...ledger.views import Scope
from ...model import NANO
from ...replay.reviews import Nudges, reviews_due
from ...replay.spends import review_charge
from ..book import Book, Detector, Draft, Stake, parts_of
from ..cheaper import Alternative, cheaper_than
from ..sheet import Key, Part, Pointer
from ..steps import Steps
from ..tally import Amount
from ..wording import set_keys

FEWEST, LEAST_SHARE, RARER = 3, 0.02, 3
_RAISED = 20  # an interval from which the owner has already seen to it
_WORTH_ROUTING = 0.5  # of the money
_LAST_MESSAGES = 24  # that another model is sent in full
REVIEWS: Key = "reviews", ""
# Estimates for the two remedies. They are no part of the session.
_RARER, _ROUTED = ("reviews", "left when rarer"), ("reviews", "prompts for another model")
_NUDGES = "memory.nudge_interval", "skills.creation_nudge_interval"
_ROUTE = "auxiliary.background_review"


def measure(steps: Steps) -> dict[Key, Part]:
    replayed, replay, holds = steps.replayed, steps.replay, steps.window.holds
    reviews = [review for review in replayed.reviews() if holds(review.at)]
    bills = [(review.bill, review_charge(replay, review.bill)) for review in reviews]
    bills += [
        (bill, replay.prices.charge(bill))
        for bill in replay.session.side
        if bill.task == REVIEW_TASK and holds(bill.first_seen) and holds(bill.last_seen)
    ]
    models = [leg.bill.model for leg in replay.legs] if bills else []
    if not (bills := [pair for pair in bills if pair[0].model in models]):
        return {}
    nano = sum([charge.nano or 0 for _, charge in bills if charge.spends])
    spent, calls = Amount(sum([b.tokens for b, _ in bills]), nano), sum([b.calls for b, _ in bills])
    nudges = Nudges(*[interval * RARER for interval in replayed.context.nudges])
    seldom, _ = reviews_due(replay.session, steps.transcript, nudges, replayed.counters)
    start, stop = steps.span
    due, rarer = ([k for k, _ in each if start <= k < stop] for each in (replayed.due, seldom))
    due = due or sorted({review.after for review in reviews})
    contexts = sum(replay.slots[k].prompt for k in due)
    left = min(1, sum(replay.slots[k].prompt for k in rarer) / contexts) if contexts else 1 / RARER
    last = steps.calls[due[-1]].message if due and due[-1] < len(steps.calls) else None
    marks = (Pointer(last, f"{plural(len(due) or calls, 'review')}, the last after this answer"),)
    # Further calls of one review find its prompt cached, which is about a tenth of the price.
    cold = sum(_routed_prompt(steps, k) for k in due) * (0.9 + 0.1 * calls / (len(due) or 1))
    routed = Amount(cold or sum(bill.prompt for bill, _ in bills))
    return {
        REVIEWS: Part(spent, spent, len(due) or calls, marks=marks),
        _RARER: Part(spent.times(left), Amount()),
        _ROUTED: Part(routed, Amount(), size=sum(bill.output for bill, _ in bills)),
    }


def _routed_prompt(steps: Steps, k: int) -> float:
    replay, slot = steps.replay, steps.replay.slots[k]
    end = bisect_right(steps.transcript.items, k, key=attrgetter("enter"))
    last = steps.transcript.items[max(0, end - _LAST_MESSAGES) : end]
    size = sum([item.tokens + replay.wide_extra * item.wide for item in last])
    return (slot.overhead + slot.system + slot.unit * size) / (slot.count or 1)


def report(book: Book) -> Iterator[Draft]:
    stakes = book.stakes(REVIEWS[0]).get(REVIEWS[1], [])
    spent, whole, number = Amount(), Amount(), sum(part.count for part in parts_of(stakes))
    for part in parts_of(stakes):
        spent += part.amount
    for sheet in book.sheets:
        whole += sheet.total
    is_small = spent.tokens < LEAST_SHARE * whole.tokens and spent.nano <= LEAST_SHARE * whole.nano
    if number < FEWEST or is_small or _is_seen_to(book):
        return
    cost = f" and {money(spent.nano / NANO, True)}" * bool(spent.nano)
    why = (
        "After some turns Hermes sends the whole conversation once more, to update memory and"
        f" skills. That took {percent(spent.tokens, whole.tokens, True)} of the tokens{cost}."
    )
    title = f"{number:,} background reviews ran on the main model"
    watch = Scope(task=REVIEW_TASK, unrecorded=not book.release.records_reviews)
    bills = [bill for stake in stakes for bill in stake.sheet.bills]
    main = max(bills, key=lambda bill: bill.tokens, default=Bill(""))
    cheaper = cheaper_than(book, main) if book.release.obeys(f"{_ROUTE}.model") else None
    saved = 1 - _routed_cost(stakes, cheaper) / spent.nano if cheaper and spent.nano else 0
    nudges = zip(_NUDGES, book.context.nudges, strict=True)
    if cheaper and _can_route(book, cheaper) and saved >= _WORTH_ROUTING:
        settings = [f"{_ROUTE}.provider={cheaper.provider}", f"{_ROUTE}.model={cheaper.name}"]
        stakes = [Stake(stake.sheet, REVIEWS, saved, cheaper=True) for stake in stakes]
        why += f" The saving is for reviewing on {cheaper.name}, which has no warm cache."
        risk = "A smaller model sees less of the conversation, and may note a little less."
    elif settings := [f"{key}={n * RARER}" for key, n in nudges if 0 < n < _RAISED]:
        stakes = [
            Stake(s.sheet, REVIEWS, 1 - s.sheet.parts[_RARER].amount.tokens / part.amount.tokens)
            for s, part in zip(stakes, parts_of(stakes), strict=True)
            if part.amount.tokens
        ]
        why += f" The saving is for intervals {RARER} times as long."
        if cheaper and spent.nano and saved < _WORTH_ROUTING:
            why += f" {cheaper.name} has no warm cache, so it would not halve the cost."
        risk = "The agent learns less from short conversations, unless you ask it to remember."
    else:
        return
    yield Draft(
        title=title,
        why=why,
        stakes=stakes,
        risk="low",
        risk_note=risk,
        plan=set_keys(settings),
        prompt=f"In your config.yaml, set {' and '.join(settings)}. Change nothing else.",
        settings=settings,
        watch=watch,
    )


def _is_seen_to(book: Book) -> bool:
    config, obeys = book.config, book.release.obeys
    if obeys(f"{_ROUTE}.enabled") and not config.flag(f"{_ROUTE}.enabled", True):
        return True
    has_provider = config.text(f"{_ROUTE}.provider") not in ("", "auto")
    return obeys(f"{_ROUTE}.model") and has_provider and bool(config.text(f"{_ROUTE}.model"))


def _can_route(book: Book, model: Alternative) -> bool:
    """Hermes needs the provider by name. A second custom endpoint would need its key as well."""
    is_main = model.provider == book.config.text("model.provider")
    return model.provider not in ("", "auto") and (
        is_main or not model.provider.startswith("custom")
    )


def _routed_cost(stakes: list[Stake], model: Alternative) -> float:
    parts = [stake.sheet.parts[_ROUTED] for stake in stakes]
    return sum(p.amount.tokens * model.rates.input + p.size * model.rates.output for p in parts)


DETECTOR = Detector("review", version=1, report=report, measure=measure)
