"""A scope as SQL, and the sums that come back as a row."""

import math
import sqlite3
from collections.abc import Sequence
from datetime import date
from typing import Any, TypeVar

from ..clock import Window
from ..replay import categories
from ..replay.prices import NANO
from .projects import NO_PROJECT
from .views import (
    UNDATED,
    Dimension,
    Row,
    Scope,
)

R = TypeVar("R", bound=Row)

_BASES = ("billed", "measured", "estimated")
_USD_BASES = ("billed", "stored", "estimated")
SUMMED = (
    *("calls", "input", "cache_read", "cache_write", "output", "reasoning"),
    *("nano", "value", "unpriced", "included"),
)
WIDTH = len(SUMMED) + 2  # with the basis and the pricing
TOKENS = "sum(x.input + x.cache_read + x.cache_write + x.output)"
_DAY = "date({}, 'unixepoch', 'localtime')"
COLUMNS: dict[Dimension, str] = {
    "day": f"coalesce({_DAY.format('x.at')}, '{UNDATED}')",
    "source": "n.source",
    "model": "s.model",
    "task": "s.task",
    "project": f"coalesce(n.project, '{NO_PROJECT}')",
    "profile": "n.profile",
    "job": "n.job",
}


def figures(kind: type[R], sums: Sequence[Any], **more: Any) -> R:
    """A row from the sums of `SUMMED`, the weakest basis and the weakest pricing."""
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
        self.sums = ", ".join(f"sum(x.{name}) AS {name}" for name in SUMMED)
        self.sums += f", max({basis}) AS basis, max(x.pricing) AS pricing"
        for name, column in COLUMNS.items():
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
