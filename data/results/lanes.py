"""Worker lanes and their runs."""

from ..lanes import LANE_OF, LANES
from ..lanes.errand import EDITING_TURNS, READING_TURNS, Assignment, Errand
from ..lanes.spend import LaneSpend

__all__ = [
    "EDITING_TURNS",
    "LANES",
    "LANE_OF",
    "READING_TURNS",
    "Assignment",
    "Errand",
    "LaneSpend",
]
