"""How figures and stored text are spelled, the same in every front end."""

import re
from datetime import datetime

from .clock import DAY, HOUR

UNKNOWN = "–"

# Control codes, the marks that reorder text, and halves of surrogate pairs.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """Stored text that a terminal will show and not obey. Keeps its lines."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return plain(" ".join(text.split()))


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def count(number: float | None, estimated: bool = False) -> str:
    """`812`, `20.4k`, `611M`: three digits at most."""
    if number is None:
        return UNKNOWN
    return _tilde(number, estimated) + _scaled(number, ("", "k", "M", "B", "T"))


def size(number: float) -> str:
    """Bytes, as `1.8 GB`."""
    return _scaled(number, (" B", " kB", " MB", " GB", " TB"))


def money(usd: float | None, estimated: bool = False) -> str:
    if usd is None:
        return UNKNOWN
    if 0 < abs(usd) < 0.005:
        return "<$0.01"
    digits = 0 if abs(usd) >= 1000 else 2
    sign = "-" if usd < 0 else ""
    return f"{_tilde(usd, estimated)}{sign}${abs(usd):,.{digits}f}"


def percent(part: float, whole: float, estimated: bool = False) -> str:
    if not whole:
        return UNKNOWN
    share = part / whole
    return "<1%" if 0 < share < 0.005 else f"{_tilde(part, estimated)}{share:.0%}"


def floor(figure: str, is_floor: bool = True) -> str:
    """`≥~20.4k`, for a table: the truth is likely to be more."""
    if not is_floor or figure == UNKNOWN or figure.startswith("<"):
        return figure
    return "≥" + figure


def in_words(figure: str) -> str:
    """A `floor` as `at least ~20.4k`, for a sentence. Any other figure stays as it is."""
    return figure.replace("≥", "at least ")


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    for unit, length, least in (("d", DAY, 2), ("h", HOUR, 1), ("m", 60, 1)):
        if seconds >= length * least:
            return f"{int(seconds // length)}{unit}"
    return f"{max(0, int(seconds))}s"


def moment(at: float | None) -> str:
    return UNKNOWN if at is None else f"{datetime.fromtimestamp(at):%b %d %H:%M}"


def iso_time(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().isoformat(timespec="seconds")


def plural(number: int, noun: str, nouns: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else nouns or noun + 's'}"


def _tilde(number: float, estimated: bool) -> str:
    return "~" if estimated and number != 0 else ""


def _scaled(number: float, units: tuple[str, ...]) -> str:
    step = 0
    while abs(number) >= 999.5 and step < len(units) - 1:
        number, step = number / 1000, step + 1
    digits = 1 if step > 0 and abs(number) < 99.95 else 0
    return f"{number:.{digits}f}{units[step]}"


def job_state(enabled: bool, last_status: str | None, removed: bool = False) -> str:
    if removed or not enabled:
        return "removed" if removed else "paused"
    return "failing" if last_status in ("error", "blocked_config", "delivery_failed") else "on"
