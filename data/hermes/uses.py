"""What is kept of one tool call and its result: names and hashes, never the text."""

import re
from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from .records import ToolCall
from .tool_calls import (
    EDIT,
    LONGEST_COMMAND,
    READ,
    READ_FILE,
    RUN,
    SEARCH,
    TERMINAL,
    Effect,
    effect_of_command,
    effect_of_tool,
)

_PRINTS = re.compile(
    r"(?:cat(?: -n)?|head -(?:n ?)?(\d{1,7})|sed -n ['\"]?(\d{1,7}),(\d{1,7})p['\"]?)"
    r" ['\"]?([^\s'\"*?-][^\s'\"*?]*)['\"]?"
)
_PATCHED = re.compile(r"^\*\*\* \w+ File: (.+)", re.M)
_TOTAL_LINES = re.compile(rb'"total_lines": (\d{1,9})')
_CUT_SHORT = b'"next_offset"'  # such a read does not hold the lines that it was asked for
_STOPWATCH = re.compile(rb"\d++(?:\.\d++ ?m?s| ?ms)")
_LOOP_WARNING = b"\n\n[Tool loop warning"
_EXIT_CODE = b'"exit_code": '
_FAILURES = (b'{"error": "', b'{"success": false')
_USUAL_LIMIT = 500  # lines
_END = 700  # bytes, within which a result's closing fields stand
_MOST_NAMES = 8
_PATH_DEPTH = 4  # of the names that end a path; two paths that agree on these are one file


class Read(Struct, array_like=True, frozen=True, gc=False):
    """Lines `first` to `last` of a file. `total` is its length, or 0 where that is not known."""

    name: int  # a hash of the file's name
    folders: bytes  # four-byte hashes of the folders above it, inward out
    first: int
    last: int
    total: int
    asked_for_range: bool


class Use(Struct, array_like=True, omit_defaults=True, gc=False):
    call_id: str
    request: int  # a hash of it, less what cannot matter once the results are known to be equal
    result: int = 0  # a hash too, less Hermes's note on a repeat and the time that a test took
    effect: Effect = RUN
    read: Read | None = None
    touches: tuple[int, ...] = ()  # hashes of the names of files that it may have changed
    failed: bool = False
    refused: bool = False  # Hermes said that the model has this result already


def describe_use(call: ToolCall, result: bytes) -> Use:
    if result.endswith(b"]") and (note := result.rfind(_LOOP_WARNING, -_END)) >= 0:
        result = result[:note]
    name = call.name
    if name == TERMINAL:
        return _of_command(call, result)
    request, digest, failed = crc32(call.sent), crc32(result), result.startswith(_FAILURES)
    refused = len(result) < _END and _is_refused_repeat(result)
    if name == READ_FILE:
        read = None if failed else _lines_read(call, result)
        return Use(call.id, request, digest, READ, read, failed=failed, refused=refused)
    effect = effect_of_tool(name)
    use = Use(call.id, request, digest, effect, failed=failed)
    if effect is READ or effect is SEARCH:
        use.refused = refused
        if name == "search_files" and b'"total_count": 0' not in result[:60]:
            use.request = _hash(f"{name} {call.arguments.get('pattern')}")
    elif effect is EDIT or effect is RUN:
        use.touches = _files_edited(call)
    return use


def _of_command(call: ToolCall, result: bytes) -> Use:
    line, folder = call.arguments.get("command"), call.arguments.get("workdir")
    line = line if isinstance(line, str) else ""
    understand = _remembered if len(line) <= LONGEST_COMMAND else _understand
    request, effect, touches, printed = understand(line, str(folder or ""))
    if (end := result.rfind(_EXIT_CODE, -_END)) > 0:
        start = max(0, end - 80)
        ending = _STOPWATCH.sub(b"", result[start:end]) + result[end:]
        digest = crc32(ending, crc32(result[:start]))
        failed = not result.startswith(b"0", end + len(_EXIT_CODE))
    else:
        digest, failed = crc32(result), result.startswith(_FAILURES)
    refused = effect is SEARCH and len(result) < _END and _is_refused_repeat(result)
    read = _lines_printed(printed, result) if printed and not failed else None
    return Use(call.id, request, digest, READ if read else effect, read, touches, failed, refused)


def _understand(
    line: str, folder: str
) -> tuple[int, Effect, tuple[int, ...], re.Match[str] | None]:
    """A command's hash and effect, the files that it may change, and the one that it prints."""
    command = line.strip()
    request = _hash(f"{TERMINAL} {' '.join(command.split())}\n{folder}")
    effect = effect_of_command(command)
    words = command[:LONGEST_COMMAND].split() if effect is RUN else []
    paths = [word.strip("'\";()") for word in words if "." in word or "/" in word]
    printed = _PRINTS.fullmatch(command) if effect is SEARCH and not folder else None
    return request, effect, tuple(map(_name_hash, paths[:_MOST_NAMES])), printed


_remembered = lru_cache(256)(_understand)  # test runs and scheduled jobs repeat their commands


def _is_refused_repeat(result: bytes) -> bool:
    return b'"dedup": true' in result or b'"already_read": ' in result


def _lines_read(call: ToolCall, result: bytes) -> Read | None:
    at = result.rfind(b'"total_lines": ', -_END)
    stated = _TOTAL_LINES.match(result, at) if at > 0 else None
    path, limit = call.arguments.get("path"), call.arguments.get("limit")
    if not stated or not isinstance(path, str) or result.find(_CUT_SHORT, at) > 0:
        return None
    total = int(stated[1])
    first = _whole_number(call.arguments.get("offset")) or 1
    if first > total:
        return None
    last = min(total, first + (_whole_number(limit) or _USUAL_LIMIT) - 1)
    return Read(*_path_hashes(path), first, last, total, first > 1 or bool(limit))


def _lines_printed(printed: re.Match[str], result: bytes) -> Read:
    """By a command that only prints one file."""
    head, start, _, path = printed.groups()
    count, first = result.count(b"\\n") - result.count(b"\\\\n") + 1, int(start or 1)
    ranged = bool(head or start)
    return Read(*_path_hashes(path), first, first + count - 1, 0 if ranged else count, ranged)


def _files_edited(call: ToolCall) -> tuple[int, ...]:
    path, patch = call.arguments.get("path"), call.arguments.get("patch")
    paths = [path] if isinstance(path, str) else []
    if isinstance(patch, str):
        paths += _PATCHED.findall(patch)
    return tuple(_name_hash(name.strip()) for name in paths[:_MOST_NAMES])


@lru_cache(1024)
def _path_hashes(path: str) -> tuple[int, bytes]:
    names = path.replace("\\", "/").split("/")[-_PATH_DEPTH:]
    names.reverse()
    name, *folders = [_hash(name) for name in names if name not in ("", ".", "..", "~")] or [0]
    return name, b"".join([folder.to_bytes(4) for folder in folders])


def _name_hash(path: str) -> int:
    return _hash(path.replace("\\", "/").rpartition("/")[2])


def _hash(name: str) -> int:
    return crc32(name.encode(errors="replace"))


def _whole_number(value: object) -> int:
    if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
        return int(value)
    return value if isinstance(value, int) and 0 < value < 10**9 else 0
