"""`run-script`."""

import click

from ...data.actions.scripts import TIME_LIMIT, Script
from ...data.errors import LensError
from ...data.hermes.cron import read_jobs
from ..blocks import Verbatim
from ..confirm import agreed, confirm_options, declined
from ..options import Command, pass_run, timeout_option
from ..output import emit
from ..run import Run


@click.command("run-script", cls=Command, example="run-script f71509d194f4")
@click.argument("job_id", metavar="[JOB]", required=False)
@timeout_option(TIME_LIMIT, "When to stop it.")
@confirm_options(dry_run="Show what would be run.")
@pass_run
def run_script(run: Run, job_id: str | None, timeout: int) -> None:
    """Run a job's script, or the export script, to see why it fails."""
    script = _script_of(run, job_id) if job_id else Script.of(run.profiles[0], None)
    payload = {"script": str(script.path), "ran": False, "status": None, "output": ""}
    if not agreed(run, "Run it?", [script.warning]):
        blocks = declined(run, script.warning, ending="Nothing was run.")
        emit(run, payload, blocks, attention=blocks)
        return
    ran = script.run(timeout)
    blocks, failed = [Verbatim(ran.shown), ran.ending], ran.status != 0
    emit(run, payload | {"ran": True} | vars(ran), blocks, attention=blocks * failed)
    if failed:
        click.get_current_context().exit(1)


def _script_of(run: Run, job_id: str) -> Script:
    found = [(p, j) for p in run.profiles for j in read_jobs(p, run.warnings) if j.id == job_id]
    if len(found) > 1:
        raise LensError(f"Several jobs have the id {job_id}. Choose one with --profile.")
    if not found:
        raise LensError(f"No job has the id {job_id}. `hermes-lens cron` lists them.")
    return Script.of(*found[0])
