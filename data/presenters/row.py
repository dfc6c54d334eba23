"""A row of the bill as it is shown."""

from dataclasses import dataclass, fields
from typing import Any

from ..display import percent
from ..ledger import measure
from ..ledger.measure import Measure
from ..ledger.views import Row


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

    def share(self, whole: Row, of: Measure) -> str:
        return of.share(self.row, whole)

    def fraction(self, whole: Row, of: Measure) -> float | None:
        """The share as a bare figure. None if the whole has none of that measure."""
        return of.of(self.row) / of.of(whole) if of.of(whole) else None

    def as_json(self, *properties: str) -> dict[str, Any]:
        """Hermes's own pricing is an estimate too, so scripts see only `billed` or `estimated`."""
        row = self.row
        cells = {field.name: getattr(row, field.name) for field in fields(row)}
        cells |= {name: getattr(row, name) for name in ("tokens", *properties)}
        cells["usd_basis"] = "billed" if row.usd_basis == "billed" else "estimated"
        return cells
