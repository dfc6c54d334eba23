"""Background reviews that run on the main model."""

from bisect import bisect_right
from collections.abc import Iterator
from operator import attrgetter
from typing import NamedTuple

from ...display import floor, in_words, money, percent, plural
from ...hermes.records import REVIEW_TASK, Bill
from ...ledger.measure import LIST_VALUE
from ...ledger.views import Scope
from ...model import NANO
from ...replay.prices import Charge
from ...replay.reviews import Nudges, Review, reviews_due
from ...replay.spends import review_charge
from ..book import Book, Detector, Draft, Stake, parts_of
from ..cheaper import Alternative, cheaper_than
from ..sheet import Key, Part, Pointer
from ..steps import Steps
from ..tally import Amount, total_of
from ..wording import set_keys

FEWEST, LEAST_SHARE, RARER = 3, 0.02, 3
_RAISED = 20  # an interval from which the owner has already seen to it
_WORTH_ROUTING = 0.5  # of the money
_LEAST_ON_PLAN = 0.1  # of the reviews' value
_LAST_MESSAGES = 24  # that another model is sent in full
REVIEWS: Key = "reviews", ""
# Estimates for the two remedies. They are no part of the session.
_RARER, _ROUTED = ("reviews", "left when rarer"), ("reviews", "prompts for another model")
_UNSEEN: Key = "reviews", "estimated"
_NUDGES = "memory.nudge_interval", "skills.creation_nudge_interval"
_ROUTE = "auxiliary.background_review"


def measure(steps: Steps) -> dict[Key, Part]:
    if not (charged := _on_main_model(steps)):
        return {}
    bills = [bill for bill, _ in charged]
    nano = sum(charge.nano or 0 for _, charge in charged)
    spent, calls = Amount(sum(b.tokens for b in bills), nano), sum(b.calls for b in bills)
    reviews = _unrecorded(steps)
    followed = sorted({review.after for review in reviews if review.after < len(steps.calls)})
    # What the log saw goes before what the intervals would have called for.
    due = followed or _in_window(steps, steps.replayed.due)
    last = steps.calls[due[-1]].message if due else None
    number = len({review.after for review in reviews}) or len(due) or calls
    marks = (Pointer(last, f"{plural(number, 'review')}, the last after this answer"),)
    unseen = Amount(sum(review.bill.tokens for review in reviews if not review.measured))
    return {
        _UNSEEN: Part(unseen, Amount()),
        REVIEWS: Part(spent, spent, number, marks=marks),
        _RARER: Part(spent.times(_left_when_rarer(steps, due)), Amount()),
        _ROUTED: _routed(steps, due, bills),
    }


def _unrecorded(steps: Steps) -> list[Review]:
    return [review for review in steps.replayed.reviews() if steps.window.holds(review.at)]


def _on_main_model(steps: Steps) -> list[tuple[Bill, Charge]]:
    """The reviews in the window, whether Hermes recorded them or not."""
    replay, holds = steps.replay, steps.window.holds
    charged = [(review.bill, review_charge(replay, review.bill)) for review in _unrecorded(steps)]
    charged += [
        (bill, replay.prices.charge(bill))
        for bill in replay.session.side
        if bill.task == REVIEW_TASK and holds(bill.first_seen) and holds(bill.last_seen)
    ]
    models = {leg.bill.model for leg in replay.legs}
    return [(bill, charge) for bill, charge in charged if bill.model in models]


def _in_window(steps: Steps, due: list[tuple[int, bool]]) -> list[int]:
    start, stop = steps.span
    return [k for k, _ in due if start <= k < stop]


def _left_when_rarer(steps: Steps, due: list[int]) -> float:
    """The share of the reviews' prompts that longer intervals would still have sent."""
    replayed, slots = steps.replayed, steps.replay.slots
    if not (sent := sum(slots[k].prompt for k in due)):
        return 1 / RARER
    nudges = Nudges(*[interval * RARER for interval in replayed.context.nudges])
    seldom, _ = reviews_due(steps.replay.session, steps.transcript, nudges, replayed.counters)
    return min(1, sum(slots[k].prompt for k in _in_window(steps, seldom)) / sent)


def _routed(steps: Steps, due: list[int], bills: list[Bill]) -> Part:
    """What another model would be sent as its `amount`, and would write as its `size`."""
    calls = sum(bill.calls for bill in bills)
    # Further calls of one review find its prompt cached, which is about a tenth of the price.
    cold = sum(_routed_prompt(steps, k) for k in due) * (0.9 + 0.1 * calls / (len(due) or 1))
    sent = Amount(cold or sum(bill.prompt for bill in bills))
    return Part(sent, Amount(), size=sum(bill.output for bill in bills))


def _routed_prompt(steps: Steps, k: int) -> float:
    replay, slot = steps.replay, steps.replay.slots[k]
    end = bisect_right(steps.transcript.items, k, key=attrgetter("enter"))
    last = steps.transcript.items[max(0, end - _LAST_MESSAGES) : end]
    size = sum([item.tokens + replay.wide_extra * item.wide for item in last])
    return (slot.overhead + slot.system + slot.unit * size) / (slot.count or 1)


class _Remedy(NamedTuple):
    settings: list[str]
    stakes: list[Stake]
    why: str
    risk: str
    name: str


def report(book: Book) -> Iterator[Draft]:
    stakes = book.stakes(*REVIEWS)
    parts = list(parts_of(stakes))
    number, spent = sum(part.count for part in parts), total_of([part.amount for part in parts])
    whole = total_of([sheet.total for sheet in book.sheets])
    is_small = spent.tokens < LEAST_SHARE * whole.tokens and spent.nano <= LEAST_SHARE * whole.nano
    if number < FEWEST or is_small or _is_seen_to(book):
        return
    if not (remedy := _remedy(book, stakes, spent)):
        return
    is_floor = any(stake.sheet.parts[_UNSEEN].amount.tokens for stake in stakes)
    took = f"{floor(percent(spent.tokens, whole.tokens, True), is_floor)} of the tokens"
    if spent.nano:
        took += f" and {floor(money(spent.nano / NANO, True), is_floor)}"
        if _is_on_plan(stakes):
            took += f" {LIST_VALUE.unit}"
    yield Draft(
        title=f"{number:,} background reviews ran on the main model",
        why="After some turns Hermes sends the whole conversation once more, to update memory and"
        f" skills. That took {in_words(took)}. {remedy.why}",
        stakes=remedy.stakes,
        risk="low",
        risk_note=remedy.risk,
        plan=set_keys(remedy.settings),
        prompt=f"In your config.yaml, set {' and '.join(remedy.settings)}. Change nothing else.",
        settings=remedy.settings,
        remedy=remedy.name,
        watch=Scope(task=REVIEW_TASK, unrecorded=not book.release.records_reviews),
    )


def _remedy(book: Book, stakes: list[Stake], spent: Amount) -> _Remedy | None:
    """A cheaper model if that halves the cost, and otherwise longer intervals."""
    bills = [bill for stake in stakes for bill in stake.sheet.bills]
    main = max(bills, key=lambda bill: bill.tokens, default=Bill(""))
    cheaper = cheaper_than(book, main) if book.release.obeys(f"{_ROUTE}.model") else None
    aside = ""
    if cheaper and spent.nano and not _is_on_plan(stakes):
        saved = 1 - _routed_cost(stakes, cheaper) / spent.nano
        if saved < _WORTH_ROUTING:
            aside = (
                f" {cheaper.name} could not use the cached conversation, so it would not halve the"
                " cost."
            )
        elif _can_route(book, cheaper):
            return _another_model(stakes, cheaper, saved)
    return _longer_intervals(book, stakes, aside)


def _is_on_plan(stakes: list[Stake]) -> bool:
    """Another model could then turn use that is included into use that is paid."""
    included = sum(s.sheet.parts[REVIEWS].amount.nano * s.sheet.included for s in stakes)
    return included > _LEAST_ON_PLAN * sum(s.sheet.parts[REVIEWS].amount.nano for s in stakes)


def _another_model(stakes: list[Stake], model: Alternative, saved: float) -> _Remedy:
    return _Remedy(
        [f"{_ROUTE}.provider={model.provider}", f"{_ROUTE}.model={model.name}"],
        [Stake(stake.sheet, REVIEWS, saved, cheaper=True) for stake in stakes],
        f"The saving is for reviewing on {model.name}, which cannot use the cached conversation.",
        "A smaller model sees less of the conversation, and may save a little less to memory.",
        f"Run background reviews on {model.name}",
    )


def _longer_intervals(book: Book, stakes: list[Stake], aside: str) -> _Remedy | None:
    nudges = zip(_NUDGES, book.context.nudges, strict=True)
    if not (settings := [f"{key}={n * RARER}" for key, n in nudges if 0 < n < _RAISED]):
        return None
    return _Remedy(
        settings,
        [
            Stake(s.sheet, REVIEWS, 1 - s.sheet.parts[_RARER].amount.tokens / part.amount.tokens)
            for s, part in zip(stakes, parts_of(stakes), strict=True)
            if part.amount.tokens
        ],
        f"The saving is for intervals {RARER} times as long.{aside}",
        "The agent learns less from short conversations, unless you ask it to remember.",
        "Review conversations a third as often",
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


DETECTOR = Detector("review", version=3, report=report, measure=measure)
