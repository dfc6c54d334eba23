"""`forget`: taking sessions out of the archive."""

import click

from ...data.results import LensError
from ...data.results.bill import Window
from ..confirm import confirm, confirm_options
from ..options import Command, pass_run
from ..run import Run


@click.command(cls=Command, example="forget --before 2026-01-01")
@click.argument("sessions", metavar="[SESSION]...", nargs=-1)
@click.option(
    "--before",
    metavar="WHEN",
    help="Remove every session that was last used before this time, or `all` for every session.",
)
@confirm_options()
@pass_run
def forget(run: Run, sessions: tuple[str, ...], before: str | None) -> None:
    """Remove sessions from the archive, where hermes-lens keeps figures that Hermes deletes.

    Name each SESSION by its id or the start of it, or use --before. Nothing in the Hermes home
    changes.
    """
    if bool(sessions) == bool(before):
        raise click.UsageError("Either name the sessions or give --before, but not both.")
    try:
        Window.parse(before or "all")
    except LensError as error:
        raise click.UsageError(str(error)) from error
    confirm(run, run.read().plan_forget(sessions, before))
