"""Rows of `messages` become `Message`s: what the model received, and which tool gave a result."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Any

import msgspec

from .records import UNKNOWN, Message, Role, State, ToolCall
from .values import EARLIEST, LATEST, MAX_NAME, read_name, read_time

# A row holds these columns, then its texts in bytes, each from the first column that has one, and
# last the columns that came after 0.19, if the store has any: even an empty cell takes time.
PLAIN_CELLS = ("rowid", "timestamp", "active", "compacted")
TEXT_CELLS = (
    *(("role",), ("tool_call_id",), ("tool_name",), ("tool_calls",)),
    *(("api_content", "content"), ("reasoning_content", "reasoning")),
)
LATER_CELLS = ("message_uid", "display_kind", "_compressed_summary")
_USUAL = len(PLAIN_CELLS + TEXT_CELLS)

_ROLES: dict[bytes, Role] = {b"user": "user", b"assistant": "assistant", b"tool": "tool"}
_PARTS = b"\x00json:"
_SUMMARY = (b"[CONTEXT COMPACTION", b"[CONTEXT SUMMARY]:", b"[PRIOR CONTEXT")
_PARTS_OPENING, _SUMMARY_OPENING = _PARTS[0], ord("[")  # a first byte is quicker to compare
_ARCHIVED, _REWOUND = State.ARCHIVED, State.REWOUND
_BRIDGE = "tool_call"
_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_NAME)]


class _Function(msgspec.Struct, gc=False):
    name: _Name
    arguments: str


class _UsualCall(msgspec.Struct, gc=False):
    id: _Name
    function: _Function


_decode = msgspec.json.Decoder().decode
_decode_usual = msgspec.json.Decoder(
    Annotated[list[_UsualCall], msgspec.Meta(max_length=99)]
).decode
_decode_object = msgspec.json.Decoder(dict[str, Any]).decode


def read_messages(rows: Iterable[Sequence[Any]], warnings: list[str]) -> Iterator[Message]:
    """One session's rows, in order. Rows that no model receives are left out."""
    asked: dict[str, ToolCall] = {}
    uid = kind = summary = None
    for row in rows:
        id, at, active, compacted, who, call_id, tool, raw_calls, text, thought = row[:_USUAL]
        if len(row) > _USUAL:
            uid, kind, summary = row[_USUAL:]
        if not (role := _ROLES.get(who) or _unusual_role(id, who, warnings)):
            continue
        if type(at) is not float or not EARLIEST < at < LATEST:
            at = _unusual_time(id, at, warnings)
        text = text or b""
        chars = len(text) if text.isascii() else len(text.decode(errors="replace"))
        message, opening = Message(id, role, at, text, chars, uid), text[0] if text else None
        if opening == _PARTS_OPENING and text.startswith(_PARTS):
            message.text, message.images = _text_and_images(text[len(_PARTS) :])
        if active == 0:
            message.state = _ARCHIVED if compacted else _REWOUND
        if role == "tool":
            tool = tool and tool.decode(errors="replace")
            call = None if call_id is None else asked.get(call_id.decode(errors="replace"))
            # The row's own name wins: 0.13 lacks it, but only it is right for a batched bridge.
            if call is None or (tool != call.name and tool and tool != _BRIDGE):
                name = read_name(tool) or UNKNOWN
                call = ToolCall(read_name(call_id), name, *_request_of(call))
            message.answers = call
        else:
            if summary == 1 or (opening == _SUMMARY_OPENING and text.startswith(_SUMMARY)):
                message.is_summary = True
            if thought:
                message.reasoning = thought
            if kind == "failed_turn":
                message.unbilled = True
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
            texts = (next(filter(None, map(row.get, names)), "") for names in TEXT_CELLS)
            yield (
                *(_plain(row.get(name)) for name in PLAIN_CELLS),
                *((t if type(t) is str else json.dumps(t)).encode(errors="replace") for t in texts),
                *(_plain(row.get(name)) for name in LATER_CELLS),
            )


def _plain(cell: object) -> object:
    return None if isinstance(cell, list | dict) else cell


def _unusual_role(id: int, written: bytes | None, warnings: list[str]) -> Role | None:
    name = read_name(written).lower()
    role = _ROLES.get(name.encode())
    if not role and name not in ("session_meta", "system"):
        warnings.append(f"message {id} has the role {name!r:.40} and is skipped")
    return role


def _unusual_time(id: int, stamp: object, warnings: list[str]) -> float | None:
    at = read_time(stamp)
    if at is None and stamp is not None:
        warnings.append(f"message {id} has the time {stamp!r:.40}, which is ignored")
    return at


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
    """The usual shape, plain calls with well-formed arguments, is checked and decoded at once."""
    calls: tuple[ToolCall, ...] = ()
    try:
        for usual in _decode_usual(data):
            name, written = usual.function.name, usual.function.arguments
            if name == _BRIDGE:
                break
            calls += (ToolCall(usual.id, name, _decode_object(written), (name + written).encode()),)
        else:
            return calls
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
