"""`forget`: taking sessions out of the archive."""

import click

from ...data.results import LensError
from ...data.results.bill import Window
from ..confirm import confirm, confirm_options
from ..options import Command, pass_run
from ..run import Run


@click.command(cls=Command, example="forget --before 2026-01-01")
@click.argument("sessions", metavar="[SESSION]...", nargs=-1)
@click.option("--before", metavar="WHEN", help="All that were last used before this; or `all`.")
@confirm_options()
@pass_run
def forget(run: Run, sessions: tuple[str, ...], before: str | None) -> None:
    """Take sessions out of our archive. Nothing in the Hermes home changes."""
    if bool(sessions) == bool(before):
        raise click.UsageError("Name the sessions, or give --before; one of the two.")
    try:
        Window.parse(before or "all")
    except LensError as error:
        raise click.UsageError(str(error)) from error
    confirm(run, run.read().plan_forget(sessions, before))
