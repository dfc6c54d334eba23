"""`whatif`: the bill replayed under other settings."""

from collections.abc import Iterator

import click

from ...data.results.whatif import BadSetting, WhatIfs, spell
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="whatif tool_output.max_bytes=20000 memory.nudge_interval=30")
@click.argument("changes", nargs=-1, metavar="KEY=VALUE...")
@pass_run
def whatif(run: Run, changes: tuple[str, ...]) -> None:
    """Show what your history would have cost with other settings. Nothing is changed.

    Each KEY is spelled as in config.yaml, and a cron job's as cron.JOB_ID.FIELD. Without arguments,
    it lists the keys that you can try.
    """
    what_ifs = run.read().what_ifs(run.scope)
    try:
        answer = what_ifs.ask(changes)
    except BadSetting as error:
        raise click.UsageError(str(error)) from error
    run.warnings += what_ifs.unresolved(changes)

    def blocks() -> Iterator[Block]:
        columns = [
            rows.text("", "name"),
            rows.number("calls", "calls"),
            rows.tokens("uncached", "uncached"),
            rows.tokens("cached", "cache_read"),
            rows.tokens("tokens"),
            *rows.costs(answer.measure),
            *rows.basis(run),
        ]
        yield from answer.ignored
        headline = run.lens.headline(run.scope)
        both = ("\nBoth rows include what Hermes did not record.") if headline.more else ""
        yield f"{rows.opening(run, headline)}\n{answer.verdict} ({run.window.label}).{both}"
        yield TextTable("", columns, [answer.before, answer.after])
        if notes := answer.assumptions[len(answer.ignored) :]:
            yield "\n- ".join(["Assumptions", *notes])

    saving = {"tokens": answer.tokens, "usd": answer.usd}
    if answer.included_usd is not None:
        saving["included_usd"] = answer.included_usd
    payload: dict[str, object] = {
        "changes": changes,
        "before": rows.row_json(answer.before),
        "after": rows.row_json(answer.after),
        "saving": saving,
        "measure": answer.measure.name,
        "ignored": answer.ignored,
        "assumptions": answer.assumptions,
    }
    if changes:
        payload |= run.caution(run.lens.misfit(run.scope))
    emit(run, payload, blocks() if changes else _keys(what_ifs), attention=answer.ignored)


def _keys(what_ifs: WhatIfs) -> Iterator[Block]:
    columns: list[TextColumn[tuple[str, object]]] = [
        TextColumn("key", lambda entry: entry[0]),
        TextColumn("now", lambda entry: spell(entry[1])),
    ]
    yield TextTable("Name one or more as KEY=VALUE", columns, list(what_ifs.current().items()))
