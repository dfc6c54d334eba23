"""The bill as a tree."""

from ..ledger.flame import BY_CATEGORY, BY_SOURCE, Frame, Level, Tree

__all__ = ["BY_CATEGORY", "BY_SOURCE", "Frame", "Level", "Tree"]
