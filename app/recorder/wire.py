"""Requests and replies in each of Hermes's API modes."""

import json
import re
from collections.abc import Iterator
from types import SimpleNamespace as Object
from typing import Any

_CALLS = ("function_call", "tool_use")
# Hermes itself begins a turn with these, as when a background process has ended.
_NOT_THE_USERS = re.compile(r"\[(SYSTEM|System|IMPORTANT|ASYNC|Continuing)")


def reply_of(text: str, api_mode: str, model: str) -> Any:
    """A finished answer. It has no usage, so Hermes bills nothing for it."""
    reply = Object(id="hermes-lens", model=model, usage=None)
    if api_mode == "anthropic_messages":
        reply.content, reply.stop_reason = [Object(type="text", text=text)], "end_turn"
    elif api_mode == "codex_responses":
        content = [Object(type="output_text", text=text)]
        reply.output = [
            Object(type="message", role="assistant", status="completed", content=content)
        ]
        reply.status, reply.output_text = "completed", text
    else:
        message = Object(role="assistant", content=text, tool_calls=None)
        reply.choices = [Object(index=0, message=message, finish_reason="stop")]
    return reply


def repeats_in(request: dict[str, Any]) -> int:
    """How many times in a row the latest tool call of this turn has been made."""
    calls = _calls_backwards(request)
    latest, streak = next(calls, None), 1
    for call in calls:
        if call != latest:
            break
        streak += 1
    return streak if latest else 0


def is_from_user(request: dict[str, Any]) -> bool:
    """For the first request of a turn."""
    entries = _entries(request)
    content = entries[-1].get("content") if entries else None
    if isinstance(content, list) and content and isinstance(content[0], dict):
        content = content[0].get("text")
    return not (isinstance(content, str) and _NOT_THE_USERS.match(content))


def _entries(request: dict[str, Any]) -> list[dict[str, Any]]:
    entries = request.get("messages") or request.get("input")
    return entries if isinstance(entries, list) else []


def _calls_backwards(request: dict[str, Any]) -> Iterator[tuple[object, object]]:
    for entry in reversed(_entries(request)):
        content = entry.get("content")
        blocks = content if isinstance(content, list) else []
        if entry.get("role") == "user" and not any(
            it.get("type") == "tool_result" for it in blocks
        ):
            return
        calls = [call["function"] for call in entry.get("tool_calls") or ()]
        calls += [block for block in (entry, *blocks) if block.get("type") in _CALLS]
        for call in reversed(calls):
            yield call.get("name"), _parsed(call.get("arguments", call.get("input")))


def _parsed(arguments: object) -> object:
    try:
        return json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments
