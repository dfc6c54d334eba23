"""The totals straight from the counters, for the first screen.

Plain SQL, since importing SQLModel takes longer than the whole first screen may.
"""

import json
import math
import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass

from ..clock import Window
from ..model import BUCKETS
from .columns import COUNTER_COLUMNS, MAIN_LOOP_TASKS
from .connection import StoreError, columns, connect
from .copies import Copies, find_copies, store_owners
from .home import Profile
from .values import DEAREST_CALL, DEAREST_TOKEN, MAX_COUNT


@dataclass
class Glance:
    tokens: int = 0
    cache_read: int = 0
    usd: float | None = None  # as far as Hermes priced it
    sessions: int = 0
    estimated: bool = False  # a session may straddle the window's edge


def glance(profiles: Sequence[Profile], window: Window, among: Sequence[Profile] = ()) -> Glance:
    """A store that cannot be read adds nothing here; the ledger says why.

    `among` are all profiles of the home, under which a copied session may count.
    """
    seen, copies, linked = Glance(), dict[str, Copies](), store_owners(among or profiles)
    with suppress(StoreError):
        copies = find_copies(among or profiles)
    for profile in dict.fromkeys(linked.get(each.name, each) for each in profiles):
        elsewhere = list(copies.get(profile.name, Copies()).owners)
        with suppress(StoreError, sqlite3.Error), closing(connect(profile.store)) as store:
            seen.sessions += _add(seen, store, "sessions", window, elsewhere)
            if "task" in columns(store, "session_model_usage"):
                _add(seen, store, "session_model_usage", window, elsewhere)
    return seen


def _add(
    seen: Glance, store: sqlite3.Connection, table: str, window: Window, elsewhere: list[str]
) -> int:
    present = columns(store, table)

    def number(name: str, most: float = MAX_COUNT) -> str:
        return f"iif({name} BETWEEN 0 AND {most}, {name}, NULL)" if name in present else "NULL"

    tokens = " + ".join(f"coalesce({number(COUNTER_COLUMNS[name])}, 0)" for name in BUCKETS)
    cache_read = number(COUNTER_COLUMNS["cache_read"])
    cost = f"coalesce(nullif({number('actual_cost_usd')}, 0), {number('estimated_cost_usd')})"
    if table == "sessions":
        first, last, rows = number("started_at"), number("ended_at"), "1"
        if not math.isinf(window.since) and "timestamp" in columns(store, "messages"):
            newest = "(SELECT max(timestamp) FROM messages WHERE session_id = sessions.id)"
            last = f"iif({first} >= :since, {last}, {newest})"
    else:
        first, last = number("first_seen"), number("last_seen")
        rows = f"coalesce(task, '') NOT IN {MAIN_LOOP_TASKS}"
    if elsewhere:
        id = "id" if table == "sessions" else "session_id"
        rows += f" AND ifnull({id}, '') NOT IN (SELECT value FROM json_each(:elsewhere))"
    count, billed, cached, usd, straddles = store.execute(
        f"""
        SELECT count(*), total(tokens), total(cached),
               sum(iif(cost > 0 AND cost <= tokens * {DEAREST_TOKEN} + {DEAREST_CALL}, cost, NULL)),
               max(first < :since OR last >= :until)
        FROM (SELECT {tokens} AS tokens, {cache_read} AS cached, {cost} AS cost,
                     coalesce({first}, 0) AS first, coalesce({last}, {first}, 0) AS last
              FROM {table} WHERE {rows} LIMIT -1 OFFSET 0)
        WHERE last >= :since AND first < :until
        """,  # the OFFSET keeps SQLite from working out each expression again for every use
        {"since": window.since, "until": window.until, "elsewhere": json.dumps(elsewhere)},
    ).fetchone()
    seen.tokens += int(billed)
    seen.cache_read += int(cached)
    seen.usd = seen.usd if usd is None else (seen.usd or 0) + usd
    seen.estimated |= bool(straddles)
    return int(count)
