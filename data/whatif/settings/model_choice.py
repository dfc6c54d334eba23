"""Which model does the work: the main loop's, a delegate's, and the one that summarises."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from ...hermes.config import Config, Key
from ...hermes.cron import Job, stops_for_new_model
from ...hermes.version import SCHEMA_26, V0_13
from ..kinds import NAME, whole
from ..policies import Origin, Routing
from ..setting import KnobChoices, KnobGroup, Setting
from .compression import BearsOnCompaction

if TYPE_CHECKING:
    from ..conversation import Conversation
    from ..reach import Reach
    from ..regime import Regime
    from ..tariffs import Market


class ModelSetting(Setting, family=True):
    kind = NAME
    default = ""
    assumptions: ClassVar[Sequence[str]] = (
        "The other model does the same work at its list price or yours, with the same share of"
        " cached tokens. Where both models have run here, its own tokenizer counts the tokens.",
    )
    steps: ClassVar[Sequence[object]] = ("",)  # no model of its own; the home's models follow
    knob_group = KnobGroup.MODELS

    @property
    def model(self) -> str:
        return str(self.value)

    def unknowns(self, now: Regime, market: Market, some: Sequence[Conversation]) -> Iterator[str]:
        if self.model and not market.prices.rates(self.model, now.provider):
            yield (
                f"{self.model} has no known price, so its cost is left as it was. `hermes-lens"
                " price` sets one."
            )

    def knob_steps(self, choices: KnobChoices) -> Sequence[object] | None:
        return [*self.steps, *choices.models] if self.steps else None


class DefaultModel(ModelSetting):
    pattern = "model.default"
    alias = "model"
    kind = NAME._replace(parse=lambda text: NAME.parse(text) or None)
    since = V0_13
    assumptions = (
        *ModelSetting.assumptions,
        "A session for which you picked another model keeps that model.",
    )

    @classmethod
    def places(cls, config: Config) -> Mapping[str, Key]:
        return {"": config.model_key}

    def route(self, routing: Routing, origin: Origin) -> None:
        routing.default = self.value

    def reach(self, sessions: Reach, was: str) -> Mapping[int, float]:
        return sessions.by_spend()

    def why_misnamed(self, models_run: Sequence[str]) -> str | None:
        """Under a second name, a model would lose the window that its history shows."""
        for full in models_run:
            if full.endswith(f"/{self.model}"):
                return (
                    f"Your history has no {self.model}, so it is not replayed. Did you mean {full}?"
                )
        return None

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if unset := now.unresolved.get(self.key):
            return f"{unset} So the sessions that it would move are not known."
        return None

    def knob_steps(self, choices: KnobChoices) -> Sequence[object] | None:
        return choices.models if self.value else None

    def edit_notes(self, jobs: Iterable[Job]) -> Iterator[str]:
        for job in filter(stops_for_new_model, jobs):
            yield f"Hermes will skip the job “{job.name}” until it is given a model of its own."


class CronModel(ModelSetting):
    pattern = "cron.model"
    since = SCHEMA_26
    assumptions = (*ModelSetting.assumptions, "A job that has a model of its own keeps it.")

    def route(self, routing: Routing, origin: Origin) -> None:
        if origin.job:
            routing.own = routing.own or self.value

    def reach(self, sessions: Reach, was: str) -> Mapping[int, float]:
        return sessions.by_spend(lambda member: member.job is not None)


class ContextLength(BearsOnCompaction):
    pattern = "model.context_length"
    kind = whole(64_000)
    default = 0
    since = V0_13
    steps = ()

    def route(self, routing: Routing, origin: Origin) -> None:
        routing.window = self.value


class DelegationSetting(Setting, family=True):
    def reach(self, sessions: Reach, was: str) -> Mapping[int, float]:
        return sessions.by_spend(lambda member: member.is_child)


class DelegateModel(DelegationSetting, ModelSetting):
    pattern = "delegation.model"
    since = V0_13

    def route(self, routing: Routing, origin: Origin) -> None:
        if origin.is_delegate:
            routing.own = self.value


class DelegateProvider(DelegationSetting):
    pattern = "delegation.provider"
    kind = NAME
    default = ""
    since = V0_13
    assumptions = ()
    steps = ()
    replayed_with = DelegateModel


class SummaryModel(BearsOnCompaction, ModelSetting):
    pattern = "auxiliary.compression.model"
    since = V0_13
    steps = ()

    def route(self, routing: Routing, origin: Origin) -> None:
        routing.summarizer = self.value


class SummaryProvider(BearsOnCompaction):
    pattern = "auxiliary.compression.provider"
    kind = NAME
    default = "auto"
    since = V0_13
    steps = ()
    replayed_with = SummaryModel
