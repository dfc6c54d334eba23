"""The time now, and the windows of time that reports cover."""

import math
import os
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

from .errors import LensError

HOUR, DAY = 3600, 86400
MONTH = 30 * DAY
# The ledger's grain. Every zone's midnight falls on a quarter of an hour.
BUCKET = 900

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
        """Read `7d`, `24h`, `today`, `all`, a date or a time. A date in `until` is included."""
        since = since.strip().lower()
        start = -math.inf if since == "all" else _moment(since, end_of_day=False)
        if span := _SPAN.fullmatch(since):
            label = f"last {span[1]} {_SPAN_WORDS[span[2]]}{'' if span[1] == '1' else 's'}"
        else:
            label = {"all": "all time", "today": "today"}.get(since, f"since {since}")
        until = (until or "all").strip().lower()
        if until == "all":
            return cls(start, math.inf, label, (since, until))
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

    def previous(self) -> "Window | None":
        """The window of the same length just before this one, if this one has a start."""
        if math.isinf(self.since):
            return None
        length = min(self.until, now()) - self.since
        return Window(_to_bucket(self.since - length), self.since, "the window before")


def _to_bucket(moment: float) -> float:
    return moment // BUCKET * BUCKET


def _moment(text: str, end_of_day: bool) -> float:
    if span := _SPAN.fullmatch(text):
        return _to_bucket(now() - int(span[1]) * _SPAN_SECONDS[span[2]])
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
            f"{text!r} is not a time. Use 7d, 24h, today, all, or a date with the year first."
        ) from None
