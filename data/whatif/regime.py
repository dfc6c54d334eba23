"""A profile's settings, as they are or as they might be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..hermes.config import Config, Key
from ..hermes.cron import Job
from ..hermes.lists import spellable
from ..hermes.tool_sizes import deferred_tools, usual_sizes
from ..hermes.variables import variables_in
from ..hermes.version import Release
from ..masking import masked_address
from .keys import KEYS, NAMES, Setting

_PROVIDER = "model.provider"


@dataclass(frozen=True)
class Regime:
    """`values` has each key of `KEYS`, and for a pattern, each name that the profile has."""

    release: Release
    values: Mapping[str, Any] = field(default_factory=dict)
    provider: str = ""
    # For the names that a variable gives: the value as it is written.
    written: Mapping[str, str] = field(default_factory=dict)
    # For the keys that use a variable which is not set: a sentence that says so.
    unresolved: Mapping[str, str] = field(default_factory=dict)
    usual_sizes: Mapping[str, int] = field(default_factory=dict)  # of the built-in tools
    deferred: frozenset[str] = frozenset()

    @classmethod
    def read(cls, release: Release, config: Config, jobs: Iterable[Job]) -> "Regime":
        values = {key: _value(config, key, release) for key in KEYS if "*" not in key}
        values["model.default"] = config.model
        for name, enabled in config.mcp_servers.items():
            values[f"mcp_servers.{name}.enabled"] = enabled
        places: dict[str, Key] = {key: key for key in (*values, _PROVIDER)}
        places["model.default"] = config.model_key
        for name in config.blocks("mcp_servers"):
            places[f"mcp_servers.{name}.enabled"] = "mcp_servers", name, "enabled"
        platforms = config.get("platform_toolsets")
        for name in platforms if isinstance(platforms, dict) else ():
            places[f"platform_toolsets.{name}"] = key = "platform_toolsets", name
            if config.is_list(key):
                values[f"platform_toolsets.{name}"] = config.toolsets(key)
        for job in jobs:
            values[f"cron.{job.id}.model"] = job.model or ""
            values[f"cron.{job.id}.schedule"] = job.schedule
            values[f"cron.{job.id}.skills"] = spellable(job.skills)
            values[f"cron.{job.id}.enabled_toolsets"] = spellable(job.enabled_toolsets or ())
            values[f"cron.{job.id}.enabled"] = job.enabled
        written = {
            name: config.written(key)
            for name, key in places.items()
            if variables_in(config.get(key)) and isinstance(values.get(name, ""), str)
        }
        unresolved = {name: why for name, key in places.items() if (why := config.unresolved(key))}
        tools = usual_sizes(config, release), deferred_tools(config, release)
        return cls(release, values, config.text(_PROVIDER), written, unresolved, *tools)

    def shown(self, key: str) -> Any:
        """A value without what a variable put into it, or what an address holds after its host."""
        value = self.written.get(key, self.values[key])
        return masked_address(value) if key.endswith("url") else value

    @property
    def stated_provider(self) -> str:
        """The provider where it may be shown and copied, else empty."""
        return "" if _PROVIDER in self.written else self.provider

    def changed(self, settings: Iterable[Setting]) -> "Regime":
        return replace(self, values={**self.values, **{s.key: s.value for s in settings}})

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def differs(self, other: "Regime", *starts: str) -> bool:
        """Whether a key with one of these beginnings has another value there."""
        return any(
            k.startswith(starts) and v != other.values.get(k) for k, v in self.values.items()
        )

    def of_job(self, job: str | None, name: str) -> Any:
        """None for a session that is no job's, or whose job is gone."""
        return self.values.get(f"cron.{job}.{name}") if job else None

    @cached_property
    def servers(self) -> dict[str, bool]:
        start, end = "mcp_servers.", ".enabled"
        return {k[len(start) : -len(end)]: v for k, v in self.values.items() if k.startswith(start)}


def _value(config: Config, key: str, release: Release) -> Any:
    kind, default = KEYS[key]
    if not release.obeys(key):
        return default
    if kind is NAMES:
        return config.toolsets(key)
    if isinstance(default, bool):
        return config.flag(key, default)
    if isinstance(default, str):
        return config.text(key) or default
    number = type(default)(config.number(key, default))
    return number if number >= 0 and (number or kind.read("0") is not None) else default
