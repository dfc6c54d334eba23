"""Rows of `messages` become `Message`s: what the model received, and which tool gave a result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

import msgspec

from .records import UNKNOWN, Message, State, ToolCall
from .values import EARLIEST, LATEST, MAX_NAME, read_name, read_time

TEXT_COLUMNS = ("content", "api_content", "reasoning", "reasoning_content", "tool_calls")
MESSAGE_COLUMNS = (
    *("rowid", "role", "timestamp", *TEXT_COLUMNS, "tool_call_id", "tool_name"),
    *("active", "compacted", "message_uid", "display_kind", "_compressed_summary"),
)

_ROLES = ("user", "assistant", "tool")
_PARTS = b"\x00json:"
_SUMMARY = (b"[CONTEXT COMPACTION", b"[CONTEXT SUMMARY]:", b"[PRIOR CONTEXT")
_BRIDGE = "tool_call"
_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME)]


class _Function(msgspec.Struct, gc=False):
    name: _Name
    arguments: str


class _UsualCall(msgspec.Struct, gc=False):
    id: _Name
    function: _Function


_decode = msgspec.json.Decoder().decode
_decode_usual = msgspec.json.Decoder(list[_UsualCall]).decode
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def read_messages(rows: Iterable[Sequence[Any]], warnings: list[str]) -> Iterator[Message]:
    """One session's rows, in order. Rows that no model receives are left out."""
    asked: dict[str, ToolCall] = {}
    for (
        id, role, stamp, content, sent, thought, echoed, raw_calls, call_id, tool,
        active, compacted, uid, kind, summary,
    ) in rows:  # fmt: skip
        if role not in _ROLES and (role := read_name(role).lower()) not in _ROLES:
            if role not in ("session_meta", "system"):
                warnings.append(f"message {id} has the role {role!r:.40} and is skipped")
            continue
        text = sent or content or b""
        chars = len(text) if text.isascii() else len(text.decode(errors="replace"))
        at = stamp if type(stamp) is float and EARLIEST < stamp < LATEST else read_time(stamp)
        message = Message(id, role, at, text, chars, uid)
        if at is None and stamp is not None:
            warnings.append(f"message {id} has the time {stamp!r:.40}, which is ignored")
        if text and not text[0] and text.startswith(_PARTS):
            message.text, message.images = _text_and_images(text[len(_PARTS) :])
        if active == 0:
            message.state = State.ARCHIVED if compacted else State.REWOUND
        if role == "tool":
            call = asked.get(call_id)
            # The row's own name wins: 0.13 lacks it, but only it is right for a batched bridge.
            if call is None or (tool and tool != call.name and tool != _BRIDGE):
                name = read_name(tool) or UNKNOWN
                call = ToolCall(read_name(call_id), name, *_request_of(call))
            message.answers = call
        else:
            message.is_summary = summary == 1 or text.startswith(_SUMMARY)
            message.reasoning = echoed or thought or b""
            message.unbilled = kind == "failed_turn"
            if raw_calls:
                try:
                    message.calls = _tool_calls(raw_calls)
                except (ValueError, TypeError, AttributeError):
                    warnings.append(f"message {id} has unreadable tool calls")
                    message.text += raw_calls
                for call in message.calls:
                    asked[call.id] = call
        yield message


def rows_from_chat(messages: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Messages as a request, snapshot or export holds them, laid out like rows of the store."""
    for number, message in enumerate(messages, 1):
        if isinstance(message, dict):
            row = {**message, "rowid": number}
            if not isinstance(row.get("content"), str | None):
                row["content"] = _PARTS.decode() + json.dumps(row["content"])
            for name in TEXT_COLUMNS:
                text = row.get(name)
                text = text if isinstance(text, str | None) else json.dumps(text)
                row[name] = text and text.encode(errors="replace")
            cells = (row.get(name) for name in MESSAGE_COLUMNS)
            yield tuple(None if isinstance(cell, list | dict) else cell for cell in cells)


def _json(data: bytes | str) -> Any:
    try:
        return _decode(data)
    except (ValueError, RecursionError):
        # What Python writes and strict JSON forbids: NaN, and halves of surrogate pairs.
        try:
            return json.loads(data, strict=False)
        except RecursionError:
            raise ValueError("nested too deeply") from None


def _request_of(call: ToolCall | None) -> tuple[dict[str, Any], bytes]:
    return (call.arguments, call.sent) if call else ({}, b"")


def _tool_calls(data: bytes) -> tuple[ToolCall, ...]:
    """The usual shape, a single plain call, is checked and decoded in one step."""
    try:
        (only,) = _decode_usual(data)
        name, written = only.function.name, only.function.arguments
        if name != _BRIDGE:
            return (ToolCall(only.id, name, _decode_object(written), (name + written).encode()),)
    except (ValueError, RecursionError):
        pass
    return tuple(map(_tool_call, _json(data) or ()))


def _tool_call(entry: Any) -> ToolCall:
    function = entry.get("function") or entry
    name, written = read_name(function.get("name")) or UNKNOWN, function.get("arguments") or ""
    if not isinstance(written, str):
        written = json.dumps(written)
    sent, arguments = (name + written).encode(errors="replace"), _arguments(written)
    if name == _BRIDGE:
        batch = arguments.get("calls")
        inner = batch[0] if isinstance(batch, list) and batch else arguments
        if isinstance(inner, dict):
            name, arguments = (
                read_name(inner.get("name")) or name,
                _arguments(inner.get("arguments")),
            )
    return ToolCall(read_name(entry.get("id") or entry.get("call_id")), name, arguments, sent)


def _arguments(written: object) -> dict[str, Any]:
    try:
        arguments = _json(written) if isinstance(written, str) else written
    except ValueError:
        return {}  # models do write broken JSON
    return arguments if isinstance(arguments, dict) else {}


def _text_and_images(data: bytes) -> tuple[bytes, int]:
    """Base64 is not billed as text."""
    try:
        parts = _json(data)
    except ValueError:
        return (b"", 1) if b"base64" in data else (data, 0)
    if isinstance(parts, dict):
        parts = parts["content"] if isinstance(parts.get("content"), list) else [parts]
    texts, images = [], 0
    for part in parts if isinstance(parts, list) else [parts]:
        if isinstance(part, dict) and "image" in str(part.get("type")):
            images += 1
        else:
            text = part.get("text", part) if isinstance(part, dict) else part
            texts.append(text if isinstance(text, str) else json.dumps(text))
    return "\n".join(texts).encode(errors="replace"), images
