"""Counters that no provider can have billed. They still count, since the totals are Hermes's."""

from collections.abc import Iterator

from ..display import count
from ..hermes.records import Bill, Session
from .price_lists import list_window
from .transcript import Transcript

# Hermes refuses a model with a smaller window, so below this no list needs to be opened.
_SMALLEST_WINDOW = 64_000
_LARGEST_WINDOW = 2_100_000  # of a model that no list knows
_LONGEST_ANSWER = 400_000
_SHORTEST_PROMPT, _REAL_ANSWER = 20, 100
_LIKELY_SCHEMAS = 50_000
_WRONG = "cannot be right, but are counted as stored"


def impossible_counters(session: Session, transcript: Transcript) -> Iterator[str]:
    for bill in session.main:
        # Old stores count no calls, and the store's count misses those from before an upgrade.
        answers = len(transcript.calls) if len(session.main) == 1 else 0
        if fault := _fault(bill, max(bill.calls, answers), transcript):
            yield f"its counters {_WRONG}: {fault}"
        elif bill.output >= _REAL_ANSWER and bill.prompt < _SHORTEST_PROMPT * max(1, bill.calls):
            yield (
                f"its counters {_WRONG}: {count(bill.output)}"
                f" tokens of output answer prompts of {bill.prompt:,} tokens in all"
            )
    for bill in session.side:
        if fault := _fault(bill, bill.calls, transcript):
            yield f"its counters for {bill.task} {_WRONG}: {fault}"


def _fault(bill: Bill, calls: int, transcript: Transcript) -> str | None:
    if not calls:
        return None
    prompt, output = bill.prompt // calls, bill.output // calls
    # A list may give a smaller window than the route has. A conversation that long proves it.
    if prompt > _SMALLEST_WINDOW and prompt > 2 * _size(transcript) + _LIKELY_SCHEMAS:
        window = list_window(bill.model, bill.provider)
        if prompt > max(window or _LARGEST_WINDOW, _SMALLEST_WINDOW):
            holder = f"the {count(window)} that {bill.model}" if window else "any model"
            return f"{count(prompt)} prompt tokens a call are more than {holder} holds"
    if output > _LONGEST_ANSWER:
        return f"{count(output)} tokens of output a call are more than any model writes"
    return None


def _size(transcript: Transcript) -> int:
    """The most that any one call can have carried of what is stored."""
    return sum([item.tokens for item in (*transcript.fixed, *transcript.items)])
