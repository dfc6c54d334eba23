"""The background reviews of a conversation: those that ran, and those that would."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..hermes.records import REVIEW_TASK, Bill
from ..replay.reviews import LEAST_ANSWER, MEMORY_REQUEST, SKILL_REQUEST, Nudges, reviews_due
from .conversation import Conversation, Said, Step
from .offers import Offer
from .policies import ReviewPolicy

_VERBATIM = 24  # the last messages, which a review on another model gets whole
_DIGEST_CHARS = {"user": 300, "assistant": 200, "tool": 0}


class Fork(NamedTuple):
    """One review. The token figures are means over its calls."""

    calls: float
    beyond: float  # what it sends beside the prompt of the call that it follows
    output: float
    cached: float | None  # the share of its prompts, where a bill tells
    of_skills: bool = True


def nudges_of(reviews: ReviewPolicy, withheld: Offer) -> Nudges:
    """Each kind of review needs its tool."""
    if not reviews.enabled:
        return Nudges()
    return Nudges(
        0 if "memory" in withheld.tools else reviews.memory_interval,
        0 if "skill_manage" in withheld.tools else reviews.skill_interval,
    )


def due_after(conversation: Conversation, nudges: Nudges) -> dict[int, bool]:
    """The steps that a review follows, and whether it covers skills."""
    due, _ = reviews_due(
        conversation.session, conversation.transcript, nudges, conversation.counters
    )
    return dict(due)


def real_forks(conversation: Conversation, due: dict[int, bool]) -> dict[int, Fork]:
    forks, steps = {}, conversation.steps
    ends = [*conversation.starts[1:], len(steps)]
    for part, start, end, shift in zip(
        conversation.parts, conversation.starts, ends, conversation.shifts, strict=True
    ):
        bills: dict[int, list[Bill]] = {}
        for review in part.reviews:
            # The log places a review among the calls, and an estimate among the stored answers.
            after = start + review.after - (0 if review.measured else shift)
            bills.setdefault(after, []).append(review.bill)
        groups = [([at], found) for at, found in bills.items()]
        # The usage table sums a session's reviews, so each due one takes an equal share.
        if recorded := [bill for bill in part.replay.session.side if bill.task == REVIEW_TASK]:
            places = [at for at in range(start, end) if at in due and at not in bills]
            groups.append((places or [end - 1], recorded))
        for places, found in groups:
            fork = _shared_out(found, [steps[at] for at in places])
            for at in places:
                forks[at] = fork._replace(of_skills=due.get(at, True))
    return forks


def _shared_out(bills: Sequence[Bill], followed: Sequence[Step]) -> Fork:
    """The part of these bills that falls to a review after one of these steps."""
    calls, prompt = sum(bill.calls for bill in bills) or 1, sum(bill.prompt for bill in bills)
    context = sum(step.slot.prompt / (step.slot.count or 1) for step in followed)
    beyond = prompt / calls - context / len(followed)
    output = sum(bill.output for bill in bills) / calls
    cached = sum(bill.cache_read for bill in bills) / (prompt or 1)
    return Fork(calls / len(followed), beyond, output, cached)


def usual_fork(known: Iterable[tuple[dict[int, bool], dict[int, Fork]]]) -> Fork:
    """What a due review came to on average. Restarts reset the counters, so some never ran."""
    due = calls = output = 0.0
    for expected, forks in known:
        due += len(expected)
        ran = [forks[at] for at in expected if at in forks]
        calls += sum(fork.calls for fork in ran)
        output += sum(fork.calls * fork.output for fork in ran)
    return Fork(calls / due if due else 1, 0, output / calls if calls else LEAST_ANSWER, None)


def moved_forks(
    conversation: Conversation,
    real: dict[int, Fork],
    was_due: dict[int, bool],
    nudges: Nudges,
    usual: Fork,
) -> dict[int, Fork]:
    """A review that stays where it was keeps its bill, but for its request.

    Those that the counters do not explain, as after a restart, thin out or thicken with the rest.
    """
    forks, scale, due = {}, conversation.first.scale.plain, due_after(conversation, nudges)
    pace = 1.0 if any(nudges) else 0.0
    if was_due:
        pace = len(due) / len(was_due)
    for at in real.keys() - was_due:
        forks[at] = real[at]._replace(calls=real[at].calls * pace)
    for at, of_skills in due.items():
        if at in was_due and (fork := real.get(at)):
            more = (_request(of_skills) - _request(fork.of_skills)) * scale
            forks[at] = fork._replace(beyond=fork.beyond + more)
        elif at in forks:
            forks[at] = forks[at]._replace(calls=forks[at].calls + usual.calls)
        elif at not in was_due:
            slot = conversation.steps[at].slot
            answer = slot.output / (slot.count or 1)
            forks[at] = usual._replace(beyond=answer + _request(of_skills) * scale)
    return forks


def digest_tokens(context: Sequence[Said]) -> float:
    """What a review on another model is sent: the openings of old messages, and the last whole."""
    start = max(0, len(context) - _VERBATIM)
    while start and context[start].role == "tool":
        start -= 1
    openings = [
        s.tokens * min(1, _DIGEST_CHARS.get(s.role, 0) / (s.chars or 1)) for s in context[:start]
    ]
    return sum(openings) + sum([said.tokens for said in context[start:]])


def _request(of_skills: bool) -> int:
    return SKILL_REQUEST if of_skills else MEMORY_REQUEST
