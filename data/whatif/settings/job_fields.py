"""The fields of one cron job, which are in `jobs.json`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...hermes.config import Config, Key
from ...hermes.cron import Job, edited_fields
from ...hermes.lists import spellable
from ...hermes.records import Configured
from ...hermes.schedule import runs_a_day, share_still_run, stored_schedule
from ...hermes.version import V0_13
from ..kinds import FLAG, NAMES, Kind
from ..policies import Kept, Origin, Recurrence, Routing, ToolChoice
from ..setting import KnobChoices, KnobGroup, Setting
from .model_choice import ModelSetting
from .tool_choice import ToolsetList

if TYPE_CHECKING:
    from ..conversation import Said
    from ..reach import Reach
    from ..regime import Regime

JOB_PREFIX = "cron."


class JobSetting(Setting, family=True):
    """Its key ends in a field of `Job`. Its replay rule is asked only about that job's runs."""

    no_such = "No cron job has the id or name"

    @property
    def job(self) -> str:
        return self.name

    @classmethod
    def mention(cls) -> str:
        return cls.pattern.replace("*", "JOB")

    @classmethod
    def places(cls, config: Config) -> Mapping[str, Key]:
        return {}

    @classmethod
    def read_job(cls, job: Job) -> Any:
        value = getattr(job, cls.pattern.rpartition(".")[2])
        if value is None:
            value = cls.default
        return spellable(value) if cls.kind is NAMES else value

    def reach(self, sessions: Reach, was: Any) -> Mapping[int, float]:
        return sessions.by_job(self.job)

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if now.values[JobEnabled(False, self.job).key]:
            return None
        return f"The job is paused, so {self.key} would save nothing."

    def edited_fields(self, job: Job) -> dict[str, Any]:
        return edited_fields(job, self.path[-1], self.value)


class JobModel(JobSetting, ModelSetting):
    pattern = "cron.*.model"
    since = V0_13

    def route(self, routing: Routing, origin: Origin) -> None:
        routing.own = routing.own or self.value

    def before_tightening(self, configured: Configured) -> str | None:
        job = configured.job
        return job.model if job and self.value not in ("", job.model) else None


class JobSchedule(JobSetting):
    pattern = "cron.*.schedule"
    kind = Kind(
        "a schedule that repeats, such as 'every 4h' or '0 9 * * 1-5'",
        lambda text: text if stored_schedule(text) else None,
    )
    default = ""
    since = V0_13
    assumptions = ("Each run of the job costs what its runs did on average.",)
    steps = tuple(f"every {span}" for span in ("7d", "1d", "12h", "8h", "4h", "2h", "1h", "30m"))

    def recur(self, recurrence: Recurrence, was: str) -> None:
        if self.value != was and (old := runs_a_day(was)) and (new := runs_a_day(self.value)):
            recurrence.runs *= new / old

    def before_tightening(self, configured: Configured) -> str | None:
        job = configured.job
        return job.schedule if job and share_still_run(job.schedule, self.value) < 1 else None

    def reach(self, sessions: Reach, was: str) -> Mapping[int, float]:
        return {}

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        if runs_a_day(was := now.values[self.key]):
            return super().why_idle(rules, now)
        return f"The job's schedule ({was or 'none'}) does not tell how often it ran."

    def knob_steps(self, choices: KnobChoices) -> Sequence[object] | None:
        return self.steps if runs_a_day(self.value) else None


class JobSkills(JobSetting):
    pattern = "cron.*.skills"
    kind = NAMES
    default = ()
    since = V0_13
    assumptions = ("A skill taken from a job no longer loads; one added is not counted.",)
    steps = ("",)
    knob_group = KnobGroup.LISTS
    tool = ""

    def resize(self, said: Said, kept: Kept, was: list[str]) -> None:
        if said.role == "user" and said.skill in _named(was) - _named(self.value):
            kept.chars = 0

    def before_tightening(self, configured: Configured) -> list[str] | None:
        job = configured.job
        return list(job.skills) if job and set(job.skills) - set(self.value) else None

    def knob_steps(self, choices: KnobChoices) -> Sequence[object] | None:
        return self.steps if choices.job and choices.job.skills else None


class JobToolsets(JobSetting, ToolsetList):
    pattern = "cron.*.enabled_toolsets"
    default = ()
    since = V0_13

    def offer(self, tools: ToolChoice, origin: Origin) -> None:
        tools.of_job = self.value

    def before_tightening(self, configured: Configured) -> list[str] | None:
        if configured.job is None or not self.value:
            return None
        was = configured.job.enabled_toolsets
        return list(was) if not was or set(was) - set(self.value) else None


class JobEnabled(JobSetting):
    pattern = "cron.*.enabled"
    kind = FLAG
    default = True
    since = V0_13
    assumptions = ()
    steps = ()

    def recur(self, recurrence: Recurrence, was: bool) -> None:
        if was and not self.value:
            recurrence.runs = 0

    def before_tightening(self, configured: Configured) -> bool | None:
        return None if self.value else True

    def reach(self, sessions: Reach, was: bool) -> Mapping[int, float]:
        return {}

    def why_idle(self, rules: Regime, now: Regime) -> str | None:
        return "A paused job has no runs to replay." if self.value else None


def _named(skills: Sequence[str]) -> set[str]:
    """Hermes names a skill by the last part of its path."""
    return {skill.rpartition("/")[2] for skill in skills}
