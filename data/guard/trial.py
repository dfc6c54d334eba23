"""What rules would have stopped, by the plugin's own rule code, and rules worth trying."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from statistics import median

from ..clock import Window
from ..ledger.measure import MONEY, Measure
from ..ledger.views import Row, SessionRef
from ..model import Usage
from .history import PastCall
from .rules import REPEATS, Breach, Meters, Rule, Rules, Who

_FEWEST = 7  # sessions, runs or days, before any is called an outlier
_ROOM = 2  # a proposed cap is this many times the most that ordinary work took
_OUTLIER = 3  # times the median, or times the next one below
_REPEATS = 10  # polling a process takes a few


@dataclass
class Stop:
    """One rule's first stop in one session, with all that the session would then not have spent."""

    breach: Breach
    ref: SessionRef  # the first of its family
    at: float
    stopped_in: SessionRef
    call: int | None  # the first that would not have been made, from 1; None for a review
    usage: Usage = field(default_factory=Usage)
    turns: int = 0  # that the user or the scheduler began in vain after it
    is_measured: bool = True
    title: str | None = None

    @property
    def saved(self) -> Row:
        return _row(self.usage, self.is_measured)


@dataclass(frozen=True)
class Trial:
    rules: tuple[Rule, ...]
    stops: list[Stop]  # in order of time
    bill: Row  # of the calls that the guard sees
    measure: Measure
    is_proposal: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def saved(self) -> Row:
        usage = sum((stop.usage for stop in self.stops), Usage())
        if not self.stops and self.bill.usd is not None:
            usage.nano = 0
        return _row(usage, all(stop.is_measured for stop in self.stops))


def stops_under(rules: Rules, calls: Sequence[PastCall], window: Window) -> list[Stop]:
    """As if the mode were `stop` and nobody had resumed. Earlier calls only fill the meters."""
    meters, stops = Meters({}), dict[tuple[Who, Rule], Stop]()
    ended: dict[Who, Stop] = {}  # the families whose present turn is over
    for call in calls:
        who = call.who
        if call.opens_turn:
            ended.pop(who, None)
        if call.is_attended:
            meters.note_user(call.at)
        stop = ended.get(who)
        if not stop and window.holds(call.at):
            breach = meters.stop(rules, who, call.at, call.repeats)
            if breach and (who, breach.rule) in stops:
                stop = stops[who, breach.rule]
                stop.turns += 1 if call.opens_turn else 0
            elif breach:
                first = SessionRef(who.profile, who.session)
                stop = stops[who, breach.rule] = Stop(
                    breach, first, call.at, call.session, call.number
                )
        if stop:
            ended[who], stop.usage = stop, stop.usage + call.usage
            stop.is_measured = stop.is_measured and call.is_measured
        else:
            meters.add(who, call.at, call.usage.tokens, call.usage.usd or 0)
    return list(stops.values())


def bill_of(calls: Sequence[PastCall], window: Window) -> Row:
    own = [call for call in calls if window.holds(call.at)]
    return _row(sum((call.usage for call in own), Usage()), all(it.is_measured for it in own))


def proposed(calls: Sequence[PastCall], window: Window, measure: Measure) -> Iterator[Rule]:
    """Only those that would have caught something."""
    unit = "usd" if measure is MONEY else "tokens"
    families, days = defaultdict[Who, float](float), defaultdict[date, float](float)
    for call in calls:
        amount = (call.usage.usd or 0) if measure is MONEY else call.usage.tokens
        families[call.who] += amount
        if window.holds(call.at):
            days[date.fromtimestamp(call.at)] += amount
    by_job = defaultdict[tuple[str, str], list[float]](list)
    for who, amount in families.items():
        by_job[(who.profile, who.job) if who.job else ("", "")].append(amount)
    chats = by_job.pop(("", ""), [])
    # A job with few runs has no outliers that could be told, so all of them are ordinary.
    runs = max(map(_ordinary, by_job.values()), default=0)
    caps = {
        "session": (max(_ordinary(chats), runs), chats),
        "run": (runs, [amount for own in by_job.values() for amount in own]),
        "daily": (_ordinary(list(days.values())), list(days.values())),
    }
    for period, (ordinary, amounts) in caps.items():
        if ordinary and (cap := _round_figure(_ROOM * ordinary)) < max(amounts, default=0):
            yield Rule(f"{period}_{unit}", cap)
    if any(call.repeats >= _REPEATS and window.holds(call.at) for call in calls):
        yield Rule(REPEATS, _REPEATS)


def _ordinary(amounts: list[float]) -> float:
    """The most that ordinary work took: all below the outliers, or all but the costliest tenth."""
    ordered = sorted((amount for amount in amounts if amount), reverse=True)
    if len(ordered) < _FEWEST:
        return max(ordered, default=0)
    few = range(1, max(2, len(ordered) // 4) + 1)
    gaps = [count for count in few if ordered[count - 1] > _OUTLIER * ordered[count]]
    outliers = max([1, len(ordered) // 10, *gaps])
    return max(ordered[outliers], _OUTLIER * median(ordered) / _ROOM)


def _round_figure(amount: float) -> float:
    step = 10 ** math.floor(math.log10(amount)) / 2
    return float(f"{math.ceil(amount / step) * step:.2g}")


def _row(usage: Usage, is_measured: bool) -> Row:
    basis = "measured" if is_measured else "estimated"
    return Row.of(usage, name="saved", basis=basis, usd_basis="estimated")
