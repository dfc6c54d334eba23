"""The settings that the what-if panel offers, and the values that it steps through."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..hermes.schedule import runs_a_day
from ..hermes.tool_sizes import USUAL_SIZES
from ..hermes.variables import variables_in
from .answers import WhatIfs
from .keys import read_setting, setting_of, spell
from .kinds import SWITCH
from .regime import in_registry_order
from .setting import KnobChoices, Setting


@dataclass(frozen=True)
class Knob:
    label: str
    key: str
    now: str
    steps: Sequence[str]
    member: str | None = None  # for a switch, its entry in the key's list of what is off


@dataclass
class Knobs:
    """`changed` has the values that differ from the home's, spelled as `whatif` takes them."""

    knobs: list[Knob]
    current: dict[str, str]
    provider: str
    changed: dict[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, what_ifs: WhatIfs, models: Sequence[str]) -> "Knobs":
        current = {key: spell(value) for key, value in what_ifs.current().items()}
        provider = what_ifs.histories[0].rules.stated_provider
        return cls(list(_offered(what_ifs, models)), current, provider)

    @property
    def changes(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.changed.items()]

    def value(self, knob: Knob) -> str:
        if knob.member:
            return spell(knob.member not in self._switched_off(knob))
        return self.changed.get(knob.key, knob.now)

    def step(self, knob: Knob, by: int) -> None:
        steps, value = knob.steps, self.value(knob)
        if value not in steps:
            steps = _placed(value, steps)
        at = steps.index(value) + by
        # Either arrow flips a switch.
        self.set(knob, steps[at % 2 if len(steps) == 2 else max(0, min(at, len(steps) - 1))])

    def set(self, knob: Knob, value: str) -> None:
        if value == knob.now and variables_in(value):  # shown as it is written, which is no name
            self.changed.pop(knob.key, None)
            return
        if knob.member:
            off = [name for name in self._switched_off(knob) if name != knob.member]
            if value.strip().lower() in ("false", "off"):
                off.append(knob.member)
            value = ",".join(off)
        self.take(f"{knob.key}={value}")
        self._take_companions(knob, value)

    def reset(self, knob: Knob) -> None:
        if knob.now:
            self.set(knob, knob.now)
        else:
            self.changed.pop(knob.key, None)
            self._take_companions(knob, "")

    def take(self, change: str) -> None:
        """Any `KEY=VALUE`. A key that has no knob yet gets one."""
        setting = read_setting(change)
        key, value = setting.key, spell(setting.value)
        now = self.current.get(key, "")
        if sorted(value.split(",")) == sorted(now.split(",")):
            self.changed.pop(key, None)
            return
        self.changed[key] = value
        if all(knob.key != key for knob in self.knobs):
            self.knobs.append(Knob(key, key, now, [value, now] if now else [value]))

    def _take_companions(self, knob: Knob, value: str) -> None:
        for change in setting_of(knob.key, value).companions(self.current, self.provider):
            self.take(change)

    def _switched_off(self, knob: Knob) -> list[str]:
        names = self.changed.get(knob.key, self.current[knob.key])
        return names.split(",") if names else []


def _offered(what_ifs: WhatIfs, models: Sequence[str]) -> Iterator[Knob]:
    """The config's knobs, and then those of each job that runs."""
    by_job: dict[str | None, list[Setting]] = {}
    for key, value in what_ifs.current().items():
        setting = setting_of(key, value)
        by_job.setdefault(setting.job, []).append(setting)
    sent = USUAL_SIZES.keys() | {tool for h in what_ifs.histories for tool in h.revealed_tools()}
    yield from _knobs_of(by_job[None], KnobChoices(models, sent))
    for history in what_ifs.histories:
        for job in history.jobs.values():
            if job.agent and job.enabled:
                yield from _knobs_of(by_job[job.id], KnobChoices(models, sent, job))


def _knobs_of(settings: Iterable[Setting], choices: KnobChoices) -> Iterator[Knob]:
    for setting in sorted(in_registry_order(settings), key=lambda setting: setting.knob_group):
        key, now = setting.key, spell(setting.value)
        if (steps := setting.knob_steps(choices)) is not None:
            label = f"job {choices.job.name}: {setting.path[-1]}" if choices.job else key
            yield Knob(label, key, now, _placed(now, list(map(spell, steps))))
        for member, label in setting.switches(choices).items():
            yield Knob(label, key, spell(member not in setting.value), SWITCH, member)


def _placed(value: str, steps: Sequence[str]) -> list[str]:
    """The steps with one more value, in its place if they have an order."""
    values = list(dict.fromkeys([*steps, value]))
    if all(runs_a_day(each) for each in values):
        by_rate = {runs_a_day(each) or 0: each for each in [*steps, value]}
        return [by_rate[rate] for rate in sorted(by_rate)]
    try:
        return sorted(values, key=float)
    except ValueError:
        return values
