"""Reading the recorder's database: its calls by session, and sessions that only it remembers."""

import sqlite3
import zlib
from collections.abc import Container, Iterable
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ..errors import LensError
from ..model import COUNTERS
from . import plugin
from .access import is_missing, size_of_file
from .connection import connect, explain
from .home import DEFAULT_PROFILE, Profile
from .outlines import job_of
from .records import MAIN_TASK, UNKNOWN, Bill, RecordedPart, Session
from .sessions import unknown_job
from .values import EARLIEST, LATEST, MAX_COUNT

Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)]
_Category = Literal["system_prompt", "skills", "memory", "history", "tool_results"]
_Part = tuple[_Category, str, str, Count, Count]

_decode_parts = msgspec.json.Decoder(list[_Part]).decode


class Recording(Struct, array_like=True, gc=False):
    """One call, or a day's rollup of like calls."""

    rolled_up: bool
    at: Annotated[float, Meta(ge=EARLIEST, le=LATEST)]
    platform: str
    model: str
    provider: str
    task: str
    schemas: str  # their hash
    calls: Annotated[int, Meta(ge=1, le=100_000)]
    input: Count
    cache_read: Count
    cache_write: Count
    output: Count
    reasoning: Count
    parts: list[RecordedPart]

    @property
    def bill(self) -> Bill:
        counts = {name: getattr(self, name) for name in COUNTERS if name in self.__struct_fields__}
        bill = Bill(self.model or UNKNOWN, self.provider, self.task, **counts)
        bill.reasoning = min(bill.reasoning, bill.output)
        bill.included = self.provider == "openai-codex"
        bill.first_seen = bill.last_seen = self.at
        return bill


# The recorder's format is fixed, so its columns are named here and not taken from `Counters`.
_COLUMNS = ", ".join(Recording.__struct_fields__[1:])


def recordings_of(session: Session) -> list[Recording]:
    """In order of time."""
    if not session.recorded:
        return []
    return msgspec.msgpack.decode(zlib.decompress(session.recorded), type=list[Recording])


class Recordings:
    """A profile's database, as it stood when this was made. A fault in it costs a warning."""

    def __init__(self, profile: Profile, warnings: list[str]) -> None:
        self._profile, self._warnings = profile, warnings
        self._path = profile.path / plugin.DATABASE
        self._db: sqlite3.Connection | None = None
        # By session: the profile, number and highest id of its rows in each table.
        self.marks: dict[str, list[tuple[str, str, int, int]]] = {}
        # Another store that `--home` names, such as a backup, has other sessions.
        if not is_missing(self._path) and profile.store.name == "state.db":
            self._open()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._db:
            self._db.close()

    def beyond(self, stored: Container[str]) -> list[str]:
        """Sessions that the store lacks, unless they came here in a copy of another profile."""
        return [
            id
            for id, marks in self.marks.items()
            if id not in stored and not any(self._is_sibling(mark[1]) for mark in marks)
        ]

    def add_to(self, session: Session, stored: bool) -> Session:
        """The session with its recordings. Unless it is `stored`, they are all that is known."""
        found = sorted(self._read(session.id), key=lambda recording: recording.at)
        if not found:
            return session
        session.recorded = zlib.compress(msgspec.msgpack.encode(found), 1)
        if stored:
            return session
        main = _summed(recording.bill for recording in found if recording.task == MAIN_TASK)
        return replace(
            session,
            source=found[0].platform or UNKNOWN,
            model=found[0].bill.model,
            job=job_of(session.id) or unknown_job(found[0].platform),
            started_at=found[0].at,
            last_active=found[-1].at,
            main=main or session.main,
            is_pruned=True,
        )

    def schema_hashes(self) -> list[str]:
        """Oldest first."""
        return [str(row[0]) for row in self._rows("SELECT hash FROM schemas ORDER BY rowid")]

    def schemas(self, digest: str) -> tuple[str, int]:
        """Their JSON, and the recorder's own count of it."""
        find = "SELECT tools, CAST(tokens AS INTEGER) FROM schemas WHERE hash = ?"
        return next(((str(text), max(0, n)) for text, n in self._rows(find, digest)), ("", 0))

    def _open(self) -> None:
        try:
            self._db = connect(self._path)
            readable = plugin.has_recordings(self._db, self._path)
        except LensError as error:
            self._warnings.append(f"{error} Its recordings are left out.")
            readable = False
        if not readable:
            self.__exit__()
            self._db = None
            return
        marks = "SELECT session, '{0}', profile, count(*), max(id) FROM {0} GROUP BY 1, 3"
        both = " UNION ALL ".join(map(marks.format, ("days", "calls")))
        for session, table, profile, rows, last in self._rows(both):
            self.marks.setdefault(str(session) or UNKNOWN, []).append(
                (table, str(profile), rows, last)
            )

    def _read(self, session: str) -> Iterable[Recording]:
        if session not in self.marks:
            return
        # Later calls wait for the next refresh, whose scan of the store will have billed them.
        last = max((mark[3] for mark in self.marks[session] if mark[0] == "calls"), default=0)
        whose = "session IN (?1, iif(?1 = ?2, '', ?1))"
        rows = self._rows(
            f"SELECT 1, {_COLUMNS} FROM days WHERE {whose} UNION ALL"
            f" SELECT 0, {_COLUMNS} FROM calls WHERE {whose} AND id <= ?3",
            *(session, UNKNOWN, last),
        )
        for rolled_up, *cells, parts in rows:
            try:
                recording = msgspec.convert([bool(rolled_up), *cells, []], Recording)
                recording.parts = [*_decode_parts(parts)]
            except (msgspec.DecodeError, TypeError) as error:
                self._warnings.append(f"{self._path} has a row that is skipped: {error}.")
            else:
                yield recording

    def _rows(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._db.execute(statement, values).fetchall() if self._db else []
        except sqlite3.Error as error:
            self._warnings.append(f"{explain(self._path, error)} Its recordings are left out.")
            return []

    def _is_sibling(self, name: str) -> bool:
        own = self._profile
        root = own.path if own.own_name == DEFAULT_PROFILE else own.path.parent.parent
        folder = root if name == DEFAULT_PROFILE else root / "profiles" / name
        return name != own.own_name and size_of_file(folder / plugin.DATABASE) is not None


def _summed(bills: Iterable[Bill]) -> list[Bill]:
    """One bill for each model and task, from bills in order of time."""
    sums: dict[tuple[str, str], Bill] = {}
    for bill in bills:
        if (whole := sums.setdefault((bill.model, bill.task), bill)) is not bill:
            for counter in COUNTERS:
                setattr(whole, counter, getattr(whole, counter) + getattr(bill, counter))
            whole.last_seen = bill.last_seen
    return list(sums.values())
