"""What was counted once though several profiles hold it, in words."""

import sqlite3
from collections import Counter
from collections.abc import Iterator

from ..display import plural
from ..hermes.copies import Copies, store_owners
from ..hermes.home import Home, is_chosen
from .database import recall

COPIES = "copies"  # what a refresh leaves, by profile


def known_copies(db: sqlite3.Connection) -> dict[str, Copies]:
    return recall(db, COPIES, dict[str, Copies], {})


def counted_once(db: sqlite3.Connection, home: Home, profile: str | None) -> Iterator[str]:
    """What that profile, or any, holds that counts under another."""
    for name, owner in store_owners(home.profiles).items():
        if is_chosen(name, profile):
            yield (
                f"Profile {name} has the same state.db as {owner.name}."
                f" The sessions of both count once, under {owner.name}."
            )
    for name, copies in known_copies(db).items():
        if is_chosen(name, profile):
            for other, sessions in Counter(copies.owners.values()).items():
                yield (
                    f"Profile {name} shares {plural(sessions, 'session')} with {other}, as a clone"
                    f" does. Each counts once, under {other}."
                )


def forks(db: sqlite3.Connection, profile: str | None) -> Iterator[str]:
    for name, copies in known_copies(db).items():
        for id in copies.forked if is_chosen(name, profile) else ():
            yield (
                f"Session {id} went on in both {copies.owners[id]} and {name}. Hermes keeps only"
                f" its sums, so the calls that it made in {name} alone are not counted."
            )
