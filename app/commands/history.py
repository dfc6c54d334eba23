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
    help="Say where this home was, if its journal has not followed it.",
)
@pass_run
def history(run: Run, id: int | None, moved_from: Path | None = None) -> None:
    """List the actions on this home, or show what one of them wrote."""
    if moved_from:
        run.lens.moved_from(moved_from)
    actions = [action for action in run.lens.history() if id in (None, action.id)]
    _mention_strays(run)
    if id is not None and not actions:
        raise LensError(f"There is no action {id} to show.")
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
@confirm_options()
@pass_run
def undo(run: Run, id: int | None) -> None:
    """Take back an action: by default the latest that was not run with --quiet."""
    action = run.lens.action(id)
    if action is None:
        _mention_strays(run)
        emit(run, payload(Outcome()), ["Nothing to undo."])
        return
    plan = run.lens.plan_undo(action)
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


@click.command(cls=Command, example="purge --dry-run")
@confirm_options()
@pass_run
def purge(run: Run) -> None:
    """Delete the quarantined files for good."""
    shown = run.lens.plan_purge()
    result = payload(Outcome()) | {"files": shown.files, "bytes": shown.bytes}
    if not shown.files:
        emit(run, result, [shown.summary])
    elif agreed(run, "Delete them?", [shown.summary]):
        deleted = run.lens.purge(shown)
        result |= {"applied": bool(deleted.files), "files": deleted.files, "bytes": deleted.bytes}
        emit(run, result, [f"Deleted {deleted.amount}. This is final."])
    else:
        blocks = declined(run, shown.summary)
        emit(run, result, blocks, attention=blocks)


def _mention_strays(run: Run) -> None:
    if not run.demo:
        run.warnings += run.lens.stray_journals()
