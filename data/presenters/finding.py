"""A finding as it is shown."""

from dataclasses import dataclass
from typing import Any

from ..display import UNKNOWN, percent
from ..findings.finding import Finding, Findings, Saving
from ..ledger.measure import MONEY, Measure
from ..replay.misfit import POOR_SPLIT

_AS_THEY_ARE = (
    *("id", "detector", "profile", "title", "why", "tokens", "usd", "basis", "sized"),
    *("risk", "risk_note", "plan", "prompt", "settings", "model_written", "tool_call_ids"),
    "caution",
    "included_usd",
)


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


@dataclass(frozen=True, slots=True)
class ShownFinding:
    finding: Finding

    @property
    def title(self) -> str:
        finding = self.finding
        return f"{finding.title} ({POOR_SPLIT})" if finding.caution else finding.title

    def amount(self, measure: Measure, monthly: bool = False) -> float | None:
        """What it saves in the window, or in a month. None where that cannot be known."""
        finding = self.finding
        saving = finding.per_month if monthly else finding.saving
        return amount_of(saving, measure) if finding.sized else None

    def cell(self, measure: Measure, monthly: bool = False) -> str:
        """`amount`, spelled for a table."""
        return measure.spell(self.amount(measure, monthly), True) if self.finding.sized else UNKNOWN

    @property
    def saves(self) -> str:
        """The words that follow "Saves" in a command's text."""
        finding = self.finding
        words = self._words(finding.saving) if finding.sized else "an amount that is not known"
        if any(finding.per_month):
            words += f"; {self._monthly} a month"
        if alone := self._alone:
            words += f". If done alone, {self._words(alone)}"
            if finding.measure.rank(alone) < finding.measure.rank(finding):
                words += ", once its effect on compactions and reviews is replayed too"
        return words

    @property
    def saves_briefly(self) -> str:
        """The same as whole sentences, for a screen's few lines."""
        finding = self.finding
        if not any(finding.saving):
            return "What it saves is not known."
        words = f"Saves {self._words(finding.saving)}"
        if any(finding.per_month):
            words += f"; {self._monthly} a month"
        if (alone := self._alone) and any(alone):
            words += f". If done alone, {self._words(alone)}"
        return f"{words}."

    def _words(self, saving: Saving) -> str:
        return saving_in_words(saving, self.finding.measure)

    @property
    def _monthly(self) -> str:
        return _figures(self.finding.per_month, self.finding.measure)[0]

    @property
    def _alone(self) -> Saving | None:
        """What it saves if done alone, where that reads differently from its share."""
        alone = self.finding.alone
        return alone if alone and self._words(alone) != self._words(self.finding.saving) else None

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
            "evidence": evidence,
        }
