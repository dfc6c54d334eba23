"""Background reviews that `state.db` lacks: measured from the log, else estimated from nudges."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from ..hermes.records import REVIEW_TASK, Bill, Session
from ..hermes.tool_calls import SKILL_MANAGE
from .replay import Replay
from .slots import Slot, log_offset
from .transcript import Transcript

# The size of Hermes's request for a review, and the least that a model answers.
MEMORY_REQUEST, SKILL_REQUEST, LEAST_ANSWER = 150, 1300, 10
_LOG_SLACK = 120  # seconds before its first line, within which the log would have seen a review


class Nudges(NamedTuple):
    """User turns and model calls: the intervals between reviews, or the counters toward them."""

    memory: int = 0
    skills: int = 0


class Review(Struct, gc=False):
    """One call of a review."""

    after: int  # the slot that it followed
    at: float | None
    bill: Bill
    measured: bool
    recorded: bool = False


def reviews_due(
    session: Session, transcript: Transcript, intervals: Nudges, counters: Nudges
) -> tuple[list[tuple[int, bool]], Nudges]:
    """Each call that ended a turn with a review due, with whether it covered skills.

    Also returns the counters, which a continuation takes over.
    """
    remembers = transcript.has_memory and not session.job and session.lineage != "delegate"
    every_turns = intervals.memory if remembers else 0
    every_calls = intervals.skills if transcript.has_skills else 0
    (turns, calls), turn, memory_due, due = counters, 0, False, []
    for index, call in enumerate(transcript.calls):
        if call.turn != turn:
            turns, turn = turns + call.turn - turn, call.turn
            if memory_due := 0 < every_turns <= turns:
                turns = 0
        if tools := call.tools:
            calls = 0 if SKILL_MANAGE in tools else calls + 1
            if "memory" in tools:
                turns = 0
            continue
        calls += 1
        if index + 1 == len(transcript.calls) or transcript.calls[index + 1].turn != turn:
            if skills_due := 0 < every_calls <= calls:
                calls = 0
            if memory_due or skills_due:
                due.append((index, skills_due))
    lost = max(0, sum(bill.calls for bill in session.main) - len(transcript.calls))
    return due, Nudges(turns + (lost > 0), calls + lost)


def unrecorded_reviews(replay: Replay, due: list[tuple[int, bool]]) -> list[Review]:
    """A session whose reviews are in the usage table has none. The log settles the turns it saw."""
    if not (due or replay.logged) or any(b.task == REVIEW_TASK for b in replay.session.side):
        return []
    reviews = list(_measured_reviews(replay))
    log_began = math.inf
    if replay.logged:
        first = replay.logged[0].wall_time
        log_began = first + log_offset(replay.slots, first)
    for after, of_skills in due:
        slot = replay.slots[after]
        if not slot.metered and (slot.at or 0) < log_began - _LOG_SLACK:
            reviews.append(estimate_review(replay, after, of_skills))
    return [review for review in reviews if review.bill.tokens]


def _measured_reviews(replay: Replay) -> Iterator[Review]:
    calls, slots = [call for call in replay.logged if call.review], replay.slots
    if not calls:
        return
    offset, times = log_offset(slots, calls[0].wall_time), [slot.at or 0 for slot in slots]
    for call in calls:
        at = call.wall_time + offset
        after = max(0, bisect_right(times, at) - 1)
        bill = _bill(replay, slots[after], call.prompt, call.cache_read, call.output)
        if call.model != bill.model:
            bill.model, bill.provider, bill.included = call.model, "", False
        if call.cache_write is not None:
            bill.input = call.prompt - call.cache_read - call.cache_write
            bill.cache_write = call.cache_write
        yield Review(after, at, bill, measured=True, recorded=call.parts is not None)


def estimate_review(replay: Replay, after: int, of_skills: bool) -> Review:
    """One call with the whole context, cached as far as the session's calls were."""
    slot = replay.slots[after]
    context = slot.prompt / (slot.count or 1)
    request = (SKILL_REQUEST if of_skills else MEMORY_REQUEST) * replay.scale.plain
    prompt = round(context + replay.transcript.calls[after].tokens + request) if context else 0
    cached = round(context) if replay.legs[slot.leg].bill.cache_read else 0
    return Review(
        after, slot.at, _bill(replay, slot, prompt, cached, LEAST_ANSWER if prompt else 0), False
    )


def _bill(replay: Replay, slot: Slot, prompt: int, read: int, output: int) -> Bill:
    main = replay.legs[slot.leg].bill
    written = (prompt - read) * main.cache_write // ((main.input + main.cache_write) or 1)
    return Bill(
        main.model,
        main.provider,
        REVIEW_TASK,
        included=main.included,
        calls=1,
        input=prompt - read - written,
        cache_read=read,
        cache_write=written,
        output=output,
    )
