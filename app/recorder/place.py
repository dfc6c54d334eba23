"""Where the plugin stands, which of its parts are on, and the notes that it leaves there."""

import json
import sys
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

DATABASE = "hermes_lens.db"
_NOTE_BYTES = 512


class Place:
    def __init__(self, plugin: Path) -> None:
        self.plugin, self.home = plugin, plugin.parents[1]
        is_named = self.home.parent.name == "profiles"
        self.root = self.home.parents[1] if is_named else self.home
        self.profile = self.home.name if is_named else "default"

    def is_current(self) -> bool:
        """One gateway can serve several profiles."""
        constants = sys.modules.get("hermes_constants")
        home = Path(constants.get_hermes_home()) if constants else self.home
        return home == self.home or home.samefile(self.home)

    def link(self) -> dict[str, Any]:
        """What `install` has left for the plugin. Empty once that is uninstalled."""
        with suppress(OSError, ValueError, TypeError):
            path = self.plugin / "lens.json"
            return _link(path, version_of(path))
        return {}

    def has(self, part: str) -> bool:
        """Hermes keeps a plugin loaded after it was uninstalled, so each use asks."""
        return part in self.link().get("parts", ["recorder"])

    def note(self, name: str, state: dict[str, object]) -> None:
        """Written in place over a file of one size: a full disk allows that."""
        path, data = self.plugin / name, json.dumps(state).encode().ljust(_NOTE_BYTES)
        with suppress(OSError):
            if not path.exists():
                path.touch(0o600)
            with path.open("r+b") as file:
                if file.read() != data:
                    file.seek(0)
                    file.write(data)


def version_of(path: Path) -> tuple[int, int, int]:
    status = path.stat()
    return status.st_mtime_ns, status.st_size, status.st_ino


def cause_of(error: Exception) -> str:
    return ascii(str(error))[1:-1][:200]


@lru_cache(2)
def _link(path: Path, version: object) -> dict[str, Any]:
    return dict(json.loads(path.read_bytes()))
