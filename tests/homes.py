"""Small Hermes homes for tests: real SQLite files, billed by a rule that a test can follow."""

import itertools
import json
import sqlite3
from contextlib import closing
from datetime import datetime

from hermes_lens.data.hermes.home import find_home

NOW_ISO = "2026-12-20T12:00:00+00:00"
NOW = datetime.fromisoformat(NOW_ISO).timestamp()
HOUR, DAY = 3600, 86400
OPUS, MINI = "anthropic/claude-opus-4.6", "openai/gpt-5.4-mini"
# Dollars per million: input, cache read, cache write, output.
PRICES = {OPUS: (5, 0.5, 6.25, 25), MINI: (0.75, 0.075, 0.75, 4.5)}
COUNTERS = [
    "api_call_count",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
]

_COUNTERS = ", ".join(f"{name} INTEGER DEFAULT 0" for name in COUNTERS)
_SCHEMA = {
    11: f"""
        CREATE TABLE schema_version (version INTEGER);
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, source TEXT, model TEXT, model_config TEXT, system_prompt TEXT,
            parent_session_id TEXT, started_at REAL, ended_at REAL, end_reason TEXT, title TEXT,
            message_count INTEGER DEFAULT 0, tool_call_count INTEGER DEFAULT 0, {_COUNTERS},
            billing_provider TEXT, billing_base_url TEXT, billing_mode TEXT,
            estimated_cost_usd REAL, actual_cost_usd REAL, cost_status TEXT);
        CREATE TABLE messages (
            id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT,
            tool_call_id TEXT, tool_calls TEXT, tool_name TEXT, timestamp REAL,
            finish_reason TEXT, reasoning TEXT, reasoning_content TEXT);
        CREATE INDEX idx_messages_session ON messages (session_id, timestamp);
    """,
    14: """
        ALTER TABLE sessions ADD cwd TEXT;
        ALTER TABLE messages ADD active INTEGER DEFAULT 1;
        CREATE TABLE compression_locks (session_id TEXT, holder TEXT, expires_at REAL);
    """,
    22: f"""
        ALTER TABLE sessions ADD session_key TEXT;
        ALTER TABLE sessions ADD git_repo_root TEXT;
        ALTER TABLE messages ADD compacted INTEGER DEFAULT 0;
        ALTER TABLE messages ADD api_content TEXT;
        CREATE TABLE session_model_usage (
            session_id TEXT, model TEXT, billing_provider TEXT DEFAULT '',
            billing_base_url TEXT DEFAULT '', billing_mode TEXT DEFAULT '', task TEXT DEFAULT '',
            {_COUNTERS}, estimated_cost_usd REAL DEFAULT 0, actual_cost_usd REAL DEFAULT 0,
            cost_status TEXT, first_seen REAL, last_seen REAL);
        CREATE TABLE gateway_routing (session_key TEXT, entry_json TEXT, updated_at REAL);
        CREATE TABLE async_delegations (
            delegation_id TEXT, origin_session TEXT, parent_session_id TEXT, state TEXT,
            delivery_state TEXT DEFAULT 'pending');
    """,
    31: """
        ALTER TABLE sessions ADD system_prompt_hash TEXT;
        ALTER TABLE sessions ADD tool_names TEXT;
        ALTER TABLE sessions ADD last_activity_at REAL;
        ALTER TABLE sessions ADD pinned INTEGER DEFAULT 0;
        ALTER TABLE messages ADD message_uid TEXT;
        ALTER TABLE messages ADD display_kind TEXT;
        ALTER TABLE messages ADD _compressed_summary INTEGER DEFAULT 0;
        CREATE TABLE system_prompts (hash TEXT PRIMARY KEY, prompt TEXT);
        CREATE TABLE session_turn_leases (conversation_id TEXT, holder TEXT, expires_at REAL);
        CREATE TABLE gateway_heartbeats (
            backend_id TEXT, pid INTEGER, started_at REAL, last_heartbeat REAL);
    """,
}


def words(count, word="the"):
    """Text of about `count` tokens."""
    return f" {word}" * count


class HomeBuilder:
    """`schema` is 11, 14, 22 or 31, for Hermes 0.13, 0.16, 0.19 or main."""

    def __init__(self, path, schema=22, journal="wal"):
        self.path, self.store, self.schema = path, path / "state.db", schema
        self.ids = itertools.count(1)
        if self.store.exists():
            return
        path.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.store)) as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(f"PRAGMA journal_mode = {journal}")
            db.executescript("".join(sql for since, sql in _SCHEMA.items() if since <= schema))
        self.insert("schema_version", version=schema)

    def open(self):
        return find_home(self.path)

    def profile(self, name):
        return HomeBuilder(self.path / "profiles" / name, self.schema)

    def write(self, name, content):
        """Write text or bytes as they are, and anything else as JSON."""
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            content = json.dumps(content, indent=2)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.store)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            return db.execute(statement, values).fetchall()

    def insert(self, table, **row):
        marks = ", ".join("?" * len(row))
        self.sql(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", *row.values())

    def session(self, id=None, *, at=NOW - DAY, model=OPUS, overhead=5000, **columns):
        """Start an open session. `overhead` is the size of its tool schemas."""
        # The same id, start and opening in two profiles would be a clone.
        prefix = self.path.name if self.path.parent.name == "profiles" else "s"
        id = id or f"{prefix}{next(self.ids)}"
        usual = {"source": "cli", "system_prompt": "You are Hermes." + words(500)}
        self.insert("sessions", id=id, model=model, started_at=at, **usual | columns)
        return Conversation(self, id, at, model, overhead + 508)


class Conversation:
    """Bills each answer as a provider would: a token a word, the last prompt read from cache."""

    def __init__(self, home, id, at, model, context):
        self.home, self.id, self.at, self.model = home, id, at, model
        self.context, self.cached, self.last_call_id = context, 0, None

    def wait(self, seconds):
        self.at += seconds
        if seconds > 300:
            self.cached = 0
        return self

    def row(self, role, content, **columns):
        self.at += 1
        self.home.insert(
            "messages", session_id=self.id, role=role, content=content, timestamp=self.at, **columns
        )
        size = len((content or "").split()) + len(columns.get("tool_calls", "")) // 8 + 4
        self.context += size
        return size

    def user(self, text="Please carry on."):
        self.row("user", text)
        return self

    def answer(self, text="Done.", **columns):
        prompt = self.context
        output = self.row("assistant", text, **columns)
        self.bill(0, self.cached, prompt - self.cached, output)
        self.cached = prompt
        return self

    def tool(self, name, result, /, **arguments):
        self.last_call_id = f"call_{next(self.home.ids)}"
        function = {"name": name, "arguments": json.dumps(arguments)}
        self.answer("", tool_calls=json.dumps([{"id": self.last_call_id, "function": function}]))
        named = name if self.home.schema > 11 else None
        self.row("tool", result, tool_call_id=self.last_call_id, tool_name=named)
        return self

    def bill(self, input, read, write, output):
        rates = PRICES.get(self.model, (0, 0, 0, 0))
        cost = sum(n * r for n, r in zip((input, read, write, output), rates, strict=True)) / 1e6
        added = ", ".join(f"{name} = {name} + ?" for name in COUNTERS[:5])
        self.home.sql(
            f"UPDATE sessions SET {added}, cost_status = ?,"
            " estimated_cost_usd = coalesce(estimated_cost_usd, 0) + ? WHERE id = ?",
            *(1, input, read, write, output),
            *("estimated" if self.model in PRICES else "unknown", cost, self.id),
        )
        return self

    def end(self, reason="cli_close"):
        self.home.sql(
            "UPDATE sessions SET ended_at = ?, end_reason = ? WHERE id = ?",
            *(self.at, reason, self.id),
        )
        return self
