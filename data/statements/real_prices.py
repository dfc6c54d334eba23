"""The prices that a statement's own rows imply."""

from collections.abc import Sequence

from ..model import BUCKETS, NANO, Usage
from ..settings import Price

_MOST_MISFIT = 0.02  # of the money. More than that, and no one price explains the rows
_LEAST_SHARE = 0.001  # of the money; a bucket with less is lost in the rounding
_PER_MILLION = 1e6 / NANO


def price_in(samples: Sequence[Usage]) -> Price | None:
    """By least squares. None unless the rows settle it."""
    used = [bucket for bucket in BUCKETS if any(getattr(it, bucket) for it in samples)]
    rows = [[float(getattr(it, bucket)) for bucket in used] for it in samples]
    money = [float(it.nano or 0) for it in samples]
    rates = _solve(rows, money)
    if not rates or "output" not in used or sum(money) <= 0:
        return None
    misfit = sum(abs(_dot(row, rates) - nano) for row, nano in zip(rows, money, strict=True))
    if min(rates) < 0 or misfit > _MOST_MISFIT * sum(money):
        return None
    found = {
        bucket: float(f"{rate * _PER_MILLION:.4g}")
        for bucket, rate in zip(used, rates, strict=True)
        if rate * sum(getattr(it, bucket) for it in samples) >= _LEAST_SHARE * sum(money)
    }
    sent = found.get("input", found.get("cache_write"))
    if sent is None or "output" not in found or max(found.values()) > 10_000:
        return None
    return Price(sent, found["output"], found.get("cache_read"), found.get("cache_write"))


def _solve(rows: list[list[float]], money: list[float]) -> list[float] | None:
    """The normal equations, by elimination. None where two buckets always move together."""
    columns = [list(column) for column in zip(*rows, strict=True)]
    system = [[*(_dot(one, other) for other in columns), _dot(one, money)] for one in columns]
    for at, column in enumerate(columns):
        pivot = system[at]
        if pivot[at] <= 1e-9 * _dot(column, column):
            return None
        system = [
            row
            if row is pivot
            else [a - b * row[at] / pivot[at] for a, b in zip(row, pivot, strict=True)]
            for row in system
        ]
    return [row[-1] / row[at] for at, row in enumerate(system)]


def _dot(one: Sequence[float], other: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(one, other, strict=True))
