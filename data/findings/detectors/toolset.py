"""Built-in toolsets that are described on every call and never called."""

import heapq
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from ...display import count, plural
from ...hermes.tool_sizes import deferred_tools
from ...hermes.toolsets import NOT_IN_CRON, NOT_IN_DELEGATE, TOOLSETS, needed_by, tools_of
from ...ledger.views import Scope
from ...replay.categories import BUILT_IN
from ..book import Book, Detector, Draft, Stake, never_in_chats
from ..sheet import Sheet
from ..wording import listed, set_keys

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


class _Sizes:
    """How large some toolsets were in what a session was sent."""

    def __init__(self, book: Book, names: Iterable[str], off: Iterable[str] = ()) -> None:
        self._names = sorted(names, key=lambda name: len(TOOLSETS[name]))
        # A deferred tool costs a line, which is not worth losing it for.
        self._gone = tools_of(off) | deferred_tools(book.config, book.release)
        self._revealed = book.context.revealed
        self._sizes = cache(self._measure)

    def sizes_in(self, sheet: Sheet) -> tuple[dict[str, int], int]:
        """Of each toolset and of all tools, if a revealed set is the size of a session's."""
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
    off = [name for name in book.config.toolsets(_KEY) if name in TOOLSETS]
    stakes, largest = _stakes(book, _Sizes(book, off)) if off else ([], Counter())
    if stakes:
        fixed = "They are switched off already."
        yield replace(_draft(book, stakes, largest), subject="off", settings=(), fixed=fixed)
    unused = _Sizes(book, _unused(book), off)
    stakes, largest = _stakes(book, unused)
    if not stakes:
        return
    # The owner may have seen to it by another key.
    latest = heapq.nlargest(
        _LATEST, book.history, lambda sheet: (bool(sheet.built_in), not sheet.job, sheet.first or 0)
    )
    if any(unused.sizes_in(sheet)[0] for sheet in latest):
        yield _draft(book, stakes, largest)


def _unused(book: Book) -> list[str]:
    """Disabling a toolset removes all its tools, also those that another one shares."""
    wanted = [*book.toolsets_of_jobs]
    if book.jobs:  # the agent manages them, and other advice asks it to
        wanted.append("cronjob")
    if any(sheet.is_delegate for sheet in book.history):
        wanted.append("delegation")
    needed = needed_by(book.tools_called) | tools_of(name for name in wanted if name in TOOLSETS)
    kept = (*_KEPT, *book.config.toolsets(_KEY))
    return [name for name in TOOLSETS if name not in kept and not TOOLSETS[name] & needed]


def _stakes(book: Book, sizes: _Sizes) -> tuple[list[Stake], Counter[str]]:
    """With the largest size that each toolset had."""
    stakes, largest = [], Counter[str]()
    for stake in book.stakes(*BUILT_IN[:2]):
        found, whole = sizes.sizes_in(stake.sheet)
        if found:
            stake.share, stake.note = sum(found.values()) / whole, "each call described them"
            stakes.append(stake)
            if not found.keys() <= largest.keys():
                largest |= Counter(found)
    return stakes, largest


def _draft(book: Book, stakes: list[Stake], sizes: Counter[str]) -> Draft:
    names = [name for name, _ in sizes.most_common()]
    each = listed([f"{name} {count(sizes[name], True)}" for name in names], len(names))
    setting = f"{_KEY}=[{', '.join([*book.config.toolsets(_KEY), *names])}]"
    title = f"Toolset {names[0]} is never used"
    if len(names) > 1:
        title = f"Toolsets {listed(names, 2)} are never used"
    risk = "The agent loses these abilities until you switch them on again."
    if "cronjob" in names:
        risk += " You would then schedule jobs with `hermes cron`."
    plan = set_keys([setting])
    if book.config.get(_KEY):
        plan = [f"In config.yaml, add {listed(names, len(names))} to the list `{_KEY}`."]
    return Draft(
        title=title,
        why=f"No tool of theirs was called in {plural(len(book.history), 'session')}, yet their"
        f" descriptions are sent with every call. In tokens: {each}.",
        stakes=stakes,
        risk="medium",
        risk_note=risk,
        plan=plan,
        prompt=f"I do not use these toolsets: {', '.join(names)}. Add them to the list {_KEY}"
        " in your config.yaml, and change nothing else.",
        settings=[setting],
        remedy=f"Switch off the unused {'toolsets' if names[1:] else 'toolset'} {listed(names, 3)}",
        watch=Scope(category=BUILT_IN.category),
        grounds=never_in_chats(book.history),
    )


DETECTOR = Detector("toolset", version=1, report=report)
