"""Loops, and sessions so long that a checkpoint would have paid."""

from collections.abc import Iterator

from ...display import count, plural
from ..book import Book, Detector, Draft, parts_of
from ..checkpoint import cuts_of
from ..steps import Steps
from ..tally import Waste
from ..wording import KEEP_THE_RULE, in_sessions

MOST_TOOL_CALLS = 100
_LOOP, _LONG = "loop", "long"
_CAP = "compression.threshold_tokens"
_HARD_STOP = "tool_loop_guardrails.hard_stop_enabled"


def spot(steps: Steps) -> Iterator[Waste]:
    for loop in steps.loops:
        calls = list(filter(steps.is_needless, dict.fromkeys([item.enter for item in loop])))
        yield Waste(
            kind=_LOOP,
            message=loop[0].message,
            note=f"from call {loop[0].enter}, {steps.tool(loop[0])} gave nothing new"
            f" {len(loop)} times",
            results=loop,
            calls=calls,
            answers=[k - 1 for k in calls],
            items=loop,
        )
    if len(steps.all) > MOST_TOOL_CALLS:
        for cut in cuts_of(steps):
            yield Waste(
                kind=_LONG,
                message=steps.calls[cut.call].message,
                note=f"a checkpoint before call {cut.call + 1} of {len(steps.calls)} would have"
                f" summed up {count(cut.tokens, True)} tokens",
                items=cut.items,
                share=cut.share,
                start=cut.call,
            )


def report(book: Book) -> Iterator[Draft]:
    if stakes := book.stakes(_LOOP):
        parts = list(parts_of(stakes))
        loops, calls = (
            sum(part.count for part in parts),
            sum(len(stake.call_ids) for stake in stakes),
        )
        plan = [KEEP_THE_RULE]
        if not book.config.flag(_HARD_STOP, False):
            plan.append(f"To have Hermes stop loops, try `hermes-lens whatif {_HARD_STOP}=true`.")
        yield Draft(
            subject=_LOOP,
            title=f"The agent got stuck in {plural(loops, 'loop')}",
            why=f"{in_sessions(book, stakes)} it kept making the same calls and getting the same"
            f" results: {calls:,} tool calls that changed nothing.",
            stakes=stakes,
            risk="low",
            risk_note="The agent gives up sooner on an error that would have cleared by itself.",
            plan=plan,
            prompt="If a step gives the same result twice, do not try it again: change your"
            " approach or ask me. To wait for something, use one command that blocks until it"
            " is ready.",
        )
    if stakes := book.stakes(_LONG):
        which = "This session" if book.single else plural(len(stakes), "session")
        longest = max(stake.sheet.shape.tool_calls for stake in stakes)
        plan = [
            KEEP_THE_RULE,
            "At a milestone in a long task, send /compress, or /new with the summary.",
        ]
        if book.release.obeys(_CAP) and not book.config.get(_CAP):
            plan.append(f"To have Hermes do it, try `hermes-lens whatif {_CAP}=80000`.")
        yield Draft(
            subject=_LONG,
            title=f"{which} ran past {MOST_TOOL_CALLS} tool calls",
            why=f"The context grew over as many as {longest:,} tool calls, and each call sent all"
            " of it. The saving assumes one summary at the best moment, and subtracts its"
            " cost.",
            stakes=stakes,
            risk="medium",
            risk_note="A summary drops detail, so the agent may have to read some of it again.",
            plan=plan,
            prompt="In a long task, stop at a milestone after about 50 tool calls. Sum up what is"
            " done, what is left and which files matter, and suggest /compress or a new session.",
        )


DETECTOR = Detector("runaway", version=1, report=report, spot=spot, of_pattern=False)
