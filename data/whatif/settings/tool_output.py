"""How much of a terminal's output or of a file the agent is given."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...hermes.tool_calls import READ_FILE, TERMINAL
from ...hermes.version import V0_13
from ..kinds import whole
from ..policies import Kept
from ..setting import Setting

if TYPE_CHECKING:
    from ..conversation import Said
    from ..reach import Reach

# Characters of what Hermes writes in place of the text that it leaves out.
_CUT_NOTE, _LINE_NOTE, _PAGE_HINT, _TRIM_HINT, _REFUSAL = 75, 15, 70, 190, 270


class OutputLimit(Setting, family=True):
    kind = whole(1)
    assumptions = (
        "It does not fetch again what a limit cut off. max_bytes applies to the terminal, the"
        " other limits to read_file, and none to web or MCP results.",
    )
    # A result that is shorter than this share of the limit is surely whole.
    margin = 0.9

    def reach(self, sessions: Reach, was: int) -> Mapping[int, float]:
        return sessions.by_results(self.tool, over=int(min(self.value, was) * self.margin))


class MaxBytes(OutputLimit):
    pattern = "tool_output.max_bytes"
    default = 50_000
    since = V0_13
    steps = (2000, 4000, 8000, 12000, 16000, 24000, 32000, 50000, 75000)
    tool = TERMINAL

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        if not (extent := said.extent):
            return
        if extent.whole <= extent.shown:
            if extent.shown > self.value:
                kept.chars, kept.note = self.value, _CUT_NOTE
        # It was cut, and has its note already.
        elif self.value > was or self.value + 2 * _CUT_NOTE < extent.shown * 0.98:
            kept.chars = min(extent.whole, self.value + _CUT_NOTE)


class MaxLines(OutputLimit):
    pattern = "tool_output.max_lines"
    default = 2000
    since = V0_13
    steps = (50, 100, 200, 300, 500, 1000, 2000)
    tool = READ_FILE
    margin = 1

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        if said.extent and said.extent.lines > self.value + 1:
            kept.chars, kept.note = kept.chars * self.value / (said.extent.lines - 1), _PAGE_HINT


class MaxLineLength(OutputLimit):
    pattern = "tool_output.max_line_length"
    default = 2000
    since = V0_13
    steps = ()
    tool = READ_FILE
    margin = 1

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        if said.extent and (widths := said.extent.widths)[-1] > self.value:
            # Hermes cuts a line before it numbers it.
            cut = [min(width, self.value + _LINE_NOTE + 4) for width in widths]
            kept.chars *= sum(cut) / sum(widths)


class MaxReadChars(OutputLimit):
    pattern = "file_read_max_chars"
    default = 100_000
    since = V0_13
    steps = (5000, 10000, 20000, 30000, 50000, 100000)
    tool = READ_FILE

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        if not said.extent or kept.chars <= self.value:
            return
        if kept.release.trims_reads:
            kept.chars, kept.note = self.value, _TRIM_HINT
        else:
            kept.chars, kept.note = 0, _REFUSAL
