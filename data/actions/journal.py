"""What was done to a home: one file an action, so that a damaged one costs only itself."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .. import paths
from ..errors import LensError
from ..files import MB, read_json, write_atomic
from ..hermes.home import Home
from ..homes.record import sole_profile
from ..homes.relocating import follow
from .config import SetConfig
from .file import WriteFile
from .forgetting import ForgetSession
from .job import AddJob, RemoveJob, SetJob
from .locks import locked
from .memory import EditMemory
from .places import Places
from .plan import Held
from .profile import CreateProfile
from .quarantine import Quarantine
from .recorder import PluginFile
from .repo_file import RepoFile
from .session import CloseSession

Kind = (
    WriteFile
    | EditMemory
    | SetConfig
    | SetJob
    | AddJob
    | RemoveJob
    | Quarantine
    | CloseSession
    | PluginFile
    | CreateProfile
    | RepoFile
    | ForgetSession
)
# The kinds that an undo needs the quarantine for.
Quarantined = Quarantine | ForgetSession

FORMAT = 1
_LIMIT = 500 * MB


class Action(Struct, kw_only=True):
    format: int = FORMAT
    id: int
    at: float
    title: str
    tag: str | None = None
    quiet: bool = False
    # "partial": some changes stand and some do not. Undo can be tried again.
    status: Literal["applying", "applied", "undoing", "undone", "partial", "rolled back"]
    undone_at: float | None = None
    purged: bool = False
    changes: list[Kind]
    held: list[Held] = []  # what its latest apply or undo left alone
    partly_purged: bool = False
    # Positions in `changes`:
    taken_back: list[int] = []
    refused: list[int] = []  # an undo could not take these back
    purged_changes: list[int] = []
    undoing: list[int] | None = None  # what the undo under way is to take back

    @property
    def lost(self) -> set[int]:
        """The positions of the changes whose files have been purged."""
        if self.purged and not self.purged_changes:
            return {at for at, it in enumerate(self.changes) if isinstance(it, Quarantined)}
        return set(self.purged_changes)

    @property
    def undoable(self) -> bool:
        left = len(self.changes) - len(self.lost.union(self.taken_back))
        return self.status in ("applied", "partial") and left > 0

    @property
    def bears_on_use(self) -> bool:
        """Whether it can have changed what later calls cost."""
        kinds = SetConfig | SetJob | AddJob | EditMemory | WriteFile | CreateProfile
        is_install = any(isinstance(change, PluginFile) for change in self.changes)
        return not is_install and any(isinstance(change, kinds) for change in self.changes)

    @property
    def standing(self) -> str:
        is_partly_undone = self.status == "partial" and self.undone_at
        words: list[str] = ["partly undone" if is_partly_undone else self.status]
        if self.purged or self.partly_purged:
            words.append("purged" if self.purged else "partly purged")
        if self.quiet:
            words.append("unattended")
        return ", ".join(words)


class Journal:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.folder = paths.home_dir(home.key)
        self.under_way = paths.under_way_file(home.key)
        self.quarantine = self.folder / "quarantine"

    @cached_property
    def places(self) -> Places:
        return Places(self.home)

    @contextmanager
    def locked(self, wait: bool = True) -> Iterator[None]:
        """One action at a time, whichever copy of the program runs it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with locked(self.folder / "journal.lock", wait):
            yield

    def ids(self) -> list[int]:
        """Newest first."""
        names = (path.stem for path in (self.folder / "journal").glob("*.json"))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def next_id(self) -> int:
        vaults = [int(path.name) for path in self.quarantine.glob("*") if path.name.isdecimal()]
        return max([0, *self.ids(), *vaults]) + 1

    def path(self, id: int) -> Path:
        return paths.action_file(self.folder.name, id)

    def vault(self, id: int) -> Path:
        return self.quarantine / str(id)

    def actions(self, warnings: list[str]) -> Iterator[Action]:
        """Newest first."""
        for id in self.ids():
            try:
                yield self.read(self.path(id))
            except LensError as error:
                warnings.append(f"{error} The file is kept.")

    def read(self, path: Path) -> Action:
        """Its changes point to where their profiles are today."""
        document = read_json(path, _LIMIT)
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise LensError(f"{path} was written by a newer hermes-lens.")
        try:
            action = msgspec.convert(document, Action)
        except msgspec.ValidationError as error:
            raise LensError(f"{path} is damaged: {error}.") from error
        named = [*action.taken_back, *action.purged_changes, *(action.undoing or ())]
        if named and not 0 <= min(named) <= max(named) < len(action.changes):
            raise LensError(f"{path} is damaged: it names a change that it does not contain.")
        action.changes = self.places.located(action.changes)
        return action

    def begin(self, action: Action) -> None:
        """Written before the home is touched."""
        try:
            _write(self.under_way, action)
        except OSError as error:
            why = f"Cannot write {error.filename or self.under_way}: {error.strerror or error}."
            raise LensError(f"{why} Nothing was changed.") from error

    def finish(self, action: Action) -> None:
        self.save(action)
        self.under_way.unlink()

    def save(self, action: Action) -> None:
        _write(self.path(action.id), action)


def open_journal(home: Home, warnings: list[str]) -> Journal:
    """The home's journal, although the home may have moved since it was written."""
    follow(home, warnings)
    return Journal(home)


def history(home: Home, warnings: list[str], profile: str | None = None) -> list[Action]:
    """Every action that changed the home, or that profile of it, newest first."""
    journal = open_journal(home, warnings)
    actions = journal.actions(warnings)
    if sole_profile(home, profile) is None:
        return list(actions)
    narrowed = (_part(it, list(journal.places.chosen(it.changes, profile))) for it in actions)
    return [action for action in narrowed if action.changes]


def nothing_changed(home: Home, profile: str | None) -> str:
    """What stands in an empty history."""
    name = sole_profile(home, profile)
    return f"Nothing has been changed in {f'profile {name}' if name else 'this home'}."


def _part(action: Action, positions: list[int]) -> Action:
    """For showing: the action as it stands for some of its changes."""
    if len(positions) == len(action.changes):
        return action
    back, lost = set(action.taken_back), action.lost
    changes = [action.changes[position] for position in positions]
    profiles = {change.profile for change in changes}
    part = replace(
        action,
        changes=changes,
        held=[held for held in action.held if held.profile in profiles],
        taken_back=[new for new, old in enumerate(positions) if old in back],
        purged_changes=[new for new, old in enumerate(positions) if old in lost],
        refused=[],
    )
    if back and len(part.taken_back) == len(changes):
        part.status = "undone"
    elif back and not part.taken_back:
        part.status, part.undone_at = "applied", None
    part.purged = bool(part.purged_changes) and not _has_files_in_quarantine(part)
    part.partly_purged = bool(part.purged_changes) and not part.purged
    return part


def _has_files_in_quarantine(action: Action) -> bool:
    moved = {at for at, change in enumerate(action.changes) if isinstance(change, Quarantined)}
    return bool(moved.difference(action.purged_changes or (), action.taken_back))


def _write(path: Path, action: Action) -> None:
    write_atomic(path, json.dumps(msgspec.to_builtins(action)).encode())
