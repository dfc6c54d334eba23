"""One conversation, call by call, under a set of rules."""

from collections.abc import Callable, Collection, Iterable, Sequence
from operator import add
from typing import NamedTuple

from msgspec.structs import replace

from ..hermes.billing import cache_ttl_of, takes_cache_ttl
from ..hermes.model_guidance import guidance_tokens
from ..replay.replay import Leg
from .compaction import Compactor
from .conduct import Conduct
from .conversation import Conversation, Said, Step
from .forks import Fork, digest_tokens
from .tariffs import TTL_SECONDS, Market, Tariff, model_for, with_ttl

_MESSAGE_CHARS = 90  # the keys and ids that Hermes's rough count includes


class World(NamedTuple):
    """All that a rerun rests on, beside the conversation."""

    rules: Conduct
    now: Conduct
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


class InContext:
    """The messages that the next call sends."""

    def __init__(self) -> None:
        self.messages: list[Said] = []
        self.tokens = self.chars = 0.0
        self.old = 0.0  # the tokens that the call before sent too
        self.leaving: set[int] = set()  # the steps before which a message goes by itself

    def advance(self, index: int, added: Iterable[Said]) -> None:
        if index in self.leaving:
            self._hold([said for said in self.messages if said.leave != index])
        self.old = self.tokens
        for said in added:
            self.messages.append(said)
            self.leaving.add(said.leave)
            self.tokens += said.tokens
            self.chars += said.chars + _MESSAGE_CHARS

    def rewrite(self, messages: list[Said]) -> None:
        self._hold(messages)
        self.old = 0

    def _hold(self, messages: list[Said]) -> None:
        self.messages = messages
        self.tokens = sum([said.tokens for said in messages])
        self.chars = sum([said.chars for said in messages]) + _MESSAGE_CHARS * len(messages)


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
        self._conversation, self._world = conversation, world
        self._routes: dict[tuple[int, str | None], Meter] = {}
        # The session ran under the tier of its own day, which need not be today's.
        self._ttl = ran_under = cache_ttl_of(conversation.session)
        if world.rules.routing.ttl != world.now.routing.ttl:
            self._ttl = cache_ttl_of(conversation.session, world.rules.routing.ttl)
        self._moves_ttl = self._ttl != ran_under
        self._context = InContext()
        self._compactor = Compactor(world.rules.compaction, conversation)
        self.compactions: list[int] = []
        self.summaries = self.review_calls = 0.0  # within the window
        self.overflows = False  # a prompt passed the model's window
        self._run(more_fixed, forks, forced, by_rule and world.rules.compaction.enabled)

    def billed(self) -> dict[Tariff, Sequence[float]]:
        """The calls, and the tokens of prompts, cache reads and output, under each tariff."""
        billed: dict[Tariff, Sequence[float]] = {}
        for meter in self._routes.values():
            amounts = [meter.calls, meter.prompt, meter.read, meter.output]
            if meter.tariff in billed:
                amounts = list(map(add, amounts, billed[meter.tariff]))
            billed[meter.tariff] = amounts
        return billed

    def _run(
        self, more_fixed: float, forks: dict[int, Fork], forced: Collection[int], by_rule: bool
    ) -> None:
        rules, context = self._world.rules, self._context
        skipped = {at for setting in rules.skipping for at in setting.skipped(self._conversation)}
        added, prompt = rules.limits.added(self._conversation), 0.0
        leg: Leg | None = None
        for index, step in enumerate(self._conversation.steps):
            if index in skipped:
                context.advance(index, ())
                continue
            if step.leg is not leg:
                leg, route = step.leg, self._route(step.leg)
                window = self._world.window_of(route.model)
                trigger = rules.compaction.trigger(window)
                more = more_fixed + self._more_guidance(leg, route)
            context.advance(index, added[index])
            fixed = max(0, step.fixed + more)
            last = prompt * route.tariff.stretch
            if index in forced or (by_rule and self._is_due(step, fixed, last, trigger)):
                self._compact(index, step, window)
            elif 0 < rules.compaction.prunes_from <= last and _follows_tools(step):
                self._prune()
            prompt = fixed + context.tokens
            if prompt > window:
                self.overflows = True
            if step.counted:
                count = step.slot.count
                read = self._read(index, fixed, context.old, context.tokens - context.old)
                route.bill(count, prompt, read, step.slot.output / (count or 1))
                if index in forks:
                    self._review(forks[index], step, fixed)

    def _more_guidance(self, leg: Leg, route: Meter) -> float:
        """In the tokens of the model that really ran."""
        if route.model == leg.bill.model:
            return 0
        release = self._world.rules.release
        more = guidance_tokens(route.model, release) - guidance_tokens(leg.bill.model, release)
        return more / route.tariff.stretch

    def _is_due(self, step: Step, fixed: float, last_prompt: float, trigger: int) -> bool:
        """After a tool call Hermes goes by the last prompt, and else by a rough count."""
        release, context = self._world.rules.release, self._context
        if _follows_tools(step):
            if last_prompt >= trigger:
                return True
            if not release.compacts_with_care:
                return False
        messages = context.tokens if release.counts_from_usage else context.chars / 4
        return fixed + messages >= trigger

    def _prune(self) -> None:
        if pruned := self._compactor.prune(self._context.messages, self._context.chars):
            self._context.rewrite(pruned)

    def _compact(self, index: int, step: Step, window: int) -> None:
        if not (compacted := self._compactor.compact(self._context.messages, window)):
            return
        self._context.rewrite(compacted.kept)
        self.compactions.append(index)
        if step.counted:
            self.summaries += 1
            summarizer = self._route(step.leg, self._world.rules.routing.summarizer)
            summarizer.bill(1, compacted.prompt, 0, compacted.output)

    def _route(self, leg: Leg, aside: str | None = None) -> Meter:
        """The main loop's route, or that of a side task with its model ("" for the main one)."""
        if (id(leg), aside) not in self._routes:
            rules, now, market, _ = self._world
            model = aside or model_for(leg.bill.model, rules.routing, now.routing)
            tariff = market.moved(Tariff.of(leg.bill, leg.charge), leg.bill, model)
            is_changed = self._moves_ttl or model != leg.bill.model
            if is_changed and takes_cache_ttl(replace(leg.bill, model=model)):
                tariff = with_ttl(tariff, self._ttl)
            self._routes[id(leg), aside] = Meter(tariff, model)
        return self._routes[id(leg), aside]

    def _read(self, index: int, fixed: float, old: float, new: float) -> float:
        """Each part of a prompt is cached as far as it really was."""
        steps = self._conversation.steps
        slot, before = steps[index].slot, steps[index - 1].slot
        if self._moves_ttl and index and _obeys_ttl(steps[index].leg) and slot.at and before.at:
            idle = slot.at - before.at
            if TTL_SECONDS["5m"] < idle <= TTL_SECONDS["1h"] and slot.model == before.model:
                return fixed + old if idle <= TTL_SECONDS[self._ttl] else 0
        if index and not old:  # rewritten just now
            return fixed * slot.fixed_cached
        # A real compaction's figures tell of a loss that does not happen now.
        slot = before if steps[index].compacted else slot
        return fixed * slot.fixed_cached + old * slot.old_cached + new * slot.new_cached

    def _review(self, fork: Fork, step: Step, fixed: float) -> None:
        route, model = self._route(step.leg), self._world.rules.reviews.routed_model
        self.review_calls += fork.calls
        caches, read = step.leg.bill.cache_read > 0, 0.0
        if model in ("", route.model):
            shared = fixed + self._context.tokens
            prompt = max(0, shared + fork.beyond)
            if fork.cached is not None:
                read = prompt * fork.cached
            elif caches:
                read = min(shared, prompt)
        else:
            route = self._route(step.leg, model)
            prompt = fixed + digest_tokens(self._context.messages) + max(0, fork.beyond)
            if caches and fork.calls > 1:  # only its first call finds no cache
                read = prompt * (1 - 1 / fork.calls)
        route.bill(fork.calls, prompt, read, fork.output)


def _follows_tools(step: Step) -> bool:
    return bool(step.added) and step.added[-1].role == "tool"


def _obeys_ttl(leg: Leg) -> bool:
    return leg.bill.cache_write > 0 and takes_cache_ttl(leg.bill)
