"""One profile of the demo: its rows and log lines are gathered, then written at once."""

import json
import os
import random
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from ..clock import DAY, HOUR, midnight
from .setup import Setup
from .truth import TrueCall

LOGGED_DAYS = 12  # older lines have been rotated away
# In the order of `model.COUNTERS`.
COUNTER_COLUMNS = (
    "api_call_count",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
)
_BILL = f"""
    {", ".join(f"{name} INTEGER DEFAULT 0" for name in COUNTER_COLUMNS)},
    model TEXT, billing_provider TEXT, billing_base_url TEXT, billing_mode TEXT,
    estimated_cost_usd REAL, actual_cost_usd REAL, cost_status TEXT"""
_SCHEMA = f"""
    PRAGMA synchronous = OFF;
    CREATE TABLE schema_version (version INTEGER);
    INSERT INTO schema_version VALUES (22);
    CREATE TABLE sessions (
        id TEXT PRIMARY KEY, source TEXT, title TEXT, session_key TEXT, model_config TEXT,
        system_prompt TEXT, parent_session_id TEXT, started_at REAL, ended_at REAL,
        end_reason TEXT, message_count INTEGER, tool_call_count INTEGER, cwd TEXT,
        git_repo_root TEXT, {_BILL});
    CREATE TABLE messages (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT,
        tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL, finish_reason TEXT,
        reasoning TEXT, reasoning_content TEXT, active INTEGER DEFAULT 1,
        compacted INTEGER DEFAULT 0, api_content TEXT);
    CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
    CREATE TABLE session_model_usage (
        session_id TEXT, task TEXT, first_seen REAL, last_seen REAL, {_BILL});
    CREATE TABLE gateway_routing (
        scope TEXT DEFAULT '', session_key TEXT, entry_json TEXT, updated_at REAL);
    CREATE TABLE compression_locks (session_id TEXT, holder TEXT, expires_at REAL);
"""
Record = dict[str, Any]


@dataclass
class DemoStore:
    path: Path
    now: float
    chance: random.Random
    sessions: list[Record] = field(default_factory=list)
    messages: list[Record] = field(default_factory=list)
    usage: list[Record] = field(default_factory=list)
    routes: list[Record] = field(default_factory=list)
    lines: list[tuple[float, str]] = field(default_factory=list)
    skill_uses: Counter[str] = field(default_factory=Counter)
    truth: list[TrueCall] = field(default_factory=list)
    setup: Setup = field(default_factory=Setup)

    def moment(self, days_ago: int, hour: float) -> float:
        """A time of day in the user's zone."""
        return midnight(date.fromtimestamp(self.now) - timedelta(days_ago)) + hour * HOUR

    def hex(self, digits: int) -> str:
        return f"{self.chance.getrandbits(4 * digits):0{digits}x}"

    def log(self, at: float, session: str, text: str) -> None:
        if at > self.moment(LOGGED_DAYS, 0):
            stamp = datetime.fromtimestamp(at).isoformat(" ", "milliseconds").replace(".", ",")
            self.lines.append((at, f"{stamp} INFO [{session}] {text}\n"))

    def write(self, name: str, content: object, at: float | None = None) -> None:
        """Write text as it is, and anything else as JSON."""
        path, at = self.path / name, at or self.now - DAY
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content, indent=2)
        path.write_bytes(text.encode())
        os.utime(path, (at, at))

    def save(self) -> None:
        """Adds to the store and the log, if they exist."""
        log, store = self.path / "logs/agent.log", self.path / "state.db"
        earlier, is_new = log.read_bytes().decode() if log.exists() else "", not store.exists()
        lines = "".join(line for _, line in sorted(self.lines))
        self.write("logs/agent.log", earlier + lines, self.now)
        tables = {
            "sessions": sorted(self.sessions, key=lambda row: row["started_at"]),
            "messages": sorted(self.messages, key=lambda row: row["timestamp"]),
            "session_model_usage": self.usage,
            "gateway_routing": self.routes,
        }
        with closing(sqlite3.connect(store)) as db:
            if is_new:
                db.executescript(_SCHEMA)
            for table, rows in tables.items():
                if names := list(dict.fromkeys(name for row in rows for name in row)):
                    marks = ", ".join("?" * len(names))
                    db.executemany(
                        f"INSERT INTO {table} ({', '.join(names)}) VALUES ({marks})",
                        (tuple(map(row.get, names)) for row in rows),
                    )
            db.commit()
            db.execute("PRAGMA journal_mode = WAL")
