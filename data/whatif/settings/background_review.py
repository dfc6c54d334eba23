"""Which background reviews run, and on what model."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from ...hermes.version import SCHEMA_26, V0_13, V0_19
from ...masking import masked_address
from ..kinds import FLAG, NAME, whole
from ..policies import ReviewPolicy
from ..setting import Setting
from .model_choice import ModelSetting

if TYPE_CHECKING:
    from ..reach import Reach
    from ..regime import Regime


class NudgeInterval(Setting, family=True):
    kind = whole(0)
    default = 10
    assumptions = ()
    steps = (0, 5, 10, 15, 20, 30, 50, 100)

    def reach(self, sessions: Reach, was: int) -> Mapping[int, float]:
        if 0 < was < (self.value or math.inf):  # reviews only get rarer
            return sessions.by_reviews()
        return sessions.by_spend(lambda m: m.calls >= self.value or sessions.has_family(m))


class MemoryNudge(NudgeInterval):
    pattern = "memory.nudge_interval"
    since = V0_13

    def review(self, reviews: ReviewPolicy) -> None:
        reviews.memory_interval = self.value


class SkillNudge(NudgeInterval):
    pattern = "skills.creation_nudge_interval"
    mistaken = r"skills\.nudge_interval"
    since = V0_13

    def review(self, reviews: ReviewPolicy) -> None:
        reviews.skill_interval = self.value


class ReviewSetting(Setting, family=True):
    formerly = f"{MemoryNudge.pattern} and {SkillNudge.pattern}"

    def reach(self, sessions: Reach, was: Any) -> Mapping[int, float]:
        return sessions.by_reviews()


class ReviewsEnabled(ReviewSetting):
    pattern = "auxiliary.background_review.enabled"
    mistaken = r"(memory|skills|auxiliary)\.review\..*"
    kind = FLAG
    default = True
    since = SCHEMA_26
    assumptions = ()
    steps = ()

    def review(self, reviews: ReviewPolicy) -> None:
        reviews.enabled = self.value


class ReviewRoute(ReviewSetting, family=True):
    kind = NAME
    assumptions: ClassVar[Sequence[str]] = (
        "A review on another model gets a summary and the last 24 messages, none of it cached.",
    )

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if rules.conduct().reviews.routed_model or now.conduct().reviews.routed_model:
            return None
        return (
            f"{self.key} does nothing alone: Hermes needs both {ReviewModel.pattern} and"
            f" {ReviewProvider.pattern} (such as {now.stated_provider or 'openrouter'})."
        )


class ReviewModel(ReviewRoute, ModelSetting):
    pattern = "auxiliary.background_review.model"
    mistaken = r"(memory|skills|auxiliary)\.review\.(model|provider)"
    since = V0_19

    @classmethod
    def advice(cls) -> str:
        return f"{cls.pattern}, together with its .provider"

    def review(self, reviews: ReviewPolicy) -> None:
        reviews.model = self.value

    def companions(self, current: Mapping[str, str], provider: str) -> Iterator[str]:
        key, unset = ReviewProvider.pattern, ReviewProvider.default
        if current.get(key) == unset:
            yield f"{key}={provider if self.value and provider else unset}"


class ReviewProvider(ReviewRoute):
    pattern = "auxiliary.background_review.provider"
    default = "auto"
    since = V0_19
    steps = ()

    def review(self, reviews: ReviewPolicy) -> None:
        reviews.has_provider = self.value not in ("", self.default)


class ReviewAddress(ReviewRoute):
    pattern = "auxiliary.background_review.base_url"
    default = ""
    since = V0_19
    assumptions = ()
    steps = ()
    replayed_with = ReviewModel

    @classmethod
    def masked(cls, value: str) -> str:
        return masked_address(value)
