"""`sessions`, `tools`, `skills` and `cron`: one table each."""

import sys

import click

from ...data.clock import HOUR
from ...data.display import count, job_state, money, percent, plain, shortened
from ...data.hermes.access import is_missing
from ...data.hermes.connection import StoreError
from ...data.hermes.lifecycle import OpenSession, read_open_sessions
from ...data.ledger.views import JobRow, SessionRow, SessionSort, UseRow
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_SHOWN, _TITLE_CHARS = 20, 72
_SORTS = ("cost", "tokens", "uncached", "calls", "tool-calls")


@click.command(cls=Command, example="sessions --sort uncached --limit 5")
@click.option(
    "--sort",
    type=click.Choice(_SORTS),
    default="cost",
    metavar="KEY",
    help=f"One of {', '.join(_SORTS)}. [default: cost]",
)
@click.option(
    "--limit",
    type=click.IntRange(0, 10**9),
    metavar="N",
    help=f"How many to list. [default: {_SHOWN}; all for --json and --csv]",
)
@click.option("--stale", is_flag=True, help="Only long-idle open sessions, held ones too.")
@pass_run
def sessions(run: Run, sort: SessionSort, limit: int | None, stale: bool) -> None:
    """The dearest sessions, alone and with all their children."""
    if limit is None and not (run.json or run.csv or stale):
        limit = _SHOWN
    if stale:
        run.since = run.since or "all"  # a stale session is old
    found = run.ledger.sessions(run.scope, sort, None if stale else limit)
    unread = run.ledger.unread(run.profile)
    idle = _long_idle(run, unread) if stale else {}
    found = [row for row in found if not stale or row.ref in idle][:limit]

    def standing(row: SessionRow) -> dict[str, str]:
        return {"state": idle[row.ref].status, "why": idle[row.ref].why} if stale else {}

    def title(row: SessionRow) -> str:
        return shortened(row.title or "", sys.maxsize if run.csv else _TITLE_CHARS)

    def with_children(row: SessionRow) -> str:
        tree = money(row.tree_usd, row.usd_estimated) if row.tree_usd else count(row.tree_tokens)
        return tree if row.tree_tokens != row.tokens else ""

    standings: list[TextColumn[SessionRow]] = [
        TextColumn("state", lambda row: standing(row)["state"]),
        TextColumn("why", lambda row: standing(row)["why"]),
    ]
    columns = [
        rows.text("id", "id"),
        TextColumn("title", title),
        rows.text("source", "source"),
        *standings * stale,
        *[rows.text("profile", "profile"), rows.text("model", "model")] * run.csv,
        rows.number("calls", "calls", spare=stale and sort != "calls"),
        rows.number("tools", "tool_calls", spare=sort != "tool-calls"),
        rows.tokens("uncached", "uncached", spare=sort != "uncached"),
        rows.tokens("tokens"),
        rows.COST,
        TextColumn("with children", with_children, lambda row: row.tree_usd),
        *rows.basis(run),
    ]
    if unread:
        none = "None was found in what could be read."
    else:
        none = "No stale sessions." if stale else _none("sessions", run)
    table = TextTable("", columns, found, none)
    listed = [rows.row_json(row, "uncached") | standing(row) for row in found]
    attention: list[Block] = [table] if found else []
    attention += [f"Not checked: {cause}" for cause in unread]
    emit(run, {"sessions": listed, "unread": unread}, [table], attention if stale else ())


def _long_idle(run: Run, unread: list[str]) -> dict[tuple[str, str], OpenSession]:
    """Adds to `unread`: a store that the ledger has read may be locked by now."""
    hours, opened = run.settings.stale_hours, list[OpenSession]()
    for profile in run.profiles:
        try:
            if not is_missing(profile.store):
                opened += read_open_sessions(profile, hours, run.warnings)
        except StoreError as error:
            if plain(str(error)) not in unread:
                unread.append(str(error))
                run.warnings.append(str(error))
    return {(s.profile, s.id): s for s in opened if (s.idle or 0) > hours * HOUR}


@click.command(cls=Command, example="tools --since today")
@pass_run
def tools(run: Run) -> None:
    """Each tool's output, and what carrying it through later calls cost."""
    _emit_uses(run, "tools", "uses", run.ledger.tools(run.scope))


@click.command(cls=Command, example="skills --csv")
@pass_run
def skills(run: Run) -> None:
    """Each skill's loads, by tool, slash command or cron, and what carrying it cost."""
    _emit_uses(run, "skills", "loads", run.ledger.skills(run.scope))


def _emit_uses(run: Run, key: str, uses: str, found: list[UseRow]) -> None:
    columns = [
        rows.text("name", "name"),
        rows.number(uses, "calls"),
        rows.number("chars", "chars"),
        rows.number("median", "median_chars", spare=True),
        rows.number("largest", "largest_chars"),
        rows.tokens("own tokens", "own_tokens", spare=True),
        rows.tokens("carried"),
        rows.COST,
        *rows.basis(run),
    ]
    table = TextTable("", columns, found, _none(f"{uses} of {key}", run))
    emit(run, {key: [rows.row_json(row) for row in found]}, [table])


@click.command(cls=Command, example="cron --since 7d")
@pass_run
def cron(run: Run) -> None:
    """Each cron job's cost per run and in all, and cron's share of the whole."""
    jobs, whole = run.ledger.jobs(run.scope, run.warnings), run.ledger.totals(run.scope)
    tokens, usd = sum(job.tokens for job in jobs), sum(job.usd or 0 for job in jobs)

    def state(job: JobRow) -> str:
        return job_state(job.enabled, job.last_status, job.removed)

    def blocks() -> list[Block]:
        columns = [
            rows.text("id", "id"),
            rows.text("name", "name"),
            TextColumn("kind", lambda job: "agent" if job.agent else "script"),
            TextColumn("state", state),
            rows.number("runs", "runs"),
            rows.tokens("tokens a run", "tokens_per_run", spare=True),
            TextColumn(
                "a run", lambda j: money(j.usd_per_run, j.usd_estimated), lambda j: j.usd_per_run
            ),
            rows.tokens("tokens"),
            rows.COST,
            *rows.basis(run),
        ]
        of_money = f" and {percent(usd, whole.usd)} of the money" if whole.usd else ""
        share = f"Cron took {percent(tokens, whole.tokens)} of the tokens{of_money}."
        return [
            TextTable("", columns, jobs, "No cron jobs."),
            *[share] * bool(jobs and whole.tokens),
        ]

    payload = {
        "jobs": [rows.row_json(job, "usd_per_run", "tokens_per_run") for job in jobs],
        "share": {
            "tokens": tokens / whole.tokens if whole.tokens else None,
            "usd": usd / whole.usd if whole.usd else None,
        },
    }
    failing = [f"The job {job.name} ({job.id}) fails." for job in jobs if state(job) == "failing"]
    emit(run, payload, blocks(), attention=failing)


def _none(what: str, run: Run) -> str:
    return f"No {what} in this window ({run.window.label}). `--since all` widens it."
