"""`tool_output.*`, `file_read_max_chars` and a job's skills: what becomes of one message."""

from msgspec.structs import replace

from ..hermes.extents import Extent
from .conversation import Said
from .regime import Regime

# Characters of what Hermes writes in place of the text that it leaves out.
_CUT_NOTE, _LINE_NOTE, _PAGE_HINT, _TRIM_HINT, _REFUSAL = 75, 15, 70, 190, 270
# A longer result of any tool but `read_file` goes to a file, and leaves a preview.
_LONGEST_RESULT, _PREVIEW = 100_000, 1900
_CHARS_A_TOKEN = 3.6  # in those notes
_ENVELOPE = 100  # the JSON around a result, which no limit cuts


class Limits:
    def __init__(self, rules: Regime, now: Regime, job: str | None) -> None:
        self._bytes, self._lines = rules["tool_output.max_bytes"], rules["tool_output.max_lines"]
        self._width, self._read = rules["tool_output.max_line_length"], rules["file_read_max_chars"]
        self._trims = rules.release.trims_reads
        self._raised = self._bytes > now["tool_output.max_bytes"]
        # Hermes names a skill by the last part of its path.
        had, has = (
            {s.rpartition("/")[2] for s in r.of_job(job, "skills") or ()} for r in (now, rules)
        )
        self._detached = had - has

    def applied_to(self, said: Said) -> Said:
        if said.skill in self._detached and said.role == "user":
            return replace(said, tokens=0, chars=0)
        if not (extent := said.extent):
            return said
        kept, note = self._of_read(extent) if extent.lines else self._of_terminal(extent)
        if kept == extent.shown:
            return said
        share = (kept + _ENVELOPE) / (extent.shown + _ENVELOPE) if kept else 0
        if not extent.lines and said.chars * share > _LONGEST_RESULT:
            share = _PREVIEW / said.chars
        tokens = said.tokens * share + note / _CHARS_A_TOKEN
        return replace(said, tokens=tokens, chars=said.chars * share + note)

    def _of_terminal(self, extent: Extent) -> tuple[float, int]:
        """The characters kept, and those of Hermes's note."""
        if extent.whole <= extent.shown:
            return (self._bytes, _CUT_NOTE) if extent.shown > self._bytes else (extent.shown, 0)
        if self._raised or self._bytes + 2 * _CUT_NOTE < extent.shown * 0.98:
            return min(extent.whole, self._bytes + _CUT_NOTE), 0
        return extent.shown, 0

    def _of_read(self, extent: Extent) -> tuple[float, int]:
        kept, note = float(extent.shown), 0
        if extent.widths[-1] > self._width:
            # Hermes cuts a line before it numbers it.
            cut = [min(width, self._width + _LINE_NOTE + 4) for width in extent.widths]
            kept *= sum(cut) / sum(extent.widths)
        if extent.lines > self._lines + 1:
            kept, note = kept * self._lines / (extent.lines - 1), _PAGE_HINT
        if kept > self._read:
            return (self._read, _TRIM_HINT) if self._trims else (0, _REFUSAL)
        return kept, note
