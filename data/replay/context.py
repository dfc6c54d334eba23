"""Which stored rows are copies, which were calls, and when each left the context."""

from collections.abc import Hashable, Sequence

from msgspec import Struct

from ..hermes.records import State
from .trace import INHERITED, Call, Item

# Providers that number their calls reuse ids; one of this length was drawn at random.
UNIQUE_ID = 16
_REQUEST_OPENING = 60


class Entry(Struct, gc=False):
    """A stored row while its place in the session is worked out."""

    items: list[Item]
    call: Call | None  # if it reads as a model's answer
    state: State
    uid: str | None
    call_id: str  # of its tool call, or of the first that it makes
    content: bytes | int  # that call's request, else a hash of its text
    is_summary: bool = False
    typed: bool = False
    switch: tuple[str, str] | None = None
    origin: int = 0
    rewrites: bool = False  # it is the first row of a context that replaced the one before

    @property
    def identity(self) -> Hashable:
        """What a copy has in common with its original. Compaction may shorten the arguments."""
        content = self.content if isinstance(self.content, int) else self.content[:_REQUEST_OPENING]
        return self.uid or (self.items[0].role, self.call_id, content)

    @property
    def is_unique(self) -> bool:
        """Whether nothing but a copy can share its identity."""
        return bool(self.uid) or len(self.call_id) >= UNIQUE_ID


def mark_copies(entries: Sequence[Entry]) -> None:
    """In-place compaction archives the context, then stores head, summary and tail again."""
    results = [entry.call_id for entry in entries if entry.items[0].use]
    if len(set(results)) == len(results) and not any(entry.state for entry in entries):
        return
    originals: dict[Hashable, Entry] = {}
    opening = 0  # where the current context began
    copied: set[Hashable] | None = None  # the identities in the block of copies under way
    last_old: Hashable = None
    for at, entry in enumerate(entries):
        identity = entry.identity
        original = originals.setdefault(identity, entry)
        repeats = original is not entry
        archived = original.state != State.ACTIVE or entry.state != State.ACTIVE
        surely = repeats and (entry.is_unique or (bool(entry.call_id) and archived))
        before = entries[at - 1].state if at else State.ACTIVE
        reactivated = before == State.ARCHIVED and entry.state == State.ACTIVE
        if copied is not None and not (surely and identity in copied):
            if surely or entry.is_summary or (repeats and last_old not in copied):
                entry.origin = original.items[0].message if repeats else 0
                copied.add(identity)
                continue
            copied = None
        if reactivated or ((surely or entry.is_summary) and before != State.ACTIVE):
            start = at if reactivated else _start_of_head(entries, opening, at, originals)
            opening, last_old, copied = start, entries[start - 1].identity, set()
            entries[start].rewrites = True
            for row in entries[start : at + 1]:
                first = originals[row.identity]
                row.origin = 0 if first is row else first.items[0].message
                copied.add(row.identity)
        elif surely:
            entry.origin = original.items[0].message


def _start_of_head(
    entries: Sequence[Entry], opening: int, at: int, originals: dict[Hashable, Entry]
) -> int:
    """Plain text proves no copy alone, so the head is known once a sure copy follows it."""
    for start in range(at - 1, opening, -1):
        if originals[entries[start].identity] is entries[start]:
            break
        if entries[start].identity == entries[opening].identity:
            return start
    return at


def mark_inherited(entries: Sequence[Entry], parent_calls: set[str], billed_calls: int) -> None:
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
    while last + 1 < len(entries) and entries[last + 1].items[0].role == "tool":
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


def borrow_opening(entries: Sequence[Entry]) -> list[Entry]:
    """Of another session's rows, those that its first turn stored together."""
    opening = [entry for entry in entries if entry.items[0].at <= entries[0].items[0].at + 1]
    for entry in opening:
        entry.call, entry.origin = None, INHERITED
    return opening


def lay_out(entries: Sequence[Entry]) -> tuple[list[Item], list[Call]]:
    """Give each item its span of calls."""
    items: list[Item] = []
    calls: list[Call] = []
    archived: list[Item] = []
    rewound: list[Item] = []
    made, turn, compacted = 0, 0, False
    end = 1 + len([entry for entry in entries if entry.call and not entry.origin])
    for entry in entries:
        if rewound and (entry.rewrites or entry.state != State.REWOUND):
            _leave(rewound, made)
        if entry.rewrites:
            _leave(archived, made)
            compacted = True
        if entry.origin:
            for item in entry.items:
                item.origin = entry.origin
        elif call := entry.call:
            call.turn, call.compacted, compacted = turn, compacted, False
            calls.append(call)
            made += 1
        elif entry.typed:
            turn += 1
        for item in entry.items:
            item.enter, item.leave = made, end
            items.append(item)
        if entry.state:
            (rewound if entry.state == State.REWOUND else archived).extend(entry.items)
    return items, calls


def _leave(items: list[Item], call: int) -> None:
    for item in items:
        item.leave = call
    items.clear()
