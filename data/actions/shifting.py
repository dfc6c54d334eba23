"""Taking a list of changes forward or back. Like changes in one profile go together."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path

from ..clock import now
from ..errors import LensError
from .journal import Action, Journal
from .moving import listing
from .plan import Change, State, runs


@dataclass
class Standing:
    """How some of an action's changes stand now, each by its position in the action."""

    due: list[int] = field(default_factory=list)  # can be taken back
    as_before: list[int] = field(default_factory=list)
    changed: dict[int, str] = field(default_factory=dict)  # no longer as we left it, and why
    blocked: dict[int, str] = field(default_factory=dict)  # may stand, but is out of reach

    @property
    def held(self) -> dict[int, str]:
        return dict(sorted((self.changed | self.blocked).items()))


def review(journal: Journal, action: Action, positions: Iterable[int]) -> Standing:
    """A profile that is gone or unreadable costs only its own changes."""
    found, vault, purged = Standing(), journal.vault(action.id), action.lost
    for _, group in groupby(positions, lambda position: action.changes[position].run):
        run = list(group)
        changes = [action.changes[position] for position in run]
        try:
            if absence := journal.places.absence(changes[0]):
                raise LensError(absence)
            verdicts = [
                (state, None if state == "pending" else change.hindrance(vault, state))
                for change, state in states(changes, vault)
            ]
        except (LensError, OSError) as error:
            found.blocked |= dict.fromkeys(run, cause(error, "read"))
            continue
        for position, (state, hindrance) in zip(run, verdicts, strict=True):
            if position in purged:
                found.changed[position] = "It has been purged."
            elif hindrance:
                (found.changed if state == "changed" else found.blocked)[position] = hindrance
            else:
                (found.due if state == "applied" else found.as_before).append(position)
    _keep_what_is_relied_on(action.changes, found)
    return found


def _keep_what_is_relied_on(changes: Sequence[Change], found: Standing) -> None:
    for change in [changes[position] for position in found.changed]:
        if why := change.holds_the_rest:
            found.changed |= {at: why for at in found.due if changes[at].store == change.store}
            found.due = [at for at in found.due if at not in found.changed]


def note_review(action: Action, found: Standing) -> None:
    """Enter what an undo will not touch, and leave it the rest to do."""
    action.taken_back += found.as_before
    action.undoing = found.due
    for position, why in found.held.items():
        _refuse(action, position, why)


def take_back(journal: Journal, action: Action, taken: list[Change]) -> None:
    """Do `action.undoing`. `taken` grows as it goes, so the caller knows how far a failure got."""
    positions = (action.undoing or [])[::-1]
    changes = [action.changes[position] for position in positions]
    results = shift(changes, journal.vault(action.id), forward=False)
    for position, (change, refusal) in zip(positions, results, strict=True):
        if refusal is None:
            taken.append(change)
            action.taken_back.append(position)
        else:
            _refuse(action, position, refusal)


def finish_undo(journal: Journal, action: Action, was_partial: bool = False) -> None:
    action.undoing, action.taken_back = None, sorted(set(action.taken_back))
    action.refused = sorted(set(action.refused).difference(action.taken_back))
    if action.taken_back:
        action.undone_at = now()
    if len(action.taken_back) == len(action.changes):
        action.status = "undone"
        _drop_if_empty(journal.vault(action.id))
    else:
        action.status = "partial" if action.undone_at or was_partial else "applied"
    journal.finish(action)


def roll_back(journal: Journal, action: Action) -> None:
    """Take back what was made of an unfinished action. It raises if any of that stays."""
    vault = journal.vault(action.id)
    found = review(journal, action, range(len(action.changes)))
    made = [action.changes[position] for position in reversed(found.due)]
    refusals = [refusal for _, refusal in shift(made, vault, forward=False) if refusal]
    if stuck := [*found.blocked.values(), *refusals]:
        raise LensError(stuck[0])
    _drop_if_empty(vault)


def tidy(journal: Journal, action: Action) -> None:
    """Only the changes that were under way can have left drafts."""
    positions = range(len(action.changes)) if action.undoing is None else action.undoing
    changes: list[Change] = [action.changes[position] for position in reversed(positions)]
    for run in runs(changes):
        if not journal.places.absence(run[0]):
            type(run[0]).tidy_all(run)


def states(changes: Sequence[Change], vault: Path) -> Iterator[tuple[Change, State]]:
    for run in runs(changes):
        yield from zip(run, type(run[0]).states(run, vault), strict=True)


def shift(
    changes: Sequence[Change], vault: Path, forward: bool
) -> Iterator[tuple[Change, str | None]]:
    for run in runs(changes):
        yield from zip(run, type(run[0]).shift_all(run, vault, forward), strict=True)


def cause(error: LensError | OSError, verb: str = "write") -> str:
    if isinstance(error, LensError):
        return str(error)
    return f"Cannot {verb} {error.filename or 'a file'}: {error.strerror or error}."


def _refuse(action: Action, position: int, why: str) -> None:
    action.refused.append(position)
    action.held.append(action.changes[position].held(why))


def _drop_if_empty(vault: Path) -> None:
    if not listing(str(vault)):
        shutil.rmtree(vault, ignore_errors=True)
