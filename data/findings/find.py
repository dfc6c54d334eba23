"""The entry point: the findings of a slice of the bill."""

from collections.abc import Collection
from dataclasses import replace

from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from .finding import Findings, Saving


def find(ledger: Ledger, scope: Scope, detectors: Collection[str] | None = None) -> Findings:
    """Follows the scope's window, profile and session. The caller refreshes the ledger."""
    parts = ledger.totals(scope), ledger.totals(replace(scope, unrecorded=True))
    priced = [part.usd for part in parts if part.usd is not None]
    return Findings((), Saving(sum(part.tokens for part in parts), sum(priced) if priced else None))
