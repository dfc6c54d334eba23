"""A job's schedule: as people write it, as `jobs.json` holds it, and how often it fires."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

_INTERVAL = re.compile(r"every\s+(\d{1,6})\s*(m|mins?|minutes?|h|hrs?|hours?|d|days?)", re.I)
_MINUTES = {"m": 1, "h": 60, "d": 1440}
_RANGE = re.compile(r"(?:\*|(\d\d?)(?:-(\d\d?))?)(?:/([1-9]\d?))?")
_FIELDS = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))


def stored_schedule(text: str) -> dict[str, Any] | None:
    """None unless it is one that repeats: `every 4h`, or five cron fields."""
    if not runs_a_day(text):
        return None
    if minutes := _interval(text):
        return {"kind": "interval", "minutes": minutes, "display": f"every {minutes}m"}
    expression = " ".join(text.split())
    return {"kind": "cron", "expr": expression, "display": expression}


@lru_cache(256)
def runs_a_day(text: str) -> float | None:
    """The mean over a year."""
    if minutes := _interval(text):
        return 1440 / minutes
    fields = text.split()
    if len(fields) != len(_FIELDS):
        return None
    times, hours, days, months, weekdays = map(_values, fields, _FIELDS)
    if not (days and weekdays):
        return None
    weekdays = {day % 7 for day in weekdays}
    # Cron fires on either kind of day when both are named.
    either = any if fields[2] != "*" and fields[4] != "*" else all
    year = (date(2024, 1, 1) + timedelta(n) for n in range(364))
    fired = sum(
        day.month in months and either((day.day in days, day.isoweekday() % 7 in weekdays))
        for day in year
    )
    return len(times) * len(hours) * fired / 364 or None


def share_still_run(was: str, now: str) -> float:
    """Of the runs under an earlier schedule. 1 unless the job has been slowed since."""
    old, new = runs_a_day(was), runs_a_day(now)
    return min(1, new / old) if old and new else 1


def _interval(text: str) -> int:
    found = _INTERVAL.fullmatch(text.strip())
    return int(found[1]) * _MINUTES[found[2][0].lower()] if found else 0


def _values(field: str, bounds: tuple[int, int]) -> set[int]:
    """Empty for a field that cron would refuse."""
    values: set[int] = set()
    for part in field.split(","):
        if not (found := _RANGE.fullmatch(part)):
            return set()
        first, last, step = found.groups()
        start = int(first or bounds[0])
        stop = int(last) if last else start if first and not step else bounds[1]
        if not bounds[0] <= start <= stop <= bounds[1]:
            return set()
        values.update(range(start, stop + 1, int(step or 1)))
    return values
