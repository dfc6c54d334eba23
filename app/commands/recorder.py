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
    """Record each call exactly, with a small Hermes plugin. Optional."""


@recorder.command(example="recorder install --yes")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Put the recorder into each profile and enable it, or bring it up to date."""
    confirm(run, run.lens.plan_recorder(plugin_files()))


@recorder.command(example="recorder uninstall --remove-data")
@click.option("--remove-data", is_flag=True, help="Move its database to the quarantine too.")
@confirm_options()
@pass_run
def uninstall(run: Run, remove_data: bool) -> None:
    """Disable and remove the recorder. Its database stays unless you say otherwise."""
    if run.lens.has_recordings() and not remove_data and asks(run):
        question = f"Remove {DATABASE} too? It holds history that Hermes may have pruned."
        remove_data = click.confirm(question, default=False, err=True)
    confirm(run, run.lens.plan_recorder_removal(remove_data))


@recorder.command(example="recorder status --quiet")
@pass_run
def status(run: Run) -> None:
    """Say whether the recorder is at work in each profile."""
    found = run.lens.recorders()
    columns: list[TextColumn[RecorderStatus]] = [
        TextColumn("profile", lambda s: s.profile),
        TextColumn("state", lambda s: s.state),
        TextColumn("calls", lambda s: f"{s.calls:,}", lambda s: s.calls),
        TextColumn("last call", lambda s: moment(s.last_call_at)),
        TextColumn(
            "drift", lambda s: UNKNOWN if s.drift is None else f"{s.drift:+.1%}", lambda s: s.drift
        ),
        TextColumn("size", lambda s: size(s.bytes), lambda s: s.bytes),
    ]

    problems = [f"{s.profile}: {s.problem}" for s in found if s.problem]
    blocks: list[Block] = [TextTable("Recorder", columns, found), *problems]
    emit(run, {"profiles": list(map(asdict, found))}, blocks, attention=problems)
