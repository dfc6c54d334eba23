"""Splitting billed prompts into overhead, system prompt, conversation and the unexplained rest."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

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
        self._system = sum([item.tokens for item in transcript.fixed]) or calibration.system
        self._system_wide = sum([item.wide for item in transcript.fixed])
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
        usual = self._overhead or 0
        calls = system = stored = lost = spread = 0.0
        for model, run in groupby(slots, _model):
            plain, wide, fitted = scale = self.scale(model)
            own_system, extra = scale.of(self._system, self._system_wide), wide - plain
            counted = kept = kept_wide = 0.0
            for slot in run:
                counted += (count := slot.count)
                slot.overhead = count * plain  # until the size per call is known
                slot.system = count * own_system
                slot.prompt = talk = count * (plain * slot.size + extra * slot.wide)  # so far
                if slot.stored:
                    kept += talk
                    kept_wide += slot.wide
                elif self._lost_turn:
                    lost += talk
            calls, system = calls + counted * plain, system + counted * own_system
            stored += kept
            guessed = kept * _GUESSED_SPREAD + kept_wide * _GUESSED_WIDE_SPREAD
            spread += kept * _SCALE_SPREAD if fitted else guessed
        residual = prompt - calls * usual - system - stored
        lost_share = (
            clamp(residual / lost, 0, _MOST_MOVED if self._moved_turn else 1) if lost else 0
        )
        residual -= lost * lost_share
        more_overhead, more_stored = self._share(residual, calls, stored, spread)
        overhead = max(0, usual + more_overhead / calls) if calls else 0
        stretch = 1 + more_stored / stored if stored else 1
        explained = calls * overhead + system + stored * stretch + lost * lost_share
        squeeze = prompt / explained if explained > prompt else 1.0
        unexplained = max(0, prompt - explained)
        # What is missing belongs to the calls that left no row, if there are any.
        takers = ([slot for slot in slots if not slot.stored] or slots) if unexplained > 0.5 else []
        counted = sum(slot.count for slot in takers)
        for slot in takers:
            slot.unexplained = unexplained * (slot.count / counted if counted else 1 / len(takers))
        of_stored, of_lost, overhead = squeeze * stretch, squeeze * lost_share, squeeze * overhead
        for slot in slots:
            conversation = slot.prompt * (of_stored if slot.stored else of_lost)
            if slot.size:
                slot.unit = conversation / slot.size
            slot.overhead = schemas = slot.overhead * overhead
            slot.system = own_system = slot.system * squeeze
            slot.prompt = schemas + own_system + conversation + slot.unexplained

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
