"""The shape of a terminal's output or a file read, which tells how another limit would cut it."""

import re

from msgspec import Struct

from .tool_calls import READ_FILE, TERMINAL

# The characters of JSON around the text itself.
_ENVELOPES = {TERMINAL: 45, READ_FILE: 110}
_SMALLEST = 400  # Hermes's note of a cut is about as long as what a cut would save
_CUT = re.compile(rb"\[OUTPUT TRUNCATED - [\d,]{1,15} chars omitted out of ([\d,]{1,15}) total")
_GROUPS = 5


class Extent(Struct, array_like=True, gc=False):
    """Characters as Hermes counts them: before it wraps and escapes the text."""

    shown: int
    whole: int  # before any cut
    # For a read: its lines, and the mean width of each fifth of them, narrowest first.
    lines: int = 0
    widths: tuple[int, ...] = ()


def extent_of(tool: str, result: bytes, chars: int) -> Extent | None:
    if chars < _SMALLEST or tool not in _ENVELOPES:
        return None
    bare = chars - _ENVELOPES[tool]
    if tool == TERMINAL:
        shown = max(1, bare - result.count(b"\\"))
        # Hermes keeps the first two fifths.
        cut = _CUT.search(result, len(result) // 4, len(result) * 3 // 5 + 200)
        return Extent(shown, int(cut[1].replace(b",", b"") or 0) if cut else shown)
    widths = sorted(map(len, result.split(b"\\n")))
    lines, groups = len(widths), min(_GROUPS, len(widths))
    parts = [widths[lines * n // groups : lines * (n + 1) // groups] for n in range(groups)]
    shown = max(1, bare - lines)
    means = tuple([sum(part) * shown // (len(part) * len(result)) for part in parts])
    return Extent(shown, shown, lines, means)


def even_extent(chars: int, lines: int) -> Extent | None:
    """Of a read whose lines were not measured, and are taken for equally wide."""
    shown = max(1, chars - _ENVELOPES[READ_FILE] - lines)
    return Extent(shown, shown, lines, (shown // lines,)) if chars >= _SMALLEST else None
