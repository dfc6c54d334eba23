"""A scope as SQL, and the sums that come back."""

import math
import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, TypeVar

from ..clock import GRAINS, Window, period_window
from ..hermes.home import IN_EVERY_HOME, may_span_homes
from ..model import BUCKETS, FIGURES, Basis, Usage
from ..replay import categories
from .views import NO_PROJECT, UNDATED, Dimension, Row, Scope, SessionRef

R = TypeVar("R", bound=Row)
TOKENS = f"sum({' + '.join(f'x.{bucket}' for bucket in BUCKETS)})"
_PERIODS: dict[Dimension, str] = {
    "day": "date({}, 'unixepoch', 'localtime')",
    "week": "date({}, 'unixepoch', 'localtime', 'weekday 0', '-6 days')",
    "month": "strftime('%Y-%m', {}, 'unixepoch', 'localtime')",
}
COLUMNS: dict[Dimension, str] = {
    **{by: f"coalesce({sql.format('x.at')}, '{UNDATED}')" for by, sql in _PERIODS.items()},
    "source": "n.source",
    "model": "s.model",
    "provider": "s.provider",
    "task": "s.task",
    "project": f"coalesce(n.project, '{NO_PROJECT}')",
    "profile": "n.profile",
    "job": "n.job",
    "home": "substr(n.profile, 1, instr(n.profile, '/') - 1)",
}
# `is_chosen`, for the session `n`.
_AS_NAMESAKE = f"'{IN_EVERY_HOME}' || substr(n.profile, instr(n.profile, '/') + 1)"
IS_CHOSEN = f"(:profile IS NULL OR :profile IN (n.profile, {_AS_NAMESAKE}))"
_BASES = tuple(basis.name.lower() for basis in Basis)
_PRICINGS = ("billed", "stored", "estimated")  # in the order of `Pricing`


class Sum(NamedTuple):
    """A usage, with the weakest `Basis` and the weakest `Pricing` among its parts."""

    usage: Usage
    basis: int = 0
    pricing: int = 0
    unrecorded: bool = False

    def row(self, kind: type[R], **more: Any) -> R:
        is_guess = self.basis == Basis.ESTIMATED or self.usage.nano is None
        usd_basis = "estimated" if is_guess else _PRICINGS[self.pricing]
        row = kind.of(self.usage, basis=_BASES[self.basis], usd_basis=usd_basis, **more)
        row.at_least = self.unrecorded and row.estimated
        return row

    def plus(self, other: "Sum") -> "Sum":
        weakest = max(self.basis, other.basis), max(self.pricing, other.pricing)
        return Sum(self.usage + other.usage, *weakest, self.unrecorded)


def window_of(scope: Scope) -> Window:
    """The scope's window, cut to its day, week or month."""
    window = scope.window
    for grain in GRAINS:
        if (name := getattr(scope, grain)) not in (None, UNDATED):
            period = period_window(name, grain)
            window = Window(max(period.since, window.since), min(period.until, window.until), name)
    return window


class Select:
    """A scope as SQL. `x` is the table of figures, `s` its spend and `n` its session.

    It reads the facts if asked to, or if the scope names a label, and else the fewer spends.
    """

    def __init__(self, scope: Scope, facts: bool = False, by: Dimension | None = None) -> None:
        self.facts = facts or scope.category is not None or scope.subject is not None
        self._unrecorded = scope.unrecorded
        self.values: dict[str, Any] = {
            "category": scope.category,
            "subject": scope.subject,
            "skills": categories.SKILLS,
            "index": categories.SKILLS_INDEX.subject,
        }
        # `skill_view` is a tool, and its results stand under each skill's name.
        self.labels = (
            "category = coalesce(:category, category)"
            " AND (:subject IS NULL OR :subject IN (subject, tool))"
        )
        self.tests = [*self._of_kind(scope), *self._of_time(scope), *self._of_sessions(scope)]
        doubts = [] if self.facts else list(_doubts(scope, by))
        self._basis = f"iif({' OR '.join(doubts)}, 2, x.basis)" if doubts else "x.basis"

    def among(self, sessions: Sequence[SessionRef]) -> None:
        """Narrow it to a few sessions."""
        pairs = []
        for number, ref in enumerate(sessions):
            self.values |= {f"owner{number}": ref.profile, f"id{number}": ref.id}
            pairs.append(f"(profile = :owner{number} AND id = :id{number})")
        self.tests.append(f"x.session IN (SELECT key FROM session WHERE {' OR '.join(pairs)})")

    def run(self, db: sqlite3.Connection, columns: str, tail: str = "") -> list[Any]:
        return db.execute(self._sql(columns, tail), self.values).fetchall()

    def sums(
        self, db: sqlite3.Connection, columns: str, tail: str = ""
    ) -> Iterator[tuple[Sum, Sequence[Any]]]:
        """The sum of each group, and its cells of `columns`."""
        sums = ", ".join(f"sum(x.{name})" for name in FIGURES)
        selected = f"{sums}, max({self._basis}), max(x.pricing), {columns}"
        width = len(FIGURES)
        for cells in db.execute(self._sql(selected, tail), self.values):
            # With no row to sum, SQL gives NULL for the counts too.
            usage = Usage() if cells[0] is None else Usage.of(cells[:width])
            whole = Sum(usage, cells[width] or 0, cells[width + 1] or 0, self._unrecorded)
            yield whole, cells[width + 2 :]

    def whole(self, db: sqlite3.Connection) -> Sum:
        ((whole, _),) = self.sums(db, "NULL")
        return whole

    def _sql(self, columns: str, tail: str) -> str:
        where = " AND ".join(self.tests or ["1"])
        if self.facts:
            where += f" AND x.label IN (SELECT id FROM label WHERE {self.labels})"
        used = f" {columns} {where} {tail}".replace("(", " ")
        tables = "fact x" if self.facts else "spend x"
        if " n." in used:
            tables += " CROSS JOIN session n ON n.key = x.session"
        if " s." in used and self.facts:
            tables += " CROSS JOIN spend s ON (s.session, s.seq) = (x.session, x.seq)"
        sql = f"SELECT {columns} FROM {tables} WHERE {where} {tail}"
        return sql if self.facts else sql.replace(" s.", " x.")

    def _of_kind(self, scope: Scope) -> Iterator[str]:
        if not self.facts:
            yield f"x.unrecorded = {scope.unrecorded:d}"
        elif scope.unrecorded:
            yield "0"  # what the store lacks has no labels
        if scope.recorded:
            yield "x.recorded"
        for name, column in COLUMNS.items():
            if name not in GRAINS and (value := getattr(scope, name)) is not None:
                self.values[name] = value
                is_many = name == "profile" and may_span_homes(value)
                yield IS_CHOSEN if is_many else f"{column} = :{name}"

    def _of_time(self, scope: Scope) -> Iterator[str]:
        window = window_of(scope)
        self.values |= {"since": window.since, "until": window.until}
        if UNDATED in (scope.day, scope.week, scope.month):
            yield "x.at IS NULL"
        if _is_bounded(window):
            yield "x.at >= :since AND x.at < :until"

    def _of_sessions(self, scope: Scope) -> Iterator[str]:
        if scope.parent:
            self.values["parent"] = scope.parent
            yield "x.session IN (SELECT key FROM session WHERE parent = :parent)"
        if scope.session:
            self.values |= {"owner": scope.session.profile, "id": scope.session.id}
            yield "x.session = (SELECT key FROM session WHERE profile = :owner AND id = :id)"


def _doubts(scope: Scope, by: Dimension | None) -> Iterator[str]:
    """When a billed spend is only an estimate: the scope cuts through what was billed together."""
    if by == "model" or scope.model is not None:
        yield "x.model_guessed"
    if _is_bounded(window_of(scope)):
        yield "x.earliest < :since OR x.latest >= :until"
    if by in _PERIODS:
        first, last = _PERIODS[by].format("x.earliest"), _PERIODS[by].format("x.latest")
        yield f"x.earliest / 900 < x.latest / 900 AND {first} < {last}"


def _is_bounded(window: Window) -> bool:
    return window.since > -math.inf or window.until < math.inf
