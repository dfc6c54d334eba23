"""The entry point: the findings of a slice of the bill."""

import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import msgspec

from .. import clock
from ..clock import DAY, Window
from ..hermes.lists import spellable
from ..ledger.ledger import Ledger
from ..ledger.replays import Context, Replays
from ..ledger.summaries import stored_summaries
from ..ledger.views import Scope
from ..whatif.keys import read_setting
from .book import Book
from .claims import Claims
from .detectors import DETECTORS
from .finding import Finding, Findings, Saving
from .sheet import Sheet
from .sheets import catch_up, summarize
from .suggested import with_suggestions
from .survey import survey

# A tool or a skill counts as unused only if it was not used for this long either.
LOOK_BACK = 90 * DAY
_decode = msgspec.msgpack.Decoder(Sheet).decode


def find(
    ledger: Ledger, scope: Scope, detectors: Collection[str] | None = None, wait: bool = True
) -> Findings:
    """Follows the scope's window, profile and session. The caller refreshes the ledger.

    Without `wait` it makes do with the sheets that a `Follower` has stored so far.
    """
    if wait:
        catch_up(ledger)
    scope = Scope(scope.window, scope.profile, session=scope.session)
    parts = ledger.totals(scope), ledger.totals(replace(scope, unrecorded=True))
    priced = [part.usd for part in parts if part.usd is not None]
    bill = Saving(sum(part.tokens for part in parts), sum(priced) if priced else None)
    books = ledger.ask(lambda db: _books(db, ledger, scope))
    if wait and not ledger.summarized():  # they were damaged, and went with the ledger
        catch_up(ledger)
        books = ledger.ask(lambda db: _books(db, ledger, scope))
    found = with_suggestions(ledger, scope, judge(books, scope.window, bill, None), books)
    chosen = (f for f in found.findings if detectors is None or f.detector in detectors)
    return replace(found, findings=tuple(chosen))


def with_alone(ledger: Ledger, scope: Scope, findings: Iterable[Finding]) -> list[Finding]:
    """Fills in the saving "if done alone" of those that change settings: it is the what-if's."""
    from ..whatif.answers import WhatIfs

    @cache
    def what_ifs(profile: str) -> WhatIfs:
        return WhatIfs(ledger, Scope(scope.window, profile, session=scope.session))

    def completed(finding: Finding) -> Finding:
        if finding.alone is not None or not (finding.settings and finding.sized):
            return finding
        answer = what_ifs(finding.profile).ask(finding.settings)
        usd = None if finding.usd is None else answer.usd
        return replace(finding, alone=Saving(answer.tokens, usd))

    return list(map(completed, findings))


def judge(
    books: Iterable[Book], window: Window, bill: Saving, detectors: Collection[str] | None
) -> Findings:
    """Every detector runs, chosen or not, so that a finding's share is always the same."""
    found: list[Finding] = []
    warnings: list[str] = []
    for book in books:
        claims = Claims(book, window, bill)
        for detector in DETECTORS:
            for draft in (
                detector.report(book) if book.has_patterns or not detector.of_pattern else ()
            ):
                finding = claims.settle(detector.name, draft)
                if finding and (detectors is None or detector.name in detectors):
                    found.append(replace(finding, lists_seen=tuple(_lists_seen(book, finding))))
        warnings += book.warnings
    found.sort(key=lambda finding: finding.saving.rank, reverse=True)
    return Findings(tuple(found), bill, tuple(dict.fromkeys(warnings)))


def _lists_seen(book: Book, finding: Finding) -> Iterator[tuple[str, tuple[str, ...]]]:
    for text in finding.settings:
        if text.endswith("]") and isinstance((setting := read_setting(text)).value, list):
            if setting.job:
                names = spellable(getattr(book.jobs[setting.job], setting.path[-1]) or ())
            else:
                names = book.config.toolsets(setting.path)
            yield setting.key, tuple(names)


def _books(db: sqlite3.Connection, ledger: Ledger, scope: Scope) -> list[Book]:
    replays, window, books = Replays(db, ledger.settings.prices), scope.window, []
    (sessions,) = db.execute("SELECT count(*) FROM session").fetchone()
    since = min(window.since, clock.now() - LOOK_BACK)
    for profile in ledger.home.select(scope.session.profile if scope.session else scope.profile):
        history, sheets, straddling = [], [], []
        for key, sheet in stored_sheets(db, profile.name):
            if sheet.last is None or sheet.last >= since:
                history.append(sheet)
            if scope.session in (None, sheet.ref):
                if _is_inside(sheet, window):
                    sheets.append(sheet)
                elif sheet.first and sheet.last:
                    straddling += [key] * (
                        sheet.first < window.until and sheet.last >= window.since
                    )
        sheets += [survey(replayed, window) for replayed in replays.load(straddling)]
        books.append(
            Book(
                ledger.home,
                profile,
                sheets,
                history,
                replays.contexts.get(profile.name) or Context(),
                replays.prices,
                has_patterns=sessions >= ledger.settings.detector_min_sessions,
                single=scope.session is not None,
            )
        )
    return books


def _is_inside(sheet: Sheet, window: Window) -> bool:
    return window.holds(sheet.first) and window.holds(sheet.last)


def stored_sheets(db: sqlite3.Connection, profile: str) -> Iterator[tuple[int, Sheet]]:
    """For all time, with the sessions' keys."""
    # All sheets are held at once, so they share what they have in common.
    shared: Callable[[Any, Any], Any] = {}.setdefault
    for key, data in stored_summaries(db, profile, summarize):
        sheet = _decode(data)
        sheet.parts = {shared(name, name): part for name, part in sheet.parts.items()}
        shape = sheet.shape
        shape.tools, shape.skills = (
            shared(shape.tools, shape.tools),
            shared(shape.skills, shape.skills),
        )
        yield key, sheet
