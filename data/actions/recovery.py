"""Settling an action or an undo that was cut short."""

from contextlib import suppress
from typing import cast

from ..errors import LensError
from ..hermes.home import Home
from . import steps
from .journal import Action, Journal, Kind
from .locks import Busy


def recover(home: Home, warnings: list[str]) -> None:
    """Roll back an action, or complete an undo, that was cut short, and say so."""
    journal = Journal(home)
    try:
        if journal.under_way.exists():
            with journal.locked(wait=False):
                settle(journal, warnings)
    except Busy:
        pass  # it was not cut short: another copy is at work
    except OSError as error:
        warnings.append(f"An action was cut short, and cannot be settled yet. {steps.cause(error)}")


def settle(journal: Journal, warnings: list[str]) -> None:
    """`recover`, for one who holds the journal's lock."""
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
        return
    undoing = action.status != "applying"
    try:
        steps.tidy(action)
        if undoing:
            steps.finish_undo(journal, action, [])
        else:
            steps.take_back(journal, action, [])
            action.status = "rolled back"
            journal.finish(action)
        result = f"It is {'completed' if undoing else 'rolled back'} now."
    except (LensError, OSError) as error:
        _leave_partial(journal, action)
        result = f"A part of it stands. {steps.cause(error)} Run `hermes-lens undo {action.id}`."
    warnings.append(f"The last run was cut short in {'the undo of ' * undoing}{name}. {result}")


def _leave_partial(journal: Journal, action: Action) -> None:
    """What does not stand leaves the record, or its undo could take back a later action's work."""
    with suppress(LensError, OSError):
        states = steps.states(action.changes, journal.vault(action.id))
        action.changes = cast(list[Kind], [it for it, state in states if state != "pending"])
    action.status = "partial"
    with suppress(OSError):  # else the next start tries again
        journal.finish(action)
