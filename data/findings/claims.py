"""Settling drafts in order, so that each token and each cent is claimed once."""

import heapq
import math
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from .. import clock
from ..clock import DAY, MONTH, Window
from ..model import NANO
from .book import Book, Draft, Stake, parts_of
from .finding import Evidence, Finding, Saving, finding_id
from .sheet import Key, Pointer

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
    taken: dict[Key, float] = {}


class Claims:
    def __init__(self, book: Book, window: Window, bill: Saving) -> None:
        self._book, self._window, self._bill = book, window, bill
        self._accounts: dict[int, _Account] = {}  # by the `id` of the sheet

    def settle(self, detector: str, draft: Draft) -> Finding | None:
        """None if it is too small to be worth saying, and then it claims nothing."""
        stakes = [stake for stake in draft.stakes if stake.share > 0]
        priced = any(stake.sheet.priced for stake in stakes)
        each = list(map(_alone, stakes))
        alone = _saving(sum([t for _, t in each]), sum([nano for nano, _ in each]), priced)
        if draft.sized and not self._is_worth_saying(alone):
            return None
        saving = _saving(*self._take(stakes), priced)
        if draft.sized and not any(saving):
            return None  # earlier findings cover all of it
        order = sorted(range(len(stakes)), key=each.__getitem__, reverse=True)
        ranked, profile = [stakes[n] for n in order], self._book.profile.name
        return Finding(
            id=finding_id(detector, profile, draft.subject),
            detector=detector,
            profile=profile,
            title=draft.title,
            why=draft.why,
            tokens=saving.tokens,
            usd=saving.usd,
            sized=draft.sized,
            per_month=self.per_month(saving, draft.watch.job),
            alone=None if draft.settings or not draft.sized else alone,
            risk=draft.risk,
            risk_note=draft.risk_note,
            plan=tuple(draft.plan),
            prompt=draft.prompt,
            settings=tuple(draft.settings),
            sessions=tuple(dict.fromkeys([stake.sheet.ref for stake in ranked])),
            tool_call_ids=tuple([id for part in parts_of(ranked) for id in part.call_ids if id]),
            evidence=_evidence(ranked[:_EVIDENCE]),
            watch=replace(draft.watch, profile=profile),
        )

    def _take(self, stakes: Sequence[Stake]) -> tuple[float, float]:
        """The tokens and nano-dollars of the stakes that were still to be had."""
        all_tokens = all_nano = 0.0
        for stake in stakes:
            sheet, share = stake.sheet, stake.share
            if (left := self._accounts.get(id(sheet))) is None:
                left = self._accounts[id(sheet)] = _Account(sheet.total.tokens, sheet.total.nano)
            if stake.part is None:
                tokens, nano = left.tokens * share, left.nano * share
                left.whole *= 1 if stake.cheaper else 1 - share
            else:
                # A later claim on a part contains the earlier ones: both drop what is least used.
                if (more := share - left.taken.get(stake.part, 0.0)) <= 0:
                    continue
                left.taken[stake.part], amount = share, sheet.parts[stake.part].amount
                tokens, nano = amount.tokens * more * left.whole, amount.nano * more * left.whole
            tokens = 0 if stake.cheaper else tokens if tokens < left.tokens else left.tokens
            nano = nano if nano < left.nano else left.nano
            left.tokens, left.nano = left.tokens - tokens, left.nano - nano
            all_tokens, all_nano = all_tokens + tokens, all_nano + nano
        return all_tokens, all_nano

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
        return Saving(round(saving.tokens * pace), saving.usd and saving.usd * pace)


def _alone(stake: Stake) -> tuple[float, float]:
    """Nano-dollars first, which is how stakes rank, and tokens."""
    whole = stake.sheet.parts[stake.part].alone if stake.part else stake.sheet.total
    return whole.nano * stake.share, 0 if stake.cheaper else whole.tokens * stake.share


def _saving(tokens: float, nano: float, priced: bool) -> Saving:
    """Rounded down, so that the sum of all savings cannot pass the bill."""
    return Saving(math.floor(tokens), math.floor(nano) / NANO if priced else None)


def _evidence(stakes: Sequence[Stake]) -> tuple[Evidence, ...]:
    found = []
    for stake in stakes:
        sheet, (nano, tokens) = stake.sheet, _alone(stake)
        if stake.part:
            marks = sheet.parts[stake.part].marks or (Pointer(None, stake.note),)
        else:
            marks = (Pointer(stake.message or sheet.shape.last_message, stake.note),)
        for mark in marks:
            saving = _saving(tokens * mark.weight, nano * mark.weight, sheet.priced)
            found.append(Evidence(sheet.ref, mark.message, mark.note, saving))
    return tuple(heapq.nlargest(_EVIDENCE, found, key=lambda evidence: evidence.saving.rank))
