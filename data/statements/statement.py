"""Several exports of one provider as one statement, in which nothing counts twice."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path

from ..display import one_line, plural
from ..errors import LensError
from ..hermes.model_names import spellings
from ..model import NANO, Usage
from .reading import Export, Line, Reading, read_exports

NO_MODEL = "(no model named)"
_LISTED_KEYS = 8

Cell = tuple[date, str]  # a day in the statement's zone, and a model as `model_key` spells it


@dataclass
class Statement:
    provider: str
    offset: int  # of its zone, in seconds
    days: set[date]
    cells: dict[Cell, Usage]
    names: dict[str, str]  # of its models, as it writes them
    has_tokens: bool
    has_money: bool
    has_calls: bool
    keys: list[str]  # the API keys whose use it holds
    # By model, tokens beside what they cost, from which the real prices follow.
    samples: dict[str, list[Usage]] = field(default_factory=dict)


def model_key(name: str) -> str:
    """A statement dates its models, or gives their display names."""
    return spellings(name).undated if name else NO_MODEL


def read_statement(paths: Sequence[Path], key: str | None, warnings: list[str]) -> Statement:
    reading = Reading(None if key is None else key.strip().casefold(), warnings=warnings)
    exports = [export for path in paths for export in read_exports(path, reading)]
    providers = sorted({export.format.provider for export in exports})
    if len(providers) != 1:
        raise LensError(
            f"These files are from {' and '.join(providers)}. Give one provider's at a time."
        )
    keys = sorted(filter(None, reading.keys))
    if key is not None:
        _require_key(key, keys, exports)
    if reading.repeated:
        warnings.append(
            f"{plural(reading.repeated, 'call')} appeared twice in these files, and each is"
            " counted once."
        )
    counted = [export for export in exports if export.format.tokens]
    priced = [export for export in exports if export.format.usd]
    days = _shared_days(counted, priced, warnings)
    tokens, money = _merged(counted, days), _merged(priced, days)
    if all(model == NO_MODEL for _, model in tokens or money) or (
        money and all(model == NO_MODEL for _, model in money)
    ):
        tokens, money = _by_day(tokens), _by_day(money)
    cells = {
        cell: _usage(tokens.get(cell, Line()), money.get(cell, Line()).usd if priced else None)
        for cell in sorted({*tokens, *money})
    }
    names = {model_key(at.model): at.model for it in (*priced, *counted) for at in it.lines}
    return Statement(
        providers[0],
        exports[0].offset or 0,
        days,
        cells,
        names | {NO_MODEL: NO_MODEL},
        has_tokens=bool(counted),
        has_money=bool(priced),
        has_calls=any(it.format.calls or it.format.call_id for it in counted),
        keys=keys if key is None else [key],
        samples=_samples(exports, tokens, money),
    )


def _require_key(key: str, keys: list[str], exports: list[Export]) -> None:
    if not keys:
        raise LensError("These files name no API key. Leave out --key.")
    if key.strip().casefold() not in map(str.casefold, keys):
        listed = ", ".join(map(one_line, keys[:_LISTED_KEYS]))
        raise LensError(f"No row has the key {key!r}. Choose from: {listed}.")
    if bare := next((it for it in exports if not it.lines and len(exports) > 1), None):
        others = [it for it in exports if it.format is bare.format and it.lines]
        if not others:
            raise LensError(
                f"{bare.format.title} has no row of the key {key!r}. Leave that file out."
            )


def _shared_days(counted: list[Export], priced: list[Export], warnings: list[str]) -> set[date]:
    """Tokens from one file and money from another only go together on days that both cover."""
    spans = [set[date]().union(*map(_span, exports)) for exports in (counted, priced) if exports]
    days = set.intersection(*spans)
    if not days:
        raise LensError(
            "The usage file and the cost file cover different days. Give them one at a time."
        )
    if left := len(set.union(*spans) - days):
        warnings.append(
            f"Only the usage or only the cost covers {plural(left, 'day')}; that is left out."
        )
    return days


def _span(export: Export) -> set[date]:
    first = min(export.days)
    return {first + timedelta(n) for n in range((max(export.days) - first).days + 1)}


def _merged(exports: list[Export], days: set[date]) -> dict[Cell, Line]:
    """Where exports of sums overlap, the one that was made later has the larger sum."""
    by_key: dict[Cell, dict[str, Line]] = defaultdict(dict)
    for export in exports:
        own: dict[tuple[Cell, str], list[Line]] = defaultdict(list)
        for (day, model, key), line in export.lines.items():
            if day in days:
                own[(day, model_key(model)), key].append(line)
        for (cell, key), lines in own.items():
            both = [_sum(lines), by_key[cell].get(key, Line())]
            by_key[cell][key] = _sum(both) if export.format.call_id else max(both, key=_size)
    has_calls = any(export.format.call_id for export in exports)
    return {
        cell: _sum(lines.values()) if has_calls or len(exports) == 1 else _once(lines)
        for cell, lines in by_key.items()
    }


def _once(by_key: dict[str, Line]) -> Line:
    """An export that is not split by key holds all that the others have."""
    keyed = _sum(line for key, line in by_key.items() if key)
    return max(keyed, by_key.get("", Line()), key=_size)


def _size(line: Line) -> tuple[int, float]:
    return sum(line.counts), abs(line.usd)


def _sum(lines: Iterable[Line]) -> Line:
    whole = Line()
    for line in lines:
        whole.counts = [own + added for own, added in zip(whole.counts, line.counts, strict=True)]
        whole.usd += line.usd
        for bucket, usd in line.usd_by_bucket.items():
            whole.usd_by_bucket[bucket] = whole.usd_by_bucket.get(bucket, 0) + usd
    return whole


def _by_day(cells: dict[Cell, Line]) -> dict[Cell, Line]:
    days: dict[Cell, list[Line]] = defaultdict(list)
    for (day, _), line in cells.items():
        days[day, NO_MODEL].append(line)
    return {cell: _sum(lines) for cell, lines in days.items()}


def _usage(line: Line, usd: float | None) -> Usage:
    return Usage(nano=None if usd is None else round(usd * NANO)).with_counts(line.counts)


def _samples(
    exports: list[Export], tokens: dict[Cell, Line], money: dict[Cell, Line]
) -> dict[str, list[Usage]]:
    samples: dict[str, list[Usage]] = defaultdict(list)
    for export in exports:
        for model, lines in export.samples.items():
            samples[model_key(model)] += (_usage(line, line.usd) for line in lines)
    if samples:
        return samples
    for cell in tokens.keys() & money.keys():
        used = _usage(tokens[cell], money[cell].usd)
        if by_bucket := {it: usd for it, usd in money[cell].usd_by_bucket.items() if it}:
            samples[cell[1]] += (
                Usage(nano=round(usd * NANO), **{bucket: getattr(used, bucket)})
                for bucket, usd in by_bucket.items()
            )
        else:
            samples[cell[1]].append(used)
    return samples
