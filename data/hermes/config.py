"""Reading a profile's `config.yaml`."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import LensError
from ..files import YAML_LIMIT, read_bytes, read_yaml
from .home import Profile
from .lists import entries_of, is_list_text, spellable
from .toolsets import NO_MCP, TOOLSETS
from .variables import ENV_FILE, expanded, read_variables, spell_variables, variables_in

Key = str | tuple[Any, ...]  # dotted, or its names where one may hold a dot

_FALSE = ("false", "no", "off", "0")
# A variable always gives text. Hermes takes any text in these for true, even "false".
_TRUE_AS_TEXT = ("sessions.auto_prune", "worktree")
_IGNORED_AS_TEXT = ("file_read_max_chars",)
_MODEL_KEYS = ("model.default", "model.model", "model")


@dataclass(frozen=True)
class Config:
    """The values that the file sets. Callers give Hermes's default for the rest.

    `values`, `get` and `written` are as in the file, and are what a file may be given. The other
    readers fill in `${VAR}`, which may be a secret, and warn of one that is not set.
    """

    path: Path
    values: dict[Any, Any] = field(default_factory=dict)
    profile: Profile | None = None
    warnings: list[str] = field(default_factory=list, compare=False)

    @classmethod
    def read(cls, profile: Profile, warnings: list[str]) -> "Config":
        path = profile.path / "config.yaml"
        try:
            values = read_yaml(path)
            if not isinstance(values, dict | None):
                raise LensError(f"{path} does not consist of `key: value` lines.")
        except LensError as error:
            warnings.append(f"{error} Hermes's defaults are assumed.")
            values = None
        return cls(path, values or {}, profile, warnings)

    @classmethod
    def mentioning(cls, profile: Profile, word: str) -> "Config | None":
        """The config if it holds `word`. Parsing a real one takes longer than a warm report."""
        try:
            data = read_bytes(profile.path / "config.yaml", YAML_LIMIT) or b""
        except LensError:
            return None
        return cls.read(profile, []) if word.encode() in data else None

    def get(self, key: Key, default: Any = None) -> Any:
        """The value at a key, as it is written."""
        value: Any = self.values
        for name in _names_of(key):
            value = value.get(name) if isinstance(value, dict) else None
        return default if value is None else value

    def written(self, key: Key) -> str:
        """`text`, with each `${VAR}` left in."""
        return _text(self.get(key))

    def number(self, key: Key, default: float) -> float:
        if key in _IGNORED_AS_TEXT and isinstance(self.get(key), str):
            return default
        try:
            value = float(self.resolved(key, default))
        except (TypeError, ValueError, OverflowError):
            return default
        return value if abs(value) < 1e15 else default

    def flag(self, key: Key, default: bool) -> bool:
        if key in _TRUE_AS_TEXT:
            return bool(self.expand(self.get(key, default)))
        value = self.resolved(key, default)
        return value.strip().lower() not in _FALSE if isinstance(value, str) else bool(value)

    def text(self, key: Key) -> str:
        """An address stays as written: it may hold a key, and no figure rests on it."""
        is_address = str(_names_of(key)[-1]).endswith("url")
        return self.written(key) if is_address else _text(self.resolved(key, self.get(key)))

    def names(self, key: Key) -> list[str]:
        """The names that this Hermes finds in a list."""
        value = self.get(key)
        if _names_of(key)[0] != "skills":  # Hermes reads that block as it is written
            self._warn_of(key)
            value = self.expand(value)
        entries = entries_of(value) if self.is_list(key) else None
        return [str(entry).strip() for entry in entries or () if isinstance(entry, str | int)]

    def is_list(self, key: Key) -> bool:
        """Whether this Hermes takes the value for a list, which may be stored as text."""
        value, block = self.get(key), _names_of(key)[0]
        if not isinstance(value, str):
            return isinstance(value, list)
        if block == "skills":
            return not is_list_text(value) or self._schema > 22
        if block == "agent":
            return self._schema > 22
        if block == "platform_toolsets":
            text = self.expand(value)
            return self._schema > 26 and is_list_text(text) and entries_of(text) is not None
        return False

    def toolsets(self, key: Key) -> list[str]:
        """The `names` that may be shown: of those that a variable gives, only the known ones."""
        public = {*TOOLSETS, NO_MCP, *self.mcp_servers}
        public.update(_text(entry) for entry in entries_of(self.get(key)) or ())
        return spellable(n for n in self.names(key) if n in public or n.startswith("hermes-"))

    def resolved(self, key: Key, default: Any = None) -> Any:
        """The value with its variables filled in, or `default` where one is not set."""
        return default if self._warn_of(key) else self.expand(self.get(key, default))

    def expand(self, value: Any) -> Any:
        """A value of this file with its variables filled in, as far as they are set."""
        if isinstance(value, list):
            return [self.expand(item) if isinstance(item, str) else item for item in value]
        if isinstance(value, str) and variables_in(value):
            return expanded(value, self._variables)
        return value

    def meaning(self, entry: object) -> str:
        """The name that an entry of a list stands for."""
        return str(self.expand(entry)).strip()

    def unresolved(self, key: Key) -> str | None:
        """Says which of a value's variables are not set, if any."""
        unset = [name for name in variables_in(self.get(key)) if name not in self._variables]
        if not unset:
            return None
        return (
            f"{'.'.join(map(str, _names_of(key)))} in {self.path} uses {spell_variables(unset)},"
            f" whose value is in neither the profile's {ENV_FILE} nor this environment."
        )

    @property
    def model_key(self) -> str:
        """Where the main model is named. `model` is a block, or just the name."""
        return next(filter(self.written, _MODEL_KEYS), _MODEL_KEYS[0])

    @property
    def model(self) -> str:
        return self.text(self.model_key)

    @property
    def side_models(self) -> dict[str, str]:
        """The models named for auxiliary tasks and delegates, each with its provider."""
        blocks = [*(("auxiliary", task) for task in self.blocks("auxiliary")), ("delegation",)]
        routes = {self.text((*at, "model")): self.text((*at, "provider")) for at in blocks}
        return {model: provider for model, provider in routes.items() if model}

    @property
    def mcp_servers(self) -> dict[str, bool]:
        """Each configured server, and whether it is enabled."""
        return {
            str(name): self.flag(("mcp_servers", name, "enabled"), True)
            for name in self.blocks("mcp_servers")
        }

    def blocks(self, key: Key) -> list[Any]:
        """The names of the blocks under a key."""
        value = self.get(key)
        entries = value.items() if isinstance(value, dict) else ()
        return [name for name, entry in entries if isinstance(entry, dict)]

    def _warn_of(self, key: Key) -> bool:
        fault = self.unresolved(key)
        if (
            fault
            and (warning := f"{fault} Figures that depend on it may be wrong.") not in self.warnings
        ):
            self.warnings.append(warning)
        return bool(fault)

    @cached_property
    def _variables(self) -> dict[str, str]:
        try:
            return read_variables(self.path.parent)
        except LensError as error:  # it overrides the environment, so nothing is certain
            self.warnings.append(str(error))
            return {}

    @cached_property
    def _schema(self) -> int:
        from .version import release_of

        return release_of(self.profile).schema if self.profile else 0


def _names_of(key: Key) -> tuple[Any, ...]:
    return tuple(key.split(".")) if isinstance(key, str) else key


def _text(value: object) -> str:
    return str(value).strip() if isinstance(value, str | int | float) else ""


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
