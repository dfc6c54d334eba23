"""Measuring a session's texts. This runs for every stored message."""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice
from zlib import crc32

from msgspec.structs import replace

from ..hermes import prompt
from ..hermes.extents import extent_of
from ..hermes.records import Message, ToolCall
from ..hermes.tool_calls import READ_FILE, says_nothing
from ..hermes.uses import describe_use
from . import categories
from .categories import Label
from .context import GIST, UNIQUE_ID, StoredRow
from .counting import IMAGE_TOKENS, MESSAGE_TOKENS, Counter, Counting
from .rules import Rule, rule_for, sections
from .transcript import FIXED_PART, Call, Item

# The most tokens that a continuation byte of UTF-8 makes, and the most ASCII bytes in a token.
_WIDE_TOKENS, _ASCII_BYTES = 0.4, 4.5
_AT_A_TIME = 400  # messages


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

    def entries(self, messages: Iterable[Message]) -> list[StoredRow]:
        # Reading many and then measuring them is a tenth quicker than doing both for each.
        entries: list[StoredRow] = []
        unread = iter(messages)
        while some := list(islice(unread, _AT_A_TIME)):
            entries += map(self._entry, some)
        return entries

    def _entry(self, message: Message) -> StoredRow:
        if message.answers is not None:
            entry = self._result(message, message.answers)
        elif message.role == "assistant" or message.is_summary:
            entry = self._answer(message)
        else:
            entry = self._typed(message)
        if message.images:
            entry.more += (self._images(message),)
        return entry

    def _images(self, message: Message) -> Item:
        label = categories.IMAGES
        if message.answers is not None:
            label = Label(categories.TOOL_RESULTS, label.subject, message.answers.name)
        tokens, at = IMAGE_TOKENS * message.images, int(message.at or 0)
        return Item(message.id, message.role, self._index(label), tokens, 0, 0, at)

    def _result(self, message: Message, request: ToolCall) -> StoredRow:
        label = self._tools.get(request.name)
        if label is None:
            label = self._label_of_result(request)
        first = self._results.get(request.id)
        if first is not None and first.chars == message.chars and len(request.id) >= UNIQUE_ID:
            item = replace(first, message=message.id, at=int(message.at or 0))
        else:
            text, chars = message.text, message.chars
            item = self._item(message, label, text)
            item.chars, item.use = chars, describe_use(request, text)
            # In a large store, the lines of so many reads would take too long to measure.
            if item.use.read is None or not self._counting.sampled or request.name != READ_FILE:
                item.extent = extent_of(request.name, text, chars)
            self._results[request.id] = item
        return StoredRow(item, None, message.state, message.uid, request.id, request.sent[:GIST])

    def _answer(self, message: Message) -> StoredRow:
        calls, written = message.calls, message.text
        names: tuple[str, ...] = ()
        for asked in calls:
            written += asked.sent
            names += (asked.name,)
        kind = categories.SUMMARIES if message.is_summary else categories.ANSWERS
        item = self._item(message, self._index(kind), written)
        if names:
            call = Call(item.message, item.at, item.tokens, item.wide, 0, names)
            call_id, gist = calls[0].id, calls[0].sent[:GIST]
            entry = StoredRow(item, call, message.state, message.uid, call_id, gist)
        else:
            digest, silent = crc32(said := message.text.strip()), says_nothing(said)
            call = Call(item.message, item.at, item.tokens, item.wide, 0, names, digest, silent)
            entry = StoredRow(item, call, message.state, message.uid, "", digest)
        if message.sealed:
            thought = self._further_item(message, categories.SEALED_THOUGHTS, message.reasoning)
            entry.more, thought.chars = (thought,), message.sealed
            entry.thinks_once = message.sealed_once
        elif message.reasoning.strip():
            entry.more = (self._further_item(message, categories.THOUGHTS, message.reasoning),)
        if message.is_summary or message.unbilled:
            entry.call, entry.is_summary = None, message.is_summary
        return entry

    def _typed(self, message: Message) -> StoredRow:
        text, more = message.text, []
        kind, opening = categories.USER_MESSAGES, text
        if prompt.loads_skills(text):
            (kind, opening), *more = [(label_of(p), p.text) for p in prompt.user_parts(text)]
        item = self._item(message, self._index(kind), opening)
        entry = StoredRow(item, None, message.state, message.uid, "", crc32(text))
        entry.typed, entry.switch = True, prompt.model_switch(text)
        if more:
            entry.more = tuple([self._further_item(message, *part) for part in more])
        return entry

    def _label_of_result(self, request: ToolCall) -> int:
        if skill := prompt.skill_loaded_by(request):
            return self._index(Label(categories.SKILLS, skill, request.name))
        rule = rule_for(self._counting.rules, "tool", request.name)
        category = rule.category if rule else categories.TOOL_RESULTS
        self._tools[request.name] = self._index(Label(category, request.name, request.name))
        return self._tools[request.name]

    def _index(self, label: Label) -> int:
        return self.labels.setdefault(label, len(self.labels))

    def _item(self, message: Message, label: int, text: bytes) -> Item:
        """A message's first item, which bears its framing."""
        size, at = len(text), int(message.at or 0)
        if text.isascii():
            tokens = self._count(text, label) + MESSAGE_TOKENS
            return Item(message.id, message.role, label, tokens, 0, size, at)
        wide = _wide_bytes(text)
        # Texts in another script are another kind: their bytes make fewer tokens.
        tokens = self._count(text, (label, "wide") if wide * 8 > size else label)
        wide_tokens = _wide_tokens(tokens, size, wide)
        return Item(
            message.id, message.role, label, tokens + MESSAGE_TOKENS, wide_tokens, size - wide, at
        )

    def _further_item(self, message: Message, label: Label, text: bytes) -> Item:
        item = self._item(message, self._index(label), text)
        item.tokens -= MESSAGE_TOKENS
        return item


def labelled_parts(text: bytes, rules: Sequence[Rule]) -> Iterator[tuple[Label, prompt.PromptPart]]:
    """The parts of a system prompt. A section that a rule places is a part of its own."""
    for part in prompt.system_parts(text):
        if rules and part.kind == "instructions":
            for heading, section in sections(part.text):
                rule = rule_for(rules, "section", heading)
                label = Label(rule.category, heading) if rule else label_of(part)
                yield label, part._replace(text=section)
        else:
            yield label_of(part), part


def label_of(part: prompt.PromptPart) -> Label:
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
