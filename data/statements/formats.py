"""The exports that can be read, each known by the columns that it must have."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Format:
    """Each field names a column, or lists those of which the first that is there counts."""

    title: str
    provider: str  # its id among `providers.SELLERS`
    needs: tuple[str, ...]
    times: tuple[str, ...]
    models: tuple[str, ...]
    keys: tuple[str, ...] = ()
    tokens: dict[str, str] = field(default_factory=dict)  # the bucket of each column
    input_holds_cached: bool = False
    calls: str = ""
    call_id: str = ""  # such a file has a row for each call
    usd: str = ""
    currency: str = ""
    item: str = ""  # says which kind of token the money is for


FORMATS = (
    Format(
        "OpenRouter's activity",
        "openrouter",
        needs=("created_at", "cost_total", "tokens_prompt", "tokens_completion", "model_permaslug"),
        times=("created_at",),
        models=("model_permaslug",),
        keys=("api_key_name",),
        tokens={
            "tokens_prompt": "input",
            "tokens_cached": "cache_read",
            "tokens_completion": "output",
            "tokens_reasoning": "reasoning",
        },
        input_holds_cached=True,
        call_id="generation_id",
        usd="cost_total",
    ),
    Format(
        "Anthropic's usage",
        "anthropic",
        needs=("usage_date_utc", "usage_input_tokens_no_cache", "usage_output_tokens"),
        times=("usage_date_utc",),
        models=("model_version", "model"),
        keys=("api_key",),
        tokens={
            "usage_input_tokens_no_cache": "input",
            "usage_input_tokens_cache_write_5m": "cache_write",
            "usage_input_tokens_cache_write_1h": "cache_write",
            "usage_input_tokens_cache_read": "cache_read",
            "usage_output_tokens": "output",
        },
    ),
    Format(
        "Anthropic's cost",
        "anthropic",
        needs=("usage_date_utc", "cost_usd"),
        times=("usage_date_utc",),
        models=("model",),
        keys=("api_key",),
        usd="cost_usd",
        item="token_type",
    ),
    Format(
        "OpenAI's usage",
        "openai",
        needs=("num_model_requests", "input_tokens", "output_tokens"),
        times=("start_time_iso", "start_time"),
        models=("model",),
        keys=("api_key_id",),
        tokens={
            "input_tokens": "input",
            "input_cached_tokens": "cache_read",
            "output_tokens": "output",
        },
        input_holds_cached=True,
        calls="num_model_requests",
    ),
    Format(
        "OpenAI's cost",
        "openai",
        needs=("amount_value", "amount_currency"),
        times=("start_time_iso", "start_time"),
        models=("line_item",),
        keys=("api_key_id",),
        usd="amount_value",
        currency="amount_currency",
        item="line_item",
    ),
    Format(
        "DeepSeek's cost",
        "deepseek",
        needs=("model", "wallet_type", "cost", "currency"),
        times=("start_time_iso", "utc_date"),
        models=("model",),
        usd="cost",
        currency="currency",
    ),
)


def column_name(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.lower()).strip("_")


def format_with(columns: Collection[str]) -> Format | None:
    for each in FORMATS:
        if all(name in columns for name in each.needs) and any(n in columns for n in each.times):
            return each
    return None


def why_unknown(columns: Collection[str]) -> str:
    """For a file of no known format, with whatever columns came nearest to one."""
    nearest = max(FORMATS, key=lambda it: sum(name in columns for name in it.needs))
    lacking = [name for name in nearest.needs if name not in columns]
    lacking += [] if any(name in columns for name in nearest.times) else [nearest.times[0]]
    known = ", ".join(each.title for each in FORMATS)
    hint = ""
    if 2 * len(lacking) <= len(nearest.needs):
        hint = f" It is like {nearest.title}, but lacks {' and '.join(lacking)}."
    return (
        f"It is not an export that hermes-lens can read.{hint} It reads these, as CSV in UTF-8:"
        f" {known}."
    )


def bucket_of(item: str) -> str | None:
    """Such as `input_cache_read`, or `gpt-5.4, cached input`."""
    words = column_name(item.rpartition(",")[2])
    if "write" in words or "creation" in words:
        return "cache_write"
    if "cache_read" in words or "cached" in words.split("_"):
        return "cache_read"
    return next((bucket for bucket in ("input", "output") if bucket in words), None)
