"""Numbers and dates as an export writes them, and as a spreadsheet saves them again."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from ..errors import LensError

BLANKS = ("", "-", "--", "n/a", "null", "none")
_SPACES = re.compile(r"[\s'’]")
_DOLLARS = re.compile(r"US\$|\$|USD", re.I)
_OTHER_MONEY = re.compile(r"[€£¥₹₩₽元]|[A-Z]\$|\b(?!USD|NAN|INF)[A-Z]{3}\b")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*([.,]0+)?")
_TIME = re.compile(r"(?:[T\s,]+\d{1,2}:\d\d.*)$", re.I)
_OFFSET = re.compile(r"\d\s*(?:UTC|GMT)?([+-])(\d\d):?(\d\d)?$")
_NUMBERS = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?")
_WORDED = ("%d %b %Y", "%b %d %Y", "%d %B %Y", "%B %d %Y", "%d %b %y", "%Y%m%d", "%A %B %d %Y")
_SPREADSHEET_DAY_ZERO, _SPREADSHEET_DAYS = date(1899, 12, 30), range(36526, 73050)
_YEARS = range(2000, 2100)


class Unsettled(Exception):
    """The cell has two readings, and other cells of the file may tell which is meant."""


def count_in(cell: str) -> int:
    """Counts are whole, so `1,234` and `1.234` are both above a thousand."""
    if cell.isdecimal():
        return int(cell)
    text = _SPACES.sub("", cell)
    if text.lower() in BLANKS:
        return 0
    if grouped := _GROUPED.fullmatch(text):
        return int(text.removesuffix(grouped[3] or "").replace(grouped[1], ""))
    number = float(text.replace(",", "."))
    if not 0 <= number < 1e15:
        raise ValueError
    return round(number)


class Spelling:
    """How one file writes its decimals and orders its dates, as far as its cells have shown."""

    def __init__(self) -> None:
        self.decimal: str | None = None
        self.day_first: bool | None = None

    def dollars(self, cell: str) -> float:
        is_error = cell.startswith("#")  # a spreadsheet's, such as #DIV/0!
        if not is_error and (sign := _OTHER_MONEY.search(cell.replace("US$", "$"))):
            raise other_currency(sign[0])
        text = _SPACES.sub("", _DOLLARS.sub("", cell)).replace("\u2212", "-")
        if text.lower() in BLANKS:
            return 0
        if text.startswith("(") and text.endswith(")"):
            text = f"-{text[1:-1]}"
        mark = self._decimal_mark(text)
        number = float(text.replace("." if mark == "," else ",", "").replace(",", "."))
        if not abs(number) < 1e9:
            raise ValueError
        return number

    def _decimal_mark(self, text: str) -> str:
        last = max(".,", key=text.rfind)
        if last not in text:
            return "."
        grouped = _GROUPED.fullmatch(text.lstrip("-"))
        if not grouped or grouped[3]:
            float(text.replace(",", "").replace(".", ""))  # what is no number shows nothing
            self.decimal = self.decimal or last
            return last
        if grouped[2]:  # a number has only one decimal mark
            return "," if last == "." else "."
        if self.decimal:
            return self.decimal
        if last == ".":  # as every provider writes it
            return "."
        raise Unsettled(
            f"{text} can be {text.replace(',', '.')} or {text.replace(',', '')} dollars."
            " Save the amounts with a decimal point."
        )

    def day(self, cell: str) -> date:
        written = _TIME.sub("", cell)
        numbers = _NUMBERS.fullmatch(written)
        if not numbers:
            return _unambiguous_day(written)
        first, middle, last = int(numbers[1]), int(numbers[3]), int(numbers[4])
        if len(numbers[1]) == 4:
            return _checked(date(first, middle, last))
        if max(first, middle) > 12 or numbers[2] == ".":
            is_day_first = middle <= 12
            self.day_first = is_day_first if self.day_first is None else self.day_first
        elif self.day_first is None and first != middle:
            raise Unsettled(
                f"{written} can have the day or the month first."
                " Save the dates with the year first, or use the file as it was downloaded."
            )
        else:
            is_day_first = bool(self.day_first)
        day, month = (first, middle) if is_day_first else (middle, first)
        return _checked(date(last + (2000 if last < 100 else 0), month, day))


def offset_in(cell: str) -> int:
    """The seconds by which its zone is ahead of UTC. Without one, it is UTC."""
    found = _OFFSET.search(cell) if ":" in cell else None
    if not found:
        return 0
    return (int(found[2]) * 3600 + int(found[3] or 0) * 60) * (1 if found[1] == "+" else -1)


def other_currency(name: str) -> LensError:
    return LensError(
        f"Its amounts are in {name}, and ours are in US dollars. No rate of exchange is assumed."
    )


@lru_cache(4096)
def _unambiguous_day(written: str) -> date:
    """One with the name of its month, a spreadsheet's number of days, or epoch seconds."""
    words = " ".join(re.split(r"[-/.,\s]+", written)).strip()
    for pattern in _WORDED:
        with suppress(ValueError):
            return _checked(datetime.strptime(words, pattern).date())
    if not re.fullmatch(r"\d{5}([.,]\d+)?|\d{10}([.,]\d+)?", written):
        raise ValueError
    number = int(float(written.replace(",", ".")))
    if number in _SPREADSHEET_DAYS:
        return _SPREADSHEET_DAY_ZERO + timedelta(number)
    return _checked(datetime.fromtimestamp(number, UTC).date())


def _checked(day: date) -> date:
    if day.year not in _YEARS:
        raise ValueError
    return day
