"""What a trace remembers of one tool call and its result: names and hashes, never the text."""

from functools import lru_cache
from zlib import crc32

from msgspec import Struct

from ..hermes import tool_calls
from ..hermes.records import ToolCall
from ..hermes.tool_calls import Effect, Lines

_LOOKING, _CHANGING = (Effect.READ, Effect.SEARCH), (Effect.EDIT, Effect.RUN)
_MOST_NAMES = 8
_PATH_DEPTH = 4  # of the names that end a path; two paths that agree on these are one file


class Read(Struct, array_like=True, frozen=True, gc=False):
    """Lines `first` to `last` of a file. `total` is its length, or 0 where that is not known."""

    path: tuple[int, ...]  # hashes of the file's name and of the folders above it, inward out
    first: int
    last: int
    total: int
    asked_for_range: bool


class Use(Struct, array_like=True, omit_defaults=True, gc=False):
    call_id: str
    request: int  # a hash of the tool and its arguments
    result: int = 0  # a hash too
    effect: Effect = Effect.RUN
    read: Read | None = None
    touches: tuple[int, ...] = ()  # hashes of the names of files that it may have changed
    failed: bool = False
    refused: bool = False  # Hermes said that the model has this result already


def describe_use(call: ToolCall, result: bytes) -> Use:
    bare, effect = tool_calls.without_noise(call, result), tool_calls.effect_of(call)
    use = Use(call.id, crc32(tool_calls.essence(call, bare)), crc32(bare), effect)
    use.failed = tool_calls.has_failed(call, bare)
    if effect in _LOOKING:
        use.refused = tool_calls.is_refused_repeat(bare)
        if not use.failed and (lines := tool_calls.lines_read(call, bare)):
            use.effect, use.read = Effect.READ, _read(lines)
    elif effect in _CHANGING:
        use.touches = tuple(map(_hash, tool_calls.files_named(call)[:_MOST_NAMES]))
    return use


@lru_cache(1024)
def _read(lines: Lines) -> Read:
    names = lines.path.replace("\\", "/").split("/")[: -_PATH_DEPTH - 1 : -1]
    path = tuple([_hash(name) for name in names if name not in ("", ".", "..", "~")])
    return Read(path or (0,), *lines[1:])


def _hash(name: str) -> int:
    return crc32(name.encode(errors="replace"))
