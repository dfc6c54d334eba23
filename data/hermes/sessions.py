"""Rows of `sessions` and `session_model_usage` become a `Session` that counts each call once."""

import json
import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from ..masking import masked
from ..model import COUNTERS, counters_of
from ..shares import apportion
from .columns import COUNTER_COLUMNS, MAIN_LOOP_TASKS, Cells
from .outlines import Family, SessionOutline, follows
from .providers import address_of
from .records import MAIN_TASK, UNKNOWN, Bill, Lineage, Session
from .values import Cleaner, read_name, read_time

if TYPE_CHECKING:
    from .tables import Billing, ModelUsage, Sessions

# Their makers count reasoning beside the output, so more of it is no fault of one session.
_REASONS_APART = re.compile("grok|gemini", re.I)
_ENDINGS: dict[object, Lineage] = {"compression": "continuation", "branched": "branch"}
_MARKERS: dict[str, Lineage] = {
    "_branched_from": "branch",
    "_delegate_from": "delegate",
    "_reset_from": "reset",
}


def unknown_job(source: str) -> str | None:
    """A scheduled run whose job nothing names still counts toward cron."""
    return UNKNOWN if source == "cron" else None


def read_session(
    id: str,
    row: "Sessions | Cells",
    usage: "Sequence[ModelUsage | Cells]",
    family: Family,
    newest_message: object,
) -> Session:
    clean = Cleaner()
    own = _bill(row, clean)
    parts = [_usage_bill(part, clean) for part in usage]
    source = read_name(row.source) or UNKNOWN
    started_at = clean.time(row.started_at, "started_at")
    # `ended_at` is no sign of activity: a sweep may have set it months later.
    times = (read_time(newest_message), started_at, *(part.last_seen for part in parts))
    session = Session(
        id=id,
        source=source,
        model=own.model,
        title=masked(read_name(row.title)) or None,
        folder=read_name(row.git_repo_root) or read_name(row.cwd) or None,
        job=family.job(id) or unknown_job(source),
        started_at=started_at,
        last_active=max(filter(None, times), default=None),
        is_open=row.ended_at is None and row.rowid is not None,
        maybe_killed=row.end_reason in (None, "startup_orphan_reap"),
        compressed=row.end_reason == "compression",
        tool_calls=clean.count(row.tool_call_count, "tool_call_count"),
        messages=clean.count(row.message_count, "message_count"),
        main=_by_model(own, [part for part in parts if part.task == MAIN_TASK]),
        side=[part for part in parts if part.task != MAIN_TASK],
        warnings=clean.dropped,
    )
    parent = row.parent_session_id
    if parent and parent != id and parent in family.rows:
        session.parent, session.lineage = parent, _lineage(row, family.rows[parent])
    return session


def _bill(row: "Billing | Cells", clean: Cleaner) -> Bill:
    counts: dict[str, Any] = {
        counter: clean.count(getattr(row, column), column)
        for counter, column in COUNTER_COLUMNS.items()
    }
    bill = Bill(read_name(row.model) or UNKNOWN, read_name(row.billing_provider), **counts)
    if bill.reasoning > bill.output:
        fault = "it has more reasoning than output, of which that is a part; the rest is ignored"
        if fault not in clean.dropped and not _REASONS_APART.search(bill.model):
            clean.dropped.append(fault)
        bill.reasoning = bill.output
    status = read_name(row.cost_status).lower()
    invoice = clean.cost(row.actual_cost_usd, "actual_cost_usd")
    bill.invoiced = bool(invoice)
    bill.cost = invoice or clean.cost(row.estimated_cost_usd, "estimated_cost_usd")
    bill.address = address_of(read_name(row.billing_base_url))
    bill.included = (
        status == "included"
        or row.billing_mode == "subscription_included"
        or bill.provider == "openai-codex"
    )
    if bill.cost:
        bill.partly_priced = status == "unknown"
    # A zero is a placeholder unless Hermes says that it priced the call.
    elif bill.included or status not in ("estimated", "actual"):
        bill.cost = None
    return bill


def _usage_bill(row: "ModelUsage | Cells", clean: Cleaner) -> Bill:
    bill, task = _bill(row, clean), read_name(row.task)
    if task == MAIN_TASK:  # our name for the main loop, which Hermes leaves unnamed
        bill.task = "main (side)"
    elif task not in MAIN_LOOP_TASKS:
        bill.task = task
    bill.first_seen = clean.time(row.first_seen, "first_seen")
    bill.last_seen = clean.time(row.last_seen, "last_seen")
    return bill


def _by_model(own: Bill, parts: list[Bill]) -> list[Bill]:
    """Split the session's counters by the usage rows. The counters are the authority on the sum."""
    if not parts:
        return [own]
    for part in parts:
        if not (part.provider or part.address):
            part.provider, part.address = own.provider, own.address
    agrees = len(parts) == 1 and counters_of(parts[0]) == counters_of(own)
    rest = Bill(own.model) if agrees else _unshared(own, parts)
    if len(parts) == 1 and not rest.tokens:
        (part,) = parts
        model = own.model if part.model == UNKNOWN else part.model
        bill = own if own.cost or not part.cost else part
        return [replace(bill, model=model, provider=part.provider, address=part.address)]
    unclaimed = (own.cost or 0) - sum(part.cost or 0 for part in parts)
    rest.cost = unclaimed if unclaimed > 1e-9 else None
    bills = sorted(parts, key=lambda part: part.first_seen or 0)
    if rest.tokens:
        bills.insert(0, rest)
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


def _lineage(row: "Sessions | Cells", parent: SessionOutline) -> Lineage:
    try:
        markers = json.loads(row.model_settings or "")
    except (TypeError, ValueError, RecursionError):
        markers = None
    if isinstance(markers, dict):
        for key, lineage in _MARKERS.items():
            if markers.get(key) == parent.id:  # a continuation inherits its parent's markers
                return lineage
    if follows(row.started_at, parent):
        return _ENDINGS.get(parent.end_reason, "delegate")
    return "delegate"
