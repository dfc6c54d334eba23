"""`sessions`, `tools`, `skills` and `cron`: one table each."""

import sys
from collections.abc import Iterator, Sequence

import click

from ...data.display import job_state, percent, shortened
from ...data.results.bill import (
    LIST_VALUE,
    MONEY,
    TOKENS,
    JobRow,
    Measure,
    SessionRow,
    SessionSort,
    UseRow,
    summed,
)
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_SHOWN, _SHOWN_TARGETS, _TITLE_CHARS = 20, 40, 72
_SIZES = (
    "Chars, median and largest are in characters. Size is the tokens of that text, counted once.\n"
    "Re-sent is the tokens billed for sending it again with every later call."
)
_PARTLY = "None was found in what could be read."
_RESENT = rows.tokens("carried").headed("re-sent")
_SORTS = ("cost", "tokens", "uncached", "calls", "tool-calls", "value")


@click.command(cls=Command, example="sessions --sort uncached --limit 5")
@click.option(
    "--sort",
    type=click.Choice(_SORTS),
    metavar="KEY",
    help=f"Sort by one of {', '.join(_SORTS)}. `value` is the worth at list prices. [default: cost"
    " if most tokens have one, else value or tokens]",
)
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help=f"How many to list. [default: {_SHOWN}; all for --json and --csv]",
)
@click.option(
    "--stale",
    is_flag=True,
    help="List only open sessions that have long been idle, including those that are kept open.",
)
@pass_run
def sessions(run: Run, sort: SessionSort | None, limit: int | None, stale: bool) -> None:
    """List the most expensive sessions, alone and with the sessions that they started."""
    if stale:
        _emit_stale(run, sort, limit)
        return
    if limit is None and not (run.json or run.csv):
        limit = _SHOWN
    measure = run.read().measure(run.scope)
    found, unread = run.lens.sessions(run.scope, sort or measure.sort, limit), run.lens.unread()
    none = _PARTLY if unread else _none("sessions", run)
    table = TextTable("", _session_columns(run, sort, measure), found, none)
    listed = [rows.row_json(row, "uncached") for row in found]
    blocks: list[Block] = [table, rows.ranked_by(measure)] if found and not sort else [table]
    if len(found) == limit == _SHOWN:
        blocks.append(f"These are the top {_SHOWN}. --limit N lists more.")
    emit(run, {"measure": measure.name, "sessions": listed, "unread": unread}, blocks)


def _emit_stale(run: Run, sort: SessionSort | None, limit: int | None) -> None:
    run.since = run.since or "all"  # a stale session is old
    measure = run.read().measure(run.scope)
    every = run.lens.sessions(run.scope, sort or measure.sort)
    idle, unread = run.lens.long_idle()
    found = [row for row in every if row.ref in idle][:limit]
    standing: list[TextColumn[SessionRow]] = [
        TextColumn("state", lambda row: rows.word(run, idle[row.ref].status)),
        TextColumn("why", lambda row: idle[row.ref].why),
    ]
    none = _PARTLY if unread else "No stale sessions."
    table = TextTable("", _session_columns(run, sort, measure, standing), found, none)
    listed = [
        rows.row_json(row, "uncached") | {column.heading: column.show(row) for column in standing}
        for row in found
    ]
    attention: list[Block] = [table] if found else []
    attention += [f"Not checked: {cause}" for cause in unread]
    blocks: list[Block] = [table]
    if any(idle[row.ref].status == "stale" for row in found):
        blocks.append("`hermes-lens clean sessions` closes the stale ones, after a preview.")
    emit(run, {"measure": measure.name, "sessions": listed, "unread": unread}, blocks, attention)


def _session_columns(
    run: Run,
    sort: SessionSort | None,
    measure: Measure,
    standing: Sequence[TextColumn[SessionRow]] = (),
) -> list[TextColumn[SessionRow]]:
    def title(row: SessionRow) -> str:
        return shortened(row.title or "", sys.maxsize if run.csv else _TITLE_CHARS)

    def with_children(row: SessionRow) -> str:
        if row.tree_tokens == row.tokens:
            return ""
        own = measure if measure.of(row.tree) else TOKENS
        return own.spell(own.of(row.tree), own.estimated(row))

    for_csv = [rows.text("profile", "profile"), rows.text("model", "model")] if run.csv else []
    return [
        rows.text("id", "id"),
        TextColumn("title", title),
        rows.text("source", "source"),
        *standing,
        *([] if run.csv else rows.whose(run)),
        *for_csv,
        rows.number("calls", "calls", spare=bool(standing) and sort != "calls"),
        rows.number("tools", "tool_calls", spare=sort != "tool-calls"),
        rows.tokens("uncached", "uncached", spare=sort != "uncached"),
        rows.tokens("tokens"),
        *rows.costs(LIST_VALUE if sort == "value" else measure),
        TextColumn("with children", with_children, lambda row: row.tree_usd),
        *rows.basis(run),
    ]


@click.command(cls=Command, example="tools terminal --since today")
@click.argument("name", required=False)
@pass_run
def tools(run: Run, name: str | None = None) -> None:
    """Show how large each tool's output was, and what re-sending it with later calls cost.

    With a tool's NAME, it lists the files, commands or sites that the tool was used on.
    """
    if name is None:
        _emit_uses(run, "tools", "uses", run.read().tools(run.scope))
        return
    found, measure = run.read().targets(name, run.scope), run.lens.measure(run.scope)
    columns = [
        rows.text("target", "name"),
        rows.number("uses", "calls"),
        rows.number("chars", "chars", spare=True),
        _RESENT,
        *rows.costs(measure),
        *rows.basis(run),
    ]
    shown = found.rows if run.csv else found.rows[:_SHOWN_TARGETS]
    blocks: list[Block] = [TextTable(found.tool.name, columns, shown)]
    if rest := found.rows[len(shown) :]:
        blocks.append(f"{len(rest):,} more come to {measure.show(summed(rest))}; --csv lists them.")
    payload = {
        "measure": measure.name,
        "tool": rows.row_json(found.tool),
        "targets": list(map(rows.row_json, found.rows)),
    }
    emit(run, payload | run.caution(run.lens.misfit(run.scope)), blocks)


@click.command(cls=Command, example="skills --csv")
@pass_run
def skills(run: Run) -> None:
    """Show how often each skill was loaded, and what re-sending it with later calls cost."""
    _emit_uses(run, "skills", "loads", run.read().skills(run.scope))


def _emit_uses(run: Run, key: str, uses: str, found: list[UseRow]) -> None:
    measure = run.lens.measure(run.scope)
    columns = [
        rows.text("name", "name"),
        rows.number(uses, "calls"),
        rows.number("chars", "chars"),
        rows.number("median", "median_chars", spare=True),
        rows.number("largest", "largest_chars"),
        rows.tokens("own tokens", "own_tokens", spare=True).headed("size"),
        _RESENT,
        *rows.costs(measure),
        *rows.basis(run),
    ]
    table = TextTable("", columns, found, _none(f"{uses} of {key}", run))
    blocks: list[Block] = [table, f"{_SIZES}\n{rows.ranked_by(measure)}"] if found else [table]
    payload = {"measure": measure.name, key: [rows.row_json(row) for row in found]}
    emit(run, payload | run.caution(run.lens.misfit(run.scope)), blocks)


@click.command(cls=Command, example="cron --since 7d")
@pass_run
def cron(run: Run) -> None:
    """Show each cron job's cost per run and in total, and cron's share of the bill."""
    jobs, headline = run.read().jobs(run.scope), run.lens.headline(run.scope)
    whole, measure, of_cron = headline.recorded, headline.measure, summed(jobs)

    def share(measure: Measure) -> float | None:
        return measure.of(of_cron) / measure.of(whole) if measure.of(whole) else None

    def state(job: JobRow) -> str:
        return job_state(job.enabled, job.last_status, job.removed)

    def blocks() -> Iterator[Block]:
        columns = [
            rows.text("id", "id"),
            rows.text("name", "name"),
            *rows.whose(run),
            TextColumn("kind", lambda job: "agent" if job.agent else "script"),
            TextColumn("state", state),
            rows.number("runs", "runs"),
            rows.tokens("tokens a run", "tokens_per_run", spare=True).headed("tokens per run"),
            _a_run(measure.worth),
            rows.tokens("tokens"),
            *rows.costs(measure),
            *rows.basis(run),
        ]
        if jobs and whole.tokens:
            yield rows.opening(run, headline)
        yield TextTable("", columns, jobs, "No cron jobs.")
        if jobs and whole.tokens:
            parts = [
                f"{percent(each.of(of_cron), each.of(whole))} of the {each.label}"
                for each in measure.told(whole)
            ]
            took = f"Cron took {' and '.join(parts)} that Hermes recorded."
            yield f"{took}\n{rows.ranked_by(measure)}"

    payload = {
        "jobs": [rows.row_json(job, "usd_per_run", "tokens_per_run") for job in jobs],
        "measure": measure.name,
        "share": {"tokens": share(TOKENS), "usd": share(MONEY), "list_value": share(LIST_VALUE)},
    }
    failing = [
        f"The job {job.name} ({job.id}) is failing. `hermes-lens audit` shows its error."
        for job in jobs
        if state(job) == "failing"
    ]
    emit(run, payload, blocks(), attention=failing)


def _a_run(measure: Measure) -> TextColumn[JobRow]:
    def show(job: JobRow) -> str:
        return measure.spell(measure.per_run(job), measure.estimated(job))

    return TextColumn("a run", show, measure.per_run).headed("per run")


def _none(what: str, run: Run) -> str:
    return f"No {what} in this window ({run.window.label}).{rows.wider(run)}"
