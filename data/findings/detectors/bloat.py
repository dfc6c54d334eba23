"""Oversized tool results, and old ones that are carried on from turn to turn."""

from collections.abc import Iterator

from ...display import count, plural
from ...hermes.tool_calls import READ_FILE, TERMINAL
from ...ledger.views import Scope
from ...replay.categories import TOOL_RESULTS
from ..book import Book, Detector, Draft, parts_of
from ..checkpoint import best_checkpoints
from ..steps import Steps
from ..tally import Waste
from ..wording import KEEP_THE_RULE, in_sessions, set_keys
from .runaway import MOST_TOOL_CALLS

# In characters. An ordinary source file of 500 lines stays under the second.
OUTPUT_LIMIT, READ_LIMIT = 16_000, 24_000
STALE_TOKENS = 30_000
_OVERSIZED, _STALE = "oversized", "stale"
# The key that bounds a tool's results, and Hermes's default for it.
_KEYS = {TERMINAL: ("tool_output.max_bytes", 50_000), READ_FILE: ("file_read_max_chars", 100_000)}


def spot(steps: Steps) -> Iterator[Waste]:
    for item, use in steps.all:
        # An image is stored at length, but billed as a few tokens.
        if item.chars > OUTPUT_LIMIT and item.tokens * 20 > item.chars:
            label = steps.transcript.labels[item.label]
            limit = _limit(label.tool)
            is_range = label.tool == READ_FILE and use.read and use.read.asked_for_range
            is_chosen = is_range and item.chars < 2 * limit
            if label.category == TOOL_RESULTS and item.chars > limit and not is_chosen:
                later = plural(max(0, steps.replay.leaves(item) - item.enter), "call")
                yield Waste(
                    kind=_OVERSIZED,
                    subject=label.tool,
                    message=item.message,
                    note=f"{count(item.chars)} characters from {label.tool}, sent with {later}",
                    results=[item],
                    items=[item],
                    share=1 - limit / item.chars,
                )
    if len(steps.all) <= MOST_TOOL_CALLS:
        for cut in best_checkpoints(steps, [TOOL_RESULTS], STALE_TOKENS, between_turns=True):
            yield Waste(
                kind=_STALE,
                message=steps.calls[cut.call].message,
                note=f"call {cut.call + 1} began a turn with {count(cut.tokens, True)} tokens of"
                " earlier results",
                items=cut.items,
                share=cut.share,
                start=cut.call,
            )


def report(book: Book) -> Iterator[Draft]:
    for tool in sorted(book.subjects(_OVERSIZED)):
        key, usual = _KEYS.get(tool, ("", 0))
        draft = _oversized(book, tool, [f"{key}={_limit(tool)}"] if key else [])
        if key and book.config.number(key, usual) <= _limit(tool):
            draft.fixed = f"{key} has been lowered already."
        yield draft
    if stakes := book.stakes(_STALE):
        yield Draft(
            subject=_STALE,
            title="Old tool results are re-sent from one request to the next",
            why=f"{in_sessions(book, stakes)} a new request began with over {count(STALE_TOKENS)}"
            " tokens of results from earlier ones, and every later call sent them again. The"
            " saving assumes one summary at the best moment, and subtracts its cost.",
            stakes=stakes,
            risk="medium",
            risk_note="A summary drops detail, so the agent may have to read some of it again.",
            plan=["Send /compress when a request is done, or /new when the next is unrelated."],
            prompt="When we finish one piece of work and the conversation holds many old tool"
            " results, tell me, so that I can send /compress or /new before the next.",
            watch=Scope(category=TOOL_RESULTS),
        )


def _limit(tool: str) -> int:
    return READ_LIMIT if tool == READ_FILE else OUTPUT_LIMIT


def _oversized(book: Book, tool: str, settings: list[str]) -> Draft:
    stakes = book.stakes(_OVERSIZED, tool)
    parts = list(parts_of(stakes))
    number, largest = sum(part.count for part in parts), max(part.size for part in parts)
    if tool == READ_FILE:
        title = f"{plural(number, 'large file')} read in full when a part may have been enough"
        habit = "Search a large file first, then read only the lines that you need."
        risk = "A longer read has to be made in ranges, which can take more calls."
    elif tool == TERMINAL:
        title = f"{plural(number, 'oversized terminal output')} stayed in context"
        habit = "Keep command output short: filter it with grep, head or tail, and use quiet flags."
        risk = "The middle of a longer output is cut, so the agent may run a narrower command."
    else:
        title = f"{plural(number, f'oversized {tool} result')} stayed in context"
        habit = f"Ask {tool} for less at a time, or let a subagent read it and report in brief."
        risk = "With less at hand, the agent may have to ask again."
    return Draft(
        subject=tool,
        title=title,
        why=f"{in_sessions(book, stakes)} {tool} returned over {_limit(tool):,} characters, up to"
        f" {count(largest, True)} tokens. Every later call sent that again; the saving is for the"
        " part over the limit.",
        stakes=stakes,
        risk="low" if tool == TERMINAL else "medium",
        risk_note=risk,
        plan=[*set_keys(settings), KEEP_THE_RULE],
        prompt=habit,
        settings=settings,
        remedy=f"Cut {tool} results at {_limit(tool):,} characters" if settings else "",
        watch=Scope(category=TOOL_RESULTS, subject=tool),
    )


DETECTOR = Detector("bloat", version=1, report=report, spot=spot, of_pattern=False)
