"""The difference between two windows as drivers, each tied to a job, a source or a model."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from ..display import count, percent, plural
from ..hermes.records import MAIN_TASK
from ..ledger.naming import name_of
from ..model import NANO, Usage
from .effects import Calls, Kind, effects
from .streams import Part, Spender, Spending


class Cause(NamedTuple):
    kind: Kind
    spender: Spender
    task: str  # "" for all of the spender's tasks
    models: tuple[str, ...]  # none for all of them


@dataclass(kw_only=True)
class Driver:
    """One part of the difference. Its figures are signed, and money is None where none is known."""

    kind: Kind
    name: str
    why: str
    tokens: int
    usd: float | None
    included_usd: float | None
    cause: Cause


@dataclass
class _Amounts:
    tokens: float = 0
    nano: float = 0
    included_nano: float = 0


def drivers_between(
    before: Mapping[Spender, Spending],
    after: Mapping[Spender, Spending],
    name: Callable[[Spender], str],
) -> list[Driver]:
    """Whole tokens and nano-dollars, which sum to the difference exactly."""
    amounts: dict[Cause, _Amounts] = defaultdict(_Amounts)
    for spender in sorted({*before, *after}):
        _add_effects(amounts, spender, before.get(spender), after.get(spender))
    change = _total(after) - _total(before)
    figures = [
        _rounded([getattr(each, figure) for each in amounts.values()], getattr(change, figure))
        for figure in ("tokens", "nano", "included_nano")
    ]
    drivers = []
    for cause, tokens, nano, included in zip(amounts, *figures, strict=True):
        if tokens or nano or included:
            old, new = (side.get(cause.spender, Spending()) for side in (before, after))
            drivers.append(
                Driver(
                    kind=cause.kind,
                    name=_name(cause, name(cause.spender)),
                    why=_why(cause, name(cause.spender), old, new, tokens, nano + included),
                    tokens=tokens,
                    usd=_dollars(nano, _has(old, new, "nano")),
                    included_usd=_dollars(included, _has(old, new, "included_nano")),
                    cause=cause,
                )
            )
    return drivers


def _add_effects(
    amounts: dict[Cause, _Amounts], spender: Spender, old: Spending | None, new: Spending | None
) -> None:
    is_in_both = bool(old and new)
    old, new = old or Spending(), new or Spending()
    for task in sorted({*old.tasks, *new.tasks}):
        sides = old.tasks.get(task, {}), new.tasks.get(task, {})
        spent = effects(*({model: it.spent() for model, it in side.items()} for side in sides))
        valued = effects(*({model: it.included() for model, it in side.items()} for side in sides))
        for effect, of_value in zip(spent, valued, strict=True):
            kind, models = effect.kind, effect.models
            if kind == "price" and _is_paid_otherwise(sides[0][models[0]], sides[1][models[-1]]):
                kind = "other"
            if not is_in_both:
                cause = Cause(kind, spender, "", ())
            elif kind in ("volume", "size", "cache"):
                # A job's side tasks come with its runs.
                cause = Cause(kind, spender, "" if spender.job else task, ())
            else:
                cause = Cause(kind, spender, task, models)
            amounts[cause].tokens += effect.tokens
            amounts[cause].nano += effect.worth
            amounts[cause].included_nano += of_value.worth


def _is_paid_otherwise(old: Part, new: Part) -> bool:
    """What has no price is not thereby cheaper."""
    return bool(old.usage.unpriced_tokens or new.usage.unpriced_tokens)


def _total(side: Mapping[Spender, Spending]) -> Usage:
    return sum((part.usage for each in side.values() for part in _parts(each)), Usage())


def _parts(spending: Spending) -> Iterator[Part]:
    return (part for models in spending.tasks.values() for part in models.values())


def _has(old: Spending, new: Spending, figure: str) -> bool:
    return any(getattr(part.usage, figure) is not None for part in (*_parts(old), *_parts(new)))


def _rounded(figures: list[float], total: int | None) -> list[int]:
    """The largest takes up what rounding leaves."""
    whole = [round(figure) for figure in figures]
    if whole:
        whole[whole.index(max(whole, key=abs))] += (total or 0) - sum(whole)
    return whole


def _dollars(nano: int, is_known: bool) -> float | None:
    return nano / NANO if is_known or nano else None


def _name(cause: Cause, spender: str) -> str:
    if cause.task not in ("", MAIN_TASK):
        spender = f"{spender}, {name_of(cause.task, 'task')}"
    return f"{spender}: {' → '.join(cause.models)}" if cause.models else spender


def _why(cause: Cause, name: str, old: Spending, new: Spending, tokens: int, worth: int) -> str:
    """The driver's own sign leads. A mean over several models can point the other way."""
    who = f"the job '{name}'" if cause.spender.job else name
    if cause.task not in ("", MAIN_TASK):
        who = f"{name_of(cause.task, 'task')} in {who}"
    was, now = old.of(cause.task or MAIN_TASK), new.of(cause.task or MAIN_TASK)
    match cause.kind, cause.models:
        case "new", (model,):
            return f"{who} began to use {model}"
        case "gone", (model,):
            return f"{who} no longer used {model}"
        case "new", _:
            return f"{who} is new, with {_runs(cause, new)}"
        case "gone", _:
            return f"{who} did not run; it had {_runs(cause, old)}"
        case "volume", _ if cause.spender.job and old.runs and (new.runs - old.runs) * tokens > 0:
            return f"{who} ran {_times(new.runs, old.runs)} ({old.runs:,} → {new.runs:,} runs)"
        case "volume", _:
            figures = _from_to(was.count, now.count, tokens, "{:,.0f}".format)
            return f"{who} made {'more' if tokens > 0 else 'fewer'} calls{figures}"
        case "size", _:
            figures = _from_to(_per_call(was), _per_call(now), tokens, count, " tokens")
            return f"calls of {who} were {'larger' if tokens > 0 else 'smaller'}{figures}"
        case "cache", _:
            figures = _from_to(was.cached, now.cached, -worth, lambda share: percent(share, 1))
            return f"{who} read {'less' if worth > 0 else 'more'} from the cache{figures}"
        case "price", (first, second):
            return f"{who} moved from {first} to {second}"
        case "price", (model,):
            return f"{who} paid another price for {model}"
    return f"{who} has calls with no known price ({', '.join(cause.models)})"


def _from_to(
    was: float, now: float, direction: float, spell: Callable[[float], str], unit: str = ""
) -> str:
    is_telling = (now - was) * direction > 0 and spell(was) != spell(now)
    return f" ({spell(was)} → {spell(now)}{unit})" if is_telling else ""


def _runs(cause: Cause, spending: Spending) -> str:
    if spending.runs:
        return plural(spending.runs, "run" if cause.spender.job else "session")
    return plural(sum(part.calls for part in _parts(spending)), "call")


def _times(now: int, was: int) -> str:
    if now >= 1.5 * was:
        return f"{round(now / was, 1):g} times as often"
    return "more often" if now > was else "less often"


def _per_call(calls: Calls) -> float:
    return sum(calls.tokens) / (calls.count or 1)
