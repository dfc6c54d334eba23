"""Every list and chart is a grouping of spends or facts, so all views agree."""

import sqlite3
from array import array
from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter, itemgetter
from typing import Literal

from ..clock import GRAINS
from ..hermes.records import MAIN_TASK
from ..model import BUCKETS, NANO, SessionRef, Usage
from ..replay import categories
from ..replay.categories import Label
from ..replay.misfit import POOR_FROM, Doubt, Misfit
from ..trees import sums_below
from .measure import Measure, measure_for, summed
from .selecting import COLUMNS, IS_CHOSEN, TOKENS, Select, Sum, window_of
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
    "value": "total(x.nano) + total(x.included_nano) DESC",
    "tokens": f"{TOKENS} DESC",
    "uncached": "sum(x.input + x.cache_write + x.output) DESC",
    "calls": "sum(x.calls) DESC",
    "tool-calls": "tool_calls DESC",
}


# The tokens that are free, and those that a plan included and no list prices.
_WITHOUT_VALUE = (
    f"coalesce({TOKENS} FILTER (WHERE x.nano = 0), 0),"
    " coalesce(sum(x.included_tokens) FILTER (WHERE x.included_nano IS NULL), 0)"
)

# The session's own columns, under the names of their fields in a `SessionRow`.
_DESCRIBED = {
    **{name: f"n.{name}" for name in ("id", "profile", "title", "source", "model", "job")},
    **{name: f"n.{name}" for name in ("parent", "started_at", "last_active", "absurd_usd")},
    "project": COLUMNS["project"],
}


def totals(db: sqlite3.Connection, scope: Scope) -> Totals:
    select = Select(scope)
    buckets = "0, 0, 0" if select.facts else "sum(read_nano), sum(write_nano), sum(output_nano)"
    ((whole, (count, unmetered, absurd, archived, free, unvalued, *money)),) = select.sums(
        db,
        "count(DISTINCT x.session), count(DISTINCT iif(n.unmetered, n.key, NULL)),"
        f" count(DISTINCT iif(n.absurd_usd, n.key, NULL)),"
        f" {TOKENS} FILTER (WHERE n.restored IS NOT NULL), {_WITHOUT_VALUE}, {buckets}",
    )
    found = whole.row(Totals, name="total", sessions=count, archived_tokens=archived or 0)
    found.unmetered_sessions, found.absurd_sessions = unmetered, absurd
    found.free_tokens, found.included_unpriced_tokens = free, unvalued
    if whole.usage.nano is not None and not select.facts:
        nanos = whole.usage.nano - sum(money), *money
        found.usd_by_bucket = {name: n / NANO for name, n in zip(BUCKETS, nanos, strict=True)}
    return found


def misfit(db: sqlite3.Connection, scope: Scope, among: Sequence[SessionRef] = ()) -> Misfit:
    """Of the main loop's prompts in a scope, whatever category or subject it names."""
    select = Select(replace(scope, category=None, subject=None))
    select.tests.append("x.doubt IS NOT NULL")
    if among:
        select.among(among)
    prompt = "total(x.input + x.cache_read + x.cache_write)"
    causes = ", ".join(f"total(iif(x.doubt = {doubt:d}, x.doubtful, 0))" for doubt in Doubt)
    ((prompts, *tokens),) = select.run(db, f"{prompt}, {causes}")
    found = Misfit(sum(tokens) / (prompts or 1), max(zip(tokens, Doubt, strict=True))[1])
    if not found.poor:
        return found
    poor = f"GROUP BY x.session HAVING total(x.doubtful) > {POOR_FROM} * {prompt}"
    return replace(found, sessions=len(select.run(db, "x.session", poor)))


def measure_in(db: sqlite3.Connection, scope: Scope) -> Measure:
    ((whole, (free, unvalued)),) = Select(scope).sums(db, _WITHOUT_VALUE)
    return measure_for(whole.row(Totals, free_tokens=free, included_unpriced_tokens=unvalued))


def group(
    db: sqlite3.Connection, scope: Scope, by: Dimension, measure: Measure | None = None
) -> list[Row]:
    if by in COLUMNS:
        found = Select(scope, by=by).sums(db, f"{COLUMNS[by]} AS name", "GROUP BY name")
        sums = {name: whole for whole, (name,) in found if name is not None}
    else:
        sums = _by_label(db, Select(scope, facts=True), attrgetter(by))
    rows = [whole.row(Row, name=name) for name, whole in sums.items()]
    rows = [row for row in rows if row.tokens or row.calls or row.usd or by == "job"]
    if by in GRAINS:
        return rows
    if by == "category" and scope.category is None and scope.subject is None:
        rows += _not_replayed(db, scope)
    return sorted(rows, key=(measure or measure_in(db, scope)).rank, reverse=True)


def labels_by_id(db: sqlite3.Connection) -> dict[int, Label]:
    rows = db.execute("SELECT id, category, subject, tool FROM label")
    return {id: Label(*names) for id, *names in rows}


def _by_label(
    db: sqlite3.Connection, select: Select, name_of: Callable[[Label], str]
) -> dict[str, Sum]:
    """In the order of the names. The facts are stored by label, so SQLite sorts none of them."""
    labels, sums = labels_by_id(db), dict[str, Sum]()
    for part, (label,) in select.sums(db, "x.label", "GROUP BY x.label"):
        name = name_of(labels[label])
        sums[name] = sums[name].plus(part) if name in sums else part
    return dict(sorted(sums.items(), key=itemgetter(0)))


def _not_replayed(db: sqlite3.Connection, scope: Scope) -> list[Row]:
    select = Select(scope)
    select.tests.append("x.session IN (SELECT key FROM session WHERE derived IS NULL)")
    row = select.whole(db).row(Row, name=INDEXING)
    return [row] if row.tokens else []


def sessions(
    db: sqlite3.Connection, scope: Scope, sort: SessionSort | None, limit: int | None
) -> list[SessionRow]:
    sort = sort or measure_in(db, scope).sort
    select, below, rows = Select(scope), _descendants(db, scope), []
    tool_calls = "total(length(x.sizes)) / 4" if select.facts else "sum(x.tool_calls)"
    for whole, (tools, is_open, unmetered, restored, *described) in select.sums(
        db,
        f"{tool_calls} AS tool_calls, n.is_open, n.unmetered, n.restored,"
        f" {', '.join(_DESCRIBED.values())}",
        f"GROUP BY x.session ORDER BY {_ORDERS[sort]}, {TOKENS} DESC, n.profile, n.id"
        f" LIMIT {-1 if limit is None else limit:d}",
    ):
        row = whole.row(SessionRow, **dict(zip(_DESCRIBED, described, strict=True)))
        row.name, row.tool_calls = row.title or row.id, int(tools)
        row.is_open, row.unmetered = bool(is_open), bool(unmetered)
        row.is_archived = restored is not None
        tree = whole.usage + below[row.ref] if row.ref in below else whole.usage
        row.tree_tokens, row.tree_usd = tree.tokens, tree.usd
        row.tree_included_usd = tree.included_usd
        rows.append(row)
    return rows


def _descendants(db: sqlite3.Connection, scope: Scope) -> dict[tuple[str, str], Usage]:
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
    found = select.sums(db, "n.profile, n.id", "GROUP BY x.session")
    own = {(profile, id): whole.usage for whole, (profile, id) in found}
    return sums_below(parents, own, Usage())


def uses(db: sqlite3.Connection, scope: Scope, of_skills: bool) -> list[UseRow]:
    select, name_of = Select(scope, facts=True), attrgetter("subject" if of_skills else "tool")
    select.labels += (
        " AND category = :skills AND subject != :index" if of_skills else " AND tool != ''"
    )
    labels, sums = labels_by_id(db), _by_label(db, select, name_of)
    rows = {name: whole.row(UseRow, name=name, category="") for name, whole in sums.items()}
    sizes = {name: array("I") for name in rows}
    for label, own_tokens, packed in select.run(db, "x.label, x.own_tokens, x.sizes"):
        row = rows[name_of(labels[label])]
        row.category = labels[label].category
        row.own_tokens += own_tokens
        if packed:
            sizes[row.name].frombytes(packed)
    for row in rows.values():
        ordered = sorted(sizes[row.name]) or [0]
        row.calls, row.chars, row.largest_chars = len(sizes[row.name]), sum(ordered), ordered[-1]
        row.median_chars = (ordered[len(ordered) // 2] + ordered[~(len(ordered) // 2)]) // 2
    rank = measure_in(db, scope).rank
    return sorted(rows.values(), key=lambda row: (*rank(row), row.chars), reverse=True)


def fixed_costs(db: sqlite3.Connection, scope: Scope) -> list[FixedCost]:
    scope = replace(scope, task=None, category=None, subject=None)
    select = Select(scope, facts=True)
    select.labels = f"category IN {categories.FIXED} AND (category != :skills OR subject = :index)"
    select.labels += " AND tool = ''"  # a mapping rule can make a tool's results memory
    measure, main = measure_in(db, scope), replace(scope, task=MAIN_TASK)
    calls = {row.name: row.calls for row in group(db, main, "source", measure)}
    labels, parts = labels_by_id(db), dict[str, dict[str, list[Row]]]()
    for whole, (id, source) in select.sums(db, "x.label, n.source", "GROUP BY x.label, n.source"):
        parts.setdefault(source, {}).setdefault(labels[id].category, []).append(whole.row(Row))
    costs = [
        _fixed_cost(source, calls[source], own)
        for source, own in sorted(parts.items())
        if calls.get(source)
    ]
    return sorted(costs, key=lambda cost: measure.rank(cost.total), reverse=True)


def _fixed_cost(source: str, calls: int, by_category: dict[str, list[Row]]) -> FixedCost:
    parts = {name: summed(by_category[name]) for name in categories.FIXED if name in by_category}
    return FixedCost(
        source=source,
        calls=calls,
        per_call={name: round(part.tokens / calls) for name, part in parts.items()},
        total=replace(summed(list(parts.values())), name=source),
    )


def leading(
    db: sqlite3.Connection, scope: Scope, order: SessionSort | Literal["size"], limit: int
) -> list[int]:
    """The keys of the sessions that lead a scope in that order; `size` is of a single use."""
    first = "max(x.largest) DESC" if order == "size" else _ORDERS[order]
    tail = f"GROUP BY x.session ORDER BY {first}, {TOKENS} DESC LIMIT {limit:d}"
    return [key for (key,) in Select(scope, facts=True).run(db, "x.session", tail)]


def first_call(db: sqlite3.Connection, profile: str | None) -> float | None:
    """When the history begins."""
    find = f"SELECT min(started_at) FROM session n WHERE {IS_CHOSEN}"
    first: float | None = db.execute(find, {"profile": profile}).fetchone()[0]
    return first


def is_archived(db: sqlite3.Connection, ref: SessionRef) -> bool:
    find = "SELECT 1 FROM session WHERE profile = ? AND id = ? AND restored IS NOT NULL"
    return bool(db.execute(find, ref).fetchone())


def dirty_sessions(db: sqlite3.Connection, profile: str | None) -> list[str]:
    rows = db.execute(
        "SELECT profile, id, warnings FROM session n WHERE warnings IS NOT NULL"
        f" AND restored IS NULL AND {IS_CHOSEN} ORDER BY +profile, id",
        {"profile": profile},
    )
    return [f"Session {id} of profile {owner}: {warnings}." for owner, id, warnings in rows]
