"""Budgets: each limit against the spend so far, the month's forecast, and unusual days."""

import re
from calendar import monthrange
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from statistics import median
from typing import Literal

from .. import clock
from ..clock import DAY, Window
from ..display import percent
from ..errors import LensError
from ..settings import Settings, ignored_limits
from .ledger import Ledger
from .measure import MONEY, TOKENS, Measure, summed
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
        """Such as `$5.00 a day`."""
        amount = self.measure.spell(self.limit, False)
        if self.measure is TOKENS:
            amount += " tokens"
        return f"{amount} a {'day' if self.period == 'daily' else 'month'}"

    @property
    def used(self) -> str:
        return percent(self.spent, self.limit)


@dataclass(frozen=True)
class UnusualDay:
    row: Row
    times: float  # the median of the days before it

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
        return self.ignored + self.unread if self.limits else self.ignored

    def usual(self, day: UnusualDay) -> float:
        """What a day came to at that time, in `measure`."""
        return self.measure.of(day.row) / day.times


def budget_of(ledger: Ledger, settings: Settings, profile: str | None = None) -> Budget:
    today, unread = clock.today(), ledger.unread(profile)
    days = _days(ledger, profile, today - timedelta(_SHOWN_DAYS + _COMPARED_DAYS), today)
    of_today, month = (
        days.get(today, Row()),
        summed([r for d, r in days.items() if d >= today.replace(day=1)]),
    )
    of_day = min(1, (clock.now() - clock.midnight(today)) / DAY)
    length = monthrange(today.year, today.month)[1]
    of_month = (today.day - 1 + of_day) / length
    # The mean of recent days, from the first one with any use. Today counts as far as it has come.
    since = max(today - timedelta(_FORECAST_DAYS), min(days, default=today))
    recent = summed([row for day, row in days.items() if day >= since])
    span = max(1, (today - since).days + of_day)

    def ahead(measure: Measure, spent: Row, days_left: float) -> float:
        return measure.of(spent) + measure.of(recent) / span * days_left

    periods: dict[Period, tuple[Row, float, float]] = {
        "daily": (of_today, 1 - of_day, of_day),
        "monthly": (month, length * (1 - of_month), of_month),
    }
    limits = [
        Limit(period, measure, limit, spent, ahead(measure, spent, left), elapsed, not unread)
        for period, (spent, left, elapsed) in periods.items()
        for measure in (MONEY, TOKENS)
        if (limit := getattr(settings, setting_of(period, measure)))
    ]
    tokens, usd = (ahead(measure, month, periods["monthly"][1]) for measure in (TOKENS, MONEY))
    forecast = Row(input=round(tokens), usd=usd or None, basis="estimated", usd_basis="estimated")
    measure = MONEY.suited_to(summed(list(days.values())))
    unusual, ignored = _unusual(days, today, measure), ignored_limits(ledger.home)
    return Budget(of_today, month, forecast, limits, unusual, measure, unread, ignored)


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
        before = [n for other, n in spent.items() if 0 < (day - other).days <= _COMPARED_DAYS]
        # Where most days are light, a working day is no news unless it tops nearly all.
        rivals = sum(other >= spent[day] / 1.5 for other in before)
        if len(before) >= _FEWEST_DAYS and rivals <= len(before) / 10:
            found.append(UnusualDay(days[day], spent[day] / median(before)))
    return [day for day in found if day.times >= _UNUSUAL]
