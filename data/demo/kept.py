"""A demo in a folder of the user's choice. It has its own clock, and holds our files for it."""

import os
import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from msgspec import Struct

from .. import clock, paths
from ..errors import LensError
from ..files import read_record, write_record
from ..hermes.config import Config
from ..hermes.home import Home, find_home
from . import environment, generate
from .chats import ask_daily
from .jobs import run_jobs_on
from .setup import Setup
from .store import DemoStore
from .work import work_again

_OUR_FILES = ".hermes-lens"
_WEEK = 7


class _Clock(Struct):
    now: float


def write(root: Path) -> float:
    """Gives the time at which the demo's clock stands."""
    if root.exists() and (not root.is_dir() or any(root.iterdir())):
        raise LensError(f"{root} is not an empty folder. Name a new or empty one for the demo.")
    if root.resolve().parent.name == "profiles":
        raise LensError(f"Hermes would take {root} for a profile. Name another folder.")
    now = clock.now()
    generate(root)
    write_record(root / paths.DEMO_CLOCK, _Clock(now))
    return now


@contextmanager
def opened(root: Path) -> Iterator[Home]:
    now, root = _time_in(root), root.resolve()
    with environment(
        HERMES_LENS_DIR=str(root / _OUR_FILES),
        HERMES_HOME=str(root),
        HERMES_LENS_NOW=now,
    ):
        yield find_home(root)


def follow_clock(root: Path) -> bool:
    """Inside `opened`. True if the demo's clock has moved since."""
    before = os.environ.get("HERMES_LENS_NOW")
    with suppress(LensError):
        os.environ["HERMES_LENS_NOW"] = _time_in(root)
    return os.environ.get("HERMES_LENS_NOW") != before


def add_week(root: Path) -> float:
    """The last week's work once more, under today's config and jobs. Gives the new time."""
    since, profile, faults = _now_in(root), find_home(root).profiles[0], list[str]()
    store = DemoStore(root, since + _WEEK * clock.DAY, random.Random(since))
    store = replace(store, setup=Setup.of(Config.read(profile, faults)))
    if faults:
        raise LensError(f"{faults[0]} No week was added.")
    work_again(store, _WEEK)
    ask_daily(store, _WEEK)
    run_jobs_on(store, profile, since)
    store.save()
    write_record(root / paths.DEMO_CLOCK, _Clock(store.now))
    return store.now


def _time_in(root: Path) -> str:
    return datetime.fromtimestamp(_now_in(root), UTC).isoformat()


def _now_in(root: Path) -> float:
    found = read_record(root / paths.DEMO_CLOCK, _Clock)
    if not found:
        raise LensError(f"{root} holds no demo. `hermes-lens demo DIR` writes one.")
    return found.now
