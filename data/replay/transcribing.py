"""From a session's messages to its transcript."""

from bisect import bisect_right
from collections.abc import Iterable

from ..hermes import prompt
from ..hermes.records import Message, Session
from . import categories
from .context import borrow_opening, lay_out, mark_copies, mark_inherited
from .counting import Counting
from .sizing import Sizer
from .transcript import Call, Item, Switch, Transcript


def transcribe(
    session: Session,
    system_prompt: bytes,
    messages: Iterable[Message],
    counting: Counting,
    parent_calls: set[str] | None = None,
) -> Transcript:
    """`parent_calls` are the tool call ids of the session that this one continues or branches."""
    sizer = Sizer(counting)
    fixed = sizer.system_prompt(system_prompt)
    entries = sizer.entries(messages)
    if session.stand_in:
        entries = borrow_opening(entries)
    mark_copies(entries)
    if session.inherits_messages or any(e.is_summary and not e.rewrites for e in entries[:9]):
        mark_inherited(entries, parent_calls or set(), sum(bill.calls for bill in session.main))
    items, calls = lay_out(entries)
    if (thoughts := sizer.labels.get(categories.THOUGHTS)) is not None:
        _drop_at_turn_end([item for item in items if item.label == thoughts], calls)
    switches = [
        Switch(entry.item.enter, *entry.switch)
        for entry in entries
        if entry.switch and not entry.origin
    ]
    return Transcript(
        list(sizer.labels),
        fixed,
        items,
        calls,
        switches,
        _has_holes(items, calls),
        *prompt.reviewable(system_prompt),
        exact=counting.vocabulary is not None,
    )


def _has_holes(items: list[Item], calls: list[Call]) -> bool:
    answered = {item.enter for item in items if item.use is not None}
    return any(calls[k - 1].tools for k in range(1, len(calls)) if k not in answered)


def _drop_at_turn_end(thoughts: list[Item], calls: list[Call]) -> None:
    """Providers carry a model's reasoning through its tool loop, and no further."""
    turns = [call.turn for call in calls]
    for item in thoughts:
        turn_end = bisect_right(turns, turns[item.enter - 1]) if item.enter else 0
        item.leave = max(item.enter, min(item.leave, turn_end))
