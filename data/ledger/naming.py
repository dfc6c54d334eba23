"""What a row of the bill is called, and how to get from it to the part that it stands for."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from ..clock import Grain, grain_for
from ..replay.categories import ANSWERS, MCP_SCHEMAS, USER_MESSAGES
from .views import UNDATED, Dimension, MessageRow, Row, Scope


def name_of(name: str, by: Dimension) -> str:
    """A row's name as people read it."""
    if by == "day" and name != UNDATED:
        return f"{date.fromisoformat(name):%a %b %d %Y}"
    if by == "week" and name != UNDATED:
        return f"week of {date.fromisoformat(name):%b %d %Y}"
    if by == "month" and name != UNDATED:
        return f"{date.fromisoformat(f'{name}-01'):%B %Y}"
    if by in ("category", "task"):
        name = name.replace("_", " ").replace("mcp ", "MCP ")
    return name or f"no {by}"


def grain_of(days: Sequence[Row]) -> Grain:
    """What these days, which are in order, are better shown by."""
    dates = [date.fromisoformat(day.name) for day in days if day.name != UNDATED]
    return grain_for((dates[-1] - dates[0]).days + 1) if dates else "day"


def narrowed(scope: Scope, by: Dimension, name: str) -> Scope:
    field: dict[str, Any] = {by: name}
    return replace(scope, **field)


def message_key(row: MessageRow) -> Hashable:
    """One stored message can stand in several categories, and a fixed part has no id."""
    return row.session, row.message, row.category, row.subject


def message_name(row: MessageRow) -> str:
    if row.subject in (USER_MESSAGES.subject, ANSWERS.subject) and row.message is not None:
        return row.role
    return f"{row.subject} (MCP)" if row.category == MCP_SCHEMAS else row.subject
