"""Whether Hermes stops an agent that keeps making the same tool call."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from ...hermes.tool_calls import READ, SEARCH, TERMINAL
from ...hermes.version import V0_13
from ..kinds import FLAG, SWITCH
from ..setting import KnobGroup, Setting

if TYPE_CHECKING:
    from ..conversation import Conversation, Said
    from ..reach import Reach

_ALLOWED = 5  # like calls in one turn
# From this schema it also stops a command that keeps succeeding with the same output.
_STOPS_ANY_TOOL = 30


class HardStop(Setting):
    pattern = "tool_loop_guardrails.hard_stop_enabled"
    kind = FLAG
    default = False
    since = V0_13
    assumptions = (
        f"A tool call is stopped once it has had the same result {_ALLOWED} times in a turn. Only"
        " the further repeats are saved: the rest of that turn's work is still done.",
    )
    steps = SWITCH
    knob_group = KnobGroup.SWITCHES

    def skipped(self, conversation: Conversation) -> list[int]:
        if not self.value:
            return []
        any_tool = conversation.session.configured.schema >= _STOPS_ANY_TOOL
        seen, stopped = Counter[tuple[int, int]](), []
        for index, step in enumerate(conversation.steps):
            if any(said.role == "user" for said in step.added):
                seen.clear()
                continue
            results = [said for said in step.added if said.use]
            watched = [s.use for s in results if s.use and (any_tool or _is_watched(s))]
            calls = [(use.request, use.result) for use in watched]
            if results and len(calls) == len(results) and all(seen[c] >= _ALLOWED for c in calls):
                stopped.append(index)
            seen.update(calls)
        return stopped

    def reach(self, sessions: Reach, was: bool) -> Mapping[int, float]:
        return sessions.by_spend(lambda member: member.calls > _ALLOWED)


def _is_watched(said: Said) -> bool:
    """A call that failed, or that only looked and was no command."""
    if said.use is None:
        return False
    return said.use.failed or (said.use.effect in (READ, SEARCH) and said.tool != TERMINAL)
