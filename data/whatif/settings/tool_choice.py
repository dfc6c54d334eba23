"""Which toolsets and MCP servers a session is offered."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...hermes.config import Config, Key
from ...hermes.records import Configured
from ...hermes.toolsets import COMPOSITE, NO_MCP, TOOLSETS, is_bundle, platform_of
from ...hermes.version import V0_13
from ..kinds import FLAG, NAMES, SWITCH, did_you_mean
from ..policies import Origin, ToolChoice
from ..setting import KnobChoices, KnobGroup, Setting

if TYPE_CHECKING:
    from ..conversation import Conversation
    from ..reach import Reach
    from ..regime import Regime
    from ..tariffs import Market


class ToolsetList(Setting, family=True):
    kind = NAMES
    assumptions = ()
    steps = ()

    def reach(self, sessions: Reach, was: Any) -> Mapping[int, float]:
        return sessions.by_calls()

    def entry_faults(self, now: Regime) -> Mapping[str, str | None]:
        servers = now.conduct().tools.servers
        known = {*TOOLSETS, NO_MCP, *servers, *(f"mcp-{name}" for name in servers)}
        faults: dict[str, str | None] = dict.fromkeys(self.value)
        for name in self.value:
            if name not in known and not is_bundle(name):
                faults[name] = (
                    f"{name} is not a built-in toolset or MCP server, so it is not counted."
                    + did_you_mean(name, known)
                )
        return faults


class DisabledToolsets(ToolsetList):
    pattern = "agent.disabled_toolsets"
    mistaken = r"toolsets|disabled_toolsets"
    default = ()
    since = V0_13
    knob_group = KnobGroup.LISTS

    def offer(self, tools: ToolChoice, origin: Origin) -> None:
        tools.disabled = self.value

    def before_tightening(self, configured: Configured) -> list[str] | None:
        was = configured.disabled_toolsets
        if was is None or set(self.value) <= set(was):
            return None
        return [name for name in self.value if name in was]

    def switches(self, choices: KnobChoices) -> Mapping[str, str]:
        return {
            name: f"toolset {name}"
            for name, tools in TOOLSETS.items()
            if name in self.value or (name not in COMPOSITE and not tools.isdisjoint(choices.tools))
        }


class PlatformToolsets(ToolsetList):
    pattern = "platform_toolsets.*"
    default = None
    since = V0_13

    @classmethod
    def places(cls, config: Config) -> Mapping[str, Key]:
        platforms = config.get("platform_toolsets")
        if not isinstance(platforms, dict):
            return {}
        return {str(name): ("platform_toolsets", name) for name in platforms}

    @classmethod
    def read(cls, config: Config, place: Key) -> Any:
        return super().read(config, place) if config.is_list(place) else cls.default

    def offer(self, tools: ToolChoice, origin: Origin) -> None:
        if self.name == platform_of(origin.source):
            tools.of_platform = self.value


class ServerEnabled(Setting):
    pattern = "mcp_servers.*.enabled"
    mistaken = r"mcp_servers\.[^.]*(\.disabled)?"
    no_such = "No MCP server is named"
    kind = FLAG
    default = True
    since = V0_13
    assumptions = ()
    steps = SWITCH
    knob_group = KnobGroup.SWITCHES

    @classmethod
    def places(cls, config: Config) -> Mapping[str, Key]:
        names = config.blocks("mcp_servers")
        return {str(name): ("mcp_servers", name, "enabled") for name in names}

    def offer(self, tools: ToolChoice, origin: Origin) -> None:
        tools.servers[self.name] = self.value

    def before_tightening(self, configured: Configured) -> bool | None:
        was_on = (configured.mcp_servers or {}).get(self.name)
        return True if was_on and not self.value else None

    def reach(self, sessions: Reach, was: bool) -> Mapping[int, float]:
        return sessions.by_calls()

    def unknowns(self, now: Regime, market: Market, some: Sequence[Conversation]) -> Iterator[str]:
        if any(self.name not in conversation.tool_sets.largest_sizes[1] for conversation in some):
            yield (
                f"No stored request shows the schemas of {self.name}, so their size is unknown"
                " and not counted. Run Hermes once with HERMES_DUMP_REQUESTS=1 to reveal it."
            )
