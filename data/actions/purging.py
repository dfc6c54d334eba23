"""Deleting quarantined files for good: those that the question showed, and no others."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from ..display import plural, size
from ..errors import LensError
from ..hermes.home import Home
from ..homes.record import sole_profile
from . import shifting
from .journal import Action, Journal, Quarantined, open_journal
from .moving import listing
from .quarantine import shelf_name
from .recovery import turn


@dataclass(frozen=True)
class Stock:
    """What the quarantine held at one moment."""

    profile: str | None
    sizes: dict[str, int]  # by file
    folders: list[str]  # innermost first
    actions: list[int]

    @property
    def files(self) -> int:
        return len(self.sizes)

    @property
    def bytes(self) -> int:
        return sum(self.sizes.values())

    @property
    def amount(self) -> str:
        return f"{plural(self.files, 'file')} ({size(self.bytes)})"

    @property
    def summary(self) -> str:
        """What the question says."""
        whose = f"The quarantine of profile {self.profile}" if self.profile else "The quarantine"
        if not self.files:
            return f"{whose} is empty."
        return f"{whose} holds {self.amount}. A purge is final: no undo brings them back."


def stock(home: Home, warnings: list[str], profile: str | None = None) -> Stock:
    journal, profile = open_journal(home, warnings), sole_profile(home, profile)
    found = Stock(profile, {}, [], [])
    for vault in sorted(journal.quarantine.glob("*")):
        for shelf in [vault] if profile is None else _shelves(journal, vault, profile):
            files = {file: status.st_size for file, status in listing(str(shelf))}
            found.sizes.update(files)
            found.folders.extend(folder for folder, _, _ in os.walk(shelf, topdown=False))
            if files and vault.name.isdecimal():
                found.actions.append(int(vault.name))
    return found


def quarantined(home: Home, profile: str | None = None) -> tuple[int, int]:
    """The number of files in the quarantine, and their size."""
    found = stock(home, [], profile)
    return found.files, found.bytes


def purge(home: Home, warnings: list[str], shown: Stock | None = None) -> Stock:
    """Delete what was `shown`, or else all of the quarantine, and say what went. This is final."""
    with turn(home, warnings) as journal:
        shown = shown or stock(home, warnings)
        deleted, failure = Stock(shown.profile, {}, [], shown.actions), None
        try:  # the files go first, since a full disk has no room for a record
            for file, length in shown.sizes.items():
                try:
                    os.unlink(file)  # noqa: PTH108
                    deleted.sizes[file] = length
                except FileNotFoundError:  # an undo has taken it back
                    pass
                except OSError as error:
                    failure = failure or error
        finally:
            for folder in shown.folders:
                with suppress(OSError):  # one that holds something stays
                    Path(folder).rmdir()
            _record(journal, deleted, warnings)
        if failure:
            cause = shifting.cause(failure, "delete")
            raise LensError(f"{cause} Deleted {deleted.amount} of {shown.amount}.") from failure
        return deleted


def _shelves(journal: Journal, vault: Path, profile: str) -> list[Path]:
    """The profile's folders in a vault. They bear the name that it had then."""
    try:
        changes = journal.read(journal.path(int(vault.name))).changes
    except (LensError, ValueError):
        return [shelf for shelf in vault.glob("*") if unquote(shelf.name) == profile]
    own = (changes[position] for position in journal.places.chosen(changes, profile))
    names = {shelf_name(change.shelf) for change in own if change.profile == profile}
    return [vault / name for name in sorted(names)]


def _record(journal: Journal, deleted: Stock, warnings: list[str]) -> None:
    start = len(str(journal.quarantine)) + 1
    touched = {file[start:].partition(os.sep)[0] for file in deleted.sizes}
    for id in journal.ids():
        if str(id) not in touched:
            continue
        try:
            action = journal.read(journal.path(id))
        except LensError as error:
            warnings.append(f"{error} The file is kept.")
            continue
        _note_losses(action, journal.vault(id))
        journal.save(action)


def _note_losses(action: Action, vault: Path) -> None:
    back = set(action.taken_back)
    # An undo that noted no positions leaves only the home to tell what it took back.
    untold = action.undone_at and not back
    action.purged_changes = [
        position
        for position, change in enumerate(action.changes)
        if isinstance(change, Quarantined)
        and position not in back
        and not change.is_kept(vault)
        and not (untold and change.state(vault) == "pending")
    ]
    action.partly_purged = bool(listing(str(vault)))
    action.purged = not action.partly_purged
