"""The columns that many tables share."""

import re
from collections.abc import Callable
from typing import Any

from textual.content import Content

from ..data.display import count, job_state, moment
from ..data.results.bill import (
    TOKENS,
    Dimension,
    Measure,
    MessageRow,
    Row,
    SessionRow,
    ShownRow,
    message_name,
    name_of,
)
from .captions import swatch
from .columns import AnyColumn, Bar, Column
from .paint import text
from .theme import colour_of

Columns = list[AnyColumn[Any]]


def number(heading: str, of: Callable[[Any], int], drop: int = 0) -> Column[Any]:
    """An exact count."""
    return Column(heading, lambda row: f"{of(row):,}", of, 6, drop)


def amount(heading: str, of: Callable[[Any], int], drop: int = 0) -> Column[Any]:
    """Some of a row's tokens."""
    return Column(heading, lambda row: count(of(row), row.estimated), of, 6, drop)


def cached(drop: int) -> Column[Row]:
    return Column(
        "cached",
        lambda row: ShownRow(row).cached,
        lambda row: ShownRow(row).cached_fraction,
        drop=drop,
    )


def job_status(enabled: bool, last_status: str | None, removed: bool = False) -> Content:
    state = job_state(enabled, last_status, removed)
    return text(state, {"on": "", "failing": "$error"}.get(state, "$muted"))


def job_kind(calls_the_model: Callable[[Any], bool], drop: int) -> Column[Any]:
    return Column(
        "kind", lambda row: "agent" if calls_the_model(row) else "script", None, 6, drop, "$muted"
    )


def schedule(stored: str) -> str:
    """Hermes keeps an interval in minutes; `every 10080m` reads better as `every 7d`."""
    minutes = int(found[1]) if (found := re.fullmatch(r"every (\d{1,9})m", stored)) else 0
    for unit, length in (("d", 1440), ("h", 60)):
        if minutes >= length and not minutes % length:
            return f"every {minutes // length}{unit}"
    return stored


def share(measure: Measure, whole: Row, drop: int) -> Column[Row]:
    return Column("share", lambda row: ShownRow(row).share(whole, measure), measure.rank, 5, drop)


def weights(measure: Measure, other_drop: int) -> Columns:
    """Tokens, and cost or list value. On a narrow screen, only the measure stays."""
    return [
        Column(m.heading, m.show, rank, width, 0 if m is measure else other_drop)
        for m, rank, width in ((TOKENS, TOKENS.of, 6), (measure.worth, measure.worth.rank, 9))
    ]


def group_columns(
    heading: str, by: Dimension, measure: Measure, whole: Row, no_color: bool
) -> Columns:
    def name(row: Row) -> Content:
        words = text(name_of(row.name, by))
        return swatch(row.name, no_color) + words if by == "category" else words

    # A call carries every category, so only the other dimensions have calls of their own.
    per_call = [number("calls", lambda row: row.calls, drop=4), cached(drop=5)]
    return [
        Column(heading, name, width=15 if by == "category" else 24),
        Bar(
            measure.of,
            lambda row: colour_of(row.name if by == "category" else None),
            width=4,
            drop=2,
        ),
        *(per_call if by not in ("category", "subject") else ()),
        amount("uncached", lambda row: row.uncached, drop=6),
        *weights(measure, other_drop=3),
        share(measure, whole, drop=1),
    ]


def session_columns(heading: str, measure: Measure, profiles: bool = False) -> Columns:
    def family(row: SessionRow) -> float:
        """Below zero for a session without children, which has no such figure."""
        if row.tree_tokens <= row.tokens:
            return -1
        return measure.of(row.tree)

    def with_children(row: SessionRow) -> str:
        whole = family(row)
        return "" if whole < 0 else measure.spell(whole or None, measure.estimated(row))

    profile = Column[SessionRow]("profile", lambda row: row.profile, None, 10, 5, "$muted")
    return [
        Column(heading, lambda row: row.name, width=24),
        *([profile] if profiles else []),
        Column("source", lambda row: row.source, width=8, drop=1, style="$muted"),
        Column("project", lambda row: row.project, width=12, drop=11, style="$muted"),
        Column("model", lambda row: row.model.rpartition("/")[2], None, 17, 8, "$muted"),
        Column(
            "last active",
            lambda row: moment(row.last_active),
            lambda row: row.last_active or 0,
            12,
            6,
            "$muted",
        ),
        number("calls", lambda row: row.calls, drop=2),
        number("tool calls", lambda row: row.tool_calls, drop=10),
        amount("uncached", lambda row: row.uncached, drop=9),
        cached(drop=7),
        Column("with children", with_children, family, drop=9),
        *weights(measure, other_drop=4),
        Bar(measure.of, drop=3),
    ]


def opening_column(
    opening: Callable[[MessageRow], str], width: int, drop: int = 0
) -> Column[MessageRow]:
    """How each message begins. A fixed part of the prompt has its category in that place."""

    def show(row: MessageRow) -> str | Content:
        if row.message is None:
            return text(name_of(row.category, "category"), "$muted")
        return opening(row)

    return Column("text", show, width=width, drop=drop)


def message_columns(heading: str, measure: Measure, no_color: bool, *middle: Any) -> Columns:
    """A message's size, beside what re-sending it cost."""

    def name(row: MessageRow) -> Content:
        return swatch(row.category, no_color) + text(message_name(row))

    return [
        Column(heading, name, width=18),
        *middle,
        Column("at", lambda row: moment(row.at), lambda row: row.at or 0, 12, 6, "$muted"),
        number("from call", lambda row: row.first_call + 1, drop=5),
        Column("size", lambda row: count(row.own_tokens, True), lambda row: row.own_tokens, 6),
        Column("sent", lambda row: f"{row.sent:,}×", lambda row: row.sent, 5, 1),
        *weights(measure, other_drop=4),
        Bar(measure.of, lambda row: colour_of(row.category), drop=3),
    ]
