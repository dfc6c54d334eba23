"""What like sessions say about the two unknowns: a model's tokenizer, and the tool schemas' size.

Both fits are local, so a new turn moves those of few other sessions: a model's scale comes from
its earliest sessions, and a session's overhead from its nearest neighbours in time.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from ..hermes.records import Bill, MeteredCall, Session
from . import categories
from .scale import Pair, Scale, clamp, regress_scale
from .slots import Slot, slots_of
from .transcript import Transcript

SCALE_SAMPLES = 100  # of cron runs, and as many of other sessions
# Below this much conversation a call, an error in the scale hardly moves the overhead.
ANCHOR_SIZE = 12_000
_NEIGHBOURS = 5
_LEAST_OUTPUT, _LEAST_GROWTH = 20, 2000
_OVERHEAD_DOUBT = 400  # tokens by which the overheads of like sessions differ


class Sample(Struct, array_like=True, gc=False):
    """What one session contributes to the fits."""

    model: str
    pool: str = ""
    # A prompt, overhead included, beside our count of its system prompt and conversation.
    prompt: Pair | None = None
    system: int = 0
    output: Pair | None = None
    growth: Pair | None = None  # from its first logged call to its largest

    @property
    def is_anchor(self) -> bool:
        """Whether its prompt is mostly overhead."""
        return self.prompt is not None and self.prompt.tokens - self.system <= ANCHOR_SIZE


class Calibration(Struct, array_like=True, frozen=True, gc=False):
    """A session's calibration. Sizes are per call and in our tokens; None where nothing tells."""

    overhead: int | None = None
    system: int = 0  # stands in for a system prompt that was not stored
    scales: tuple[tuple[str, Scale], ...] = ()


def pool_of(profile: str, session: Session) -> str:
    """Sessions of one pool are offered the same tools."""
    return f"{profile} {session.source} {session.job} {session.lineage == 'delegate'}"


def sample_of(
    session: Session, transcript: Transcript, logged: Sequence[MeteredCall], pool: str
) -> tuple[Sample, list[str]]:
    """The session's sample, and the models whose scales it needs."""
    # Without a log or a second model, one slot stands for all.
    if logged or transcript.switches or len(session.main) > 1:
        slots = slots_of(session, transcript, logged)
    else:
        slots = [Slot(None, model=session.main[0].model)]
    models = sorted({slot.model for slot in slots})
    sample = Sample(slots[0].model, pool)
    if len(models) == 1 and _is_whole(session, transcript):
        bill = session.main[0]
        sample.prompt = _prompt_pair(bill, transcript, slots[0])
        sample.system = transcript.system_size[0]
        sample.output, sample.growth = _output_pair(bill, transcript), _growth_pair(slots)
    return sample, models


def _is_whole(session: Session, transcript: Transcript) -> bool:
    """Whether the transcript holds all that was billed, and nothing else."""
    bill = session.main[0]
    if len(session.main) > 1 or session.inherits_messages or transcript.has_holes:
        return False
    return bill.calls == len(transcript.calls) > 0 and bill.prompt > 0


def _prompt_pair(bill: Bill, transcript: Transcript, first: Slot) -> Pair | None:
    """The first call's prompt where the log has it, and else the mean one."""
    system, system_wide = transcript.system_size
    if not system:
        return None
    if first.metered:
        return Pair(float(first.metered.prompt), system + first.size, system_wide + first.wide)
    size, wide = _mean_context(transcript)
    return Pair(bill.prompt / bill.calls, system + size, system_wide + wide)


def _output_pair(bill: Bill, transcript: Transcript) -> Pair | None:
    written = sum([call.tokens for call in transcript.calls])
    hides_reasoning = not bill.reasoning and categories.THOUGHTS in transcript.labels
    if written < _LEAST_OUTPUT or hides_reasoning:
        return None
    wide = sum([call.wide for call in transcript.calls])
    return Pair(bill.output - bill.reasoning, written, wide)


def _growth_pair(slots: Sequence[Slot]) -> Pair | None:
    first, last = slots[0], max(slots, key=lambda slot: slot.size)
    if not (first.metered and last.metered) or last.size - first.size < _LEAST_GROWTH:
        return None
    grown = last.metered.prompt - first.metered.prompt
    return Pair(grown, last.size - first.size, max(0, last.wide - first.wide))


def _mean_context(transcript: Transcript) -> tuple[float, float]:
    """The tokens of conversation in a call, and the wide ones among them."""
    calls, tokens, wide = len(transcript.calls), 0, 0
    for item in transcript.items:
        times = min(item.leave, calls) - item.enter
        if times > 0:
            tokens += item.tokens * times
            wide += item.wide * times
    return tokens / calls, wide / calls


def fit_scale(samples: Sequence[Sample]) -> Scale:
    """From one model's samples, in order of time within each pool."""
    growths = [(sample.growth, 0.0) for sample in samples if sample.growth]
    pools: dict[str, list[Pair]] = {}
    for sample in samples:
        if sample.prompt:
            pools.setdefault(sample.pool, []).append(sample.prompt)
    for prompts in pools.values():
        growths += ((pair, _OVERHEAD_DOUBT) for pair in _differences(prompts))
    return regress_scale([sample.output for sample in samples if sample.output], growths)


def _differences(prompts: list[Pair]) -> Iterator[Pair]:
    """Like sessions have the same overhead, so a long one less a short one is conversation."""
    limit = min(prompt.tokens for prompt in prompts) + _LEAST_GROWTH
    short = [at for at, prompt in enumerate(prompts) if prompt.tokens <= limit]
    for at, prompt in enumerate(prompts):
        if prompt.tokens >= limit + _LEAST_GROWTH:
            start = max(0, min(bisect_left(short, at) - 1, len(short) - 3))
            near = sorted(
                (prompts[n] for n in short[start : start + 3]), key=lambda p: p.billed - p.tokens
            )
            base = near[len(near) // 2]
            yield Pair(
                prompt.billed - base.billed,
                prompt.tokens - base.tokens,
                max(0, prompt.wide - base.wide),
            )


class Pool:
    """The anchors of one pool, as (start time, sample) in order of time."""

    def __init__(
        self, samples: Iterable[tuple[float, Sample]], scales: Mapping[str, Scale]
    ) -> None:
        self._scales = scales
        self._times: dict[str | None, list[float]] = {}
        self._samples: dict[str | None, list[Sample]] = {}
        self._calibrations: dict[tuple[int, tuple[str, ...], str | None], Calibration] = {}
        for at, sample in samples:
            for key in (sample.model, None) if sample.is_anchor else ():
                self._times.setdefault(key, []).append(at)
                self._samples.setdefault(key, []).append(sample)

    def calibration(self, at: float, model: str, models: tuple[str, ...]) -> Calibration:
        key = model if model in self._times else None
        times = self._times.get(key, [])
        start = int(clamp(bisect_left(times, at) - 2, 0, max(0, len(times) - _NEIGHBOURS)))
        if (start, models, key) not in self._calibrations:
            near = self._samples.get(key, [])[start : start + _NEIGHBOURS]
            scales = tuple((name, self._scales.get(name, Scale())) for name in models)
            self._calibrations[start, models, key] = Calibration(*self._overhead(near), scales)
        return self._calibrations[start, models, key]

    def _overhead(self, samples: list[Sample]) -> tuple[int | None, int]:
        """The median, in which the smaller prompts weigh more."""
        votes = []
        for sample in samples:
            if prompt := sample.prompt:
                scale = self._scales.get(sample.model, Scale())
                overhead = (prompt.billed - scale.of(prompt.tokens, prompt.wide)) / scale.plain
                votes.append((max(0, round(overhead)), sample.system, 1 / prompt.tokens))
        half = sum(weight for _, _, weight in votes) / 2
        for overhead, system, weight in sorted(votes):
            if (half := half - weight) <= 0:
                return overhead, system
        return None, 0
