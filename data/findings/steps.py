"""A session's tool calls as steps, with the repeats among them. Several detectors read these."""

from functools import cached_property
from itertools import groupby

from ..clock import Window
from ..hermes.tool_calls import Effect
from ..ledger.replays import Replayed
from ..replay.reviews import Review
from ..replay.trace import Item
from ..replay.uses import Read, Use

Step = tuple[Item, Use]

# So many repeats in a row are a loop: fewer if each one fails.
LOOP, FAILING_LOOP = 8, 3
SHORT_ANSWER = 40  # tokens
_COVERED = 0.8  # of the lines of a read
# Below this many characters, an equal result of a command or an unknown tool proves nothing.
_TELLING = 80


class Steps:
    """Copies are left out, and so are results that no call of this session asked for."""

    def __init__(self, replayed: Replayed, window: Window) -> None:
        self.replayed, self.window, replay = replayed, window, replayed.replay
        self.replay, self.trace, self.calls = replay, replay.trace, replay.trace.calls
        self.all: list[Step] = [
            (item, item.use)
            for item in self.trace.items
            if item.use and item.enter and not item.origin
        ]

    @cached_property
    def span(self) -> tuple[int, int]:
        """The calls in the window: the first, and the one after the last."""
        inside = [self.window.holds(slot.at) for slot in self.replay.slots]
        start = inside.index(True) if any(inside) else 0
        return start, [*inside, False].index(False, start)

    @cached_property
    def reviews(self) -> list[Review]:
        return self.replayed.reviews()

    def tool(self, item: Item) -> str:
        return self.trace.labels[item.label].tool

    def turn(self, item: Item) -> int:
        return self.calls[item.enter - 1].turn

    @cached_property
    def by_call(self) -> dict[int, list[Step]]:
        """By the call that first carried them, which is the one after the call that asked."""
        return {k: list(steps) for k, steps in groupby(self.all, lambda step: step[0].enter)}

    def follows_tools(self, k: int) -> bool:
        """Whether call `k` was made only to take in the results of the call before it."""
        return 0 < k < len(self.calls) and self.calls[k].turn == self.calls[k - 1].turn

    @cached_property
    def loops(self) -> list[list[Item]]:
        """Runs of steps that asked and got what an earlier step of the turn had."""
        loops: list[list[Item]] = []
        if len(self.all) - len({use.request for _, use in self.all}) < FAILING_LOOP:
            return loops
        for _, steps in groupby(self.all, lambda step: self.turn(step[0])):
            seen: set[tuple[int, int]] = set()
            runs: list[list[Step]] = [[]]
            for item, use in steps:
                if (use.request, use.result) in seen:
                    runs[-1].append((item, use))
                elif runs[-1]:
                    runs.append([])
                seen.add((use.request, use.result))
            for run in runs:
                if len(run) >= LOOP or sum(use.failed for _, use in run) >= FAILING_LOOP:
                    loops.append([item for item, _ in run])
        return loops

    @cached_property
    def repeats(self) -> list[tuple[Item, Item | None]]:
        """Each step that told the model nothing new, with the one that it repeats. No loops."""
        looping = {item.message for loop in self.loops for item in loop}
        found: list[tuple[Item, Item | None]] = []
        known: dict[tuple[int, int], Item] = {}  # since anything could last have changed
        reads: dict[int, list[tuple[Item, Use, Read]]] = {}  # by file name, since it was touched
        calm_since = turn = 0  # the message from which on nothing could have changed
        for item, use in self.all:
            if (now := self.calls[item.enter - 1].turn) != turn:
                turn, calm_since = now, item.message
            key, first = (use.request, use.result), None
            if use.read:
                earlier = reads.setdefault(use.read.path[0], [])
                first = _read_before(item, use, use.read, earlier, calm_since)
                if not first:
                    earlier.append((item, use, use.read))
            elif (same := known.get(key)) and same.leave > item.enter:
                first = same if self._needless(item, use, same.message >= calm_since) else None
            if (first or use.refused) and item.message not in looping:
                found.append((item, first))
            elif not use.read:
                known[key] = item
            if use.effect in (Effect.EDIT, Effect.RUN, Effect.STEER) and not first:
                calm_since = item.message
                for name in use.touches:
                    reads.pop(name, None)
        return found

    def _needless(self, item: Item, use: Use, calm: bool) -> bool:
        """Of a step that got the same result again."""
        if use.effect == Effect.READ:
            return calm or not use.failed
        if use.effect == Effect.RUN:
            return calm and (use.failed or item.chars >= _TELLING)
        return calm and use.effect == Effect.SEARCH

    @cached_property
    def wasted(self) -> set[int]:
        """The messages of repeats and loops."""
        items = [item for item, _ in self.repeats] + [item for loop in self.loops for item in loop]
        return {item.message for item in items}

    def needless_calls(self, results: list[Item]) -> list[int]:
        """The calls that took in nothing but wasted results, these among them."""
        return [
            k
            for k in dict.fromkeys(item.enter for item in results)
            if self.follows_tools(k)
            and all(item.message in self.wasted for item, _ in self.by_call[k])
        ]


def _read_before(
    item: Item, use: Use, read: Read, earlier: list[tuple[Item, Use, Read]], calm_since: int
) -> Item | None:
    """An equal result proves a repeat. Another spelling needs a file that cannot have changed."""
    held: list[tuple[int, int]] = []
    source = None
    for old_item, old_use, old in earlier[-50:]:
        depth = min(len(old.path), len(read.path))
        if old_item.leave <= item.enter or old.path[:depth] != read.path[:depth]:
            continue
        if old_use.result == use.result:
            return old_item
        same_length = not (old.total and read.total) or abs(old.total - read.total) <= 1
        # The same request with another result shows that the file did change.
        if old_use.request == use.request or not same_length:
            held.clear()
        elif old_item.message >= calm_since and old.first <= read.last and read.first <= old.last:
            held.append((max(old.first, read.first), min(old.last, read.last)))
            source = old_item
    covered = reached = 0
    for first, last in sorted(held):
        covered += max(0, last - max(first - 1, reached))
        reached = max(reached, last)
    return source if covered >= _COVERED * (read.last - read.first + 1) else None
