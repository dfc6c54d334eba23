"""Each provider's export, written from a list of true calls."""

import csv
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta, timezone
from typing import NamedTuple

CHINA = timezone(timedelta(hours=8))


class TrueCall(NamedTuple):
    at: float
    model: str
    input: int
    read: int
    write: int
    output: int
    usd: float
    key: str = "hermes"


def write(path, rows, **dialect):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def openrouter(calls):
    return [
        {
            "generation_id": f"gen-{call.at}-{call.key}-{call.output}-{call.input + call.write}",
            "created_at": f"{datetime.fromtimestamp(call.at, UTC):%Y-%m-%d %H:%M:%S.%f}"[:-3],
            "cost_total": f"{call.usd:.6f}",
            "tokens_prompt": call.input + call.read + call.write,
            "tokens_completion": call.output,
            "tokens_reasoning": 0,
            "tokens_cached": call.read,
            "model_permaslug": f"{call.model}-20260205",
            "api_key_name": call.key,
        }
        for call in calls
    ]


def _days(calls, zone=UTC):
    sums = defaultdict(Counter)
    for call in calls:
        day = datetime.fromtimestamp(call.at, zone).replace(
            hour=0, minute=0, second=0, microsecond=0
        )
        figures = {
            name: getattr(call, name) for name in ("input", "read", "write", "output", "usd")
        }
        sums[day, call.model.rpartition("/")[2], call.key].update(figures, calls=1)
    return [(*place, figures) for place, figures in sorted(sums.items())]


def anthropic_usage(calls):
    return [
        {
            "usage_date_utc": f"{day:%Y-%m-%d}",
            "model_version": f"{model.replace('.', '-')}-20260205",
            "api_key": key,
            "usage_input_tokens_no_cache": sums["input"],
            "usage_input_tokens_cache_write_5m": sums["write"],
            "usage_input_tokens_cache_write_1h": 0,
            "usage_input_tokens_cache_read": sums["read"],
            "usage_output_tokens": sums["output"],
        }
        for day, model, key, sums in _days(calls)
    ]


def anthropic_cost(calls):
    return [
        {
            "usage_date_utc": f"{day:%Y-%m-%d}",
            "model": model.replace("-", " ", 2).replace("-", ".").title(),
            "api_key": key,
            "token_type": "--",
            "cost_usd": f"{sums['usd']:.2f}",
        }
        for day, model, key, sums in _days(calls)
    ]


def _times(day):
    end = day + timedelta(1)
    times = {"start_time": int(day.timestamp()), "end_time": int(end.timestamp())}
    return times | {"start_time_iso": day.isoformat(), "end_time_iso": end.isoformat()}


def openai_usage(calls):
    rows = [
        _times(day)
        | {
            "num_model_requests": float(sums["calls"]),
            "api_key_id": key,
            "model": f"{model}-2026-03-17",
            "input_tokens": float(sums["input"] + sums["read"] + sums["write"]),
            "output_tokens": float(sums["output"]),
            "input_cached_tokens": float(sums["read"]),
        }
        for day, model, key, sums in _days(calls)
    ]
    return [*rows, _times(_days(calls)[0][0] - timedelta(1))]  # an idle day


def openai_cost(calls):
    return [
        _times(day)
        | {"amount_value": sums["usd"], "amount_currency": "usd", "line_item": f"{model}, input"}
        for day, model, _, sums in _days(calls)
    ]


def deepseek(calls, currency="USD"):
    return [
        {
            "user_id": "u1",
            "start_time_iso": day.isoformat(),
            "model": model,
            "wallet_type": "Paid",
            "cost": sums["usd"],
            "currency": currency,
        }
        for day, model, _, sums in _days(calls, CHINA)
    ]
