"""Splitting billed prompts into overhead, system prompt, conversation and the unexplained rest."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from ..hermes.records import Bill, Session
from .calibration import ANCHOR_SIZE, Calibration
from .scale import Scale, clamp
from .slots import Slot
from .transcript import Transcript

# How far off the calibration usually is. A residual is shared out by these spreads.
_OVERHEAD_SPREAD, _SCALE_SPREAD, _GUESSED_SPREAD, _GUESSED_WIDE_SPREAD = 0.02, 0.08, 0.12, 0.5
# Past this many spreads the session had other tools than its neighbours.
_OUTLIER = 3.0
_MOST_MOVED = 1.6  # times the context that the moved turn began with
_MOST_OVERHEAD = 60_000  # per call; twice the largest that users report
_model = attrgetter("model")


class _Expected(Struct, gc=False):
    """What the calibration says of some calls, in the provider's tokens."""

    calls: float = 0  # what one of our tokens in each of them comes to
    system: float = 0
    stored: float = 0  # the conversation, in the calls whose answers are stored
    lost: float = 0  # the same in the calls of a lost last turn
    spread: float = 0  # how far off `stored` may be


class Fitter:
    """Fills in the token figures of one session's slots."""

    def __init__(
        self,
        session: Session,
        transcript: Transcript,
        calibration: Calibration,
        slots: Sequence[Slot],
    ) -> None:
        self._scales = dict(calibration.scales)
        system, self._system_wide = transcript.system_size
        self._system = system or calibration.system
        missing = any(slot.count for slot in slots[len(transcript.calls) :])
        self._whole = bool(transcript.calls) and not transcript.has_holes and not missing
        # The calls of a lost last turn carried what the transcript ends with.
        cut_short = session.maybe_killed or session.compressed
        self._lost_turn = cut_short and not transcript.has_holes and bool(transcript.items)
        # Compression stores its turn in the child: more of the same conversation, not a mystery.
        self._moved_turn = session.compressed and self._lost_turn
        self._overhead: float | None = calibration.overhead
        # The overhead is known well enough that no residual should overturn it.
        self._pinned = session.lineage == "continuation" and calibration.overhead is not None
        first = slots[0]
        bare = first.size <= ANCHOR_SIZE and not self._pinned
        if first.metered and bare and (self._whole or self._lost_turn):
            self._overhead = self._implied([first], first.metered.prompt)
            self._pinned = True

    def scale(self, model: str) -> Scale:
        return self._scales.get(model) or Scale()

    def fill(self, bill: Bill, slots: Sequence[Slot]) -> None:
        """Logged calls take their own counts, and the others share what is left of the bill."""
        if self._overhead is None:
            explained = self._whole or (self._lost_turn and sum(s.stored for s in slots) > 1)
            self._overhead = self._implied(slots, bill.prompt) if explained else 0
        rest, left = [], float(bill.prompt)
        for slot in slots:
            if slot.metered is not None:
                self._split([slot], slot.metered.prompt)
                left -= slot.prompt
            else:
                rest.append(slot)
        if rest:
            self._split(rest, max(0, left))

    def _implied(self, slots: Sequence[Slot], prompt: float) -> float:
        seen = calls = 0.0
        for slot in slots:
            scale = self.scale(slot.model)
            seen += slot.count * scale.of(self._system + slot.size, self._system_wide + slot.wide)
            calls += slot.count * scale.plain
        return clamp((prompt - seen) / (calls or 1), 0, _MOST_OVERHEAD)

    def _split(self, slots: Sequence[Slot], prompt: float) -> None:
        """Stretch or squeeze what is expected of these calls until it is their billed prompt."""
        usual, expected = self._overhead or 0, self._expect(slots)
        calls, stored, lost = expected.calls, expected.stored, expected.lost
        residual = prompt - calls * usual - expected.system - stored
        most_lost = _MOST_MOVED if self._moved_turn else 1
        lost_share = clamp(residual / lost, 0, most_lost) if lost else 0
        residual -= lost * lost_share
        more_overhead, more_stored = self._share(residual, calls, stored, expected.spread)
        overhead = max(0, usual + more_overhead / calls) if calls else 0
        stretch = 1 + more_stored / stored if stored else 1
        explained = calls * overhead + expected.system + stored * stretch + lost * lost_share
        squeeze = prompt / explained if explained > prompt else 1.0
        _place_unexplained(slots, prompt - explained)
        for slot in slots:
            conversation = slot.prompt * (squeeze * (stretch if slot.stored else lost_share))
            if slot.size:
                slot.unit = conversation / slot.size
            slot.overhead *= squeeze * overhead
            slot.system *= squeeze
            slot.prompt = slot.overhead + slot.system + conversation + slot.unexplained

    def _expect(self, slots: Sequence[Slot]) -> _Expected:
        """Leaves in each slot its `system`, as `prompt` its conversation, and as `overhead` what
        one token of overhead comes to."""
        expected = _Expected()
        for model, run in groupby(slots, _model):
            scale = self.scale(model)
            system, extra = scale.of(self._system, self._system_wide), scale.wide - scale.plain
            calls = stored = wide = 0.0
            for slot in run:
                calls += slot.count
                slot.overhead, slot.system = slot.count * scale.plain, slot.count * system
                slot.prompt = slot.count * (scale.plain * slot.size + extra * slot.wide)
                if slot.stored:
                    stored += slot.prompt
                    wide += slot.wide
                elif self._lost_turn:
                    expected.lost += slot.prompt
            expected.calls += calls * scale.plain
            expected.system += calls * system
            expected.stored += stored
            guessed = stored * _GUESSED_SPREAD + wide * _GUESSED_WIDE_SPREAD
            expected.spread += stored * _SCALE_SPREAD if scale.fitted else guessed
        return expected

    def _share(
        self, residual: float, calls: float, stored: float, spread: float
    ) -> tuple[float, float]:
        """How much of a residual goes to the overhead, and how much to the conversation."""
        usual = self._overhead or 0
        overhead_spread = calls * (usual * _OVERHEAD_SPREAD + 20)
        both = overhead_spread**2 + spread**2
        if not both:
            return 0, 0
        to_stored = residual * spread**2 / both
        if residual > 0 and not (self._whole or self._moved_turn):
            return min(residual - to_stored, overhead_spread), min(to_stored, spread)
        if residual**2 > _OUTLIER**2 * both and not self._pinned:
            to_stored = 0
        most = stored * (_MOST_MOVED - 1) if self._moved_turn else 4 * spread
        to_stored = clamp(to_stored, -min(stored, most), most)
        return min(residual - to_stored, calls * (usual + 5000)), to_stored


def _place_unexplained(slots: Sequence[Slot], tokens: float) -> None:
    """What is missing belongs to the calls that left no row, if there are any."""
    if tokens > 0.5:
        takers = [slot for slot in slots if not slot.stored] or slots
        calls = sum(slot.count for slot in takers)
        for slot in takers:
            slot.unexplained = tokens * (slot.count / calls if calls else 1 / len(takers))
