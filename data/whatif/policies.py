"""What the settings decide, in the rerun's own terms. A setting's replay rule fills these in."""

from typing import NamedTuple

from msgspec import Struct, field

from ..hermes.version import Release

LEAST_TRIGGER, LARGE_WINDOW = 64_000, 512_000


class Origin(NamedTuple):
    """All that a rule may know of a session. The default is a chat that is no job's."""

    job: str | None = None
    source: str = ""
    is_delegate: bool = False


class Kept(Struct, gc=False):
    """What is left of a message, in characters."""

    release: Release
    chars: float
    note: int = 0  # what Hermes writes in place of the text that it leaves out


class ToolChoice(Struct):
    disabled: list[str] = field(default_factory=list)
    of_platform: list[str] | None = None  # None gives it the usual toolsets
    of_job: list[str] = field(default_factory=list)
    servers: dict[str, bool] = field(default_factory=dict)


class Routing(Struct):
    default: str = ""
    window: int = 0  # of the default model, where it is set
    own: str = ""  # the model that such a session has in place of the default
    summarizer: str = ""
    ttl: str = ""  # how long a prompt stays cached


class ReviewPolicy(Struct):
    enabled: bool = True
    memory_interval: int = 0
    skill_interval: int = 0
    model: str = ""
    has_provider: bool = False

    @property
    def routed_model(self) -> str:
        """Hermes takes the review model only together with a provider."""
        return self.model if self.has_provider else ""


class CompactionPolicy(Struct):
    release: Release
    enabled: bool = True
    threshold: float = 0
    most_tokens: int = 0  # 0 for no such limit
    tail_share: float = 0
    protects_first: int = 0
    protects_last: int = 0
    prunes_from: int = 0  # the size of prompt from which old results go without a summary

    def trigger(self, window: int) -> int:
        """The size of prompt at which Hermes compacts."""
        share = self.threshold
        if window < LARGE_WINDOW:
            share = max(share, self.release.threshold_floor)
        tokens = max(int(window * share), LEAST_TRIGGER)
        if tokens >= window:
            tokens = int(window * 0.85)
        return min(tokens, self.most_tokens or tokens)


class Recurrence(Struct):
    """What comes or goes whole, and so needs no rerun."""

    runs: float = 1  # of a job, for each that it had
    stopped_tasks: list[str] = field(default_factory=list)
