"""`run-script`."""

import click

from ...data.results.changes import TIME_LIMIT
from ..blocks import Verbatim
from ..confirm import agreed, confirm_options, declined
from ..options import Command, pass_run, timeout_option
from ..output import emit
from ..run import Run


@click.command("run-script", cls=Command, example="run-script f71509d194f4")
@click.argument("job_id", metavar="[JOB]", required=False)
@timeout_option(TIME_LIMIT, "Stop the script after this many seconds.")
@confirm_options("Run it without asking.", "Show what would be run, and run nothing.")
@pass_run
def run_script(run: Run, job_id: str | None, timeout: int) -> None:
    """Run a cron job's script, to see why it fails.

    JOB is an id that `hermes-lens cron` lists. Without it, the session export script runs. What a
    script does cannot be undone, so you are asked first.
    """
    script = run.lens.script(job_id)
    payload = {"script": str(script.path), "ran": False, "status": None, "output": ""}
    if not agreed(run, "Run it?", [script.warning]):
        blocks = declined(run, script.warning, ending="Nothing was run.")
        emit(run, payload, blocks, attention=blocks)
        return
    ran = run.lens.run_script(script, timeout)
    blocks, failed = [Verbatim(ran.shown), ran.ending], ran.status != 0
    emit(run, payload | {"ran": True} | vars(ran), blocks, attention=blocks if failed else ())
    if failed:
        click.get_current_context().exit(1)
