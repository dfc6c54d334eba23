"""Reading `state.db`: read-only, in short transactions, with only the columns that it has."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Self

from sqlalchemy import Column, Executable, LargeBinary, StaticPool, bindparam, cast, null
from sqlalchemy import select as select_columns
from sqlalchemy.exc import DBAPIError
from sqlmodel import create_engine, func

from .connection import StoreError, columns, connect, explain
from .messages import MESSAGE_COLUMNS, TEXT_COLUMNS
from .sessions import SESSION_COLUMNS, USAGE_COLUMNS, Raw
from .tables import HermesTable, Messages, ModelUsage, Sessions, SystemPrompts

# In DELETE mode a read blocks Hermes's writes, so no statement reads more than this.
SESSIONS_A_READ, MESSAGES_A_READ = 2000, 400
_SHORT = 8  # messages


class Store:
    """Plain rows, in the order of the column lists. A column that the store lacks is NULL."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: StoreError | None = None
        connection = connect(path)
        self._engine = create_engine(
            "sqlite://",
            creator=lambda: connection,
            poolclass=StaticPool,
            isolation_level="AUTOCOMMIT",
        )
        self._connection = self._engine.connect()
        self._connection.begin()  # sends nothing, but two reading threads would race to do it
        self._has = {name: columns(connection, name) for name in HermesTable.metadata.tables}
        if not self._has["sessions"]:
            self.close()
            raise StoreError(f"{path} is not a Hermes store: it has no sessions table.")
        owner, rowid = self._pick(Messages, "session_id", "rowid")
        self._message_ids = (
            select_columns(owner, func.json_group_array(rowid)).where(_among(owner)).group_by(owner)
        )
        self._messages = (
            select_columns(*self._pick(Messages, *MESSAGE_COLUMNS))
            .where(_among(rowid))
            .order_by(rowid)
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()
        self._engine.dispose()

    def sessions(self) -> list[Raw]:
        return self._scan(Sessions, SESSION_COLUMNS)

    def usage(self) -> list[Raw]:
        return self._scan(ModelUsage, USAGE_COLUMNS) if self._has["session_model_usage"] else []

    def fingerprints(self) -> dict[Any, Raw]:
        """Per session: its newest time, and sums that move with any insert, delete or rewind."""
        if "session_id" not in self._has["messages"]:
            return {}
        owner, rowid, at, active = self._pick(
            Messages, "session_id", "rowid", "timestamp", "active"
        )
        sums = func.max(at), func.total(at), func.total(rowid), func.total(rowid * active)
        try:
            return {r[0]: r[1:] for r in self._rows(select_columns(owner, *sums).group_by(owner))}
        except StoreError as error:
            self._note_damage(error)
            return {}

    def message_ids(self, sessions: Iterable[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {session: [] for session in sessions}
        if "session_id" in self._has["messages"]:
            for session, ids in self._rows(self._message_ids, values=json.dumps(list(found))):
                found[session] = sorted(json.loads(ids))
        return found

    def messages(self, ids: Sequence[int]) -> Iterator[Raw]:
        for start in range(0, len(ids), MESSAGES_A_READ):
            chunk = json.dumps(ids[start : start + MESSAGES_A_READ])
            yield from self._rows(self._messages, values=chunk)

    def transcripts(self, sessions: Sequence[str]) -> Iterator[Iterable[Raw]]:
        """Each session's rows. Short sessions share a statement; a long one takes several."""
        ids = self.message_ids(sessions)
        short = [id for session in sessions if len(ids[session]) <= _SHORT for id in ids[session]]
        rows = {row[0]: row for row in self.messages(short)}
        for own in map(ids.__getitem__, sessions):
            yield (
                self.messages(own) if len(own) > _SHORT else [rows[id] for id in own if id in rows]
            )

    def tool_call_ids(self, session: str) -> set[str]:
        if not {"session_id", "tool_call_id"} <= self._has["messages"]:
            return set()
        owner, call = self._pick(Messages, "session_id", "tool_call_id")
        return {row[0] for row in self._rows(select_columns(call).where(owner == session))}

    def system_prompts(self, sessions: Sequence[str]) -> dict[str, bytes]:
        key, inline, digest = self._pick(Sessions, "id", "system_prompt", "system_prompt_hash")
        statement = select_columns(key, cast(inline, LargeBinary), digest).where(_among(key))
        rows = self._rows(statement, values=json.dumps(sessions))
        shared = self.texts_by_hash({row[2] for row in rows})
        return {session: text or shared.get(digest, b"") for session, text, digest in rows}

    def texts_by_hash(self, hashes: Iterable[object]) -> dict[str, bytes]:
        """Main keeps each system prompt and each set of tool schemas once, under its hash."""
        wanted = [digest for digest in hashes if isinstance(digest, str)]
        if not wanted or not self._has["system_prompts"]:
            return {}
        digest, text = self._pick(SystemPrompts, "hash", "prompt")
        statement = select_columns(digest, cast(text, LargeBinary)).where(_among(digest))
        return {row[0]: row[1] or b"" for row in self._rows(statement, values=json.dumps(wanted))}

    def _pick(self, model: type[HermesTable], *names: str) -> list[Any]:
        table = HermesTable.metadata.tables[str(model.__tablename__)]
        present = self._has[table.name] | {"rowid"}
        picked = [table.c[name] if name in present else null() for name in names]
        return [
            cast(column, LargeBinary).label(None) if name in TEXT_COLUMNS else column.label(None)
            for name, column in zip(names, picked, strict=True)
        ]

    def _scan(self, model: type[HermesTable], names: Sequence[str]) -> list[Raw]:
        """Every row. Past a damaged page it goes on from the table's other end."""
        picked = self._pick(model, *names)
        rowid, rows = picked[0], list[Raw]()
        for forward in (True, False):
            page, batch = select_columns(*picked), SESSIONS_A_READ
            page = page.order_by(rowid if forward else rowid.desc())
            rest = page
            while batch:
                try:
                    found = self._rows(rest.limit(batch))
                except StoreError as error:
                    self._note_damage(error)
                    batch //= 8
                    continue
                rows += found
                if len(found) < batch:
                    return rows if forward else sorted({row[0]: row for row in rows}.values())
                rest = page.where(rowid > found[-1][0] if forward else rowid < found[-1][0])
        if self.damage and not rows:
            raise self.damage
        return sorted({row[0]: row for row in rows}.values())

    def _note_damage(self, error: StoreError) -> None:
        if not error.is_damage:
            raise error
        self.damage = error

    def _rows(self, statement: Executable, **parameters: str) -> list[Raw]:
        try:
            result = self._connection.execute(statement, parameters)
        except DBAPIError as error:
            raise explain(self.path, error.orig or error) from error
        try:
            return list(result.cursor.fetchall())  # plain tuples: this is the hot loop
        except self._engine.dialect.loaded_dbapi.Error as error:
            raise explain(self.path, error) from error
        finally:
            result.close()


def _among(column: Column[Any]) -> Any:
    """`column IN :values`, for a JSON list of any length."""
    values = func.json_each(bindparam("values")).table_valued("value")
    return column.in_(select_columns(values.c.value))
