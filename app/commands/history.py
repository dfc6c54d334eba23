"""`history`, `undo` and `purge`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from ...data.display import iso_time, moment
from ...data.results import LensError
from ...data.results.changes import Action, Outcome, undo_result
from ..blocks import Block, TextColumn, TextTable
from ..confirm import (
    agreed,
    asks,
    command_line,
    confirm_options,
    declined,
    item_json,
    listing,
    payload,
    preview,
    telling_of_interrupts,
)
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="history 3")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@click.option(
    "--moved-from",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="The folder that this home was moved from, if its history has not followed it.",
)
@pass_run
def history(run: Run, id: int | None, moved_from: Path | None = None) -> None:
    """List the changes that hermes-lens has made to this home.

    Each confirmed set of changes is one numbered action. Give an ACTION's number to see what it
    wrote.
    """
    if moved_from:
        run.lens.moved_from(moved_from)
    actions = [action for action in run.lens.history() if id in (None, action.id)]
    _mention_strays(run)
    if id is not None and not actions:
        raise LensError(f"There is no action {id} to show. `hermes-lens history` lists them.")
    columns: list[TextColumn[Action]] = [
        TextColumn("action", lambda a: str(a.id), lambda a: a.id),
        TextColumn("when", lambda a: moment(a.at)),
        TextColumn("what", lambda a: a.title),
        TextColumn("changes", lambda a: f"{len(a.changes):,}", lambda a: len(a.changes)),
        TextColumn("status", lambda a: a.standing),
    ]

    def blocks() -> Iterator[Block]:
        yield TextTable("History", columns, actions, run.lens.nothing_changed())
        if id is not None:
            yield from listing(run, "Changes", list(actions[0].changes), actions[0].held)

    partial = [action for action in actions if action.status == "partial"]
    attention = [TextTable("Partly made or undone", columns, partial)] if partial else []
    emit(run, {"actions": list(map(_as_json, actions))}, blocks(), attention)


def _as_json(action: Action) -> dict[str, Any]:
    keys = ("id", "title", "tag", "status", "quiet", "purged", "partly_purged", "undoable")
    return {key: getattr(action, key) for key in keys} | {
        "at": iso_time(action.at),
        "changes": list(map(item_json, action.changes)),
        "held": list(map(item_json, action.held)),
    }


@click.command(cls=Command, example="undo 3 --yes")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@confirm_options("Undo without asking.", "Show what would be undone, and change nothing.")
@pass_run
def undo(run: Run, id: int | None) -> None:
    """Undo an action, after a preview.

    ACTION is a number that `hermes-lens history` lists. By default it is the latest action that was
    not run with --quiet. Anything that has changed since is skipped.
    """
    action = run.lens.action(id)
    if action is None:
        _mention_strays(run)
        said = list(_passed_over(run)) or ["Nothing to undo."]
        emit(run, payload(Outcome()) | {"notes": said}, said)
        return
    plan = run.lens.plan_undo(action)
    if id is None:
        plan.notes += _passed_over(run, newer_than=action.id)
    if not agreed(run, "Undo?", preview(run, plan, details=False)):
        blocks = declined(run, *preview(run, plan, details=False))
        outcome = Outcome(None, plan.changes, plan.held)
        emit(run, payload(outcome) | {"notes": plan.notes}, blocks, attention=blocks)
        return
    with telling_of_interrupts(run):
        outcome = run.lens.undo(action.id, plan)
    if asks(run):
        blocks = list(listing(run, "", [], outcome.held_since(plan)))
    else:
        blocks = [*listing(run, plan.title, outcome.changes, outcome.held, False), *plan.notes]
    result, is_whole = undo_result(action, outcome), outcome.applied and not outcome.held
    if is_whole:
        emit(run, payload(outcome) | {"notes": plan.notes}, [*blocks, result])
        return
    emit(run, payload(outcome) | {"notes": plan.notes}, blocks, attention=blocks)
    raise LensError(result)


def _passed_over(run: Run, newer_than: int = 0) -> Iterator[str]:
    """The latest action that could be undone, but only by its number."""
    left = [it for it in run.lens.history() if it.undoable and it.id > newer_than]
    for action in left[:1]:
        why = "ran with --quiet, as scheduled runs do" if action.quiet else "failed to undo before"
        yield (
            f"Action {action.id} ({action.title}, {moment(action.at)}) {why}, so it is undone only"
            f" by its number: {command_line(run, 'undo', str(action.id))}"
        )
    if left[1:]:
        yield f"{command_line(run, 'history')} lists {len(left) - 1:,} more."


@click.command(cls=Command, example="purge --dry-run")
@confirm_options("Delete without asking.", "Show how much would be deleted, and delete nothing.")
@pass_run
def purge(run: Run) -> None:
    """Permanently delete the files in the quarantine, to free their space.

    Cleanups move files there so that they can be undone. After a purge, they cannot.
    """
    shown = run.lens.plan_purge()
    result = payload(Outcome()) | {"files": shown.files, "bytes": shown.bytes}
    if not shown.files:
        emit(run, result, [shown.summary])
    elif agreed(run, "Delete them?", [shown.summary]):
        deleted = run.lens.purge(shown)
        result |= {"applied": bool(deleted.files), "files": deleted.files, "bytes": deleted.bytes}
        emit(run, result, [f"Deleted {deleted.amount}. This cannot be undone."])
    else:
        blocks = declined(run, shown.summary)
        emit(run, result, blocks, attention=blocks)


def _mention_strays(run: Run) -> None:
    if not run.demo:
        run.warnings += run.lens.stray_journals()
