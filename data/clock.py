"""The time now, and the windows of time that reports cover."""

import math
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from typing import Literal

from .errors import LensError

HOUR, DAY = 3600, 86400
MONTH = 30 * DAY
# The ledger's grain. Every zone's midnight falls on a quarter of an hour.
BUCKET = 900

Grain = Literal["day", "week", "month"]
GRAINS: tuple[Grain, ...] = ("day", "week", "month")
# The most days that are listed one by one, and the most that are listed by week.
_DAILY_UP_TO, _WEEKLY_UP_TO = 92, 550

_CALENDAR = re.compile(r"(?:(last)[-_ ]|this[-_ ])?(week|month)")
_SPAN = re.compile(r"(\d{1,4}) ?([hdw])")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)")
_SPAN_SECONDS = {"h": HOUR, "d": DAY, "w": 7 * DAY}
_SPAN_WORDS = {"h": "hour", "d": "day", "w": "week"}


def now() -> float:
    """Epoch seconds. `HERMES_LENS_NOW` fixes them."""
    fixed = os.environ.get("HERMES_LENS_NOW", "").strip()
    if not fixed:
        return time.time()
    try:
        return datetime.fromisoformat(fixed).timestamp()
    except ValueError:
        raise LensError(f"HERMES_LENS_NOW is not an ISO 8601 time: {fixed!r}") from None


def midnight(day: date) -> float:
    """The start of a calendar day in the user's zone."""
    return datetime(day.year, day.month, day.day).timestamp()


def today() -> date:
    return date.fromtimestamp(now())


@dataclass(frozen=True)
class Window:
    """The calls made from `since` up to, but not at, `until`."""

    since: float = -math.inf
    until: float = math.inf
    label: str = "all time"
    words: tuple[str, str] | None = field(default=None, compare=False, repr=False)  # as parsed

    @classmethod
    def parse(cls, since: str = "all", until: str | None = None) -> "Window":
        """Read `7d`, `24h`, `today`, `week`, `last-month`, `all`, a date or a time.

        A date or a calendar period in `until` is included.
        """
        since = since.strip().lower()
        start = -math.inf if since == "all" else _moment(since, end_of_day=False)
        if span := _SPAN.fullmatch(since):
            label = f"last {span[1]} {_SPAN_WORDS[span[2]]}{'' if span[1] == '1' else 's'}"
        elif period := _calendar(since):
            label = period.label
        else:
            label = {"all": "all time", "today": "today"}.get(since, f"since {since}")
        until = (until or "all").strip().lower()
        if until == "all":
            is_past = since.startswith("last")
            end = _moment(since, end_of_day=True) if is_past else math.inf
            return cls(start, end, label, (since, until))
        end = _moment(until, end_of_day=True)
        if end <= start:
            raise LensError(f"The window is empty: --until {until} is not after --since {since}.")
        return cls(start, end, f"{label}, until {until}", (since, until))

    @classmethod
    def of_day(cls, day: date) -> "Window":
        return cls(midnight(day), midnight(day + timedelta(1)), day.isoformat())

    def holds(self, moment: float | None) -> bool:
        """What has no date falls only in all time."""
        if moment is None:
            return math.isinf(self.since) and math.isinf(self.until)
        return self.since <= moment < self.until

    def renewed(self) -> "Window":
        """What the same words mean now: `today` moves on at midnight."""
        with suppress(LensError):  # its start has passed its end
            return Window.parse(*self.words) if self.words else self
        return self

    @property
    def fair_start(self) -> float | None:
        """Where a window to compare with begins, if not just before: a morning is no evening."""
        return midnight(today() - timedelta(1)) if self.words == ("today", "all") else None

    def previous(self) -> "Window | None":
        """The window of the same length just before this one, if this one has a start."""
        if math.isinf(self.since):
            return None
        length = min(self.until, now()) - self.since
        return Window(_to_bucket(self.since - length), self.since, "the window before")


def grain_for(days: float) -> Grain:
    """What a range of so many days is grouped by."""
    if days <= _DAILY_UP_TO:
        return "day"
    return "week" if days <= _WEEKLY_UP_TO else "month"


def period_name(day: date, grain: Grain) -> str:
    """A week goes by the date of its Monday."""
    if grain == "month":
        return day.isoformat()[:7]
    return (day - timedelta(day.weekday() if grain == "week" else 0)).isoformat()


def period_window(name: str, grain: Grain) -> Window:
    first = date.fromisoformat(f"{name}-01" if grain == "month" else name)
    if grain == "month":
        following = (first + timedelta(31)).replace(day=1)
    else:
        following = first + timedelta(7 if grain == "week" else 1)
    return Window(midnight(first), midnight(following), name)


def _calendar(text: str) -> Window | None:
    """`week`, `month`, `last-week` or `last-month`."""
    if not (found := _CALENDAR.fullmatch(text)):
        return None
    grain: Grain = "week" if found[2] == "week" else "month"
    period = period_window(period_name(today(), grain), grain)
    if found[1]:
        period = period_window(period_name(date.fromtimestamp(period.since - 1), grain), grain)
    return Window(period.since, period.until, f"{found[1] or 'this'} {grain}")


def _to_bucket(moment: float) -> float:
    return moment // BUCKET * BUCKET


def _moment(text: str, end_of_day: bool) -> float:
    if span := _SPAN.fullmatch(text):
        return _to_bucket(now() - int(span[1]) * _SPAN_SECONDS[span[2]])
    if period := _calendar(text):
        return period.until if end_of_day else period.since
    try:
        if text in ("today", "yesterday"):
            day = today() - timedelta(text == "yesterday")
        elif parts := _YEAR_FIRST.fullmatch(text):
            day = date(*map(int, parts.groups()))
        elif ":" in text:
            return _to_bucket(datetime.fromisoformat(text.upper()).timestamp())
        else:
            day = date.fromisoformat(text)
        return midnight(day + timedelta(end_of_day))
    except (ValueError, OverflowError, OSError):
        raise LensError(
            f"{text!r} is not a time. Use 7d, 24h, today, week, last-month, all, or a date with"
            " the year first."
        ) from None
