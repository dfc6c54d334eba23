"""`apply`, `dismiss`, `done` and `restore`: what to do about a finding."""

import click

from ...data.results.advice import State
from ...data.results.findings import Finding
from ..blocks import Verbatim
from ..confirm import command_line, confirm, confirm_options, way_back
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_named = click.argument("name", metavar="FINDING")
_TRACKED = "After some use, `hermes-lens findings` shows how much it really saved."


@click.command(cls=Command, example="apply mcp --dry-run")
@_named
@click.option("--prompt", is_flag=True, help="Only print a prompt to paste into a Hermes chat.")
@confirm_options(also_looks=True)
@pass_run
def apply(run: Run, name: str, prompt: bool) -> None:
    """Make one finding's change to config.yaml or jobs.json, after a preview.

    FINDING is an id that `hermes-lens findings` lists, or the start of one. `hermes-lens undo`
    reverses the change.
    """
    if not prompt:
        run.home.require_one()
    finding = _finding(run, name)
    if prompt:
        emit(run, {"finding": finding.id, "prompt": finding.prompt}, [Verbatim(finding.prompt)])
        return
    confirm(run, run.lens.plan_finding(finding, run.scope), {"finding": finding.id}, [_TRACKED])


@click.command(cls=Command, example="dismiss batch")
@_named
@pass_run
def dismiss(run: Run, name: str) -> None:
    """Hide a finding until its saving has doubled.

    FINDING is an id that `hermes-lens findings` lists, or the start of one.
    """
    _mark(run, name, "dismissed", "It comes back if its saving doubles.")


@click.command(cls=Command, example="done dup")
@_named
@pass_run
def done(run: Run, name: str) -> None:
    """Mark a finding as fixed by you, and track what the fix saves.

    FINDING is an id that `hermes-lens findings` lists, or the start of one.
    """
    _mark(run, name, "done", _TRACKED)


@click.command(cls=Command, example="restore batch-206a1")
@_named
@pass_run
def restore(run: Run, name: str) -> None:
    """Show a finding again that you dismissed or marked as done.

    FINDING is its full id. This changes no setting; `hermes-lens undo` reverses an applied change.
    """
    id = name.strip().lower()
    mark = run.read().restore(id)
    lines = [f"{id} is open again: {mark.title}"]
    if mark.action and run.home.is_several:
        lines.append(f"Its change is still in place, as action {mark.action} of its home.")
    elif mark.action:
        lines.append(f"Its change is still in place. {way_back(run, mark.action)}")
    emit(run, {"finding": id, "state": "open"}, lines)


def _finding(run: Run, name: str) -> Finding:
    return run.read(for_findings=True).finding(name, run.scope)


def _mark(run: Run, name: str, state: State, then: str) -> None:
    finding = _finding(run, name)
    run.lens.mark(finding, state, run.scope)
    lines = [
        f"{finding.id} is {state}: {finding.title}",
        f"{then} To list it again: {command_line(run, 'restore', finding.id)}",
    ]
    emit(run, {"finding": finding.id, "state": state}, lines)
