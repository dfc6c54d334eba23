"""From a session's messages to its transcript."""

from collections.abc import Iterable
from itertools import pairwise

from ..hermes import prompt
from ..hermes.records import Message, Session
from .context import StoredRow, borrow_opening, lay_out, mark_copies, mark_inherited
from .counting import Counting
from .resending import size_sealed
from .sizing import Sizer
from .transcript import Call, Item, Switch, Transcript

# Hermes's count of a session's rows includes the few, such as `session_meta`, that are never sent.
_SENT_SHARE = 0.9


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
    for entry in entries:
        if entry.thinks_once:
            entry.more[0].leave = min(entry.more[0].leave, entry.item.enter + 1)
    switches = [
        Switch(entry.item.enter, *entry.switch)
        for entry in entries
        if entry.switch and not entry.origin
    ]
    is_short = len(entries) < session.messages * _SENT_SHARE - 1
    lost = session.messages / (len(entries) or 1) - 1 if is_short else 0
    transcript = Transcript(
        list(sizer.labels),
        fixed,
        items,
        calls,
        switches,
        bool(lost) or _has_holes(entries, items, calls),
        *prompt.reviewable(system_prompt),
        exact=counting.vocabulary is not None,
        lost=lost,
    )
    size_sealed(transcript, session.main)
    return transcript


def _has_holes(entries: list[StoredRow], items: list[Item], calls: list[Call]) -> bool:
    """A tool call lacks its result, a result its call, or an answer its question."""
    answered = {item.enter for item in items if item.use is not None}
    if any(calls[k - 1].tools for k in range(1, len(calls)) if k not in answered):
        return True
    if entries and entries[0].item.role != "user" and not entries[0].is_summary:
        return True
    return any(
        later.item.role == "tool"
        for earlier, later in pairwise(entries)
        if earlier.item.role == "user" and not earlier.is_summary
    )
