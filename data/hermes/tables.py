"""The sessions and usage of `state.db` as SQLModel objects, over all versions of the store."""

import sqlite3
from collections.abc import Collection, Sequence
from functools import cache
from typing import Any, TypeVar

from sqlalchemy import MetaData, StaticPool, bindparam, null
from sqlalchemy.exc import DBAPIError
from sqlalchemy.orm import aliased
from sqlmodel import Field, Session, SQLModel, create_engine, select


class HermesTable(SQLModel):
    """A type says what Hermes means to store. Nothing is validated: a value can be anything."""

    metadata = MetaData()

    rowid: int = Field(primary_key=True)


class Billing(HermesTable):
    model: str | None = None
    billing_provider: str | None = None
    billing_base_url: str | None = None
    billing_mode: str | None = None
    api_call_count: int | None = None
    input_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    output_tokens: int | None = None
    reasoning_tokens: int | None = None
    estimated_cost_usd: float | None = None
    actual_cost_usd: float | None = None
    cost_status: str | None = None


class Sessions(Billing, table=True):
    source: str | None = None
    title: str | None = None
    # Pydantic reserves the column's own name.
    model_settings: str | None = Field(None, sa_column_kwargs={"name": "model_config"})
    parent_session_id: str | None = None
    started_at: float | None = None
    ended_at: float | None = None
    end_reason: str | None = None
    message_count: int | None = None
    tool_call_count: int | None = None
    cwd: str | None = None
    git_repo_root: str | None = None


class ModelUsage(Billing, table=True):
    __tablename__ = "session_model_usage"

    task: str | None = None
    first_seen: float | None = None
    last_seen: float | None = None


T = TypeVar("T", bound=HermesTable)


class Loader:
    """Loads objects through a connection that stays its owner's to close."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: connection,
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
        )

    def load(self, model: type[T], present: Collection[str], rowids: Sequence[int]) -> list[T]:
        """`present` names the columns that the store has. Each of the others reads as None."""
        statement = _selection(model, frozenset(present))
        try:
            with Session(self._engine) as session:
                return list(session.exec(statement, params={"rowids": rowids}))
        except DBAPIError as error:
            raise error.orig or error from None


@cache
def _selection(model: type[HermesTable], present: frozenset[str]) -> Any:
    table = HermesTable.metadata.tables[str(model.__tablename__)]
    columns = [c if c.name in present else null().label(c.name) for c in table.columns]
    wanted = table.c.rowid.in_(bindparam("rowids", expanding=True))
    return select(aliased(model, select(*columns).where(wanted).subquery(), adapt_on_names=True))
