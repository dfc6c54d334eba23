"""Reading `state.db`: read-only, in short transactions, with only the columns that it has."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from itertools import chain
from pathlib import Path
from typing import Literal, Self

import msgspec

from .. import paths
from ..errors import LensError
from ..files import read_json, write_atomic
from .connection import StoreError, columns, connect, explain
from .sessions import Raw

Table = Literal["sessions", "usage"]

# In DELETE mode a read blocks Hermes's writes, so no statement reads more than this.
SESSIONS_A_READ, MESSAGES_A_READ = 2000, 400
_SHORT = 8  # messages
_TABLES = ("sessions", "session_model_usage", "messages", "system_prompts", "session_admissions")


class Store:
    """Plain rows, in the order of the column lists."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage: StoreError | None = None
        self._db = connect(path)
        try:
            self._has = {name: sorted(columns(self._db, name)) for name in _TABLES}
            if not self._has["sessions"]:
                raise StoreError(f"{path} is not a Hermes store: it has no sessions table.")
        except (sqlite3.Error, StoreError) as error:
            self._db.close()
            raise error if isinstance(error, StoreError) else explain(path, error) from None
        self._statements = _statements(json.dumps(self._has))
        self._has_messages = "session_id" in self._has["messages"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._db.close()

    def outline(self, table: Table) -> list[Raw]:
        """Every row's first columns, and a signature of the others.

        Past a damaged page it goes on from the table's other end.
        """
        if table == "usage" and not self._has["session_model_usage"]:
            return []
        rows: list[Raw] = []
        for direction, after in (("upward", -math.inf), ("downward", math.inf)):
            size = SESSIONS_A_READ
            while size:
                try:
                    page = self._run(
                        f"{self._statements[f'{table} {direction}']} LIMIT {size}", after=after
                    )
                except StoreError as error:
                    self._note_damage(error)
                    size //= 8
                    continue
                rows += page
                if len(page) < size:
                    return rows if direction == "upward" else _in_order(rows)
                after = page[-1][0]
        if self.damage and not rows and table == "sessions":
            raise self.damage
        return _in_order(rows)

    def outline_of(self, table: Table, sessions: Sequence[str]) -> list[Raw]:
        known = table == "sessions" or self._has["session_model_usage"]
        return self._among(f"{table} of", sessions) if known else []

    def cron_requests(self, sessions: Sequence[str] | None = None) -> dict[str, object]:
        """By session, the id of the scheduler's request. Of all sessions, unless some are named."""
        try:
            if not self._has["session_admissions"]:
                return {}
            if sessions is None:
                return dict(self._run(self._statements["cron requests"]))
            return dict(self._among("cron requests of", sessions))
        except StoreError as error:
            self._note_damage(error)
            return {}

    def rows(self, table: Table, rowids: Sequence[int]) -> Iterator[Raw]:
        return self._in_chunks(table, rowids, SESSIONS_A_READ)

    def fingerprints(self) -> dict[str, str]:
        """Per session, a sum that moves with any insert, delete or rewind."""
        rows = self._of_messages("fingerprints")
        return dict(json.loads(rows[0][0])) if rows else {}

    def fingerprints_of(self, sessions: Sequence[str]) -> dict[str, str]:
        return dict(self._of_messages("fingerprints of", values=json.dumps(sessions)))

    def last_message(self) -> int:
        """Ids are never reused, so it tells later messages from those that are here now."""
        return next((id for (id,) in self._of_messages("last message") if id), 0)

    def spoken_in(self, after: int) -> list[str]:
        """The sessions that have a message with a higher id."""
        rows = self._of_messages("spoken in", after=after)
        return list({session for (session,) in rows if isinstance(session, str)})

    def newest_messages(self, sessions: Sequence[str]) -> dict[str, object]:
        return dict(self._of_messages("newest", values=json.dumps(sessions)))

    def message_ids(self, sessions: Iterable[str]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {session: [] for session in sessions}
        for session, ids in self._among("message ids", list(found)) if self._has_messages else ():
            found[session] = sorted(msgspec.json.decode(ids))
        return found

    def messages(self, ids: Sequence[int]) -> Iterator[Raw]:
        return self._in_chunks("messages", ids, MESSAGES_A_READ)

    def transcripts(self, sessions: Sequence[str]) -> Iterator[Iterable[Raw]]:
        """Each session's rows. Short sessions share a statement; a long one takes several."""
        ids = self.message_ids(sessions)
        # Each page is read once. Keeping it would only crowd the processor's cache.
        self._run("PRAGMA cache_size = 32")
        short = [id for session in sessions if len(ids[session]) <= _SHORT for id in ids[session]]
        rows = {row[0]: row for row in self.messages(short)}
        for own in map(ids.__getitem__, sessions):
            yield self.messages(own) if len(own) > _SHORT else [rows[i] for i in own if i in rows]

    def tool_call_ids(self, session: str) -> set[str]:
        return {id for (id,) in self._among("call ids", [session])} if self._has_messages else set()

    def system_prompts(self, sessions: Sequence[str]) -> dict[str, bytes]:
        rows = self._among("prompts", sessions)
        shared = self.texts_by_hash({row[2] for row in rows})
        return {session: text or shared.get(digest, b"") for session, text, digest in rows}

    def texts_by_hash(self, hashes: Iterable[object]) -> dict[str, bytes]:
        """Main keeps each system prompt and each set of tool schemas once, under its hash."""
        wanted = [digest for digest in hashes if isinstance(digest, str)]
        if not wanted or not self._has["system_prompts"]:
            return {}
        return {digest: text or b"" for digest, text in self._among("texts", wanted)}

    def _of_messages(self, name: str, **parameters: object) -> list[Raw]:
        try:
            return self._run(self._statements[name], **parameters) if self._has_messages else []
        except StoreError as error:
            self._note_damage(error)
            return []

    def _note_damage(self, error: StoreError) -> None:
        if not error.is_damage:
            raise error
        self.damage = error

    def _in_chunks(self, name: str, rowids: Sequence[int], size: int) -> Iterator[Raw]:
        starts = range(0, len(rowids), size)
        return chain.from_iterable(self._among(name, rowids[at : at + size]) for at in starts)

    def _among(self, name: str, values: Sequence[object]) -> list[Raw]:
        return self._run(self._statements[name], values=msgspec.json.encode(values).decode())

    def _run(self, sql: str, **parameters: object) -> list[Raw]:
        try:
            return self._db.execute(sql, parameters).fetchall()
        except sqlite3.Error as error:
            raise explain(self.path, error) from error


def _in_order(rows: list[Raw]) -> list[Raw]:
    return sorted({row[0]: row for row in rows}.values())


@cache
def _statements(present: str) -> dict[str, str]:
    """SQLModel builds them, and takes longer to import than a refresh may. So they are kept."""
    edition = max(source.stat().st_mtime_ns for source in Path(__file__).parent.glob("*.py"))
    name = sha256(f"{edition} {present}".encode()).hexdigest()[:16]
    path = paths.cache_dir() / "statements" / f"{name}.json"
    with suppress(LensError):
        match read_json(path):
            case [str(check), dict(kept)] if check == _check(kept):
                return kept
    from .statements import build

    built = build(json.loads(present))
    with suppress(OSError):
        write_atomic(path, json.dumps([_check(built), built]).encode())
    return built


def _check(statements: dict[str, str]) -> str:
    return sha256(json.dumps(statements).encode()).hexdigest()
