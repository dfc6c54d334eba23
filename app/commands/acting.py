"""`apply`, `dismiss`, `done` and `restore`: what to do about a finding."""

import click

from ...data.results.advice import State
from ...data.results.findings import Finding
from ..blocks import Verbatim
from ..confirm import confirm, confirm_options, way_back
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_named = click.argument("name", metavar="FINDING")
_TRACKED = "`hermes-lens findings` will show the predicted change beside the observed one."


@click.command(cls=Command, example="apply mcp --dry-run")
@_named
@click.option("--prompt", is_flag=True, help="Only print a prompt to paste into a Hermes chat.")
@confirm_options(also_looks=True)
@pass_run
def apply(run: Run, name: str, prompt: bool) -> None:
    """Make a finding's change to config.yaml or jobs.json, after showing the diff.

    FINDING is an id that `hermes-lens findings` lists, or the start of one.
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
    """Hide a finding until its saving has doubled."""
    _mark(run, name, "dismissed", "It comes back if its saving doubles.")


@click.command(cls=Command, example="done dup")
@_named
@pass_run
def done(run: Run, name: str) -> None:
    """Say that you have acted on a finding yourself, and track what that changes."""
    _mark(run, name, "done", _TRACKED)


@click.command(cls=Command, example="restore batch-206a1")
@_named
@pass_run
def restore(run: Run, name: str) -> None:
    """Open a dismissed or done finding again. `undo` takes back an applied change."""
    id = name.strip().lower()
    mark = run.read().restore(id)
    lines = [f"{id} is open again: {mark.title}"]
    if mark.action and run.home.is_several:
        lines.append(f"Its change stands, as action {mark.action} of its home.")
    elif mark.action:
        lines.append(f"Its change stands. {way_back(run, mark.action)}")
    emit(run, {"finding": id, "state": "open"}, lines)


def _finding(run: Run, name: str) -> Finding:
    return run.read(for_findings=True).finding(name, run.scope)


def _mark(run: Run, name: str, state: State, then: str) -> None:
    finding = _finding(run, name)
    run.lens.mark(finding, state, run.scope)
    lines = [
        f"{finding.id} is {state}: {finding.title}",
        f"{then} `hermes-lens restore {finding.id}` opens it again.",
    ]
    emit(run, {"finding": finding.id, "state": state}, lines)
