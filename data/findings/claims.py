"""Settling drafts in order, so that each token and each cent is claimed once."""

import heapq
import math
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import replace

from msgspec import Struct

from .. import clock
from ..clock import DAY, MONTH, Window
from ..ledger.measure import MONEY, TOKENS, Measure
from ..model import NANO, SessionRef
from .book import Book, Draft, Stake
from .finding import Evidence, Finding, Hold, Saving, id_in
from .gate import is_countable
from .sheet import Key, Pointer
from .tally import Amount

_EVIDENCE = 20
# A few days of use say little about a month, so they count as this many.
_SHORTEST_USE = 7 * DAY


class _Account(Struct, gc=False):
    """What is not yet claimed of one session."""

    tokens: float
    nano: float
    whole: float = 1.0  # the share that no claim on the whole session has taken


class _Amounts:
    """A list of amounts in a fifth of the memory, since a finding may rest on every session."""

    def __init__(self, amounts: Iterable[Amount]) -> None:
        self.tokens, self.nano = array("d"), array("d")
        for amount in amounts:
            self.tokens.append(amount.tokens)
            self.nano.append(amount.nano)

    def __iter__(self) -> Iterator[Amount]:
        return map(Amount, self.tokens, self.nano)

    def __getitem__(self, at: int) -> Amount:
        return Amount(self.tokens[at], self.nano[at])


class Claims:
    def __init__(self, book: Book, window: Window, bill: Saving, measure: Measure = MONEY) -> None:
        self._book, self._window, self._bill, self._measure = book, window, bill, measure
        self._accounts: dict[SessionRef, _Account] = {}
        self._taken: dict[Key, dict[SessionRef, float]] = defaultdict(dict)  # shares of parts
        self._unsaved: dict[SessionRef, _Account] = {}  # what the user's own changes have left

    def set_aside(self, stakes: Iterable[Stake]) -> None:
        """What the user has saved already. It comes first, and no finding can claim it again."""
        for stake in stakes:
            if stake.share > 0:
                self._take(stake)
        self._unsaved = {ref: copy(account) for ref, account in self._accounts.items()}

    def settle(self, detector: str, draft: Draft, held: Hold | None = None) -> Finding | None:
        """None if it saves nothing. One that is held back or too small claims nothing."""
        stakes = [stake for stake in draft.stakes if stake.share > 0]
        each = _Amounts(map(_whole_of if held and held.test == "open" else self._alone, stakes))
        alone = _saving(stakes, each)
        if draft.sized and not any(alone):
            return None
        if draft.sized and not held and not is_countable(alone, self._bill):
            held = Hold("worth", "It saves next to nothing.")
        saving = alone.times(0) if held else _saving(stakes, map(self._take, stakes))
        ranked, profile = _dearest_first(stakes, each, self._measure), self._book.profile.name
        pace = self.pace(draft.watch.job)
        return Finding(
            id=id_in(self._book.profile, detector, draft.subject),
            detector=detector,
            profile=profile,
            title=draft.title,
            why=draft.why,
            tokens=saving.tokens,
            usd=saving.usd,
            included_usd=saving.included_usd,
            sized=draft.sized,
            per_month=saving.times(pace) if pace else Saving(),
            pace=pace,
            # For a change of settings, the what-if tells.
            alone=alone if draft.sized and (held or not draft.settings) else None,
            is_fault=draft.is_fault,
            held=held,
            risk=draft.risk,
            risk_note=draft.risk_note,
            plan=tuple(draft.plan),
            prompt=draft.prompt,
            settings=tuple(draft.settings),
            remedy=draft.remedy,
            sessions=tuple(dict.fromkeys([stakes[at].sheet.ref for at in ranked])),
            tool_call_ids=_call_ids([stakes[at] for at in ranked]),
            evidence=_evidence(
                [(stakes[at], each[at]) for at in ranked[:_EVIDENCE]], self._measure
            ),
            watch=replace(draft.watch, profile=profile),
        )

    def _take(self, stake: Stake) -> Amount:
        """What was still to be had of it."""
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
                return Amount()
            taken[sheet.ref], amount = share, sheet.parts.amount(stake.part)
            tokens, nano = amount.tokens * more * left.whole, amount.nano * more * left.whole
        tokens, nano = 0 if stake.cheaper else min(tokens, left.tokens), min(nano, left.nano)
        left.tokens, left.nano = left.tokens - tokens, left.nano - nano
        return Amount(tokens, nano)

    def _alone(self, stake: Stake) -> Amount:
        """What it saves if nothing else is acted on."""
        amount, total = _whole_of(stake), stake.sheet.total
        if (left := self._unsaved.get(stake.sheet.ref)) is None:
            return amount
        if stake.part:
            return amount.times(left.whole)
        return Amount(
            amount.tokens * left.tokens / (total.tokens or 1),
            amount.nano * left.nano / (total.nano or 1),
        )

    def pace(self, job: str | None) -> float:
        """A month, over the part of the window in which the profile, or the job, was in use."""
        if self._book.single:
            return 0
        since, until = self._window.since, min(self._window.until, clock.now())
        length = min(until - since, max(until - self._book.began.get(job, until), _SHORTEST_USE))
        if abs(length - MONTH) <= clock.BUCKET:  # "30d" begins on a whole quarter of an hour
            return 1
        return MONTH / max(length, clock.BUCKET)

    def per_month(self, saving: Saving, job: str | None) -> Saving:
        return Saving() if self._book.single else saving.times(self.pace(job))


def _whole_of(stake: Stake) -> Amount:
    whole = stake.sheet.parts.alone(stake.part) if stake.part else stake.sheet.total
    return Amount(0 if stake.cheaper else whole.tokens * stake.share, whole.nano * stake.share)


def _saving(stakes: Sequence[Stake], amounts: Iterable[Amount]) -> Saving:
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


def _dearest_first(stakes: Sequence[Stake], amounts: _Amounts, measure: Measure) -> list[int]:
    """The places of the stakes, in that order."""

    def tokens(at: int) -> float:
        return amounts.tokens[at]

    def worth(at: int) -> float:
        paid = 1 - stakes[at].sheet.included if measure is MONEY else 1
        return amounts.nano[at] * paid

    first, second = (tokens, worth) if measure is TOKENS else (worth, tokens)
    # Two stable sorts, since a pair of keys for each stake is much of a large home's peak memory.
    places = sorted(range(len(stakes)), key=second, reverse=True)
    places.sort(key=first, reverse=True)
    return places


def _call_ids(stakes: Sequence[Stake]) -> tuple[str, ...]:
    return tuple([id for stake in stakes for id in stake.call_ids if id])


def _evidence(dearest: Sequence[tuple[Stake, Amount]], measure: Measure) -> tuple[Evidence, ...]:
    found = []
    for stake, alone in dearest:
        sheet = stake.sheet
        if stake.part:
            marks = stake.marks or (Pointer(None, stake.note),)
        else:
            marks = (Pointer(stake.message or sheet.shape.last_message, stake.note),)
        for mark in marks:
            saving = _saving([stake], [alone.times(mark.weight)])
            found.append(Evidence(sheet.ref, mark.message, mark.note, saving))
    return tuple(heapq.nlargest(_EVIDENCE, found, key=lambda each: measure.rank(each.saving)))
