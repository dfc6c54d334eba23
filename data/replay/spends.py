"""A session's bill by model, task and quarter of an hour. Each spend is the sum of its facts."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from ..clock import BUCKET
from ..hermes.billing import complete_bill
from ..hermes.records import Bill, Session
from ..model import Basis, counters_of
from ..shares import apportion
from . import categories
from .categories import Label
from .facts import Fact, FixedShares, carried_parts, facts_of
from .misfit import Doubt
from .prices import Charge, Prices
from .recorded import unstored_side_calls
from .replay import Leg, Replay, split_bill
from .reviews import Review
from .slots import Slot

_MOST_POINTS = 48  # over which one side task is spread


class Spend(Struct, gc=False):
    """What one model was billed for one task, at one time."""

    bill: Bill
    charge: Charge
    money: list[int]  # of input, cache reads, cache writes and output
    at: float | None
    # Only the sum over this span of time is billed; how it falls within it is an estimate.
    span: tuple[float | None, float | None]
    basis: Basis = Basis.BILLED
    model_guessed: bool = False
    metered: bool = False
    unrecorded: bool = False
    recorded: bool = False  # by the recorder; all else is backfilled
    tool_calls: int = 0
    doubtful: int = 0  # of its prompt tokens, those that may be in the wrong category
    doubt: Doubt | None = None
    facts: list[Fact] = []


def provisional_spends(session: Session, prices: Prices) -> list[Spend]:
    """The counters alone, for the time until the transcript is replayed."""
    spends = []
    for bill in (*session.main, *session.side):
        first, last = bill.first_seen or session.started_at, bill.last_seen or session.last_active
        charge = prices.charge(bill)
        spends.append(Spend(bill, charge, money_of(charge, [bill])[0], last, (first, last)))
    spends[0].tool_calls = session.tool_calls
    return spends


def spends_of(replay: Replay, shares: FixedShares, reviews: Sequence[Review]) -> list[Spend]:
    session = replay.session
    only_side_calls = session.is_pruned and not session.main[0].calls
    spends = [] if only_side_calls else _main_loop(replay, shares)
    for bill in unstored_side_calls(session) if session.recorded else ():
        charge, at = side_charge(replay, complete_bill(bill, session)), bill.last_seen
        spends.append(
            Spend(bill, charge, money_of(charge, [bill])[0], at, (at, at), Basis.MEASURED)
        )
        spends[-1].unrecorded = spends[-1].recorded = True
    for bill in replay.session.side:
        spends += _side_task(replay, bill)
    for review in reviews:
        charge = review_charge(replay, review.bill)
        basis = Basis.MEASURED if review.measured else Basis.ESTIMATED
        money, span = money_of(charge, [review.bill])[0], (review.at, review.at)
        spends.append(Spend(review.bill, charge, money, review.at, span, basis, unrecorded=True))
        spends[-1].recorded = review.recorded
    return spends


def review_charge(replay: Replay, bill: Bill) -> Charge:
    """At the rates that the session paid for the same model, else at that model's price."""
    for leg in replay.legs:
        if leg.bill.model == bill.model and leg.charge.spends:
            return Charge(round(leg.charge.rates.cost(bill)), leg.charge.rates)
    return replay.prices.charge(complete_bill(bill, replay.session))


def side_charge(replay: Replay, bill: Bill) -> Charge:
    """Without a cost, it has the rates that Hermes stored for that model on the same route."""
    # Its cache writes may be of another tier than the main loop's.
    if bill.cost is None and bill.tokens and not bill.cache_write:
        for leg in replay.legs:
            if _route(leg.bill) == _route(bill) and leg.bill.cost and leg.charge.spends:
                return Charge(round(leg.charge.rates.cost(bill)), leg.charge.rates)
    return replay.prices.charge(bill)


def _route(bill: Bill) -> tuple[str, str, str]:
    return bill.provider, bill.address, bill.model


def _main_loop(replay: Replay, shares: FixedShares) -> list[Spend]:
    runs = _runs(replay.slots)
    by_run: dict[int, Spend] = {}
    for number, leg in enumerate(replay.legs):
        own = [index for index, run in enumerate(runs) if run[0].leg == number]
        by_run.update(zip(own, _of_leg(replay, leg, [runs[index] for index in own]), strict=True))
    spends = [by_run[index] for index in range(len(runs))]
    thinking = [replay.unreported_thinking(leg) for leg in replay.legs]
    for spend, run, carried in zip(spends, runs, carried_parts(replay, runs), strict=True):
        spend.tool_calls = sum([len(fact.sizes) for fact, _, _ in carried if fact.label.tool])
        spend.recorded = bool(run[0].parts)
        spend.doubtful = min(spend.bill.prompt, round(sum([slot.doubtful for slot in run])))
        spend.doubt = replay.doubt
        spend.facts = facts_of(run, spend.bill, spend.money, shares, carried, thinking[run[0].leg])
    if not replay.transcript.items:
        spends[0].tool_calls = replay.session.tool_calls
    return spends


def _of_leg(replay: Replay, leg: Leg, runs: list[list[Slot]]) -> Iterator[Spend]:
    """A spend for each run of the leg's calls, as yet without facts."""
    times = [slot.at for slot in leg.slots if slot.at and slot.metered is None]
    if times and not leg.slots[0].stored:
        times.append(replay.session.started_at or times[0])
    span = (min(times), max(times)) if times else (None, None)
    bills = split_bill(leg.bill, runs)
    for run, bill, money in zip(runs, bills, money_of(leg.charge, bills), strict=True):
        at, exact = run[0].at, all(slot.metered for slot in run)
        if not leg.bill.calls and leg.bill.tokens:  # the counter is younger than the session
            bill = replace(bill, calls=sum(slot.stored for slot in run))
        own_span = (at, at) if exact else span
        yield Spend(bill, leg.charge, money, at, own_span, model_guessed=leg.guessed, metered=exact)


def _runs(slots: list[Slot]) -> list[list[Slot]]:
    """Calls in a row on one model in one quarter of an hour, all recorded or none."""

    def kind(slot: Slot) -> object:
        return slot.leg, slot.at and slot.at // BUCKET, not slot.parts

    return [list(run) for _, run in groupby(slots, kind)]


def _side_task(replay: Replay, bill: Bill) -> Iterator[Spend]:
    """The table gives only its first and last time, so its calls follow the main loop's between."""
    session, charge = replay.session, side_charge(replay, bill)
    first = bill.first_seen or bill.last_seen or session.last_active
    last = bill.last_seen or first
    times = [last]
    if first and last and bill.calls > 1 and first // BUCKET != last // BUCKET:
        between = [slot.at for slot in replay.slots if slot.at and first < slot.at < last]
        more = min(bill.calls, _MOST_POINTS) - 2 if between else 0
        times = [
            first,
            *(between[(2 * n + 1) * len(between) // (2 * more)] for n in range(more)),
            last,
        ]
    even = [[Slot(at, 1 / len(times), prompt=2, read=1, output=1)] for at in times]
    parts, label = split_bill(bill, even), Label(categories.SIDE_TASKS, bill.task)
    for at, part, money in zip(times, parts, money_of(charge, parts), strict=True):
        fact = Fact(label, Basis.BILLED, sum(money)).with_counts(counters_of(part))
        yield Spend(part, charge, money, at, (first, last), facts=[fact])


def money_of(charge: Charge, bills: Sequence[Bill]) -> list[list[int]]:
    """The charge, shared out over the four buckets of each bill."""
    sent, read, written, output = charge.rates
    weights: list[float] = []
    for bill in bills:
        weights += bill.input * sent, bill.cache_read * read
        weights += bill.cache_write * written, bill.output * output
    shares = apportion(charge.nano or 0, weights)
    return [shares] if len(bills) == 1 else [shares[at : at + 4] for at in range(0, len(shares), 4)]
