"""The difference that other rules make to a profile's conversations.

Each conversation is rerun under both sets of rules, so whatever the rerun gets wrong in both
cancels out, and rules that change nothing give exactly nothing.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ..hermes.schedule import runs_a_day
from ..hermes.toolsets import known_name
from ..model import Usage
from . import forks
from .compaction import shown_windows, trigger, window_holding
from .conversation import Conversation
from .offers import fixed_change, withheld
from .regime import Regime
from .rerun import Rerun, World
from .tariffs import Market

# A real compaction this far under the trigger was asked for, so no setting moves it.
_BY_HAND = 0.7
_Run = Callable[[Collection[int], bool], Rerun]


@dataclass
class Difference:
    """Counts stand for all the conversations that the given ones represent."""

    usage: Usage = field(default_factory=Usage)
    compactions: list[float] = field(default_factory=lambda: [0, 0])  # before and after
    review_calls: list[float] = field(default_factory=lambda: [0, 0])
    overflows: float = 0
    windows: dict[str, int] = field(default_factory=dict)  # of the models that ran
    new_window: int = 0  # of the default model, where that is changed
    missed: Counter[str] = field(default_factory=Counter)  # uses of tools that would be gone

    def add(self, before: Rerun, after: Rerun, weight: float) -> None:
        self.usage += (after.usage() - before.usage()) * weight
        self.overflows += weight * (after.overflows and not before.overflows)
        for side, rerun in enumerate((before, after)):
            self.compactions[side] += weight * rerun.summaries
            self.review_calls[side] += weight * rerun.review_calls


def share_of_runs(job: str | None, rules: Regime, now: Regime) -> float:
    """How many runs a job would have for each that it had."""
    if now.of_job(job, "enabled") and not rules.of_job(job, "enabled"):
        return 0
    old, new = now.of_job(job, "schedule"), rules.of_job(job, "schedule")
    often, then = (runs_a_day(old), runs_a_day(new)) if old != new else (None, None)
    return then / often if often and then else 1


def compare(
    weighted: Sequence[tuple[Conversation, float]],
    rules: Regime,
    now: Regime,
    market: Market,
    known_window: Callable[[str, int | None], int],
) -> Difference:
    """`known_window` gives a model's window from the one that its compactions show, if any."""
    found, conversations = Difference(), [conversation for conversation, _ in weighted]
    shown = shown_windows(conversations, now)
    offers = [withheld(conversation, now) for conversation in conversations]
    real = []
    for conversation, offer in zip(conversations, offers, strict=True):
        due = forks.due_after(conversation, forks.nudges_of(now, offer))
        real.append((due, forks.real_forks(conversation, due)))
    usual, runs = forks.usual_fork(real), cache(lambda job: share_of_runs(job, rules, now))
    moves_trigger = rules.differs(now, "compression.", "model.context_length")
    for (conversation, weight), offer, (was_due, ran) in zip(weighted, offers, real, strict=True):
        new_offer, moved = withheld(conversation, rules), ran
        if (nudges := forks.nudges_of(rules, new_offer)) != forks.nudges_of(now, offer):
            moved = forks.moved_forks(conversation, ran, was_due, nudges, usual)
        windows = _Windows(conversation, now, lambda model: known_window(model, shown.get(model)))
        more = fixed_change(conversation, offer, new_offer, now)
        before, after = _both(
            partial(Rerun, conversation, World(now, now, market, windows.under(now)), 0, ran),
            partial(
                Rerun, conversation, World(rules, now, market, windows.under(rules)), more, moved
            ),
            list(conversation.compactions),
            windows.by_hand,
            moves_trigger,
        )
        found.add(before, after, weight * runs(conversation.session.job))
        found.windows |= windows.real
        if rules["model.default"] not in ("", now["model.default"]):
            found.new_window = windows.under(rules)(rules["model.default"])
        if gone := new_offer.tools - offer.tools:
            calls = conversation.transcript.calls
            used = (tool for call in calls for tool in call.tools)
            found.missed.update(tool for tool in used if known_name(tool) in gone)
    return found


def _both(
    as_is: _Run, changed: _Run, real: list[int], by_hand: set[int], moves_trigger: bool
) -> tuple[Rerun, Rerun]:
    """Where the rule misses the real compactions, they stand, unless the change is about them."""
    before, after = as_is(by_hand, True), changed(by_hand, True)
    if before.compactions == real:
        return before, after
    if real and (moves_trigger or before.compactions != after.compactions):
        return before, after
    sooner = not real and after.compactions and after.compactions[0] < before.compactions[0]
    return as_is(real, False), after if moves_trigger and sooner else changed(real, False)


class _Windows:
    """A conversation that grew past a model's trigger shows that it had a larger window."""

    def __init__(
        self, conversation: Conversation, now: Regime, known: Callable[[str], int]
    ) -> None:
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

    def under(self, rules: Regime) -> Callable[[str], int]:
        def window_of(model: str) -> int:
            set_for = model == rules["model.default"] and rules["model.context_length"]
            return int(set_for or self.real.get(model) or self._known(model))

        return window_of
