"""Measuring a session's texts. This runs for every stored message, so it is written for speed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from zlib import crc32

from msgspec.structs import replace

from ..hermes import prompt
from ..hermes.extents import extent_of
from ..hermes.records import Message, ToolCall
from ..hermes.tool_calls import says_nothing
from . import categories
from .categories import Label
from .context import UNIQUE_ID, Entry
from .counting import IMAGE_TOKENS, MESSAGE_TOKENS, Counter, Counting
from .rules import Rule, rule_for, sections
from .trace import FIXED_PART, Call, Item
from .uses import describe_use

# The most tokens that a continuation byte of UTF-8 makes, and the most ASCII bytes in a token.
_WIDE_TOKENS, _ASCII_BYTES = 0.4, 4.5


class Sizer:
    def __init__(self, counting: Counting) -> None:
        self.labels: dict[Label, int] = {}
        self._counting = counting
        self._count = Counter(counting).message
        self._tools: dict[str, int] = {}
        self._results: dict[str, Item] = {}  # so that a compaction's copies are measured once

    def system_prompt(self, text: bytes) -> list[Item]:
        return [
            Item(FIXED_PART, "system", self._index(label), tokens, wide, chars)
            for label, (tokens, wide, chars) in _system_sizes(text, self._counting).items()
        ]

    def entry(self, message: Message) -> Entry:
        if message.answers:
            entry = self._result(message, message.answers)
        elif message.is_summary or message.role == "assistant":
            entry = self._answer(message)
        else:
            entry = self._typed(message)
        entry.items[0].tokens += MESSAGE_TOKENS + IMAGE_TOKENS * message.images
        if call := entry.call:
            call.tokens = entry.items[0].tokens
        return entry

    def _result(self, message: Message, request: ToolCall) -> Entry:
        label = self._tools.get(request.name)
        if label is None:
            if skill := prompt.skill_loaded_by(request):
                label = self._index(Label(categories.SKILLS, skill, request.name))
            else:
                rule = rule_for(self._counting.rules, "tool", request.name)
                category = rule.category if rule else categories.TOOL_RESULTS
                label = self._index(Label(category, request.name, request.name))
                self._tools[request.name] = label
        text, first = message.text, self._results.get(request.id)
        if first and first.chars == message.chars and len(request.id) >= UNIQUE_ID:
            item = replace(first, message=message.id, at=int(message.at or 0))
            item.tokens -= MESSAGE_TOKENS + IMAGE_TOKENS * message.images
            return Entry([item], None, message.state, message.uid, request.id, request.sent)
        item = self._item(message, label, text, 0 if message.chars == len(text) else None)
        self._results[request.id] = item
        item.chars, item.use = message.chars, describe_use(request, text)
        read = item.use.read if self._counting.sampled else None
        lines = read.last - read.first + 1 if read else 0
        item.extent = extent_of(request.name, text, message.chars, lines)
        return Entry([item], None, message.state, message.uid, request.id, request.sent)

    def _answer(self, message: Message) -> Entry:
        written, names = message.text, []
        for asked in message.calls:
            written += asked.sent
            names.append(asked.name)
        label = self._index(categories.SUMMARIES if message.is_summary else categories.ANSWERS)
        item, said = self._item(message, label, written), message.text.strip()
        if names:
            first = message.calls[0]
            entry = Entry([item], None, message.state, message.uid, first.id, first.sent)
        else:
            entry = Entry([item], None, message.state, message.uid, "", crc32(said))
        if message.reasoning:
            thoughts = self._index(categories.THOUGHTS)
            entry.items.append(self._item(message, thoughts, message.reasoning))
        if message.is_summary:
            entry.is_summary = True
        elif not message.unbilled:
            entry.call = Call(message.id, item.at, 0, item.wide, 0, tuple(names), crc32(said))
            entry.call.silent = bool(said) and says_nothing(said)
        return entry

    def _typed(self, message: Message) -> Entry:
        parts = prompt.user_parts(message.text)
        items = [self._item(message, self._index(label_of(part)), part.text) for part in parts]
        entry = Entry(items, None, message.state, message.uid, "", crc32(message.text))
        entry.typed, entry.switch = True, prompt.model_switch(message.text)
        return entry

    def _index(self, label: Label) -> int:
        return self.labels.setdefault(label, len(self.labels))

    def _item(self, message: Message, label: int, text: bytes, wide: int | None = None) -> Item:
        size, at = len(text), int(message.at or 0)
        if wide == 0 or text.isascii():
            return Item(message.id, message.role, label, self._count(text, label), 0, size, at)
        wide = _wide_bytes(text)
        # Texts in another script are another kind: their bytes make fewer tokens.
        tokens = self._count(text, (label, "wide") if wide * 8 > size else label)
        wide_tokens = _wide_tokens(tokens, size, wide)
        return Item(message.id, message.role, label, tokens, wide_tokens, size - wide, at)


def labelled_parts(text: bytes, rules: Sequence[Rule]) -> Iterator[tuple[Label, prompt.Part]]:
    """The parts of a system prompt. A section that a rule places is a part of its own."""
    for part in prompt.system_parts(text):
        if rules and part.kind == "instructions":
            for heading, section in sections(part.text):
                rule = rule_for(rules, "section", heading)
                label = Label(rule.category, heading) if rule else label_of(part)
                yield label, part._replace(text=section)
        else:
            yield label_of(part), part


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


@lru_cache(32)
def _system_sizes(text: bytes, counting: Counting) -> dict[Label, list[int]]:
    """Tokens, the wide ones among them, and characters. A job's runs of one day share a prompt."""
    counter, sizes = Counter(counting), dict[Label, list[int]]()
    for label, part in labelled_parts(text, counting.rules):
        tokens, wide = counter.fixed(part.text), _wide_bytes(part.text)
        sums = sizes.setdefault(label, [0, 0, 0])
        sums[0] += tokens
        sums[1] += _wide_tokens(tokens, len(part.text), wide)
        sums[2] += len(part.text) - wide
    return sizes


def _wide_tokens(tokens: int, size: int, wide_bytes: int) -> int:
    """What the ASCII in a text leaves of its tokens, up to what the other bytes can make."""
    left = tokens - max(0, size - 2 * wide_bytes) / _ASCII_BYTES
    return round(max(0, min(left, wide_bytes * _WIDE_TOKENS)))


def _wide_bytes(text: bytes) -> int:
    """The bytes that a text has beyond its characters."""
    return 0 if text.isascii() else len(text) - len(text.decode(errors="replace"))
