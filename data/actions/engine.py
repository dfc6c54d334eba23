"""Applying a plan, undoing an action, and emptying the quarantine."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import cast

from ..clock import now
from ..errors import LensError
from ..hermes.home import Home
from . import steps
from .journal import Action, Journal, Kind
from .plan import Change, Held, Plan
from .quarantine import files_under
from .recovery import settle


@dataclass(frozen=True)
class Outcome:
    """What was done, or with no `action` what would be."""

    action: int | None = None
    changes: list[Change] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)

    @property
    def applied(self) -> bool:
        return self.action is not None


def apply(home: Home, plan: Plan, warnings: list[str], *, quiet: bool = False) -> Outcome:
    """Make the plan's changes as one action. On a failure, what was made is taken back."""
    if not plan.changes:
        return Outcome(held=plan.held)
    with _turn(home, warnings) as journal:
        id = journal.next_id()
        vault, due, skipped = journal.vault(id), [], []
        # What another copy has done must not enter our record, or our undo would take it back.
        for change, state in steps.states(plan.changes, vault):
            if state == "applied":
                skipped.append(change.held("It has been done already."))
            else:
                due.append(change)
        action = Action(
            id=id,
            at=now(),
            title=plan.title,
            tag=plan.tag,
            quiet=quiet,
            status="applying",
            changes=cast(list[Kind], due),
        )
        _begin(journal, action)
        try:
            made = []
            for change, refusal in steps.shift(due, vault, forward=True):
                if refusal is None:
                    made.append(change)
                elif plan.independent:
                    skipped.append(change.held(refusal))
                else:
                    raise LensError(refusal)
            action.status, action.changes, action.held = "applied", cast(list[Kind], made), skipped
            if made:
                journal.save(action)
        except (LensError, OSError) as error:
            try:
                steps.tidy(action)
                steps.take_back(journal, action, [])
                journal.under_way.unlink()
                result = "Nothing was changed."
            except (LensError, OSError):
                result = "A part was made. Once the cause is gone, the next start rolls it back."
            raise LensError(f"{steps.cause(error)} {result}") from error
        journal.under_way.unlink()
        return Outcome(id if made else None, made, skipped + plan.held)


def find_action(home: Home, id: int | None, warnings: list[str]) -> Action | None:
    """The action to undo: that one, or the latest that stands and was not run with --quiet."""
    journal = Journal(home)
    if id is not None and id not in journal.ids():
        raise LensError(f"There is no action {id}. `hermes-lens history` lists them.")
    for candidate in journal.ids() if id is None else [id]:
        try:
            action = journal.read(journal.path(candidate))
        except LensError as error:
            # Passing over it would undo an older action than the user means.
            raise LensError(f"{error} The file is kept. Name another action to undo.") from error
        if id is None and (action.quiet or action.undone_at or action.status == "rolled back"):
            continue
        if not action.undoable:
            done = "purged" if action.purged else action.status
            raise LensError(f"Action {action.id} has been {done}, so there is nothing to undo.")
        return action
    return None


def undo_plan(home: Home, action: Action) -> Plan:
    """What undoing would take back, and what has changed since. For showing only."""
    plan = Plan(f"Undo action {action.id}: {action.title}")
    for change, state in steps.states(action.changes, Journal(home).vault(action.id)):
        if state == "applied":
            plan.changes.append(change)
        elif state == "changed":
            plan.held.append(change.held(steps.lost(action)))
    return plan


def undo(home: Home, id: int, warnings: list[str]) -> Outcome:
    """Take back each change of an action, unless the thing has changed since."""
    with _turn(home, warnings) as journal:
        action = find_action(home, id, warnings)
        assert action
        status, action.status = action.status, "undoing"
        _begin(journal, action)
        taken: list[Change] = []
        try:
            steps.finish_undo(journal, action, taken)
        except (LensError, OSError) as error:
            if taken:
                result = "A part was undone. Once the cause is gone, the next start does the rest."
            else:
                action.status, result = status, "Nothing was undone."
                with suppress(OSError):  # else the next start goes on with it
                    journal.finish(action)
            raise LensError(f"{steps.cause(error)} {result}") from error
        return Outcome(id if taken or not action.held else None, taken[::-1], action.held)


def quarantined(home: Home) -> tuple[int, int]:
    """The number of files in the quarantine, and their size."""
    sizes = [file.lstat().st_size for file in files_under(Journal(home).quarantine)]
    return len(sizes), sum(sizes)


def purge(home: Home, warnings: list[str]) -> None:
    """Delete the quarantine. This is final."""
    with _turn(home, warnings) as journal:
        actions = [a for a in journal.actions(warnings) if any(files_under(journal.vault(a.id)))]
        if journal.quarantine.exists():
            shutil.rmtree(journal.quarantine)  # first, since a full disk has no room for a record
        for action in actions:
            action.purged = True
            journal.save(action)


@contextmanager
def _turn(home: Home, warnings: list[str]) -> Iterator[Journal]:
    journal = Journal(home)
    try:
        with journal.locked():
            settle(journal, warnings)
            yield journal
    except OSError as error:
        raise LensError(steps.cause(error)) from error


def _begin(journal: Journal, action: Action) -> None:
    try:
        journal.begin(action)
    except OSError as error:
        raise LensError(f"{steps.cause(error)} Nothing was changed.") from error
