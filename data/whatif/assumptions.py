"""What an answer rests on, and why a value would do nothing, in sentences."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from ..display import count, plural
from ..hermes.schedule import runs_a_day
from ..hermes.toolsets import NO_MCP, TOOLSETS, is_bundle
from .compaction import LARGE_WINDOW, LEAST_TRIGGER, trigger
from .compare import Difference
from .conversation import Conversation
from .forks import routed_model
from .keys import Setting, spell
from .regime import Regime
from .tariffs import Market

SAME_WORK = "The agent makes the same calls and gives the same answers as it did."
_BY_START = {
    ("tool_output.", "file_read_max_chars"): (
        "It does not fetch again what a limit cut off. max_bytes applies to the terminal, the"
        " other limits to read_file, and none to web or MCP results."
    ),
    ("compression.", "model.context_length", "auxiliary.compression."): (
        "Each compaction pays for a summary as long as your own, and loses the cached messages."
    ),
    ("model.default", "delegation.model", "cron.*.model"): (
        "The other model does the same work at its list price or yours, and finds as much cached."
        " Where both models have run here, its own tokenizer counts the tokens."
    ),
    ("model.default",): "A session on a model that was chosen for it stays there.",
    ("auxiliary.background_review.model", "auxiliary.background_review.provider"): (
        "A review on another model gets a digest and the last 24 messages, with no warm cache."
    ),
    ("prompt_caching.",): (
        "Only Claude models obey the TTL. A write costs 2 times the input price for 1h and 1.25"
        " for 5m, and only pauses within a conversation are counted."
    ),
    ("cron.*.schedule",): "Each run of the job costs what its runs did on average.",
    ("cron.*.skills",): "A skill taken from a job no longer loads; one added is not counted.",
}


def why_idle(setting: Setting, rules: Regime, now: Regime) -> str | None:
    """Why Hermes would go on as before, where the settings alone tell."""
    key, release = setting.key, rules.release
    if key in now.unresolved:
        if key == "model.default":
            return f"{now.unresolved[key]} So the sessions that it would move are not known."
    elif now.values.get(key) == setting.value:
        return f"{key} is {spell(now.shown(key)) or 'empty'} already."
    if key.startswith("auxiliary.background_review.") and not key.endswith(".enabled"):
        if routed_model(rules) or routed_model(now):
            return None
        example = now.stated_provider or "openrouter"
        return (
            f"{key} does nothing alone: Hermes needs both auxiliary.background_review.model and"
            f" auxiliary.background_review.provider (such as {example})."
        )
    if key == "compression.target_ratio" and release.lean_tail:
        return f"This Hermes keeps a short tail of its own choosing, whatever {key} is."
    if key.startswith("compression.") and not (
        rules["compression.enabled"] or now["compression.enabled"]
    ):
        return f"{key} does nothing while compression.enabled is false."
    if setting.pattern == "cron.*.schedule" and not runs_a_day(now[key]):
        return f"The job's schedule ({now[key] or 'none'}) does not tell how often it ran."
    if setting.pattern == "cron.*.enabled" and setting.value:
        return "A paused job has no runs to replay."
    return None


def model_of(setting: Setting) -> str:
    """The model that a change names, if it names one."""
    return str(setting.value) if setting.key.endswith((".model", "model.default")) else ""


def listed_models() -> set[str]:
    from genai_prices.data import providers

    return {model.id for provider in providers for model in provider.models}


def unknown_model(setting: Setting, known: Collection[str]) -> str:
    return (
        f"{setting.value} is in neither the price list, your `prices` nor your history, so"
        f" {setting.key} is not replayed.{_nearest(setting.value, known)}"
    )


def toolset_faults(setting: Setting, rules: Regime) -> dict[str, str | None]:
    """For each toolset that a change names, why it is not counted, if it is not."""
    known = {*TOOLSETS, NO_MCP, *rules.servers, *(f"mcp-{name}" for name in rules.servers)}
    return {
        name: None
        if name in known or is_bundle(name)
        else f"{name} is no built-in toolset or MCP server, so it is not counted."
        + _nearest(name, known)
        for name in (setting.value if "toolsets" in (setting.pattern or "") else ())
    }


def _nearest(name: str, known: Collection[str]) -> str:
    return "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1))


def unknowns(
    settings: list[Setting], rules: Regime, market: Market, some: list[Conversation]
) -> Iterator[str]:
    """What a change names that has no known size or price."""
    for setting in settings:
        if model := model_of(setting):
            if not market.prices.rates(model, rules.provider):
                yield f"{model} has no known price, so the money stays. Our settings take `prices`."
        elif setting.pattern == "mcp_servers.*.enabled" and any(
            setting.name not in conversation.tool_sets.largest_sizes[1] for conversation in some
        ):
            yield (
                f"No stored request shows the schemas of {setting.name}, so their size is unknown"
                " and not counted. Run Hermes once with HERMES_DUMP_REQUESTS=1 to reveal it."
            )


def floor_note(rules: Regime, now: Regime, found: Difference) -> str | None:
    """For a threshold that moves the trigger of no model in use."""
    key, windows = "compression.threshold", found.windows.values()
    alone = Regime(now.release, {**now.values, key: rules[key]})
    if (
        rules[key] == now[key]
        or not windows
        or any(trigger(alone, w) != trigger(now, w) for w in windows)
    ):
        return None
    floor = now.release.threshold_floor
    share = f", nor under {floor:g} of a window below {count(LARGE_WINDOW)}" * bool(floor)
    return (
        f"{key}={rules[key]:g} does nothing here: Hermes {now.release.name} never compacts"
        f" under {LEAST_TRIGGER:,} tokens{share}."
    )


def assumed(
    settings: list[Setting], rules: Regime, now: Regime, found: Difference
) -> Iterator[str]:
    patterns = [setting.pattern or "" for setting in settings]
    for starts, sentence in _BY_START.items():
        if any(pattern.startswith(starts) for pattern in patterns):
            yield sentence
    if found.new_window:
        yield (
            f"{_model(rules, now)} is taken to have a window of {count(found.new_window)},"
            " which decides when it compacts. Add model.context_length=N to try another."
        )
    if rules.differs(now, "compression."):
        yield from _triggers(rules, now, found)
    for what, (before, after) in (
        ("Compactions", found.compactions),
        ("Review calls", found.review_calls),
    ):
        if round(before) != round(after):
            yield f"{what} go from {before:,.0f} to {after:,.0f}."
    if overflows := round(found.overflows):
        yield f"{plural(overflows, 'conversation')} would outgrow the model's window, and fail."
    if found.missed:
        uses = ", ".join(f"{tool} ({n:,})" for tool, n in found.missed.most_common(5))
        yield f"The agent did call tools that it would lose: {uses}. Their results are kept."


def _model(rules: Regime, now: Regime) -> str:
    key = "model.default"
    return str(rules[key] if rules[key] != now[key] else now.shown(key))


def _triggers(rules: Regime, now: Regime, found: Difference) -> Iterator[str]:
    for model, window in sorted(found.windows.items())[:5]:
        old, new = trigger(now, window), trigger(rules, window)
        where = f"{model}, in a window of {count(window)},"
        if old != new:
            yield f"{where} compacts at {count(new)} in place of {count(old)}."
        elif rules["compression.threshold"] != now["compression.threshold"]:
            yield f"{where} still compacts at {count(old)}, which is Hermes's floor."
