"""`recorder`: the optional Hermes plugin that records each call."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from ..confirm import asks, confirm, confirm_options
from ..options import Group, Run, pass_run
from ..output import Block, Column, Table, emit


@click.group(cls=Group, example="recorder install")
def recorder() -> None:
    """Record each call exactly, with a small Hermes plugin. Optional."""


@recorder.command(example="recorder install --yes")
@confirm_options
@pass_run
def install(run: Run, yes: bool, dry_run: bool) -> None:
    """Put the recorder into each profile and enable it, or bring it up to date."""
    from ...data.actions.recorder import install_plan
    from ...data.errors import LensError

    folder = Path(__file__).parents[1] / "recorder"
    files = [*sorted(folder.glob("*.py")), folder / "plugin.yaml"]
    plan = install_plan(run.profiles, {file.name: file.read_bytes() for file in files})
    if len(plan.held) == len(run.profiles):
        raise LensError(plan.held[0].why)
    if not run.settings.recorder_enabled:
        run.warnings.append("recorder_enabled is false, so the recorder will record nothing.")
    confirm(run, plan, yes=yes, dry_run=dry_run)


@recorder.command(example="recorder uninstall --remove-data")
@click.option("--remove-data", is_flag=True, help="Move its database to the quarantine too.")
@confirm_options
@pass_run
def uninstall(run: Run, remove_data: bool, yes: bool, dry_run: bool) -> None:
    """Disable and remove the recorder. Its database stays unless you say otherwise."""
    from ...data.actions.recorder import uninstall_plan
    from ...data.hermes.plugin import DATABASE

    has_data = any((profile.path / DATABASE).exists() for profile in run.profiles)
    if has_data and not remove_data and asks(run, yes, dry_run):
        question = f"Remove {DATABASE} too? It holds history that Hermes may have pruned."
        remove_data = click.confirm(question, default=False, err=True)
    plan = uninstall_plan(run.profiles, remove_data)
    if has_data and not remove_data:
        plan.notes.append(f"{DATABASE} stays and is still read. --remove-data removes it.")
    confirm(run, plan, yes=yes, dry_run=dry_run)


@recorder.command(example="recorder status --quiet")
@pass_run
def status(run: Run) -> None:
    """Say whether the recorder is at work in each profile."""
    from ...data.display import UNKNOWN, moment, size
    from ...data.hermes.recorder_status import RecorderStatus, recorder_status

    found = [recorder_status(p, run.settings.recorder_enabled) for p in run.profiles]
    columns: list[Column[RecorderStatus]] = [
        Column("profile", lambda s: s.profile),
        Column("state", lambda s: s.state),
        Column("calls", lambda s: f"{s.calls:,}", lambda s: s.calls),
        Column("last call", lambda s: moment(s.last_call_at)),
        Column(
            "drift", lambda s: UNKNOWN if s.drift is None else f"{s.drift:+.1%}", lambda s: s.drift
        ),
        Column("size", lambda s: size(s.bytes), lambda s: s.bytes),
    ]

    def blocks() -> Iterator[Block]:
        if not run.quiet:
            yield Table("Recorder", columns, found)
        yield from (f"{s.profile}: {s.problem}" for s in found if s.problem)

    emit(run, {"profiles": list(map(asdict, found))}, blocks)


COMMANDS = [recorder]
