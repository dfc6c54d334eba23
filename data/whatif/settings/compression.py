"""When Hermes compacts a conversation, and what it keeps."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from msgspec.structs import replace

from ...display import count
from ...hermes.version import SCHEMA_25, V0_13
from ..kinds import FLAG, share, whole
from ..policies import LARGE_WINDOW, LEAST_TRIGGER, CompactionPolicy
from ..setting import Setting

if TYPE_CHECKING:
    from ..compare import Difference
    from ..reach import Reach
    from ..regime import Regime


class BearsOnCompaction(Setting, family=True):
    assumptions: ClassVar[Sequence[str]] = (
        "Each compaction pays for a summary as long as your past ones, and its messages must be"
        " cached again.",
    )

    def reach(self, sessions: Reach, was: Any) -> Mapping[int, float]:
        return sessions.by_context()


class CompressionSetting(BearsOnCompaction, family=True):
    formerly = "compression.threshold"
    rests_on = ("model",)  # its window decides when Hermes compacts

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if rules.conduct().compaction.enabled or now.conduct().compaction.enabled:
            return None
        return f"{self.key} does nothing while {CompressionEnabled.pattern} is false."


class CompressionEnabled(CompressionSetting):
    pattern = "compression.enabled"
    kind = FLAG
    default = True
    since = V0_13
    steps = ()

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.enabled = self.value


class Threshold(CompressionSetting):
    pattern = "compression.threshold"
    kind = share(0.01, 1)
    default = 0.5
    since = V0_13
    steps = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.8, 0.85, 0.9)

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.threshold = self.value

    def why_idle_here(self, now: Regime, found: Difference) -> str | None:
        """For a threshold that moves the trigger of no model in use."""
        today, windows = now.conduct().compaction, found.windows.values()
        alone = replace(today, threshold=self.value)
        if alone == today or not windows:
            return None
        if any(alone.trigger(window) != today.trigger(window) for window in windows):
            return None
        least = f"{LEAST_TRIGGER:,} tokens"
        if floor := now.release.threshold_floor:
            least += f", nor under {floor:g} of a window below {count(LARGE_WINDOW)}"
        return (
            f"{self.key}={self.value:g} does nothing here: Hermes {now.release.name} never"
            f" compacts under {least}."
        )


class ThresholdTokens(CompressionSetting):
    pattern = "compression.threshold_tokens"
    kind = whole(0)
    default = 0
    since = SCHEMA_25
    steps = (0, 40000, 60000, 80000, 120000, 200000)

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.most_tokens = self.value


class TargetRatio(CompressionSetting):
    pattern = "compression.target_ratio"
    kind = share(0.1, 0.8)
    default = 0.2
    since = V0_13
    steps = (0.1, 0.15, 0.2, 0.3, 0.4)

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.tail_share = self.value

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if now.release.lean_tail:
            return f"This Hermes keeps a short tail of its own choosing, whatever {self.key} is."
        return super().why_idle(rules, now)


class ProtectLast(CompressionSetting):
    pattern = "compression.protect_last_n"
    kind = whole(0)
    default = 20
    since = V0_13
    steps = (4, 8, 12, 20, 40)

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.protects_last = self.value


class ProtectFirst(CompressionSetting):
    pattern = "compression.protect_first_n"
    kind = whole(0)
    default = 3
    since = V0_13
    steps = ()

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.protects_first = self.value


class PruneTokens(BearsOnCompaction):
    pattern = "compression.proactive_prune_tokens"
    kind = whole(0)
    default = 0
    since = SCHEMA_25
    assumptions = (
        "From that size of prompt, older tool results of over 8,000 characters become one line."
        " Each such pruning loses the cached messages, and the agent does not fetch them again.",
    )
    steps = (0, 24000, 48000, 80000, 120000)

    def compact(self, compaction: CompactionPolicy) -> None:
        compaction.prunes_from = self.value if compaction.enabled else 0
