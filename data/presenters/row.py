"""A row of the bill as it is shown."""

from dataclasses import dataclass, fields
from typing import Any

from ..display import percent
from ..ledger import measure
from ..ledger.measure import MONEY, Measure
from ..ledger.views import Row, Totals


@dataclass(frozen=True, slots=True)
class ShownRow:
    row: Row

    @property
    def tokens(self) -> str:
        return measure.tokens(self.row)

    @property
    def cost(self) -> str:
        return measure.cost(self.row)

    @property
    def cached(self) -> str:
        """The part of its prompts that was read from the cache."""
        return percent(self.row.cache_read, self.row.prompt, self.row.estimated)

    @property
    def cached_fraction(self) -> float:
        return self.row.cache_read / (self.row.prompt or 1)

    @property
    def recorded(self) -> str:
        """How much of it the recorder saw."""
        seen = self.row.recorded_tokens
        return f"{percent(seen, self.row.tokens)} recorded" if seen else "backfilled"

    @property
    def backfilled_fraction(self) -> float:
        return 1 - (self.row.recorded_tokens or 0) / (self.row.tokens or 1)

    def share(self, whole: Row, of: Measure) -> str:
        return of.share(self.row, whole)

    def fraction(self, whole: Row, of: Measure) -> float | None:
        """The share as a bare figure. None where it is not known in that measure."""
        amount = of.amount(self.row)
        return amount / of.of(whole) if amount is not None and of.of(whole) else None

    def as_json(self, *properties: str) -> dict[str, Any]:
        """Hermes's own pricing is an estimate too, so scripts see only `billed` or `estimated`."""
        row = self.row
        cells = {field.name: getattr(row, field.name) for field in fields(row)}
        cells |= {name: getattr(row, name) for name in ("tokens", *properties)}
        cells["usd_basis"] = "billed" if row.usd_basis == "billed" else "estimated"
        return cells


def bucket_amount(totals: Totals, bucket: str, of: Measure) -> float:
    """One of the four kinds of token that a provider bills, such as `cache_read`."""
    return totals.usd_by_bucket.get(bucket, 0) if of is MONEY else int(getattr(totals, bucket))


def bucket_share(totals: Totals, bucket: str, of: Measure) -> str:
    """Hermes stores one cost for all four, so a share of the money is an estimate."""
    return percent(bucket_amount(totals, bucket, of), of.of(totals), of is MONEY)
