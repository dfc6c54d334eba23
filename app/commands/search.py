"""`search`: the messages that contain a text, and what re-sending them cost."""

import click

from ...data.display import plural
from ...data.results.bill import Measure, ShownRow, summed
from ...data.results.searching import Match
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_SHOWN = 20


@click.command(cls=Command, example='search "build.log" --since 7d')
@click.argument("words", metavar="TEXT", nargs=-1, required=True)
@click.option(
    "--limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help=f"How many to list. [default: {_SHOWN}; all for --json and --csv]",
)
@pass_run
def search(run: Run, words: tuple[str, ...], limit: int | None) -> None:
    """Find the messages that contain TEXT, and show what re-sending them cost.

    It matches the exact text, in upper or lower case.
    """
    if limit is None and not (run.json or run.csv):
        limit = _SHOWN
    found = run.read().search(" ".join(words), run.scope, limit)

    def figure(of: Measure) -> TextColumn[Match]:
        return TextColumn(of.heading, lambda it: of.show(it.row), lambda it: of.amount(it.row))

    columns: list[TextColumn[Match]] = [
        figure(found.measure),
        figure(found.measure.beside),
        TextColumn("sent", lambda it: f"{it.row.sent:,}×", lambda it: it.row.sent, spare=True),
        TextColumn("session", lambda it: it.row.session.id),
        *rows.whose(run, "row.session.profile"),
        TextColumn("from", lambda it: it.row.subject if it.row.role == "tool" else it.row.role),
        rows.text("text", "snippet"),
    ]
    none = f"No message contains that text in this window ({run.window.label}).{rows.wider(run)}"
    blocks: list[Block] = [TextTable("", columns, found.matches, none)]
    if found.matches:
        listed, whole = len(found.matches), ShownRow(summed([it.row for it in found.matches]))
        of = f" of {found.found:,}" if listed < found.found else ""
        blocks.append(
            f"Re-sending {plural(listed, 'message')}{of} with later calls cost {whole.tokens}"
            f" tokens ({whole.cost})."
        )
    matches = [
        rows.row_json(it.row)
        | {"profile": it.row.session.profile, "session": it.row.session.id, "snippet": it.snippet}
        for it in found.matches
    ]
    payload = {"measure": found.measure.name, "matches": matches, "found": found.found}
    emit(run, payload | run.caution(run.lens.misfit(run.scope)), blocks)
