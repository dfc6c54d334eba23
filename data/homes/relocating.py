"""Handing our folder for a home on to that home's new path, and to no other home."""

import os
import re
import shlex
import time
from collections.abc import Collection, Iterator
from itertools import count
from pathlib import Path

from msgspec.structs import replace

from .. import paths
from ..clock import DAY
from ..errors import LensError
from ..files import write_record
from ..hermes.home import Home
from ..hermes.identity import Identity
from ..hermes.several import Homes
from .record import Record, places_now, record_file, record_in, remember
from .signs import Signs

_FOLDER = re.compile(r"[0-9a-f]{16}(-\d+)?")  # with a number, it was set aside


def follow(home: Home, warnings: list[str]) -> None:
    """Make our folder for this path that of the home that is there now. The home is only read."""
    # One that is named beside this and cannot be read has not moved here, though this be its copy.
    absent = home.absent.values() if isinstance(home, Homes) else ()
    spared = {Home(each.path, ()).key for each in absent}
    for member in home.members.values():
        _follow(member, spared, warnings)


def _follow(home: Home, spared: Collection[str], warnings: list[str]) -> None:
    own = paths.home_dir(home.key)
    try:
        if _rightful_folder(home, spared) != (own if own.exists() else None):
            _hand_over(home, spared, warnings)
        if own.exists() and _is_outdated(home):
            remember(home)
    except OSError as error:
        warnings.append(
            f"Cannot note where this home is: {error.filename or own}: {error.strerror or error}."
        )


def adopt(home: Home, old: Path, warnings: list[str]) -> None:
    """`follow`, on the user's word that the home was at `old`."""
    own, old = paths.home_dir(home.key), old.expanduser().resolve()
    named_after = Home(old, ()).key
    kept = (folder for folder in _folders() if folder.name.startswith(named_after))
    if not (folders := [folder for folder in kept if folder != own and not _is_at_home(folder)]):
        raise LensError(f"Nothing is kept for a home that has left {old}.")
    if any(own.glob("journal/*.json")):
        raise LensError("This home has a journal of its own by now. Two cannot be merged.")
    if _is_only_looked_at(own):
        _join(own, folders[-1])
    elif own.exists():
        warnings.append(f"What was kept for this path so far is now in {_set_aside(own)}.")
    folders[-1].rename(own)
    if record := record_in(own):  # each profile is taken for the one of its name
        places = [p if p.is_gone else replace(p, identity=Identity()) for p in record.places]
        write_record(record_file(own), replace(record, places=places))
    remember(home)
    warnings.append(_followed(old, own))


def strays() -> Iterator[str]:
    """A line for each journal whose home is nowhere to be seen."""
    for folder in _folders():
        old = _old_root(folder) if any(folder.glob("journal/*.json")) else None
        if old and (_is_set_aside(folder) or not old.exists()):
            yield f"A journal is kept for a home that was at {old}. {_way_back(old)}"


def _hand_over(home: Home, spared: Collection[str], warnings: list[str]) -> None:
    from filelock import FileLock

    own = paths.home_dir(home.key)
    with FileLock(paths.data_dir() / "homes.lock"):
        rightful = _rightful_folder(home, spared)  # another copy may have been first
        if rightful == own:
            return
        if rightful and _is_only_looked_at(own) and _best_claim(home, [own]):
            _join(own, rightful)
        elif own.exists():
            warnings.append(
                f"Another home was at {home.root} before. Its {_contents(own)} are set aside in"
                f" {_set_aside(own)}, and follow it when it is opened. {_way_back(home.root)}"
            )
        if rightful:
            old = _old_root(rightful)
            rightful.rename(own)
            remember(home)
            warnings.append(_followed(old, own))


def _rightful_folder(home: Home, spared: Collection[str]) -> Path | None:
    """Having looked at a home must not keep its journal from finding it later."""
    folders = [folder for folder in _folders() if folder.name not in spared]
    if _is_only_looked_at(paths.home_dir(home.key)):
        acted_on = [folder for folder in folders if not _is_only_looked_at(folder)]
        return _best_claim(home, acted_on) or _best_claim(home, folders)
    return _best_claim(home, folders)


def _best_claim(home: Home, folders: list[Path]) -> Path | None:
    """The very same files count most, then the same path, then the same content."""
    own, root = paths.home_dir(home.key), home.root
    record = record_in(own) if own in folders else None
    if record and record.identity.is_itself(root):
        return own
    others = {folder: record_in(folder) for folder in folders if folder != own}
    for folder, other in others.items():
        if other and other.identity.is_itself(root) and not _is_at_home(folder):
            return folder
    if own in folders and _may_stay(own, record, root):
        return own
    for folder, other in others.items():
        if _moved_as_a_copy(folder, other, root) if other else _left_traces(folder, root):
            return folder
    return None


def _may_stay(folder: Path, record: Record | None, root: Path) -> bool:
    """For the folder that is named after `root`: nothing shows that it is another home's."""
    if record:
        return record.identity.could_be(root) and not _is_beside(record, root)
    return not _belongs_elsewhere(Signs(folder), root)


def _is_at_home(folder: Path) -> bool:
    """Whether its home is still where it was. One home can have two paths, as by a bind mount."""
    if _is_set_aside(folder):
        return False
    if record := record_in(folder):
        return record.identity.is_itself(Path(record.root))
    signs = Signs(folder)
    old = signs.root
    return bool(old and _has_content(old) and not _belongs_elsewhere(signs, old))


def _moved_as_a_copy(folder: Path, record: Record, root: Path) -> bool:
    old = Path(record.root)
    if not _is_set_aside(folder) and _has_content(old) and record.identity.could_be(old):
        return False
    return record.identity.is_copied_to(root) and not _is_beside(record, root)


def _is_beside(record: Record, root: Path) -> bool:
    return any(map(record.identity.is_itself, _neighbours(Path(record.root), root)))


def _left_traces(folder: Path, root: Path) -> bool:
    signs = Signs(folder)
    if signs.root is None or _is_at_home(folder) or not signs.are_in(root):
        return False
    return not _belongs_elsewhere(signs, root)


def _belongs_elsewhere(signs: Signs, root: Path) -> bool:
    """What is at `root` is newer than the journal, and is a stranger or the copy of a neighbour."""
    if signs.root is None or signs.saw(root):
        return False
    neighbours = _neighbours(signs.root, root)
    return signs.rule_out(root) or any(signs.are_in(it) and signs.saw(it) for it in neighbours)


def _neighbours(old: Path, new: Path) -> Iterator[Path]:
    """Where the original of a copy is looked for: next to where it was, and next to the copy."""
    return (path for parent in {old.parent, new.parent} for path in parent.glob("*"))


def _is_set_aside(folder: Path) -> bool:
    return "-" in folder.name


def _has_content(folder: Path) -> bool:
    """One that is closed to us may have."""
    try:
        return any(folder.iterdir())
    except OSError as error:
        return isinstance(error, PermissionError)


def _is_outdated(home: Home) -> bool:
    own = paths.home_dir(home.key)
    record = record_in(own)
    return (
        record is None
        or record.root != str(home.root)
        or record.places != places_now(home.root, record.places)
        or time.time() - record_file(own).stat().st_mtime > DAY
    )


def _folders() -> list[Path]:
    found = (path for path in paths.data_dir().glob("*") if _FOLDER.fullmatch(path.name))
    return sorted(found, key=lambda path: (len(path.name), path.name))


def _old_root(folder: Path) -> Path | None:
    record = record_in(folder)
    return Path(record.root) if record else Signs(folder).root


def _set_aside(folder: Path) -> Path:
    names = (folder.with_name(f"{folder.name}-{number}") for number in count(1))
    return folder.rename(next(name for name in names if not os.path.lexists(name)))


def _join(folder: Path, into: Path) -> None:
    """In one step, so that a kill loses neither archive. The next refresh merges them."""
    folder.rename(into / f"{paths.JOINED}{os.urandom(4).hex()}")


def _is_only_looked_at(folder: Path) -> bool:
    """It holds an archive, and nothing that the user did or decided."""
    names = {path.name for path in folder.glob("[!.]*")} - {record_file(folder).name}
    return bool(names) and all(name.startswith((paths.ARCHIVE, paths.JOINED)) for name in names)


def _contents(folder: Path) -> str:
    return "archived calls" if _is_only_looked_at(folder) else "journal and findings"


def _followed(old: Path | None, folder: Path) -> str:
    return f"This home was at {old}. Its {_contents(folder)} have followed it."


def _way_back(old: Path) -> str:
    command = shlex.join(["hermes-lens", "history", "--moved-from", str(old)])
    return f"If this is that home, run `{command}` on it."
