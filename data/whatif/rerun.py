"""One conversation, call by call, under a set of rules."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from ..model import Usage
from ..replay.replay import Leg
from .compaction import Compactor, trigger
from .conversation import Conversation, Said, Step
from .forks import Fork, digest_tokens, routed_model
from .limits import Limits
from .regime import Regime
from .tariffs import TTL_SECONDS, Market, Tariff, model_for, obeys_ttl, with_ttl

_MESSAGE_CHARS = 90  # the keys and ids that Hermes's rough count includes


class World(NamedTuple):
    """All that a rerun rests on, beside the conversation."""

    rules: Regime
    now: Regime
    market: Market
    window_of: Callable[[str], int]


class Meter:
    """The calls of one leg that go to one model."""

    def __init__(self, tariff: Tariff, model: str) -> None:
        self.tariff, self.model = tariff, model
        self.calls = self.prompt = self.read = self.output = 0.0

    def bill(self, calls: float, prompt: float, read: float, output: float) -> None:
        self.calls += calls
        self.prompt += calls * prompt
        self.read += calls * read
        self.output += calls * output


class Rerun:
    """Compacts before the steps in `forced` and, if `by_rule`, whenever Hermes would."""

    def __init__(
        self,
        conversation: Conversation,
        world: World,
        more_fixed: float,
        forks: dict[int, Fork],
        forced: Collection[int],
        by_rule: bool,
    ) -> None:
        self._conversation, self._world, rules = conversation, world, world.rules
        self._routes: dict[tuple[int, str | None], Meter] = {}
        self._ttl = rules["prompt_caching.cache_ttl"], world.now["prompt_caching.cache_ttl"]
        self.compactions: list[int] = []
        self.summaries = self.review_calls = 0.0  # within the window
        self.overflows = False  # a prompt passed the model's window
        limits = Limits(rules, world.now, conversation.session.job)
        compactor, by_rule = (
            Compactor(rules, conversation),
            by_rule and rules["compression.enabled"],
        )
        careful, anchored = rules.release.compacts_with_care, rules.release.counts_from_usage
        context: list[Said] = []
        leaving: set[int] = set()
        size = chars = prompt = 0.0
        leg: Leg | None = None
        for index, step in enumerate(conversation.steps):
            if step.leg is not leg:
                leg, route = step.leg, self._route(step.leg)
                window = world.window_of(route.model)
                limit = trigger(rules, window)
            if index in leaving:
                context = [said for said in context if said.leave != index]
                size, chars = _sizes(context)
            old, fixed = size, max(0, step.fixed + more_fixed)
            for said in step.added:
                said = limits.applied_to(said) if said.extent or said.skill else said
                context.append(said)
                leaving.add(said.leave)
                size, chars = size + said.tokens, chars + said.chars + _MESSAGE_CHARS
            # After a tool call Hermes goes by the last prompt, and else by a rough count.
            looping = bool(step.added) and step.added[-1].role == "tool"
            last = prompt * route.tariff.stretch if looping else 0
            rough = fixed + (size if anchored else chars / 4) if careful or not looping else 0
            due = index in forced or (by_rule and (last >= limit or rough >= limit))
            if due and (compacted := compactor.compact(context, window)):
                context, old = compacted.kept, 0
                size, chars = _sizes(context)
                self.compactions.append(index)
                if step.counted:
                    self.summaries += 1
                    summarizer = self._route(leg, rules["auxiliary.compression.model"])
                    summarizer.bill(1, compacted.prompt, 0, compacted.output)
            prompt = fixed + size
            self.overflows |= prompt > window
            if step.counted:
                count = step.slot.count
                read = self._read(index, fixed, old, size - old)
                route.bill(count, prompt, read, step.slot.output / (count or 1))
                if fork := forks.get(index):
                    self._review(fork, step, fixed, context)

    def usage(self) -> Usage:
        routes = self._routes.values()
        return sum((r.tariff.usage(r.calls, r.prompt, r.read, r.output) for r in routes), Usage())

    def _route(self, leg: Leg, aside: str | None = None) -> Meter:
        """The main loop's route, or that of a side task with its model ("" for the main one)."""
        if (id(leg), aside) not in self._routes:
            rules, now, market, _ = self._world
            model = aside or model_for(self._conversation.session, leg.bill.model, rules, now)
            tariff = market.moved(Tariff.of(leg.bill, leg.charge), leg.bill, model)
            if self._moves_ttl(leg) and "claude" in model.lower():
                tariff = with_ttl(tariff, *self._ttl)
            self._routes[id(leg), aside] = Meter(tariff, model)
        return self._routes[id(leg), aside]

    def _moves_ttl(self, leg: Leg) -> bool:
        return self._ttl[0] != self._ttl[1] and obeys_ttl(leg.bill)

    def _read(self, index: int, fixed: float, old: float, new: float) -> float:
        """Each part of a prompt is cached as far as it really was."""
        steps = self._conversation.steps
        slot, before = steps[index].slot, steps[index - 1].slot
        if index and self._moves_ttl(steps[index].leg) and slot.at and before.at:
            idle = slot.at - before.at
            if TTL_SECONDS["5m"] < idle <= TTL_SECONDS["1h"] and slot.model == before.model:
                return fixed + old if idle <= TTL_SECONDS[self._ttl[0]] else 0
        if index and not old:  # compacted just now
            return fixed * slot.fixed_cached
        # A real compaction's figures tell of a loss that does not happen now.
        slot = before if steps[index].compacted else slot
        return fixed * slot.fixed_cached + old * slot.old_cached + new * slot.new_cached

    def _review(self, fork: Fork, step: Step, fixed: float, context: list[Said]) -> None:
        main, model = self._route(step.leg), routed_model(self._world.rules)
        self.review_calls += fork.calls
        caches, beyond = step.leg.bill.cache_read > 0, fork.beyond
        if model in ("", main.model):
            shared = fixed + _sizes(context)[0]
            prompt = max(0, shared + beyond)
            read = min(shared, prompt) * caches if fork.cached is None else prompt * fork.cached
            main.bill(fork.calls, prompt, read, fork.output)
        else:
            prompt = fixed + digest_tokens(context) + max(0, beyond)
            # Only its first call finds no cache.
            read = prompt * max(0, 1 - 1 / fork.calls) * caches if fork.calls else 0
            self._route(step.leg, model).bill(fork.calls, prompt, read, fork.output)


def _sizes(context: list[Said]) -> tuple[float, float]:
    tokens = sum([said.tokens for said in context])
    return tokens, sum([said.chars for said in context]) + _MESSAGE_CHARS * len(context)
