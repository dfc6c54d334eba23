"""Every list and chart is a grouping of spends or facts, so all views agree."""

import math
import sqlite3
from array import array
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from typing import Any, TypeVar

from ..clock import Window
from ..hermes.records import MAIN_TASK
from ..replay import categories
from ..replay.prices import NANO
from .measure import summed
from .projects import NO_PROJECT
from .views import (
    INDEXING,
    UNDATED,
    Dimension,
    FixedCost,
    Row,
    Scope,
    SessionRow,
    SessionSort,
    Totals,
    UseRow,
)

R = TypeVar("R", bound=Row)

_BASES = ("billed", "measured", "estimated")
_USD_BASES = ("billed", "stored", "estimated")
_SUMMED = (
    *("calls", "input", "cache_read", "cache_write", "output", "reasoning"),
    *("nano", "value", "unpriced", "included"),
)
_WIDTH = len(_SUMMED) + 2  # with the basis and the pricing
_TOKENS = "sum(x.input + x.cache_read + x.cache_write + x.output)"
_DAY = "date({}, 'unixepoch', 'localtime')"
_COLUMNS: dict[Dimension, str] = {
    "day": f"coalesce({_DAY.format('x.at')}, '{UNDATED}')",
    "source": "n.source",
    "model": "s.model",
    "task": "s.task",
    "project": f"coalesce(n.project, '{NO_PROJECT}')",
    "profile": "n.profile",
    "job": "n.job",
}
_ORDERS: dict[SessionSort, str] = {
    "cost": "coalesce(sum(x.nano), 0) DESC",
    "tokens": f"{_TOKENS} DESC",
    "uncached": "sum(x.input + x.cache_write + x.output) DESC",
    "calls": "sum(x.calls) DESC",
    "tool-calls": "tool_calls DESC",
}


def figures(kind: type[R], sums: Sequence[Any], **more: Any) -> R:
    """A row from the sums of `_SUMMED`, the weakest basis and the weakest pricing."""
    calls, sent, read, written, output, reasoning, nano, value, unpriced, included = sums[:10]
    basis, pricing = sums[10] or 0, sums[11] or 0
    return kind(
        calls=calls or 0,
        input=sent or 0,
        cache_read=read or 0,
        cache_write=written or 0,
        output=output or 0,
        reasoning=reasoning or 0,
        usd=None if nano is None else nano / NANO,
        basis=_BASES[basis],  # type: ignore[arg-type]
        usd_basis=_USD_BASES[2 if basis == 2 or nano is None else pricing],  # type: ignore[arg-type]
        unpriced_tokens=unpriced or 0,
        included_tokens=included or 0,
        included_usd=None if value is None else value / NANO,
        **more,
    )


def window_of(scope: Scope) -> Window:
    if scope.day in (None, UNDATED):
        return scope.window
    day, window = Window.of_day(date.fromisoformat(scope.day or "")), scope.window
    return Window(max(day.since, window.since), min(day.until, window.until))


class Select:
    """A scope as SQL. `x` is the table of figures, `s` its spend and `n` its session."""

    def __init__(self, scope: Scope, facts: bool = False, by: Dimension | None = None) -> None:
        self.facts = facts or scope.category is not None or scope.subject is not None
        window = window_of(scope)
        self.values: dict[str, Any] = {"since": window.since, "until": window.until}
        self.tests = [] if self.facts else [f"x.unrecorded = {scope.unrecorded:d}"]
        self.tests += ["0"] * (self.facts and scope.unrecorded)
        doubts = ["x.model_guessed"] * (by == "model" or scope.model is not None)
        if scope.day == UNDATED:
            self.tests.append("x.at IS NULL")
        if window.since > -math.inf or window.until < math.inf:
            self.tests.append("x.at >= :since AND x.at < :until")
            doubts.append("x.earliest < :since OR x.latest >= :until")
        if by == "day":
            days = map(_DAY.format, ("x.earliest", "x.latest"))
            doubts.append(f"x.earliest / 900 < x.latest / 900 AND {' < '.join(days)}")
        basis = (
            f"iif({' OR '.join(doubts)}, 2, x.basis)" if doubts and not self.facts else "x.basis"
        )
        self.sums = ", ".join(f"sum(x.{name}) AS {name}" for name in _SUMMED)
        self.sums += f", max({basis}) AS basis, max(x.pricing) AS pricing"
        for name, column in _COLUMNS.items():
            if name != "day" and (value := getattr(scope, name)) is not None:
                self.tests.append(f"{column} = :{name}")
                self.values[name] = value
        self.tests += ["x.recorded"] * scope.recorded
        if scope.parent:
            self.tests.append("x.session IN (SELECT key FROM session WHERE parent = :parent)")
            self.values["parent"] = scope.parent
        if scope.session:
            key = "SELECT key FROM session WHERE profile = :owner AND id = :id"
            self.tests.append(f"x.session = ({key})")
            self.values |= {"owner": scope.session.profile, "id": scope.session.id}
        self.values |= {"category": scope.category, "subject": scope.subject}
        self.values |= {"skills": categories.SKILLS, "index": categories.SKILLS_INDEX.subject}
        # `skill_view` is a tool, and its results stand under each skill's name.
        self.labels = (
            "category = coalesce(:category, category)"
            " AND (:subject IS NULL OR :subject IN (subject, tool))"
        )

    def sql(self, columns: str, tail: str = "") -> str:
        tests = self.tests + [f"x.label IN (SELECT id FROM label WHERE {self.labels})"] * self.facts
        where = " AND ".join(tests)
        used = f" {columns} {where} {tail}".replace("(", " ")
        tables = "fact x" if self.facts else "spend x"
        if " n." in used:
            tables += " CROSS JOIN session n ON n.key = x.session"
        if " s." in used and self.facts:
            tables += " CROSS JOIN spend s ON (s.session, s.seq) = (x.session, x.seq)"
        sql = f"SELECT {columns} FROM {tables} WHERE {where} {tail}"
        return sql if self.facts else sql.replace(" s.", " x.")

    def run(self, db: sqlite3.Connection, columns: str, tail: str = "") -> list[Any]:
        return db.execute(self.sql(columns, tail), self.values).fetchall()


def totals(db: sqlite3.Connection, scope: Scope) -> Totals:
    select = Select(scope)
    buckets = "0, 0, 0" if select.facts else "sum(read_nano), sum(write_nano), sum(output_nano)"
    (row,) = select.run(
        db,
        f"{select.sums}, count(DISTINCT x.session), count(DISTINCT iif(n.unmetered, n.key, NULL)),"
        f" count(DISTINCT iif(n.absurd_usd, n.key, NULL)), {buckets}",
    )
    count, unmetered, absurd, *money = row[_WIDTH:]
    found = figures(Totals, row, name="total", sessions=count)
    found.unmetered_sessions, found.absurd_sessions = unmetered, absurd
    if found.usd is not None and not select.facts:
        names = ("input", "cache_read", "cache_write", "output")
        nanos = row[_SUMMED.index("nano")] - sum(money), *money
        found.usd_by_bucket = {name: nano / NANO for name, nano in zip(names, nanos, strict=True)}
    return found


def group(db: sqlite3.Connection, scope: Scope, by: Dimension) -> list[Row]:
    if by in _COLUMNS:
        select = Select(scope, by=by)
        found = select.run(db, f"{select.sums}, {_COLUMNS[by]} AS name", "GROUP BY name")
    else:
        found = _by_label(db, Select(scope, facts=True), by)
    rows = [figures(Row, row, name=row[_WIDTH]) for row in found if row[_WIDTH] is not None]
    rows = [row for row in rows if row.tokens or row.calls or row.usd or by == "job"]
    if by == "day":
        return rows
    if by == "category" and scope.category is None and scope.subject is None:
        rows += _not_replayed(db, scope)
    return sorted(rows, key=lambda row: row.rank, reverse=True)


def _by_label(db: sqlite3.Connection, select: Select, name: str) -> list[Any]:
    inner = select.sql(f"x.label, {select.sums}", "GROUP BY x.label")
    sums = ", ".join(f"sum({column})" for column in _SUMMED)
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
        f" {_COLUMNS['project']}, n.job, n.parent, n.started_at, n.last_active, n.is_open,"
        " n.unmetered, n.absurd_usd",
        f"GROUP BY x.session ORDER BY {_ORDERS[sort]}, {_TOKENS} DESC, n.profile, n.id"
        f" LIMIT {-1 if limit is None else limit:d}",
    )
    below, rows = _descendants(db, scope), []
    for sums in found:
        tools, id, profile, title, source, model, project, job, parent, *rest = sums[_WIDTH:]
        row = figures(SessionRow, sums, name=title or id, id=id, profile=profile, title=title)
        row.source, row.model, row.project, row.job, row.parent = (
            source,
            model,
            project,
            job,
            parent,
        )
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
    below: dict[Any, tuple[int, int | None]] = {}
    columns = f"n.profile, n.id, {_TOKENS}, sum(x.nano)"
    for profile, id, tokens, nano in (
        select.run(db, columns, "GROUP BY x.session") if parents else ()
    ):
        line = [(profile, id)]
        while (ref := parents.get(line[-1])) and ref not in line:
            line.append(ref)
            sofar, money = below.get(ref, (0, None))
            below[ref] = sofar + tokens, money if nano is None else (money or 0) + nano
    return below


def uses(db: sqlite3.Connection, scope: Scope, of_skills: bool) -> list[UseRow]:
    select, name = Select(scope, facts=True), "subject" if of_skills else "tool"
    select.labels += (
        " AND category = :skills AND subject != :index" if of_skills else " AND tool != ''"
    )
    labels = {id: rest for id, *rest in db.execute(f"SELECT id, {name}, category FROM label")}
    rows = {
        sums[_WIDTH]: figures(UseRow, sums, name=sums[_WIDTH], category="")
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
    sums = ", ".join(f"sum({column})" for column in _SUMMED)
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
    tail = f"GROUP BY x.session ORDER BY {first} DESC, {_TOKENS} DESC LIMIT {limit:d}"
    return [key for (key,) in Select(scope, facts=True).run(db, "x.session", tail)]


def dirty_sessions(db: sqlite3.Connection, profile: str | None) -> list[str]:
    rows = db.execute(
        "SELECT profile, id, warnings FROM session WHERE warnings IS NOT NULL"
        " AND profile = coalesce(?, profile) ORDER BY +profile, id",
        [profile],
    )
    return [f"Session {id} of profile {owner}: {warnings}." for owner, id, warnings in rows]
