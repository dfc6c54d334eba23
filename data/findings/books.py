"""Each profile's book, from the sheets that the ledger has stored."""

import sqlite3
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from .. import clock
from ..clock import Window
from ..hermes.home import Profile
from ..ledger.ledger import Ledger
from ..ledger.replays import Context, Replays
from ..ledger.summaries import stored_summaries
from ..ledger.views import Scope, SessionRef
from .book import LOOK_BACK, Book
from .sheet import Sheet
from .sheets import summarize
from .survey import survey

_decode = msgspec.msgpack.Decoder(Sheet).decode


def read_books(db: sqlite3.Connection, ledger: Ledger, scope: Scope) -> list[Book]:
    replays, books = Replays(db, ledger.settings.prices), []
    (sessions,) = db.execute("SELECT count(*) FROM session").fetchone()
    for profile in ledger.home.select(scope.session.profile if scope.session else scope.profile):
        sheets, history = _sheets(db, replays, profile, scope)
        books.append(
            Book(
                ledger.home.members[profile.home],
                profile,
                sheets,
                history,
                replays.contexts.get(profile.name) or Context(),
                replays.prices.of(profile.name),
                has_patterns=sessions >= ledger.settings.detector_min_sessions,
                single=scope.session is not None,
            )
        )
    return books


def _sheets(
    db: sqlite3.Connection, replays: Replays, profile: Profile, scope: Scope
) -> tuple[list[Sheet], list[Sheet]]:
    """Those in the scope, and all recent ones. A session across the window's edge is cut to it."""
    window, sheets, history, straddling = scope.window, [], [], []
    since = min(window.since, clock.now() - LOOK_BACK)
    for key, sheet in _stored_sheets(db, profile.name):
        if sheet.last is None or sheet.last >= since:
            history.append(sheet)
        if scope.session not in (None, sheet.ref):
            continue
        if window.holds(sheet.first) and window.holds(sheet.last):
            sheets.append(sheet)
        elif _overlaps(sheet, window):
            straddling.append(key)
    sheets += [survey(replayed, window) for replayed in replays.load(straddling)]
    return sheets, history


def _overlaps(sheet: Sheet, window: Window) -> bool:
    if not (sheet.first and sheet.last):
        return False
    return sheet.first < window.until and sheet.last >= window.since


def _stored_sheets(db: sqlite3.Connection, profile: str) -> Iterator[tuple[int, Sheet]]:
    """For all time, with the sessions' keys. All are held at once, so equal values are shared."""
    shared: Callable[[Any, Any], Any] = {}.setdefault
    for key, data in stored_summaries(db, profile, summarize):
        sheet = _decode(data)
        sheet.ref = SessionRef(profile, sheet.ref.id)
        sheet.source = shared(sheet.source, sheet.source)
        sheet.job = shared(sheet.job, sheet.job)
        sheet.terms = shared(sheet.terms, sheet.terms)
        sheet.folder = shared(sheet.folder, sheet.folder)
        sheet.helpers = shared(sheet.helpers, sheet.helpers)
        sheet.parts.keys = shared(sheet.parts.keys, sheet.parts.keys)
        sheet.shape.tools = shared(sheet.shape.tools, sheet.shape.tools)
        sheet.shape.skills = shared(sheet.shape.skills, sheet.shape.skills)
        for bill in sheet.bills:
            bill.model = shared(bill.model, bill.model)
            bill.provider = shared(bill.provider, bill.provider)
            bill.task = shared(bill.task, bill.task)
        yield key, sheet
