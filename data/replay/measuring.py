"""A recorded call's parts in the provider's tokens, which sum to its billed prompt.

The recorder counts roughly. Where the transcript holds the same kind of text, the tokenizer
corrects that. Then the bill does: what a prompt grew by belongs to the parts that grew.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from ..hermes.records import RecordedPart
from . import categories
from .categories import Label
from .resending import thoughts_in
from .scale import Scale, clamp
from .slots import Slot
from .transcript import Transcript

Sizes = dict[Label, float]

_SCHEMAS = (categories.TOOL_SCHEMAS, categories.MCP_SCHEMAS)
# Billed growth outside this range of the counted one has another cause than the new text.
_GROWTH_RANGE = (0.4, 2.5)
_CORRECTION_RANGE = (0.5, 3.0)
_MOST_STRETCH = 1.5  # of a stored message; the rest of a call is then not in the transcript


def measure(
    slots: Sequence[Slot], transcript: Transcript, scale: Scale, numbers: Sequence[int] = ()
) -> None:
    """Set `parts` and the fitted figures of each slot whose request was recorded.

    `numbers` are the slots' places among the transcript's calls.
    """
    recorded = [(s, s.metered.parts) for s in slots if s.metered and s.metered.parts and s.prompt]
    if not recorded:
        return
    counter = _Counter(transcript, scale, chain.from_iterable(parts for _, parts in recorded))
    places = {id(slot): number for slot, number in zip(slots, numbers, strict=False)}
    sizes: Sizes = {}
    billed: Sizes = {}
    model = ""
    for slot, parts in recorded:
        before = sizes if slot.model == model else {}
        sizes = counter.sizes(parts, places.get(id(slot)) if slot.stored else None)
        billed, new = _scaled(sizes, before, billed, slot.prompt)
        model, slot.parts = slot.model, {at: (billed[at], new[at]) for at in billed}
        _fit_to_parts(slot, billed, scale)


def _fit_to_parts(slot: Slot, billed: Sizes, scale: Scale) -> None:
    slot.overhead = sum([n for at, n in billed.items() if at.category in _SCHEMAS])
    slot.system = sum([n for at, n in billed.items() if _is_fixed(at)]) - slot.overhead
    talk = max(0, slot.prompt - slot.overhead - slot.system)
    most = _MOST_STRETCH * max(scale.plain, scale.wide)
    slot.unit = min(talk / slot.size, most) if slot.size else 0
    slot.doubtful, slot.unexplained = 0, max(0, talk - slot.unit * slot.size)


def carried(slots: Iterable[Slot]) -> dict[Label, list[float]]:
    """By label, the tokens of some measured calls and the cached ones among them."""
    sums: dict[Label, list[float]] = {}
    for slot in slots:
        for label, tokens, read in _cached(slot, slot.parts or {}):
            both = sums.setdefault(label, [0, 0])
            both[0] += tokens
            both[1] += read
    return sums


def _cached(
    slot: Slot, parts: dict[Label, tuple[float, float]]
) -> Iterator[tuple[Label, float, float]]:
    """A cache holds a prefix: the fixed parts, then the older messages, then the new ones."""
    fixed = slot.overhead + slot.system
    talk = {at: part for at, part in parts.items() if not _is_fixed(at)}
    new = sum([grown for _, grown in talk.values()])
    old = sum([tokens for tokens, _ in talk.values()]) - new
    old_share = clamp((slot.read - fixed) / old, 0, 1) if old > 0 else 0
    new_share = clamp((slot.read - fixed - old) / new, 0, 1) if new > 0 else 0
    for label, (tokens, grown) in parts.items():
        if label in talk:
            yield label, tokens, (tokens - grown) * old_share + grown * new_share
        else:
            yield label, tokens, tokens * slot.fixed_cached


def _is_fixed(label: Label) -> bool:
    if label.category == categories.SKILLS:
        return label == categories.SKILLS_INDEX or label.subject.startswith("#")
    return label.category in categories.FIXED and not label.tool


def _scaled(sizes: Sizes, before: Sizes, billed: Sizes, prompt: float) -> tuple[Sizes, Sizes]:
    """Each part's billed tokens and the new ones among them, given those of the call before."""
    kept = {
        at: billed[at] * min(1, n / before[at]) if at in before else 0 for at, n in sizes.items()
    }
    new = {at: max(0, n - before.get(at, 0)) for at, n in sizes.items()}
    old, counted = sum(kept.values()), sum(new.values())
    growth = (prompt - old) / counted if counted else 1
    if old:
        growth = clamp(growth, *_GROWTH_RANGE)
    rest = prompt / ((old + growth * counted) or 1)
    new = {at: n * growth * rest for at, n in new.items()}
    return {at: kept[at] * rest + new[at] for at in sizes}, new


class _Counter:
    """Turns the recorder's counts into ours, and its labels into the transcript's."""

    def __init__(self, transcript: Transcript, scale: Scale, parts: Iterable[RecordedPart]) -> None:
        self._plain = scale.plain
        self._thoughts = [
            (item, transcript.labels[item.label], scale.of(item.tokens, item.wide))
            for item in thoughts_in(transcript)
        ]
        self._by_tool = {
            label.tool: label for label in transcript.labels if label.tool == label.subject
        }
        ours: dict[Label, list[float]] = {}
        for item in chain(transcript.fixed, transcript.items):
            both = ours.setdefault(transcript.labels[item.label], [0, 0])
            both[0] += item.chars
            both[1] += scale.of(item.tokens, item.wide)
        self._labels: dict[tuple[str, str, str], Label] = {}
        largest: dict[Label, tuple[int, int]] = {}
        for part in parts:
            if (label := self._labels.get(part[:3])) is None:
                is_result = part[0] == categories.TOOL_RESULTS and part[1] == part[2]
                own = self._by_tool.get(part[2]) if is_result else None
                label = self._labels[part[:3]] = own or Label(*part[:3])
            largest[label] = max(largest.get(label, (0, 0)), part[3:])
        self._corrections = {
            label: clamp(ours[label][1] / ours[label][0] * chars / tokens, *_CORRECTION_RANGE)
            for label, (chars, tokens) in largest.items()
            if transcript.exact and chars and tokens and label in ours and ours[label][0]
        }
        # What a mapping rule has cut out of the instructions, which the recorder sees whole.
        self._sections: Sizes = {
            label: ours[label][1]
            for label in (transcript.labels[item.label] for item in transcript.fixed)
            if label.subject.startswith("#")
        }

    def sizes(self, parts: Sequence[RecordedPart], call: int | None) -> Sizes:
        """`call` is the request's place in the transcript, if it has one."""
        sizes: Sizes = {}
        for part in parts:
            if part[4]:
                label = self._labels[part[:3]]
                sizes[label] = part[4] * self._corrections.get(label, self._plain)
        for label, tokens in self._sections.items():
            if sizes.get(categories.INSTRUCTIONS, 0) > tokens:
                sizes[categories.INSTRUCTIONS] -= tokens
                sizes[label] = tokens
        if self._thoughts and call is not None:
            # A request shows which reasoning was sent, but not which of it was billed.
            sizes.pop(categories.THOUGHTS, None)
            for item, label, tokens in self._thoughts:
                if item.enter <= call < item.leave:
                    sizes[label] = sizes.get(label, 0) + tokens
        return sizes
