"""Background reviews that `state.db` lacks: measured from the log, else estimated from nudges."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple
from zlib import crc32

from msgspec import Struct

from ..clock import HOUR
from ..hermes.records import REVIEW_TASK, Bill, Session
from ..hermes.tool_calls import SKILL_MANAGE
from .habits import Habit, Habits, ReviewKind, Sighting
from .replay import Replay
from .slots import Slot, log_offset
from .transcript import Transcript

# The size of Hermes's request for a review, and the least that a model answers.
MEMORY_REQUEST, SKILL_REQUEST, LEAST_ANSWER = 150, 1300, 10
_LOG_SLACK = 120  # seconds before its first line, within which the log would have seen a review
_LONGEST_REVIEW = HOUR / 4


class Nudges(NamedTuple):
    """User turns and model calls: the intervals between reviews, or the counters toward them."""

    memory: int = 0
    skills: int = 0


class Review(Struct, gc=False):
    """One measured call of a review, or all the calls of an estimated one."""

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
    remembers = transcript.has_memory and not _is_unattended(session)
    every_turns = intervals.memory if remembers else 0
    every_calls = intervals.skills if transcript.has_skills else 0
    step, last = _lost_calls(session, transcript)
    turns, turn, memory_due, due = counters.memory, 0, False, []
    calls: float = counters.skills
    for index, call in enumerate(transcript.calls):
        if call.turn != turn:
            turns, turn = turns + call.turn - turn, call.turn
            if memory_due := 0 < every_turns <= turns:
                turns = 0
        if tools := call.tools:
            calls = 0 if SKILL_MANAGE in tools else calls + step
            if "memory" in tools:
                turns = 0
            continue
        calls += step
        if index + 1 == len(transcript.calls) or transcript.calls[index + 1].turn != turn:
            if skills_due := 0 < every_calls <= calls:
                calls = min(calls % every_calls, calls - calls / step)  # 0, but for lost turns
            if memory_due or skills_due:
                due.append((index, skills_due))
    return due, Nudges(turns + (last > 0), round(calls) + last)


def _lost_calls(session: Session, transcript: Transcript) -> tuple[float, int]:
    """How many billed calls each stored one stands for, and how many more followed the last.

    A kill or a compression takes a session's last rows. Other losses can lie anywhere.
    """
    stored = len(transcript.calls)
    lost = max(0, sum(bill.calls for bill in session.main) - stored)
    lost_its_end = (session.maybe_killed or session.compressed) and not transcript.has_holes
    if lost_its_end or not stored:
        return 1, lost
    return 1 + lost / stored, 0


class Reviews:
    """A session's reviews. Each is taken from the usage table, else the log, else estimated."""

    def __init__(
        self,
        replay: Replay,
        due: list[tuple[int, bool]],
        intervals: Nudges,
        recorded_since: float | None,
    ) -> None:
        """`recorded_since` is when the first review that this Hermes recorded had ended."""
        self._replay, self._due, self._intervals = replay, due, intervals
        self._stored = [bill for bill in replay.session.side if bill.task == REVIEW_TASK]
        ends = [bill.first_seen or 0 for bill in self._stored]
        if recorded_since is not None:
            ends.append(recorded_since)
        self._table_began = min(ends, default=math.inf) - _LONGEST_REVIEW
        self._log_began = math.inf
        if replay.logged:
            first = replay.logged[0].wall_time
            self._log_began = first + log_offset(replay.slots, first) - _LOG_SLACK
        self._measured = [
            review
            for review in _measured_reviews(replay)
            if not self._stored or (review.at or 0) < self._table_began - _LONGEST_REVIEW
        ]

    def unrecorded(self, habits: Habits) -> list[Review]:
        replay, reviews = self._replay, list(self._measured)
        due = [(after, of_skills, 1) for after, of_skills in self._due]
        if not replay.transcript.calls:
            due.append((0, True, _due_by_counters(replay, self._intervals.skills)))
        for after, of_skills, times in due:
            if times and not self._is_in_table(after) and not self._is_in_log(after):
                habit = habits.get(_kind(replay.session, of_skills), Habit())
                habit = habit._replace(calls=habit.calls * times)
                reviews.append(estimate_review(replay, after, of_skills, habit))
        return [review for review in reviews if review.bill.tokens]

    def sightings(self) -> list[Sighting]:
        """What became of the reviews that were due in sight of the log or the usage table.

        A review on another model is sent a digest, and says nothing about those on the main one.
        """
        replay = self._replay
        if not (self._due or self._measured or self._stored) or not replay.transcript.calls:
            return []
        bills = self._stored + [review.bill for review in self._measured]
        if not {bill.model for bill in bills} <= {leg.bill.model for leg in replay.legs}:
            return []
        return [*self._sighted_in_log(), *self._sighted_in_table()]

    def _is_in_table(self, after: int) -> bool:
        return (self._replay.slots[after].at or 0) >= self._table_began

    def _is_in_log(self, after: int) -> bool:
        slot = self._replay.slots[after]
        return bool(slot.metered) or (slot.at or 0) >= self._log_began

    def _sighted_in_log(self) -> Iterator[Sighting]:
        replay = self._replay
        if all(call.review for call in replay.logged):  # it cannot tell which did not run
            return
        due = {k: of_skills for k, of_skills in self._due if self._is_in_log(k)}
        ran: dict[int, list[Bill]] = {after: [] for after in due}
        starts = list(due)
        for review in self._measured:
            # The user may have gone on meanwhile, so a call can follow a later slot than its own.
            before = bisect_right(starts, review.after)
            start = starts[before - 1] if before else review.after
            is_late = (review.at or 0) - (replay.slots[start].at or 0) > _LONGEST_REVIEW
            ran.setdefault(review.after if is_late else start, []).append(review.bill)
        for after, bills in ran.items():
            if not self._is_in_table(after):
                of_skills = due[after] if after in due else _asks_for_skills(replay, after, bills)
                yield _sighting(replay, after, of_skills, after in due, bills)

    def _sighted_in_table(self) -> Iterator[Sighting]:
        """It sums a session's reviews, so each that was due takes an equal share."""
        replay = self._replay
        if _is_unattended(replay.session):  # the versions that record reviews skip these
            return
        due = [(k, of_skills) for k, of_skills in self._due if self._is_in_table(k)]
        for after, of_skills in due:
            yield _sighting(replay, after, of_skills, True, self._stored, 1 / len(due))
        if self._stored and not due:
            yield _sighting(replay, len(replay.transcript.calls) - 1, True, False, self._stored)


def _is_unattended(session: Session) -> bool:
    return bool(session.job) or session.lineage == "delegate"


def _kind(session: Session, of_skills: bool) -> ReviewKind:
    if _is_unattended(session):
        return "unattended"
    return "skills" if of_skills else "memory"


def _due_by_counters(replay: Replay, interval: int) -> int:
    """The skill reviews of a session without messages, if its turns were all of one length."""
    session = replay.session
    calls = sum(bill.calls for bill in session.main)
    # Older versions store a turn, and count its tools, only once it has ended in this session.
    unfinished = session.compressed or (session.maybe_killed and not session.tool_calls)
    if unfinished or not (replay.transcript.has_skills and 0 < interval <= calls):
        return 0
    turns = max(1, calls - session.tool_calls)
    return turns // math.ceil(interval * turns / calls)


def _asks_for_skills(replay: Replay, after: int, bills: list[Bill]) -> bool:
    """The request for a review of skills is much the longer one."""
    middle = (_first_prompt(replay, after, False) + _first_prompt(replay, after, True)) / 2
    return bills[0].prompt > middle


def _sighting(
    replay: Replay, after: int, of_skills: bool, was_due: bool, bills: list[Bill], share: float = 1
) -> Sighting:
    slot = replay.slots[after]
    calls, prompt = sum(bill.calls or 1 for bill in bills), sum(bill.prompt for bill in bills)
    return Sighting(
        _kind(replay.session, of_skills),
        slot.at or 0,
        was_due,
        calls=share * calls,
        added=share * (prompt - calls * _first_prompt(replay, after, of_skills)),
        output=share * sum(bill.output for bill in bills),
        cacheable=share * prompt if replay.legs[slot.leg].bill.cache_read else 0,
        cache_read=share * sum(bill.cache_read for bill in bills),
    )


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


def estimate_review(replay: Replay, after: int, of_skills: bool, habit: Habit) -> Review:
    """Each call sends the whole context, and thinks as long as the session's calls did."""
    slot = replay.slots[after]
    main, context = replay.legs[slot.leg].bill, slot.prompt / (slot.count or 1)
    if not context:
        return Review(after, slot.at, _bill(replay, slot, 0, 0, 0), measured=False)
    first = _first_prompt(replay, after, of_skills)
    prompt = habit.calls * (first + habit.added)
    if not main.cache_read:
        read = 0.0
    elif habit.cached is None:
        read = habit.calls * context
    else:
        read = habit.cached * prompt
    thought = main.reasoning / main.calls if main.calls else 0
    answer = habit.output or LEAST_ANSWER + thought
    bill = _bill(replay, slot, round(prompt), round(read), round(habit.calls * answer))
    bill.reasoning = min(bill.output, round(habit.calls * thought))
    # Rounded up or down by a fixed lot, so that the calls of many reviews come to their mean.
    lot = crc32(ascii((replay.session.id, after)).encode()) / 2**32
    bill.calls = int(habit.calls + lot)
    return Review(after, slot.at, bill, measured=False)


def _first_prompt(replay: Replay, after: int, of_skills: bool) -> float:
    """The prompt of the call that a review follows, its answer, and Hermes's request."""
    slot, calls = replay.slots[after], replay.transcript.calls
    answer = calls[after].tokens if after < len(calls) else 0
    request = SKILL_REQUEST if of_skills else MEMORY_REQUEST
    return slot.prompt / (slot.count or 1) + answer + request * replay.scale.plain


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
