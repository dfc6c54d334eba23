"""Which stored rows are copies, which were calls, and when each left the context."""

from collections.abc import Hashable, Sequence

from msgspec import Struct

from ..hermes.records import State
from .transcript import INHERITED, Call, Item

# Providers that number their calls reuse ids; one of this length was drawn at random.
UNIQUE_ID = 16
GIST = 60  # bytes of a request. Compaction may shorten the arguments beyond them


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
    thinks_once: bool = False  # its reasoning, the first of `more`, goes with the next call alone
    switch: tuple[str, str] | None = None
    origin: int = 0
    rewrites: bool = False  # it is the first row of a context that replaced the one before


def mark_copies(entries: Sequence[StoredRow]) -> None:
    """In-place compaction archives the context, then stores head, summary and tail again."""
    results = [entry.call_id for entry in entries if entry.item.use is not None]
    if len(set(results)) < len(results) or any(entry.state for entry in entries):
        copies = _Copies(entries)
        for at in range(len(entries)):
            copies.look_at(at)


class _Copies:
    """Goes through a session's rows in order, and follows each block of copies to its end."""

    def __init__(self, entries: Sequence[StoredRow]) -> None:
        self._entries, self._originals = entries, _originals(entries)
        self._opening = 0  # where the current context began
        self._block: set[int] | None = None  # the originals in the block of copies under way
        self._last_old = 0  # the original of the last row before that block

    def look_at(self, at: int) -> None:
        # A second copy of a row does not join its block: it may open the next.
        if self._block is not None and not self._is_second_copy(self._block, at):
            if self._joins(self._block, at):
                self._point_to_original(at)
                self._block.add(self._originals[at])
                return
            self._block = None
        entry = self._entries[at]
        before = self._entries[at - 1].state if at else State.ACTIVE
        if before is State.ARCHIVED and entry.state is State.ACTIVE:
            self._open_block(at, at)
        elif before is not State.ACTIVE and (self._is_sure_copy(at) or entry.is_summary):
            self._open_block(_start_of_head(self._originals, self._opening, at), at)
        elif self._is_sure_copy(at):
            self._point_to_original(at)

    def _is_second_copy(self, block: set[int], at: int) -> bool:
        return self._originals[at] in block and self._is_sure_copy(at)

    def _joins(self, block: set[int], at: int) -> bool:
        if self._is_sure_copy(at) or self._entries[at].is_summary:
            return True
        return self._originals[at] != at and self._last_old not in block

    def _is_sure_copy(self, at: int) -> bool:
        """Nothing but a copy shares a drawn id. Any id will do once one of the two was archived."""
        if self._originals[at] == at:
            return False
        entry, original = self._entries[at], self._entries[self._originals[at]]
        if entry.uid or len(entry.call_id) >= UNIQUE_ID:
            return True
        return bool(entry.call_id and (original.state or entry.state))

    def _open_block(self, opening: int, at: int) -> None:
        self._opening, self._last_old = opening, self._originals[opening - 1]
        self._block = set(self._originals[opening : at + 1])
        self._entries[opening].rewrites = True
        for row in range(opening, at + 1):
            self._point_to_original(row)

    def _point_to_original(self, at: int) -> None:
        first = self._originals[at]
        self._entries[at].origin = 0 if first == at else self._entries[first].item.message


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
    inherited = entries[: _last_inherited(entries, parent_calls, billed_calls) + 1]
    stored = max((at for at, e in enumerate(inherited) if e.call_id in parent_calls), default=-1)
    for at, entry in enumerate(inherited):
        entry.call = None
        # The turn in which Hermes compressed is stored in the child alone, so it is no copy.
        moved = entry.is_summary or (
            at > stored and entry.call_id and entry.call_id not in parent_calls
        )
        entry.origin = entry.origin or (0 if moved else INHERITED)


def _last_inherited(entries: Sequence[StoredRow], parent_calls: set[str], billed_calls: int) -> int:
    last = -1
    for at, entry in enumerate(entries):
        if entry.rewrites:  # a later summary is this session's own compaction
            break
        is_parents = entry.call_id in parent_calls and len(entry.call_id) >= UNIQUE_ID
        if entry.is_summary or (is_parents and not entry.origin):
            last = at
    answers = [at for at, entry in enumerate(entries) if entry.call and not entry.origin]
    if 0 < billed_calls < len(answers):
        last = max(last, answers[-billed_calls - 1])
    while last + 1 < len(entries) and entries[last + 1].item.role == "tool":
        last += 1
    return last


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
        if rewound and (entry.rewrites or state is not State.REWOUND):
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
        if state is not State.ACTIVE:
            (rewound if state is State.REWOUND else archived).extend((item, *entry.more))
        for item in entry.more:
            item.enter, item.leave, item.origin = made, end, entry.origin
            items.append(item)
    return items, calls


def _leave(items: list[Item], call: int) -> None:
    for item in items:
        item.leave = call
    items.clear()
