"""Budgets: each limit against the spend so far, the month's forecast, and unusual days."""

import re
from calendar import monthrange
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from statistics import median
from typing import Literal

from .. import clock
from ..clock import DAY, Window
from ..display import percent
from ..errors import LensError
from ..hermes.copies import counted_under
from ..settings import ProfileLimits, Settings, ignored_limits
from .ledger import Ledger
from .measure import LIST_VALUE, MONEY, TOKENS, Measure, summed
from .views import Row, Scope

Period = Literal["daily", "monthly"]

_FORECAST_DAYS, _COMPARED_DAYS, _SHOWN_DAYS = 14, 28, 30
# An unusual day costs this many times the median of the days before it, of which it takes some.
_UNUSUAL, _FEWEST_DAYS = 3, 5
_AMOUNT = re.compile(
    r"(\$)? ?(\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+) ?([kmb])? ?(\$|usd|dollars?|tokens?)?"
)
_SUFFIXES = {None: 1, "k": 10**3, "m": 10**6, "b": 10**9}


@dataclass(frozen=True)
class Limit:
    period: Period
    measure: Measure
    limit: float
    row: Row  # the spend so far
    forecast: float  # for the end of the period
    elapsed: float  # the share of the period that has passed
    is_whole: bool = True  # false where a store could not be read, so that more may be spent
    profile: str | None = None  # the one that it binds; None for whatever is looked at

    @property
    def spent(self) -> float:
        return self.measure.of(self.row)

    @property
    def shown(self) -> str:
        return self.measure.spell(self.spent, self.measure.estimated(self.row))

    @property
    def is_over(self) -> bool:
        return self.spent > self.limit

    @property
    def state(self) -> str:
        if self.is_over:
            return "over"
        if not self.is_whole:
            return "unknown"
        return "heading over" if self.forecast > self.limit else "on pace"

    @property
    def name(self) -> str:
        """Such as `$5.00 a day`, or `$5.00 a day for work`."""
        amount = self.measure.spell(self.limit, False)
        if self.measure is TOKENS:
            amount += " tokens"
        name = f"{amount} a {'day' if self.period == 'daily' else 'month'}"
        return f"{name} for {self.profile}" if self.profile else name

    @property
    def used(self) -> str:
        return percent(self.spent, self.limit)


@dataclass(frozen=True)
class UnusualDay:
    row: Row
    times: float  # the median of the days before it
    usual_day: str = ""  # the one among those that is nearest to their median

    @property
    def name(self) -> str:
        return f"{date.fromisoformat(self.row.name):%b %d}"


@dataclass(frozen=True)
class Budget:
    """The rows include the reviews that state.db lacks, since the provider bills them."""

    today: Row
    month: Row
    forecast: Row  # for the whole calendar month; its tokens stand in `input`
    limits: list[Limit]
    unusual: list[UnusualDay]  # the latest first
    measure: Measure
    unread: list[str] = field(default_factory=list)  # why the rows may be too low
    ignored: list[str] = field(default_factory=list)  # why a limit may be missing

    @property
    def over(self) -> list[Limit]:
        return [limit for limit in self.limits if limit.is_over]

    @property
    def doubts(self) -> list[str]:
        """Why it cannot be said that every limit is kept."""
        if all(limit.is_whole for limit in self.limits):
            return self.ignored
        return list(dict.fromkeys(self.ignored + self.unread))

    def usual(self, day: UnusualDay) -> float:
        """What a day came to at that time, in `measure`."""
        return self.measure.of(day.row) / day.times


class _Pace:
    """The recent days of one profile, or of all, and where they lead."""

    def __init__(self, ledger: Ledger, profile: str | None) -> None:
        today = clock.today()
        self.unread = ledger.unread(profile)
        first = today - timedelta(_SHOWN_DAYS + _COMPARED_DAYS)
        self.days = days = _days(ledger, counted_under(ledger.home.profiles, profile), first, today)
        self.spent: dict[Period, Row] = {
            "daily": days.get(today, Row()),
            "monthly": summed([row for day, row in days.items() if day >= today.replace(day=1)]),
        }
        of_day = min(1, (clock.now() - clock.midnight(today)) / DAY)
        length = monthrange(today.year, today.month)[1]
        of_month = (today.day - 1 + of_day) / length
        self._elapsed = {"daily": of_day, "monthly": of_month}
        self._days_left = {"daily": 1 - of_day, "monthly": length * (1 - of_month)}
        # Recent days begin with the first one with any use. Today counts as far as it has come.
        since = max(today - timedelta(_FORECAST_DAYS), min(days, default=today))
        self._recent = summed([row for day, row in days.items() if day >= since])
        self._span = max(1, (today - since).days + of_day)

    def forecast(self, period: Period, measure: Measure) -> float:
        a_day = measure.of(self._recent) / self._span
        return measure.of(self.spent[period]) + a_day * self._days_left[period]

    def against(self, amounts: Settings | ProfileLimits, owner: str | None) -> Iterator[Limit]:
        for period, spent in self.spent.items():
            for measure in (MONEY, TOKENS):
                if amount := getattr(amounts, setting_of(period, measure)):
                    ahead, elapsed = self.forecast(period, measure), self._elapsed[period]
                    yield Limit(
                        period, measure, amount, spent, ahead, elapsed, not self.unread, owner
                    )


def budget_of(ledger: Ledger, settings: Settings, profile: str | None = None) -> Budget:
    """The general limits, and then the own limits of each profile in view."""
    pace = _Pace(ledger, profile)
    limits = list(pace.against(settings, None))
    for each in ledger.home.select(profile):
        if own := settings.profile_limits.get(each.own_name):
            its_pace = pace if profile == each.name else _Pace(ledger, each.name)
            limits += its_pace.against(own, each.name)
    tokens, usd = (pace.forecast("monthly", measure) for measure in (TOKENS, MONEY))
    forecast = Row(input=round(tokens), usd=usd or None, basis="estimated", usd_basis="estimated")
    if any(day.included_usd for day in pace.days.values()):
        forecast.included_usd = (pace.forecast("monthly", LIST_VALUE) - usd) or None
    since = clock.midnight(min(pace.days, default=clock.today()))
    measure = ledger.measure(Scope(Window(since), counted_under(ledger.home.profiles, profile)))
    unusual, ignored = _unusual(pace.days, clock.today(), measure), ignored_limits(ledger.home)
    if ledger.home.is_several and settings.profile_limits and pace.unread:
        ignored += pace.unread  # a profile that has a limit may be in a home that was not read
    today, month = pace.spent["daily"], pace.spent["monthly"]
    return Budget(today, month, forecast, limits, unusual, measure, pace.unread, ignored)


def window_so_far(period: Period) -> Window:
    """Today, or this calendar month up to the end of today."""
    today = clock.today()
    first = today if period == "daily" else today.replace(day=1)
    return Window(clock.midnight(first), Window.of_day(today).until)


def setting_of(period: str, measure: Measure) -> str:
    return f"{period}_{'usd' if measure is MONEY else 'tokens'}"


def read_amount(text: str) -> tuple[Measure, float]:
    """`5`, `$5` and `2k usd` are money; `20M` and `500000 tokens` are tokens."""
    found = _AMOUNT.fullmatch(" ".join(text.lower().split())[:99])
    sign, digits, suffix, unit = found.groups() if found else (None, "0", None, None)
    in_tokens = (unit or "").startswith("token") or bool(suffix and not (sign or unit))
    amount = float(digits.replace(",", "")) * _SUFFIXES[suffix] if digits else 0
    if not (1 if in_tokens else 0.01) <= amount <= 10**12 or (in_tokens and sign):
        raise LensError(
            f"{text!r} is not a limit. Write 5 or 12.50 for dollars, or 20M for tokens."
        )
    return (TOKENS, round(amount)) if in_tokens else (MONEY, amount)


def _days(ledger: Ledger, profile: str | None, first: date, last: date) -> dict[date, Row]:
    scope = Scope(Window(clock.midnight(first), Window.of_day(last).until), profile)
    parts: dict[str, list[Row]] = {}
    for row in ledger.group(scope, "day") + ledger.group(replace(scope, unrecorded=True), "day"):
        parts.setdefault(row.name, []).append(row)
    return {date.fromisoformat(n): replace(summed(rows), name=n) for n, rows in parts.items()}


def _unusual(days: dict[date, Row], today: date, measure: Measure) -> list[UnusualDay]:
    """Idle days are no measure of a working one, so only days with use are compared."""
    spent = {day: measure.of(row) for day, row in days.items() if measure.of(row)}
    found = []
    for day in sorted((day for day in spent if (today - day).days < _SHOWN_DAYS), reverse=True):
        earlier = [other for other in spent if 0 < (day - other).days <= _COMPARED_DAYS]
        before = [spent[other] for other in earlier]
        # Where most days are light, a working day is no news unless it tops nearly all.
        rivals = sum(other >= spent[day] / 1.5 for other in before)
        if len(before) >= _FEWEST_DAYS and rivals <= len(before) / 10:
            usual = sorted(earlier, key=spent.__getitem__)[len(earlier) // 2]
            found.append(UnusualDay(days[day], spent[day] / median(before), usual.isoformat()))
    return [day for day in found if day.times >= _UNUSUAL]
