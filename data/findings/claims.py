"""Settling drafts in order, so that each token and each cent is claimed once."""

import heapq
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from .. import clock
from ..clock import DAY, MONTH, Window
from ..ledger.measure import MONEY, Measure
from ..model import NANO, SessionRef
from .book import Book, Draft, Stake, parts_of
from .finding import Evidence, Finding, Saving, finding_id
from .sheet import Key, Pointer
from .tally import Amount

# A finding is worth saying from this much money or this many tokens, and this share of the bill.
LEAST_USD, LEAST_USD_SHARE = 0.01, 0.002
LEAST_TOKENS, LEAST_TOKEN_SHARE = 5_000, 0.005
_EVIDENCE = 20
# A few days of use say little about a month, so they count as this many.
_SHORTEST_USE = 7 * DAY


class _Account(Struct, gc=False):
    """What is not yet claimed of one session."""

    tokens: float
    nano: float
    whole: float = 1.0  # the share that no claim on the whole session has taken


class Claims:
    def __init__(self, book: Book, window: Window, bill: Saving, measure: Measure = MONEY) -> None:
        self._book, self._window, self._bill, self._measure = book, window, bill, measure
        self._accounts: dict[SessionRef, _Account] = {}
        self._taken: dict[Key, dict[SessionRef, float]] = defaultdict(dict)  # shares of parts

    def settle(self, detector: str, draft: Draft) -> Finding | None:
        """None if it is too small to be worth saying, and then it claims nothing."""
        stakes = [stake for stake in draft.stakes if stake.share > 0]
        each = list(map(_alone, stakes))
        alone = _saving(stakes, each)
        if draft.sized and not self._is_worth_saying(alone):
            return None
        saving = _saving(stakes, self._take(stakes))
        if draft.sized and not any(saving):
            return None  # earlier findings cover all of it
        ranked, profile = _dearest_first(stakes, each, self._measure), self._book.profile.name
        return Finding(
            id=finding_id(detector, profile, draft.subject),
            detector=detector,
            profile=profile,
            title=draft.title,
            why=draft.why,
            tokens=saving.tokens,
            usd=saving.usd,
            included_usd=saving.included_usd,
            sized=draft.sized,
            per_month=self.per_month(saving, draft.watch.job),
            alone=None if draft.settings or not draft.sized else alone,
            risk=draft.risk,
            risk_note=draft.risk_note,
            plan=tuple(draft.plan),
            prompt=draft.prompt,
            settings=tuple(draft.settings),
            sessions=tuple(dict.fromkeys([stake.sheet.ref for stake in ranked])),
            tool_call_ids=_call_ids(ranked),
            evidence=_evidence(ranked[:_EVIDENCE], self._measure),
            watch=replace(draft.watch, profile=profile),
        )

    def _take(self, stakes: Sequence[Stake]) -> list[Amount]:
        """What was still to be had of each stake."""
        amounts = []
        for stake in stakes:
            sheet, share = stake.sheet, stake.share
            if (left := self._accounts.get(sheet.ref)) is None:
                left = self._accounts[sheet.ref] = _Account(sheet.total.tokens, sheet.total.nano)
            if stake.part is None:
                tokens, nano = left.tokens * share, left.nano * share
                if not stake.cheaper:
                    left.whole *= 1 - share
            else:
                # A later claim on a part contains the earlier ones: both drop what is least used.
                taken = self._taken[stake.part]
                if (more := share - taken.get(sheet.ref, 0.0)) <= 0:
                    amounts.append(Amount())
                    continue
                taken[sheet.ref], amount = share, sheet.parts[stake.part].amount
                tokens, nano = amount.tokens * more * left.whole, amount.nano * more * left.whole
            tokens, nano = 0 if stake.cheaper else min(tokens, left.tokens), min(nano, left.nano)
            left.tokens, left.nano = left.tokens - tokens, left.nano - nano
            amounts.append(Amount(tokens, nano))
        return amounts

    def _is_worth_saying(self, saving: Saving) -> bool:
        least_usd = max(LEAST_USD, LEAST_USD_SHARE * (self._bill.usd or 0))
        least_tokens = max(LEAST_TOKENS, LEAST_TOKEN_SHARE * self._bill.tokens)
        return (saving.usd or 0) >= least_usd or saving.tokens >= least_tokens

    def per_month(self, saving: Saving, job: str | None) -> Saving:
        """At the pace of the part of the window in which the profile, or the job, was in use."""
        if self._book.single:
            return Saving()
        since, until = self._window.since, min(self._window.until, clock.now())
        length = min(until - since, max(until - self._book.began.get(job, until), _SHORTEST_USE))
        pace = MONTH / max(length, clock.BUCKET)
        return saving.times(pace)


def _alone(stake: Stake) -> Amount:
    """What it saves if nothing else is acted on."""
    whole = stake.sheet.parts[stake.part].alone if stake.part else stake.sheet.total
    return Amount(0 if stake.cheaper else whole.tokens * stake.share, whole.nano * stake.share)


def _saving(stakes: Sequence[Stake], amounts: Sequence[Amount]) -> Saving:
    """Rounded down, so that the sum of all savings cannot pass the bill."""
    tokens = spent = included = 0.0
    for stake, amount in zip(stakes, amounts, strict=True):
        tokens += amount.tokens
        spent += amount.nano * (1 - stake.sheet.included)
        included += amount.nano * stake.sheet.included
    return Saving(
        math.floor(tokens),
        math.floor(spent) / NANO if any(stake.sheet.priced for stake in stakes) else None,
        math.floor(included) / NANO if any(stake.sheet.included for stake in stakes) else None,
    )


def _dearest_first(
    stakes: Sequence[Stake], amounts: Sequence[Amount], measure: Measure
) -> list[Stake]:
    ranks = [
        measure.rank(_saving([s], [amount])) for s, amount in zip(stakes, amounts, strict=True)
    ]
    return [stakes[n] for n in sorted(range(len(stakes)), key=ranks.__getitem__, reverse=True)]


def _call_ids(stakes: Sequence[Stake]) -> tuple[str, ...]:
    parts = parts_of(stake for stake in stakes if stake.sheet.parts.details)
    return tuple([id for part in parts for id in part.call_ids if id])


def _evidence(stakes: Sequence[Stake], measure: Measure) -> tuple[Evidence, ...]:
    found = []
    for stake in stakes:
        sheet, alone = stake.sheet, _alone(stake)
        if stake.part:
            marks = sheet.parts[stake.part].marks or (Pointer(None, stake.note),)
        else:
            marks = (Pointer(stake.message or sheet.shape.last_message, stake.note),)
        for mark in marks:
            saving = _saving([stake], [alone.times(mark.weight)])
            found.append(Evidence(sheet.ref, mark.message, mark.note, saving))
    return tuple(heapq.nlargest(_EVIDENCE, found, key=lambda each: measure.rank(each.saving)))
