"""Taking a list of changes forward or back. Like changes in one profile go together."""

import shutil
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from ..clock import now
from ..errors import LensError
from .journal import Action, Journal
from .plan import Change, Held, State
from .quarantine import files_under


def finish_undo(journal: Journal, action: Action, taken: list[Change]) -> None:
    action.held = take_back(journal, action, taken)
    action.status, action.undone_at = "partial" if action.held else "undone", now()
    journal.finish(action)


def take_back(journal: Journal, action: Action, taken: list[Change]) -> list[Held]:
    """`taken` grows as it goes, so that the caller knows how far a failure got."""
    vault = journal.vault(action.id)
    found = list(states(action.changes[::-1], vault))
    held = [change.held(lost(action)) for change, state in found if state == "changed"]
    made = [change for change, state in found if state == "applied"]
    for change, refusal in shift(made, vault, forward=False):
        if refusal is None:
            taken.append(change)
        else:
            held.append(change.held(refusal))
    if not any(files_under(vault)):
        shutil.rmtree(vault, ignore_errors=True)
    return held


def tidy(action: Action) -> None:
    for change in action.changes[::-1]:
        change.tidy()


def lost(action: Action) -> str:
    return f"It has {'been purged or ' * action.purged}changed since, and is left as it is."


def _runs(changes: Sequence[Change]) -> Iterator[list[Change]]:
    return (list(run) for _, run in groupby(changes, lambda c: (type(c), c.store)))


def states(changes: Sequence[Change], vault: Path) -> Iterator[tuple[Change, State]]:
    for run in _runs(changes):
        yield from zip(run, type(run[0]).states(run, vault), strict=True)


def shift(
    changes: Sequence[Change], vault: Path, forward: bool
) -> Iterator[tuple[Change, str | None]]:
    for run in _runs(changes):
        yield from zip(run, type(run[0]).shift_all(run, vault, forward), strict=True)


def cause(error: LensError | OSError) -> str:
    if isinstance(error, LensError):
        return str(error)
    return f"Cannot write {error.filename or 'a file'}: {error.strerror or error}."
