"""A session and its continuations as one conversation, with every compaction taken out."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ..clock import Window
from ..hermes.extents import Extent, even_extent
from ..hermes.records import UNKNOWN, Session
from ..hermes.tool_calls import READ_FILE
from ..hermes.uses import Use
from ..replay.categories import ANSWERS, REASONING_SENT, SKILLS, SUMMARIES, Label
from ..replay.overhead import ToolSets
from ..replay.replay import Leg, Replay
from ..replay.resending import Resent
from ..replay.reviews import Nudges, Review
from ..replay.slots import Slot
from ..replay.transcript import INHERITED, Call, Item, Transcript
from .policies import Origin

_NEVER = 10**9
# A call's growth by the log is trusted for its new messages within this factor of our count.
_MOST_STRETCH = 2.0


class Episode(NamedTuple):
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
    tool: str = ""  # whose result it is
    extent: Extent | None = None
    skill: str = ""  # the skill that Hermes put into a user message
    is_summary: bool = False
    use: Use | None = None


class Step(Struct, gc=False):
    """A call, or `slot.count` that left no row."""

    slot: Slot
    leg: Leg
    counted: bool
    fixed: float  # tokens a call, beside the messages
    added: list[Said]
    compacted: bool = False  # it was, in truth, just before this call


class Conversation:
    def __init__(
        self, parts: Sequence[Episode], tool_sets: ToolSets, counters: Nudges, window: Window
    ) -> None:
        self.parts, self.tool_sets, self.counters = parts, tool_sets, counters
        self.first: Replay = parts[0].replay
        self.session: Session = self.first.session
        self.origin = Origin(
            self.session.job, self.session.source, self.session.lineage == "delegate"
        )
        self.steps: list[Step] = []
        self.starts: list[int] = []  # each part's first step
        self.shifts: list[int] = []  # how many of each part's stored answers its parent paid for
        self.summaries: list[float] = []
        self._unsent: list[Said] = []  # what a session ended with, for its continuation
        self._answered = 0  # the steps whose answers have been met
        stored = [slot for part in parts for slot in part.replay.slots if slot.stored]
        sent = sum([slot.count * slot.size for slot in stored])
        unit = sum([slot.unit * slot.size for slot in stored]) / sent if sent else 1
        for part in parts:
            self._join(part, window, unit)
        self._follow_the_log()
        self.compactions = tuple(k for k, step in enumerate(self.steps) if step.compacted)

    @cached_property
    def transcript(self) -> Transcript:
        """The turns and tool calls of the whole, with one call for each step."""
        if len(self.parts) == 1:
            return self.first.transcript
        tools: dict[int, tuple[str, ...]] = {}
        for part, start, shift in zip(self.parts, self.starts, self.shifts, strict=True):
            calls = part.replay.transcript.calls
            for at, call in enumerate(calls):
                tools.setdefault(start + at - shift, call.tools)
        turns = accumulate(any(s.role == "user" for s in step.added) for step in self.steps)
        # A call that left no row was in the middle of its turn.
        calls = [Call(0, 0, 0, 0, n, tools.get(at, (UNKNOWN,)), 0) for at, n in enumerate(turns)]
        return replace(self.first.transcript, calls=calls)

    def _join(self, part: Episode, window: Window, unit: float) -> None:
        self._reopen_last_turn()
        start = len(self.steps)
        self.starts.append(start)
        self.steps += _steps_of(part, window)
        if start:  # a continuation begins with a compaction
            self.steps[start].compacted = True
        self.steps[start].added, self._unsent = self._unsent, []
        self._place_messages(part.replay, start, unit)

    def _place_messages(self, replay: Replay, start: int, unit: float) -> None:
        """Give each of a session's messages to the step that first sent it."""
        calls, labels = replay.transcript.calls, replay.transcript.labels
        parent = self.parts[len(self.shifts) - 1].replay.transcript if start else None
        said_here, echoes = _own_items(replay.transcript, parent)
        answers = [i for i in said_here if labels[i.label] == ANSWERS and not i.enter]
        # The turn in which Hermes compressed is stored here, though its calls were the parent's.
        moved = min(self._answered, start)
        shift = max(0, start - moved - len(answers)) + echoes
        self.shifts.append(shift)
        self._answered = start + len(calls) - shift if replay.session.compressed else _NEVER
        for item in said_here:
            label, enter = labels[item.label], start + max(item.enter, echoes) - shift
            if label == SUMMARIES and (start or item.enter):
                self.summaries.append(replay.size(item) * unit)
                continue
            if not item.enter:
                if label == ANSWERS:
                    moved += 1
                enter = min(moved, enter)
            said = _said(item, label, replay.size(item) * unit)
            if _leaves_by_itself(item, replay):
                said.leave = start + item.leave - shift
            if enter < said.leave:
                (self.steps[enter].added if enter < len(self.steps) else self._unsent).append(said)

    def _reopen_last_turn(self) -> None:
        """Give each of the parent's calls that left no row a step of its own."""
        first = len(self.steps)
        while first > 1 and not self.steps[first - 1].slot.stored:
            first -= 1
        for step in self.steps[first:]:
            step.fixed = self.steps[first - 1].fixed
        if first < len(self.steps) and (count := round(self.steps[first].slot.count)) > 1:
            lump = self.steps[first]
            lump.slot = _one_of(lump.slot, count)
            self.steps[first + 1 : first + 1] = [replace(lump, added=[]) for _ in range(count - 1)]

    def _follow_the_log(self) -> None:
        """Two logged prompts in a row give the true size of the messages between them."""
        leaving = {said.leave for step in self.steps for said in step.added}
        grown = counted = 0.0
        unknown: list[Said] = []
        for index, (before, step) in enumerate(pairwise(self.steps), 1):
            earlier, later = before.slot.metered, step.slot.metered
            if not (earlier and later) or earlier.model != later.model or index in leaving:
                continue
            step.fixed, ours = before.fixed, sum([said.tokens for said in step.added])
            stretch = (later.prompt - earlier.prompt) / ours if ours else 0
            if step.compacted or not 1 / _MOST_STRETCH < stretch < _MOST_STRETCH:
                unknown += step.added
                continue
            grown, counted = grown + ours * stretch, counted + ours
            for said in step.added:
                said.tokens *= stretch
        for said in unknown if counted else ():
            said.tokens *= grown / counted


def _steps_of(part: Episode, window: Window) -> list[Step]:
    replay, steps = part.replay, []
    calls = replay.transcript.calls
    dated = window.since > float("-inf") or window.until < float("inf")
    for index, slot in enumerate(replay.slots):
        within = window.since <= slot.at < window.until if slot.at else not dated
        fixed = (slot.overhead + slot.system + slot.unexplained) / (slot.count or 1)
        compacted = index < len(calls) and calls[index].compacted
        steps.append(
            Step(slot, replay.legs[slot.leg], part.counted and within, fixed, [], compacted)
        )
    return steps


def _said(item: Item, label: Label, tokens: float) -> Said:
    said = Said(item.role, tokens, item.chars, tool=label.tool, extent=_extent(item, label))
    if label.category == SKILLS:
        said.skill = label.subject
    said.is_summary, said.use = label == SUMMARIES, item.use
    return said


def _own_items(transcript: Transcript, parent: Transcript | None) -> tuple[list[Item], int]:
    """The items that are no copies, and how many of the transcript's calls are copies after all.

    Only tool calls have ids, so the text around the parent's last one needs a second look.
    """
    if parent is None:  # what a branch inherits is new to its own conversation
        return [item for item in transcript.items if item.origin in (0, INHERITED)], 0
    echoes = _echoes(transcript, parent)
    echoed = transcript.calls[echoes - 1].message if echoes else 0
    inherited = [item for item in transcript.items if item.origin == INHERITED]
    asked = inherited[-1] if inherited and inherited[-1].role == "user" and not echoes else None
    return [
        item
        for item in transcript.items
        if item is asked
        or (
            not item.origin
            and (item.message > echoed or transcript.labels[item.label] == SUMMARIES)
        )
    ], echoes


def _echoes(transcript: Transcript, parent: Transcript) -> int:
    """How many of its first answers repeat text of the parent's."""
    written = {call.digest for call in parent.calls if not call.tools}
    return len(list(takewhile(lambda c: not c.tools and c.digest in written, transcript.calls)))


def _extent(item: Item, label: Label) -> Extent | None:
    if item.extent is None and label.tool == READ_FILE and item.use and (read := item.use.read):
        return even_extent(item.chars, read.last - read.first + 1)
    return item.extent


def _leaves_by_itself(item: Item, replay: Replay) -> bool:
    """Reasoning may go when its turn ends, and a rewound message when the user takes it back."""
    calls = replay.transcript.calls
    if item.leave >= len(calls):
        return item.leave == len(calls)
    if replay.transcript.labels[item.label] in REASONING_SENT and replay.resent is not Resent.ALL:
        return True
    return not calls[item.leave].compacted


def _one_of(slot: Slot, count: int) -> Slot:
    shared = ("count", "prompt", "overhead", "system", "unit", "unexplained", "output", "read")
    return replace(slot, **{name: getattr(slot, name) / count for name in shared})
