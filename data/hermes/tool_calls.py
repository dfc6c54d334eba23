"""What Hermes's tools do, and what the shape of a result says. Runs for every stored call."""

import re
from enum import IntEnum
from typing import NamedTuple

from .records import ToolCall

TERMINAL, READ_FILE, SKILL_MANAGE = "terminal", "read_file", "skill_manage"
SILENCE = "[SILENT]"  # the answer with which a scheduled run delivers nothing


class Effect(IntEnum):
    RUN = 0  # may change anything: a command, a delegate, a tool that we do not know
    READ = 1  # of one file, page or skill
    SEARCH = 2
    EDIT = 3  # of the files that it names
    NOTE = 4  # to the agent's own lists, or to a person
    STEER = 5  # a browser, a screen or a wait, where the same request again is another step


class Lines(NamedTuple):
    """The stretch of a file that a read returned. `total` is 0 where the result does not say."""

    path: str
    first: int
    last: int
    total: int
    asked_for_range: bool


_EFFECTS = {
    name: effect
    for effect, names in {
        Effect.READ: "read_file skill_view web_extract vision_analyze",
        Effect.SEARCH: "search_files web_search session_search skills_list tool_search",
        Effect.EDIT: "patch write_file skill_manage",
        Effect.NOTE: "todo todo_list memory clarify send_message",
        Effect.STEER: "computer_use process",
    }.items()
    for name in names.split()
}
_LOOKING = (
    "cat|head|tail|ls|wc|grep|rg|pwd|stat|tree|du|sort|cut|nl|sed -n|git (?:status|diff|log|show)"
)
_LOOKS = re.compile(
    rf"(?:cd \S+ && )?(?:{_LOOKING})\b[^|;&>`$\n]*(?:\| ?(?:{_LOOKING})\b[^|;&>`$\n]*)*"
)
_PRINTS = re.compile(
    r"(?:cat(?: -n)?|head -(?:n ?)?(\d{1,7})|sed -n ['\"]?(\d{1,7}),(\d{1,7})p['\"]?)"
    r" ['\"]?([^\s'\"*?-][^\s'\"*?]*)['\"]?"
)
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)", re.M)
_TOTAL_LINES = re.compile(rb'"total_lines": (\d{1,9})')
_STOPWATCH = re.compile(rb"\d+(?:\.\d+ ?m?s| ?ms)")
_LOOP_WARNING = b"\n\n[Tool loop warning"
_EXIT_CODE = b'"exit_code": '
_SILENT = re.compile(rb"\[SILENT\]|(?:SILENT|NO[_ ]REPLY)\s*$", re.I)
_SILENT_ENDING = b"\n" + SILENCE.encode()
_USUAL_LIMIT = 500  # lines
_LONGEST_COMMAND = 400  # that is looked into
_END = 700  # bytes, within which a result's closing fields stand


def effect_of(call: ToolCall) -> Effect:
    if call.name == TERMINAL:
        command = _command(call)
        looks = len(command) <= _LONGEST_COMMAND and _LOOKS.fullmatch(command)
        return Effect.SEARCH if looks else Effect.STEER if "sleep " in command else Effect.RUN
    known = _EFFECTS.get(call.name)
    return known or (Effect.STEER if call.name.startswith("browser_") else Effect.RUN)


def essence(call: ToolCall, result: bytes) -> bytes:
    """The request, less what cannot matter once the results are known to be equal."""
    if call.name == TERMINAL:
        gist = f"{' '.join(_command(call).split())}\n{call.arguments.get('workdir') or ''}"
    elif call.name == "search_files" and b'"total_count": 0' not in result[:60]:
        gist = str(call.arguments.get("pattern"))
    else:
        return call.sent
    return f"{call.name} {gist}".encode(errors="replace")


def without_noise(call: ToolCall, result: bytes) -> bytes:
    """A result, less Hermes's note on a repeat and the run time that ends a test run."""
    if result.endswith(b"]") and (note := result.rfind(_LOOP_WARNING, -_END)) >= 0:
        result = result[:note]
    if call.name == TERMINAL and (end := result.rfind(_EXIT_CODE, -_END)) > 0:
        start = max(0, end - 80)
        return result[:start] + _STOPWATCH.sub(b"", result[start:end]) + result[end:]
    return result


def has_failed(call: ToolCall, result: bytes) -> bool:
    if call.name == TERMINAL and (at := result.rfind(_EXIT_CODE, -_END)) > 0:
        return not result.startswith(b"0", at + len(_EXIT_CODE))
    return result.startswith((b'{"error": "', b'{"success": false'))


def is_refused_repeat(result: bytes) -> bool:
    """Hermes answered that the model has this very text already."""
    return len(result) < _END and (b'"dedup": true' in result or b'"already_read": ' in result)


def lines_read(call: ToolCall, result: bytes) -> Lines | None:
    """For `read_file`, and for a command that only prints one file."""
    if call.name == READ_FILE:
        at, asked = result.rfind(b'"total_lines": ', -_END), call.arguments
        stated, path = _TOTAL_LINES.match(result, at) if at > 0 else None, asked.get("path")
        if not stated or not isinstance(path, str) or result.find(b'"next_offset"', at) > 0:
            return None
        offset, limit, total = asked.get("offset"), asked.get("limit"), int(stated[1])
        first = (offset and _whole_number(offset)) or 1
        last = min(total, first + ((limit and _whole_number(limit)) or _USUAL_LIMIT) - 1)
        return Lines(path, first, last, total, bool(limit) or first > 1) if last >= first else None
    printed = _PRINTS.fullmatch(_command(call)) if call.name == TERMINAL else None
    if not printed or call.arguments.get("workdir"):
        return None
    head, start, _, path = printed.groups()
    count, first = result.count(b"\\n") - result.count(b"\\\\n") + 1, int(start or 1)
    ranged = bool(head or start)
    return Lines(path, first, first + count - 1, 0 if ranged else count, ranged)


def files_named(call: ToolCall) -> list[str]:
    """The bare names of the files that an edit changes, or that a command might."""
    if call.name == TERMINAL:
        words = _command(call)[:_LONGEST_COMMAND].split()
        return [file_name(word.strip("'\";()")) for word in words if "." in word or "/" in word]
    path, patch = call.arguments.get("path"), call.arguments.get("patch")
    paths = _PATCHED.findall(patch) if isinstance(patch, str) else []
    return [file_name(name.strip()) for name in [path, *paths] if isinstance(name, str)]


def file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]


def says_nothing(answer: bytes) -> bool:
    return bool(_SILENT.match(answer)) or answer.endswith(_SILENT_ENDING)


def _command(call: ToolCall) -> str:
    command = call.arguments.get("command")
    return command.strip() if isinstance(command, str) else ""


def _whole_number(value: object) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return value if isinstance(value, int) and 0 < value < 10**9 else 0
