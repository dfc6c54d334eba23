"""Compaction as Hermes does it, and what real compactions tell of a model's window."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple

from .conversation import Conversation, Said
from .policies import CompactionPolicy

UNKNOWN_WINDOW = 256_000
_WINDOWS = (128_000, 200_000, 256_000, 272_000, 400_000, 1_000_000, 2_000_000)
_PRUNED_FROM, _STUB = 200, Said("tool", 30, 80)
_LARGE_RESULT, _LEAST_RECLAIMED = 8000, 4096  # in characters, and in tokens
_SUMMARY_REQUEST, _MOST_QUOTED, _USUAL_SUMMARY, _SUMMARY_FRAME = 1100, 5500, 2000, 350
# One turn can take a prompt this far past the trigger before Hermes looks.
_OVERSHOOT = 1.25


class Compacted(NamedTuple):
    kept: list[Said]
    prompt: float  # of the call that writes the summary
    output: float


def shown_windows(
    conversations: Iterable[Conversation], policy: CompactionPolicy
) -> dict[str, int]:
    """A provider may give a model less than its listed window. Real compactions tell how much."""
    votes: dict[str, Counter[int]] = {}
    for conversation in conversations:
        for index in conversation.compactions:
            slot = conversation.steps[index - 1].slot
            prompt = slot.prompt / (slot.count or 1)
            for window in _WINDOWS:
                if 0.85 < prompt / policy.trigger(window) < _OVERSHOOT:
                    miss = abs(prompt / policy.trigger(window) - 1)
                    votes.setdefault(slot.model, Counter())[window] += round(100 * (0.3 - miss))
    return {model: counted.most_common(1)[0][0] for model, counted in votes.items()}


def window_holding(prompt: float, window: int, policy: CompactionPolicy) -> int:
    """The window, or the next usual one under which this prompt would not have been compacted."""
    larger = (w for w in (window, *_WINDOWS) if w >= window)
    return next((w for w in larger if prompt < policy.trigger(w) * _OVERSHOOT), _WINDOWS[-1])


class Compactor:
    """Hermes prunes old tool results, then summarises all but the first and last messages."""

    def __init__(self, policy: CompactionPolicy, conversation: Conversation) -> None:
        self._policy, self._careful = policy, policy.release.compacts_with_care
        sizes = conversation.summaries
        self._sizes = chain(sizes, repeat(sum(sizes) / len(sizes) if sizes else _USUAL_SUMMARY))
        self._head = policy.protects_first
        self._prunes_again_at = 0.0  # in characters

    def prune(self, context: list[Said], chars: float) -> list[Said] | None:
        """The context without its old, large results, if enough has grown and enough goes."""
        if chars < self._prunes_again_at:
            return None
        old = context[: max(0, len(context) - self._policy.protects_last)]
        kept = [_STUB if s.role == "tool" and s.chars > _LARGE_RESULT else s for s in old]
        reclaimed = sum([said.chars for said in old]) - sum([said.chars for said in kept])
        if reclaimed < 4 * _LEAST_RECLAIMED:
            return None
        self._prunes_again_at = chars - reclaimed + max(reclaimed, 4 * self._policy.prunes_from)
        return [*kept, *context[len(old) :]]

    def compact(self, context: list[Said], window: int) -> Compacted | None:
        policy, last = self._policy, self._policy.protects_last
        if len(context) <= self._head + 4:
            return None
        budget = policy.trigger(window) * min(max(policy.tail_share, 0.1), 0.8)
        if policy.release.lean_tail:
            budget, last = min(max(window * 0.025, 10_000), 25_000), min(last, 8)
        spared = self._tail_start(context, 0, budget, last - 1) - 1
        context = [
            _STUB if at < spared and said.role == "tool" and said.chars > _PRUNED_FROM else said
            for at, said in enumerate(context)
        ]
        head = _past_results(context, self._head)
        tail = self._cut(context, head, budget)
        if head >= tail:
            return None
        self._prunes_again_at = 0
        if self._careful:  # the first messages are protected only once
            self._head = 0
        quoted = [s.tokens * min(1, _MOST_QUOTED / (s.chars or 1)) for s in context[head:tail]]
        size = next(self._sizes)
        summary = Said("user", size, size * 4.4, is_summary=True)
        return Compacted(
            [*context[:head], summary, *context[tail:]],
            _SUMMARY_REQUEST + sum(quoted),
            max(0, size - _SUMMARY_FRAME),
        )

    def _cut(self, context: list[Said], head: int, budget: float) -> int:
        count, least = len(context), 3
        if self._careful:
            floor = max(3, min(self._policy.protects_last, 8))
            least = min(floor, max(3, count - head - 3))
        least = min(least, count - head - 1)
        cut = self._tail_start(context, head, budget * 1.5, least)
        if cut <= head and self._careful:
            cut = self._tail_start(context, head, budget, least - 1) - 1
        if cut <= head:
            cut = max(count - least, head + 1)
        # Hermes moves the cut to before the tool call that precedes it.
        asked = cut - 1
        while asked > 0 and context[asked].role == "tool":
            asked -= 1
        if asked + 1 < count and context[asked + 1].role == "tool":
            cut = asked
        typed = (at for at in range(count - 1, head - 1, -1) if _is_typed(context[at]))
        return _past_results(context, max(min(cut, next(typed, cut)), head + 1))

    def _tail_start(self, context: list[Said], head: int, budget: float, least: int) -> int:
        """Hermes weighs the tail at four characters a token."""
        per_call = 45 if self._careful else 7  # the newer count includes a call's ids
        for at in range(len(context) - 1, head - 1, -1):
            budget -= context[at].chars / 4 + (per_call if context[at].role == "assistant" else 10)
            if budget < 0 and len(context) - at > least:
                return at + 1
        return head


def _is_typed(said: Said) -> bool:
    return said.role == "user" and not said.is_summary


def _past_results(context: list[Said], at: int) -> int:
    """A tool call is never parted from its results."""
    while at < len(context) and context[at].role == "tool":
        at += 1
    return at
