"""How much of a tool's result the agent is given."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from ...hermes.tool_calls import READ_FILE, TERMINAL
from ...hermes.version import SCHEMA_26, V0_13, V0_19
from ..kinds import whole
from ..policies import Kept
from ..setting import Setting

if TYPE_CHECKING:
    from ..conversation import Said
    from ..reach import Reach

# Characters of what Hermes writes in place of the text that it leaves out.
_CUT_NOTE, _LINE_NOTE, _PAGE_HINT, _TRIM_HINT, _REFUSAL = 75, 15, 70, 190, 270
_SPILL_NOTE, _PAGE_FOOTER = 480, 420
_PREVIEW = 1500  # what is left of a result that goes to a file


class OutputLimit(Setting, family=True):
    kind = whole(1)
    assumptions: ClassVar[Sequence[str]] = (
        "The agent does not fetch again what a limit cut off. Each limit applies to its own tool:"
        " max_bytes to the terminal, and the limits on lines and reads to read_file.",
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


class McpResultChars(OutputLimit):
    pattern = "tool_budget.mcp_result_size_chars"
    default = 50_000
    since = SCHEMA_26
    assumptions = ("A longer MCP result goes to a file, and the agent makes do with its preview.",)
    steps = (4000, 8000, 16000, 24000, 50000)
    tool = "mcp_*"

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        if kept.chars > max(self.value, _PREVIEW + _SPILL_NOTE) and self.value < was:
            kept.chars, kept.note = _PREVIEW, _SPILL_NOTE


class PageChars(OutputLimit):
    pattern = "web.extract_char_limit"
    kind = whole(2000)
    default = 15_000
    since = V0_19
    assumptions = (
        "A web_extract result holds the fewest pages that explain its length, and the agent does"
        " not read the part of a page that was cut. A higher limit brings nothing back.",
    )
    steps = (2000, 4000, 8000, 15000)
    tool = "web_extract"

    def resize(self, said: Said, kept: Kept, was: int) -> None:
        pages = math.ceil(kept.chars * self.margin / (was + _PAGE_FOOTER))
        if self.value < was and kept.chars > pages * (self.value + _PAGE_FOOTER):
            kept.chars, kept.note = pages * self.value, pages * _PAGE_FOOTER
