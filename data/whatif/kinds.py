"""The kinds of value that a setting takes, as it is typed and as `config.yaml` holds it."""

import re
from collections.abc import Callable, Collection
from difflib import get_close_matches
from typing import Any, NamedTuple

from ..hermes.config import Config, Key

SWITCH = ("false", "true")
_FLAGS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def _configured_text(config: Config, key: Key, default: Any) -> Any:
    return config.text(key) or default


class Kind(NamedTuple):
    wanted: str
    parse: Callable[[str], Any]  # returns None, or raises ValueError, for a bad value
    configured: Callable[[Config, Key, Any], Any] = _configured_text  # given the default


def whole(least: int) -> Kind:
    def parse(text: str) -> int | None:
        number = int(re.sub(r",(?=\d{3}\b)", "", text))
        return number if least <= number < 10**12 else None

    def configured(config: Config, key: Key, default: int) -> int:
        number = int(config.number(key, default))
        return number if number > 0 or number == least else default

    return Kind(f"a whole number from {least} up", parse, configured)


def share(least: float, most: float) -> Kind:
    def parse(text: str) -> float | None:
        return float(text) if least <= float(text) <= most else None

    def configured(config: Config, key: Key, default: float) -> float:
        number = config.number(key, default)
        return number if number > 0 else default

    return Kind(f"a number from {least:g} to {most:g}", parse, configured)


def one_of(*words: str) -> Kind:
    return Kind(" or ".join(words), lambda text: text.lower() if text.lower() in words else None)


def did_you_mean(name: str, known: Collection[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))


def _names(text: str) -> list[str] | None:
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    names = [name for part in inner.split(",") if (name := part.strip().strip("\"'"))]
    return None if re.search(r"[\[\]{}]", inner) else list(dict.fromkeys(names))


FLAG = Kind("true or false", lambda text: _FLAGS.get(text.lower()), Config.flag)
NAME = Kind("one name", lambda text: None if re.search(r"[\s\[\]{}]", text) else text)
NAMES = Kind("a list of names, such as a,b", _names, lambda config, key, _: config.toolsets(key))
