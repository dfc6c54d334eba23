"""The board of findings, and the analysis of one session."""

from ..findings.analysis import Analysis
from ..findings.board import Board, BoardEntry
from ..findings.detectors import NAMES
from ..findings.marks import Mark, State
from ..findings.tracking import Tracked

__all__ = ["NAMES", "Analysis", "Board", "BoardEntry", "Mark", "State", "Tracked"]
