"""`recorder`: the optional Hermes plugin that records each call."""

from dataclasses import asdict

import click

from ...data.display import UNKNOWN, moment, size
from ...data.results.health import DATABASE, RecorderStatus
from ..blocks import Block, TextColumn, TextTable
from ..confirm import asks, confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..plugin_files import plugin_files
from ..run import Run


@click.group(cls=Group, example="recorder install")
def recorder() -> None:
    """Record the exact size of each call, with a small, optional Hermes plugin."""


@recorder.command(example="recorder install --yes")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Install the recorder plugin in each profile and enable it, or update it."""
    confirm(run, run.lens.plan_recorder(plugin_files()))


@recorder.command(example="recorder uninstall --remove-data")
@click.option("--remove-data", is_flag=True, help="Also move what it recorded to the quarantine.")
@confirm_options()
@pass_run
def uninstall(run: Run, remove_data: bool) -> None:
    """Disable and remove the recorder. What it recorded is kept unless you give --remove-data."""
    if run.lens.has_recordings() and not remove_data and asks(run):
        question = f"Remove {DATABASE} too? It holds history that Hermes may have pruned."
        remove_data = click.confirm(question, default=False, err=True)
    confirm(run, run.lens.plan_recorder_removal(remove_data))


@recorder.command(example="recorder status --quiet")
@pass_run
def status(run: Run) -> None:
    """Show whether the recorder is running in each profile."""
    found = run.lens.recorders()
    columns: list[TextColumn[RecorderStatus]] = [
        TextColumn("profile", lambda s: s.profile),
        TextColumn("state", lambda s: s.state_in_words),
        TextColumn("calls", lambda s: f"{s.calls:,}", lambda s: s.calls),
        TextColumn("last call", lambda s: moment(s.last_call_at)),
        TextColumn(
            "drift", lambda s: UNKNOWN if s.drift is None else f"{s.drift:+.1%}", lambda s: s.drift
        ).headed("estimate off by"),
        TextColumn("size", lambda s: size(s.bytes), lambda s: s.bytes),
    ]

    problems = [f"{s.profile}: {s.problem}" for s in found if s.problem]
    blocks: list[Block] = [TextTable("Recorder", columns, found), *problems]
    if all(s.state == "not installed" for s in found):
        blocks.append("The recorder is optional. `hermes-lens recorder install` adds it.")
    emit(run, {"profiles": list(map(asdict, found))}, blocks, attention=problems)
