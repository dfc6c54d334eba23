"""The guard's rules. The plugin runs this very file, so it imports only the standard library."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

FORMAT = 1
REPEATS = "repeats"
NAMES = (
    *("session_usd", "session_tokens", "run_usd", "run_tokens"),
    *("daily_usd", "daily_tokens", "unattended_usd", "unattended_tokens", REPEATS),
)
MODES = ("warn", "stop")
MARK = "[hermes-lens]"  # opens every reply of the guard
NEARLY = 0.8
# Nobody is at the keyboard when a turn begins on these.
UNATTENDED = ("cron", "subagent", "curator", "webhook", "kanban", "batch", "tool")

_SHARED = ("daily", "unattended")  # periods that span sessions, and so have a meter for each owner
_PERIODS = {
    "session": "this session",
    "run": "this cron run",
    "daily": "today",
    "unattended": "what has run since you last wrote",
}


class Rule(NamedTuple):
    name: str
    limit: float
    profile: str = ""  # or it holds for all
    job: str = ""  # the id of one of that profile's jobs

    @property
    def period(self) -> str:
        return self.name.partition("_")[0]

    @property
    def is_money(self) -> bool:
        return self.name.endswith("_usd")

    def spell(self, amount: float) -> str:
        if self.is_money:
            return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.2g}"
        return f"{amount:,.0f}" if self.name == REPEATS else f"{amount:,.0f} tokens"

    def __str__(self) -> str:
        owner = f"job {self.job}" if self.job else f"profile {self.profile}"
        return f"{self.name}={self.limit:.12g}{f' for {owner}' if self.profile else ''}"


@dataclass(frozen=True)
class Rules:
    rules: tuple[Rule, ...] = ()
    mode: str = "warn"
    resumed_at: float = 0  # every stop from before this is lifted
    # For the models that Hermes cannot price: dollars per million tokens of input, cache reads,
    # cache writes and output.
    rates: dict[str, list[float]] = field(default_factory=dict)
    plans: tuple[str, ...] = ()  # providers that cost no money, whatever Hermes reckons

    @classmethod
    def read(cls, data: bytes) -> "Rules":
        """Raises ValueError, with the cause, unless all of it is sound."""
        try:
            document = json.loads(data)
            if document.get("format", FORMAT) != FORMAT:
                raise ValueError(f"it has format {document['format']!r}")
            found = cls(
                tuple(_checked(Rule(**entry)) for entry in document.get("rules", ())),
                document.get("mode", "warn"),
                float(document.get("resumed_at", 0)),
                {name: [*map(float, own)] for name, own in document.get("rates", {}).items()},
                tuple(map(str, document.get("plans", ()))),
            )
        except (TypeError, AttributeError, RecursionError) as error:
            raise ValueError("it is not laid out as `hermes-lens guard set` writes it") from error
        if found.mode not in MODES:
            raise ValueError(f"its mode is {found.mode!r}, and not warn or stop")
        return found

    def written(self) -> bytes:
        """A line for each key, so that the diff of a change is short."""
        document = {"format": FORMAT, **vars(self), "rules": [it._asdict() for it in self.rules]}
        lines = [f' "{key}": {json.dumps(value)}' for key, value in document.items()]
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()

    def of(self, who: "Who") -> list[Rule]:
        """Those that bind a session. Within one session or run, the narrowest of a name holds."""
        chosen: dict[object, Rule] = {}
        for rule in sorted(self.rules, key=lambda it: (it.profile, it.job)):
            is_own = rule.profile in ("", who.profile) and rule.job in ("", who.job)
            if is_own and (who.job or rule.period != "run"):
                chosen[rule if rule.period in _SHARED else rule.name] = rule
        return list(chosen.values())


def _checked(rule: Rule) -> Rule:
    if rule.name not in NAMES:
        raise ValueError(f"{rule.name!r} is no rule")
    if isinstance(rule.limit, bool) or not 0 < rule.limit < 1e15:
        raise ValueError(f"{rule.name} has the limit {rule.limit!r}")
    if not isinstance(rule.profile, str) or not isinstance(rule.job, str):
        raise TypeError
    return rule


class Who(NamedTuple):
    """`session` is the first of its family: subagents and continuations count toward that."""

    profile: str
    session: str
    job: str = ""


class Breach(NamedTuple):
    rule: Rule
    spent: float  # since the period began, or since the last resume

    @property
    def is_reached(self) -> bool:
        return self.spent >= self.rule.limit

    def __str__(self) -> str:
        rule = self.rule
        if rule.name == REPEATS:
            return f"the same tool call was made {self.spent:.0f} times in a row (rule {rule})"
        used = f"{rule.spell(self.spent)} of its cap of {rule.spell(rule.limit)}"
        return f"{_PERIODS[rule.period]} has used {used} (rule {rule})"


class State(Protocol):
    """Small JSON values by name. A dict will do."""

    def get(self, key: str, /) -> Any: ...
    def __setitem__(self, key: str, value: Any, /) -> None: ...


class Meters:
    """What has been spent, by whom, and what has been said about it.

    A meter holds its `period`, its `tokens` and `usd`, and under each rule's name that rule's
    `base` (the spend at the last resume), when it last `stopped` a call, and what was `told`.
    """

    def __init__(self, state: State) -> None:
        self._state = state

    def note_user(self, at: float) -> None:
        self._state["attended"] = at

    def resume(self, at: float) -> None:
        self._state["resumed"] = at

    def add(self, who: Who, at: float, tokens: int, usd: float) -> None:
        """To every meter, so that a rule that is set at noon knows of the morning."""
        owners = [("", ""), (who.profile, ""), *([(who.profile, who.job)] if who.job else [])]
        places = [("session", "", ""), *((it, *owner) for it in _SHARED for owner in owners)]
        for period, profile, job in places:
            key, meter = self._meter(who, at, period, profile, job)
            meter["tokens"] += tokens
            meter["usd"] += usd
            self._state[key] = meter

    def spent(self, who: Who, at: float, period: str) -> tuple[int, float]:
        _, meter = self._meter(who, at, period, "", "")
        return meter["tokens"], meter["usd"]

    def stop(self, rules: Rules, who: Who, at: float, repeats: int) -> Breach | None:
        """The rule that forbids the next call. `repeats` is the length of the streak before it."""
        for rule in rules.of(who):
            if rule.name == REPEATS and repeats >= rule.limit:
                return Breach(rule, repeats)
        for breach, key, meter in self._caps(rules, who, at):
            if breach.is_reached:
                meter[breach.rule.name] |= {"stopped": at, "spent": _total(meter, breach.rule)}
                self._state[key] = meter
                return breach
        return None

    def news(self, rules: Rules, who: Who, at: float, repeats: int) -> Iterator[Breach]:
        """Each cap once as it comes near, and once as it is reached."""
        for rule in rules.of(who):
            if rule.name == REPEATS and repeats == rule.limit:
                yield Breach(rule, repeats)
        for breach, key, meter in self._caps(rules, who, at):
            marks, limit = meter[breach.rule.name], breach.rule.limit
            level = 2 if breach.is_reached else int(breach.spent >= NEARLY * limit)
            told_of, told = marks.get("told", (limit, 0))
            if level > (told if told_of == limit else 0):
                marks["told"] = limit, level
                self._state[key] = meter
                yield breach

    def _caps(self, rules: Rules, who: Who, at: float) -> Iterator[tuple[Breach, str, Any]]:
        resumed = max(rules.resumed_at, self._state.get("resumed") or 0)
        for rule in rules.of(who):
            if rule.name != REPEATS:
                key, meter = self._meter(who, at, rule.period, rule.profile, rule.job)
                marks = meter.setdefault(rule.name, {})
                if marks.get("stopped", resumed) < resumed:  # it gets its whole cap once more
                    marks = meter[rule.name] = {"base": marks["spent"]}
                yield Breach(rule, _total(meter, rule) - marks.get("base", 0)), key, meter

    def _meter(self, who: Who, at: float, period: str, profile: str, job: str) -> tuple[str, Any]:
        began: object = None
        if period == "daily":
            began = "{}-{}-{}".format(*time.localtime(at))
        elif period == "unattended":
            began = self._state.get("attended")
        key = (
            f"{period} {profile} {job}"
            if period in _SHARED
            else f"session {who.profile} {who.session}"
        )
        meter = self._state.get(key)
        if not meter or meter["period"] != began:
            meter = {"period": began, "tokens": 0, "usd": 0.0}
        return key, meter


def _total(meter: Any, rule: Rule) -> float:
    return float(meter["usd" if rule.is_money else "tokens"])
