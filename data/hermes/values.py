"""Any column can hold anything. A dirty value costs that value, with a warning."""

from datetime import datetime
from functools import lru_cache

MAX_COUNT = 10**11
_MAX_COST = 1e15
MAX_NAME = 300
# 2001 to 2100: what no real session is outside of, and every platform can print.
EARLIEST, LATEST = 1e9, 4.1e9
# In dollars. No model costs more, so a stored cost above this is a slip of units.
DEAREST_TOKEN, DEAREST_CALL = 700e-6, 1.0


class Cleaner:
    """Cleans the values of one row and remembers which it had to drop."""

    def __init__(self) -> None:
        self.dropped: list[str] = []

    def count(self, value: object, column: str) -> int:
        if type(value) is int and 0 <= value <= MAX_COUNT:
            return value
        return int(self._number(value, column, MAX_COUNT) or 0)

    def cost(self, value: object, column: str) -> float | None:
        return self._number(value, column, _MAX_COST)

    def time(self, value: object, column: str) -> float | None:
        moment = read_time(value)
        if moment is None and value is not None:
            self._drop(value, column)
        return moment

    def _number(self, value: object, column: str, most: float) -> float | None:
        if value is None:
            return None
        number = _float(value)
        if number is not None and 0 <= number <= most:
            return number
        self._drop(value, column)
        return None

    def _drop(self, value: object, column: str) -> None:
        self.dropped.append(f"{column} holds {value!r:.40}, which is ignored")


def read_time(value: object) -> float | None:
    """Epoch seconds from seconds, milliseconds or ISO 8601."""
    if type(value) is float and EARLIEST <= value <= LATEST:
        return value
    number = _float(value)
    if number is None and isinstance(value, str):
        try:
            number = datetime.fromisoformat(value.strip()).timestamp()
        except (ValueError, OverflowError, OSError):
            return None
    readings = () if number is None else (number, number / 1000)
    return next((moment for moment in readings if EARLIEST <= moment <= LATEST), None)


def read_name(value: object) -> str:
    """A short text, such as a title or a model; empty where there is none."""
    if type(value) is not str:
        if value is None:
            return ""
        value = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    return _tidy(value[:MAX_NAME])


@lru_cache(256)  # most are the same few models, sources and statuses
def _tidy(text: str) -> str:
    name = text.replace("\0", "").strip()  # SQLite's text ends at a NUL
    # JSON can spell half a surrogate pair, which SQLite and terminals refuse.
    return name if name.isascii() else name.encode(errors="replace").decode()


def _float(value: object) -> float | None:
    try:
        return float(value) if isinstance(value, int | float | str | bytes) else None
    except (ValueError, OverflowError):
        return None
