"""`skill install` and `skill uninstall`."""

import click

from ..confirm import confirm, confirm_options
from ..options import Group, pass_run
from ..run import Run


@click.group(cls=Group, example="skill install")
def skill() -> None:
    """Let the agent audit itself, through a short Hermes skill."""


@skill.command(example="skill install --profile work")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Add the skill to the default profile, or to the one that --profile names."""
    hint = "In a new Hermes session, type /hermes-lens or ask where the tokens go."
    confirm(run, run.lens.plan_skill(), afterwards=[hint])


@skill.command(example="skill uninstall")
@confirm_options()
@pass_run
def uninstall(run: Run) -> None:
    """Move the skill to the quarantine."""
    confirm(run, run.lens.plan_skill_removal())
