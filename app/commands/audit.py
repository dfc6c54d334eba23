"""`audit`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import click

from ...data.display import count, money, percent, shortened, size
from ...data.results import LensError
from ...data.results.audit import Audit, AuditItem, Bills, Carried, DiskUse, Heap, carried, heaps
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run
from .clean import hours_option, start_audit

_LISTS = ("sessions", "memory", "cron", "disk", "script")
_CALM = ("held", "no_closing")  # kinds that need no attention
_PARTLY = "Nothing was found in what could be read."
_LARGEST = 6  # parts of a home


@click.command(cls=Command, example="audit --hours 72")
@hours_option
@pass_run
def audit(run: Run, hours: float | None) -> None:
    """Check sessions, memory, cron jobs, disk use and the export script for problems.

    It changes nothing. `hermes-lens clean` fixes what it finds.
    """
    found = start_audit(run, hours)
    earlier = len(run.warnings)
    run.warnings += run.lens.stores_out_of_reach()
    payload: dict[str, Any] = {area: list(map(_as_json, getattr(found, area))) for area in _LISTS}
    unread = list(dict.fromkeys(run.lens.closed_folders() + run.warnings[earlier:]))
    payload["unread"] = unread
    if run.terse:
        emit(run, payload, [], _needing_attention(run, found, unread))
        return
    files = [file for files in found.files.values() for file in files]
    bills = _bills(run) if files else {}
    entries = [entry for file in files for entry in carried(file, bills)]
    payload["entries"] = [
        {"profile": e.file.profile.name, "target": e.file.target, "text": e.text}
        | {"share": round(e.share, 4), "tokens": e.tokens, "usd": e.usd, "basis": "estimated"}
        for e in entries
    ]
    payload["usage"] = [
        {"profile": profile, "within": within, "name": part.name, "bytes": part.size}
        | {"basis": "estimated" if part.estimated else "measured", "advice": part.advice}
        for profile, within, part in found.usage
    ]

    def blocks() -> Iterator[Block]:
        yield from _faults(run, found, unread)
        yield _entries(entries, _PARTLY if unread else "Memory is empty.")
        yield _usage(
            "What fills the home", _largest([u for u in found.usage if u.within == "home"])
        )
        yield _usage("What fills state.db", [u for u in found.usage if u.within != "home"])
        yield (
            "`hermes-lens clean` fixes what needs no decision from you. For the rest, open the"
            " explorer's Cleanup screen."
        )

    emit(run, payload, blocks())


def _needing_attention(run: Run, found: Audit, unread: list[str]) -> Iterator[Block]:
    for table in _faults(run, found, unread):
        if items := [item for item in table.rows if item.kind not in _CALM]:
            yield replace(table, rows=items)
    for cause in unread:
        yield f"Not checked: {cause}"


def _bills(run: Run) -> Bills:
    """The rest of the audit does not depend on a readable store."""
    try:
        return run.read().memory_bills()
    except LensError as error:
        run.warnings.append(str(error))
        return {}


def _as_json(item: AuditItem) -> dict[str, Any]:
    keys = ("kind", "profile", "target", "why", "entries", "proposal", "size", "verdict")
    return {key: getattr(item, key) for key in keys if hasattr(item, key)}


def _faults(run: Run, found: Audit, unread: list[str]) -> Iterator[TextTable[Any]]:
    def table(title: str, items: Sequence[AuditItem], all_clear: str) -> TextTable[Any]:
        return TextTable(title, columns, items, _PARTLY if unread else all_clear)

    columns: list[TextColumn[AuditItem]] = [
        TextColumn("profile", lambda item: item.profile),
        TextColumn("kind", lambda item: rows.word(run, item.kind).replace("_", " ")),
        TextColumn("target", lambda item: item.target),
        TextColumn("why", lambda item: item.why),
    ]
    yield table("Sessions and chats", found.sessions, "Nothing is stale.")
    yield table("Memory", found.memory, "No problem found.")
    yield table("Cron", found.cron, "No problem found.")
    yield table("Disk", list(map(_with_size, heaps(found.disk))), "No leftover files.")
    yield table("Export script", found.script, "This home has none.")


def _with_size(heap: Heap) -> Heap:
    held = "" if heap.verdict == "cruft" else ", skipped"
    return replace(heap, why=f"{heap.why} ({size(heap.size)}{held})")


def _entries(entries: list[Carried], empty: str) -> TextTable[Any]:
    columns: list[TextColumn[Carried]] = [
        TextColumn("profile", lambda e: e.file.profile.name),
        TextColumn("file", lambda e: e.file.name),
        TextColumn("of limit", lambda e: percent(e.share, 1), lambda e: e.share),
        TextColumn("tokens/month", lambda e: count(e.tokens, True), lambda e: e.tokens),
        TextColumn("cost/month", lambda e: money(e.usd, True), lambda e: e.usd),
        TextColumn("entry", lambda e: shortened(e.text, 100)),
    ]
    return TextTable("What memory costs", columns, entries, empty)


def _largest(usage: list[DiskUse]) -> list[DiskUse]:
    """Each profile's largest parts, and the rest as one."""
    shown = []
    for profile in dict.fromkeys(u.profile for u in usage):
        own = [u for u in usage if u.profile == profile]
        shown += own[:_LARGEST]
        if rest := own[_LARGEST:]:
            part = replace(rest[0].part, name="the rest", size=sum(u.part.size for u in rest))
            shown.append(rest[0]._replace(part=part))
    return shown


def _usage(title: str, usage: list[DiskUse]) -> TextTable[Any]:
    columns: list[TextColumn[DiskUse]] = [
        TextColumn("profile", lambda u: u.profile),
        TextColumn("part", lambda u: u.part.name),
        TextColumn("size", lambda u: u.shown_size, lambda u: u.part.size),
        TextColumn("advice", lambda u: u.part.advice),
    ]
    return TextTable(title, columns, usage)
