"""The places where homes are said to be: what each is called, and whether it answers."""

import os
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import LensError
from .home import Home, HomeNotFound, find_home

# Any look at a dead network mount waits until that is back.
ANSWER_SECONDS = 5.0
# Names of a folder or a file that tell no home from another.
_COMMON = (".hermes", "hermes", "state.db", "profiles")
_LONGEST_NAME = 40


class Place(NamedTuple):
    path: Path
    name: str = ""  # the user's own; without one, `named` takes it from the path


class Absent(NamedTuple):
    """Why there is no home to read at a place."""

    why: str
    path: Path  # with its links followed, as far as that could be done


_unanswered: dict[Path, Future[Home | Absent]] = {}


def look_at(paths: Iterable[Path]) -> dict[Path, Home | Absent]:
    """All at once, within `ANSWER_SECONDS`. One that still owes an answer is not waited for."""
    paths, owed = list(paths), {path: it for path, it in dict(_unanswered).items() if not it.done()}
    new = {path: _start_look(path) for path in paths if path not in owed}
    wait(new.values(), ANSWER_SECONDS)
    found: dict[Path, Home | Absent] = {}
    for path in paths:
        if (look := (owed | new)[path]).done():
            found[path] = look.result()
        else:
            _unanswered[path] = look
            found[path] = Absent(f"{path} does not answer. Check that its mount is alive.", path)
    return found


def _start_look(path: Path) -> Future[Home | Absent]:
    """In a daemon thread, since Python waits at its exit for the threads of a pool."""
    look: Future[Home | Absent] = Future()

    def run() -> None:
        try:
            look.set_result(_look(path))
        except Exception as error:
            look.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return look


def _look(path: Path) -> Home | Absent:
    try:
        os.stat(path)  # noqa: PTH116
        return find_home(path)
    except FileNotFoundError:
        why = f"{path} does not exist."
    except HomeNotFound:
        why = f"{path} contains no Hermes home."
    except OSError as error:
        why = f"{path}: {error.strerror}."
    except LensError as error:
        why = str(error).removeprefix("Cannot read ")
    except ValueError:
        return Absent(f"{str(path)!r} is not a path.", path)
    return Absent(why, Path(os.path.realpath(path)))


def full_path(path: str | os.PathLike[str]) -> Path:
    """Worked out without a look at the disk, which may not answer."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111  (it never raises)


def spell_name(text: str) -> str:
    """As a home's name, which stands in ids and in commands with no need for quotes."""
    return re.sub(r"[^\w.]+", "-", text.lower()).strip("-.")[:_LONGEST_NAME]


def named(places: Iterable[Place]) -> dict[str, Path]:
    """Each under a name of its own: that of its folder, with as many parents as it takes."""
    places = list(places)
    wanted = {
        place: [spell_name(place.name)] if spell_name(place.name) else _names_of(place.path)
        for place in places
    }
    names: dict[str, Path] = {}
    for place in places:
        theirs = {name for other in places if other != place for name in wanted[other]}
        own = wanted[place][0] if place.name else None
        free = (name for name in _with_numbers(wanted[place]) if name not in names)
        names[next(name for name in free if name == own or name not in theirs)] = place.path
    return names


def _names_of(path: Path) -> list[str]:
    parts = Path(os.path.normpath(path)).parts
    telling = (spell_name(part) for part in parts if part.lower() not in _COMMON)
    words = [word for word in telling if word] or ["home"]
    return ["-".join(words[-count:]) for count in range(1, len(words) + 1)]


def _with_numbers(names: list[str]) -> Iterator[str]:
    yield from names
    yield from (f"{names[0]}-{number}" for number in range(1, 10**6))


def distinct(found: Mapping[Path, Home | Absent]) -> list[Path]:
    """Without each that is an earlier one again, or a part of any other."""
    covered = {path: _covered(each) for path, each in found.items()}
    kept: list[Path] = []
    for path, own in covered.items():
        is_part = any(own < other for other in covered.values())
        if not is_part and all(own != covered[earlier] for earlier in kept):
            kept.append(path)
    return kept


def _covered(found: Home | Absent) -> set[object]:
    """Its stores. A whole home covers the profiles that it may yet get, too."""
    if isinstance(found, Absent):
        return {found.path}
    stores: set[object] = {(_identity(it.path), it.store.name) for it in found.profiles}
    return stores | {_identity(found.root)} if found.is_whole else stores


def _identity(folder: Path) -> object:
    """A bind mount gives a folder a second path. Some network drives give every file inode 0."""
    with suppress(OSError):
        if (status := folder.stat()).st_ino:
            return status.st_dev, status.st_ino
    return folder
