"""Any key that has no class of its own. It is never replayed, but a real one can be written."""

import re
from functools import cached_property
from typing import Any

from ..setting import Setting

_UNREPLAYABLE = re.compile(
    r"agent\.(max_turns|reasoning_effort)|delegation\.max_iterations|model\.(provider|base_url)"
    r"|skills\.(platform_)?disabled.*|tools\.tool_search\..+|memory\.\w+_(enabled|limit)"
    r"|mcp_servers\..+\.tools\.\w+|compression\.idle_compact_after_seconds|terminal\.cwd"
    r"|auxiliary\.background_review\.max_input_tokens|auxiliary\.(vision|title_generation)\.\w+"
)


def is_unreplayable(key: str) -> bool:
    """A real key, whose effect lies in what the agent would do differently."""
    return bool(_UNREPLAYABLE.fullmatch(key))


class Unlisted(Setting, family=True):
    """`name` is the whole key, and `value` the text as it was typed."""

    pattern = ""

    @cached_property
    def key(self) -> str:
        return self.name

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.name.split("."))

    @property
    def is_list(self) -> bool:
        return False

    def stored(self) -> Any:
        import yaml

        return yaml.safe_load(self.value)
