"""A stored message as a person would read it."""

import json
from collections.abc import Collection

from ..masking import masked
from .records import Message, ToolCall

_PARSE_UP_TO = 2_000_000  # bytes
_ASKED = 60  # characters
_AHEAD = 60  # characters past the cut, by which a secret is still recognised


def readable(message: Message, limit: int) -> tuple[str, int]:
    """Up to `limit` characters of it, and how many were left out."""
    if len(message.text) > _PARSE_UP_TO:
        text = message.text[: limit * 4].decode(errors="replace")[:limit]
        return text, max(0, message.chars - len(text))
    text = message.text.decode(errors="replace")
    parts = [_unfolded(text) if message.role == "tool" else text]
    parts += ["[image]"] * message.images + [f"→ {request(call)}" for call in message.calls]
    text = "\n".join(filter(None, parts))
    return text[:limit], max(0, len(text) - limit)


def preview(message: Message, limit: int, secrets: Collection[str] = ()) -> str:
    """One line, masked. A result is best known by what was asked for, so that comes first."""
    text = masked(readable(message, limit + _AHEAD)[0], secrets)
    arguments = message.answers.arguments.values() if message.answers else ()
    if asked := next((value for value in arguments if isinstance(value, str) and value), ""):
        asked = masked(asked[: limit + _AHEAD], secrets)
        is_path = "/" in asked and " " not in asked
        text = f"{'/'.join(asked.split('/')[-2:]) if is_path else asked[:_ASKED]} → {text}"
    return " ".join(text[:limit].split())


def request(call: ToolCall) -> str:
    arguments = (f"{name}={_spelled(value)}" for name, value in call.arguments.items())
    return f"{call.name}({', '.join(arguments)})"


def _spelled(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _unfolded(text: str) -> str:
    """Tools answer in JSON, which puts a whole file on one line."""
    try:
        result, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return text
    if not isinstance(result, dict):
        return text
    lines = [
        value
        if name in ("content", "output") and isinstance(value, str)
        else f"{name}: {_spelled(value)}"
        for name, value in result.items()
        if value is not None
    ]
    return "\n".join(lines) + text[end:]
