"""From a session's messages to its trace."""

import zlib
from bisect import bisect_right
from collections.abc import Hashable, Iterable

from ..hermes import prompt
from ..hermes.extents import extent_of
from ..hermes.records import Message, Session, State, ToolCall
from ..hermes.tool_calls import says_nothing
from . import categories
from .categories import Label
from .context import UNIQUE_ID, Entry, borrow_opening, lay_out, mark_copies, mark_inherited
from .counting import IMAGE_TOKENS, MESSAGE_TOKENS, Counter, Counting
from .trace import FIXED_PART, Call, Item, Switch, Trace
from .uses import describe_use

# The most tokens that a continuation byte of UTF-8 makes, and the most ASCII bytes in a token.
_WIDE_TOKENS, _ASCII_BYTES = 0.4, 4.5
# Compaction may shorten a call's arguments, but keeps their opening.
_REQUEST_OPENING = 60


def trace_session(
    session: Session,
    system_prompt: bytes,
    messages: Iterable[Message],
    counting: Counting,
    parent_calls: set[str] | None = None,
) -> Trace:
    """`parent_calls` are the tool call ids of the session that this one continues or branches."""
    sizer = _Sizer(Counter(counting))
    fixed = sizer.system_prompt(system_prompt)
    entries = [sizer.entry(message) for message in messages]
    if session.stand_in:
        entries = borrow_opening(entries)
    if any(entry.state != State.ACTIVE for entry in entries) or _has_clones(entries):
        mark_copies(entries)
    if session.inherits_messages or any(e.is_summary and not e.rewrites for e in entries[:9]):
        mark_inherited(entries, parent_calls or set(), sum(bill.calls for bill in session.main))
    items, calls, following = lay_out(entries)
    if (thoughts := sizer.labels.get(categories.THOUGHTS)) is not None:
        _drop_at_turn_end([item for item in items if item.label == thoughts], calls)
    switches = [
        Switch(call, *entry.switch)
        for entry, call in zip(entries, following, strict=True)
        if entry.switch and not entry.origin
    ]
    answered = {item.enter for item in items if item.use}
    has_holes = any(call.tools and k not in answered for k, call in enumerate(calls[:-1], 1))
    return Trace(
        list(sizer.labels),
        fixed,
        items,
        calls,
        switches,
        has_holes,
        *prompt.reviewable(system_prompt),
        exact=counting.vocabulary is not None,
    )


def label_of(part: prompt.Part) -> Label:
    match part.kind:
        case "instructions":
            return categories.INSTRUCTIONS
        case "context file":
            return Label(categories.SYSTEM_PROMPT, part.name)
        case "skills index":
            return categories.SKILLS_INDEX
        case "memory":
            return Label(categories.MEMORY, part.name)
        case "skill":
            return Label(categories.SKILLS, part.name)
        case "typed":
            return categories.USER_MESSAGES


def _has_clones(entries: list[Entry]) -> bool:
    unique = [entry.identity for entry in entries if entry.certainty == "unique"]
    return len(set(unique)) < len(unique)


def _drop_at_turn_end(thoughts: list[Item], calls: list[Call]) -> None:
    """Providers carry a model's reasoning through its tool loop, and no further."""
    turns = [call.turn for call in calls]
    for item in thoughts:
        turn_end = bisect_right(turns, turns[item.enter - 1]) if item.enter else 0
        item.leave = max(item.enter, min(item.leave, turn_end))


class _Sizer:
    def __init__(self, counter: Counter) -> None:
        self.counter = counter
        self.labels: dict[Label, int] = {}
        self._tool_labels: dict[str, Label] = {}

    def system_prompt(self, text: bytes) -> list[Item]:
        items: dict[int, Item] = {}
        for part in prompt.system_parts(text):
            label = self.labels.setdefault(label_of(part), len(self.labels))
            item = items.setdefault(label, Item(FIXED_PART, "system", label, 0, 0, 0))
            tokens, wide = self.counter.fixed(part.text), _wide_bytes(part.text)
            item.tokens += tokens
            item.wide += _wide_tokens(tokens, len(part.text), wide)
            item.chars += len(part.text) - wide
        return list(items.values())

    def entry(self, message: Message) -> Entry:
        request, call, switch = message.answers, None, None
        if request:
            items = [self._item(message, self._tool_label(request), message.text)]
            items[0].chars, items[0].use = message.chars, describe_use(request, message.text)
            items[0].extent = extent_of(request.name, message.text, message.chars)
        elif message.role == "user" and not message.is_summary:
            parts = prompt.user_parts(message.text)
            items = [self._item(message, label_of(part), part.text) for part in parts]
            switch = prompt.model_switch(message.text)
        else:
            label = categories.SUMMARIES if message.is_summary else categories.ANSWERS
            written = b"".join([message.text, *[call.sent for call in message.calls]])
            items = [self._item(message, label, written)]
            if message.reasoning:
                items.append(self._item(message, categories.THOUGHTS, message.reasoning))
            request = message.calls[0] if message.calls else None
        items[0].tokens += MESSAGE_TOKENS + IMAGE_TOKENS * message.images
        if message.role == "assistant" and not (message.is_summary or message.unbilled):
            said = message.text.strip()
            call = Call(
                message.id,
                items[0].at,
                items[0].tokens,
                items[0].wide,
                0,
                tuple([asked.name for asked in message.calls]),
                zlib.crc32(said),
                silent=says_nothing(said),
            )
        call_id = request.id if request else ""
        identity: Hashable
        if message.uid:
            identity, certainty = (message.uid,), "unique"
        elif request and call_id:
            identity = (message.role, call_id, request.sent[:_REQUEST_OPENING])
            certainty = "unique" if len(call_id) >= UNIQUE_ID else "likely"
        else:
            identity, certainty = (message.role, zlib.crc32(message.text)), "text"
        typed = message.role == "user" and not message.is_summary
        return Entry(
            items,
            call,
            message.state,
            identity,
            certainty,
            message.is_summary,
            call_id,
            typed,
            switch,
        )

    def _tool_label(self, call: ToolCall) -> Label:
        if skill := prompt.skill_loaded_by(call):
            return Label(categories.SKILLS, skill, call.name)
        if call.name not in self._tool_labels:
            self._tool_labels[call.name] = Label(categories.TOOL_RESULTS, call.name, call.name)
        return self._tool_labels[call.name]

    def _item(self, message: Message, label: Label, text: bytes) -> Item:
        index = self.labels.setdefault(label, len(self.labels))
        wide = _wide_bytes(text)
        # Texts in another script are another kind: their bytes make fewer tokens.
        tokens = self.counter.message(text, (index, wide * 8 > len(text)))
        wide_tokens = _wide_tokens(tokens, len(text), wide) if wide else 0
        at = int(message.at or 0)
        return Item(message.id, message.role, index, tokens, wide_tokens, len(text) - wide, at)


def _wide_tokens(tokens: int, size: int, wide_bytes: int) -> int:
    """What the ASCII in a text leaves of its tokens, up to what the other bytes can make."""
    left = tokens - max(0, size - 2 * wide_bytes) / _ASCII_BYTES
    return round(max(0, min(left, wide_bytes * _WIDE_TOKENS)))


def _wide_bytes(text: bytes) -> int:
    """The bytes that a text has beyond its characters."""
    return 0 if text.isascii() else len(text) - len(text.decode(errors="replace"))
