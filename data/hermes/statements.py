"""The statements that read a store, built for its columns. One that it lacks reads as NULL."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

from sqlalchemy import (
    Float,
    Integer,
    LargeBinary,
    String,
    bindparam,
    cast,
    literal_column,
    null,
    select,
)
from sqlalchemy.dialects import sqlite
from sqlmodel import func

from .messages import LATER_CELLS, PLAIN_CELLS, TEXT_CELLS
from .sessions import ID, SESSION_COLUMNS, SESSION_OUTLINE, USAGE_COLUMNS, USAGE_OUTLINE
from .tables import Admissions, HermesTable, Messages, ModelUsage, Sessions, SystemPrompts


def build(present: Mapping[str, Collection[str]]) -> dict[str, str]:
    """By name. `:values` is a JSON list; an outline starts past the rowid `:after`."""

    def pick(model: type[HermesTable], *names: str) -> list[Any]:
        table = HermesTable.metadata.tables[str(model.__tablename__)]
        has = {"rowid", *present[table.name]}
        return [(table.c[name] if name in has else null()).label(None) for name in names]

    statements: dict[str, Any] = {}
    for name, model, names, kept in (
        ("sessions", Sessions, SESSION_COLUMNS, SESSION_OUTLINE),
        ("usage", ModelUsage, USAGE_COLUMNS, USAGE_OUTLINE),
    ):
        columns = pick(model, *names)
        rowid, outline = columns[0], select(*columns[:kept], *_signature(columns[kept:]))
        after: Any = bindparam("after")
        statements[name] = select(*columns).where(_among(rowid))
        statements[f"{name} of"] = outline.where(_among(columns[ID])).order_by(rowid)
        statements[f"{name} upward"] = outline.where(rowid > after).order_by(rowid)
        statements[f"{name} downward"] = outline.where(rowid < after).order_by(rowid.desc())
    owner, rowid, at, active, call = pick(
        Messages, "session_id", "rowid", "timestamp", "active", "tool_call_id"
    )
    # A row with a NULL here drops out of the sum, but is still counted.
    flag = active if "active" in present["messages"] else literal_column("1")
    moves = (
        func.total(rowid * flag + (at if "timestamp" in present["messages"] else rowid))
        + func.count()
    )
    each = select(owner, func.printf(literal_column("'%!.17g'"), moves)).group_by(owner)
    sums = each.subquery()
    key, inline, digest = pick(Sessions, "id", "system_prompt", "system_prompt_hash")
    hashed, text = pick(SystemPrompts, "hash", "prompt")
    texts = [_first_text(pick(Messages, *names)) for names in TEXT_CELLS]
    later = pick(Messages, *LATER_CELLS) if set(LATER_CELLS) & set(present["messages"]) else []
    cells = select(*pick(Messages, *PLAIN_CELLS), *texts, *later)
    target, principal, request = pick(Admissions, "target_session_id", "principal_id", "request_id")
    scheduled = select(target, request).where(principal == literal_column("'cron-owner'"))
    statements |= {
        "cron requests": scheduled,
        "cron requests of": scheduled.where(_among(target)),
        # As one cell: a thread that fetches many rows spends its time waiting for the GIL.
        "fingerprints": select(func.json_group_object(*sums.c)).where(
            func.typeof(sums.c[0]) == literal_column("'text'")
        ),
        "fingerprints of": each.where(_among(owner)),
        "last message": select(func.max(rowid)),
        "spoken in": select(owner).where(rowid > after),
        "newest": select(owner, func.max(at)).where(_among(owner)).group_by(owner),
        "message ids": select(owner, func.json_group_array(rowid))
        .where(_among(owner))
        .group_by(owner),
        "messages": cells.where(_among(rowid)).order_by(rowid),
        "call ids": select(call).where(_among(owner)),
        "prompts": select(key, cast(inline, LargeBinary), digest).where(_among(key)),
        "texts": select(hashed, cast(text, LargeBinary)).where(_among(hashed)),
    }
    dialect = sqlite.dialect(paramstyle="named")
    return {name: str(statement.compile(dialect=dialect)) for name, statement in statements.items()}


def _signature(columns: Sequence[Any]) -> tuple[Any, Any]:
    """A number and a text that move with any of the columns. Two cells are quick to fetch."""
    numbers, texts = [], []
    for place, column in enumerate(columns, 2):
        if isinstance(column.type, Integer | Float):
            weight: Any = literal_column(f"{place**0.37}")
            numbers.append(func.ifnull(column, literal_column("-1")) * weight)
        else:
            texts.append(func.ifnull(column, literal_column("'-'"), type_=String))
    return reduce(add, numbers or [null()]), reduce(add, texts)


def _first_text(columns: Sequence[Any]) -> Any:
    """Choosing here saves cells, and fetching one costs about as much as reading it."""
    *preferred, last = (cast(column, LargeBinary) for column in columns)
    if not preferred:
        return last
    return func.coalesce(*(func.nullif(text, literal_column("x''")) for text in preferred), last)


def _among(column: Any) -> Any:
    values = func.json_each(bindparam("values")).table_valued("value")
    return column.in_(select(values.c.value))
