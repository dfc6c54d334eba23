"""The demo's statement from OpenRouter, which differs from the home in two ways."""

import csv
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path

from ..clock import DAY, HOUR
from .provider import MODELS, OPUS, SONNET
from .store import LOGGED_DAYS
from .truth import TrueCall

_DAYS = LOGGED_DAYS - 2  # whole days in UTC, all of which the log covers in any zone
MARKUP = 1.1  # on OPUS, which a regional host serves above the list price
OTHER_KEY = "notebook"
_COLUMNS = (
    *("generation_id", "created_at", "model_permaslug", "api_key_name", "cost_total"),
    *("tokens_prompt", "tokens_cached", "tokens_completion", "tokens_reasoning"),
)


def write_statement(path: Path, truth: Iterable[TrueCall], now: float) -> None:
    until = now // DAY * DAY
    since = until - _DAYS * DAY
    calls = [
        (call, "hermes")
        for call in truth
        if since <= call.at < until and MODELS[call.model].provider == "openrouter"
    ]
    calls += [(call, OTHER_KEY) for call in _of_another_program(until - 4 * DAY)]
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(_COLUMNS)
        for number, (call, key) in enumerate(sorted(calls, key=lambda it: it[0].at)):
            usage, moment = call.usage, datetime.fromtimestamp(call.at, UTC)
            usd = (usage.usd or 0) * (MARKUP if call.model == OPUS.name else 1)
            about = (f"gen-{number}", f"{moment:%Y-%m-%d %H:%M:%S}", call.model, key, f"{usd:.6f}")
            writer.writerow((*about, usage.prompt, usage.cache_read, usage.output, usage.reasoning))


def _of_another_program(day: float) -> Iterator[TrueCall]:
    """An afternoon's batch on the same account."""
    for number in range(120):
        usage = SONNET.bill(14_000 + 37 * number, 0, 600)
        yield TrueCall("", day + 13 * HOUR + 40 * number, usage, {}, False, SONNET.name)
