"""Applying a finding."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..clock import Window
from ..errors import LensError
from ..findings.board import mark_finding
from ..findings.finding import Finding
from ..hermes.home import Home
from ..ledger.ledger import Ledger
from .engine import Outcome
from .plan import Held, Plan
from .settings import plan_settings


@dataclass(kw_only=True)
class FindingPlan(Plan):
    """Knows what to track once it is applied."""

    finding: Finding
    window: Window


def plan_finding(home: Home, finding: Finding) -> Plan:
    if not finding.settings:
        why = (
            f"No setting does this. {' '.join(finding.plan)} `hermes-lens apply {finding.id}"
            f" --prompt` prints a prompt for Hermes, and `hermes-lens done {finding.id}` tracks"
            " the result."
        )
        return Plan(finding.title, held=[Held(finding.profile, finding.id, why)])
    profile, seen = home.profile(finding.profile), lists_seen_by([finding])
    plan = plan_settings(profile, finding.settings, finding.title, finding.id, seen)
    if finding.risk != "none":
        plan.notes.insert(0, f"Risk ({finding.risk}): {finding.risk_note}")
    return plan


def lists_seen_by(findings: Iterable[Finding]) -> dict[str, tuple[str, ...]]:
    """Advice never switches a toolset on, even where a model wrote the list without it."""
    seen = {key: names for finding in findings for key, names in finding.lists_seen}
    return {"agent.disabled_toolsets": (), **seen}


def note_applied(
    ledger: Ledger, finding: Finding, window: Window, outcome: Outcome, warnings: list[str]
) -> None:
    """Start tracking. The change is made by now, so a failure here is only a warning."""
    try:
        if outcome.applied:
            mark_finding(ledger, finding, "applied", window, outcome.action)
    except (LensError, OSError) as error:
        warnings.append(f"The change is made, but it is not tracked. {error}")
