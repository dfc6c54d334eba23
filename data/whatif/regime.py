"""A profile's settings, as they are or as they might be."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from ..hermes.config import Config, Key
from ..hermes.cron import Job
from ..hermes.records import Session
from ..hermes.tool_sizes import deferred_tools, usual_sizes
from ..hermes.variables import variables_in
from ..hermes.version import Release
from .conduct import Conduct
from .policies import Origin
from .setting import Setting
from .settings import SETTINGS
from .settings.job_fields import JobSetting

_PROVIDER = "model.provider"
_ANY_CHAT = Origin()


@dataclass(frozen=True)
class Regime:
    """`settings` has each listed key, and for a pattern, each name that the profile has."""

    release: Release
    settings: Mapping[str, Setting]
    provider: str
    # For the names that a variable gives: the value as it is written.
    written: Mapping[str, str]
    # For the keys that use a variable which is not set: a sentence that says so.
    unresolved: Mapping[str, str]
    usual_sizes: Mapping[str, int]  # of the built-in tools
    deferred: frozenset[str]
    today: "Regime | None" = None  # the one that this was changed from
    _conducts: dict[Origin, Conduct] = field(default_factory=dict, init=False)

    @classmethod
    def read(cls, release: Release, config: Config, jobs: Iterable[Job]) -> "Regime":
        settings: dict[str, Setting] = {}
        places: dict[str, Key] = {}
        for listed in SETTINGS:
            is_obeyed = release.obeys(listed.pattern)
            for name, place in listed.places(config).items():
                setting = listed(listed.read(config, place) if is_obeyed else listed.default, name)
                places[setting.key] = place
                if setting.value is not None:
                    settings[setting.key] = setting
        places[_PROVIDER] = _PROVIDER
        written = {
            key: config.written(place)
            for key, place in places.items()
            if variables_in(config.get(place))
            and (key not in settings or isinstance(settings[key].value, str))
        }
        unresolved = {
            key: why for key, place in places.items() if (why := config.unresolved(place))
        }
        settings |= {setting.key: setting for setting in _job_settings(jobs)}
        tools = usual_sizes(config, release), deferred_tools(config, release)
        return cls(release, settings, config.text(_PROVIDER), written, unresolved, *tools)

    @cached_property
    def values(self) -> dict[str, Any]:
        return {key: setting.value for key, setting in self.settings.items()}

    def shown(self, key: str) -> Any:
        """A value without what a variable put into it, or what an address holds after its host."""
        return self.settings[key].masked(self.written.get(key, self.values[key]))

    @property
    def stated_provider(self) -> str:
        """The provider where it may be shown and copied, else empty."""
        return "" if _PROVIDER in self.written else self.provider

    def changed(self, settings: Iterable[Setting]) -> "Regime":
        return replace(self, settings={**self.settings, **{s.key: s for s in settings}}, today=self)

    def loosened_for(self, session: Session) -> tuple[Setting, ...]:
        """The settings that the user has tightened since the session ran, as they were then."""
        own = self._by_job.get(session.job, []) if session.job else []
        return tuple(
            replace(setting, value=was)
            for setting in (*self._by_job[None], *own)
            if (was := setting.before_tightening(session.configured)) is not None
        )

    def conduct(self, origin: Origin = _ANY_CHAT) -> Conduct:
        if origin not in self._conducts:
            own = self._by_job.get(origin.job, []) if origin.job else []
            settings = in_registry_order([*self._by_job[None], *own])
            conduct = Conduct(self.release, origin, settings, (self.today or self).values)
            if self.today:
                limits = self.today.conduct(origin).limits
                if limits.settings == conduct.limits.settings:
                    conduct.limits = limits  # with the messages that it has resized already
            self._conducts[origin] = conduct
        return self._conducts[origin]

    @cached_property
    def _by_job(self) -> dict[str | None, list[Setting]]:
        by_job: dict[str | None, list[Setting]] = {}
        for setting in self.settings.values():
            by_job.setdefault(setting.job, []).append(setting)
        return by_job


def in_registry_order(settings: Iterable[Setting]) -> list[Setting]:
    rank = {listed: at for at, listed in enumerate(SETTINGS)}
    return sorted(settings, key=lambda setting: rank[type(setting)])


def _job_settings(jobs: Iterable[Job]) -> list[Setting]:
    fields = [listed for listed in SETTINGS if issubclass(listed, JobSetting)]
    return [listed(listed.read_job(job), job.id) for job in jobs for listed in fields]
