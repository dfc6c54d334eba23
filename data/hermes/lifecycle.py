"""Which open sessions are stale, which are live, and which something could still continue."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from ..clock import DAY, HOUR, now
from ..display import duration
from ..masking import masked
from .connection import StoreError, columns
from .copies import store_owners
from .home import Profile
from .routes import is_local_key, read_routes
from .storage import reading

# Any other source may be a chat, whose next message would find its context gone.
LOCAL_SOURCES = {
    *("cli", "oneshot", "tui", "desktop", "gui", "acp", "api_server"),
    *("cron", "kanban", "subagent", "tool", "recovered"),
}
_NEVER_IN_AN_APP = ("cli", "oneshot", "cron")
_EARLIEST = 1e9
_HEARTBEAT_SECONDS = 12 * HOUR
_FIELDS = ("id", "title", "source", "started_at", "last_activity_at", "pinned", "session_key")
# Table, its column that names a session, the column that tells, the test, and what it means.
# A dirty value passes each test, and so holds the session.
_LEASED = "coalesce(expires_at > :now, 1)"
_UNDELIVERED = "coalesce(delivery_state NOT IN ('delivered', 'dropped'), 1)"
_RUNNING = "status IS NOT 'terminal'"
_AWAITS = "it is waiting for a subagent"
_CLAIMS = (
    ("compression_locks", "session_id", "expires_at", _LEASED, "it is being compressed"),
    (
        "session_turn_leases",
        "conversation_id",
        "expires_at",
        _LEASED,
        "a running turn has locked it",
    ),
    ("session_admissions", "target_session_id", "status", _RUNNING, "a message is queued for it"),
    ("worker_executions", "session_id", "status", _RUNNING, "a worker has not finished in it"),
    ("async_delegations", "origin_session", "delivery_state", _UNDELIVERED, _AWAITS),
    ("async_delegations", "parent_session_id", "delivery_state", _UNDELIVERED, _AWAITS),
)


@dataclass(frozen=True)
class OpenSession:
    profile: str
    id: str
    title: str | None
    source: str
    started_at: float | None
    last_active: float | None  # None where its times cannot be read
    idle: float | None  # seconds
    status: Literal["stale", "live", "held"]
    why: str

    @property
    def chat(self) -> bool:
        """A stale chat is closed only when the user names it."""
        return self.source not in LOCAL_SOURCES


def open_sessions(
    profiles: Iterable[Profile], stale_hours: float, warnings: list[str]
) -> list[OpenSession]:
    """Every session without an end, the longest idle first. A bad store costs only itself."""
    found, profiles = [], list(profiles)
    for profile in profiles:
        try:
            if profile.store.exists():
                found += read_open_sessions(profile, stale_hours, warnings)
        except StoreError as error:
            warnings.append(str(error))
    found = _each_row_once(found, profiles)
    return sorted(found, key=lambda session: (session.last_active or 0, session.id))


def _each_row_once(found: list[OpenSession], profiles: Sequence[Profile]) -> list[OpenSession]:
    """Profiles that share a store have chats of their own, so a hold by any of them stands."""
    owners = {name: owner.name for name, owner in store_owners(profiles).items()}
    rows: dict[tuple[str, str], OpenSession] = {}
    for session in sorted(found, key=lambda it: (it.status == "stale", it.profile in owners)):
        rows.setdefault((owners.get(session.profile, session.profile), session.id), session)
    return list(rows.values())


def read_open_sessions(profile: Profile, hours: float, warnings: list[str]) -> list[OpenSession]:
    """One profile's, or a StoreError."""
    with reading(profile) as db:
        db.execute("BEGIN")  # without a WAL, each statement would wait for a turn of its own
        return judge(db, profile, hours, warnings)


def judge(
    db: sqlite3.Connection,
    profile: Profile,
    hours: float,
    warnings: list[str],
    only: Sequence[str] | None = None,
) -> list[OpenSession]:
    """The open sessions as `db` sees them now, so that a close can ask again inside its write."""
    have = columns(db, "sessions")
    rows = _open_rows(db, have, only)
    if not rows:
        return []
    facts = _Facts(db, profile, have, [row[0] for row in rows], warnings)
    sessions, moment = [], now()
    for id, title, source, started, touched, pinned, key in rows:
        source = source if isinstance(source, str) else ""
        last = _latest((started, touched, facts.spoke.get(id)), moment)
        idle = None if last is None else max(0.0, moment - last)
        status: Literal["stale", "live", "held"]
        if idle is None:
            status, why = "held", "its times cannot be read"
        elif idle <= hours * HOUR:
            status, why = "live", f"active {duration(idle)} ago"
        elif hold := "it is pinned" if pinned else facts.hold(id, source, key, moment - idle):
            status, why = "held", hold
        else:
            status, why = "stale", f"idle for {duration(idle)}"
        title = masked(title) if isinstance(title, str) else None
        started = started if _is_time(started, moment) else None
        sessions.append(
            OpenSession(profile.name, id, title, source, started, last, idle, status, why)
        )
    return sessions


def _open_rows(db: sqlite3.Connection, have: set[str], only: Sequence[str] | None) -> list[Any]:
    if not {"id", "ended_at"} <= have:
        return []
    fields = ", ".join(name if name in have else "NULL" for name in _FIELDS)
    chosen = "ended_at IS NULL AND typeof(id) = 'text'"
    if only is not None:
        chosen += f" AND id IN ({', '.join('?' * len(only))})"
    return db.execute(f"SELECT {fields} FROM sessions WHERE {chosen}", only or ()).fetchall()


def _latest(values: Iterable[Any], moment: float) -> float | None:
    """None where there is no time, or where one of them cannot be read."""
    clocks = [at for at in values if at is not None]
    return max(clocks) if clocks and all(_is_time(at, moment) for at in clocks) else None


def _is_time(value: Any, moment: float) -> bool:
    return isinstance(value, int | float) and _EARLIEST < value < moment + 365 * DAY


class _Facts:
    """What the rest of the store, and the gateway, say about the chosen sessions."""

    def __init__(
        self,
        db: sqlite3.Connection,
        profile: Profile,
        have: set[str],
        ids: list[str],
        warnings: list[str],
    ) -> None:
        self.db, self.have, self.of_messages = db, have, columns(db, "messages")
        self.spoke: dict[str, Any] = {}
        if "session_id" in self.of_messages:
            # Text sorts above numbers, so one missing or dirty time shows in the maximum.
            at = "timestamp" if "timestamp" in self.of_messages else "NULL"
            latest = f"SELECT session_id, max(coalesce({at}, '')) FROM messages"
            chosen = "session_id IN (SELECT value FROM json_each(?))"
            self.spoke = dict(db.execute(f"{latest} WHERE {chosen} GROUP BY 1", [json.dumps(ids)]))
        self.route_faults: list[str] = []
        routes = read_routes(db, profile, self.route_faults)
        # Where a session has both, the route of its chat wins over its local one.
        self.routes = {r.session_id: r for r in sorted(routes, key=lambda r: not r.is_local)}
        self.local_keys = {route.key for route in routes if route.is_local}
        warnings += self.route_faults
        self.claims = dict(self._claims())
        self.backend = "last_heartbeat" in columns(db, "gateway_heartbeats") and self._any(
            "gateway_heartbeats WHERE coalesce(last_heartbeat > ?, 1)", now() - _HEARTBEAT_SECONDS
        )

    def hold(self, id: str, source: str, key: Any, last: float) -> str | None:
        is_local, route = source in LOCAL_SOURCES, self.routes.get(id)
        if route and not (is_local and route.is_local):
            return f"the chat {route.chat} still uses it; send /new there"
        has_local_key = is_local and (key in self.local_keys or is_local_key(key))
        if key and not has_local_key and self._is_newest_of(key, id):
            return "the gateway would resume it; send /new in its chat"
        if self.route_faults and not is_local:
            return "the gateway's routes cannot be read"
        if claim := next(filter(None, map(self.claims.get, self._lineage(id))), None):
            return claim
        if self.backend and source not in _NEVER_IN_AN_APP:
            return "a running Hermes app may have it open"
        return "another session continues it" if self._is_continued(id, last) else None

    def _claims(self) -> Iterator[tuple[Any, str]]:
        for table, owner, needed, test, meaning in _CLAIMS:
            if {owner, needed} <= columns(self.db, table):
                rows = self.db.execute(f"SELECT {owner} FROM {table} WHERE {test}", {"now": now()})
                yield from ((id, meaning) for (id,) in rows)

    def _any(self, rows: str, *values: Any) -> bool:
        return bool(self.db.execute(f"SELECT 1 FROM {rows} LIMIT 1", values).fetchall())

    def _is_newest_of(self, key: Any, id: str) -> bool:
        return "started_at" not in self.have or not self._any(
            "sessions WHERE session_key = ? AND ended_at IS NULL"
            " AND typeof(started_at) IN ('real', 'integer')"
            " AND started_at > (SELECT started_at FROM sessions WHERE id = ?)",
            *(key, id),
        )

    def _lineage(self, id: str) -> list[Any]:
        """The session and its ancestors: a lease names the conversation's first row."""
        if not self.claims or "parent_session_id" not in self.have:
            return [id]
        rows = self.db.execute(
            "WITH RECURSIVE up(id) AS (SELECT ? UNION SELECT parent_session_id"
            " FROM sessions JOIN up USING (id)) SELECT id FROM up WHERE id IS NOT NULL",
            [id],
        )
        return [name for (name,) in rows]

    def _is_continued(self, id: str, last: float) -> bool:
        if not {"parent_session_id", "source", "started_at"} <= self.have:
            return False
        children = "sessions WHERE parent_session_id = ? AND source IS NOT 'subagent'"
        if "model_config" in self.have:
            marker = "'\"_delegate_from\": \"' || parent_session_id || '\"'"
            children += f" AND NOT instr(coalesce(model_config, ''), {marker})"
        if not self._any(children, id):
            return False
        # Before 0.19 a delegate has no marker, but it starts while its parent is still at work.
        delegated = "tool_calls" in self.of_messages and self._any(
            "messages WHERE session_id = ? AND instr(tool_calls, 'delegate_task')", id
        )
        return not delegated or self._any(f"{children} AND coalesce(started_at > ?, 1)", id, last)
