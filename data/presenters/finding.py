"""A finding as it is shown."""

from dataclasses import dataclass
from typing import Any

from ..display import UNKNOWN, count, money, percent
from ..findings.finding import Finding, Findings, Saving
from ..ledger.measure import MONEY, TOKENS, Measure
from ..replay.misfit import POOR_SPLIT

_AS_THEY_ARE = (
    *("id", "detector", "profile", "title", "why", "tokens", "usd", "basis", "sized"),
    *("risk", "risk_note", "plan", "prompt", "settings", "model_written", "tool_call_ids"),
    "caution",
)


def amount_of(saving: Saving, measure: Measure) -> float | None:
    return saving.usd if measure is MONEY else saving.tokens


def spell_saving(saving: Saving, measure: Measure | None = None) -> str:
    """In one measure; without one, `~$4.10 and ~499k tokens`, or whichever of the two there is."""
    if measure:
        return measure.spell(amount_of(saving, measure), True)
    parts = []
    if saving.usd:
        parts.append(money(saving.usd, True))
    if saving.tokens:
        parts.append(f"{count(saving.tokens, True)} tokens")
    return " and ".join(parts) or "nothing"


def avoidable_share(found: Findings, measure: Measure = MONEY) -> str:
    """Of the bill. Tokens stand in for money where nothing has a price."""
    if measure is TOKENS:
        return percent(found.avoidable.tokens / (found.bill.tokens or 1), 1, True)
    return percent(found.share, 1, True)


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
        words = spell_saving(finding.saving) if finding.sized else "an amount that is not known"
        if any(finding.per_month):
            monthly = finding.per_month._replace(tokens=0) if finding.usd else finding.per_month
            words += f"; {spell_saving(monthly)} a month"
        if alone := self._alone:
            words += f". If done alone, {spell_saving(alone)}"
            if alone.rank < finding.saving.rank:
                words += ", once its effect on compactions and reviews is replayed too"
        return words

    @property
    def saves_briefly(self) -> str:
        """The same as whole sentences, for a screen's few lines."""
        finding = self.finding
        if not any(finding.saving):
            return "What it saves is not known."
        words = f"Saves {spell_saving(finding.saving)}"
        if any(finding.per_month):
            words += (
                f"; {spell_saving(finding.per_month, MONEY if finding.usd else TOKENS)} a month"
            )
        if (alone := self._alone) and any(alone):
            words += f". If done alone, {spell_saving(alone)}"
        return f"{words}."

    @property
    def _alone(self) -> Saving | None:
        """What it saves if done alone, where that reads differently from its share."""
        alone = self.finding.alone
        return alone if alone and spell_saving(alone) != spell_saving(self.finding.saving) else None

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
