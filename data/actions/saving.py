"""Applying the steps of a saving plan as one action."""

from dataclasses import dataclass
from pathlib import Path

from .. import clock
from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes
from ..findings.board import mark_applied
from ..hermes.home import Home
from ..planning.applied import AppliedPlan, Work, add_plan
from ..planning.planner import SavingPlan
from .config import CONFIG_FILE
from .finding import lists_seen_by
from .plan import Plan
from .settings import plan_settings


@dataclass(kw_only=True)
class StepsPlan(Plan):
    saving: SavingPlan
    configs: dict[Path, bytes | None]  # as they were at the preview

    def require_same_configs(self) -> None:
        """The total was replayed under all of a config's keys, so any edit voids it."""
        for path, seen in self.configs.items():
            if read_bytes(path, YAML_LIMIT) != seen:
                raise LensError(
                    f"{path} has changed since the preview, so nothing was written."
                    " Make the plan again."
                )


def plan_steps(home: Home, saving: SavingPlan) -> StepsPlan:
    findings = [step.finding for step in saving.steps]
    title = findings[0].change if len(findings) == 1 else f"A plan of {len(findings)} steps"
    whole = StepsPlan(title, saving=saving, configs={})
    for name in dict.fromkeys(finding.profile for finding in findings):
        own, profile = [it for it in findings if it.profile == name], home.profile(name)
        path = profile.path / CONFIG_FILE
        whole.configs[path] = read_bytes(path, YAML_LIMIT)
        settings = [setting for finding in own for setting in finding.settings]
        plan = plan_settings(profile, settings, title, seen=lists_seen_by(own))
        whole.changes += plan.changes
        whole.held += plan.held
        whole.notes += [note for note in plan.notes if note not in whole.notes]
    return whole


def note_steps(
    home: Home, saving: SavingPlan, work: list[Work], action: int, warnings: list[str]
) -> None:
    """Start tracking. The changes are made by now, so a failure here is only a warning."""
    steps = [step.finding.change for step in saving.steps]
    try:
        for step in saving.steps:
            mark_applied(home, step.finding, action)
        name = saving.measure.name
        add_plan(
            home, AppliedPlan(action=action, at=clock.now(), measure=name, steps=steps, work=work)
        )
    except (LensError, OSError) as error:
        warnings.append(f"The changes are made, but they are not tracked. {error}")
