"""A conversation in a file: a request dump, a session snapshot, an export or a gateway log."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import LensError
from ..files import MB, read_bytes
from .columns import Cells
from .messages import read_messages, rows_from_chat
from .outlines import Family
from .records import Message, Session
from .schemas import Schema, schemas_in
from .sessions import read_session
from .values import read_name, read_time

LIMIT = 100 * MB
_SUFFIXES = (".json", ".jsonl")
_ROUTES = "sessions.json"
_KINDS = "a request dump, a session snapshot or an export"


class Saved(NamedTuple):
    kind: str
    session: Session  # only an export has its counters
    system_prompt: bytes
    messages: list[Message]
    schemas: list[Schema]


def saved_files(*folders: Path, session: str = "") -> list[Path]:
    """Newest first. Hermes names each file after its session, whose id starts with `session`."""
    openings = tuple(kind + session for kind in ("", "session_", "request_dump_"))
    found = []
    for path in (path for folder in folders for path in folder.glob("*")):
        with suppress(OSError):
            is_named = path.suffix.lower() in _SUFFIXES and path.name.startswith(openings)
            if is_named and path.name != _ROUTES and path.is_file():
                found.append((path.stat().st_mtime, path.stem[-22:], path))
    return [path for *_, path in sorted(found, reverse=True)]


def read_saved(path: Path, warnings: list[str]) -> Saved:
    document = _latest_conversation(path, warnings)
    body = _body(document)
    chat = _chat(body)
    texts = [body.get(key) for key in ("system_prompt", "system", "instructions")]
    texts += [m.get("content") for m in chat if m.get("role") in ("system", "developer")]
    system = next(filter(None, map(_text, texts)), "")
    chat = [m for m in chat if m.get("role") != "developer"]
    if "request" in document:
        kind = "request dump"
        chat.append({"role": "assistant", "content": ""})  # the request itself is one more call
    else:
        kind = "export" if "started_at" in document else "snapshot"
    faults: list[str] = []
    session = _session(document | {"model": body.get("model")}, path)
    messages = list(read_messages(rows_from_chat(chat), faults))
    warnings += [f"{path}: {fault}." for fault in (*session.warnings, *faults)[:3]]
    return Saved(kind, session, system.encode(errors="replace"), messages, schemas_in(body, []))


def _latest_conversation(path: Path, warnings: list[str]) -> dict[str, Any]:
    documents = _documents(path, warnings)
    if any("role" in document for document in documents):
        meta = next((d for d in documents if d.get("role") == "session_meta"), {})
        documents = [meta | {"messages": documents}]
    whole = [document for document in documents if _chat(_body(document))]
    if not whole:
        raise LensError(f"{path} contains no conversation. It should be {_KINDS}.")
    if len(whole) > 1:
        warnings.append(f"{path} holds {len(whole):,} sessions. This is the latest.")
    return max(whole, key=lambda document: read_time(document.get("started_at")) or 0)


def _documents(path: Path, warnings: list[str]) -> list[dict[str, Any]]:
    """One JSON value, or one on each line."""
    data = read_bytes(path, LIMIT)
    if data is None:
        raise LensError(f"There is no file {path}.")
    try:
        text = data.decode(json.detect_encoding(data), errors="replace")
        try:
            values = [json.loads(text, strict=False)]
        except ValueError as error:
            values = _lines(text, path, error, warnings)
    except RecursionError:
        raise LensError(f"{path} is nested too deeply to read.") from None
    if len(values) == 1 and isinstance(values[0], list):
        values = values[0]
    return [value for value in values if isinstance(value, dict)]


def _lines(text: str, path: Path, error: ValueError, warnings: list[str]) -> list[Any]:
    values, lines = [], [line for line in text.split("\n") if line.strip()]
    for line in lines:
        if line.startswith("{"):
            with suppress(ValueError):
                values.append(json.loads(line, strict=False))
    if lines and not values:
        raise LensError(f"{path} is not valid JSON: {error}. It should be {_KINDS}.")
    if len(values) < len(lines):
        warnings.append(f"{path}: {len(lines) - len(values):,} of its lines cannot be read.")
    return values


def _body(document: dict[str, Any]) -> dict[str, Any]:
    for key in ("request", "body"):
        if isinstance(document.get(key), dict):
            document = document[key]
    return document


def _chat(body: dict[str, Any]) -> list[dict[str, Any]]:
    """In the layout of chat completions, whichever API the request went to."""
    entries = body.get("messages") or body.get("input")
    chat: list[dict[str, Any]] = []
    for entry in entries if isinstance(entries, list) else ():
        for message in _messages(entry) if isinstance(entry, dict) else ():
            if (
                entry.get("type") == "function_call"
                and chat
                and chat[-1].get("role") == "assistant"
            ):
                calls = chat[-1].get("tool_calls")
                chat[-1]["tool_calls"] = [*(calls if isinstance(calls, list) else ()), entry]
            else:
                chat.append(message)
    return chat


def _messages(entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
    if entry.get("type") == "function_call":
        entry["id"] = entry.get("call_id")
        yield {"role": "assistant", "tool_calls": [entry]}
    elif entry.get("type") == "function_call_output":
        yield {"role": "tool", "tool_call_id": entry.get("call_id"), "content": entry.get("output")}
    elif "role" in entry and isinstance(entry.get("content"), list):
        rest, calls = [], []
        for block in entry["content"]:
            kind = block.get("type") if isinstance(block, dict) else None
            if kind == "tool_use":
                calls.append(block | {"arguments": block.get("input")})
            elif kind == "tool_result":
                content = block.get("content")
                yield {"role": "tool", "tool_call_id": block.get("tool_use_id"), "content": content}
            else:
                rest.append(block)
        if rest or calls or entry.get("tool_calls"):
            yield entry | {"content": rest, "tool_calls": calls or entry.get("tool_calls")}
    elif "role" in entry:
        yield entry


def _text(content: object) -> str:
    blocks = content if isinstance(content, list) else [content]
    texts = [block.get("text") if isinstance(block, dict) else block for block in blocks]
    return "\n".join(text for text in texts if isinstance(text, str))


def _session(document: dict[str, Any], path: Path) -> Session:
    id = read_name(document.get("session_id") or document.get("id")) or read_name(path.stem)
    usual = {
        "source": document.get("platform"),
        "started_at": document.get("session_start") or document.get("timestamp"),
    }
    cells = usual | document
    row = Cells({name: cell for name, cell in cells.items() if not isinstance(cell, list | dict)})
    return read_session(id, row, [], Family({}, {}), None)
