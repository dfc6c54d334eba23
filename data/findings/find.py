"""The entry point: the findings of a slice of the bill."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

from ..clock import Window
from ..hermes.lists import spellable
from ..ledger.ledger import Ledger
from ..ledger.measure import MONEY, Measure
from ..ledger.views import Scope
from ..whatif.keys import read_setting
from .book import Book
from .books import read_books
from .claims import Claims
from .detectors import DETECTORS
from .finding import Finding, Findings, Saving
from .sheets import catch_up
from .suggested import spend_in, with_suggestions

_TELLING_SESSIONS = 100  # a finding's dearest


def find(
    ledger: Ledger, scope: Scope, detectors: Collection[str] | None = None, wait: bool = True
) -> Findings:
    """Follows the scope's window, profile and session. The caller refreshes the ledger.

    Without `wait` it makes do with the sheets that a `Follower` has stored so far.
    """
    if wait:
        catch_up(ledger)
    scope = Scope(scope.window, scope.profile, session=scope.session)
    bill = spend_in(ledger, scope)
    books = ledger.ask(lambda db: read_books(db, ledger, scope))
    if wait and not ledger.summarized():  # they were damaged, and went with the ledger
        catch_up(ledger)
        books = ledger.ask(lambda db: read_books(db, ledger, scope))
    found = judge(books, scope.window, bill, None, ledger.measure(scope))
    found = with_suggestions(ledger, scope, found, books)
    chosen = (f for f in found.findings if detectors is None or f.detector in detectors)
    return replace(found, findings=tuple(_with_caution(ledger, scope, f) for f in chosen))


def _with_caution(ledger: Ledger, scope: Scope, finding: Finding) -> Finding:
    """A saving within one category is no surer than the split of the sessions that it rests on."""
    if finding.watch.category is None:
        return finding
    misfit = ledger.misfit(scope, finding.sessions[:_TELLING_SESSIONS])
    return replace(finding, caution=misfit.caution)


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
        included = None if finding.included_usd is None else answer.included_usd
        return replace(finding, alone=Saving(answer.tokens, usd, included))

    return list(map(completed, findings))


def judge(
    books: Iterable[Book],
    window: Window,
    bill: Saving,
    detectors: Collection[str] | None,
    measure: Measure = MONEY,
) -> Findings:
    """Every detector runs, chosen or not, so that a finding's share is always the same."""
    found: list[Finding] = []
    warnings: list[str] = []
    for book in books:
        claims = Claims(book, window, bill, measure)
        for detector in DETECTORS:
            if detector.of_pattern and not book.has_patterns:
                continue
            for draft in detector.report(book):
                finding = claims.settle(detector.name, draft)
                if finding and (detectors is None or detector.name in detectors):
                    found.append(replace(finding, lists_seen=tuple(_lists_seen(book, finding))))
        warnings += book.warnings
    return Findings((), bill, tuple(dict.fromkeys(warnings)), measure).ranked(found)


def _lists_seen(book: Book, finding: Finding) -> Iterator[tuple[str, tuple[str, ...]]]:
    for text in finding.settings:
        if text.endswith("]") and isinstance((setting := read_setting(text)).value, list):
            if setting.job:
                names = spellable(getattr(book.jobs[setting.job], setting.path[-1]) or ())
            else:
                names = book.config.toolsets(setting.path)
            yield setting.key, tuple(names)
