"""A finding as it is shown."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..display import UNKNOWN, percent
from ..findings.finding import Finding, Findings, Saving, Test
from ..ledger.measure import MONEY, Measure
from ..replay.misfit import POOR_SPLIT

_AS_THEY_ARE = (
    *("id", "detector", "profile", "title", "why", "tokens", "usd", "basis", "sized"),
    *("risk", "risk_note", "plan", "prompt", "settings", "model_written", "tool_call_ids"),
    "caution",
    *("included_usd", "job"),
)
_HELD_AS: dict[Test, str] = {
    "worth": "too small",
    "evidence": "with too little evidence",
    "open": "already fixed",
    "doable": "too risky or not possible",
}


def amount_of(saving: Saving, measure: Measure) -> float | None:
    return measure.amount(saving)


def spell_saving(saving: Saving, measure: Measure | None = None) -> str:
    """In one measure; without one, `~$4.10 and ~499k tokens`, or whichever of the two there is."""
    if measure:
        return measure.spell(amount_of(saving, measure), True)
    return saving_in_words(saving, MONEY)


def saving_in_words(saving: Saving, measure: Measure) -> str:
    """In that measure first, such as `~$4.10 of list value and ~499k tokens`."""
    return " and ".join(_figures(saving, measure))


def _figures(saving: Saving, first: Measure) -> list[str]:
    told = first.told(saving)
    return [each.with_unit(spell_saving(saving, each)) for each in told] or ["nothing"]


def avoidable_share(found: Findings, measure: Measure | None = None) -> str:
    """Of the bill, in the findings' own measure unless another is given."""
    return percent(found.share_in(measure or found.measure), 1, True)


def held_counts(found: Findings) -> dict[Test, int]:
    """By the test that they failed."""
    counts = Counter(finding.held.test for finding in found.held if finding.held)
    return {test: counts[test] for test in _HELD_AS}


def held_back(found: Findings) -> str:
    """Such as `Held back: 3 too small, 1 with too little evidence.`; empty if none is."""
    parts = [f"{n:,} {_HELD_AS[test]}" for test, n in held_counts(found).items() if n]
    return f"Hidden findings: {', '.join(parts)}." if parts else ""


def further_options(findings: Sequence[Finding]) -> set[str]:
    """The ids of those that follow another one about the same job."""
    return {
        later.id
        for earlier, later in pairwise(findings)
        if later.job and (later.profile, later.job) == (earlier.profile, earlier.job)
    }


@dataclass(frozen=True, slots=True)
class ShownFinding:
    finding: Finding

    @property
    def title(self) -> str:
        finding = self.finding
        return f"{finding.title} ({POOR_SPLIT})" if finding.caution else finding.title

    def amount(self, measure: Measure, monthly: bool = False) -> float | None:
        """What it saves if done alone, in the window or in a month. None where it is not known."""
        saving = self._per_month if monthly else self.finding.own_saving
        return amount_of(saving, measure) if self.finding.sized else None

    def cell(self, measure: Measure, monthly: bool = False) -> str:
        """`amount`, spelled for a table."""
        return measure.spell(self.amount(measure, monthly), True) if self.finding.sized else UNKNOWN

    @property
    def saves(self) -> str:
        """The words that follow "Saves" in a command's text."""
        finding = self.finding
        if not finding.sized:
            return "an amount that is not known"
        words = f"{saving_in_words(finding.own_saving, finding.measure)} if done alone"
        if any(self._per_month):
            words += f"; {_figures(self._per_month, finding.measure)[0]} a month"
        return words

    @property
    def saves_briefly(self) -> str:
        """The same as a whole sentence."""
        return f"Saves {self.saves}." if self.finding.sized else "What it saves is not known."

    @property
    def _per_month(self) -> Saving:
        return self.finding.own_saving.times(self.finding.pace)

    def as_json(self) -> dict[str, Any]:
        finding = self.finding
        evidence = [
            {"session": e.session.id, "message": e.message, "note": e.note, **e.saving._asdict()}
            for e in finding.evidence
        ]
        return {name: getattr(finding, name) for name in _AS_THEY_ARE} | {
            "sessions": [ref.id for ref in finding.sessions],
            "per_month": finding.per_month._asdict() if any(finding.per_month) else None,
            "alone": finding.alone and finding.alone._asdict(),
            "alone_per_month": self._per_month._asdict() if any(self._per_month) else None,
            "held": finding.held and finding.held._asdict(),
            "evidence": evidence,
        }
