"""The ledger's logged calls: a copy of the archive's, to which the log's new lines are added."""

import sqlite3
from collections.abc import Iterable

from ...archive.archive import Archive, Holding
from ...hermes.agent_log import LogCursor, read_new_calls
from ...hermes.home import Profile
from ...hermes.records import MeteredCall
from ..database import decode, encode, recall, remember
from .archiving import archived_name, warned
from .earlier import retire_ledgers

_UNSAVED = Holding("unsaved")  # the ledger may have calls that the archive lacks


def read_log(
    db: sqlite3.Connection, archive: Archive, profile: Profile, warnings: list[str]
) -> None:
    """Afterwards the ledger and the archive have the same calls, unless the archive has failed."""
    name = archived_name(archive.home, profile)
    if archive.is_on:
        with warned(warnings):
            retire_ledgers(archive, warnings)

    holding, unsaved = None, list[MeteredCall]()
    with warned(warnings):
        holding, unsaved = _copy_from(archive, name, db, profile)

    cursor = recall(db, _cursor_key(profile), LogCursor, LogCursor())
    calls = read_new_calls(profile, cursor, warnings)
    _take(db, profile, calls)
    remember(db, _cursor_key(profile), cursor)

    remember(db, _holding_key(profile), _UNSAVED)
    if holding is not None:
        with warned(warnings):
            if unsaved or calls:
                added = archive.add_logged_calls(name, unsaved + calls)
                holding = Holding(added.token, holding.logged_calls + added.logged_calls)
            remember(db, _holding_key(profile), holding)


def _cursor_key(profile: Profile) -> str:
    return f"log of {profile.name}"


def _holding_key(profile: Profile) -> str:
    """What the archive had when the ledger last agreed with it."""
    return f"archive of {profile.name}"


def _copy_from(
    archive: Archive, name: str, db: sqlite3.Connection, profile: Profile
) -> tuple[Holding, list[MeteredCall]]:
    """Gives what the archive has, and the ledger's calls that it may lack."""
    holding = archive.holding(name)
    copied = recall(db, _holding_key(profile), Holding, _UNSAVED)
    if copied == holding:
        return holding, []
    if copied != _UNSAVED and copied.token != holding.token:
        _start_over(db, profile)
    rows = db.execute("SELECT call FROM logged WHERE profile = ?", [profile.name])
    unsaved = [decode(call, MeteredCall) for (call,) in rows]
    _take(db, profile, archive.logged_calls(name))
    return holding, unsaved


def _start_over(db: sqlite3.Connection, profile: Profile) -> None:
    """The ledger's calls are those of another home's archive, or of one that has been deleted."""
    db.execute(
        "UPDATE session SET transcribed = NULL"
        " WHERE profile = ?1 AND id IN (SELECT session FROM logged WHERE profile = ?1)",
        [profile.name],
    )
    db.execute("DELETE FROM logged WHERE profile = ?", [profile.name])
    remember(db, _cursor_key(profile), LogCursor())


def _take(db: sqlite3.Connection, profile: Profile, calls: Iterable[MeteredCall]) -> None:
    """Sessions with new calls are transcribed again, since their samples depend on them."""
    insert = (
        "INSERT OR IGNORE INTO logged (profile, session, wall_time, prompt, call)"
        " VALUES (?, ?, ?, ?, ?)"
    )
    grown = set()
    try:
        for call in calls:
            row = profile.name, call.session, call.wall_time, call.prompt, encode(call)
            if db.execute(insert, row).rowcount:
                grown.add((profile.name, call.session))
    finally:  # a damaged archive fails part of the way through
        db.executemany("UPDATE session SET transcribed = NULL WHERE profile = ? AND id = ?", grown)
