"""Reading `state.db`: read-only, in short transactions, with only the columns that it has."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain, starmap
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

import msgspec

from .columns import WATCHED_NUMBERS, WATCHED_TEXTS, Cells
from .connection import StoreError, columns, connect, explain
from .messages import PLAIN_CELLS, TEXT_CELLS
from .outlines import SessionOutline, UsageOutline

if TYPE_CHECKING:
    from .tables import Loader, ModelUsage, Sessions

Raw = tuple[Any, ...]
T = TypeVar("T", SessionOutline, UsageOutline)

# In DELETE mode a read blocks Hermes's writes, so no statement reads more than this.
SESSIONS_A_READ, MESSAGES_A_READ = 2000, 400
_ROWIDS_A_READ = 500
_SHORT = 8  # messages
_SESSIONS, _USAGE, _MESSAGES = "sessions", "session_model_usage", "messages"
_PROMPTS, _ADMISSIONS = "system_prompts", "session_admissions"
_AMONG = "IN (SELECT value FROM json_each(?))"


class Store:
    """Sessions and usage load as SQLModel objects. All else is read as plain rows."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: StoreError | None = None
        self._db = connect(path)
        try:
            tables = (_SESSIONS, _USAGE, _MESSAGES, _PROMPTS, _ADMISSIONS)
            self._has = {table: columns(self._db, table) for table in tables}
            if not self._has[_SESSIONS]:
                raise StoreError(f"{path} is not a Hermes database: it has no sessions table.")
        except (sqlite3.Error, StoreError) as error:
            self._db.close()
            raise error if isinstance(error, StoreError) else explain(path, error) from None
        self._has_messages = "session_id" in self._has[_MESSAGES]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._db.close()

    def session_objects(
        self, sessions: Sequence[int], usage: Sequence[int]
    ) -> "tuple[list[Sessions], list[ModelUsage]]":
        """The rows of both tables that have these rowids."""
        from .tables import ModelUsage, Sessions

        return self._objects(Sessions, sessions), self._objects(ModelUsage, usage)

    def session_cells(
        self, sessions: Sequence[int], usage: Sequence[int]
    ) -> tuple[list[Cells], list[Cells]]:
        """The same without SQLModel, whose import takes longer than a whole warm report."""
        return self._cells(_SESSIONS, sessions), self._cells(_USAGE, usage)

    def session_outlines(self, ids: Sequence[str] | None = None) -> list[SessionOutline]:
        """Of all sessions, unless some are named."""
        rows = self._outlines(_SESSIONS, SessionOutline, ids)
        if ids is None and self.damage and not rows:
            raise self.damage
        return rows

    def usage_outlines(self, ids: Sequence[str] | None = None) -> list[UsageOutline]:
        return self._outlines(_USAGE, UsageOutline, ids) if self._has[_USAGE] else []

    def cron_requests(self, sessions: Sequence[str] | None = None) -> dict[str, object]:
        """By session, the id of the scheduler's request. Of all sessions, unless some are named."""
        if not {"target_session_id", "principal_id", "request_id"} <= self._has[_ADMISSIONS]:
            return {}
        find = (
            "SELECT target_session_id, request_id FROM session_admissions"
            " WHERE principal_id = 'cron-owner'"
        )
        if sessions is None:
            return dict(self._past_damage(find))
        return dict(self._past_damage(f"{find} AND target_session_id {_AMONG}", _list(sessions)))

    def fingerprints(self, sessions: Sequence[str] | None = None) -> dict[str, str]:
        """For each session with messages, a sum that moves with any insert, delete or rewind."""
        active = self._column(_MESSAGES, "active", otherwise="1")
        at = self._column(_MESSAGES, "timestamp", otherwise="rowid")
        among, values = (
            ("1", []) if sessions is None else (f"session_id {_AMONG}", [_list(sessions)])
        )
        # A row with a NULL drops out of the total, but is still counted. The answer is one cell,
        # since a thread that fetches many rows spends its time waiting for the GIL.
        rows = self._of_messages(
            f"""
            SELECT json_group_object(session_id, printf('%!.17g', moves))
            FROM (SELECT session_id, total(rowid * {active} + {at}) + count(*) AS moves
                  FROM messages WHERE {among} GROUP BY session_id LIMIT -1)
            WHERE typeof(session_id) = 'text'
            """,  # the LIMIT keeps SQLite from testing the type of every message's session
            *values,
        )
        return dict(json.loads(rows[0][0])) if rows else {}

    def last_message(self) -> int:
        """Ids are never reused, so it tells later messages from those that are here now."""
        return next((id for (id,) in self._of_messages("SELECT max(rowid) FROM messages") if id), 0)

    def spoken_in(self, after: int) -> list[str]:
        """The sessions that have a message with a higher id."""
        rows = self._of_messages("SELECT session_id FROM messages WHERE rowid > ?", after)
        return list({session for (session,) in rows if isinstance(session, str)})

    def newest_messages(self, sessions: Sequence[str]) -> dict[str, object]:
        at = self._column(_MESSAGES, "timestamp")
        find = f"SELECT session_id, max({at}) FROM messages WHERE session_id {_AMONG} GROUP BY 1"
        return dict(self._of_messages(find, _list(sessions)))

    def message_ids(self, sessions: Iterable[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {session: [] for session in sessions}
        if self._has_messages:
            find = (
                "SELECT session_id, json_group_array(rowid) FROM messages"
                f" WHERE session_id {_AMONG} GROUP BY session_id"
            )
            for session, ids in self._run(find, _list(list(found))):
                found[session] = sorted(msgspec.json.decode(ids))
        return found

    def messages(self, ids: Sequence[int]) -> Iterator[Raw]:
        """Rows as `read_messages` takes them."""
        find = f"SELECT {self._message_cells} FROM messages WHERE rowid {_AMONG} ORDER BY rowid"
        pages = _pages(ids, MESSAGES_A_READ)
        return chain.from_iterable(self._run(find, _list(page)) for page in pages)

    def transcripts(self, sessions: Sequence[str]) -> Iterator[Iterable[Raw]]:
        """Each session's rows. Short sessions share a statement; a long one takes several."""
        ids = self.message_ids(sessions)
        # Each page is read once. Keeping it would only crowd the processor's cache.
        self._run("PRAGMA cache_size = 32")
        short = [id for session in sessions if len(ids[session]) <= _SHORT for id in ids[session]]
        rows = {row[0]: row for row in self.messages(short)}
        for session in sessions:
            own = ids[session]
            yield self.messages(own) if len(own) > _SHORT else [rows[i] for i in own if i in rows]

    def tool_call_ids(self, session: str) -> set[str]:
        if not self._has_messages:
            return set()
        call = self._column(_MESSAGES, "tool_call_id")
        rows = self._run(f"SELECT {call} FROM messages WHERE session_id = ?", session)
        return {id for (id,) in rows}

    def system_prompts(self, sessions: Sequence[str]) -> dict[str, bytes]:
        id, digest = (self._column(_SESSIONS, name) for name in ("id", "system_prompt_hash"))
        inline = self._bytes(_SESSIONS, "system_prompt")
        find = f"SELECT {id}, {inline}, {digest} FROM sessions WHERE {id} {_AMONG}"
        rows = self._run(find, _list(sessions))
        shared = self.texts_by_hash({digest for _, _, digest in rows})
        return {session: text or shared.get(digest, b"") for session, text, digest in rows}

    def texts_by_hash(self, hashes: Iterable[object]) -> dict[str, bytes]:
        """Main keeps each system prompt and each set of tool schemas once, under its hash."""
        wanted = [digest for digest in hashes if isinstance(digest, str)]
        if not wanted or "hash" not in self._has[_PROMPTS]:
            return {}
        prompt = self._bytes(_PROMPTS, "prompt")
        find = f"SELECT hash, {prompt} FROM system_prompts WHERE hash {_AMONG}"
        return {digest: text or b"" for digest, text in self._run(find, _list(wanted))}

    @cached_property
    def _loader(self) -> "Loader":
        from .tables import Loader

        return Loader(self._db)

    def _objects(self, model: Any, rowids: Sequence[int]) -> list[Any]:
        present = {"rowid", *self._has[model.__tablename__]}
        try:
            pages = _pages(rowids, _ROWIDS_A_READ)
            return [row for page in pages for row in self._loader.load(model, present, page)]
        except sqlite3.Error as error:
            raise explain(self.path, error) from error

    def _cells(self, table: str, rowids: Sequence[int]) -> list[Cells]:
        outline = SessionOutline if table == _SESSIONS else UsageOutline
        known = (*outline.__struct_fields__, *WATCHED_NUMBERS[table], *WATCHED_TEXTS[table])
        names = ["rowid", *self._has[table].intersection(known)]
        find = f"SELECT {', '.join(names)} FROM {table} WHERE rowid {_AMONG}"
        rows = self._run(find, _list(rowids)) if rowids else []
        return [Cells(dict(zip(names, row, strict=True))) for row in rows]

    def _outlines(self, table: str, kind: type[T], ids: Sequence[str] | None) -> list[T]:
        """The fields of `kind` are the rowid, the session's id, more columns, and the signature."""
        named = [self._column(table, name) for name in kind.__struct_fields__[1:-2]]
        find = f"SELECT rowid, {', '.join(named)}, {self._signature(table)} FROM {table}"
        if ids is not None:
            find += f" WHERE {named[0]} {_AMONG} ORDER BY rowid"
            return list(starmap(kind, self._run(find, _list(ids))))
        rows, is_whole = self._walk(kind, f"{find} WHERE rowid > ? ORDER BY rowid", -math.inf)
        if is_whole:
            return rows
        # Past a damaged page, go on from the table's other end.
        more, _ = self._walk(kind, f"{find} WHERE rowid < ? ORDER BY rowid DESC", math.inf)
        by_rowid = {row.rowid: row for row in rows + more}
        return [by_rowid[rowid] for rowid in sorted(by_rowid)]

    def _walk(self, kind: type[T], find: str, after: float) -> tuple[list[T], bool]:
        """Rows as far as they can be read, and whether that was to the table's end."""
        rows: list[T] = []
        size = SESSIONS_A_READ
        while size:
            try:
                page = self._run(f"{find} LIMIT {size}", after)
            except StoreError as error:
                self._note_damage(error)
                size //= 8
                continue
            rows += starmap(kind, page)
            if len(page) < size:
                return rows, True
            after = page[-1][0]
        return rows, False

    def _signature(self, table: str) -> str:
        """A number and a text that move with any watched column. Two cells are quick to fetch."""
        numbers = [
            f"ifnull({name}, -1) * {place**0.37}"
            for place, name in enumerate(WATCHED_NUMBERS[table], 2)
            if name in self._has[table]
        ]
        texts = [
            f"ifnull({name}, '-')" for name in WATCHED_TEXTS[table] if name in self._has[table]
        ]
        return f"{' + '.join(numbers) or 'NULL'}, CAST({' || '.join(texts) or 'NULL'} AS BLOB)"

    @cached_property
    def _message_cells(self) -> str:
        cells = ["rowid", *(self._column(_MESSAGES, name) for name in PLAIN_CELLS)]
        # Choosing a text here saves cells, and fetching one costs about as much as reading it.
        for names in TEXT_CELLS:
            *preferred, cell = (self._bytes(_MESSAGES, name) for name in names)
            for text in reversed(preferred):
                cell = f"coalesce(nullif({text}, x''), {cell})"
            cells.append(cell)
        return ", ".join(cells)

    def _column(self, table: str, name: str, otherwise: str = "NULL") -> str:
        return name if name in self._has[table] else otherwise

    def _bytes(self, table: str, name: str) -> str:
        return f"CAST({self._column(table, name)} AS BLOB)"

    def _of_messages(self, sql: str, *values: object) -> list[Raw]:
        return self._past_damage(sql, *values) if self._has_messages else []

    def _past_damage(self, sql: str, *values: object) -> list[Raw]:
        try:
            return self._run(sql, *values)
        except StoreError as error:
            self._note_damage(error)
            return []

    def _note_damage(self, error: StoreError) -> None:
        if not error.is_damage:
            raise error
        self.damage = error

    def _run(self, sql: str, *values: object) -> list[Raw]:
        try:
            return self._db.execute(sql, values).fetchall()
        except sqlite3.Error as error:
            raise explain(self.path, error) from error


def _list(values: Sequence[object]) -> str:
    return msgspec.json.encode(values).decode()


def _pages(rowids: Sequence[int], size: int) -> Iterator[Sequence[int]]:
    return (rowids[start : start + size] for start in range(0, len(rowids), size))
