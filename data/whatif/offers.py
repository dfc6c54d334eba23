"""MCP servers and toolsets: what each call carries for the tools that it is offered."""

from typing import NamedTuple

from ..hermes import toolsets
from ..hermes.tool_sizes import GUIDANCE, LINE_TOKENS
from ..hermes.toolsets import KNOWN_TOOLS, NO_MCP, is_bundle, tools_of
from ..replay import categories
from .conduct import Conduct
from .conversation import Conversation
from .policies import ToolChoice
from .regime import Regime

_SKILL_TOOLS = toolsets.TOOLSETS["skills"]
# With less than this share of the usual schemas, a session was given tools of its own.
_LEAST_USUAL = 0.5
_MOST_GUIDANCE = 0.5  # of the system prompt


class Offer(NamedTuple):
    """What the settings keep from a conversation."""

    tools: frozenset[str]
    servers: frozenset[str]


def withheld(conduct: Conduct) -> Offer:
    choice, origin = conduct.tools, conduct.origin
    listed = choice.of_job or choice.of_platform
    tools = tools_of(choice.disabled)
    if origin.is_delegate:
        tools |= toolsets.NOT_IN_DELEGATE
    elif origin.job:
        tools |= toolsets.NOT_IN_CRON
    on = {name for name, enabled in choice.servers.items() if enabled}
    on -= _servers_in(choice.disabled, choice)
    if listed is not None:
        if not any(map(is_bundle, listed)):
            tools |= KNOWN_TOOLS - tools_of(listed)
        named = _servers_in(listed, choice)
        if NO_MCP in listed:
            on = set()
        elif named or (choice.of_job and not conduct.release.jobs_keep_mcp):
            on &= named
    return Offer(tools, frozenset(choice.servers.keys() - on))


def _servers_in(names: list[str], choice: ToolChoice) -> set[str]:
    return {server for server in choice.servers if server in names or f"mcp-{server}" in names}


def fixed_change(conversation: Conversation, now: Offer, then: Offer, rules: Regime) -> float:
    """The provider's tokens that each call gains or loses. `rules` are those of `now`."""
    if now == then:
        return 0
    replay, scale = conversation.first, conversation.first.scale.plain
    overhead = replay.slots[0].overhead / (replay.slots[0].count or 1)
    tools, servers, unit = _sent(conversation, overhead, now, rules)
    sizes, server_sizes = _sizes(conversation, rules), conversation.tool_sets.largest_sizes[1]
    gone = (then.tools - now.tools) & tools.keys()
    back = (now.tools - then.tools) & sizes.keys()
    lost = sum(tools[name] for name in gone)
    lost += sum(servers.get(name, 0) for name in then.servers - now.servers)
    gained: float = sum(sizes[name] for name in back)
    gained += sum(server_sizes.get(name, 0) for name in now.servers - then.servers)
    # The system prompt says nothing of a deferred tool.
    gained += sum(GUIDANCE.get(name, 0) for name in back - rules.deferred)
    guidance = sum(GUIDANCE.get(name, 0) for name in gone - rules.deferred)
    gained -= min(guidance, _MOST_GUIDANCE * sum(map(replay.size, replay.transcript.fixed)))
    if gone & _SKILL_TOOLS:
        transcript = replay.transcript
        index = [
            i for i in transcript.fixed if transcript.labels[i.label] == categories.SKILLS_INDEX
        ]
        gained -= sum(map(replay.size, index))
    return gained * scale - min(overhead, lost * unit)


def _sizes(conversation: Conversation, rules: Regime) -> dict[str, int]:
    """Of each built-in tool that is usual or was revealed."""
    return _as_today({**rules.usual_sizes, **conversation.tool_sets.largest_sizes[0]}, rules)


def _as_today(sizes: dict[str, int], rules: Regime) -> dict[str, int]:
    """A request from before an upgrade shows whole schemas of tools that are deferred now."""
    return sizes | {name: min(sizes[name], LINE_TOKENS) for name in rules.deferred & sizes.keys()}


def _sent(
    conversation: Conversation, overhead: float, offer: Offer, rules: Regime
) -> tuple[dict[str, int], dict[str, int], float]:
    """The sizes of the tools and servers in its calls, and the billed tokens for one of ours."""
    scale, sizes = conversation.first.scale.plain, _sizes(conversation, rules)
    usual = rules.usual_sizes.keys() - offer.tools
    if overhead < _LEAST_USUAL * scale * sum(rules.usual_sizes[name] for name in usual):
        usual = set()
    found = conversation.tool_sets.likeliest(overhead / scale)
    if not found:
        tools = {name: rules.usual_sizes[name] for name in usual}
        return tools, {}, min(scale, overhead / (sum(tools.values()) or 1))
    revealed, each = found
    # The set nearest in size may be a delegate's, which lacks a few of the usual tools.
    seen = usual & conversation.tool_sets.largest_sizes[0].keys()
    tools = {name: sizes[name] for name in seen} | _as_today(dict(revealed.built_in), rules)
    return tools, dict(revealed.servers), each * overhead
