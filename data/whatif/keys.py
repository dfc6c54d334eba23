"""Reading `KEY=VALUE` as a `Setting`, and saying why a key is ignored."""

import difflib
import json
import re
from typing import Any

from ..errors import LensError
from ..hermes.version import RELEASES, Release
from .setting import Setting
from .settings import SETTINGS
from .settings.job_fields import JOB_PREFIX as JOB_PREFIX
from .settings.unlisted import Unlisted, is_unreplayable

_LONGEST = 2000


class BadSetting(LensError):
    """Not `KEY=VALUE`, or a value that its key cannot take."""


def setting_of(key: str, value: Any) -> Setting:
    """The value is taken as it is."""
    for listed in SETTINGS:
        if key == listed.alias:
            return listed(value)
        if found := re.fullmatch(_expression(listed), key, re.I):
            return listed(value, "".join(found.groups()))
    return Unlisted(value, key)


def read_setting(text: str) -> Setting:
    key, equals, value = (part.strip() for part in text.partition("="))
    if len(text) > _LONGEST:
        raise BadSetting(f"A setting has at most {_LONGEST:,} characters: {text[:40]}…")
    if not (key and equals):
        raise BadSetting(f"{text!r} is not KEY=VALUE, such as tool_output.max_bytes=20000.")
    if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" and value[1] != ",":
        value = value[1:-1]
    typed = setting_of(key, value)
    if isinstance(typed, Unlisted):
        return typed
    try:
        parsed = typed.kind.parse(value)
    except ValueError:
        parsed = None
    if parsed is None:
        raise BadSetting(f"{key} takes {typed.kind.wanted}, not {value!r}.")
    return type(typed)(parsed, typed.name)


def spell(value: Any) -> str:
    """As `read_setting` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    if isinstance(value, bool):
        return json.dumps(value)
    return "" if value is None else str(value)


def is_obeyed(key: str, release: Release) -> bool:
    """Whether this is a key that bears on the bill, and that this release reads."""
    is_listed = any(re.fullmatch(_expression(listed), key) for listed in SETTINGS)
    return release.obeys(key) and (is_listed or is_unreplayable(key))


def why_ignored(setting: Setting, release: Release) -> str | None:
    """None for a key that this release obeys and that can be replayed."""
    key = setting.key
    if not release.obeys(key):
        return f"Hermes {release.name} ignores {key}. It {_came_later(key, release)}."
    if not isinstance(setting, Unlisted):
        return None
    if is_unreplayable(key):
        return f"Hermes obeys {key}, but stored sessions cannot tell what it would change."
    if re.fullmatch(rf"{re.escape(JOB_PREFIX)}.+\.monitor_script", key):
        return (
            f"Stored runs cannot tell how often the script of {key} would print something new."
            " The job's `heartbeat` finding, if it has one, shows what its quiet runs cost."
        )
    for real in SETTINGS:
        if real.mistaken and re.fullmatch(real.mistaken, key, re.I):
            if release.obeys(real.pattern):
                return f"No Hermes reads {key}. The real key is {real.advice()}."
            return f"No Hermes reads {key}. {real.pattern} {_came_later(real.pattern, release)}."
    return f"{key} is not a setting that can be replayed. {_hint(key)}"


def _expression(listed: type[Setting]) -> str:
    return re.escape(listed.pattern).replace(r"\*", "(.+)")


def _came_later(key: str, release: Release) -> str:
    first = next(later for later in RELEASES if later.obeys(key))
    for listed in SETTINGS:
        block = listed.pattern.rpartition(".")[0]
        if listed.formerly and key.startswith(f"{block}."):
            return f"came with Hermes {first.name}; on {release.name} use {listed.formerly}"
    return f"came with Hermes {first.name}"


def _hint(key: str) -> str:
    known = {listed.pattern: listed for listed in SETTINGS}
    near = [k for k in known if k.endswith(f".{key}")] or difflib.get_close_matches(key, known, 1)
    if near:
        return f"The nearest is {known[near[0]].mention()}."
    return "`hermes-lens whatif` lists them."
