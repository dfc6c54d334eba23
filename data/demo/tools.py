"""The tools that the demo's agent is offered, with schemas about as large as real ones."""

import json
from functools import cache
from typing import Any


def _server(name: str, things: str) -> dict[str, int]:
    sizes = {"get": 2, "list": 4, "search": 4, "create": 6, "update": 6}
    return {f"mcp__{name}__{v}_{t}": size for t in things.split() for v, size in sizes.items()}


_BROWSER = ("navigate", "snapshot", "click", "type", "scroll", "back", "press", "console")
# Each tool, and its number of parameters.
TOOLSETS: dict[str, dict[str, int]] = {
    "file": {"read_file": 6, "write_file": 6, "patch": 11, "search_files": 10},
    "terminal": {"terminal": 26, "process": 7},
    "web": {"web_search": 4, "web_extract": 5},
    "browser": {f"browser_{verb}": 5 for verb in _BROWSER},
    "skills": {"skills_list": 1, "skill_view": 5, "skill_manage": 22},
    "memory": {"memory": 15},
    "delegation": {"delegate_task": 30},
    "cronjob": {"cronjob": 34},
    "tts": {"text_to_speech": 5},
    "github": _server("github", "pull_request"),
    "jira": _server("jira", "issue sprint board epic worklog comment"),
}
_SERVERS = ("github", "jira")
_PARAMETERS = [
    f"{prefix}{noun}"
    for prefix in ("", "default_", "fallback_", "parent_")
    for noun in ("target", "query", "mode", "limit", "cursor", "label", "owner", "state", "format")
]


@cache
def schemas(toolsets: tuple[str, ...]) -> list[dict[str, Any]]:
    return [
        {"type": "function", "function": _schema(name, size)}
        for toolset in toolsets
        for name, size in TOOLSETS[toolset].items()
    ]


@cache
def schema_chars(toolsets: tuple[str, ...]) -> int:
    return len(json.dumps(schemas(toolsets), separators=(",", ":")))


def server_chars(toolsets: tuple[str, ...]) -> int:
    """The part of `schema_chars` that comes from MCP servers."""
    built_in = tuple(name for name in toolsets if name not in _SERVERS)
    return schema_chars(toolsets) - schema_chars(built_in)


def _schema(name: str, size: int) -> dict[str, Any]:
    action = name.rpartition("__")[2].replace("_", " ")
    properties = {
        parameter: {
            "type": "string",
            "description": f"The {parameter.replace('_', ' ')} that {action} should use. "
            "Leave it out to keep the value from the previous call, or the configured one. "
            "An unknown value is an error, which lists the known ones.",
        }
        for parameter in _PARAMETERS[:size]
    }
    return {
        "name": name,
        "description": f"Run {action} and return the outcome as JSON.",
        "parameters": {"type": "object", "properties": properties},
    }
