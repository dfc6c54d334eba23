"""A finding, and how it is shown. This loads no detector."""

from ..findings.finding import Evidence, Finding, Findings, Saving, own_id
from ..presenters.finding import (
    ShownFinding,
    amount_of,
    avoidable_share,
    further_options,
    held_back,
    held_counts,
    saving_in_words,
    spell_saving,
)

__all__ = [
    "Evidence",
    "Finding",
    "Findings",
    "Saving",
    "ShownFinding",
    "amount_of",
    "avoidable_share",
    "further_options",
    "held_back",
    "held_counts",
    "own_id",
    "saving_in_words",
    "spell_saving",
]
