"""A profile's settings, as they are or as they might be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ...hermes.config import Config
from ...hermes.cron import Job
from ...hermes.keys import KEYS, NAMES, Setting
from ...hermes.version import Release


@dataclass(frozen=True)
class Rules:
    """`values` has each key of `KEYS`, and for a pattern, each name that the profile has."""

    release: Release
    values: Mapping[str, Any] = field(default_factory=dict)
    provider: str = ""

    @classmethod
    def read(cls, release: Release, config: Config, jobs: Iterable[Job]) -> "Rules":
        values = {key: _value(config, key, release) for key in KEYS if "*" not in key}
        values["model.default"] = config.model
        for name, enabled in config.mcp_servers.items():
            values[f"mcp_servers.{name}.enabled"] = enabled
        platforms = config.get("platform_toolsets")
        for name, toolsets in platforms.items() if isinstance(platforms, dict) else ():
            if isinstance(toolsets, list):
                values[f"platform_toolsets.{name}"] = list(map(str, toolsets))
        for job in jobs:
            values[f"cron.{job.id}.model"] = job.model or ""
            values[f"cron.{job.id}.schedule"] = job.schedule
            values[f"cron.{job.id}.skills"] = list(job.skills)
            values[f"cron.{job.id}.enabled_toolsets"] = list(job.enabled_toolsets or ())
            values[f"cron.{job.id}.enabled"] = job.enabled
        return cls(release, values, config.text("model.provider"))

    def changed(self, settings: Iterable[Setting]) -> "Rules":
        return replace(self, values={**self.values, **{s.key: s.value for s in settings}})

    def __getitem__(self, key: str) -> Any:
        return self.values[key]

    def differs(self, other: "Rules", *starts: str) -> bool:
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
        return config.names(key)
    if isinstance(default, bool):
        return config.flag(key, default)
    if isinstance(default, str):
        return config.text(key) or default
    number = type(default)(config.number(key, default))
    return number if number >= 0 and (number or kind.read("0") is not None) else default
