"""Which answers are worth serving again."""

import json
from collections import defaultdict
from typing import Any

Json = dict[str, Any]
_FINISHED = ("stop", "tool_calls", "function_call")


def whole_answer(data: bytes, streamed: bool) -> list[Json] | None:
    """The answer's JSON objects; None if it reports an error, or any choice is cut off or empty."""
    texts = [data]
    if streamed:
        texts = [line[5:].strip() for line in data.splitlines() if line.startswith(b"data:")]
        if not texts or texts.pop() != b"[DONE]":
            return None
    try:
        parts: list[Json] = [json.loads(text) for text in texts]
        return parts if _all_answered(parts) else None
    except (ValueError, TypeError, AttributeError):  # not JSON, or not of a completion's shape
        return None


def _all_answered(parts: list[Json]) -> bool:
    choices: dict[int, list[Json]] = defaultdict(list)  # a stream sends each in pieces
    for part in parts:
        if part.get("error"):
            return False
        for place, piece in enumerate(part.get("choices") or ()):
            choices[piece.get("index", place)].append(piece)
    return bool(choices) and all(map(_answered, choices.values()))


def _answered(pieces: list[Json]) -> bool:
    endings = [piece["finish_reason"] for piece in pieces if piece.get("finish_reason")]
    if not endings or any(ending not in _FINISHED for ending in endings):
        return False
    if any(piece.get("error") for piece in pieces):
        return False
    return any(_says_something(p.get("delta") or p.get("message") or {}) for p in pieces)


def _says_something(message: Json) -> bool:
    """Reasoning or a refusal alone is no answer."""
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part.get("text") or "" for part in content)
    calls = [call.get("function") or call.get("custom") for call in message.get("tool_calls") or ()]
    called = any(call and call.get("name") for call in [*calls, message.get("function_call")])
    return bool(content.strip() or called or message.get("audio") or message.get("images"))
