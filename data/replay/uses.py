"""What a trace remembers of one tool call and its result: names and hashes, never the text."""

import zlib

from msgspec import Struct

from ..hermes.records import ToolCall


class Use(Struct, array_like=True, gc=False):
    call_id: str
    request: int  # a hash of the tool and its arguments


def describe_use(call: ToolCall, result: bytes) -> Use:
    return Use(call.id, zlib.crc32(call.sent))
