"""The difference that other rules make to a profile's conversations.

Each conversation is rerun under both sets of rules, so whatever the rerun gets wrong in both
cancels out, and rules that change nothing give exactly nothing.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cache, partial

from ..hermes.toolsets import known_name
from ..model import Usage
from . import forks
from .compaction import shown_windows, window_holding
from .conduct import Conduct
from .conversation import Conversation
from .offers import fixed_change, withheld
from .policies import CompactionPolicy, Routing
from .regime import Regime
from .rerun import Rerun, World
from .tariffs import Market

# A real compaction this far under the trigger was asked for, so no setting moves it.
_BY_HAND = 0.7
_NOTHING = (0, 0, 0, 0)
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
        # Subtracting first leaves one amount to price for each tariff, and mostly none.
        old, new = before.billed(), after.billed()
        for tariff in old | new:
            more = [
                b - a
                for a, b in zip(old.get(tariff, _NOTHING), new.get(tariff, _NOTHING), strict=True)
            ]
            if any(more):
                self.usage += tariff.usage(*[amount * weight for amount in more])
        if after.overflows and not before.overflows:
            self.overflows += weight
        for side, rerun in enumerate((before, after)):
            self.compactions[side] += weight * rerun.summaries
            self.review_calls[side] += weight * rerun.review_calls


def compare(
    weighted: Sequence[tuple[Conversation, float]],
    rules: Regime,
    now: Regime,
    market: Market,
    known_window: Callable[[str, int | None], int],
) -> Difference:
    """`known_window` gives a model's window from the one that its compactions show, if any."""
    found, conversations = Difference(), [conversation for conversation, _ in weighted]
    shown, offer_of = shown_windows(conversations, now.conduct().compaction), cache(withheld)
    real = []
    for conversation in conversations:
        old = now.conduct(conversation.origin)
        due = forks.due_after(conversation, forks.nudges_of(old.reviews, offer_of(old)))
        real.append((due, forks.real_forks(conversation, due)))
    usual = forks.usual_fork(real)
    for (conversation, weight), (was_due, ran) in zip(weighted, real, strict=True):
        old, new = now.conduct(conversation.origin), rules.conduct(conversation.origin)
        offer, new_offer, moved = offer_of(old), offer_of(new), ran
        nudges = forks.nudges_of(new.reviews, new_offer)
        if nudges != forks.nudges_of(old.reviews, offer):
            moved = forks.moved_forks(conversation, ran, was_due, nudges, usual)
        windows = _Windows(conversation, old.compaction, lambda m: known_window(m, shown.get(m)))
        as_is = World(old, old, market, windows.under(old.routing))
        changed = World(new, old, market, windows.under(new.routing))
        more = fixed_change(conversation, offer, new_offer, now)
        before, after = _both(
            partial(Rerun, conversation, as_is, 0, ran),
            partial(Rerun, conversation, changed, more, moved),
            list(conversation.compactions),
            windows.by_hand,
            _moves_trigger(old, new),
        )
        found.add(before, after, weight * new.recurrence.runs)
        found.windows |= windows.real
        if new.routing.default not in ("", old.routing.default):
            found.new_window = changed.window_of(new.routing.default)
        if gone := new_offer.tools - offer.tools:
            used = (tool for call in conversation.transcript.calls for tool in call.tools)
            found.missed.update(tool for tool in used if known_name(tool) in gone)
    return found


def _moves_trigger(old: Conduct, new: Conduct) -> bool:
    return old.compaction != new.compaction or old.routing.window != new.routing.window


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
        self, conversation: Conversation, now: CompactionPolicy, known: Callable[[str], int]
    ) -> None:
        self._known = known
        peaks: dict[str, float] = {}
        for step in conversation.steps:
            if step.slot.stored and step.slot.count == 1:
                peaks[step.slot.model] = max(peaks.get(step.slot.model, 0), step.slot.prompt)
        self.real = {model: known(model) for model in peaks}
        if now.enabled and not conversation.compactions:
            self.real = {m: window_holding(peaks[m], self.real[m], now) for m in peaks}
        last = {k: conversation.steps[k - 1].slot for k in conversation.compactions}
        self.by_hand = {
            index
            for index, slot in last.items()
            if not now.enabled
            or slot.prompt / (slot.count or 1) < _BY_HAND * now.trigger(known(slot.model))
        }

    def under(self, routing: Routing) -> Callable[[str], int]:
        def window_of(model: str) -> int:
            if model == routing.default and routing.window:
                return routing.window
            return self.real.get(model) or self._known(model)

        return window_of
