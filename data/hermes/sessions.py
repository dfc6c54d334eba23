"""Rows of `sessions` and `session_model_usage` become a `Session` that counts each call once."""

import json
import re
from collections.abc import Container, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from ..masking import masked
from ..model import COUNTERS, counters_of
from ..shares import apportion
from ..trees import top_down
from .records import MAIN_TASK, UNKNOWN, Bill, Lineage, Session
from .values import Cleaner, read_name, read_time

Raw = tuple[Any, ...]

_COUNTER_COLUMNS = (
    "api_call_count",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_tokens",
    "output_tokens",
    "reasoning_tokens",
)
_BILL_COLUMNS = (
    *_COUNTER_COLUMNS,
    *("model", "billing_provider", "billing_mode"),
    *("estimated_cost_usd", "actual_cost_usd", "cost_status"),
)
SESSION_COLUMNS = (
    *("rowid", "id", "parent_session_id", "started_at", "ended_at", "end_reason", "tool_names"),
    *("source", "title", "model_config", "tool_call_count", "git_repo_root", "cwd"),
    *("transcript_revision", "system_prompt_hash", *_BILL_COLUMNS),
)
USAGE_COLUMNS = ("rowid", "session_id", "task", "first_seen", "last_seen", *_BILL_COLUMNS)
# A row's outline has only this many of its columns: enough to tell how sessions are related.
SESSION_OUTLINE, USAGE_OUTLINE = 7, 4
ID, PARENT, STARTED_AT, ENDED_AT, END_REASON, TOOL_NAMES = range(1, SESSION_OUTLINE)
NO_ROW: Raw = (None,) * len(SESSION_COLUMNS)
_BILL = slice(-len(_BILL_COLUMNS), None)

# These usage rows repeat tokens that the session's own counters hold.
MAIN_LOOP_TASKS = ("", "voice_chat")
_CRON_ID = re.compile(r"cron_(.+)_\d{8}_\d{6}")
_CRON_REQUEST = re.compile(r"cron:([^:]+):")
_ENDINGS: dict[object, Lineage] = {"compression": "continuation", "branched": "branch"}
_MARKERS: dict[str, Lineage] = {
    "_branched_from": "branch",
    "_delegate_from": "delegate",
    "_reset_from": "reset",
}


def rows_by_id(
    sessions: list[Raw], usage: list[Raw]
) -> tuple[dict[str, Raw], dict[str, list[Raw]]]:
    """Both tables by session id. Side tasks that outlived their session get a blank one."""
    by_id: dict[str, Raw] = {}
    for row in sessions:
        id = row[ID] if type(row[ID]) is str else read_name(row[ID])
        by_id[id if id and id not in by_id else f"{id or 'row'}#{row[0]}"] = row
    usage_by_id: dict[str, list[Raw]] = {}
    for row in usage:
        id = row[ID] if type(row[ID]) is str else read_name(row[ID]) or UNKNOWN
        if id in by_id or read_name(row[2]) not in MAIN_LOOP_TASKS:
            usage_by_id.setdefault(id, []).append(row)
            by_id.setdefault(id, NO_ROW)
    return by_id, usage_by_id


class Family:
    """How the sessions of one store are related, from the outlines of their rows."""

    def __init__(self, rows: Mapping[str, Raw], requests: Mapping[str, object]) -> None:
        """`requests` holds, by session, the id of the request that the scheduler made of it."""
        self.rows = rows
        self.parents = top_down({id: row[PARENT] for id, row in rows.items()})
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
            row, above = self.rows[id], self.rows[parent]
            later = id if id in with_messages and _follows(row, above) else found.get(id)
            if later and above[END_REASON] == "compression":
                found.setdefault(parent, later)
        return found

    def _root(self, id: str) -> str:
        return self._roots.get(id, id)


def job_of(id: str) -> str | None:
    """The cron job that a session's own id names."""
    run = _CRON_ID.fullmatch(id)
    return run[1] if run else None


def unknown_job(source: str) -> str | None:
    """A scheduled run whose job nothing names still counts toward cron."""
    return UNKNOWN if source == "cron" else None


def read_session(
    id: str, row: Raw, usage: Sequence[Raw], family: Family, newest_message: object
) -> Session:
    """`row` and `usage` are whole rows."""
    clean = Cleaner()
    started_at, ended_at, end_reason, _, source, title, settings, tools, root, cwd = row[3:13]
    own = _bill(row, clean)
    parts = [_usage_bill(part, clean) for part in usage]
    parent = row[PARENT] if row[PARENT] in family.rows and row[PARENT] != id else None
    source = read_name(source) or UNKNOWN
    started = clean.time(started_at, "started_at")
    # `ended_at` is no sign of activity: a sweep may have set it months later.
    times = (read_time(newest_message), started, *(part.last_seen for part in parts))
    return Session(
        id=id,
        source=source,
        model=own.model,
        title=masked(read_name(title)) or None,
        folder=read_name(root) or read_name(cwd) or None,
        job=family.job(id) or unknown_job(source),
        parent=parent,
        lineage=_lineage(row, settings, family.rows[parent]) if parent else "",
        started_at=started,
        last_active=max(filter(None, times), default=None),
        is_open=ended_at is None and row[0] is not None,
        maybe_killed=end_reason in (None, "startup_orphan_reap"),
        compressed=end_reason == "compression",
        tool_calls=clean.count(tools, "tool_call_count"),
        main=_by_model(own, [part for part in parts if part.task == MAIN_TASK]),
        side=[part for part in parts if part.task != MAIN_TASK],
        warnings=clean.dropped,
    )


def _bill(row: Raw, clean: Cleaner) -> Bill:
    *counters, model, provider, mode, estimate, actual, status = row[_BILL]
    counts = clean.counts(counters, _COUNTER_COLUMNS)
    bill = Bill(read_name(model) or UNKNOWN, read_name(provider)).with_counts(counts)
    bill.reasoning = min(bill.reasoning, bill.output)
    status = read_name(status).lower()
    invoice = clean.cost(actual, "actual_cost_usd")
    bill.cost, bill.invoiced = invoice or clean.cost(estimate, "estimated_cost_usd"), bool(invoice)
    if bill.cost:
        bill.partly_priced = status == "unknown"
    else:
        bill.included = (
            status == "included"
            or mode == "subscription_included"
            or bill.provider == "openai-codex"
        )
        # A zero is a placeholder unless Hermes says that it priced the call.
        if bill.included or status not in ("estimated", "actual"):
            bill.cost = None
    return bill


def _usage_bill(row: Raw, clean: Cleaner) -> Bill:
    bill, task = _bill(row, clean), read_name(row[2])
    bill.task = (
        MAIN_TASK if task in MAIN_LOOP_TASKS else "main (side)" if task == MAIN_TASK else task
    )
    bill.first_seen = clean.time(row[3], "first_seen")
    bill.last_seen = clean.time(row[4], "last_seen")
    return bill


def _by_model(own: Bill, parts: list[Bill]) -> list[Bill]:
    """Split the session's counters by the usage rows. The counters are the authority on the sum."""
    if not parts:
        return [own]
    agrees = len(parts) == 1 and counters_of(parts[0]) == counters_of(own)
    rest = Bill(own.model) if agrees else _unshared(own, parts)
    if len(parts) == 1 and not rest.tokens:
        model = own.model if parts[0].model == UNKNOWN else parts[0].model
        return [replace(own if own.cost or not parts[0].cost else parts[0], model=model)]
    unclaimed = (own.cost or 0) - sum(part.cost or 0 for part in parts)
    rest.cost = unclaimed if unclaimed > 1e-9 else None
    bills = [rest] * bool(rest.tokens) + sorted(parts, key=lambda part: part.first_seen or 0)
    for bill in bills:
        bill.reasoning = min(bill.reasoning, bill.output)
    return bills


def _unshared(own: Bill, parts: list[Bill]) -> Bill:
    """What the parts leave of the counters. Parts that pass them are cut down."""
    rest = replace(own, cost=None)
    for counter in COUNTERS:
        whole, shares = getattr(own, counter), [getattr(part, counter) for part in parts]
        setattr(rest, counter, max(0, whole - sum(shares)))
        if sum(shares) > whole:
            for part, share in zip(parts, apportion(whole, shares), strict=True):
                setattr(part, counter, share)
    return rest


def _lineage(row: Raw, settings: Any, parent: Raw) -> Lineage:
    try:
        markers = json.loads(settings)
    except (TypeError, ValueError, RecursionError):
        markers = None
    if isinstance(markers, dict):
        for key, lineage in _MARKERS.items():
            if markers.get(key) == parent[ID]:  # a continuation inherits its parent's markers
                return lineage
    return _ENDINGS.get(parent[END_REASON], "delegate") if _follows(row, parent) else "delegate"


def _follows(row: Raw, parent: Raw) -> bool:
    """A delegate starts while its parent is still running."""
    return (read_time(row[STARTED_AT]) or 0) >= (read_time(parent[ENDED_AT]) or 0) - 1
