"""Rows of `messages` become `Message`s: what the model received, and which tool gave a result."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Annotated, Any

import msgspec

from .records import UNKNOWN, Message, Role, State, ToolCall
from .toolsets import unprefixed
from .values import EARLIEST, LATEST, MAX_NAME, read_name, read_time

# A row holds its id, these columns, and then its texts in bytes, each from the first column that
# has one.
PLAIN_CELLS = (
    *("timestamp", "active", "compacted"),
    *("message_uid", "display_kind", "_compressed_summary"),
)
TEXT_CELLS = (
    ("role",),
    ("tool_call_id",),
    ("tool_name",),
    ("tool_calls",),
    ("api_content", "content"),
    ("reasoning_content", "reasoning"),
    ("codex_reasoning_items", "reasoning_details"),
)

_ROLES: dict[bytes, Role] = {b"user": "user", b"assistant": "assistant", b"tool": "tool"}
_PARTS = b"\x00json:"
_SUMMARY = (b"[CONTEXT COMPACTION", b"[CONTEXT SUMMARY]:", b"[PRIOR CONTEXT")
_GUARDS = b"[hermes-lens] The guard stopped"  # a reply of our plugin's own
_BRIDGE = "tool_call"
_BRIDGE_NAMES = frozenset({_BRIDGE, f"mcp_{_BRIDGE}", f"mcp__{_BRIDGE}"})
_SCREENSHOT = b"[screenshot]"  # the line that Hermes stores in place of an image
_SEALS = (b'"encrypted_content"', b'"signature"', b'"reasoning.encrypted"', b'"redacted_thinking"')
_ANTHROPIC_THINKING = re.compile(rb'"type": ?"(?:redacted_)?thinking"')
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


def read_messages(
    rows: Iterable[Sequence[Any]], warnings: list[str], servers: Collection[str] = ()
) -> Iterator[Message]:
    """One session's rows, in order. Rows that no model receives are left out.

    The names of its MCP `servers` tell their tools from Hermes's own under a like prefix.
    """
    asked: dict[str, ToolCall] = {}
    for row in rows:
        (id, at, active, compacted, uid, kind, summary,
         who, call_id, tool, calls, text, thought, details) = row  # fmt: skip
        role = _ROLES.get(who) or _unusual_role(id, who, warnings)
        if not role:
            continue
        if type(at) is not float or not EARLIEST < at < LATEST:
            at = _unusual_time(id, at, warnings)
        text = text or b""
        chars = len(text) if text.isascii() else len(text.decode(errors="replace"))
        message = Message(id, role, at, text, chars, uid)
        if text.startswith(_PARTS):
            message.text, message.images = _text_and_images(text.removeprefix(_PARTS))
        elif text.endswith(_SCREENSHOT) or (role == "user" and _SCREENSHOT in text):
            message.images = text.split(b"\n").count(_SCREENSHOT)
        if active == 0:
            message.state = State.ARCHIVED if compacted else State.REWOUND
        if role == "tool":
            message.answers = _call_answered(call_id, tool, asked, servers)
        else:
            message.is_summary = summary == 1 or text.startswith(_SUMMARY)
            message.reasoning = thought or b""
            message.unbilled = kind == "failed_turn" or (
                role == "assistant" and text.startswith(_GUARDS)
            )
            if calls:
                _add_calls(message, calls, asked, warnings, servers)
            if details:
                _add_sealed(message, details)
        yield message


def _add_sealed(message: Message, details: bytes) -> None:
    """Details that are plain text only repeat the message's reasoning."""
    if any(seal in details for seal in _SEALS):
        message.sealed = len(details)
        # Until it gave messages a uid, Hermes sent Anthropic only the latest of its thinking.
        message.sealed_once = message.uid is None and bool(_ANTHROPIC_THINKING.search(details))


def _call_answered(
    call_id: bytes | None, tool: bytes | None, asked: dict[str, ToolCall], servers: Collection[str]
) -> ToolCall:
    """The row's own name for the tool wins: 0.13 lacks it, but only it fits a batched bridge."""
    name = tool.decode(errors="replace") if tool else ""
    if "mcp_" in name:
        name = unprefixed(name, servers)
    call = None if call_id is None else asked.get(call_id.decode(errors="replace"))
    if call is None:
        return ToolCall(read_name(call_id), read_name(name) or UNKNOWN, {}, b"")
    if name in (call.name, "", _BRIDGE):
        return call
    return ToolCall(read_name(call_id), read_name(name) or UNKNOWN, call.arguments, call.sent)


def _add_calls(
    message: Message,
    written: bytes,
    asked: dict[str, ToolCall],
    warnings: list[str],
    servers: Collection[str],
) -> None:
    try:
        message.calls = _tool_calls(written)
    except (ValueError, TypeError, AttributeError):
        warnings.append(f"message {message.id} has unreadable tool calls")
        message.text += written
    for call in message.calls:
        if "mcp_" in call.name:
            call.name = unprefixed(call.name, servers)
        asked[call.id] = call


def rows_from_chat(messages: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    """Messages as a request, snapshot or export holds them, laid out like rows of the store."""
    for number, message in enumerate(messages, 1):
        if isinstance(message, dict):
            row = dict(message)
            if not isinstance(row.get("content"), str | None):
                row["content"] = _PARTS.decode() + json.dumps(row["content"])
            plain = [_plain(row.get(name)) for name in PLAIN_CELLS]
            yield (number, *plain, *(_first_text(row, names) for names in TEXT_CELLS))


def _first_text(row: dict[str, Any], names: Sequence[str]) -> bytes:
    value = next((row[name] for name in names if row.get(name)), "")
    return (value if isinstance(value, str) else json.dumps(value)).encode(errors="replace")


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


def _tool_calls(data: bytes) -> tuple[ToolCall, ...]:
    """The usual shape, plain calls with well-formed arguments, is checked and decoded at once."""
    calls: tuple[ToolCall, ...] = ()
    try:
        for usual in _decode_usual(data):
            name, written = usual.function.name, usual.function.arguments
            if name in _BRIDGE_NAMES:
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
    if name in _BRIDGE_NAMES:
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
