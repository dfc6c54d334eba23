"""`analyze`: one session's bill, its top wastes, and a prompt to paste."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from ...data.display import count, one_line, plural
from ...data.errors import LensError
from ...data.findings.analysis import Analysis, analyze_latest, analyze_stored
from ...data.findings.lookup import latest_session, named_session
from ...data.hermes.saved import saved_files
from ...data.ledger.measure import cost
from ...data.settings import load_settings
from .. import rows
from ..blocks import Block, TextTable, Verbatim
from ..findings import avoidable_share, detectors_option, findings_json, findings_table, surveyed
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="analyze --detectors dup,bloat")
@click.argument("target", required=False, metavar="[SESSION|FILE|DIR]")
@detectors_option
@pass_run
def analyze(run: Run, target: str | None, detectors: list[str] | None) -> None:
    """One session's cost, its top wastes, and a prompt to paste.

    Takes a session's id or the start of it, a request dump, a snapshot, an export, or a folder
    of those. By default it takes the latest session.
    """
    analysis = _of_path(run, target, detectors) or _of_home(run, target, detectors)
    run.warnings += analysis.found.warnings
    payload = {
        "session": analysis.ref.id,
        "profile": None if analysis.file else analysis.ref.profile,
        "title": analysis.title,
        "model": analysis.model,
        "file": analysis.file and str(analysis.file),
        "totals": rows.row_json(analysis.totals),
        "unrecorded": rows.row_json(analysis.unrecorded) | {"name": "unrecorded"},
        "categories": [rows.row_json(row) for row in analysis.categories],
        **findings_json(analysis.found),
        "prompt": analysis.prompt,
    }
    blocks = list(_blocks(analysis))
    emit(run, payload, blocks, attention=blocks if analysis.found.findings else ())


def _of_path(run: Run, target: str | None, detectors: list[str] | None) -> Analysis | None:
    path = Path(os.path.expanduser(target or ""))  # noqa: PTH111 (it never raises)
    if not target or not os.path.exists(path):  # noqa: PTH110
        if target and (len(path.parts) > 1 or path.suffix in (".json", ".jsonl", ".db")):
            raise LensError(f"There is no file or folder {target}.")
        return None
    if path.suffix == ".db" or os.path.exists(path / "state.db"):  # noqa: PTH110
        run.home_path = str(path)
        return _of_home(run, None, detectors)
    paths = (saved_files(path / "sessions") or saved_files(path)) if path.is_dir() else [path]
    if not paths:
        raise LensError(f"{path} holds no request dump, snapshot or export (*.json, *.jsonl).")
    return analyze_latest(paths, load_settings(None, run.warnings), detectors, run.warnings)


def _of_home(run: Run, name: str | None, detectors: list[str] | None) -> Analysis:
    profiles = run.profiles
    try:
        ledger = run.ledger
    except LensError as error:
        why = str(error)
    else:
        ref = (
            named_session(ledger, name, run.profile)
            if name
            else latest_session(ledger, run.profile)
        )
        if ref:
            return analyze_stored(surveyed(run), ref, detectors)
        why = f"No stored session starts with {name!r}." if name else "state.db holds no session."
    folders = [profile.path / "sessions" for profile in profiles]
    if not (paths := saved_files(*folders, session=name or "")):
        raise LensError(f"{why} There is no dump or snapshot in sessions/ to fall back on.")
    run.warnings.append(f"{why} A file in sessions/ is used instead, which may be incomplete.")
    return analyze_latest(paths, run.settings, detectors, run.warnings)


def _blocks(analysis: Analysis) -> Iterator[Block]:
    totals, found, unrecorded = analysis.totals, analysis.found, analysis.unrecorded
    about = [one_line(analysis.title or ""), analysis.model, plural(totals.calls, "call")]
    lines = [
        f"Session {analysis.ref.id}: {count(totals.tokens, totals.estimated)} tokens,"
        f" {cost(totals)}, {avoidable_share(found)} avoidable.",
        " · ".join(filter(None, about)),
    ]
    if analysis.file:
        lines.append(f"Read from the {analysis.kind} {analysis.file}.")
    if unrecorded.tokens:
        lines.append(rows.unrecorded_line(unrecorded, totals))
    yield "\n".join(lines)
    columns = [rows.text("category", "name"), rows.tokens("tokens"), rows.share(totals), rows.COST]
    yield TextTable("Where it went", columns, analysis.categories, "Nothing was billed.")
    yield findings_table("Top wastes", found, monthly=False, profiles=False)
    if analysis.prompt:
        yield Verbatim(f"Send to your agent:\n{analysis.prompt}")
