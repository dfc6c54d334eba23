"""Every list and chart is a grouping of spends or facts, so all views agree."""

import sqlite3
from array import array
from dataclasses import replace
from typing import Any

from ..hermes.records import MAIN_TASK
from ..replay import categories
from ..replay.prices import NANO
from ..trees import sums_below
from .measure import summed
from .selecting import COLUMNS, SUMMED, TOKENS, WIDTH, Select, figures, window_of
from .views import (
    INDEXING,
    Dimension,
    FixedCost,
    Row,
    Scope,
    SessionRow,
    SessionSort,
    Totals,
    UseRow,
)

_ORDERS: dict[SessionSort, str] = {
    "cost": "coalesce(sum(x.nano), 0) DESC",
    "tokens": f"{TOKENS} DESC",
    "uncached": "sum(x.input + x.cache_write + x.output) DESC",
    "calls": "sum(x.calls) DESC",
    "tool-calls": "tool_calls DESC",
}


def totals(db: sqlite3.Connection, scope: Scope) -> Totals:
    select = Select(scope)
    buckets = "0, 0, 0" if select.facts else "sum(read_nano), sum(write_nano), sum(output_nano)"
    (row,) = select.run(
        db,
        f"{select.sums}, count(DISTINCT x.session), count(DISTINCT iif(n.unmetered, n.key, NULL)),"
        f" count(DISTINCT iif(n.absurd_usd, n.key, NULL)), {buckets}",
    )
    count, unmetered, absurd, *money = row[WIDTH:]
    found = figures(Totals, row, name="total", sessions=count)
    found.unmetered_sessions, found.absurd_sessions = unmetered, absurd
    if found.usd is not None and not select.facts:
        names = ("input", "cache_read", "cache_write", "output")
        nanos = row[SUMMED.index("nano")] - sum(money), *money
        found.usd_by_bucket = {name: nano / NANO for name, nano in zip(names, nanos, strict=True)}
    return found


def group(db: sqlite3.Connection, scope: Scope, by: Dimension) -> list[Row]:
    if by in COLUMNS:
        select = Select(scope, by=by)
        found = select.run(db, f"{select.sums}, {COLUMNS[by]} AS name", "GROUP BY name")
    else:
        found = _by_label(db, Select(scope, facts=True), by)
    rows = [figures(Row, row, name=row[WIDTH]) for row in found if row[WIDTH] is not None]
    rows = [row for row in rows if row.tokens or row.calls or row.usd or by == "job"]
    if by == "day":
        return rows
    if by == "category" and scope.category is None and scope.subject is None:
        rows += _not_replayed(db, scope)
    return sorted(rows, key=lambda row: row.rank, reverse=True)


def _by_label(db: sqlite3.Connection, select: Select, name: str) -> list[Any]:
    inner = select.sql(f"x.label, {select.sums}", "GROUP BY x.label")
    sums = ", ".join(f"sum({column})" for column in SUMMED)
    return db.execute(
        f"SELECT {sums}, max(basis), max(pricing), {name} FROM ({inner}) JOIN label ON id = label"
        f" GROUP BY {name}",
        select.values,
    ).fetchall()


def _not_replayed(db: sqlite3.Connection, scope: Scope) -> list[Row]:
    select = Select(scope)
    select.tests.append("x.session IN (SELECT key FROM session WHERE derived IS NULL)")
    row = figures(Row, select.run(db, select.sums)[0], name=INDEXING)
    return [row] if row.tokens else []


def sessions(
    db: sqlite3.Connection, scope: Scope, sort: SessionSort, limit: int | None
) -> list[SessionRow]:
    select = Select(scope)
    tool_calls = "total(length(x.sizes)) / 4" if select.facts else "sum(x.tool_calls)"
    found = select.run(
        db,
        f"{select.sums}, {tool_calls} AS tool_calls, n.id, n.profile, n.title, n.source, n.model,"
        f" {COLUMNS['project']}, n.job, n.parent, n.started_at, n.last_active, n.is_open,"
        " n.unmetered, n.absurd_usd",
        f"GROUP BY x.session ORDER BY {_ORDERS[sort]}, {TOKENS} DESC, n.profile, n.id"
        f" LIMIT {-1 if limit is None else limit:d}",
    )
    below, rows = _descendants(db, scope), []
    for sums in found:
        tools, id, profile, title, source, model, project, job, parent, *rest = sums[WIDTH:]
        row = figures(SessionRow, sums, name=title or id, id=id, profile=profile, title=title)
        row.source, row.model, row.project = source, model, project
        row.job, row.parent = job, parent
        row.started_at, row.last_active, is_open, unmetered, row.absurd_usd = rest
        row.tool_calls, row.is_open, row.unmetered = int(tools), bool(is_open), bool(unmetered)
        tokens, nano = below.get((profile, id), (0, None))
        row.tree_tokens = row.tokens + tokens
        row.tree_usd = row.usd if nano is None else (row.usd or 0) + nano / NANO
        rows.append(row)
    return rows


def _descendants(db: sqlite3.Connection, scope: Scope) -> dict[Any, tuple[int, int | None]]:
    """What all the sessions below each one spent in the window, on whatever model or source."""
    select = Select(
        Scope(
            window_of(scope),
            scope.profile,
            category=scope.category,
            subject=scope.subject,
            unrecorded=scope.unrecorded,
        )
    )
    select.tests.append("x.session IN (SELECT key FROM session WHERE parent IS NOT NULL)")
    links = db.execute("SELECT profile, id, parent FROM session WHERE parent IS NOT NULL")
    parents = {(profile, id): (profile, parent) for profile, id, parent in links}
    if not parents:
        return {}
    columns = f"n.profile, n.id, {TOKENS}, sum(x.nano)"
    found = select.run(db, columns, "GROUP BY x.session")
    tokens = sums_below(parents, {row[:2]: row[2] for row in found}, 0)
    money = sums_below(parents, {row[:2]: row[3] or 0 for row in found}, 0)
    return {ref: (tokens[ref], money[ref] or None) for ref in tokens}


def uses(db: sqlite3.Connection, scope: Scope, of_skills: bool) -> list[UseRow]:
    select, name = Select(scope, facts=True), "subject" if of_skills else "tool"
    select.labels += (
        " AND category = :skills AND subject != :index" if of_skills else " AND tool != ''"
    )
    labels = {id: rest for id, *rest in db.execute(f"SELECT id, {name}, category FROM label")}
    rows = {
        sums[WIDTH]: figures(UseRow, sums, name=sums[WIDTH], category="")
        for sums in _by_label(db, select, name)
    }
    sizes = {name: array("I") for name in rows}
    for label, own_tokens, packed in select.run(db, "x.label, x.own_tokens, x.sizes"):
        row = rows[labels[label][0]]
        row.category = labels[label][1]
        if packed:
            row.own_tokens += own_tokens
            sizes[row.name].frombytes(packed)
    for row in rows.values():
        ordered = sorted(sizes[row.name]) or [0]
        row.calls, row.chars, row.largest_chars = len(sizes[row.name]), sum(ordered), ordered[-1]
        row.median_chars = (ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) // 2
    return sorted(rows.values(), key=lambda row: (*row.rank, row.chars), reverse=True)


def fixed_costs(db: sqlite3.Connection, scope: Scope) -> list[FixedCost]:
    scope = replace(scope, task=None, category=None, subject=None)
    select = Select(scope, facts=True)
    select.labels = f"category IN {categories.FIXED} AND (category != :skills OR subject = :index)"
    select.labels += " AND tool = ''"  # a mapping rule can make a tool's results memory
    calls = {row.name: row.calls for row in group(db, replace(scope, task=MAIN_TASK), "source")}
    inner = select.sql(f"x.label, n.source, {select.sums}", "GROUP BY x.label, n.source")
    sums = ", ".join(f"sum({column})" for column in SUMMED)
    parts: dict[str, dict[str, Row]] = {}
    for *row, source, category in db.execute(
        f"SELECT {sums}, max(basis), max(pricing), source, category FROM ({inner})"
        " JOIN label ON id = label GROUP BY source, category",
        select.values,
    ):
        parts.setdefault(source, {})[category] = figures(Row, row)
    costs = [
        FixedCost(
            source=source,
            calls=count,
            per_call={c: round(own[c].tokens / count) for c in categories.FIXED if c in own},
            total=replace(summed(list(own.values())), name=source),
        )
        for source, own in parts.items()
        if (count := calls.get(source))
    ]
    return sorted(costs, key=lambda cost: cost.total.rank, reverse=True)


def leading(db: sqlite3.Connection, scope: Scope, order: str, limit: int) -> list[int]:
    """The keys of the sessions with the most money, or the largest single use, in a scope."""
    first = "max(x.largest)" if order == "size" else "coalesce(sum(x.nano), 0)"
    tail = f"GROUP BY x.session ORDER BY {first} DESC, {TOKENS} DESC LIMIT {limit:d}"
    return [key for (key,) in Select(scope, facts=True).run(db, "x.session", tail)]


def dirty_sessions(db: sqlite3.Connection, profile: str | None) -> list[str]:
    rows = db.execute(
        "SELECT profile, id, warnings FROM session WHERE warnings IS NOT NULL"
        " AND profile = coalesce(?, profile) ORDER BY +profile, id",
        [profile],
    )
    return [f"Session {id} of profile {owner}: {warnings}." for owner, id, warnings in rows]
