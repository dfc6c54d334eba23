"""Applying a plan. Undoing it, and emptying the quarantine, are offered from here too."""

from typing import cast

from ..clock import now
from ..errors import LensError
from ..hermes.home import Home
from ..homes.record import remember
from . import shifting
from .journal import Action, Journal, Kind
from .places import Places
from .plan import Change, Held, Outcome, Plan, runs
from .profile import CreateProfile
from .purging import purge, quarantined, stock
from .recovery import turn
from .undoing import find_action, undo, undo_plan

__all__ = ["Outcome", "apply", "find_action", "purge", "quarantined", "stock", "undo", "undo_plan"]


def apply(home: Home, plan: Plan, warnings: list[str], *, quiet: bool = False) -> Outcome:
    """Make the plan's changes as one action. On a failure, what was made is taken back."""
    if not plan.changes:
        return Outcome(held=plan.held)
    with turn(home, warnings) as journal:
        id = journal.next_id()
        due, skipped = _still_due(journal, id, plan)
        action = Action(
            id=id,
            at=now(),
            title=plan.title,
            tag=plan.tag,
            quiet=quiet,
            status="applying",
            changes=cast(list[Kind], journal.places.stamped(due)),
        )
        journal.begin(action)
        try:
            made = []
            for change, refusal in shifting.shift(due, journal.vault(id), forward=True):
                if refusal is None:
                    made.append(change)
                elif plan.independent:
                    skipped.append(change.held(refusal))
                else:
                    raise LensError(refusal)
            if any(isinstance(change, CreateProfile) for change in made):
                remember(home)
            action.changes = cast(list[Kind], Places(home).stamped(made))
            action.status, action.held = "applied", skipped
            if made:
                journal.save(action)
        except (LensError, OSError) as error:
            raise LensError(f"{shifting.cause(error)} {_abandon(journal, action)}") from error
        journal.under_way.unlink()
        return Outcome(id if made else None, made, skipped + plan.held)


def _still_due(journal: Journal, id: int, plan: Plan) -> tuple[list[Change], list[Held]]:
    """What another copy has done must not enter our record, or our undo would take it back."""
    due, skipped = [], []
    for run in runs(plan.changes):
        if absence := journal.places.absence(journal.places.stamped(run[:1])[0]):
            if not plan.independent:
                raise LensError(f"{run[0].target}: {absence} Nothing was changed.")
            skipped += [change.held(absence) for change in run]
            continue
        for change, state in shifting.states(run, journal.vault(id)):
            if state == "applied":
                skipped.append(change.held("It has been done already."))
            else:
                due.append(change)
    return due, skipped


def _abandon(journal: Journal, action: Action) -> str:
    try:
        shifting.tidy(journal, action)
        shifting.roll_back(journal, action)
        journal.under_way.unlink()
    except (LensError, OSError):
        return "Some changes were made. Fix the cause and run hermes-lens again to roll them back."
    return "Nothing was changed."
