"""Shorter tool results. Each is rewritten from itself and what precedes it, so prefixes last."""

import json
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any

Message = dict[str, Any]

_STRING_OR_SPACE = re.compile(r'("(?:[^"\\]++|\\.)*+")|[ \t\r\n]+')
_LEAST_REPEAT = 400  # characters; under that a pointer saves next to nothing


def normalise(messages: list[Message]) -> list[Message]:
    return [_edited(m, _compact) if m.get("role") == "tool" else m for m in messages]


def compress(messages: list[Message], cap: int | None) -> list[Message]:
    """Point repeats at the first result, and cap the results that the model has answered."""
    answered = max((i for i, m in enumerate(messages) if m.get("role") == "assistant"), default=0)
    calls: dict[str, str] = {}
    first: dict[str, str] = {}
    shorter = []
    for index, message in enumerate(messages):
        calls.update(_spelled_calls(message))
        parts = list(texts(message)) if message.get("role") == "tool" else []
        if cap and any(len(text) > cap for text in parts):
            # Never a pointer: the first copy is cut, which may be why the model asked again.
            message = _edited(message, _cutter(cap)) if index < answered else message
        elif len(parts) == 1 and len(text := parts[0]) >= _LEAST_REPEAT:
            id = message.get("tool_call_id")
            if text in first:
                message = _edited(message, first.__getitem__)
            elif id in calls:
                # Not every model is shown call ids, so the pointer spells out the call too.
                pointer = f"[The same result as that of the earlier call {id}: {calls[id]}]"
                first[text] = pointer if len(pointer) < len(text) / 2 else text
        shorter.append(message)
    return shorter


def texts(message: Message) -> Iterator[str]:
    content = message.get("content")
    if isinstance(content, str):
        yield content
    elif isinstance(content, list):
        yield from (part["text"] for part in content if part.get("type") == "text")


def _spelled_calls(message: Message) -> Iterator[tuple[str, str]]:
    for call in message.get("tool_calls") or ():
        function = call.get("function") or {}
        yield call.get("id"), f"{function.get('name')}({function.get('arguments')})"


def _edited(message: Message, edit: Callable[[str], str]) -> Message:
    content = message.get("content")
    if isinstance(content, str):
        return message | {"content": edit(content)}
    if isinstance(content, list):
        parts = [p | {"text": edit(p["text"])} if p.get("type") == "text" else p for p in content]
        return message | {"content": parts}
    return message


@lru_cache(256)
def _compact(text: str) -> str:
    """JSON without its padding. Parsing and dumping it would respell numbers and merge keys."""
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return text
    return _STRING_OR_SPACE.sub(lambda found: _unescaped(found[1] or ""), text)


def _unescaped(string: str) -> str:
    """A letter costs a fraction of its escape. What would be invisible stays escaped."""
    if "\\u" not in string:
        return string
    spelled = json.dumps(json.loads(string), ensure_ascii=False)
    return spelled if spelled.isprintable() else string


def _cutter(cap: int) -> Callable[[str], str]:
    def cut(text: str) -> str:
        note = f"\n[{len(text) - cap} characters were cut. Call the tool again to see them.]\n"
        head = (cap + 1) // 2
        if len(text) <= cap + len(note):
            return text
        return text[:head] + note + text[len(text) - (cap - head) :]

    return cut
