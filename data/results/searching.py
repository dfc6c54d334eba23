"""A search's matches, and a tool's targets."""

from ..explain.search import Match, Search
from ..explain.targets import TargetRow, Targets

__all__ = ["Match", "Search", "TargetRow", "Targets"]
