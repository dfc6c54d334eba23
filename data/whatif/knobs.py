"""The settings that the what-if panel offers, and the values that it steps through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..hermes.schedule import runs_a_day
from ..hermes.tool_sizes import USUAL_SIZES
from ..hermes.toolsets import COMPOSITE, TOOLSETS
from ..hermes.variables import variables_in
from .answers import WhatIfs
from .keys import read_setting, spell

_DISABLED = "agent.disabled_toolsets"
_REVIEWER = "auxiliary.background_review."
_NUDGES = (0, 5, 10, 15, 20, 30, 50, 100)
_STEPS: dict[str, Sequence[object]] = {
    "tool_output.max_bytes": (2000, 4000, 8000, 12000, 16000, 24000, 32000, 50000, 75000),
    "tool_output.max_lines": (50, 100, 200, 300, 500, 1000, 2000),
    "file_read_max_chars": (5000, 10000, 20000, 30000, 50000, 100000),
    "compression.threshold": (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.75, 0.8, 0.85, 0.9),
    "compression.threshold_tokens": (0, 40000, 60000, 80000, 120000, 200000),
    "compression.target_ratio": (0.1, 0.15, 0.2, 0.3, 0.4),
    "compression.protect_last_n": (4, 8, 12, 20, 40),
    "memory.nudge_interval": _NUDGES,
    "skills.creation_nudge_interval": _NUDGES,
    "prompt_caching.cache_ttl": ("5m", "1h"),
}
_SCHEDULES = [f"every {span}" for span in ("7d", "1d", "12h", "8h", "4h", "2h", "1h", "30m")]
_SWITCH = ("false", "true")


@dataclass(frozen=True)
class Knob:
    label: str
    key: str
    now: str
    steps: Sequence[str]
    member: str | None = None  # for a toolset, its name in the key's list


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
        return cls(list(_offered(what_ifs, current, models)), current, provider)

    @property
    def changes(self) -> list[str]:
        return [f"{key}={value}" for key, value in self.changed.items()]

    def value(self, knob: Knob) -> str:
        if knob.member:
            return _SWITCH[knob.member not in self._disabled]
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
            off = [name for name in self._disabled if name != knob.member]
            value = ",".join(off + [knob.member] * (value.strip().lower() in ("false", "off")))
        self.take(f"{knob.key}={value}")
        if knob.key == f"{_REVIEWER}model" and self.current[f"{_REVIEWER}provider"] == "auto":
            self.take(f"{_REVIEWER}provider={(value and self.provider) or 'auto'}")

    def reset(self, knob: Knob) -> None:
        if knob.now or knob.key.endswith(".model"):
            self.set(knob, knob.now)
        else:
            self.changed.pop(knob.key, None)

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

    @property
    def _disabled(self) -> list[str]:
        names = self.changed.get(_DISABLED, self.current[_DISABLED])
        return names.split(",") if names else []


def _offered(what_ifs: WhatIfs, current: dict[str, str], models: Sequence[str]) -> Iterator[Knob]:
    def knob(key: str, steps: Sequence[object], label: str = "") -> Knob:
        return Knob(label or key, key, current[key], _placed(current[key], list(map(str, steps))))

    yield from (knob(key, steps) for key, steps in _STEPS.items() if key in current)
    if current["model.default"]:
        yield knob("model.default", models)
    for key in ("delegation.model", f"{_REVIEWER}model"):
        if key in current:
            yield knob(key, ["", *models])
    yield from (knob(key, _SWITCH) for key in current if key.startswith("mcp_servers."))
    off = current[_DISABLED].split(",")
    sent = USUAL_SIZES.keys() | {tool for h in what_ifs.histories for tool in h.revealed_tools()}
    for name, tools in TOOLSETS.items():
        if name in off or (tools & sent and name not in COMPOSITE):
            yield Knob(f"toolset {name}", _DISABLED, _SWITCH[name not in off], _SWITCH, name)
    for history in what_ifs.histories:
        for job in (job for job in history.jobs.values() if job.agent and job.enabled):
            if runs_a_day(job.schedule):
                yield knob(f"cron.{job.id}.schedule", _SCHEDULES, f"job {job.name}: schedule")
            yield knob(f"cron.{job.id}.model", ["", *models], f"job {job.name}: model")
            if job.skills:
                yield knob(f"cron.{job.id}.skills", [""], f"job {job.name}: skills")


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
