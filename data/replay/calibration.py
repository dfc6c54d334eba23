"""What like sessions say about the two unknowns: a model's tokenizer, and the tool schemas' size.

Both fits are local, so a new turn moves those of few other sessions: a model's scale comes from
its earliest sessions, and a session's overhead from its nearest neighbours in time.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from ..clock import DAY
from ..hermes.records import Bill, MeteredCall, Session
from . import resending
from .resending import Resent
from .scale import Pair, Scale, clamp, counts_as_we_do, regress_scale
from .slots import Slot, slots_of
from .transcript import Transcript

SCALE_SAMPLES = 100  # of cron runs, and as many of other sessions
# Below this much conversation a call, an error in the scale hardly moves the overhead.
ANCHOR_SIZE = 12_000
_KNOWN_ANCHOR_SIZE = 40_000  # the same where the scale is known
_NEIGHBOURS = 5
_LEAST_OUTPUT, _LEAST_GROWTH = 20, 2000
_OVERHEAD_DOUBT = 400  # tokens by which the overheads of like sessions differ
_DAILY_DOUBT, _MOST_DOUBT = 500, 10_000  # more for each day in which tools may have been added
_OUTPUT_SLACK = 1.5  # billed output over stored answers, from which rows must be missing


class Sample(Struct, array_like=True, gc=False):
    """What one session contributes to the fits."""

    model: str
    pool: str = ""
    # A prompt, overhead included, beside our count of its system prompt and conversation.
    prompt: Pair | None = None
    system: int = 0
    output: Pair | None = None
    growth: Pair | None = None  # from its first logged call to its largest
    at: float = 0
    known: bool = False  # it was counted with the model's own tokenizer

    @property
    def is_anchor(self) -> bool:
        """Whether its prompt tells the size of the overhead, whatever else is unknown."""
        if self.prompt is None:
            return False
        most = _KNOWN_ANCHOR_SIZE if self.known and not self.prompt.thoughts else ANCHOR_SIZE
        return self.prompt.under(Resent.ALL).tokens - self.system <= most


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
    sample = Sample(slots[0].model, pool, at=session.started_at or 0)
    sample.known = transcript.exact and counts_as_we_do(sample.model)
    if len(models) == 1 and is_whole(session, transcript):
        bill = session.main[0]
        sample.prompt = _prompt_pair(bill, transcript, slots[0])
        sample.system = transcript.system_size[0]
        sample.output, sample.growth = (
            _output_pair(bill, transcript),
            _growth_pair(transcript, slots),
        )
    return sample, models


def is_whole(session: Session, transcript: Transcript) -> bool:
    """Whether the transcript holds all that was billed, and nothing else."""
    bill = session.main[0]
    if len(session.main) > 1 or session.inherits_messages or lacks_rows(session, transcript):
        return False
    return bill.calls in (0, len(transcript.calls)) and bool(transcript.calls) and bill.prompt > 0


def lacks_rows(session: Session, transcript: Transcript) -> bool:
    """Old stores have no count of calls. There, output that no answer explains tells as much."""
    if transcript.has_holes or any(bill.calls for bill in session.main):
        return transcript.has_holes
    billed = sum(bill.output - bill.reasoning for bill in session.main)
    stored = sum([call.tokens for call in transcript.calls])
    stored += sum([item.tokens for item in resending.thoughts_in(transcript)])
    return billed > _OUTPUT_SLACK * stored + _LEAST_OUTPUT


def mean_prompt(bill: Bill, transcript: Transcript) -> Pair:
    """Of a whole transcript."""
    calls = len(transcript.calls)
    return _prompt_of(bill.prompt / calls, transcript, 0, calls)


def _prompt_pair(bill: Bill, transcript: Transcript, first: Slot) -> Pair | None:
    """The first call's prompt where the log has it, and else the mean one."""
    if not transcript.fixed:
        return None
    if first.metered:
        return _prompt_of(first.metered.prompt, transcript, 0, 1)
    return mean_prompt(bill, transcript)


def _prompt_of(billed: float, transcript: Transcript, start: int, stop: int) -> Pair:
    """Beside a billed prompt, our count of the mean one among calls `start` up to `stop`."""
    tokens = wide = 0
    for item in transcript.items:
        enter = item.enter if item.enter > start else start
        leave = item.leave if item.leave < stop else stop
        if (times := leave - enter) > 0:
            tokens += item.tokens * times
            wide += item.wide * times
    by_rule: list[int] = []
    if thoughts := resending.thoughts_in(transcript):
        leaves = (resending.leaves_under(rule, thoughts, transcript) for rule in Resent)
        by_rule = [resending.sent_in(thoughts, each, start, stop) for each in leaves]
        tokens -= by_rule[Resent.ALL]
    calls, (system, system_wide) = stop - start, transcript.system_size
    thought = tuple([sent / calls for sent in by_rule])
    return Pair(float(billed), system + tokens / calls, system_wide + wide / calls, thought)


def _output_pair(bill: Bill, transcript: Transcript) -> Pair | None:
    written = sum([call.tokens for call in transcript.calls])
    if written < _LEAST_OUTPUT or (not bill.reasoning and resending.thoughts_in(transcript)):
        return None
    wide = sum([call.wide for call in transcript.calls])
    return Pair(bill.output - bill.reasoning, written, wide)


def _growth_pair(transcript: Transcript, slots: Sequence[Slot]) -> Pair | None:
    largest = max(range(len(slots)), key=lambda call: slots[call].size)
    first, last = slots[0].metered, slots[largest].metered
    if not (first and last):
        return None
    opening = _prompt_of(first.prompt, transcript, 0, 1)
    growth = _prompt_of(last.prompt, transcript, largest, largest + 1).less(opening)
    return growth if growth.tokens >= _LEAST_GROWTH else None


def fit_scale(samples: Sequence[Sample]) -> Scale:
    """From one model's samples, in order of time within each pool."""
    growths = [(sample.growth, 0.0) for sample in samples if sample.growth]
    pools: dict[str, list[tuple[float, Pair]]] = {}
    for sample in samples:
        if sample.prompt:
            pools.setdefault(sample.pool, []).append((sample.at, sample.prompt))
    for prompts in pools.values():
        growths += _differences(prompts)
    outputs = [sample.output for sample in samples if sample.output]
    return regress_scale(samples[0].model, outputs, growths, any(s.known for s in samples))


def _differences(prompts: list[tuple[float, Pair]]) -> Iterator[tuple[Pair, float]]:
    """Like sessions have the same overhead, so a long one less a short one is conversation.

    That holds while the tools stay the same. Only short sessions on both sides prove that they did.
    """
    limit = min(prompt.tokens for _, prompt in prompts) + _LEAST_GROWTH
    short = [place for place, (_, prompt) in enumerate(prompts) if prompt.tokens <= limit]
    for place, (at, prompt) in enumerate(prompts):
        if prompt.tokens < limit + _LEAST_GROWTH:
            continue
        after = bisect_left(short, place)
        start = max(0, min(after - 1, len(short) - 3))
        near = sorted((prompts[n] for n in short[start : start + 3]), key=_surplus)
        if 0 < after < len(short):
            doubt = abs(_surplus(prompts[short[after]]) - _surplus(prompts[short[after - 1]])) / 2
        else:
            doubt = min(abs(at - then) for then, _ in near) / DAY * _DAILY_DOUBT
        yield prompt.less(near[len(near) // 2][1]), clamp(doubt, _OVERHEAD_DOUBT, _MOST_DOUBT)


def _surplus(dated: tuple[float, Pair]) -> float:
    return dated[1].billed - dated[1].tokens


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
            if sample.prompt:
                scale = self._scales.get(sample.model, Scale())
                prompt = sample.prompt.under(scale.resent[0])
                overhead = (prompt.billed - scale.of(prompt.tokens, prompt.wide)) / scale.plain
                votes.append((max(0, round(overhead)), sample.system, 1 / prompt.tokens))
        half = sum(weight for _, _, weight in votes) / 2
        for overhead, system, weight in sorted(votes):
            if (half := half - weight) <= 0:
                return overhead, system
        return None, 0
