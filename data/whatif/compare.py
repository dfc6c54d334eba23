"""The difference that other rules make to a profile's conversations.

Each conversation is rerun under both sets of rules, so whatever the rerun gets wrong in both
cancels out, and rules that change nothing give exactly nothing. Both start from what the
conversation ran under, so a saving that the user has made since is not counted again.
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import NamedTuple

from msgspec import structs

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
from .tariffs import Market, Tariff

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

    def add_usage(self, *terms: tuple[Rerun, float]) -> None:
        """The sum of these bills, each times its factor."""
        # Summing first leaves one amount to price for each tariff, and mostly none.
        sums: dict[Tariff, list[float]] = {}
        for rerun, factor in terms:
            for tariff, amounts in rerun.billed().items():
                so_far = sums.get(tariff, _NOTHING)
                sums[tariff] = [a + b * factor for a, b in zip(so_far, amounts, strict=True)]
        for tariff, more in sums.items():
            if any(more):
                self.usage += tariff.usage(*more)

    def add_events(self, before: Rerun, after: Rerun, weight: float) -> None:
        if after.overflows and not before.overflows:
            self.overflows += weight
        for side, rerun in enumerate((before, after)):
            self.compactions[side] += weight * rerun.summaries
            self.review_calls[side] += weight * rerun.review_calls


class _Conducts(NamedTuple):
    """What a conversation ran under, and today's rules and the new ones as changes of that."""

    then: Conduct
    old: Conduct
    new: Conduct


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
    conducts, real = _conducts_of(conversations, rules, now), []
    for conversation, (then, _, _) in zip(conversations, conducts, strict=True):
        due = forks.due_after(conversation, forks.nudges_of(then.reviews, offer_of(then)))
        real.append((due, forks.real_forks(conversation, due)))
    usual = forks.usual_fork(real)

    def run_under(conduct: Conduct) -> _Run:
        offer, first_offer, moved = offer_of(conduct), offer_of(then), ran
        nudges = forks.nudges_of(conduct.reviews, offer)
        if nudges != forks.nudges_of(then.reviews, first_offer):
            moved = forks.moved_forks(conversation, ran, was_due, nudges, usual)
        world = World(conduct, then, market, windows.under(conduct.routing))
        more = fixed_change(conversation, first_offer, offer, now)
        return partial(Rerun, conversation, world, more, moved)

    for at, (conversation, weight) in enumerate(weighted):
        (then, old, new), (was_due, ran) = conducts[at], real[at]
        windows = _Windows(conversation, old.compaction, lambda m: known_window(m, shown.get(m)))
        compactions = list(conversation.compactions)
        before, after = _both(
            run_under(old), run_under(new), compactions, windows.by_hand, _moves_trigger(old, new)
        )
        runs = weight * new.recurrence.runs
        if then is old:
            found.add_usage((after, runs), (before, -runs))
        else:  # the caller adds the runs that come or go whole, at what they really cost
            whole = weight * (rules.conduct(conversation.origin).recurrence.runs - 1)
            as_it_ran = run_under(then)(compactions, False)
            found.add_usage(
                (after, runs), (before, -weight * old.recurrence.runs), (as_it_ran, -whole)
            )
        found.add_events(before, after, runs)
        found.windows |= windows.real
        if new.routing.default not in ("", old.routing.default):
            found.new_window = windows.under(new.routing)(new.routing.default)
        if gone := offer_of(new).tools - offer_of(old).tools:
            used = (tool for call in conversation.transcript.calls for tool in call.tools)
            found.missed.update(tool for tool in used if known_name(tool) in gone)
    return found


def _conducts_of(
    conversations: Sequence[Conversation], rules: Regime, now: Regime
) -> list[_Conducts]:
    regimes, conducts = {"()": (now, now, rules)}, []
    for conversation in conversations:
        looser = now.loosened_for(conversation.session)
        if (key := repr(looser)) not in regimes:  # a setting may hold a list, which has no hash
            then = replace(now.changed(looser), today=None)
            today, new = (then.changed(it.settings.values()) for it in (now, rules))
            regimes[key] = then, today, new
        conducts.append(_Conducts(*(it.conduct(conversation.origin) for it in regimes[key])))
    return conducts


def _moves_trigger(old: Conduct, new: Conduct) -> bool:
    without_pruning = structs.replace(new.compaction, prunes_from=old.compaction.prunes_from)
    return old.compaction != without_pruning or old.routing.window != new.routing.window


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
