"""The recorder's calls as evidence: in place of the log's, and beside the store's bills."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from ..clock import BUCKET
from ..hermes.recordings import Recording, recordings_of
from ..hermes.records import MAIN_TASK, REVIEW_TASK, Bill, MeteredCall, Session
from ..model import counters_of
from ..shares import apportion
from . import categories
from .overhead import ToolSet


def metered_calls(
    session: Session, logged: Sequence[MeteredCall], tool_sets: Mapping[str, ToolSet]
) -> Sequence[MeteredCall]:
    """The calls of the main loop and of reviews that the recorder or the log saw, each once."""
    if not session.recorded:
        return logged
    calls: list[MeteredCall] = []
    averaged: list[MeteredCall] = []
    for recording in recordings_of(session):
        # While there is a transcript, it says more about a day's calls than their sum does.
        wanted = session.is_pruned or not recording.rolled_up
        if recording.task == REVIEW_TASK or (recording.task == MAIN_TASK and wanted):
            found = _calls(session.id, recording, tool_sets.get(recording.schemas))
            (averaged if recording.rolled_up else calls).extend(found)
    others = [] if session.is_pruned else _only_logged(logged, calls)
    # A rolled-up review matches no line, so the fuller account of the two stands.
    if len(averaged) > sum(call.review for call in others):
        others = averaged + [call for call in others if not call.review]
    return sorted(calls + others, key=lambda call: call.wall_time)


def unstored_side_calls(session: Session) -> Iterator[Bill]:
    """The auxiliary calls past as many as the store has counted for their task."""
    stored = Counter[str]()
    for bill in session.side:
        stored[bill.task] += bill.calls or 1
    for recording in recordings_of(session):
        if recording.task not in (MAIN_TASK, REVIEW_TASK):
            for bill in _each_call(recording.bill):
                stored[bill.task] -= 1
                if stored[bill.task] < 0:
                    yield bill


def _calls(session: str, recording: Recording, tools: ToolSet | None) -> Iterator[MeteredCall]:
    parts = recording.parts
    if (count := recording.calls) > 1:
        parts = [(a, b, c, chars // count, -(-tokens // count)) for a, b, c, chars, tokens in parts]
    if parts and tools:
        built_in = (*categories.BUILT_IN, 0, sum(tokens for _, tokens in tools.built_in))
        servers = [(categories.MCP_SCHEMAS, name, "", 0, tokens) for name, tokens in tools.servers]
        parts = [built_in, *servers, *parts]
    for bill in _each_call(recording.bill):
        counts = bill.prompt, bill.cache_read, bill.cache_write, bill.output
        yield MeteredCall(session, recording.at, bill.model, *counts, bill.task != MAIN_TASK, parts)


def _each_call(bill: Bill) -> Iterator[Bill]:
    if bill.calls == 1:
        yield bill
        return
    columns = [apportion(count, [1] * bill.calls) for count in counters_of(bill)]
    for counts in zip(*columns, strict=True):
        one = bill.with_counts(counts)
        one.reasoning = min(one.reasoning, one.output)
        yield one


def _only_logged(logged: Sequence[MeteredCall], recorded: list[MeteredCall]) -> list[MeteredCall]:
    """The log's other calls, on the recorder's clock: the log's is that of an unknown zone."""
    waiting: dict[tuple[int, int, int], deque[MeteredCall]] = defaultdict(deque)
    for call in recorded:
        waiting[call.prompt, call.cache_read, call.output].append(call)
    others, zone = [], 0.0
    for call in logged:
        if twins := waiting.get((call.prompt, call.cache_read, call.output)):
            zone = round((call.wall_time - twins.popleft().wall_time) / BUCKET) * BUCKET
        else:
            others.append(call)
    return [replace(call, wall_time=call.wall_time - zone) for call in others]
