"""`report`: the totals of a window, and every way of splitting them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import click

from ...data.display import count, money, percent, plural
from ...data.ledger.measure import cost
from ...data.ledger.views import Dimension, Row, Totals
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_LISTS: dict[str, tuple[Dimension, str]] = {
    "categories": ("category", "Where it went"),
    "by_source": ("source", "By source"),
    "by_model": ("model", "By model"),
    "by_task": ("task", "By task"),
    "by_project": ("project", "By project"),
    "by_profile": ("profile", "By profile"),
    "by_day": ("day", "By day"),
}


@click.command(cls=Command, example="report --since 7d --markdown")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one page with the overview and a flame graph.",
)
@click.option("--redact", is_flag=True, help="With --html: hide titles, paths and names.")
@pass_run
def report(run: Run, html: Path | None, redact: bool) -> None:
    """Totals by category, day, source, model, task, project and profile."""
    if redact and not html:
        raise click.UsageError("--redact needs --html FILE.")
    ledger, scope = run.ledger, run.scope
    if html:
        from ..html_report import save

        save(html, ledger, scope, redact)
    with ThreadPoolExecutor(2) as pool:  # SQLite works without the GIL
        groups = pool.map(lambda listed: ledger.group(scope, listed[0]), _LISTS.values())
        totals, unrecorded = pool.map(ledger.totals, (scope, replace(scope, unrecorded=True)))
    lists = dict(zip(_LISTS, groups, strict=True))
    unrecorded.name = "unrecorded"
    run.warnings += _cautions(totals)
    payload = {
        "window": run.window.label,
        "totals": rows.row_json(totals),
        "unrecorded": rows.row_json(unrecorded),
        **{key: [rows.row_json(row) for row in listed] for key, listed in lists.items()},
    }
    emit(
        run,
        payload,
        [f"Wrote {html}."] if html else _blocks(run, totals, unrecorded, lists),
    )


def _cautions(totals: Totals) -> Iterator[str]:
    if number := totals.unmetered_sessions:
        yield f"{plural(number, 'unmetered session')}: no usage was reported; totals are a floor."
    if number := totals.absurd_sessions:
        yield f"{plural(number, 'session')} with an impossible stored cost, which is set aside."


def _blocks(
    run: Run, totals: Totals, unrecorded: Row, lists: "dict[str, list[Row]]"
) -> Iterator[Block]:
    if not totals.sessions:
        yield f"{run.covers}: no sessions. `--since all` widens the window."
        return
    lines = [
        f"{run.covers}: {cost(totals)}, {count(totals.tokens, totals.estimated)} tokens,"
        f" {percent(totals.cache_read, totals.prompt)} of prompts cached,"
        f" {plural(totals.calls, 'call')} in {plural(totals.sessions, 'session')}."
    ]
    if unrecorded.tokens:
        lines.append(rows.unrecorded_line(unrecorded, totals))
    if totals.unpriced_tokens:
        lines.append(f"No price is known for {count(totals.unpriced_tokens)} tokens.")
    if totals.included_tokens:
        lines.append(
            f"A subscription covered {count(totals.included_tokens)} tokens;"
            f" their value at list prices is {money(totals.included_usd, True)}."
        )
    yield "\n".join(lines)
    buckets = ("input", "cache_read", "cache_write", "output")
    estimated, spent = totals.usd_estimated, totals.usd_by_bucket
    yield TextTable(
        "Cached and uncached",
        [
            TextColumn("bucket", lambda bucket: bucket.replace("_", " ")),
            TextColumn(
                "tokens",
                lambda b: count(getattr(totals, b), totals.estimated),
                lambda b: getattr(totals, b),
            ),
            TextColumn("cost", lambda bucket: money(spent.get(bucket), estimated), spent.get),
        ],
        buckets,
    )
    columns = [
        rows.text("name", "name"),
        rows.number("calls", "calls"),
        rows.tokens("uncached", "uncached", spare=True),
        rows.tokens("cache read", "cache_read", spare=True),
        rows.tokens("tokens"),
        rows.share(totals),
        rows.COST,
        *rows.basis(run),
    ]
    for key, (by, title) in _LISTS.items():
        # Every call carries every category, so their calls say nothing.
        shown = columns if by != "category" or run.csv else columns[:1] + columns[2:]
        yield TextTable(title, shown, lists[key])
    yield (
        "Tokens are the provider's counts, and shares are of them.\n"
        "Money comes from price lists, not an invoice.\n"
        "~ marks an estimate of ours, and ≥ a cost that leaves out many unpriced tokens."
    )
