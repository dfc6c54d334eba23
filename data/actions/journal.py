"""What was done to a home: one file an action, so that a damaged one costs only itself."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from .. import paths
from ..errors import LensError
from ..files import MB, read_json, write_atomic
from ..hermes.home import Home
from .config import SetConfig
from .file import WriteFile
from .job import AddJob, SetJob
from .locks import locked
from .memory import EditMemory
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
    | Quarantine
    | CloseSession
    | PluginFile
    | CreateProfile
    | RepoFile
)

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

    @property
    def undoable(self) -> bool:
        lost = self.purged and all(isinstance(change, Quarantine) for change in self.changes)
        return self.status in ("applied", "partial") and not lost

    @property
    def standing(self) -> str:
        status = "partly undone" if self.status == "partial" and self.undone_at else self.status
        return status + ", purged" * self.purged + ", unattended" * self.quiet


class Journal:
    def __init__(self, home: Home) -> None:
        self.folder = paths.data_dir() / home.key
        self.under_way = paths.under_way_file(home.key)
        self.quarantine = self.folder / "quarantine"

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
        document = read_json(path, _LIMIT)
        version = document.get("format") if isinstance(document, dict) else None
        if isinstance(version, int) and version > FORMAT:
            raise LensError(f"{path} was written by a newer hermes-lens.")
        try:
            return msgspec.convert(document, Action)
        except msgspec.ValidationError as error:
            raise LensError(f"{path} is damaged: {error}.") from error

    def begin(self, action: Action) -> None:
        """Written before the home is touched."""
        _write(self.under_way, action)

    def finish(self, action: Action) -> None:
        self.save(action)
        self.under_way.unlink()

    def save(self, action: Action) -> None:
        _write(self.path(action.id), action)


def history(home: Home, warnings: list[str]) -> list[Action]:
    """Every action on the home, newest first."""
    return list(Journal(home).actions(warnings))


def _write(path: Path, action: Action) -> None:
    write_atomic(path, json.dumps(msgspec.to_builtins(action)).encode())
