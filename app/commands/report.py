"""`report`: the totals of a window, and every way of splitting them."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

import click

from ...data.display import count, money, percent, plural
from ...data.results.bill import POOR_SPLIT, Dimension, Report, ShownRow, Totals, grain_of
from ...data.results.pricing import unpriced_among, unpriced_warning
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_MOST_UNPRICED = 3  # models to warn of; `price` lists them all
_LISTS: dict[str, tuple[Dimension, str]] = {
    "categories": ("category", "Where it went"),
    "by_source": ("source", "By source"),
    "by_model": ("model", "By model"),
    "by_provider": ("provider", "By provider"),
    "by_task": ("task", "By task"),
    "by_project": ("project", "By project"),
    "by_profile": ("profile", "By profile"),
    "by_home": ("home", "By home"),
    "by_day": ("day", "By day"),
}


@click.command(cls=Command, example="report --since 7d --markdown")
@click.option(
    "--html",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the report as one web page, with the plan, the findings and a flame graph.",
)
@click.option("--redact", is_flag=True, help="With --html: hide titles, paths and names.")
@pass_run
def report(run: Run, html: Path | None, redact: bool) -> None:
    """Totals by category, day, source, model, provider, task, project and profile."""
    if redact and not html:
        raise click.UsageError("--redact needs --html FILE.")
    lens = run.read(for_findings=bool(html))
    if html:
        from ..html_report import save
        from ..web.source import options_of

        save(html, lens, run.scope, redact, options_of(run))
    found = lens.report(run.scope)
    run.warnings += _cautions(found.totals)
    if not run.terse:
        run.warnings += map(
            unpriced_warning, unpriced_among(found.groups["model"])[:_MOST_UNPRICED]
        )
    if len(run.home_paths) > 1 and "home" not in found.groups:  # they were all the same one
        found.groups["home"] = lens.group("home", run.scope)
    lists = {key: found.groups[by] for key, (by, _) in _LISTS.items() if by in found.groups}
    payload = {
        "window": run.window.label,
        "measure": found.headline.measure.name,
        "totals": rows.row_json(found.totals),
        "unrecorded": rows.row_json(found.unrecorded),
        **{key: list(map(rows.row_json, its_rows)) for key, its_rows in lists.items()},
        **run.caution(found.misfit),
    }
    if run.home.is_several:
        payload["homes"] = list(map(asdict, lens.homes()))
    emit(run, payload, [f"Wrote {html}."] if html else _blocks(run, found))


def _cautions(totals: Totals) -> Iterator[str]:
    if number := totals.unmetered_sessions:
        sessions = plural(number, "unmetered session")
        yield f"{sessions}: no usage was reported, so the real totals are higher."
    if number := totals.absurd_sessions:
        yield f"{plural(number, 'session')} with an implausible stored cost, which is ignored."


def _blocks(run: Run, found: Report) -> Iterator[Block]:
    totals, measure = found.totals, found.headline.measure
    if not totals.sessions:
        yield f"{run.covers}: no sessions. `--since all` widens the window."
        return
    yield _headline(run, found)
    yield _buckets(totals)
    columns = [
        rows.text("name", "name"),
        rows.number("calls", "calls"),
        rows.tokens("uncached", "uncached", spare=True),
        rows.tokens("cache read", "cache_read", spare=True),
        rows.tokens("tokens"),
        rows.share(totals),
        *rows.costs(measure),
        *rows.basis(run),
    ]
    for by, title in _LISTS.values():
        if by not in found.groups:
            continue
        if by == "day" and not run.csv and (grain := grain_of(found.groups[by])) != "day":
            yield TextTable(f"By {grain}", columns, run.lens.group(grain, run.scope))
            continue
        # Every call carries every category, so their calls say nothing.
        shown = columns if by != "category" or run.csv else columns[:1] + columns[2:]
        is_poor = by == "category" and found.misfit.poor and not run.csv
        yield TextTable(f"{title} ({POOR_SPLIT})" if is_poor else title, shown, found.groups[by])
    yield (
        f"{rows.ranked_by(measure, shares=True)}\n"
        "Tokens are the provider's counts. Money comes from price lists, not an invoice.\n"
        "~ marks an estimate, and ≥ a cost that leaves out many unpriced tokens."
    )


def _headline(run: Run, found: Report) -> str:
    totals, unrecorded = found.totals, found.unrecorded
    lines = [
        rows.opening(run, found.headline),
        f"Recorded: {ShownRow(totals).cost}, {ShownRow(totals).tokens} tokens,"
        f" {percent(totals.cache_read, totals.prompt)} of prompts cached,"
        f" {plural(totals.calls, 'call')} in {plural(totals.sessions, 'session')}.",
    ]
    if left_out := [home.name for home in run.lens.homes() if home.error]:
        lines.append(f"Left out, since it cannot be read: {', '.join(left_out)}.")
    if unrecorded.tokens:
        lines.append(rows.unrecorded_line(unrecorded, totals))
    if totals.archived_tokens:
        lines.append(
            f"{count(totals.archived_tokens)} of the tokens are of sessions that Hermes has"
            " deleted, and come from the archive that hermes-lens keeps."
        )
    if totals.unpriced_tokens:
        lines.append(f"No price is known for {count(totals.unpriced_tokens)} tokens.")
    if totals.included_tokens:
        lines.append(
            f"A subscription covered {count(totals.included_tokens)} tokens;"
            f" their value at list prices is {money(totals.included_usd, True)}."
        )
    return "\n".join(lines)


def _buckets(totals: Totals) -> TextTable[str]:
    buckets = ("input", "cache_read", "cache_write", "output")
    estimated, spent = totals.usd_estimated, totals.usd_by_bucket
    return TextTable(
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
