"""The bill day by day, with the quiet days filled in."""

import math
from dataclasses import replace
from datetime import date, timedelta

from .. import clock
from .ledger import Ledger
from .measure import Measure
from .views import INDEXING, UNDATED, Row, Scope

_MOST_DAYS = 3660  # one wild timestamp must not stretch a chart over centuries


def calendar(ledger: Ledger, scope: Scope) -> list[Row]:
    """A row for each day of the window, up to today."""
    rows = {row.name: row for row in ledger.group(scope, "day") if row.name != UNDATED}
    since, until = scope.window.since, min(scope.window.until - 1, clock.now())
    last = date.fromtimestamp(until)
    if math.isinf(since):
        first = date.fromisoformat(min(rows, default=last.isoformat()))
    else:
        first = date.fromtimestamp(max(since, 0))
    length = min((last - first).days, _MOST_DAYS)
    names = ((last - timedelta(back)).isoformat() for back in range(length, -1, -1))
    return [rows.get(name) or Row(name=name) for name in names]


def categories_by_day(
    ledger: Ledger, scope: Scope, measure: Measure
) -> dict[str, dict[str, float]]:
    """Nothing while indexing: the categories would not yet sum to the days."""
    days: dict[str, dict[str, float]] = {}
    categories = [row.name for row in ledger.group(scope, "category")]
    for category in () if INDEXING in categories else categories:
        for row in ledger.group(replace(scope, category=category), "day"):
            days.setdefault(row.name, {})[category] = measure.of(row)
    return days


def day_totals(ledger: Ledger, scope: Scope, days_ago: int) -> Row:
    """One calendar day, whatever the scope's window."""
    day = clock.today() - timedelta(days_ago)
    return ledger.totals(replace(scope, window=clock.Window.of_day(day)))
