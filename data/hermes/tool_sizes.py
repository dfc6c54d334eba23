"""What Hermes's built-in tools add to a call, where no request has revealed it."""

from collections.abc import Iterable, Mapping

from .config import Config
from .toolsets import LATER_TOOLS, TOOLSETS, known_name, tools_of
from .version import Release

# Tokens of the paragraph that the system prompt has for a tool only while it is offered.
GUIDANCE = {"memory": 300, "session_search": 35, "skill_manage": 80, "computer_use": 900}

# Schema tokens of the tools that need no key or program, as 0.19 sends them.
USUAL_SIZES = {
    **{"terminal": 1260, "process": 290, "execute_code": 600, "delegate_task": 1400},
    **{"read_file": 260, "write_file": 260, "patch": 450, "search_files": 410, "todo": 310},
    **{"skills_list": 75, "skill_view": 210, "skill_manage": 930, "memory": 630},
    **{"session_search": 1370, "clarify": 440, "cronjob": 1800},
}
# The same after 0.19, which shortened most of them.
_LATER_SIZES = {
    **{"terminal": 700, "process": 340, "execute_code": 740, "delegate_task": 970},
    **{"read_file": 280, "write_file": 230, "patch": 200, "search_files": 500, "todo": 280},
    **{"skills_list": 60, "skill_view": 200, "skill_manage": 780, "memory": 720},
    **{"session_search": 890, "clarify": 360, "cronjob": 1590},
    **{"browser_exec": 740, "web_search": 180, "web_extract": 240},
}
_SHORTER_FROM, _DEFERS_FROM = 23, 27  # schemas; 26 defers only MCP and plugin tools
LINE_TOKENS = 25  # of a deferred tool in the catalogue of `tool_search`
_UNSEEN_TOKENS = 300  # for a tool whose schema nothing has revealed
_USUALLY_DEFERRED = (
    "computer_use session_search image_generate todo process cronjob browser_vault desktop_project"
)


def deferred_tools(config: Config, release: Release) -> frozenset[str]:
    """The built-in tools that a call describes by one line, and not by their schema."""
    is_on = config.flag("tools.tool_search.enabled", config.get("tools.tool_search") is not False)
    if not is_on or release.schema < _DEFERS_FROM:
        return frozenset()
    # Hermes takes only a true list here, and it replaces the usual one.
    if isinstance(config.get("tools.tool_search.defer"), list):
        return frozenset(map(known_name, config.names("tools.tool_search.defer")))
    return frozenset(_USUALLY_DEFERRED.split()) | TOOLSETS["desktop_ui"] - {"react_to_message"}


def usual_sizes(config: Config, release: Release) -> dict[str, int]:
    """What each usual tool adds to a call of this Hermes."""
    sizes = _LATER_SIZES if release.schema >= _SHORTER_FROM else USUAL_SIZES
    return sizes | dict.fromkeys(deferred_tools(config, release) & sizes.keys(), LINE_TOKENS)


def likely_size(toolsets: Iterable[str], sizes: Mapping[str, int]) -> int:
    """Of the schemas of these toolsets, given the sizes that are known."""
    tools = tools_of(toolsets)
    unseen = tools - sizes.keys() - LATER_TOOLS
    return sum(sizes.get(tool, 0) for tool in tools) + _UNSEEN_TOKENS * len(unseen)
