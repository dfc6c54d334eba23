"""The two settings that the recorder obeys, read again whenever their files change."""

import json
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from .outline import outline, unquoted

_OFF = ("false", "no", "off", "0")
_ON, _ON_UNLESS_QUOTED = ("true", "1"), ("yes", "on")


class Switches(NamedTuple):
    recorder_enabled: bool = True
    retention_days: int = 90


def read_switches(plugin: Path, root: Path) -> Switches:
    """The lens's settings file over Token Lens's entry in Hermes's config over the defaults."""
    sources = {root / "config.yaml": ["plugins", "entries", "token-lens"]}
    with suppress(OSError, ValueError, LookupError):
        sources[Path(json.loads((plugin / "lens.json").read_bytes())["settings"])] = []
    switches = Switches()
    for path, keys in sources.items():
        with suppress(OSError):
            status = path.stat()
            version = (status.st_mtime_ns, status.st_size)
            switches = switches._replace(**_values(path, tuple(keys), version))
    return switches


@lru_cache(4)
def _values(path: Path, keys: tuple[str, ...], version: tuple[int, int]) -> dict[str, Any]:
    """A value that is wrong is left out. The lens reports it."""
    data, values = path.read_bytes(), dict[str, Any]()
    text = data.decode(json.detect_encoding(data), "replace")
    if not all(key in text for key in keys):
        return values
    for spelling, node in outline(text).at(*keys).children.items():
        key = spelling.strip().lower().replace("-", "_")
        word = os.path.expandvars(unquoted(node.text)).strip().lower()
        if key == "recorder_enabled":
            if word in _OFF + _ON or node.text.lower() in _ON_UNLESS_QUOTED:
                values[key] = word not in _OFF
        elif key == "retention_days":
            with suppress(ValueError):
                if (days := float(word)).is_integer() and 1 <= days <= 10**12:
                    values[key] = int(days)
    return values
