"""What an answer rests on, in sentences."""

from collections.abc import Collection, Iterator, Sequence

from ..display import count, plural
from .compare import Difference
from .keys import spell
from .kinds import did_you_mean
from .policies import CompactionPolicy
from .regime import Regime
from .setting import Setting
from .settings import SETTINGS

SAME_WORK = "The agent makes the same calls and gives the same answers as it did."


def why_idle(setting: Setting, rules: Regime, now: Regime) -> str | None:
    """Why Hermes would go on as before, where the settings alone tell."""
    key = setting.key
    if key not in now.unresolved and now.values.get(key) == setting.value:
        return f"{key} is {spell(now.shown(key)) or 'empty'} already."
    return setting.why_idle(rules, now)


def listed_models() -> set[str]:
    from genai_prices.data import providers

    return {model.id for provider in providers for model in provider.models}


def unknown_model(setting: Setting, known: Collection[str]) -> str:
    return (
        f"{setting.model} is not in the price list, your own prices or your history, so"
        f" {setting.key} is not replayed.{did_you_mean(setting.model, known)}"
    )


def assumed(settings: Sequence[Setting]) -> list[str]:
    """Each sentence once, and in one order however the changes were given."""
    wanted = {sentence for setting in settings for sentence in setting.assumptions}
    every = dict.fromkeys(sentence for listed in SETTINGS for sentence in listed.assumptions)
    return [sentence for sentence in every if sentence in wanted]


def observed(rules: Regime, now: Regime, found: Difference) -> Iterator[str]:
    """What the rerun showed beside the bill."""
    new, old = rules.conduct(), now.conduct()
    if found.new_window:
        yield (
            f"{new.routing.default} is assumed to have a context window of"
            f" {count(found.new_window)}, which decides when it compacts. Add"
            " model.context_length=N to try another."
        )
    yield from _triggers(new.compaction, old.compaction, found)
    for what, (before, after) in (
        ("Compactions", found.compactions),
        ("Review calls", found.review_calls),
    ):
        if round(before) != round(after):
            yield f"{what} go from {before:,.0f} to {after:,.0f}."
    if overflows := round(found.overflows):
        yield (
            f"{plural(overflows, 'conversation')} would outgrow the model's context window, and"
            " fail."
        )
    if found.missed:
        uses = ", ".join(f"{tool} ({n:,})" for tool, n in found.missed.most_common(5))
        yield f"The agent did call tools that it would lose: {uses}. Their results are kept."


def _triggers(rules: CompactionPolicy, now: CompactionPolicy, found: Difference) -> Iterator[str]:
    for model, window in sorted(found.windows.items())[:5]:
        old, new = now.trigger(window), rules.trigger(window)
        where = f"{model}, with a context window of {count(window)},"
        if old != new:
            yield f"{where} compacts at {count(new)} instead of {count(old)}."
        elif rules.threshold != now.threshold:
            yield f"{where} still compacts at {count(old)}, the lowest that Hermes allows."
