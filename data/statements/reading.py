"""Reading one export row by row. Only its sums by day, model and key are kept."""

import csv
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from ..display import one_line, plural, shortened, size
from ..errors import LensError
from ..model import COUNTERS
from .cells import BLANKS, Spelling, Unsettled, count_in, offset_in, other_currency
from .formats import Format, bucket_of, column_name, format_with, why_unknown

MOST_BYTES, MOST_ROWS = 10**9, 3_000_000
_TITLE_LINES, _LONGEST_LINE = 50, 100_000
_SAMPLES = 500  # calls of each model, from which its prices are worked out
_MOST_SUMS = 200_000
_PLACES = {name: place for place, name in enumerate(COUNTERS)}
_CALLS, _INPUT, _READ = _PLACES["calls"], _PLACES["input"], _PLACES["cache_read"]


class Place(NamedTuple):
    day: date
    model: str  # as written; "" where the row names none
    key: str


@dataclass(slots=True)
class Line:
    """The sum of some rows."""

    counts: list[int] = field(default_factory=lambda: [0] * len(COUNTERS))
    usd: float = 0
    usd_by_bucket: dict[str | None, float] = field(default_factory=dict)


@dataclass
class Export:
    format: Format
    lines: dict[Place, Line] = field(default_factory=lambda: defaultdict(Line))
    days: set[date] = field(default_factory=set)  # the idle ones that it lists too
    offset: int | None = None  # of its zone, in seconds
    samples: dict[str, list[Line]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Reading:
    """What the files of one statement share."""

    key: str | None = None  # only the rows of this API key count
    keys: set[str] = field(default_factory=set)  # all that were seen
    call_ids: set[int] = field(default_factory=set)  # their hashes
    repeated: int = 0
    warnings: list[str] = field(default_factory=list)


def read_exports(path: Path, reading: Reading) -> list[Export]:
    """One for each header in the file: people paste exports one below another."""
    try:
        if not path.is_file():
            raise LensError("There is no such file." if not path.exists() else "It is not a file.")
        if path.stat().st_size > MOST_BYTES:
            raise LensError(f"It is above {size(MOST_BYTES)}. Export a shorter period.")
        with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
            return _File(file, path.name, reading).read()
    except OSError as error:
        raise LensError(f"Cannot read {path}: {error.strerror}.") from error
    except (LensError, csv.Error) as error:
        raise LensError(f"Cannot use {path}: {str(error).rstrip('.')}.") from error


class _File:
    def __init__(self, file: TextIO, name: str, reading: Reading) -> None:
        self._file, self._name, self._reading = file, name, reading
        self._separator, self._titles, self._header, self._format = _find_header(file)
        self._columns = {column_name(cell): at for at, cell in enumerate(self._header)}
        self._spelling, self._without_cost = Spelling(), 0
        self._day = lru_cache(4096)(self._spelling.day)
        own = self._format
        self._time, self._model, self._key = map(self._first, (own.times, own.models, own.keys))
        self._usd, self._currency, self._item, self._calls, self._id = (
            self._columns.get(name) if name else None
            for name in (own.usd, own.currency, own.item, own.calls, own.call_id)
        )
        self._tokens = [
            (self._columns[name], _PLACES[bucket])
            for name, bucket in own.tokens.items()
            if name in self._columns
        ]

    def read(self) -> list[Export]:
        self._settle_spelling()
        exports, skipped, first_fault = [Export(self._format)], 0, ""
        for number, row in self._rows():
            if row == self._header:
                exports.append(Export(self._format))
                continue
            try:
                self._add(row, exports[-1])
            except Unsettled as doubt:
                raise LensError(f"In line {number:,}, {doubt}") from None
            except ValueError as fault:
                skipped, first_fault = skipped + 1, first_fault or f"line {number:,}: {fault}"
            if len(exports[-1].lines) > _MOST_SUMS:
                raise LensError(f"It has over {_MOST_SUMS:,} pairs of a day and a model or key.")
        if not any(export.days for export in exports):
            raise LensError(
                f"No row can be read. In {first_fault}." if skipped else "It has no rows."
            )
        if skipped:
            self._reading.warnings.append(
                f"{self._name}: {plural(skipped, 'row')} could not be read and"
                f" {'is' if skipped == 1 else 'are'} left out. The first is {first_fault}."
            )
        if self._without_cost:
            self._reading.warnings.append(
                f"{self._name}: the cost is blank in {plural(self._without_cost, 'row')} with"
                " tokens. The statement's true cost may be higher."
            )
        return [export for export in exports if export.days]

    def _settle_spelling(self) -> None:
        """Looks ahead as far as it takes: `03/04` is told by a later `13/04`."""
        doubts: dict[int, str] = {}
        readers = {self._time: self._spelling.day, self._usd: self._spelling.dollars}
        for seen, (_, row) in enumerate(self._rows()):
            for at, read in readers.items():
                if at is not None and at < len(row):
                    try:
                        read(row[at].strip())
                        read(doubts.get(at, row[at]).strip())
                        doubts.pop(at, None)
                    except Unsettled:
                        doubts.setdefault(at, row[at])
                    except ValueError:
                        continue
            if not doubts and seen > 1000:
                return

    def _rows(self) -> Iterator[tuple[int, list[str]]]:
        self._file.seek(0)
        lines = iter(lambda: _next_line(self._file), "")
        rows = csv.reader(
            islice(lines, self._titles + 1, None), delimiter=self._separator, skipinitialspace=True
        )
        for row in rows:
            if rows.line_num > MOST_ROWS:
                raise LensError(f"It has over {MOST_ROWS:,} rows. Export a shorter period.")
            if any(row) and any(map(str.strip, row)):
                yield rows.line_num + self._titles + 1, row

    def _add(self, row: list[str], export: Export) -> None:
        if len(row) > len(self._header) and any(map(str.strip, row[len(self._header) :])):
            raise ValueError("it has more cells than the header")
        row += [""] * (len(self._header) - len(row))
        time = self._text(row, self._time)
        try:
            day = self._day(time[:10] if time[4:5] == time[7:8] == "-" else time)
        except ValueError:
            raise ValueError(f"{_quoted(time)} is not a date") from None
        line = self._line(row)
        export.days.add(day)
        if export.offset is None:
            export.offset = offset_in(time)
        if not (line.usd or any(line.counts)):
            return
        key, reading = self._text(row, self._key), self._reading
        reading.keys.add(key)
        if reading.key is not None and key.casefold() != reading.key:
            return
        if self._format.call_id and self._is_repeat(row):
            return
        if self._usd is not None and not self._text(row, self._usd):
            self._without_cost += 1
        model = self._text(row, self._model)
        if self._model == self._item:
            model = model.rpartition(",")[0].rpartition("|")[2].strip() or model
        whole = export.lines[Place(day, model, key)]
        whole.counts = [own + added for own, added in zip(whole.counts, line.counts, strict=True)]
        whole.usd += line.usd
        if self._item is not None:
            bucket = bucket_of(row[self._item])
            whole.usd_by_bucket[bucket] = whole.usd_by_bucket.get(bucket, 0) + line.usd
        if self._format.call_id and len(export.samples[model]) < _SAMPLES:
            export.samples[model].append(line)

    def _line(self, row: list[str]) -> Line:
        line, cell = Line(), ""
        try:
            for at, place in self._tokens:
                line.counts[place] += count_in(cell := row[at])
            if self._calls is not None:
                line.counts[_CALLS] = count_in(cell := row[self._calls])
            if self._usd is not None:
                line.usd = self._spelling.dollars(cell := row[self._usd])
        except ValueError:
            raise ValueError(f"{_quoted(cell)} is not a number") from None
        if line.usd and (currency := self._text(row, self._currency).upper()) not in ("USD", "$"):
            if currency:
                raise other_currency(_quoted(currency))
            if self._currency is not None:
                raise ValueError("it names no currency")
        if self._format.input_holds_cached:
            line.counts[_INPUT] = max(0, line.counts[_INPUT] - line.counts[_READ])
        if self._format.call_id:
            line.counts[_CALLS] = 1
        return line

    def _is_repeat(self, row: list[str]) -> bool:
        mark, reading = hash(self._text(row, self._id) or tuple(row)), self._reading
        if mark in reading.call_ids:
            reading.repeated += 1
            return True
        if len(reading.call_ids) >= MOST_ROWS:
            raise LensError(f"The files have over {MOST_ROWS:,} calls. Export a shorter period.")
        reading.call_ids.add(mark)
        return False

    def _first(self, names: tuple[str, ...]) -> int | None:
        return next((self._columns[name] for name in names if name in self._columns), None)

    @staticmethod
    def _text(row: list[str], at: int | None) -> str:
        text = "" if at is None else row[at].strip()
        return "" if len(text) < 5 and text.lower() in BLANKS else text


def _find_header(file: TextIO) -> tuple[str, int, list[str], Format]:
    """The separator, the number of lines above the header, its cells, and their format."""
    seen = set[str]()
    for number in range(_TITLE_LINES):
        line = _next_line(file)
        for separator in ",;\t|":
            header = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            names = list(map(column_name, header))
            if found := format_with(names):
                if twice := next((n for n in found.needs if names.count(n) > 1), None):
                    raise LensError(f"It has two columns called {twice}.")
                return separator, number, header, found
            seen.update(names)
    raise LensError(why_unknown(seen) if any(seen) else "It is empty.")


def _next_line(file: TextIO) -> str:
    """Full-width digits and letters become plain ones."""
    return unicodedata.normalize("NFKC", file.readline(_LONGEST_LINE))


def _quoted(cell: str) -> str:
    return f"'{shortened(one_line(cell), 40)}'"
