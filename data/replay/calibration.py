"""What like sessions say about the two unknowns: a model's tokenizer, and the tool schemas' size.

Both fits are local, so a new turn moves those of few other sessions: a model's scale comes from
its earliest sessions, and a session's overhead from its nearest neighbours in time.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from statistics import median
from typing import NamedTuple

from msgspec import Struct

from ..hermes.records import MeteredCall, Session
from . import categories
from .slots import slots_of
from .trace import Trace

SCALE_SAMPLES = 200
# Below this much conversation a call, an error in the scale hardly moves the overhead.
ANCHOR_SIZE = 12_000
_NEIGHBOURS = 5
_PLAIN_RANGE, _WIDE_RANGE = (0.7, 1.6), (0.4, 5.0)
_LEAST_OUTPUT, _LEAST_GROWTH = 20, 2000
# Unreported reasoning makes billed output scatter around the counted text by more than this.
_MOST_SCATTER = 0.08


class Scale(NamedTuple):
    """The provider's tokens for one of ours: for ASCII text, and for other scripts."""

    plain: float = 1.0
    wide: float = 1.0
    fitted: bool = False

    def of(self, tokens: float, wide: float) -> float:
        return self.plain * (tokens - wide) + self.wide * wide


class Pair(NamedTuple):
    """A billed count beside our count of the same text."""

    billed: float
    tokens: float
    wide: float


class Anchor(NamedTuple):
    """A prompt that is mostly overhead."""

    prompt: Pair
    system: int
    size: float


class Sample(Struct, array_like=True, gc=False):
    """What one session contributes to the fits."""

    model: str
    anchor: Anchor | None = None
    output: Pair | None = None
    growth: Pair | None = None


class Fit(Struct, array_like=True, frozen=True, gc=False):
    """A session's calibration. Sizes are per call and in our tokens; None where nothing tells."""

    overhead: int | None = None
    system: int = 0  # stands in for a system prompt that was not stored
    scales: tuple[tuple[str, Scale], ...] = ()


def pool_of(session: Session) -> str:
    """Sessions of one pool are offered the same tools."""
    return f"{session.source} {session.job or ''} {'delegate' * (session.lineage == 'delegate')}"


def sample_of(
    session: Session, trace: Trace, logged: Sequence[MeteredCall]
) -> tuple[Sample, list[str]]:
    """The session's sample, and the models whose scales it needs."""
    slots, bill = slots_of(session, trace, logged), session.main[0]
    sample, models = Sample(slots[0].model), sorted({slot.model for slot in slots})
    whole = bill.calls == len(trace.calls) > 0 and bill.prompt > 0 and not trace.has_holes
    if not whole or len(session.main) > 1 or len(models) > 1 or session.inherits_messages:
        return sample, models
    first = slots[0]
    system, system_wide = sum(i.tokens for i in trace.fixed), sum(i.wide for i in trace.fixed)
    if first.metered:
        prompt, size, wide = float(first.metered.prompt), first.size, first.wide
    else:
        prompt = bill.prompt / len(slots)
        size = sum(slot.size for slot in slots) / len(slots)
        wide = sum(slot.wide for slot in slots) / len(slots)
    if system and size <= ANCHOR_SIZE:
        sample.anchor = Anchor(Pair(prompt, system + size, system_wide + wide), system, size)
    written = sum(call.tokens for call in trace.calls)
    if written >= _LEAST_OUTPUT and (bill.reasoning or categories.THOUGHTS not in trace.labels):
        sample.output = Pair(
            bill.output - bill.reasoning, written, sum(c.wide for c in trace.calls)
        )
    last = max(slots, key=lambda slot: slot.size)
    if first.metered and last.metered and last.size - first.size >= _LEAST_GROWTH:
        grown = last.metered.prompt - first.metered.prompt
        sample.growth = Pair(grown, last.size - first.size, max(0, last.wide - first.wide))
    return sample, models


def fit_scale(samples: Sequence[Sample]) -> Scale:
    """From how prompts grew in the log, and from billed output against the stored answers."""
    outputs = [(sample.output, 1.0) for sample in samples if sample.output]
    if outputs:
        scale = _regress(outputs)
        scatter = median(abs(p.billed / scale.of(p.tokens, p.wide) - 1) for p, _ in outputs)
        if scatter > _MOST_SCATTER or scale.plain in _PLAIN_RANGE:
            outputs = []
    rows = outputs + [(sample.growth, 3.0) for sample in samples if sample.growth]
    return _regress(rows) if rows else Scale()


def _regress(rows: Sequence[tuple[Pair, float]]) -> Scale:
    """Least squares on relative errors, reweighted against outliers and pulled toward 1."""
    start = median(pair.billed / pair.tokens for pair, _ in rows)
    scale = Scale(start, start)
    for tolerance in (1.0, 0.3, 0.1, 0.05):
        aa = ww = ay = wy = 0.001
        aw = 0.0
        for pair, weight in rows:
            ratio, wide = pair.billed / pair.tokens, pair.wide / pair.tokens
            miss = (ratio - scale.of(1, wide)) / tolerance
            weight *= min(1, pair.tokens / 500) / (1 + miss * miss)
            aa += weight * (1 - wide) ** 2
            aw += weight * (1 - wide) * wide
            ww += weight * wide**2
            ay += weight * (1 - wide) * ratio
            wy += weight * wide * ratio
        determinant = aa * ww - aw * aw
        scale = Scale(
            round(clamp((ay * ww - wy * aw) / determinant, *_PLAIN_RANGE), 2),
            round(clamp((wy * aa - ay * aw) / determinant, *_WIDE_RANGE), 2),
            fitted=True,
        )
    return scale


def clamp(value: float, least: float, most: float) -> float:
    return least if value < least else most if value > most else value


class Pool:
    """The anchors of one pool, as (start time, sample) in order of time."""

    def __init__(
        self, samples: Iterable[tuple[float, Sample]], scales: Mapping[str, Scale]
    ) -> None:
        self._scales = scales
        self._times: dict[str | None, list[float]] = {}
        self._samples: dict[str | None, list[Sample]] = {}
        self._fits: dict[tuple[int, tuple[str, ...], str | None], Fit] = {}
        for at, sample in samples:
            for key in (sample.model, None) if sample.anchor else ():
                self._times.setdefault(key, []).append(at)
                self._samples.setdefault(key, []).append(sample)

    def fit(self, at: float, model: str, models: tuple[str, ...]) -> Fit:
        key = model if model in self._times else None
        times = self._times.get(key, [])
        start = int(clamp(bisect_left(times, at) - 2, 0, max(0, len(times) - _NEIGHBOURS)))
        if (start, models, key) not in self._fits:
            near = self._samples.get(key, [])[start : start + _NEIGHBOURS]
            scales = tuple((name, self._scales.get(name, Scale())) for name in models)
            self._fits[start, models, key] = Fit(*self._overhead(near), scales)
        return self._fits[start, models, key]

    def _overhead(self, samples: list[Sample]) -> tuple[int | None, int]:
        """The median, in which the smaller conversations weigh more."""
        votes = []
        for sample in samples:
            if anchor := sample.anchor:
                scale, prompt = self._scales.get(sample.model, Scale()), anchor.prompt
                overhead = (prompt.billed - scale.of(prompt.tokens, prompt.wide)) / scale.plain
                votes.append((max(0, round(overhead)), anchor.system, 1 / (anchor.size + 4000)))
        half = sum(weight for _, _, weight in votes) / 2
        for overhead, system, weight in sorted(votes):
            if (half := half - weight) <= 0:
                return overhead, system
        return None, 0
