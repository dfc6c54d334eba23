"""What a driver comes down to: the tool that grew, the day on which the cache broke."""

import sqlite3
from collections import Counter
from dataclasses import replace
from datetime import date

from ..display import count
from ..hermes.records import MAIN_TASK
from ..ledger.queries import labels_by_id
from ..ledger.selecting import COLUMNS, TOKENS
from ..ledger.views import UNDATED, Scope
from ..replay import categories
from .streams import Spender

_MOST_OF_IT = 0.5
_LEAST_CHANGE, _LEAST_TOKENS = 0.05, 200  # of a fixed part; the fit moves it a little by itself
_BESIDE_THE_LARGEST = 0.25  # an error in counting one part shows as a change of another
_FIXED_PARTS = {
    categories.SYSTEM_PROMPT: "system prompt",
    categories.MEMORY: "memory",
    categories.TOOL_SCHEMAS: "tool set",
    categories.MCP_SCHEMAS: "set of MCP tools",
}


def tokens_a_call(
    db: sqlite3.Connection, spender: Spender, scope: Scope, calls: float
) -> dict[categories.Label, float]:
    labels = labels_by_id(db)
    rows = spender.select(scope, facts=True).run(db, f"x.label, {TOKENS}", "GROUP BY x.label")
    return {
        labels[id]: tokens / (calls or 1)
        for id, tokens in rows
        if labels[id].category != categories.SIDE_TASKS
    }


def what_grew(was: dict[categories.Label, float], now: dict[categories.Label, float]) -> str | None:
    """The tool, skill or part of the prompt that makes up most of the change in a call's size."""
    changes = Counter[str]()
    for label in {*was, *now}:
        name = label.tool or _FIXED_PARTS.get(label.category, label.subject)
        changes[name] += round(now.get(label, 0) - was.get(label, 0))
    whole = changes.total()
    if not whole:
        return None
    leader = max(sorted(changes), key=lambda name: changes[name] / whole)
    return leader if changes[leader] / whole >= _MOST_OF_IT else None


def fixed_changes(
    was: dict[categories.Label, float], now: dict[categories.Label, float]
) -> list[tuple[str, float, float]]:
    """Each category that every call carries and that has changed, with its old and new size."""
    found = []
    for category in _FIXED_PARTS:
        old, new = (
            sum(size for label, size in side.items() if label.category == category)
            for side in (was, now)
        )
        if abs(new - old) >= max(_LEAST_TOKENS, _LEAST_CHANGE * old):
            found.append((category, old, new))
    largest = max((abs(new - old) for _, old, new in found), default=0)
    return [it for it in found if abs(it[2] - it[1]) >= _BESIDE_THE_LARGEST * largest]


def fixed_change_note(
    db: sqlite3.Connection,
    spender: Spender,
    who: str,
    scope: Scope,
    change: tuple[str, float, float],
) -> str:
    """`scope` spans both windows."""
    category, old, new = change
    day = f"{COLUMNS['day']} AS day"
    main = spender.select(replace(scope, task=MAIN_TASK))
    calls = dict(main.run(db, f"{day}, sum(x.calls)", "GROUP BY day"))
    part = spender.select(replace(scope, category=category))
    tokens = dict(part.run(db, f"{day}, {TOKENS}", "GROUP BY day"))
    since = None
    for name in sorted(calls, reverse=True):
        size = tokens.get(name, 0) / (calls[name] or 1)
        if calls[name] and abs(size - old) < abs(size - new):
            break
        since = name
    grew = "grew" if new > old else "shrank"
    sizes = f"from {count(old, True)} to {count(new, True)} tokens a call"
    when = f", from {day_in_words(since)} on" if since and since != UNDATED else ""
    return f"The {_FIXED_PARTS[category]} of {who} {grew} {sizes}{when}."


def day_of_misses(
    db: sqlite3.Connection, spender: Spender, scope: Scope, usual: float
) -> str | None:
    """The day with most of the tokens that missed the cache, beyond the `usual` cached share."""
    columns = (
        f"{COLUMNS['day']} AS day, sum(x.input + x.cache_write + x.cache_read), sum(x.cache_read)"
    )
    rows = spender.select(replace(scope, task=MAIN_TASK)).run(db, columns, "GROUP BY day")
    missed = {day: max(0, prompt * usual - read) for day, prompt, read in rows if day != UNDATED}
    if len(missed) < 2:
        return None
    worst = max(missed, key=missed.__getitem__)
    return day_in_words(worst) if missed[worst] > _MOST_OF_IT * sum(missed.values()) else None


def day_in_words(day: str) -> str:
    return f"{date.fromisoformat(day):%a %b %d}"
