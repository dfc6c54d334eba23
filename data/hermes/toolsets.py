"""Hermes's built-in toolsets, and which of their tools a session is offered."""

import re
from collections.abc import Iterable

NO_MCP = "no_mcp"
_BROWSER = "navigate snapshot click type scroll back press get_images vision console cdp dialog"
_KANBAN = "show list complete block heartbeat comment create link unblock attach attach_url"
# These came after 0.19, and a Hermes has only some of them.
_LATER = {
    "browser": "browser_exec browser_vault browser_vault_list browser_vault_fill"
    " browser_vault_unlock browser_vault_enter_code browser_vault_save_login",
    "connections": "manage_connections",
    "desktop_ui": "annotate_preview close_terminal desktop_preview drive_preview focus_pane"
    " gui_tour react_to_message read_terminal read_window_below set_theme show_tip",
    "kanban": "kanban_request_changes kanban_request_review",
    "project": "desktop_project",
}
_NAMES = {
    "browser": " ".join(f"browser_{name}" for name in _BROWSER.split()) + " web_search",
    "clarify": "clarify",
    "code_execution": "execute_code",
    "computer_use": "computer_use",
    "cronjob": "cronjob",
    "debugging": "terminal process web_search web_extract read_file write_file patch search_files",
    "delegation": "delegate_task",
    "discord": "discord",
    "discord_admin": "discord_admin",
    "file": "read_file write_file patch search_files",
    "homeassistant": "ha_list_entities ha_get_state ha_list_services ha_call_service",
    "image_gen": "image_generate",
    "kanban": " ".join(f"kanban_{name}" for name in (*_KANBAN.split(), "attachments")),
    "memory": "memory",
    "messaging": "send_message",
    "moa": "mixture_of_agents",
    "project": "project_list project_create project_switch",
    "safe": "web_search web_extract vision_analyze image_generate",
    "search": "web_search",
    "session_search": "session_search",
    "skills": "skills_list skill_view skill_manage",
    "terminal": "terminal process",
    "todo": "todo",
    "tts": "text_to_speech",
    "video": "video_analyze",
    "video_gen": "video_generate xai_video_edit xai_video_extend",
    "vision": "vision_analyze",
    "web": "web_search web_extract",
    "x_search": "x_search",
}
TOOLSETS = {
    name: frozenset(f"{_NAMES.get(name, '')} {_LATER.get(name, '')}".split())
    for name in sorted(_NAMES | _LATER)
}
LATER_TOOLS = frozenset(" ".join(_LATER.values()).split())
# Hermes has renamed these. Here each goes by the name on the right, whatever the version.
_RENAMED = {
    "todo_list": "todo",
    "process_manage": "process",
    "cronjob_manage": "cronjob",
    "tour": "gui_tour",
    "tip": "show_tip",
}
# They find and run the deferred tools, and come with those.
_BRIDGES = frozenset({"tool_search", "tool_describe", "tool_call"})
COMPOSITE = frozenset({"debugging", "safe", "search"})  # they only regroup the others' tools
KNOWN_TOOLS = frozenset[str]().union(*TOOLSETS.values())

# On a Claude subscription Hermes puts `mcp_`, later `mcp__`, before the name of every tool, and
# sends two of its own under other names.
_OWN_NAMES = {name: name for name in (*KNOWN_TOOLS, *_RENAMED, *_BRIDGES)}
_OWN_NAMES |= {"chat_history_lookup": "session_search", "context_notes": "memory"}
PREFIXED_TOOLS = {
    prefix + sent: name for sent, name in _OWN_NAMES.items() for prefix in ("mcp_", "mcp__")
}

# Hermes keeps these from a cron run and from a delegate, whatever the config says.
NOT_IN_CRON = frozenset({"cronjob", "clarify", "send_message"})
NOT_IN_DELEGATE = NOT_IN_CRON | {"delegate_task", "memory", "execute_code"}


def known_name(tool: str) -> str:
    """The name under which a tool stands in `TOOLSETS`."""
    return _RENAMED.get(tool, tool)


def configured_server(tool: str, servers: Iterable[str]) -> str:
    """The one of these MCP servers that a tool's name begins with, in any spelling, if any."""
    for server in sorted(servers, key=len, reverse=True):
        spelled = re.sub(r"[^A-Za-z0-9_]", "_", server)
        if tool.startswith((f"mcp__{spelled}__", f"mcp_{spelled}_")):
            return server
    return ""


def unprefixed(tool: str, servers: Iterable[str] = ()) -> str:
    """A stored name without a subscription's prefix. A server `web` may have `mcp_web_search`."""
    if tool in PREFIXED_TOOLS and not configured_server(tool, servers):
        return PREFIXED_TOOLS[tool]
    return tool.removeprefix("mcp_") if tool.startswith("mcp_mcp_") else tool


def platform_of(source: str) -> str:
    """The key under `platform_toolsets` that a session of this source obeys."""
    return "cli" if source == "oneshot" else source


def tools_of(toolsets: Iterable[str]) -> frozenset[str]:
    return frozenset[str]().union(*(TOOLSETS.get(name, ()) for name in toolsets))


def is_bundle(toolset: str) -> bool:
    """Such as `hermes-cli`: all that a platform usually has."""
    return toolset.startswith("hermes-") or toolset in ("all", "*", "coding")


def needed_by(called: frozenset[str]) -> frozenset[str]:
    """Those tools, and the ones that a script of `execute_code` may have called unseen."""
    needed = frozenset(map(known_name, called - _BRIDGES))
    return needed | tools_of(["web", "file", "terminal"]) if "execute_code" in needed else needed


def toolsets_for(called: Iterable[str]) -> list[str] | None:
    """The smallest toolsets that offer these tools. None if one of them is not known."""
    needed = needed_by(frozenset(called))
    if not needed <= KNOWN_TOOLS:
        return None
    by_size = sorted(TOOLSETS.keys() - {"search"}, key=lambda name: (len(TOOLSETS[name]), name))
    return sorted({next(name for name in by_size if tool in TOOLSETS[name]) for tool in needed})
