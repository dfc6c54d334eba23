"""`history`, `undo` and `purge`."""

from collections.abc import Iterator
from typing import Any

import click

from ...data.actions import engine, journal
from ...data.actions.journal import Action
from ...data.display import iso_time, moment, plural, size
from ...data.errors import LensError
from ..blocks import Block, Column, Table
from ..confirm import agreed, asks, confirm_options, declined, item_json, listing, payload, preview
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="history 3")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@pass_run
def history(run: Run, id: int | None) -> None:
    """List the actions on this home, or show what one of them wrote."""
    actions = [a for a in journal.history(run.home, run.warnings) if id in (None, a.id)]
    if id is not None and not actions:
        raise LensError(f"There is no action {id} to show.")
    columns: list[Column[Action]] = [
        Column("action", lambda a: str(a.id), lambda a: a.id),
        Column("when", lambda a: moment(a.at)),
        Column("what", lambda a: a.title),
        Column("changes", lambda a: f"{len(a.changes):,}", lambda a: len(a.changes)),
        Column("status", lambda a: a.standing),
    ]

    def blocks() -> Iterator[Block]:
        yield Table("History", columns, actions, "Nothing has been changed in this home.")
        if id is not None:
            yield from listing(run, "Changes", list(actions[0].changes), actions[0].held)

    partial = [action for action in actions if action.status == "partial"]
    attention = [Table("Partly made or undone", columns, partial)] * bool(partial)
    emit(run, {"actions": list(map(_as_json, actions))}, blocks(), attention)


def _as_json(action: Action) -> dict[str, Any]:
    keys = ("id", "title", "tag", "status", "quiet", "purged", "undoable")
    return {key: getattr(action, key) for key in keys} | {
        "at": iso_time(action.at),
        "changes": list(map(item_json, action.changes)),
    }


@click.command(cls=Command, example="undo 3 --yes")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@confirm_options()
@pass_run
def undo(run: Run, id: int | None) -> None:
    """Take back an action: by default the latest that was not run with --quiet."""
    action = engine.find_action(run.home, id, run.warnings)
    if action is None:
        emit(run, payload(engine.Outcome()), ["Nothing to undo."])
        return
    plan = engine.undo_plan(run.home, action)
    went_ahead = agreed(run, "Undo?", preview(run, plan, details=False))
    if went_ahead:
        outcome = engine.undo(run.home, action.id, run.warnings)
        ending: list[Block] = [
            f"Took back {plural(len(outcome.changes), 'change')} of action {action.id}."
        ]
    else:
        outcome, ending = engine.Outcome(None, plan.changes, plan.held), declined(run)
    unseen = [] if asks(run) else outcome.changes
    blocks = [*listing(run, plan.title, unseen, outcome.held, details=False), *ending]
    emit(run, payload(outcome), blocks, attention=() if went_ahead and not outcome.held else blocks)


@click.command(cls=Command, example="purge --dry-run")
@confirm_options()
@pass_run
def purge(run: Run) -> None:
    """Delete the quarantined files for good."""
    files, total = engine.quarantined(run.home)
    what = f"{plural(files, 'file')} ({size(total)})"
    warning = f"The quarantine holds {what}. A purge is final: no undo brings them back."
    purged = bool(files) and agreed(run, "Delete them?", [warning])
    result = payload(engine.Outcome()) | {"applied": purged, "files": files, "bytes": total}
    if purged:
        engine.purge(run.home, run.warnings)
        emit(run, result, [f"Deleted {what}. This is final."])
    elif files:
        blocks = declined(run, warning)
        emit(run, result, blocks, attention=blocks)
    else:
        emit(run, result, ["The quarantine is empty."])
