"""A session's tool calls as steps, with the repeats among them. Several detectors read these."""

from ..clock import Window
from ..hermes.tool_calls import EDIT, READ, RUN, SEARCH, STEER
from ..hermes.uses import Read, Use
from ..ledger.replays import Replayed
from ..replay.transcript import Item

Step = tuple[Item, Use]

# So many repeats in a row are a loop: fewer if each one fails.
LOOP, FAILING_LOOP = 8, 3
SHORT_ANSWER = 40  # tokens
_COVERED = 0.8  # of the lines of a read
# Below this many characters, an equal result of a command or an unknown tool proves nothing.
_TELLING = 80
_CHANGING = (RUN, EDIT, STEER)


class Steps:
    """Copies are left out, and so are results that no call of this session asked for."""

    def __init__(self, replayed: Replayed, window: Window) -> None:
        self.replayed, self.window, self.replay = replayed, window, replayed.replay
        self.transcript = self.replay.transcript
        self.calls = self.transcript.calls
        self.all: list[Step] = [
            (item, item.use)
            for item in self.transcript.items
            if item.use is not None and item.enter and not item.origin
        ]
        self.turns = [call.turn for call in self.calls]
        # By the call that first carried them, which is the one after the call that asked.
        self.by_call: dict[int, list[Step]] = {}
        for step in self.all:
            self.by_call.setdefault(step[0].enter, []).append(step)
        self.span = self._span()
        self.loops = self._loops()
        self.wasted = {item.message for loop in self.loops for item in loop}
        self.repeats = self._repeats(looping=self.wasted)
        self.wasted.update([item.message for item, _ in self.repeats])

    def tool(self, item: Item) -> str:
        return self.transcript.labels[item.label].tool

    def follows_tools(self, k: int) -> bool:
        """Whether call `k` was made only to take in the results of the call before it."""
        turns = self.turns
        return 0 < k < len(turns) and turns[k] == turns[k - 1]

    def is_needless(self, k: int) -> bool:
        """Whether call `k` took in nothing but wasted results: those of repeats and loops."""
        only_waste = all(item.message in self.wasted for item, _ in self.by_call[k])
        return only_waste and self.follows_tools(k)

    def _span(self) -> tuple[int, int]:
        """The calls in the window: the first, and the one after the last."""
        if self.window.holds(None):
            return 0, len(self.replay.slots)
        inside = [self.window.holds(slot.at) for slot in self.replay.slots]
        start = inside.index(True) if any(inside) else 0
        return start, [*inside, False].index(False, start)

    def _loops(self) -> list[list[Item]]:
        """Runs of steps that asked and got what an earlier step of the turn had."""
        if len(self.all) - len({use.request for _, use in self.all}) < FAILING_LOOP:
            return []
        seen: set[tuple[int, int, int]] = set()
        runs: list[list[Step]] = []
        in_run, turns = False, self.turns
        for item, use in self.all:
            if (key := (turns[item.enter - 1], use.request, use.result)) not in seen:
                seen.add(key)
                in_run = False
            elif in_run:
                runs[-1].append((item, use))
            else:
                runs.append([(item, use)])
                in_run = True
        return [
            [item for item, _ in run]
            for run in runs
            if len(run) >= FAILING_LOOP
            and (len(run) >= LOOP or sum(use.failed for _, use in run) >= FAILING_LOOP)
        ]

    def _repeats(self, looping: set[int]) -> list[tuple[Item, Item | None]]:
        """Each step that told the model nothing new, with the one that it repeats."""
        found: list[tuple[Item, Item | None]] = []
        known: dict[tuple[int, int], Item] = {}  # since anything could last have changed
        reads: dict[int, list[tuple[Item, Use, Read]]] = {}  # by file name, since it was touched
        calm_since = turn = 0  # the message from which on nothing could have changed
        for item, use in self.all:
            if (now := self.turns[item.enter - 1]) != turn:
                turn, calm_since = now, item.message
            read, first = use.read, None
            if read is not None:
                if earlier := reads.setdefault(read.name, []):
                    first = _read_before(item, use, read, earlier, calm_since)
                if first is None:
                    earlier.append((item, use, read))
            elif (same := known.get((use.request, use.result))) and same.leave > item.enter:
                first = same if _needless(item, use, same.message >= calm_since) else None
            if (first is not None or use.refused) and item.message not in looping:
                found.append((item, first))
            elif read is None:
                known[use.request, use.result] = item
            if read is None and first is None and use.effect in _CHANGING:
                calm_since = item.message
                for name in use.touches:
                    reads.pop(name, None)
        return found


def _needless(item: Item, use: Use, calm: bool) -> bool:
    """Of a step that got the same result again."""
    if use.effect is READ:
        return calm or not use.failed
    if use.effect is RUN:
        return calm and (use.failed or item.chars >= _TELLING)
    return calm and use.effect is SEARCH


def _read_before(
    item: Item, use: Use, read: Read, earlier: list[tuple[Item, Use, Read]], calm_since: int
) -> Item | None:
    """An equal result proves a repeat. Another spelling needs a file that cannot have changed."""
    held: list[tuple[int, int]] = []
    source = None
    for old_item, old_use, old in earlier[-50:]:
        if old_item.leave <= item.enter:
            continue
        if not (old.folders.startswith(read.folders) or read.folders.startswith(old.folders)):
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
    if not held:
        return None
    covered = reached = 0
    for first, last in sorted(held):
        covered += max(0, last - max(first - 1, reached))
        reached = max(reached, last)
    return source if covered >= _COVERED * (read.last - read.first + 1) else None
