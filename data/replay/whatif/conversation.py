"""A session and its continuations as one conversation, with every compaction taken out."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ...clock import Window
from ...hermes.extents import Extent
from ...hermes.records import Session
from .. import categories
from ..replay import Leg, Replay
from ..reviews import Nudges, Review
from ..slots import Slot
from ..toolsets import ToolSets
from ..trace import INHERITED, Item

_NEVER = 10**9
# A call's growth by the log is trusted for its new messages within this factor of our count.
_MOST_STRETCH = 2.0


class Part(NamedTuple):
    """One session of a conversation."""

    replay: Replay
    reviews: Sequence[Review]
    counted: bool  # it is within the slice of the bill that was asked about


class Said(Struct, gc=False):
    """A message, in the provider's tokens. Without compaction, it stays until call `leave`."""

    role: str
    tokens: float
    chars: float
    leave: int = _NEVER
    extent: Extent | None = None
    skill: str = ""  # the skill that Hermes put into a user message
    is_summary: bool = False


class Step(Struct, gc=False):
    """A call, or `slot.count` that left no row."""

    slot: Slot
    leg: Leg
    counted: bool
    fixed: float  # tokens a call, beside the messages
    added: list[Said]
    follows_tools: bool = False
    compacted: bool = False  # it was, in truth, just before this call


class Conversation:
    def __init__(
        self, parts: Sequence[Part], tool_sets: ToolSets, counters: Nudges, window: Window
    ) -> None:
        self.parts, self.tool_sets, self.counters = parts, tool_sets, counters
        self.first: Replay = parts[0].replay
        self.session: Session = self.first.session
        self.steps: list[Step] = []
        self.starts: list[int] = []  # each part's first step
        self.summaries: list[float] = []
        for part in parts:
            self._join(part, window)
        self._follow_the_log()
        self.compactions = tuple(k for k, step in enumerate(self.steps) if step.compacted)

    def _join(self, part: Part, window: Window) -> None:
        moved = self._reopen_last_turn()
        replay, start = part.replay, len(self.steps)
        calls, labels = replay.trace.calls, replay.trace.labels
        self.starts.append(start)
        dated = window.since > float("-inf") or window.until < float("inf")
        for index, slot in enumerate(replay.slots):
            within = window.since <= slot.at < window.until if slot.at else not dated
            fixed = (slot.overhead + slot.system + slot.unexplained) / (slot.count or 1)
            step = Step(slot, replay.legs[slot.leg], part.counted and within, fixed, [])
            step.follows_tools = 0 < index <= len(calls) and bool(calls[index - 1].tools)
            step.compacted = index < len(calls) and calls[index].compacted
            self.steps.append(step)
        self.steps[start].compacted |= start > 0
        sent = sum([slot.count * slot.size for slot in replay.slots if slot.stored])
        billed = sum([slot.unit * slot.size for slot in replay.slots if slot.stored])
        unit = billed / sent if sent else replay.scale.plain
        for item in replay.trace.items:
            label, enter = labels[item.label], start + item.enter
            if label == categories.SUMMARIES and (start or item.enter):
                self.summaries += [replay.size(item) * unit] * (not item.origin)
                continue
            if item.origin > 0 or (start and item.origin == INHERITED):
                continue
            if start and not item.enter and moved < start:
                # The turn in which Hermes compressed is stored here, and billed to the parent.
                moved += item.role == "assistant" and label != categories.THOUGHTS
                enter = moved
                self.steps[enter].follows_tools = item.role == "tool"
            if enter < len(self.steps) and item.enter < item.leave:
                said = Said(item.role, replay.size(item) * unit, item.chars, extent=item.extent)
                said.skill = label.subject if label.category == categories.SKILLS else ""
                said.is_summary = label == categories.SUMMARIES
                if _leaves_by_itself(item, replay):
                    said.leave = start + item.leave
                self.steps[enter].added.append(said)

    def _reopen_last_turn(self) -> int:
        """Give each of the parent's calls that left no row a step. Returns the first of them."""
        first = len(self.steps)
        while first > 1 and not self.steps[first - 1].slot.stored:
            first -= 1
        for step in self.steps[first:]:
            step.fixed = self.steps[first - 1].fixed
        if first < len(self.steps) and (count := round(self.steps[first].slot.count)) > 1:
            lump = self.steps[first]
            one = _one_of(lump.slot, count)
            more = [Step(one, lump.leg, lump.counted, lump.fixed, []) for _ in range(count - 1)]
            lump.slot = one
            self.steps[first + 1 : first + 1] = more
        return first

    def _follow_the_log(self) -> None:
        """Two logged prompts in a row give the true size of the messages between them."""
        leaving = {said.leave for step in self.steps for said in step.added}
        for index, (before, step) in enumerate(zip(self.steps, self.steps[1:], strict=False), 1):
            earlier, later = before.slot.metered, step.slot.metered
            if not (earlier and later) or earlier.model != later.model or index in leaving:
                continue
            step.fixed, ours = before.fixed, sum([said.tokens for said in step.added])
            stretch = (later.prompt - earlier.prompt) / ours if ours else 0
            if not step.compacted and 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
                for said in step.added:
                    said.tokens *= stretch


def _leaves_by_itself(item: Item, replay: Replay) -> bool:
    """Reasoning goes when its turn ends, and a rewound message when the user takes it back."""
    calls = replay.trace.calls
    if item.leave >= len(calls):
        return item.leave == len(calls)
    return not calls[item.leave].compacted or replay.trace.labels[item.label] == categories.THOUGHTS


def _one_of(slot: Slot, count: int) -> Slot:
    shared = ("count", "prompt", "overhead", "system", "unit", "unexplained", "output", "read")
    return replace(slot, **{name: getattr(slot, name) / count for name in shared})
