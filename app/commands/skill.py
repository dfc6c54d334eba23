"""`skill install` and `skill uninstall`."""

import click

from ..confirm import confirm, confirm_options
from ..options import Group, pass_run
from ..run import Run


@click.group(cls=Group, example="skill install")
def skill() -> None:
    """Give your agent a short Hermes skill, with which it can check its own spend."""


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
    """Remove the skill. Its file is moved to the quarantine, so this can be undone."""
    confirm(run, run.lens.plan_skill_removal())
