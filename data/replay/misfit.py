"""How much of a split may be in the wrong category, why, and what would settle it."""

from dataclasses import dataclass
from enum import IntEnum

from ..display import percent, plural

POOR_FROM = 0.04  # of the prompt tokens; under the 5 points that must never look sound
POOR_SPLIT = "unreliable breakdown"  # beside a heading
_RECORDER = "`hermes-lens recorder install` measures every later call exactly."


class Doubt(IntEnum):
    """Why billed tokens have no sure category."""

    LOST_ROWS = 1
    UNSEEN = 2
    NO_PEERS = 3
    NO_PROMPT = 4
    NO_TOKENIZER = 5


_WORDS = {
    Doubt.LOST_ROWS: (
        "messages that were billed are missing from Hermes's database",
        _RECORDER,
    ),
    Doubt.UNSEEN: (
        "the billed prompts are not the size that the stored messages and the usual tools explain",
        _RECORDER,
    ),
    Doubt.NO_PEERS: (
        "no short session of the same kind shows how large the tool schemas are",
        "One short chat fixes that, and so does `hermes-lens recorder install`.",
    ),
    Doubt.NO_TOKENIZER: (
        "sizes that were estimated from bytes do not match the billed prompts",
        "`hermes-lens tokenizer install` counts them properly.",
    ),
    Doubt.NO_PROMPT: ("Hermes did not store the system prompt", _RECORDER),
}


@dataclass(frozen=True)
class Misfit:
    """Of a part of the bill. It bears on the split by category, and never on the totals."""

    share: float = 0  # of the prompt tokens, from 0 to 1
    doubt: Doubt | None = None  # the largest cause
    sessions: int = 0  # whose own split is poor

    @property
    def poor(self) -> bool:
        return self.share >= POOR_FROM

    @property
    def cause(self) -> str | None:
        return _WORDS[self.doubt][0] if self.doubt and self.poor else None

    @property
    def cure(self) -> str | None:
        return _WORDS[self.doubt][1] if self.doubt and self.poor else None

    @property
    def caution(self) -> str | None:
        """What to say wherever the split is shown. None while it is sound."""
        if not self.poor:
            return None
        where = f" in {plural(self.sessions, 'session')}" if self.sessions > 1 else ""
        return (
            f"The breakdown by category is unreliable: {percent(self.share, 1, True)} of the"
            f" prompt tokens may be in the wrong category, because{where} {self.cause}. Totals are"
            f" not affected. {self.cure}"
        )

    @property
    def brief(self) -> str | None:
        """The same for a screen, which has two or three lines to spare."""
        if not self.poor:
            return None
        return (
            f"Unreliable breakdown, {percent(self.share, 1, True)} uncertain: {self.cause}."
            f" {self.cure}"
        )

    def as_json(self) -> dict[str, object]:
        return {
            "share": round(self.share, 4),
            "poor": self.poor,
            "cause": self.cause,
            "cure": self.cure,
        }
