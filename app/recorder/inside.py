"""What the guard needs of Hermes beyond its plugin interface. It gets by without any of it."""

import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from .rules import Rules

BUCKETS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")
_FRAMES_UP = 16


def calling_agent() -> Any:
    """The agent on whose thread a hook runs, or None."""
    frame: Any = sys._getframe()
    for _ in range(_FRAMES_UP):
        if (frame := frame.f_back) is None:
            break
        code = frame.f_code
        for name in ("agent", "self"):
            is_there = (
                name in code.co_varnames or name in code.co_cellvars or name in code.co_freevars
            )
            if is_there and hasattr(
                found := frame.f_locals.get(name), "session_estimated_cost_usd"
            ):
                return found
    return None


def delegated_by(agent: Any) -> str | None:
    is_child = getattr(agent, "_delegate_depth", 0) or getattr(agent, "platform", "") == "subagent"
    return getattr(agent, "_parent_session_id", None) if is_child else None


def continued_from(store: Path, session: str) -> str | None:
    """Compression can go on in a new session."""
    find = (
        "SELECT above.id FROM sessions own JOIN sessions above ON above.id = own.parent_session_id"
        " WHERE own.id = ? AND above.end_reason = 'compression'"
    )
    address = f"{store.absolute().as_uri()}?mode=ro"
    with suppress(sqlite3.Error), closing(sqlite3.connect(address, 0.5, uri=True)) as db:
        return next((str(id) for (id,) in db.execute(find, (session,))), None)
    return None


def usage_of(response: Any, event: dict[str, Any]) -> dict[str, int]:
    if not getattr(response, "usage", None):
        return {}
    normalize = sys.modules["agent.usage_pricing"].normalize_usage
    usage = normalize(
        response.usage, provider=event.get("provider"), api_mode=event.get("api_mode")
    )
    return {name: getattr(usage, name) for name in BUCKETS}


def cost_of(counts: list[int], event: dict[str, Any], agent: Any, rules: Rules) -> float:
    """Hermes's own estimate, else at the rates that came with the rules, else nothing.

    Hermes asks the very same of its price lists a moment later, so this adds no request.
    """
    model, provider = str(event.get("model")), str(event.get("provider"))
    if provider.lower() in rules.plans:
        return 0
    with suppress(Exception):
        pricing = sys.modules["agent.usage_pricing"]
        usage = pricing.CanonicalUsage(**dict(zip(BUCKETS, counts, strict=True)))
        route = {"provider": provider, "base_url": event.get("base_url"), "api_key": agent.api_key}
        if (usd := pricing.estimate_usage_cost(model, usage, **route).amount_usd) is not None:
            return float(usd)
    return sum(n * rate for n, rate in zip(counts, rules.rates.get(model, ()), strict=False)) / 1e6


def say_now(agent: Any, text: str) -> bool:
    """Beside the conversation, where someone follows it live. The model never sees it."""
    with suppress(Exception):
        if agent.status_callback or agent._has_stream_consumers():
            agent._emit_warning(text)
            return True
    return False


def stream(agent: Any, text: str) -> None:
    """Whoever has been shown a turn as a stream expects its last reply that way too."""
    with suppress(Exception):
        if agent._has_stream_consumers():
            agent._fire_stream_delta(text)


def session_of_chat(event: Any, gateway: Any, session_store: Any) -> str:
    with suppress(Exception):
        return str(session_store._entries[gateway._session_key_for_source(event.source)].session_id)
    return ""
