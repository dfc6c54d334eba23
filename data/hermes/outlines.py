"""Just enough of every session to tell how they are related, and which of them have changed."""

import re
from collections.abc import Container, Iterable, Mapping
from typing import Any

from msgspec import Struct

from ..trees import top_down
from .columns import MAIN_LOOP_TASKS
from .records import UNKNOWN
from .values import read_name, read_time

_CRON_ID = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_CRON_REQUEST = re.compile(r"cron:([^:]+):")


class SessionOutline(Struct, array_like=True, gc=False):
    """Some columns of a row, as dirty as they are stored. The blank one stands for no row."""

    rowid: Any = None
    id: Any = None
    parent_session_id: Any = None
    started_at: Any = None
    ended_at: Any = None
    end_reason: Any = None
    tool_names: Any = None
    # These two move with any other column that we read.
    numbers: float | None = None
    texts: bytes | None = None


class UsageOutline(Struct, array_like=True, gc=False):
    rowid: int
    session_id: Any
    task: Any
    first_seen: Any
    numbers: float | None
    texts: bytes | None


NO_ROW = SessionOutline()


def by_session(
    sessions: Iterable[SessionOutline], usage: Iterable[UsageOutline]
) -> tuple[dict[str, SessionOutline], dict[str, list[UsageOutline]]]:
    """Both tables by session id. Side tasks that outlived their session get a blank one."""
    by_id: dict[str, SessionOutline] = {}
    for row in sessions:
        id = row.id if type(row.id) is str else read_name(row.id)
        if not id or id in by_id:
            id = f"{id or 'row'}#{row.rowid}"
        by_id[id] = row
    usage_by_id: dict[str, list[UsageOutline]] = {}
    for part in usage:
        id = part.session_id
        if type(id) is not str:
            id = read_name(id) or UNKNOWN
        if id not in by_id:
            if read_name(part.task) in MAIN_LOOP_TASKS:
                continue
            by_id[id] = NO_ROW
        usage_by_id.setdefault(id, []).append(part)
    return by_id, usage_by_id


class Family:
    """How the sessions of one store are related."""

    def __init__(self, rows: Mapping[str, SessionOutline], requests: Mapping[str, object]) -> None:
        """`requests` holds, by session, the id of the request that the scheduler made of it."""
        self.rows = rows
        self.parents = top_down({id: row.parent_session_id for id, row in rows.items()})
        self._roots: dict[str, str] = {}
        for id, parent in self.parents.items():
            if parent is not None:
                self._roots[id] = self._root(parent)
        # From schema 32 a run's id says nothing. Its request may have moved to a continuation.
        self._requested = {
            self._root(id): request[1]
            for id, text in requests.items()
            if (request := _CRON_REQUEST.match(read_name(text)))
        }

    def job(self, id: str) -> str | None:
        """The cron job whose run this session is, or descends from."""
        root = self._root(id)
        return job_of(root) or self._requested.get(root)

    def stand_ins(self, with_messages: Container[str]) -> dict[str, str]:
        """Before 0.19, a session that began and was compressed within one turn stores no message.

        Gives for each of those the later session that opens with its turn.
        """
        found: dict[str, str] = {}
        for id, parent in reversed(self.parents.items()):
            if parent is None or parent in with_messages:
                continue
            above = self.rows[parent]
            opens = id in with_messages and follows(self.rows[id].started_at, above)
            later = id if opens else found.get(id)
            if later and above.end_reason == "compression":
                found.setdefault(parent, later)
        return found

    def _root(self, id: str) -> str:
        return self._roots.get(id, id)


def job_of(id: str) -> str | None:
    """The cron job that a session's own id names."""
    run = _CRON_ID.fullmatch(id)
    return run[1] if run else None


def follows(started_at: object, parent: SessionOutline) -> bool:
    """A delegate starts while its parent is still running."""
    return (read_time(started_at) or 0) >= (read_time(parent.ended_at) or 0) - 1
