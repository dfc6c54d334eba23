"""The entry point: the findings of a slice of the bill."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from ..clock import Window
from ..hermes.home import Home
from ..hermes.lists import spellable
from ..ledger.ledger import Ledger
from ..ledger.measure import MONEY, Measure
from ..ledger.views import Scope
from ..whatif.answers import WhatIfs
from ..whatif.keys import read_setting
from .alone import grounds_of
from .alone import with_alone as with_alone
from .book import Book, Draft, Stake
from .books import read_books
from .claims import Claims
from .detectors import DETECTORS
from .finding import Finding, Findings, Saving
from .gate import hold_if_small, hold_of, waiting_for, why_settled
from .sheets import catch_up
from .suggested import spend_in, with_suggestions

_TELLING_SESSIONS = 100  # a finding's dearest


def find(
    ledger: Ledger,
    scope: Scope,
    detectors: Collection[str] | None = None,
    wait: bool = True,
    what_ifs: WhatIfs | None = None,
) -> Findings:
    """Follows the scope's window, profile and session. The caller refreshes the ledger.

    Without `wait` it makes do with the sheets that a `Follower` has stored so far. `what_ifs`
    of the same scope are for a caller who has more to ask of them.
    """
    if wait:
        catch_up(ledger)
    scope = Scope(scope.window, scope.profile, session=scope.session)
    bill = spend_in(ledger, scope)
    books = ledger.ask(lambda db: read_books(db, ledger, scope))
    if wait and not ledger.summarized():  # they were damaged, and went with the ledger
        catch_up(ledger)
        books = ledger.ask(lambda db: read_books(db, ledger, scope))
    found = _claimed(books, scope.window, bill, ledger.measure(scope))
    found = _only(with_suggestions(ledger, scope, found, books), detectors)
    grounds = grounds_of(ledger, scope, books)
    del books  # the what-ifs can use their memory
    replayed = with_alone(ledger, scope, found.findings, what_ifs, grounds)
    found = _weighed(found, [_with_caution(ledger, scope, finding) for finding in replayed])
    return _with_homes(ledger.home, found) if ledger.home.is_several else found


def _with_homes(home: Home, found: Findings) -> Findings:
    """A `hermes` command in a plan would as readily change a like job of another home."""

    def placed(finding: Finding) -> Finding:
        name = home.profile(finding.profile).home
        path = str(home.path_of(name))
        where = f"Do this in the home {name} ({path})."
        return replace(finding, home=path, plan=(where, *finding.plan))

    listed, uncounted = (tuple(map(placed, it)) for it in (found.findings, found.uncounted))
    return replace(found, findings=listed, uncounted=uncounted)


def _with_caution(ledger: Ledger, scope: Scope, finding: Finding) -> Finding:
    """A saving within one category is no surer than the split of the sessions that it rests on."""
    if finding.watch.category is None:
        return finding
    misfit = ledger.misfit(scope, finding.sessions[:_TELLING_SESSIONS])
    return replace(finding, caution=misfit.caution)


def judge(
    books: Iterable[Book],
    window: Window,
    bill: Saving,
    detectors: Collection[str] | None,
    measure: Measure = MONEY,
) -> Findings:
    """`find`, for books that no ledger holds, and so without what-ifs."""
    found = _only(_claimed(list(books), window, bill, measure), detectors)
    return _weighed(found, found.findings)


def _claimed(books: Sequence[Book], window: Window, bill: Saving, measure: Measure) -> Findings:
    """Every detector runs, chosen or not, so that a finding's share is always the same."""
    found = [each for book in books for each in _of_book(book, Claims(book, window, bill, measure))]
    warnings = tuple(dict.fromkeys(warning for book in books for warning in book.warnings))
    empty = Findings((), bill, warnings, measure, waiting=waiting_for(books))
    uncounted = empty.ranked(finding for finding in found if finding.held).findings
    return replace(empty, uncounted=uncounted).ranked(each for each in found if not each.held)


def _of_book(book: Book, claims: Claims) -> list[Finding]:
    drafts = [
        (detector.name, draft)
        for detector in DETECTORS
        if book.has_patterns or not detector.of_pattern
        for draft in detector.report(book)
    ]
    claims.set_aside(_saved_already(book, [draft for _, draft in drafts]))
    found: list[Finding] = []
    while drafts:  # a settled draft's memory serves the claims of the next
        name, draft = drafts.pop(0)
        held = hold_of(book, draft, (finding for finding in found if not finding.held))
        if finding := claims.settle(name, draft, held):
            found.append(replace(finding, lists_seen=tuple(_lists_seen(book, finding))))
    return found


def _saved_already(book: Book, drafts: Iterable[Draft]) -> Iterator[Stake]:
    """The runs that no longer happen, and the parts of a prompt that are no longer sent."""
    for sheet in () if book.single else book.sheets:
        if sheet.job and (share := book.share_still_run(sheet)) < 1:
            yield Stake(sheet, share=1 - share)
    for draft in drafts:
        if why_settled(book, draft):
            yield from (stake for stake in draft.stakes if stake.part)


def _only(found: Findings, detectors: Collection[str] | None) -> Findings:
    if detectors is None:
        return found
    return replace(
        found,
        findings=tuple(each for each in found.findings if each.detector in detectors),
        uncounted=tuple(each for each in found.uncounted if each.detector in detectors),
    )


def _weighed(found: Findings, findings: Iterable[Finding]) -> Findings:
    """A suggestion is listed however small it is, since the user has asked for it."""
    return found.ranked(
        each
        if each.model_written
        else replace(each, held=hold_if_small(each, found.bill, found.measure))
        for each in findings
    )


def _lists_seen(book: Book, finding: Finding) -> Iterator[tuple[str, tuple[str, ...]]]:
    for text in finding.settings:
        if text.endswith("]") and isinstance((setting := read_setting(text)).value, list):
            if setting.job:
                names = spellable(getattr(book.jobs[setting.job], setting.path[-1]) or ())
            else:
                names = book.config.toolsets(setting.path)
            yield setting.key, tuple(names)
