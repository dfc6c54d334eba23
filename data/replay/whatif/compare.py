"""The difference that other rules make to a profile's conversations.

Each conversation is rerun under both sets of rules, so whatever the rerun gets wrong in both
cancels out, and rules that change nothing give exactly nothing.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache

from ...hermes.schedule import runs_a_day
from . import reviews
from .compaction import shown_windows, trigger, window_holding
from .conversation import Conversation
from .rerun import Rerun, World
from .rules import Rules
from .tariffs import Market, Tally
from .tools import fixed_change, withheld

# A real compaction this far under the trigger was asked for, so no setting moves it.
_BY_HAND = 0.7


@dataclass
class Difference:
    """Counts stand for all the conversations that the given ones represent."""

    tally: Tally = field(default_factory=Tally)
    compactions: list[float] = field(default_factory=lambda: [0, 0])  # before and after
    review_calls: list[float] = field(default_factory=lambda: [0, 0])
    overflows: float = 0
    windows: dict[str, int] = field(default_factory=dict)  # of the models that ran
    missed: Counter[str] = field(default_factory=Counter)  # uses of tools that would be gone


def share_of_runs(job: str | None, rules: Rules, now: Rules) -> float:
    """How many runs a job would have for each that it had."""
    if now.of_job(job, "enabled") and not rules.of_job(job, "enabled"):
        return 0
    old, new = now.of_job(job, "schedule"), rules.of_job(job, "schedule")
    often, then = (runs_a_day(old), runs_a_day(new)) if old != new else (None, None)
    return then / often if often and then else 1


def compare(
    weighted: Sequence[tuple[Conversation, float]],
    rules: Rules,
    now: Rules,
    market: Market,
    known_window: Callable[[str, int | None], int],
) -> Difference:
    """`known_window` gives a model's window from the one that its compactions show, if any."""
    found = Difference()
    conversations = [conversation for conversation, _ in weighted]
    shown = shown_windows(conversations, now)
    offers = [(withheld(c, now), withheld(c, rules)) for c in conversations]
    real = []
    for conversation, (as_is, _) in zip(conversations, offers, strict=True):
        due = reviews.due_after(conversation, reviews.nudges_of(now, as_is))
        real.append((due, reviews.real_forks(conversation, due)))
    usual = reviews.usual_fork(real)
    runs = cache(lambda job: share_of_runs(job, rules, now))
    for (conversation, weight), offer, (was_due, forks) in zip(weighted, offers, real, strict=True):
        weight *= runs(conversation.session.job)
        nudges, moved = reviews.nudges_of(rules, offer[1]), forks
        if nudges != reviews.nudges_of(now, offer[0]):
            due = reviews.due_after(conversation, nudges)
            moved = reviews.moved_forks(conversation, forks, was_due, due, usual)
        windows = _Windows(conversation, now, lambda model: known_window(model, shown.get(model)))
        sides = (
            (World(now, now, market, windows.under(now)), 0.0, forks),
            (
                World(rules, now, market, windows.under(rules)),
                fixed_change(conversation, *offer),
                moved,
            ),
        )
        before, after = (Rerun(conversation, *side, windows.by_hand, True) for side in sides)
        if before.compactions == after.compactions != list(conversation.compactions) and (
            not rules.differs(now, "compression.")
        ):
            before, after = (
                Rerun(conversation, *s, conversation.compactions, False) for s in sides
            )
        change = after.tally()
        change.add(before.tally(), -1)
        found.tally.add(change, weight)
        for side, (rerun, ran) in enumerate(((before, forks), (after, moved))):
            steps = conversation.steps
            found.compactions[side] += weight * sum(steps[k].counted for k in rerun.compactions)
            calls = sum(fork.calls for at, fork in ran.items() if steps[at].counted)
            found.review_calls[side] += weight * calls
        found.overflows += weight * (after.overflows and not before.overflows)
        found.windows |= windows.real
        if gone := offer[1].tools - offer[0].tools:
            calls_made = conversation.trace.calls
            found.missed.update(tool for call in calls_made for tool in call.tools if tool in gone)
    return found


class _Windows:
    """A conversation that grew past a model's trigger shows that it had a larger window."""

    def __init__(self, conversation: Conversation, now: Rules, known: Callable[[str], int]) -> None:
        self._known = known
        peaks: dict[str, float] = {}
        for step in conversation.steps:
            if step.slot.stored and step.slot.count == 1:
                peaks[step.slot.model] = max(peaks.get(step.slot.model, 0), step.slot.prompt)
        self.real = {model: known(model) for model in peaks}
        if now["compression.enabled"] and not conversation.compactions:
            self.real = {m: window_holding(peaks[m], self.real[m], now) for m in peaks}
        last = {k: conversation.steps[k - 1].slot for k in conversation.compactions}
        self.by_hand = {
            index
            for index, slot in last.items()
            if not now["compression.enabled"]
            or slot.prompt / (slot.count or 1) < _BY_HAND * trigger(now, known(slot.model))
        }

    def under(self, rules: Rules) -> Callable[[str], int]:
        def window_of(model: str) -> int:
            set_for = model == rules["model.default"] and rules["model.context_length"]
            return int(set_for or self.real.get(model) or self._known(model))

        return window_of
