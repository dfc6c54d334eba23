"""Hermes's built-in toolsets, and which of their tools a session is offered."""

from collections.abc import Iterable

NO_MCP = "no_mcp"
_BROWSER = "navigate snapshot click type scroll back press get_images vision console cdp dialog"
_KANBAN = "show list complete block heartbeat comment create link unblock attach attach_url"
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
    "todo": "todo todo_list",
    "tts": "text_to_speech",
    "video": "video_analyze",
    "video_gen": "video_generate xai_video_edit xai_video_extend",
    "vision": "vision_analyze",
    "web": "web_search web_extract",
    "x_search": "x_search",
}
TOOLSETS = {name: frozenset(tools.split()) for name, tools in _NAMES.items()}
COMPOSITE = frozenset({"debugging", "safe", "search"})  # they only regroup the others' tools
KNOWN_TOOLS = frozenset[str]().union(*TOOLSETS.values())

# Hermes keeps these from a cron run and from a delegate, whatever the config says.
NOT_IN_CRON = frozenset({"cronjob", "clarify", "send_message"})
NOT_IN_DELEGATE = NOT_IN_CRON | {"delegate_task", "memory", "execute_code"}

# Tokens of the paragraph that the system prompt has for a tool only while it is offered.
GUIDANCE = {"memory": 300, "session_search": 35, "skill_manage": 80, "computer_use": 900}

# Schema tokens of the tools that need no key or program, as 0.19 sends them.
USUAL_SIZES = {
    **{"terminal": 1260, "process": 290, "execute_code": 600, "delegate_task": 1400},
    **{"read_file": 260, "write_file": 260, "patch": 450, "search_files": 410, "todo": 310},
    **{"skills_list": 75, "skill_view": 210, "skill_manage": 930, "memory": 630},
    **{"session_search": 1370, "clarify": 440, "cronjob": 1800},
}


def tools_of(toolsets: Iterable[str]) -> frozenset[str]:
    return frozenset[str]().union(*(TOOLSETS.get(name, ()) for name in toolsets))


def is_bundle(toolset: str) -> bool:
    """Such as `hermes-cli`: all that a platform usually has."""
    return toolset.startswith("hermes-") or toolset in ("all", "*", "coding")


def needed_by(called: frozenset[str]) -> frozenset[str]:
    """Those tools, and the ones that a script of `execute_code` may have called unseen."""
    return called | (tools_of(["web", "file", "terminal"]) if "execute_code" in called else set())


def toolsets_for(called: Iterable[str]) -> list[str] | None:
    """The smallest toolsets that offer these tools. None if one of them is not known."""
    needed = needed_by(frozenset(called))
    if not needed <= KNOWN_TOOLS:
        return None
    by_size = sorted(TOOLSETS.keys() - {"search"}, key=lambda name: (len(TOOLSETS[name]), name))
    return sorted({next(name for name in by_size if tool in TOOLSETS[name]) for tool in needed})
