"""What the user did about each finding. This is user data: one versioned file a home."""

from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from .. import paths
from ..errors import LensError
from ..files import read_json, write_atomic
from ..hermes.home import Home, name_among
from ..homes.record import remember
from .finding import IN_HOME, id_among

FORMAT = 1
State = Literal["dismissed", "done", "applied"]


class PerUnit(Struct, frozen=True):
    tokens: float = 0
    usd: float | None = None


class Watch(Struct, frozen=True, omit_defaults=True):
    """The slice of the bill that should shrink, and what each unit of use cost in it before."""

    unit: Literal["session", "run", "day"]
    before: PerUnit
    predicted: PerUnit  # the saving for each unit
    source: str | None = None
    job: str | None = None
    task: str | None = None
    category: str | None = None
    subject: str | None = None


class Mark(Struct, frozen=True, kw_only=True):
    state: State
    at: float
    profile: str
    title: str
    per_month: PerUnit  # its share at that time
    alone_per_month: PerUnit | None = None
    action: int | None = None  # in the journal, if it was applied
    watch: Watch | None = None  # if it was acted on


class _MarksFile(Struct):
    format: int
    findings: dict[str, Mark]


def marks_file(home: Home) -> Path:
    return paths.home_dir(home.key) / "findings.json"


def read_marks(home: Home, warnings: list[str]) -> dict[str, Mark]:
    """By the finding's id. One whose action has been undone is left out."""
    return {
        id_among(name, id): replace(mark, profile=name_among(name, mark.profile))
        for name, member in home.members.items()
        for id, mark in _standing_marks(member, warnings).items()
    }


def _standing_marks(home: Home, warnings: list[str]) -> dict[str, Mark]:
    try:
        marks = _read(marks_file(home))
    except LensError as error:
        warnings.append(f"{error} Dismissed and done findings are listed again.")
        return {}
    return {id: mark for id, mark in marks.items() if action_stands(home, mark.action)}


def set_mark(home: Home, id: str, mark: Mark | None) -> None:
    """None takes the mark away. A file that cannot be read is never written over."""
    from filelock import FileLock

    if home.is_several:
        id, _, name = id.partition(IN_HOME)
        mark = mark and replace(mark, profile=home.profile(mark.profile).own_name)
        home = home.members[name]
    path = marks_file(home)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        marks = _read(path)
        marks.pop(id, None)
        document = _MarksFile(FORMAT, marks | ({id: mark} if mark else {}))
        write_atomic(path, msgspec.json.format(msgspec.json.encode(document)))
    remember(home)


def _read(path: Path) -> dict[str, Mark]:
    document = read_json(path)
    version = document.get("format") if isinstance(document, dict) else None
    if isinstance(version, int) and version > FORMAT:
        raise LensError(f"{path} was written by a newer hermes-lens.")
    try:
        return {} if document is None else msgspec.convert(document, _MarksFile).findings
    except msgspec.ValidationError as error:
        raise LensError(f"{path} is damaged: {error}.") from error


def action_stands(home: Home, action: int | None) -> bool:
    """Reads the one field, since the journal's own reader takes a second to import."""
    try:
        entry = None if action is None else read_json(paths.action_file(home.key, action))
    except LensError:
        return True
    return not (isinstance(entry, dict) and entry.get("status") == "undone")
