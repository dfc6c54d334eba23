"""A provider's statement beside our figures."""

from ..statements.reconciling import GapCause, Pair, Reconciliation

__all__ = ["GapCause", "Pair", "Reconciliation"]
