"""The two settings that the recorder obeys, read again whenever their files change."""

import json
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple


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
            switches = switches._replace(**_values(path, tuple(keys), path.stat().st_mtime_ns))
    return switches


@lru_cache(4)
def _values(path: Path, keys: tuple[str, ...], version: int) -> dict[str, Any]:
    data, values = path.read_bytes(), dict[str, Any]()
    with suppress(Exception):  # the lens reports a file that is wrong
        if all(key.encode() in data for key in keys):
            block = sys.modules["yaml"].safe_load(data)  # the reader that Hermes has loaded
            for key in keys:
                block = block[key]
            for spelling, value in block.items():
                key = str(spelling).strip().lower().replace("-", "_")
                text = str(value).lower().removesuffix(".0")
                if key == "recorder_enabled" and text in ("true", "false", "1", "0"):
                    values[key] = text in ("true", "1")
                elif key == "retention_days" and text.isdecimal() and int(text):
                    values[key] = int(text)
    return values
