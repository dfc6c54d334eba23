"""A round of suggestions from the user's own model."""

from ..replay.rules import RuleEntry
from ..suggestions.asking import SECONDS
from ..suggestions.round import Gate, Round, RoundResult

__all__ = ["SECONDS", "Gate", "Round", "RoundResult", "RuleEntry"]
