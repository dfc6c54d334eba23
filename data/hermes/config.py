"""Reading a profile's `config.yaml`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes, read_yaml
from .home import Profile

_FALSE = ("false", "no", "off", "0")


@dataclass(frozen=True)
class Config:
    """The values that the file sets. Callers give Hermes's default for the rest."""

    path: Path
    values: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, profile: Profile, warnings: list[str]) -> "Config":
        path = profile.path / "config.yaml"
        try:
            values = read_yaml(path)
            if not isinstance(values, dict | None):
                raise LensError(f"{path} does not hold `key: value` lines.")
        except LensError as error:
            warnings.append(f"{error} Hermes's defaults are assumed.")
            values = None
        return cls(path, values or {})

    @classmethod
    def mentioning(cls, profile: Profile, word: str) -> "Config | None":
        """The config if it holds `word`. Parsing a real one takes longer than a warm report."""
        try:
            data = read_bytes(profile.path / "config.yaml", YAML_LIMIT) or b""
        except LensError:
            return None
        return cls.read(profile, []) if word.encode() in data else None

    def get(self, key: str, default: Any = None) -> Any:
        """The value at a dotted key."""
        value: Any = self.values
        for name in key.split("."):
            value = value.get(name) if isinstance(value, dict) else None
        return default if value is None else value

    def number(self, key: str, default: float) -> float:
        try:
            value = float(self.get(key, default))
        except (TypeError, ValueError, OverflowError):
            return default
        return value if abs(value) < 1e15 else default

    def flag(self, key: str, default: bool) -> bool:
        value = self.get(key, default)
        return value.strip().lower() not in _FALSE if isinstance(value, str) else bool(value)

    def text(self, key: str) -> str:
        value = self.get(key)
        return str(value).strip() if isinstance(value, str | int | float) else ""

    def names(self, key: str) -> list[str]:
        """A list of names. Hermes ignores one that was saved as a quoted string, and so do we."""
        value = self.get(key)
        return (
            [str(v) for v in value if isinstance(v, str | int)] if isinstance(value, list) else []
        )

    @property
    def model(self) -> str:
        """The main model. `model` is a block, or just the name."""
        return self.text("model.default") or self.text("model.model") or self.text("model")

    @property
    def side_models(self) -> dict[str, str]:
        """The models named for auxiliary tasks and delegates, each with its provider."""
        tasks = self.get("auxiliary")
        blocks = [*(tasks.values() if isinstance(tasks, dict) else ()), self.get("delegation")]
        routes = [Config(self.path, block) for block in blocks if isinstance(block, dict)]
        return {r.text("model"): r.text("provider") for r in routes if r.text("model")}

    @property
    def mcp_servers(self) -> dict[str, bool]:
        """Each configured server, and whether it is enabled."""
        servers = self.get("mcp_servers")
        return {
            str(name): Config(self.path, entry).flag("enabled", True)
            for name, entry in (servers.items() if isinstance(servers, dict) else ())
            if isinstance(entry, dict)
        }


def known_windows(profile: Profile) -> dict[str, int]:
    """The context windows that Hermes has found out, by model."""
    try:
        document = read_yaml(profile.path / "context_length_cache.yaml")
    except LensError:
        return {}
    found = document.get("context_lengths") if isinstance(document, dict) else None
    return {
        str(route).partition("@")[0]: tokens
        for route, tokens in (found.items() if isinstance(found, dict) else ())
        if isinstance(tokens, int) and tokens > 0
    }
