"""Splitting billed prompts into overhead, system prompt, conversation and the unexplained rest."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter

from msgspec import Struct

from ..hermes.records import Bill, Session
from . import resending
from .calibration import ANCHOR_SIZE, Calibration, is_whole, lacks_rows, mean_prompt
from .misfit import Doubt
from .scale import Scale, clamp
from .slots import Slot
from .transcript import Transcript

# How far off the calibration usually is. A residual is shared out by these spreads.
_OVERHEAD_SPREAD, _SCALE_SPREAD, _GUESSED_SPREAD, _GUESSED_WIDE_SPREAD = 0.02, 0.08, 0.12, 0.5
_KNOWN_SPREAD = 0.03  # with the model's own tokenizer, only the layout of a request is unknown
# Past this many spreads the session had other tools than its neighbours.
_OUTLIER = 3.0
_MOST_MOVED = 1.6  # times the context that the moved turn began with
_MOST_OVERHEAD = 60_000  # per call; twice the largest that users report
# Where only a long or damaged session tells of the overhead, it is no more than is plausible.
_LARGE_OVERHEAD, _USUAL_OVERHEAD = 30_000, 9000
_SYSTEM_SHARE = 0.3  # of a call's fixed parts, as a rule
_SYSTEM_SPREAD = 0.2  # by which the system prompts of like sessions differ
_model = attrgetter("model")


class _Expected(Struct, gc=False):
    """What the calibration says of some calls, in the provider's tokens."""

    calls: float = 0  # what one of our tokens in each of them comes to
    system: float = 0
    stored: float = 0  # the conversation, in the calls whose answers are stored
    lost: float = 0  # the same in the calls of a lost last turn
    spread: float = 0  # how far off `stored` may be


def settle_resending(
    session: Session, transcript: Transcript, calibration: Calibration
) -> tuple[resending.Resent, float]:
    """Let reasoning and images leave the context as the bills say that they did.

    Returns the rule for reasoning, and by how many tokens it may be wrong.
    """
    thoughts, calls = resending.thoughts_in(transcript), len(transcript.calls)
    images, pushed_out = resending.old_screenshots(transcript)
    if not (thoughts or images):
        return resending.USUAL, 0
    scale = dict(calibration.scales).get(session.main[0].model) or Scale()
    leaves = {rule: resending.leaves_under(rule, thoughts, transcript) for rule in scale.resent}
    sent = {rule: resending.sent_in(thoughts, own, 0, calls) for rule, own in leaves.items()}
    likely = rivals = list(scale.resent)
    if (left := _left_for_thoughts(session, transcript, calibration, scale)) is not None:
        tokens, slack = left
        kept = resending.sent_in(images, [image.leave for image in images], 0, calls)
        dropped = kept - resending.sent_in(images, pushed_out, 0, calls)
        if tokens - sent[likely[0]] < -dropped / 2:
            resending.set_leaves(images, pushed_out)
            tokens += dropped
        least = min(abs(tokens - each) for each in sent.values())
        behind = {rule: abs(tokens - each) - least for rule, each in sent.items()}
        likely = [rule for rule in behind if behind[rule] <= slack]
        # A scale that was fitted under one rule cannot speak against the others.
        if scale.known or not scale.fitted:
            rivals = [rule for rule in behind if behind[rule] <= slack * (1 if scale.known else 2)]
    resending.set_leaves(thoughts, leaves[likely[0]])
    return likely[0], max(abs(sent[rule] - sent[likely[0]]) for rule in rivals) / 2


def _left_for_thoughts(
    session: Session, transcript: Transcript, calibration: Calibration, scale: Scale
) -> tuple[float, float] | None:
    """What all else leaves of the billed prompts, in our tokens, and how far off that may be."""
    if calibration.overhead is None or not is_whole(session, transcript):
        return None
    prompt, calls = mean_prompt(session.main[0], transcript), len(transcript.calls)
    fixed = calibration.overhead + (0 if transcript.fixed else calibration.system)
    left = (prompt.billed - scale.of(prompt.tokens, prompt.wide)) / scale.plain - fixed
    slack = _OVERHEAD_SPREAD * fixed + _spread(scale, prompt.tokens, prompt.wide) / 2
    return left * calls, slack * calls


class Fitter:
    """Fills in the token figures of one session's slots."""

    def __init__(
        self,
        session: Session,
        transcript: Transcript,
        calibration: Calibration,
        slots: Sequence[Slot],
        unsure_thoughts: float = 0,
    ) -> None:
        self._scales = dict(calibration.scales)
        system, self._system_wide = transcript.system_size
        self._system, self._has_system = system or calibration.system, bool(system)
        has_holes = lacks_rows(session, transcript)
        self._has_holes, self._lost_rows = has_holes, transcript.lost
        self._exact = transcript.exact
        missing = any(slot.count for slot in slots[len(transcript.calls) :])
        self._whole = bool(transcript.calls) and not has_holes and not missing
        # The calls of a lost last turn carried what the transcript ends with.
        cut_short = session.maybe_killed or session.compressed
        self._lost_turn = cut_short and not has_holes and bool(transcript.items)
        # Compression stores its turn in the child: more of the same conversation, not a mystery.
        self._moved_turn = session.compressed and self._lost_turn
        self._overhead: float | None = calibration.overhead
        # The overhead is known well enough that no residual should overturn it.
        self._pinned = session.lineage == "continuation" and calibration.overhead is not None
        self._pin_to_first_call(slots[0])
        self._is_guess = self._overhead is None
        self._unsure_thoughts = unsure_thoughts / (len(transcript.calls) or 1)  # a call
        self.doubts = defaultdict[Doubt, float](float)  # in tokens

    def _pin_to_first_call(self, first: Slot) -> None:
        is_bare = first.size <= ANCHOR_SIZE and not self._pinned
        if first.metered and is_bare and (self._whole or self._lost_turn):
            self._overhead = min(self._implied([first], first.metered.prompt), _MOST_OVERHEAD)
            self._pinned = True

    def scale(self, model: str) -> Scale:
        return self._scales.get(model) or Scale()

    def fill(self, bill: Bill, slots: Sequence[Slot]) -> None:
        """Logged calls take their own counts, and the others share what is left of the bill."""
        if self._overhead is None:
            self._overhead = min(self._implied(slots, bill.prompt), self._plausible(slots))
        rest, left = [], float(bill.prompt)
        for slot in slots:
            if slot.metered is not None:
                self._split([slot], slot.metered.prompt)
                left -= slot.prompt
            else:
                rest.append(slot)
        if rest:
            self._split(rest, max(0, left))

    def _plausible(self, slots: Sequence[Slot]) -> float:
        """The most overhead that these calls can show by themselves."""
        stored = [slot for slot in slots if slot.stored]
        if self._whole and stored:
            return _MOST_OVERHEAD if stored[-1].size <= ANCHOR_SIZE else _LARGE_OVERHEAD
        if self._lost_turn and len(stored) > 1:
            return _LARGE_OVERHEAD
        return _USUAL_OVERHEAD if stored else 0

    def _implied(self, slots: Sequence[Slot], prompt: float) -> float:
        seen = calls = 0.0
        for slot in slots:
            scale = self.scale(slot.model)
            seen += slot.count * scale.of(self._system + slot.size, self._system_wide + slot.wide)
            calls += slot.count * scale.plain
        return max(0, (prompt - seen) / (calls or 1))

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
        self._doubt(slots, expected, prompt - explained, more_overhead, more_stored)

    def _doubt(
        self,
        slots: Sequence[Slot],
        expected: _Expected,
        left: float,
        more_overhead: float,
        more_stored: float,
    ) -> None:
        """Note what had to be bent, or was left over, to reach the billed prompts."""
        doubts = defaultdict[Doubt, float](float)
        bent = max(0, abs(more_overhead) - self._overhead_spread(expected.calls))
        if more_overhead < -expected.stored:  # no miscount explains that: it had fewer tools
            bent = expected.spread / 2
        if not self._moved_turn:
            bent += max(0, abs(more_stored) - expected.spread)
        if self._has_holes:  # whatever took up the lost rows, it was not theirs
            bent = max(0, more_overhead) + max(0, more_stored)
            bent = max(bent, self._lost_rows * expected.stored / 2 - abs(left))
        cause = Doubt.UNSEEN if self._whole else Doubt.LOST_ROWS
        if self._whole and not self._exact and abs(left) + bent < expected.stored / 2:
            cause = Doubt.NO_TOKENIZER  # a miscount could explain that much
        doubts[cause] = abs(left) + bent
        overhead = sum([slot.overhead for slot in slots])
        if self._is_guess:
            too_large = max(0, overhead - expected.calls * _LARGE_OVERHEAD / 2)
            doubts[Doubt.NO_PEERS] = expected.spread / 2 + min(too_large, expected.stored / 2)
        doubts[Doubt.NO_PEERS] += self._unsure_thoughts * expected.calls
        if not self._has_system:
            guessed = expected.system * _SYSTEM_SPREAD
            doubts[Doubt.NO_PROMPT] = guessed or overhead * _SYSTEM_SHARE
        prompts = sum([slot.prompt for slot in slots])
        share = min(1, sum(doubts.values()) / prompts) if prompts else 0
        for slot in slots:
            slot.doubtful = slot.prompt * share
        for doubt, tokens in doubts.items():
            self.doubts[doubt] += tokens

    def _overhead_spread(self, calls: float) -> float:
        return calls * ((self._overhead or 0) * _OVERHEAD_SPREAD + 20)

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
            expected.spread += _spread(scale, stored, wide)
        return expected

    def _share(
        self, residual: float, calls: float, stored: float, spread: float
    ) -> tuple[float, float]:
        """How much of a residual goes to the overhead, and how much to the conversation."""
        usual = self._overhead or 0
        overhead_spread = self._overhead_spread(calls)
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
        room = min(usual + 5000, max(5000, _LARGE_OVERHEAD - usual))
        if self._is_guess:  # it is as large as is plausible already
            room = 0 if residual > 0 and usual >= _LARGE_OVERHEAD else room
        return min(residual - to_stored, calls * room), to_stored


def _spread(scale: Scale, tokens: float, wide: float) -> float:
    """How far off our count of a conversation may be."""
    if scale.fitted:
        return tokens * (_KNOWN_SPREAD if scale.known else _SCALE_SPREAD)
    return tokens * _GUESSED_SPREAD + wide * _GUESSED_WIDE_SPREAD


def _place_unexplained(slots: Sequence[Slot], tokens: float) -> None:
    """What is missing belongs to the calls that left no row, if there are any."""
    if tokens > 0.5:
        takers = [slot for slot in slots if not slot.stored] or slots
        calls = sum(slot.count for slot in takers)
        for slot in takers:
            slot.unexplained = tokens * (slot.count / calls if calls else 1 / len(takers))
