"""The four tests of a finding: enough evidence, worth the trouble, still open, and doable.

Every detector's drafts pass through here. One that fails a test is held back.
"""

import math
from collections.abc import Iterable

from ..clock import DAY
from ..display import plural
from ..ledger.measure import TOKENS, Measure
from ..whatif.keys import read_setting, why_ignored
from .book import Book, Draft, Grounds, never_in_chats
from .finding import Finding, Hold, Saving

# Below both of these, a saving is not even counted as avoidable.
_LEAST_USD, _LEAST_USD_SHARE = 0.01, 0.002
_LEAST_TOKENS, _LEAST_TOKEN_SHARE = 5_000, 0.005
# A finding is listed from this share of the bill, if that comes to so much in a month.
LISTED_SHARE = {"none": 0.01, "low": 0.01, "medium": 0.02, "high": 0.1}
_LISTED_USD, _LISTED_TOKENS = 0.25, 250_000
_LARGE_SHARE = 0.05  # is worth hearing of on the smallest bill


def hold_of(book: Book, draft: Draft, earlier: Iterable[Finding]) -> Hold | None:
    """The three tests that need no figure. `earlier` are the profile's findings so far."""
    if why := why_settled(book, draft):
        return Hold("open", why)
    if why := draft.contradiction or (_why_too_soon(draft.grounds) if draft.grounds else ""):
        return Hold("evidence", why)
    if why := _why_not_doable(book, draft, earlier):
        return Hold("doable", why)
    return None


def why_settled(book: Book, draft: Draft) -> str:
    """Empty unless today's config and jobs have seen to it."""
    settings = list(map(read_setting, draft.settings))
    if settings and all(book.rules.values.get(it.key) == it.value for it in settings):
        return draft.fixed or "Its setting has that value already."
    return draft.fixed


def is_countable(saving: Saving, bill: Saving) -> bool:
    least_usd = max(_LEAST_USD, _LEAST_USD_SHARE * (bill.usd or 0))
    least_tokens = max(_LEAST_TOKENS, _LEAST_TOKEN_SHARE * bill.tokens)
    return (saving.usd or 0) >= least_usd or saving.tokens >= least_tokens


def hold_if_small(finding: Finding, bill: Saving, measure: Measure) -> Hold | None:
    """The test of its worth, once it has its saving if done alone."""
    saved, whole = measure.of(finding.own_saving), measure.of(bill)
    if finding.is_fault or not (finding.sized and whole):
        return None
    least = _LEAST_TOKENS if measure is TOKENS else _LEAST_USD
    monthly = _LISTED_TOKENS if measure is TOKENS else _LISTED_USD
    if saved < LISTED_SHARE[finding.risk] * whole:
        return Hold("worth", f"It saves less than {LISTED_SHARE[finding.risk]:.0%} of the bill.")
    if finding.pace and saved * finding.pace < monthly and saved < max(least, _LARGE_SHARE * whole):
        amount = measure.with_unit(measure.spell(saved * finding.pace, True))
        return Hold("worth", f"It saves only {amount} a month.")
    return None


def waiting_for(books: Iterable[Book]) -> str | None:
    """What a young home lacks. None once any of its profiles has enough history."""
    grounds = [never_in_chats(book.history) for book in books if book.sheets and not book.single]
    if not grounds or not all(map(_why_too_soon, grounds)):
        return None
    most = max(grounds, key=_days_of)
    return (
        f"Advice on what is never used waits for {most.days} days and {most.fewest} chats."
        f" So far there {_so_far(most)}."
    )


def _why_too_soon(grounds: Grounds) -> str:
    if len(grounds.sheets) >= grounds.fewest and _days_of(grounds) >= grounds.days:
        return ""
    needed = plural(grounds.fewest, grounds.noun)
    if grounds.days:
        needed += f" over {grounds.days} days"
    return f"It takes {needed} to be sure, and there {_so_far(grounds)}."


def _so_far(grounds: Grounds) -> str:
    number = len(grounds.sheets)
    span = f" over {plural(max(1, _days_of(grounds)), 'day')}" if number > 1 else ""
    return f"{'is' if number == 1 else 'are'} {plural(number, grounds.noun)}{span}"


def _days_of(grounds: Grounds) -> int:
    """Each session also stands for the usual pause after it, so seven daily runs are a week."""
    firsts = [sheet.first for sheet in grounds.sheets if sheet.first]
    if len(firsts) < 2:
        return 0
    last = max(sheet.last or 0 for sheet in grounds.sheets)
    span = max(last - min(firsts), (max(firsts) - min(firsts)) * len(firsts) / (len(firsts) - 1))
    return math.floor(span / DAY + 0.25)


def _why_not_doable(book: Book, draft: Draft, earlier: Iterable[Finding]) -> str:
    wanted = {setting.key: setting for setting in map(read_setting, draft.settings)}
    for setting in wanted.values():
        if book.home and (why := why_ignored(setting, book.release)):
            return why
    for other in earlier if wanted else ():
        for setting in map(read_setting, other.settings):
            if wanted.get(setting.key, setting) != setting:
                return f"It would undo {other.id}, which sets {setting.key} too."
    if draft.risk == "high":
        return (
            "It changes how well the agent works. Only `hermes-lens plan --risk high` includes it."
        )
    return ""
