"""`skill install` and `skill uninstall`."""

import click

from ..confirm import confirm, confirm_options
from ..options import Group, Run, pass_run


@click.group(cls=Group, example="skill install")
def skill() -> None:
    """Let the agent audit itself, through a short Hermes skill."""


@skill.command(example="skill install --profile work")
@confirm_options
@pass_run
def install(run: Run, yes: bool, dry_run: bool) -> None:
    """Add the skill to the default profile, or to the one that --profile names."""
    from ..skill import install_plan

    hint = "In a new Hermes session, type /hermes-lens or ask where the tokens go."
    confirm(run, install_plan(run.profiles[0]), yes=yes, dry_run=dry_run, afterwards=[hint])


@skill.command(example="skill uninstall")
@confirm_options
@pass_run
def uninstall(run: Run, yes: bool, dry_run: bool) -> None:
    """Move the skill to the quarantine."""
    from ..skill import uninstall_plan

    confirm(run, uninstall_plan(run.profiles[0]), yes=yes, dry_run=dry_run)


COMMANDS = [skill]
