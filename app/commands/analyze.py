"""`analyze`: one session's bill, its top wastes, and a prompt to paste."""

import os
from collections.abc import Iterator
from pathlib import Path

import click

from ...data.display import one_line, plural
from ...data.lens import Lens
from ...data.results import LensError
from ...data.results.advice import Analysis
from ...data.results.bill import POOR_SPLIT, TEXT_IS_GONE, Headline, Scope, ShownRow
from ...data.results.findings import avoidable_share
from .. import rows
from ..blocks import Block, TextTable, Verbatim
from ..findings import detectors_option, findings_json, findings_table
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="analyze --detectors dup,bloat")
@click.argument("target", required=False, metavar="[SESSION|FILE|DIR]")
@detectors_option
@pass_run
def analyze(run: Run, target: str | None, detectors: list[str] | None) -> None:
    """Show one session's cost, its biggest wastes, and a prompt that asks the agent to avoid them.

    Name a SESSION by its id or the start of it, or give a FILE (a request dump, a snapshot or an
    export) or a DIR of such files. By default it takes the latest session.
    """
    analysis = _of_path(run, target, detectors) or _of_home(run, target, detectors)
    run.warnings += analysis.found.warnings
    if not analysis.file and run.lens.totals(Scope(session=analysis.ref)).archived_tokens:
        run.warnings.append(TEXT_IS_GONE)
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
        **run.caution(analysis.misfit),
    }
    blocks = list(_blocks(analysis))
    emit(run, payload, blocks, attention=blocks if analysis.found.listed else ())


def _of_path(run: Run, target: str | None, detectors: list[str] | None) -> Analysis | None:
    path = Path(os.path.expanduser(target or ""))  # noqa: PTH111 (it never raises)
    if not target or not os.path.exists(path):  # noqa: PTH110
        if target and (len(path.parts) > 1 or path.suffix in (".json", ".jsonl", ".db")):
            raise LensError(f"There is no file or folder {target}.")
        return None
    if path.suffix == ".db" or os.path.exists(path / "state.db"):  # noqa: PTH110
        run.home_paths = (str(path),)
        return _of_home(run, None, detectors)
    return Lens.analyze_file(path, detectors, run.warnings)


def _of_home(run: Run, name: str | None, detectors: list[str] | None) -> Analysis:
    with run.showing_progress() as lens:
        return lens.but(live=True).analyze(name, detectors)


def _blocks(analysis: Analysis) -> Iterator[Block]:
    totals, found, unrecorded = analysis.totals, analysis.found, analysis.unrecorded
    about = [one_line(analysis.title or ""), analysis.model, plural(totals.calls, "call")]
    lines = [
        f"Session {analysis.ref.id}: {Headline(totals, unrecorded)}.",
        f"Recorded: {ShownRow(totals).tokens} tokens, {ShownRow(totals).cost}. In"
        f" {found.measure.label}, {avoidable_share(found)} of this session is avoidable.",
        " · ".join(filter(None, about)),
    ]
    if analysis.file:
        lines.append(f"Read from the {analysis.kind} {analysis.file}.")
    if unrecorded.tokens:
        lines.append(rows.unrecorded_line(unrecorded, totals))
    yield "\n".join(lines)
    columns = [rows.text("category", "name"), rows.tokens("tokens"), rows.share(totals)]
    columns += rows.costs(found.measure)
    title = f"Where it went ({POOR_SPLIT})" if analysis.misfit.poor else "Where it went"
    yield TextTable(title, columns, analysis.categories, "Nothing was billed.")
    yield findings_table("Top wastes", found, monthly=False, profiles=False)
    yield rows.ranked_by(found.measure, shares=True)
    if analysis.prompt:
        yield Verbatim(f"Send to your agent:\n{analysis.prompt}")
