"""What Hermes sends again but does not store as text: reasoning, and images.

A transcript keeps both for as long as their message is in context. Vendors bill less than that,
each by a rule of its own, so the rule is chosen by how well it explains the billed prompts.
"""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from enum import IntEnum

from ..hermes.records import Bill
from . import categories
from .transcript import Item, Transcript

_KEPT_SCREENSHOTS = 3  # where Hermes drops those that tools returned earlier
_USUAL_SEAL = 8  # characters of encrypted reasoning to a token, where no bill tells


class Resent(IntEnum):
    """Which of a model's earlier reasoning its later prompts are billed for."""

    NONE = 0
    LATEST = 1  # that of the answer just before
    TURN = 2  # all since the user last wrote
    ALL = 3


USUAL = Resent.TURN


def thoughts_in(transcript: Transcript) -> list[Item]:
    return _labelled(transcript, categories.REASONING_SENT)


def leaves_under(rule: Resent, thoughts: Iterable[Item], transcript: Transcript) -> list[int]:
    """For each piece of reasoning, the first call that no longer carries it."""
    turns = [call.turn for call in transcript.calls]

    def leave(item: Item) -> int:
        if rule is Resent.ALL:
            return item.leave
        if rule is Resent.TURN and item.enter:
            return min(item.leave, bisect_right(turns, turns[item.enter - 1]))
        return min(item.leave, item.enter + 1) if rule is Resent.LATEST else item.enter

    return [max(item.enter, leave(item)) for item in thoughts]


def old_screenshots(transcript: Transcript) -> tuple[list[Item], list[int]]:
    """The images from tools that later ones would push out, and the calls at which they would."""
    wanted = {label for label in transcript.labels if categories.is_image(label) and label.tool}
    images = _labelled(transcript, wanted)
    old = images[:-_KEPT_SCREENSHOTS]
    later = images[_KEPT_SCREENSHOTS:]
    return old, [min(item.leave, newer.enter) for item, newer in zip(old, later, strict=True)]


def sent_in(items: Iterable[Item], leaves: Iterable[int], start: int, stop: int) -> int:
    """The tokens that calls `start` up to `stop` carry of items that leave at those calls."""
    pairs = zip(items, leaves, strict=True)
    return sum([i.tokens * max(0, min(leave, stop) - max(i.enter, start)) for i, leave in pairs])


def set_leaves(items: Iterable[Item], leaves: Iterable[int]) -> None:
    for item, leave in zip(items, leaves, strict=True):
        item.leave = leave


def size_sealed(transcript: Transcript, bills: Sequence[Bill]) -> None:
    """Encrypted reasoning shows only a summary. Its true size is the output that was billed for it.

    Each piece takes a share of that by its stored length, which its item holds as `chars`.
    """
    sealed = _labelled(transcript, {categories.SEALED_THOUGHTS})
    if not sealed:
        return
    answers = {call.message for call in transcript.calls}
    own = sum([item.chars for item in sealed if item.message in answers])
    stored = min(1, len(answers) / (sum(bill.calls for bill in bills) or 1))
    billed = sum(bill.reasoning for bill in bills) * stored
    if not billed:  # Anthropic counts thinking as plain output
        written = sum([call.tokens for call in transcript.calls])
        billed = sum(bill.output for bill in bills) * stored - written
    density = min(billed / own, 1) if own and billed > 0 else 1 / _USUAL_SEAL
    for item in sealed:
        item.tokens = max(item.tokens, round(item.chars * density))


def _labelled(transcript: Transcript, wanted: Iterable[categories.Label]) -> list[Item]:
    labels = transcript.labels
    indexes = {labels.index(label) for label in wanted if label in labels}
    return [item for item in transcript.items if item.label in indexes] if indexes else []
