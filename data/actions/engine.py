"""Applying a plan, undoing an action, and settling one that was cut short."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import cast

from ..clock import now
from ..errors import LensError
from ..hermes.home import Home
from .journal import Action, Journal, Kind
from .locks import Busy
from .plan import Change, Held, Plan, State
from .quarantine import files_under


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
        for change, state in _states(plan.changes, vault):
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
        journal.begin(action)
        try:
            made = []
            for change, refusal in _shift(due, vault, forward=True):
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
            raise LensError(f"{_cause(error)} {_roll_back(journal, action, False)}") from error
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
    for change, state in _states(action.changes, Journal(home).vault(action.id)):
        if state == "applied":
            plan.changes.append(change)
        elif state == "changed":
            plan.held.append(change.held(_lost(action)))
    return plan


def undo(home: Home, id: int, warnings: list[str]) -> Outcome:
    """Take back each change of an action, unless the thing has changed since."""
    with _turn(home, warnings) as journal:
        action = find_action(home, id, warnings)
        assert action
        status, action.status = action.status, "undoing"
        journal.begin(action)
        taken: list[Change] = []
        try:
            return _finish_undo(journal, action, taken)
        except (LensError, OSError) as error:
            action.status = "partial" if taken else status
            with suppress(OSError):  # else the next start goes on with it
                journal.finish(action)
            rest = f"Run `hermes-lens undo {id}` for the rest." if taken else "Nothing was undone."
            raise LensError(f"{_cause(error)} {rest}") from error


def recover(home: Home, warnings: list[str]) -> None:
    """Roll back an action, or complete an undo, that was cut short, and say so."""
    journal = Journal(home)
    try:
        if journal.under_way.exists():
            with journal.locked(wait=False):
                _recover(journal, warnings)
    except Busy:
        pass  # it was not cut short: another copy is at work
    except OSError as error:
        warnings.append(f"An action was cut short, and cannot be settled yet. {_cause(error)}")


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
            _recover(journal, warnings)
            yield journal
    except OSError as error:
        raise LensError(_cause(error)) from error


def _recover(journal: Journal, warnings: list[str]) -> None:
    if not journal.under_way.exists():
        return
    try:
        action = journal.read(journal.under_way)
    except LensError as error:
        kept = journal.path(journal.next_id())
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        journal.under_way.rename(kept)
        warnings.append(f"An action was cut short and cannot be settled. {error} See {kept}.")
        return
    name = f"action {action.id} ({action.title})"
    if action.status == "applying" and action.id in journal.ids():
        journal.under_way.unlink()
        warnings.append(f"The last run was cut short just after {name}, which is complete.")
    elif action.status == "applying":
        result = _roll_back(journal, action, True)
        warnings.append(f"The last run was cut short in {name}. {result}")
    else:
        try:
            _tidy(action)
            _finish_undo(journal, action, [])
            result = "It is completed now."
        except LensError as error:
            action.status, result = "partial", f"{error} Run `hermes-lens undo {action.id}`."
            journal.finish(action)
        warnings.append(f"The last run was cut short in the undo of {name}. {result}")


def _roll_back(journal: Journal, action: Action, record: bool) -> str:
    """Take back whatever part was made, and say how that went."""
    try:
        _tidy(action)
        _take_back(journal, action, [])
        if record:
            action.status = "rolled back"
            journal.save(action)
        journal.under_way.unlink()
    except (LensError, OSError) as error:
        action.status = "partial"
        with suppress(OSError):  # else the next start tries again
            journal.finish(action)
        return f"It could not be rolled back: {_cause(error)} Run `hermes-lens undo {action.id}`."
    return "It is rolled back now." if record else "Nothing was changed."


def _finish_undo(journal: Journal, action: Action, taken: list[Change]) -> Outcome:
    action.held = _take_back(journal, action, taken)
    action.status, action.undone_at = "partial" if action.held else "undone", now()
    journal.finish(action)
    return Outcome(action.id if taken or not action.held else None, taken[::-1], action.held)


def _take_back(journal: Journal, action: Action, taken: list[Change]) -> list[Held]:
    vault = journal.vault(action.id)
    states = list(_states(action.changes[::-1], vault))
    held = [change.held(_lost(action)) for change, state in states if state == "changed"]
    made = [change for change, state in states if state == "applied"]
    for change, refusal in _shift(made, vault, forward=False):
        if refusal is None:
            taken.append(change)
        else:
            held.append(change.held(refusal))
    if not any(files_under(vault)):
        shutil.rmtree(vault, ignore_errors=True)
    return held


def _tidy(action: Action) -> None:
    for change in action.changes[::-1]:
        change.tidy()


def _lost(action: Action) -> str:
    return f"It has {'been purged or ' * action.purged}changed since, and is left as it is."


def _runs(changes: Sequence[Change]) -> Iterator[list[Change]]:
    return (list(run) for _, run in groupby(changes, lambda c: (type(c), c.store)))


def _states(changes: Sequence[Change], vault: Path) -> Iterator[tuple[Change, State]]:
    for run in _runs(changes):
        yield from zip(run, type(run[0]).states(run, vault), strict=True)


def _shift(
    changes: Sequence[Change], vault: Path, forward: bool
) -> Iterator[tuple[Change, str | None]]:
    for run in _runs(changes):
        yield from zip(run, type(run[0]).shift_all(run, vault, forward), strict=True)


def _cause(error: LensError | OSError) -> str:
    if isinstance(error, LensError):
        return str(error)
    return f"Cannot write {error.filename or 'a file'}: {error.strerror or error}."
