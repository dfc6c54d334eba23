"""`recorder`: the optional Hermes plugin that records each call."""

from dataclasses import asdict
from pathlib import Path

import click

from ...data.actions.recorder import install_plan, uninstall_plan
from ...data.display import UNKNOWN, moment, size
from ...data.errors import LensError
from ...data.hermes.plugin import DATABASE
from ...data.hermes.recorder_status import RecorderStatus, recorder_status
from ..blocks import Block, TextColumn, TextTable
from ..confirm import asks, confirm, confirm_options
from ..options import Group, pass_run
from ..output import emit
from ..run import Run


@click.group(cls=Group, example="recorder install")
def recorder() -> None:
    """Record each call exactly, with a small Hermes plugin. Optional."""


@recorder.command(example="recorder install --yes")
@confirm_options()
@pass_run
def install(run: Run) -> None:
    """Put the recorder into each profile and enable it, or bring it up to date."""
    folder = Path(__file__).parents[1] / "recorder"
    files = [*sorted(folder.glob("*.py")), folder / "plugin.yaml"]
    plan = install_plan(run.profiles, {file.name: file.read_bytes() for file in files})
    if len(plan.held) == len(run.profiles):
        raise LensError(plan.held[0].why)
    if not run.settings.recorder_enabled:
        run.warnings.append("recorder_enabled is false, so the recorder will record nothing.")
    confirm(run, plan)


@recorder.command(example="recorder uninstall --remove-data")
@click.option("--remove-data", is_flag=True, help="Move its database to the quarantine too.")
@confirm_options()
@pass_run
def uninstall(run: Run, remove_data: bool) -> None:
    """Disable and remove the recorder. Its database stays unless you say otherwise."""
    has_data = any((profile.path / DATABASE).exists() for profile in run.profiles)
    if has_data and not remove_data and asks(run):
        question = f"Remove {DATABASE} too? It holds history that Hermes may have pruned."
        remove_data = click.confirm(question, default=False, err=True)
    plan = uninstall_plan(run.profiles, remove_data)
    if has_data and not remove_data:
        plan.notes.append(f"{DATABASE} stays and is still read. --remove-data removes it.")
    confirm(run, plan)


@recorder.command(example="recorder status --quiet")
@pass_run
def status(run: Run) -> None:
    """Say whether the recorder is at work in each profile."""
    found = [recorder_status(p, run.settings.recorder_enabled) for p in run.profiles]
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
