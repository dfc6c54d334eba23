"""`history`, `undo` and `purge`."""

from collections.abc import Iterator
from datetime import datetime
from typing import TYPE_CHECKING, Any

import click

from ...data.display import moment, plural, size
from ..confirm import agreed, asks, confirm_options, listing, payload, preview, unchanged
from ..options import Command, Run, pass_run
from ..output import Block, Column, Table, emit

if TYPE_CHECKING:
    from ...data.actions.journal import Action


@click.command(cls=Command, example="history 3")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@pass_run
def history(run: Run, id: int | None) -> None:
    """List the actions on this home, or show what one of them wrote."""
    from ...data.actions import journal
    from ...data.errors import LensError

    actions = [a for a in journal.history(run.home, run.warnings) if id in (None, a.id)]
    if id is not None and not actions:
        raise LensError(" ".join([f"There is no action {id} to show.", *run.warnings]))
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
            yield from listing("Changes", list(actions[0].changes), actions[0].held)

    emit(run, {"actions": list(map(_as_json, actions))}, blocks)


def _as_json(action: "Action") -> dict[str, Any]:
    keys = ("id", "title", "tag", "status", "quiet", "purged", "undoable")
    return {key: getattr(action, key) for key in keys} | {
        "at": datetime.fromtimestamp(action.at).astimezone().isoformat(timespec="seconds"),
        "changes": [
            {"profile": c.profile, "target": c.target, "why": c.why} for c in action.changes
        ],
    }


@click.command(cls=Command, example="undo 3 --yes")
@click.argument("id", metavar="[ACTION]", type=int, required=False)
@confirm_options
@pass_run
def undo(run: Run, id: int | None, yes: bool, dry_run: bool) -> None:
    """Take back an action: by default the latest that was not run with --quiet."""
    from ...data.actions import engine

    action = engine.find_action(run.home, id, run.warnings)
    if action is None:
        emit(run, payload(engine.Outcome()), lambda: [] if run.quiet else ["Nothing to undo."])
        return
    plan, shown = engine.undo_plan(run.home, action), asks(run, yes, dry_run)
    went_ahead = agreed(run, preview(plan, details=False), "Undo?", yes, dry_run)
    if went_ahead:
        outcome = engine.undo(run.home, action.id, run.warnings)
    else:
        outcome = engine.Outcome(None, plan.changes, plan.held)

    def blocks() -> Iterator[Block]:
        if run.quiet and went_ahead and not outcome.held:
            return
        yield from listing(plan.title, [] if shown else outcome.changes, outcome.held, False)
        if went_ahead:
            yield f"Took back {plural(len(outcome.changes), 'change')} of action {action.id}."
        else:
            yield unchanged(run, True, shown)

    emit(run, payload(outcome), blocks)


@click.command(cls=Command, example="purge --dry-run")
@confirm_options
@pass_run
def purge(run: Run, yes: bool, dry_run: bool) -> None:
    """Delete the quarantined files for good."""
    from ...data.actions import engine

    files, total = engine.quarantined(run.home)
    what = f"{plural(files, 'file')} ({size(total)})"
    warning = f"The quarantine holds {what}. A purge is final: no undo brings them back."
    purged = bool(files) and agreed(run, warning, "Delete them?", yes, dry_run)
    if purged:
        engine.purge(run.home, run.warnings)
        lines = [] if run.quiet else [f"Deleted {what}. This is final."]
    elif files:
        shown = asks(run, yes, dry_run)
        lines = [warning] * (not shown) + [unchanged(run, True, shown)]
    else:
        lines = [] if run.quiet else ["The quarantine is empty."]
    emit(
        run,
        payload(engine.Outcome()) | {"applied": purged, "files": files, "bytes": total},
        lambda: lines,
    )


COMMANDS = [history, undo, purge]
