"""The sizes of a request's parts, in the chat, Anthropic, Responses and Bedrock layouts."""

import json
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Label = tuple[str, str, str]  # a category, its subject, and the tool whose result it is
Parts = dict[Label, tuple[int, int]]  # characters and estimated tokens

INSTRUCTIONS = ("system_prompt", "instructions", "")
TYPED = ("history", "user messages", "")
ANSWERS = ("history", "earlier answers", "")
THOUGHTS = ("history", "earlier reasoning", "")
IMAGES = ("history", "images", "")
SUMMARIES = ("history", "compaction summaries", "")

MESSAGE_TOKENS, IMAGE_TOKENS = 4, 1500
_WINDOW, _WINDOWS, _TEXTS_KEPT = 4096, 32, 20_000
# Roughly the pieces that a tokenizer makes: Hermes's environment has none.
_PIECE = re.compile(
    r"[^\w\n]?(?:[A-Z]?[a-z]{1,10}|[A-Z]{1,5}|[\xc0-\u1fff]{1,4})|_[a-z]{1,9}|\d{1,3}"
    r"| ?[!-/:-@\[-`{-~]{1,4}\n*|\s{1,64}|([^\w\s])\1{0,7}|."
)
_CJK = re.compile(r"[\u3000-\ud7ff]")  # four of these make about three tokens
_SYSTEM_MARK = re.compile(
    r"(?P<skills>^## Skills(?: \(mandatory\))?\n)"
    r"|(?<=</available_skills>)(?!\n\nOnly proceed)|(?<=none are relevant to the task\.)"
    r"|^═{20,99}\n(?P<memory>MEMORY|USER) "
    r"|\n## (?P<file>(?:[\w./-]{0,200}/)?"
    r"(?:(?i:agents|claude|\.?hermes)(?:\.override)?\.md|\.cursorrules|[\w-]{1,99}\.mdc))\n"
    r"|\n\n(?:Active Hermes profile|Conversation started):",
    re.MULTILINE,
)
_USER_MARK = re.compile(
    r'\[(?:IMPORTANT|SYSTEM): The (?:user has invoked the )?"(?P<skill>[\w .:/-]{1,99})" '
    r"(?:stacked )?skill|The user has provided the following instruction|\nUser instruction: "
)
_CALL_IDS = ("tool_call_id", "tool_use_id", "toolUseId", "call_id")
_SUMMARY = ("[CONTEXT COMPACTION", "[CONTEXT SUMMARY]:", "[PRIOR CONTEXT")


def schemas_of(request: dict[str, Any]) -> str:
    """The tool schemas as compact JSON. They are no message text, so they can be kept whole."""
    bedrock = (request.get("toolConfig") or {}).get("tools") or ()
    tools = request.get("tools") or [tool.get("toolSpec", tool) for tool in bedrock]
    return json.dumps(tools, separators=(",", ":"), ensure_ascii=False, default=str)


class RequestSizer:
    """Remembers the size of each text by its hash, since a call repeats the one before."""

    def __init__(self) -> None:
        self._known: dict[tuple[Label, int], list[tuple[Label, int, int]]] = {}

    def parts(self, request: dict[str, Any]) -> Parts:
        if len(self._known) > _TEXTS_KEPT:
            self._known.clear()
        parts: Parts = {}
        for whole, text, extra in _Walk().request(request):
            key = (whole, hash(text))
            if key not in self._known:
                self._known[key] = [(at, len(t), estimate(t)) for at, t in _sections(whole, text)]
            for label, chars, tokens in self._known[key]:
                had = parts.get(label, (0, 0))
                parts[label], extra = (had[0] + chars, had[1] + tokens + extra), 0
        return parts


def estimate(text: str) -> int:
    """Tokens. Of a very long text, only windows spread over it are counted."""
    tokens = seen = 0
    for start in range(0, len(text), max(_WINDOW, len(text) // _WINDOWS)):
        window = text[start : start + _WINDOW]
        tokens += len(_PIECE.findall(window)) - len(_CJK.findall(window)) // 4
        seen += len(window)
        time.sleep(0)  # gives the interpreter back to the agent
    return round(tokens * len(text) / (seen or 1))


def _sections(whole: Label, text: str) -> Iterator[tuple[Label, str]]:
    if whole in (TYPED, ANSWERS) and text.startswith(_SUMMARY):
        whole = SUMMARIES
    marks = {INSTRUCTIONS: _SYSTEM_MARK, TYPED: _USER_MARK}.get(whole)
    label, start = whole, 0
    for mark in marks.finditer(text) if marks else ():
        if mark.lastgroup == "skills" and "<available_skills>" not in text[mark.end() :][:4000]:
            continue  # a heading of the user's own
        if mark.start() > start:
            yield label, text[start : mark.start()]
        name, start = mark[mark.lastgroup or 0], mark.start()
        label = {
            "skills": ("skills", "skills index", ""),
            "skill": ("skills", name, ""),
            "memory": ("memory", f"{name}.md", ""),
            "file": ("system_prompt", name, ""),
        }.get(mark.lastgroup or "", whole)
    yield label, text[start:]


class _Walk:
    """Yields each text of a request with its label, and the tokens that come on top of it."""

    def __init__(self) -> None:
        self._results: dict[object, Label] = {}

    def request(self, request: dict[str, Any]) -> Iterator[tuple[Label, str, int]]:
        yield from self._walk(request.get("system") or request.get("instructions"), INSTRUCTIONS)
        for message in request.get("messages") or request.get("input") or ():
            role = message.get("role", "assistant")
            label = {"user": TYPED, "assistant": ANSWERS}.get(role, INSTRUCTIONS)
            framing = MESSAGE_TOKENS  # it comes with the message's first text
            for found, text, extra in self._walk(message, label):
                yield found, text, extra + framing
                framing = 0

    def _walk(self, node: Any, label: Label) -> Iterator[tuple[Label, str, int]]:
        if isinstance(node, str):
            yield label, node, 0
        elif isinstance(node, list):
            for child in node:
                yield from self._walk(child, label)
        elif isinstance(node, dict):
            yield from self._block(node.get("toolUse") or node.get("toolResult") or node, label)

    def _block(self, node: Any, label: Label) -> Iterator[tuple[Label, str, int]]:
        """An image, a tool call, or something that holds texts, such as a tool's result."""
        ids = [node[key] for key in _CALL_IDS if key in node]
        call = node.get("function", node)
        if "image" in node or "image" in str(node.get("type")):
            yield ("tool_results", "images", label[2]) if label[2] else IMAGES, "", IMAGE_TOKENS
        elif "arguments" in call or "input" in call:
            written = call.get("arguments", call.get("input"))
            written = written if isinstance(written, str) else json.dumps(written, default=str)
            result = _result_label(str(call.get("name")), written)
            self._results |= dict.fromkeys([*ids, node.get("id")], result)
            yield ANSWERS, f"{call.get('name')}{written}", 0
        else:
            if ids:
                label = self._results.get(ids[0], ("tool_results", "unknown", "unknown"))
            for key in ("content", "text", "output", "tool_calls"):
                yield from self._walk(node.get(key), label)
            for key in ("reasoning_content", "thinking"):
                yield from self._walk(node.get(key) or None, THOUGHTS)


def _result_label(tool: str, written: str) -> Label:
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        if tool == "tool_call":  # the bridge to a deferred tool
            arguments = json.loads(written)
            tool = str((arguments.get("calls") or [arguments])[0]["name"])
        elif tool == "skill_view":
            return "skills", json.loads(written)["name"].rpartition("/")[2][:99], tool
    return "tool_results", tool[:99], tool[:99]
