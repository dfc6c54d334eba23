"""All that there is to say about one key of a what-if. Its subclasses are in `settings`."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from ..hermes.config import Config, Key
from ..hermes.cron import Job
from ..hermes.records import Configured
from ..hermes.version import Release
from .kinds import NAMES, Kind
from .policies import CompactionPolicy, Kept, Origin, Recurrence, ReviewPolicy, Routing, ToolChoice

if TYPE_CHECKING:  # reading a key must not load the rerun
    from .compare import Difference
    from .conversation import Conversation, Said
    from .reach import Reach
    from .regime import Regime
    from .tariffs import Market

_PARTS = ("pattern", "kind", "default", "since", "assumptions", "steps", "reach")
_RULES = ("resize", "offer", "route", "review", "compact", "skipped", "recur")
_ABSENT = object()


class KnobGroup(IntEnum):
    """The order of the knobs on the screen, and of each job's."""

    AMOUNTS, MODELS, SWITCHES, LISTS = range(4)


class KnobChoices(NamedTuple):
    """What a home gives a knob to step through."""

    models: Sequence[str]
    tools: Collection[str]  # those that are sent
    job: Job | None = None  # for a job's knobs


@dataclass(frozen=True)
class Setting:
    """A subclass is a key, and an instance is that key with a value.

    A subclass needs each of `_PARTS` and one of `_RULES`, or it cannot be imported. One that only
    holds what several keys share says `family=True`.
    """

    value: Any
    name: str = ""  # what stands for the pattern's `*`

    pattern: ClassVar[str]  # the key, with `*` for a name of the user's
    kind: ClassVar[Kind]
    default: ClassVar[Any]
    since: ClassVar[Release]  # the first Hermes that obeys it
    assumptions: ClassVar[Sequence[str]]  # what an answer about it rests on
    steps: ClassVar[Sequence[object]]  # of its knob; without any, it has none

    # In place of a replay rule: the key whose replay covers this one too.
    replayed_with: ClassVar[type[Setting] | None] = None
    # For `resize`: the tool, as a glob. "" stands for the skills that Hermes puts in a message.
    tool: ClassVar[str]
    alias: ClassVar[str] = ""  # another spelling that Hermes takes
    mistaken: ClassVar[str] = ""  # a regular expression for spellings that no Hermes takes
    formerly: ClassVar[str] = ""  # what an older Hermes has in place of its block's newer keys
    rests_on: ClassVar[Sequence[str]] = ()  # other blocks of the config that bear on its block
    # Where its name must be one that the profile has, how the refusal of another begins.
    no_such: ClassVar[str] = ""
    knob_group: ClassVar[KnobGroup] = KnobGroup.AMOUNTS
    hooks: ClassVar[frozenset[str]]  # those of `_RULES` that it has; never set by hand

    def __init_subclass__(cls, family: bool = False) -> None:
        cls.hooks = frozenset(filter(cls._has, _RULES))
        if family:
            return
        missing = [f"`{part}`" for part in _PARTS if not cls._has(part)]
        if not cls.hooks and not cls.replayed_with:
            missing.append(f"a replay rule (one of {', '.join(_RULES)})")
        if "resize" in cls.hooks and not cls._has("tool"):
            missing.append("`tool`, which `resize` needs")
        if missing:
            raise TypeError(f"The setting {cls.__name__} lacks {' and '.join(missing)}.")

    @classmethod
    def _has(cls, part: str) -> bool:
        """Whether the class or its family gives this part."""
        return getattr(cls, part, _ABSENT) is not getattr(Setting, part, _ABSENT)

    # Its spelling

    @cached_property
    def key(self) -> str:
        return self.pattern.replace("*", self.name)

    @property
    def path(self) -> tuple[str, ...]:
        """A server's name may hold dots."""
        return tuple(self.name if part == "*" else part for part in self.pattern.split("."))

    @property
    def job(self) -> str | None:
        return None

    @classmethod
    def mention(cls) -> str:
        """The key as a hint names it."""
        return cls.pattern.replace("*", "NAME")

    @classmethod
    def advice(cls) -> str:
        """What to set, for someone who used a `mistaken` spelling."""
        return cls.mention()

    # Its value today

    @classmethod
    def places(cls, config: Config) -> Mapping[str, Key]:
        """Where the config holds it, for each name that stands for the `*`."""
        return {"": cls.pattern}

    @classmethod
    def read(cls, config: Config, place: Key) -> Any:
        """None where it has no value at all."""
        return cls.kind.configured(config, place, cls.default)

    @classmethod
    def masked(cls, value: Any) -> Any:
        return value

    def before_tightening(self, configured: Configured) -> Any:
        """The value that a session ran under, if the user has cut it down since. Else None.

        What that has saved already cannot be saved again by another change.
        """
        return None

    # Its replay rule. A rerun asks every setting, changed or not, in the order of the registry.
    # `was` is the value of today.

    def resize(self, said: Said, kept: Kept, was: Any) -> None:
        """A message's size."""

    def offer(self, tools: ToolChoice, origin: Origin) -> None:
        """The fixed part of each call: which tools it is offered."""

    def route(self, routing: Routing, origin: Origin) -> None:
        """The model and its tariff."""

    def review(self, reviews: ReviewPolicy) -> None:
        """Which background reviews run, and on what."""

    def compact(self, compaction: CompactionPolicy) -> None:
        """When the conversation is summarised, and what stays."""

    def skipped(self, conversation: Conversation) -> Collection[int]:
        """The steps that would not have run. The messages that they added go with them."""
        return ()

    def recur(self, recurrence: Recurrence, was: Any) -> None:
        """Runs and side tasks that come or go whole."""

    def reach(self, sessions: Reach, was: Any) -> Mapping[int, float]:
        """About how much the change bears on each session. It cannot touch one that is left out."""
        raise NotImplementedError

    # What an answer says of it

    @property
    def model(self) -> str:
        """The model that the value names, if it names one."""
        return ""

    def why_misnamed(self, models_run: Sequence[str]) -> str | None:
        """Why a `model` that the history lacks is not replayed, even if it has a price."""
        return None

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        """Why Hermes would go on as before under this new value, where the settings alone tell."""
        return None

    def why_idle_here(self, now: Regime, found: Difference) -> str | None:
        """The same, where only the rerun tells."""
        return None

    def entry_faults(self, now: Regime) -> Mapping[str, str | None]:
        """For each entry of a list, why it is not counted, if it is not."""
        return {}

    def unknowns(self, now: Regime, market: Market, some: Sequence[Conversation]) -> Iterable[str]:
        """What it names that has no known size or price."""
        return ()

    # On the screen

    def knob_steps(self, choices: KnobChoices) -> Sequence[object] | None:
        """None for no knob."""
        return self.steps or None

    def switches(self, choices: KnobChoices) -> Mapping[str, str]:
        """For a list of what is off: each entry that gets a switch, with its label."""
        return {}

    def companions(self, current: Mapping[str, str], provider: str) -> Iterable[str]:
        """The `KEY=VALUE` that its knob sets along with it."""
        return ()

    # Its edit

    @property
    def is_list(self) -> bool:
        """An edit of a list only adds and removes entries."""
        return self.kind is NAMES

    def place(self, config: Config) -> Key:
        """Where the value stands that an edit replaces."""
        return self.places(config).get(self.name, self.path)

    def stored(self) -> Any:
        """The value for `config.yaml`. None removes the key."""
        return None if self.value == "" else self.value

    def edit_notes(self, jobs: Iterable[Job]) -> Iterable[str]:
        """What to know before it is written."""
        return ()
