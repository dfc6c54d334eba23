"""`demo`: a generated home that is kept, to try changes on."""

import shlex
from pathlib import Path

import click

from ...data.display import iso_time, moment
from ...data.lens import Lens
from ...data.results import LensError
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="demo lens-demo")
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option(
    "--add-week",
    is_flag=True,
    help="Add a week of use to the demo in DIR, under its present settings,"
    " so that `plan` can check what a change saved.",
)
@pass_run
def demo(run: Run, folder: Path, add_week: bool) -> None:
    """Write a demo home into a new or empty folder, to use with --home.

    Unlike --demo it is kept, so you can apply a change, look again and undo it. Its clock stands
    still, and its history and settings stay in that folder. Delete the folder when you are done.
    """
    if run.read_only:
        raise LensError("--read-only allows no change, so no demo was written.")
    command = shlex.join(["hermes-lens", "--home", str(folder)])
    if add_week:
        now = Lens.add_demo_week(folder)
        said = (
            f"Added a week of use. It is now {moment(now)} in the demo.\n"
            f"`{command} plan` checks a plan that you applied."
        )
    else:
        now = Lens.write_demo(folder)
        said = (
            f"Wrote a demo home and its provider's statement to {folder}.\n"
            f"`{command}` opens it. Delete the folder when you are done."
        )
    emit(run, {"home": str(folder.expanduser().resolve()), "now": iso_time(now)}, [said])
