"""Taking turns at the journal, and settling an action or an undo that was cut short."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ..errors import LensError
from ..hermes.home import Home
from ..homes.record import remember
from ..homes.relocating import follow
from . import shifting
from .journal import Action, Journal
from .locks import Busy


@contextmanager
def turn(home: Home, warnings: list[str]) -> Iterator[Journal]:
    """The journal, locked and settled. What Ctrl-C cuts short is settled at once."""
    if not home.root.is_dir():
        raise LensError(f"The home is no longer at {home.root}. Nothing was changed.")
    follow(home, warnings)
    journal = Journal(home)
    try:
        with journal.locked():
            with suppress(OSError):  # a purge must work on a full disk
                remember(home)
            settle(journal, warnings)
            try:
                yield journal
            except KeyboardInterrupt:
                settle(Journal(home), warnings, "This run")
                raise
            with suppress(OSError):
                remember(home)
    except OSError as error:
        raise LensError(shifting.cause(error)) from error


def recover(home: Home, warnings: list[str]) -> None:
    """Roll back an action, or complete an undo, that was cut short, and say so."""
    follow(home, warnings)
    journal = Journal(home)
    try:
        if journal.under_way.exists():
            with journal.locked(wait=False):
                settle(journal, warnings)
    except Busy:
        pass  # it was not cut short: another copy is at work
    except OSError as error:
        warnings.append(
            "An action was interrupted, and cannot be finished or rolled back yet."
            f" {shifting.cause(error)}"
        )


def settle(journal: Journal, warnings: list[str], run: str = "The last run") -> None:
    """`recover`, for one who holds the journal's lock."""
    if not journal.under_way.exists():
        return
    try:
        action = journal.read(journal.under_way)
    except LensError as error:
        kept = journal.path(journal.next_id())
        kept.parent.mkdir(mode=0o700, exist_ok=True)
        journal.under_way.rename(kept)
        warnings.append(
            f"An action was interrupted, and cannot be finished or rolled back. {error} See {kept}."
        )
        return
    name = f"action {action.id} ({action.title})"
    if action.status != "applying":
        warnings.append(f"{run} was interrupted while undoing {name}. {_complete(journal, action)}")
    elif action.id in journal.ids():
        journal.under_way.unlink()
        warnings.append(f"{run} was interrupted just after {name}, which is complete.")
    else:
        warnings.append(f"{run} was interrupted in {name}. {_roll_back(journal, action)}")


def _roll_back(journal: Journal, action: Action) -> str:
    try:
        shifting.tidy(journal, action)
        shifting.roll_back(journal, action)
        action.status = "rolled back"
        journal.finish(action)
    except (LensError, OSError) as error:
        # What does not stand leaves the record, or its undo could take back a later action's work.
        unmade = set(shifting.review(journal, action, range(len(action.changes))).as_before)
        action.changes = [it for at, it in enumerate(action.changes) if at not in unmade]
        action.status = "partial"
        with suppress(OSError):  # else the next start tries again
            journal.finish(action)
        return _stands(action, shifting.cause(error))
    return "It is rolled back now."


def _complete(journal: Journal, action: Action) -> str:
    """Only what that undo had set out to take back."""
    positions = range(len(action.changes)) if action.undoing is None else action.undoing
    try:
        shifting.tidy(journal, action)
        shifting.note_review(action, shifting.review(journal, action, positions))
        shifting.take_back(journal, action, [])
        shifting.finish_undo(journal, action)
    except (LensError, OSError) as error:
        action.taken_back += shifting.review(journal, action, positions).as_before
        with suppress(OSError):  # else the next start tries again
            shifting.finish_undo(journal, action, was_partial=True)
        return _stands(action, shifting.cause(error))
    return _stands(action, action.held[0].why) if action.held else "It is completed now."


def _stands(action: Action, why: str) -> str:
    return f"Some of its changes are still in place. {why} Run `hermes-lens undo {action.id}`."
