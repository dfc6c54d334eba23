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


def report(book: Book) -> Iterator[Draft]:
    off, needed = book.config.toolsets(_KEY), needed_by(book.tools_called)
    # Disabling a toolset removes all its tools, also those that another one shares.
    unused = [n for n, tools in TOOLSETS.items() if n not in (*_KEPT, *off) and not tools & needed]
    unused.sort(key=lambda name: len(TOOLSETS[name]))
    # A deferred tool costs a line, which is not worth losing it for.
    gone = tools_of(off) | deferred_tools(book.config, book.release)

    @cache
    def sizes(built_in: int, withheld: frozenset[str]) -> tuple[dict[str, int], int]:
        """Of each unused toolset and of all tools, if a revealed set is the size of a session's."""
        sets = [
            {n: size for n, size in t.built_in if n not in withheld} for t in book.context.revealed
        ]
        sent = min(sets, key=lambda tools: abs(sum(tools.values()) - built_in), default={})
        whole = sum(sent.values())
        sent = {tool: size for tool, size in sent.items() if size > _LONGEST_LINE}
        found = {n: sum(sent.pop(tool, 0) for tool in TOOLSETS[n] - gone) for n in unused}
        fits = abs(whole - built_in) <= _SAME_SET * built_in
        return {name: size for name, size in found.items() if size and fits}, whole

    def sizes_in(sheet: Sheet) -> tuple[dict[str, int], int]:
        withheld = (
            NOT_IN_DELEGATE if sheet.is_delegate else NOT_IN_CRON if sheet.job else frozenset()
        )
        return sizes(round(sheet.built_in, -1), withheld)

    stakes, largest = [], Counter[str]()
    for stake in book.stakes(BUILT_IN.category).get(BUILT_IN.subject, ()):
        found, whole = sizes_in(stake.sheet)
        if found:
            share = sum(found.values()) / whole
            stakes.append(Stake(stake.sheet, stake.part, share, note="each call described them"))
            if not found.keys() <= largest.keys():
                largest |= Counter(found)
    # The owner may have seen to it by another key.
    latest = heapq.nlargest(
        _LATEST, book.history, lambda sheet: (bool(sheet.built_in), not sheet.job, sheet.first or 0)
    )
    is_still_sent = any(sizes_in(sheet)[0] for sheet in latest)
    if stakes and is_still_sent and sum(sheet.calls for sheet in book.history) >= FEWEST_CALLS:
        names = [name for name, _ in largest.most_common()]
        each = listed([f"{name} {count(largest[name], True)}" for name in names], len(names))
        setting = f"{_KEY}=[{', '.join([*off, *names])}]"
        yield Draft(
            title=f"Toolset {names[0]} is never used"
            if len(names) == 1
            else f"Toolsets {listed(names, 2)} are never used",
            why=f"No tool of theirs was called in {plural(len(book.history), 'session')}, yet"
            f" their descriptions go with every call. In tokens: {each}.",
            stakes=stakes,
            risk="medium",
            risk_note="The agent loses these abilities until you switch them on again."
            + " Jobs keep running, but you would manage them with `hermes cron`."
            * ("cronjob" in names),
            plan=[f"In config.yaml, add {listed(names, len(names))} to the list `{_KEY}`."]
            if book.config.get(_KEY)
            else set_keys([setting]),
            prompt=f"I do not use these toolsets: {', '.join(names)}. Add them to the list {_KEY}"
            " in your config.yaml, and change nothing else.",
            settings=[setting],
            watch=Scope(category=BUILT_IN.category),
        )


DETECTOR = Detector("toolset", version=1, report=report)
