"""Which stored rows are copies, which were calls, and when each left the context."""

from collections.abc import Hashable, Sequence
from operator import attrgetter

from msgspec import Struct

from ..hermes.records import State
from .transcript import INHERITED, Call, Item

# Providers that number their calls reuse ids; one of this length was drawn at random.
UNIQUE_ID = 16
GIST = 60  # bytes of a request. Compaction may shorten the arguments beyond them
_ACTIVE, _REWOUND, _ARCHIVED = State
_state = attrgetter("state")


class StoredRow(Struct, gc=False):
    """A stored row while its place in the session is worked out."""

    item: Item
    call: Call | None  # if it reads as a model's answer
    state: State
    uid: str | None
    call_id: str  # of its tool call, or of the first that it makes
    gist: bytes | int  # how that call's request opens, else a hash of its text
    more: tuple[Item, ...] = ()  # its reasoning, or the skills in it
    is_summary: bool = False
    typed: bool = False
    switch: tuple[str, str] | None = None
    origin: int = 0
    rewrites: bool = False  # it is the first row of a context that replaced the one before


def mark_copies(entries: Sequence[StoredRow]) -> None:
    """In-place compaction archives the context, then stores head, summary and tail again."""
    results = [entry.call_id for entry in entries if entry.item.use is not None]
    if len(set(results)) == len(results) and not any(map(_state, entries)):
        return
    originals = _originals(entries)
    opening = 0  # where the current context began
    copied: set[int] | None = None  # the originals in the block of copies under way
    last_old, before = 0, _ACTIVE
    for at, (entry, first) in enumerate(zip(entries, originals, strict=True)):
        earlier, before, repeats = before, entry.state, first != at
        if not repeats and copied is None and earlier is before and not entry.is_summary:
            continue
        original = entries[first]
        # Nothing but a copy shares a drawn id. Any id will do once one of the two was archived.
        surely = repeats and bool(
            entry.uid
            or len(entry.call_id) >= UNIQUE_ID
            or (entry.call_id and (original.state or entry.state))
        )
        if copied is not None and not (surely and first in copied):
            if surely or entry.is_summary or (repeats and last_old not in copied):
                entry.origin = original.item.message if repeats else 0
                copied.add(first)
                continue
            copied = None
        reactivated = earlier is _ARCHIVED and entry.state is _ACTIVE
        if reactivated or ((surely or entry.is_summary) and earlier is not _ACTIVE):
            opening = at if reactivated else _start_of_head(originals, opening, at)
            last_old, copied = originals[opening - 1], set(originals[opening : at + 1])
            entries[opening].rewrites = True
            for row in range(opening, at + 1):
                is_copy = originals[row] != row
                entries[row].origin = entries[originals[row]].item.message if is_copy else 0
        elif surely:
            entry.origin = original.item.message


def _originals(entries: Sequence[StoredRow]) -> list[int]:
    """For each row, the first that it could be a copy of."""
    first_of = dict[Hashable, int]().setdefault
    return [
        first_of(entry.uid or (entry.item.role, entry.call_id, entry.gist), at)
        for at, entry in enumerate(entries)
    ]


def _start_of_head(originals: Sequence[int], opening: int, at: int) -> int:
    """Plain text proves no copy alone, so the head is known once a sure copy follows it."""
    for start in range(at - 1, opening, -1):
        if originals[start] == start:
            break
        if originals[start] == originals[opening]:
            return start
    return at


def mark_inherited(entries: Sequence[StoredRow], parent_calls: set[str], billed_calls: int) -> None:
    """A continuation or branch opens with rows that were billed to its parent."""
    known = [
        at
        for at, entry in enumerate(entries)
        if entry.is_summary
        or (entry.call_id in parent_calls and len(entry.call_id) >= UNIQUE_ID and not entry.origin)
    ]
    answers = [at for at, entry in enumerate(entries) if entry.call and not entry.origin]
    # Only the opening counts: a later summary is this session's own compaction.
    rewrite = next((at for at, entry in enumerate(entries) if entry.rewrites), len(entries))
    surplus = len(answers) - billed_calls if billed_calls else 0
    last = max(
        [at for at in known if at < rewrite] + answers[:surplus][-1:] * (surplus > 0), default=-1
    )
    while last + 1 < len(entries) and entries[last + 1].item.role == "tool":
        last += 1
    stored = max(
        (at for at, e in enumerate(entries[: last + 1]) if e.call_id in parent_calls), default=-1
    )
    for at, entry in enumerate(entries[: last + 1]):
        entry.call = None
        # The turn in which Hermes compressed is stored in the child alone, so it is no copy.
        moved = entry.is_summary or (
            at > stored and entry.call_id and entry.call_id not in parent_calls
        )
        entry.origin = entry.origin or (0 if moved else INHERITED)


def borrow_opening(entries: Sequence[StoredRow]) -> list[StoredRow]:
    """Of another session's rows, those that its first turn stored together."""
    opening = [entry for entry in entries if entry.item.at <= entries[0].item.at + 1]
    for entry in opening:
        entry.call, entry.origin = None, INHERITED
    return opening


def lay_out(entries: Sequence[StoredRow]) -> tuple[list[Item], list[Call]]:
    """Give each item its span of calls."""
    items: list[Item] = []
    calls: list[Call] = []
    archived: list[Item] = []
    rewound: list[Item] = []
    made, turn, compacted = 0, 0, False
    end = 1 + len([entry for entry in entries if entry.call and not entry.origin])
    for entry in entries:
        item, state = entry.item, entry.state
        if rewound and (entry.rewrites or state is not _REWOUND):
            _leave(rewound, made)
        if entry.rewrites:
            _leave(archived, made)
            compacted = True
        if entry.origin:
            item.origin = entry.origin
        elif (call := entry.call) is not None:
            call.turn = turn
            if compacted:
                call.compacted, compacted = True, False
            calls.append(call)
            made += 1
        elif entry.typed:
            turn += 1
        item.enter, item.leave = made, end
        items.append(item)
        if state is not _ACTIVE:
            (rewound if state is _REWOUND else archived).extend((item, *entry.more))
        for item in entry.more:
            item.enter, item.leave, item.origin = made, end, entry.origin
            items.append(item)
    return items, calls


def _leave(items: list[Item], call: int) -> None:
    for item in items:
        item.leave = call
    items.clear()
