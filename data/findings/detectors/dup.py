"""Tool calls that fetched what the model already had."""

from collections import Counter
from collections.abc import Iterator

from ...display import plural
from ...ledger.views import Scope
from ...replay.categories import TOOL_RESULTS
from ..book import Book, Detector, Draft, parts_of
from ..steps import Steps
from ..tally import Waste
from ..wording import KEEP_THE_RULE, in_sessions, listed

_KIND = "repeat"


def spot(steps: Steps) -> Iterator[Waste]:
    for item, first in steps.repeats:
        tool, calls = steps.tool(item), [item.enter] if steps.is_needless(item.enter) else []
        earlier = f"what call {first.enter} had fetched" if first else "what it already had"
        yield Waste(
            kind=_KIND,
            subject=tool,
            message=item.message,
            note=f"call {item.enter} asked {tool} for {earlier}",
            results=[item],
            calls=calls,
            answers=[k - 1 for k in calls],
            items=[item],
        )


def report(book: Book) -> Iterator[Draft]:
    by_tool = {tool: book.stakes(_KIND, tool) for tool in book.subjects(_KIND)}
    stakes = [stake for group in by_tool.values() for stake in group]
    counts = Counter(
        {tool: sum(p.count for p in parts_of(group)) for tool, group in by_tool.items()}
    )
    if stakes:
        tools = listed([f"{tool} ×{count:,}" for tool, count in counts.most_common()], 4)
        yield Draft(
            title=f"{plural(counts.total(), 'tool call')} fetched what the agent already had",
            why=f"{in_sessions(book, stakes)} a read, search or command was repeated while its"
            f" result was still in context and nothing had changed: {tools}. Most such repeats"
            " cost a whole extra model call.",
            stakes=stakes,
            risk="none",
            risk_note="The agent had each of these results already.",
            plan=[KEEP_THE_RULE],
            prompt="Before you call a tool, check whether its result is already in this"
            " conversation. Read a file or run a command again only after something has changed.",
            watch=Scope(category=TOOL_RESULTS),
        )


DETECTOR = Detector("dup", version=1, report=report, spot=spot, of_pattern=False)
