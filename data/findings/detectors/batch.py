"""Like reads, one model call after another, where one call could have asked for all."""

from collections.abc import Iterator

from ...display import plural
from ...hermes.tool_calls import READ, SEARCH, TERMINAL
from ...replay.transcript import Item
from ..book import Book, Detector, Draft, parts_of
from ..steps import Steps
from ..tally import Waste
from ..wording import KEEP_THE_RULE, in_sessions

FEWEST = 3
_KIND = "one by one"


def spot(steps: Steps) -> Iterator[Waste]:
    for run in _runs_of_reads(steps):
        if len(run) >= FEWEST:
            yield Waste(
                kind=_KIND,
                message=run[0].message,
                note=f"from call {run[0].enter}, {steps.tool(run[0])} {len(run)} times in a row",
                results=run,
                calls=[item.enter for item in run[:-1]],
            )


def _runs_of_reads(steps: Steps) -> list[list[Item]]:
    """Reads with one tool, each asked for alone and straight after the one before."""
    runs: list[list[Item]] = []
    last_call, last_tool = -1, ""
    for k, results in steps.by_call.items():
        item, use = results[0]
        tool = steps.tool(item)
        # A search usually follows from the one before, so it could not have been asked sooner.
        reads = use.effect is READ or (use.effect is SEARCH and tool == TERMINAL)
        if not reads or len(results) > 1 or use.failed or item.message in steps.wasted:
            continue
        if k - 1 == last_call and tool == last_tool and steps.follows_tools(k - 1):
            runs[-1].append(item)
        else:
            runs.append([item])
        last_call, last_tool = k, tool
    return runs


def report(book: Book) -> Iterator[Draft]:
    if stakes := book.stakes(_KIND):
        parts = list(parts_of(stakes))
        reads, runs = (
            sum(len(stake.call_ids) for stake in stakes),
            sum(part.count for part in parts),
        )
        yield Draft(
            title=f"{reads:,} reads went one at a time where {plural(runs, 'call')} would do",
            why=f"{in_sessions(book, stakes)} the agent made {FEWEST} or more similar reads in a"
            " row, each in a model call of its own. Every call sends the whole context again.",
            stakes=stakes,
            risk="low",
            risk_note="Where one read decides the next, the two cannot be asked together.",
            plan=[KEEP_THE_RULE],
            prompt="When you need several files or status checks, ask for all of them in one step"
            " with parallel tool calls, or with one short script.",
        )


DETECTOR = Detector("batch", version=1, report=report, spot=spot, of_pattern=False)
