"""Built-in toolsets that are described on every call and never called."""

import heapq
from collections import Counter
from collections.abc import Iterator
from functools import cache

from ...display import count, plural
from ...hermes.tool_sizes import deferred_tools
from ...hermes.toolsets import NOT_IN_CRON, NOT_IN_DELEGATE, TOOLSETS, needed_by, tools_of
from ...ledger.views import Scope
from ...replay.categories import BUILT_IN
from ..book import Book, Detector, Draft, Stake
from ..sheet import Sheet
from ..wording import listed, set_keys

FEWEST_CALLS = 30  # that went by without it
_SAME_SET = 0.1
_LONGEST_LINE = 40  # tokens, of a deferred tool in the catalogue
_LATEST = 5  # sessions
_KEY = "agent.disabled_toolsets"
# The agent's hands and its learning stay, as do mere bundles of other toolsets.
_KEPT = frozenset(
    {
        "file",
        "terminal",
        "memory",
        "skills",
        "clarify",
        "code_execution",
        "debugging",
        "safe",
        "search",
    }
)


class _Unused:
    """The toolsets that no session called, and how large they were in what a session was sent."""

    def __init__(self, book: Book) -> None:
        off, needed = book.config.toolsets(_KEY), needed_by(book.tools_called)
        # Disabling a toolset removes all its tools, also those that another one shares.
        names = [n for n in TOOLSETS if n not in (*_KEPT, *off) and not TOOLSETS[n] & needed]
        self._names = sorted(names, key=lambda name: len(TOOLSETS[name]))
        # A deferred tool costs a line, which is not worth losing it for.
        self._gone = tools_of(off) | deferred_tools(book.config, book.release)
        self._revealed = book.context.revealed
        self._sizes = cache(self._measure)

    def sizes_in(self, sheet: Sheet) -> tuple[dict[str, int], int]:
        """Of each unused toolset and of all tools, if a revealed set is the size of a session's."""
        withheld: frozenset[str] = frozenset()
        if sheet.is_delegate:
            withheld = NOT_IN_DELEGATE
        elif sheet.job:
            withheld = NOT_IN_CRON
        return self._sizes(round(sheet.built_in, -1), withheld)

    def _measure(self, built_in: int, withheld: frozenset[str]) -> tuple[dict[str, int], int]:
        sets = [{n: size for n, size in t.built_in if n not in withheld} for t in self._revealed]
        sent = min(sets, key=lambda tools: abs(sum(tools.values()) - built_in), default={})
        whole = sum(sent.values())
        if abs(whole - built_in) > _SAME_SET * built_in:
            return {}, whole
        sent = {tool: size for tool, size in sent.items() if size > _LONGEST_LINE}
        found = {n: sum(sent.pop(t, 0) for t in TOOLSETS[n] - self._gone) for n in self._names}
        return {name: size for name, size in found.items() if size}, whole


def report(book: Book) -> Iterator[Draft]:
    unused, stakes, largest = _Unused(book), [], Counter[str]()
    for stake in book.stakes(*BUILT_IN[:2]):
        found, whole = unused.sizes_in(stake.sheet)
        if found:
            stake.share, stake.note = sum(found.values()) / whole, "each call described them"
            stakes.append(stake)
            if not found.keys() <= largest.keys():
                largest |= Counter(found)
    if not stakes or sum(sheet.calls for sheet in book.history) < FEWEST_CALLS:
        return
    # The owner may have seen to it by another key.
    latest = heapq.nlargest(
        _LATEST, book.history, lambda sheet: (bool(sheet.built_in), not sheet.job, sheet.first or 0)
    )
    if any(unused.sizes_in(sheet)[0] for sheet in latest):
        yield _draft(book, stakes, largest)


def _draft(book: Book, stakes: list[Stake], sizes: Counter[str]) -> Draft:
    names = [name for name, _ in sizes.most_common()]
    each = listed([f"{name} {count(sizes[name], True)}" for name in names], len(names))
    setting = f"{_KEY}=[{', '.join([*book.config.toolsets(_KEY), *names])}]"
    title = f"Toolset {names[0]} is never used"
    if len(names) > 1:
        title = f"Toolsets {listed(names, 2)} are never used"
    risk = "The agent loses these abilities until you switch them on again."
    if "cronjob" in names:
        risk += " Jobs keep running, but you would manage them with `hermes cron`."
    plan = set_keys([setting])
    if book.config.get(_KEY):
        plan = [f"In config.yaml, add {listed(names, len(names))} to the list `{_KEY}`."]
    return Draft(
        title=title,
        why=f"No tool of theirs was called in {plural(len(book.history), 'session')}, yet"
        f" their descriptions go with every call. In tokens: {each}.",
        stakes=stakes,
        risk="medium",
        risk_note=risk,
        plan=plan,
        prompt=f"I do not use these toolsets: {', '.join(names)}. Add them to the list {_KEY}"
        " in your config.yaml, and change nothing else.",
        settings=[setting],
        watch=Scope(category=BUILT_IN.category),
    )


DETECTOR = Detector("toolset", version=1, report=report)
