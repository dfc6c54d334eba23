"""A subscription's use in rolling windows. Its limits are the provider's secret."""

import sqlite3
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from .. import clock
from ..clock import BUCKET, DAY, HOUR, Window
from ..ledger import queries
from ..ledger.measure import summed
from ..ledger.selecting import TOKENS, Select
from ..ledger.views import Row, Scope, SessionRow
from ..settings import Settings

HOURS = (5, 7 * 24)
_FILLERS = 3


@dataclass(frozen=True)
class QuotaWindow:
    hours: int
    now: Row  # in the last so many hours
    peak: Row  # in the fullest such stretch of the window that was asked about
    now_span: Window
    peak_span: Window
    filled_by: list[SessionRow]  # the sessions that used the most of the peak

    @property
    def name(self) -> str:
        return f"{self.hours // 24} days" if self.hours > 48 else f"{self.hours} hours"


@dataclass(frozen=True)
class Subscription:
    provider: str
    used: Row  # in the window that was asked about
    fee_usd: float | None  # a month
    windows: list[QuotaWindow]

    @property
    def value_usd(self) -> float | None:
        """At list prices."""
        return self.used.included_usd


def subscriptions(db: sqlite3.Connection, scope: Scope, settings: Settings) -> list[Subscription]:
    """Background reviews count too, as they do for the provider."""
    fees = {name.strip().lower(): fee for name, fee in settings.plan_fees.items()}
    lately = replace(scope, window=Window(clock.now() - max(HOURS) * HOUR))
    providers = {
        name for part in (scope, lately) for (name,) in _run(db, part, "DISTINCT x.provider")
    }
    found = []
    for provider in sorted(providers):
        own = replace(scope, provider=provider)
        windows = [_window(db, own, hours) for hours in HOURS]
        found.append(Subscription(provider, _used(db, own, provider), fees.get(provider), windows))
    return sorted(found, key=lambda plan: -plan.used.tokens)


def is_a_month(window: Window) -> bool:
    """Whether a month's fee can be set beside it."""
    return 28 * DAY <= min(window.until, clock.now()) - window.since <= 32 * DAY


def _window(db: sqlite3.Connection, scope: Scope, hours: int) -> QuotaWindow:
    start = (clock.now() - hours * HOUR) // BUCKET * BUCKET
    now_span = Window(start, clock.now() + 1, f"last {hours} hours")
    end = min(scope.window.until, clock.now())
    # A shorter window could only give a peak that is too low.
    whole = Window(
        min(scope.window.since, (end - hours * HOUR) // BUCKET * BUCKET), scope.window.until
    )
    peak_span = _fullest(db, replace(scope, window=whole), hours * HOUR) or now_span
    now, peak = (replace(scope, window=span) for span in (now_span, peak_span))
    return QuotaWindow(
        hours,
        _used(db, now, "now"),
        _used(db, peak, "peak"),
        now_span,
        peak_span,
        _fillers(db, peak),
    )


def _fullest(db: sqlite3.Connection, scope: Scope, seconds: int) -> Window | None:
    quarters = _run(db, scope, f"x.at / {BUCKET} * {BUCKET}, {TOKENS}", "GROUP BY 1")
    inside, held, most, best = deque[tuple[int, int]](), 0, 0, None
    for at, tokens in sorted(quarter for quarter in quarters if quarter[0] is not None):
        inside.append((at, tokens))
        held += tokens
        while inside[0][0] <= at - seconds:
            held -= inside.popleft()[1]
        if held > most:
            most, best = held, Window(inside[0][0], at + BUCKET, "the peak")
    return best


def _selects(scope: Scope) -> list[Select]:
    selects = [Select(replace(scope, unrecorded=hidden)) for hidden in (False, True)]
    for select in selects:
        select.tests.append("x.included_tokens")
    return selects


def _run(
    db: sqlite3.Connection, scope: Scope, columns: str, tail: str = ""
) -> list[tuple[Any, ...]]:
    return [row for select in _selects(scope) for row in select.run(db, columns, tail)]


def _used(db: sqlite3.Connection, scope: Scope, name: str) -> Row:
    return replace(summed([select.whole(db).row(Row) for select in _selects(scope)]), name=name)


def _fillers(db: sqlite3.Connection, scope: Scope) -> list[SessionRow]:
    rows = queries.sessions(db, scope, "tokens", None)
    return [row for row in rows if row.included_tokens][:_FILLERS]
