"""The settings that a what-if replays: their spelling, their values and Hermes's defaults."""

import difflib
import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from ..errors import LensError
from ..hermes.schedule import stored_schedule
from ..hermes.version import RELEASES, Release

JOB_PREFIX = "cron."
_LONGEST = 2000
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


class BadSetting(LensError):
    """Not `KEY=VALUE`, or a value that its key cannot take."""


class Kind(NamedTuple):
    wanted: str
    read: Callable[[str], Any]  # returns None, or raises ValueError, for a bad value


def _whole(least: int) -> Kind:
    def read(text: str) -> int | None:
        number = int(text) if "," not in text else int(re.sub(r",(?=\d{3}\b)", "", text))
        return number if least <= number < 10**12 else None

    return Kind(f"a whole number from {least} up", read)


def _share(least: float, most: float) -> Kind:
    return Kind(
        f"a number from {least:g} to {most:g}",
        lambda text: float(text) if least <= float(text) <= most else None,
    )


def _names(text: str) -> list[str] | None:
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    names = [name for part in inner.split(",") if (name := part.strip().strip("\"'"))]
    return None if re.search(r"[\[\]{}]", inner) else list(dict.fromkeys(names))


FLAG = Kind("true or false", lambda text: _FLAGS.get(text.lower()))
NAME = Kind("one name", lambda text: None if re.search(r"[\s\[\]{}]", text) else text)
NAMES = Kind("a list of names, such as a,b", _names)
_TTL = Kind("5m or 1h", lambda text: text.lower() if text.lower() in ("5m", "1h") else None)
_SCHEDULE = Kind(
    "a schedule that repeats, such as 'every 4h' or '0 9 * * 1-5'",
    lambda text: text if stored_schedule(text) else None,
)

# Each key, with `*` for a name of the user's, and its default.
KEYS: dict[str, tuple[Kind, Any]] = {
    "tool_output.max_bytes": (_whole(1), 50_000),
    "tool_output.max_lines": (_whole(1), 2000),
    "tool_output.max_line_length": (_whole(1), 2000),
    "file_read_max_chars": (_whole(1), 100_000),
    "compression.enabled": (FLAG, True),
    "compression.threshold": (_share(0.01, 1), 0.5),
    "compression.threshold_tokens": (_whole(0), 0),
    "compression.target_ratio": (_share(0.1, 0.8), 0.2),
    "compression.protect_last_n": (_whole(0), 20),
    "compression.protect_first_n": (_whole(0), 3),
    "model.default": (NAME, ""),
    "model.context_length": (_whole(64_000), 0),
    "delegation.model": (NAME, ""),
    "delegation.provider": (NAME, ""),
    "auxiliary.compression.model": (NAME, ""),
    "auxiliary.compression.provider": (NAME, "auto"),
    "auxiliary.background_review.model": (NAME, ""),
    "auxiliary.background_review.provider": (NAME, "auto"),
    "auxiliary.background_review.base_url": (NAME, ""),
    "auxiliary.background_review.enabled": (FLAG, True),
    "auxiliary.title_generation.enabled": (FLAG, True),
    "memory.nudge_interval": (_whole(0), 10),
    "skills.creation_nudge_interval": (_whole(0), 10),
    "prompt_caching.cache_ttl": (_TTL, "5m"),
    "agent.disabled_toolsets": (NAMES, []),
    "platform_toolsets.*": (NAMES, None),
    "mcp_servers.*.enabled": (FLAG, True),
    "cron.*.model": (NAME, ""),
    "cron.*.schedule": (_SCHEDULE, ""),
    "cron.*.skills": (NAMES, []),
    "cron.*.enabled_toolsets": (NAMES, []),
    "cron.*.enabled": (FLAG, True),
}

# Keys that people try, and that no Hermes reads.
_MISTAKEN = {
    r"(memory|skills|auxiliary)\.review\.(model|provider)": "auxiliary.background_review.model",
    r"(memory|skills|auxiliary)\.review\..*": "auxiliary.background_review.enabled",
    r"toolsets|disabled_toolsets": "agent.disabled_toolsets",
    r"skills\.nudge_interval": "skills.creation_nudge_interval",
    r"mcp_servers\.[^.]*(\.disabled)?": "mcp_servers.*.enabled",
}
_UNREPLAYABLE = re.compile(
    r"agent\.(max_turns|reasoning_effort)|delegation\.max_iterations|model\.(provider|base_url)"
    r"|skills\.(platform_)?disabled.*|tools\.tool_search\..+|memory\.\w+_(enabled|limit)"
    r"|mcp_servers\..+\.tools\.\w+|compression\.(proactive_prune_tokens|idle_compact_after_seconds)"
    r"|auxiliary\.background_review\.max_input_tokens|auxiliary\.(vision|title_generation)\.\w+"
)
# What a release that ignores a key has in its place.
_OLDER = {
    "auxiliary.background_review.": "memory.nudge_interval and skills.creation_nudge_interval",
    "compression.": "compression.threshold",
}


class Setting(NamedTuple):
    key: str
    pattern: str | None  # its entry in `KEYS`; None for any other key
    name: str  # what stands for the pattern's `*`
    value: Any

    @property
    def path(self) -> tuple[str, ...]:
        """A server's name may hold dots."""
        return tuple(self.name if p == "*" else p for p in (self.pattern or self.key).split("."))

    @property
    def job(self) -> str | None:
        return self.name if self.pattern and self.pattern.startswith(JOB_PREFIX) else None


def read_setting(text: str) -> Setting:
    key, equals, value = (part.strip() for part in text.partition("="))
    if len(text) > _LONGEST:
        raise BadSetting(f"A setting has at most {_LONGEST:,} characters: {text[:40]}…")
    if not (key and equals):
        raise BadSetting(f"{text!r} is not KEY=VALUE, such as tool_output.max_bytes=20000.")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" and "," not in value[1:2]:
        value = value[1:-1]
    for pattern, (kind, _) in KEYS.items():
        spelled = re.escape(pattern).replace(r"\*", "(.+)")
        if found := re.fullmatch(spelled, "model.default" if key == "model" else key, re.I):
            try:
                read = kind.read(value)
            except ValueError:
                read = None
            if read is None or (pattern == "model.default" and not read):
                raise BadSetting(f"{key} takes {kind.wanted}, not {value!r}.")
            name = "".join(found.groups())
            return Setting(pattern.replace("*", name), pattern, name, read)
    return Setting(key, None, "", value)


def spell(value: Any) -> str:
    """As `read_setting` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return json.dumps(value) if isinstance(value, bool) else "" if value is None else str(value)


def is_unreplayable(key: str) -> bool:
    """A real key, whose effect lies in what the agent would do differently."""
    return bool(_UNREPLAYABLE.fullmatch(key))


def is_obeyed(key: str, release: Release) -> bool:
    """Whether this is a key that bears on the bill, and that this release reads."""
    listed = (re.fullmatch(re.escape(pattern).replace(r"\*", ".+"), key) for pattern in KEYS)
    return release.obeys(key) and (any(listed) or is_unreplayable(key))


def why_ignored(setting: Setting, release: Release) -> str | None:
    """None for a key that this release obeys and that can be replayed."""
    key = setting.key
    if not release.obeys(key):
        return f"Hermes {release.name} ignores {key}. {_real(key, release, 'It')}"
    if setting.pattern:
        return None
    if is_unreplayable(key):
        return f"Hermes obeys {key}, but stored sessions cannot tell what it would change."
    for spelling, real in _MISTAKEN.items():
        if re.fullmatch(spelling, key, re.I):
            return f"No Hermes reads {key}. {_real(real, release, real)}"
    near = [k for k in KEYS if k.endswith(f".{key}")] or difflib.get_close_matches(key, KEYS, 1)
    hint = f"The nearest is {_shown(near[0])}." if near else "`hermes-lens whatif` lists them."
    return f"{key} is not a setting that can be replayed. {hint}"


def _real(key: str, release: Release, called: str) -> str:
    if release.obeys(key):
        both = ", together with its .provider" * key.endswith("review.model")
        return f"The real key is {_shown(key)}{both}."
    first = next(later for later in RELEASES if later.obeys(key))
    older = [f"; on {release.name} use {k}" for start, k in _OLDER.items() if key.startswith(start)]
    return f"{called} came with Hermes {first.name}{''.join(older)}."


def _shown(pattern: str) -> str:
    return pattern.replace("*", "JOB" if pattern.startswith(JOB_PREFIX) else "NAME")
