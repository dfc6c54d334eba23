"""`digest`: a few lines for a phone, and the job that sends them."""

import click

from ..blocks import Verbatim
from ..confirm import confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..run import Run


@click.group(cls=Group, example="digest --quiet", invoke_without_command=True)
@pass_run
def digest(run: Run) -> None:
    """Print a short summary: yesterday, this month, any problem, and the best next step.

    With --quiet it prints only the problems. `hermes-lens digest install` has Hermes send it to
    your chat every day.
    """
    if click.get_current_context().invoked_subcommand:
        return
    found = run.read(for_findings=True).digest(run.home_options)
    alarms = "\n".join(found.alarms)
    payload = {"text": found.text, "alarms": found.alarms}
    emit(run, payload, [Verbatim(found.text)], attention=[Verbatim(alarms)] if alarms else ())


@digest.command(example="digest install --at 07:30 --deliver telegram")
@click.option(
    "--at",
    default="08:00",
    show_default=True,
    metavar="HH:MM",
    help="The time of day at which to send it.",
)
@click.option(
    "--deliver",
    default="origin",
    metavar="TARGET",
    help="Where to send it, as Hermes names the place, such as telegram or discord:123. [default:"
    " your home channel]",
)
@confirm_options()
@pass_run
def install(run: Run, at: str, deliver: str) -> None:
    """Have Hermes send the digest to your chat every day.

    The job calls no model, so it costs nothing. With --quiet it sends a message only when something
    is wrong.
    """
    is_quiet, run.quiet = run.quiet, False  # here the option is about the job
    confirm(run, run.lens.plan_digest(at, deliver, is_quiet))


@digest.command(example="digest uninstall")
@confirm_options()
@pass_run
def uninstall(run: Run) -> None:
    """Remove the digest's job and its script."""
    confirm(run, run.lens.plan_digest_removal())
