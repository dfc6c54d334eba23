"""MCP servers and toolsets: what each call carries for the tools that it is offered."""

from typing import NamedTuple

from ...hermes import toolsets
from ...hermes.toolsets import GUIDANCE, KNOWN_TOOLS, NO_MCP, USUAL_SIZES, is_bundle, tools_of
from .. import categories
from .conversation import Conversation
from .rules import Rules

_SKILL_TOOLS = toolsets.TOOLSETS["skills"]
# With less than this share of the usual schemas, a session was given tools of its own.
_LEAST_USUAL = 0.5


class Offer(NamedTuple):
    """What the settings keep from a conversation."""

    tools: frozenset[str]
    servers: frozenset[str]


def withheld(conversation: Conversation, rules: Rules) -> Offer:
    session, disabled = conversation.session, rules["agent.disabled_toolsets"]
    own = rules.of_job(session.job, "enabled_toolsets")
    listed = own or rules.values.get(f"platform_toolsets.{session.source}")
    tools = tools_of(disabled)
    if session.lineage == "delegate":
        tools |= toolsets.NOT_IN_DELEGATE
    elif session.job:
        tools |= toolsets.NOT_IN_CRON
    on = {
        name
        for name, enabled in rules.servers.items()
        if enabled and name not in disabled and f"mcp-{name}" not in disabled
    }
    if listed is not None:
        if not any(map(is_bundle, listed)):
            tools |= KNOWN_TOOLS - tools_of(listed)
        named = {name for name in rules.servers if name in listed or f"mcp-{name}" in listed}
        if NO_MCP in listed or named or (own and not rules.release.jobs_keep_mcp):
            on &= set() if NO_MCP in listed else named
    return Offer(tools, frozenset(rules.servers.keys() - on))


def fixed_change(conversation: Conversation, now: Offer, then: Offer) -> float:
    """The provider's tokens that each call gains or loses."""
    if now == then:
        return 0
    replay, scale = conversation.first, conversation.first.scale.plain
    slot = replay.slots[0]
    overhead = slot.overhead / (slot.count or 1)
    fullest = conversation.tool_sets.largest_sizes
    usual = {name: size for name, size in USUAL_SIZES.items() if name not in now.tools}
    is_usual = overhead >= _LEAST_USUAL * scale * sum(usual.values())
    tools, servers, unit = usual if is_usual else {}, {}, scale
    if found := conversation.tool_sets.likeliest(overhead / scale):
        sent, each = found
        # The set nearest in size may be a delegate's, which lacks a few of the usual tools.
        tools = {name: size for name, size in fullest[0].items() if name in tools}
        tools, servers, unit = tools | dict(sent.built_in), dict(sent.servers), each * overhead
    gone = (then.tools - now.tools) & tools.keys()
    back = {name for name in now.tools - then.tools if name in fullest[0] or name in USUAL_SIZES}
    lost = sum([tools[name] for name in gone])
    lost += sum([servers.get(name, 0) for name in then.servers - now.servers])
    gained: float = sum([fullest[0].get(name) or USUAL_SIZES[name] for name in back])
    gained += sum([fullest[1].get(name, 0) for name in now.servers - then.servers])
    gained += sum([GUIDANCE.get(name, 0) for name in back])
    gained -= sum([GUIDANCE.get(name, 0) for name in gone])
    if gone & _SKILL_TOOLS:
        trace = replay.trace
        index = [i for i in trace.fixed if trace.labels[i.label] == categories.SKILLS_INDEX]
        gained -= sum(map(replay.size, index))
    return gained * scale - min(overhead, lost * unit)
