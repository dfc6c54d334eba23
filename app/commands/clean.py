"""`clean`: cure what the audit finds."""

from typing import Any

import click

from ...data.results.audit import Audit, Figure
from ...data.results.changes import AREAS
from ..blocks import TextColumn, TextTable
from ..confirm import asks, carry_out, confirm_options, report
from ..options import Command, pass_run
from ..run import Run

hours_option = click.option(
    "--hours",
    type=float,
    metavar="N",
    help="Call an open session stale after this many idle hours. [default: 48]",
)


def start_audit(run: Run, hours: float | None) -> Audit:
    if hours is not None and not 0 < hours < 1e9:
        raise click.BadParameter("it must be a number above 0.", param_hint="--hours")
    return run.lens.audit(hours)


class Clean(Command):
    """Lets one --only take several targets."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        words: list[str] = []
        for word in args:
            if words[-2:-1] == ["--only"] and not word.startswith("-") and word not in AREAS:
                words.append("--only")
            words.append(word)
        return super().parse_args(ctx, words)


@click.command(cls=Clean, example="clean sessions disk --dry-run")
@click.argument("areas", nargs=-1, type=click.Choice(list(AREAS), case_sensitive=False))
@click.option(
    "--only",
    multiple=True,
    metavar="TARGET...",
    help="Change only these sessions, jobs or paths, as `hermes-lens audit` lists them.",
)
@click.option(
    "--chats", is_flag=True, help="Also close stale messaging chats that nothing could continue."
)
@hours_option
@click.option(
    "--reason",
    default="",
    metavar="TEXT",
    help="The reason to store with the jobs that --only pauses.",
)
@click.option(
    "--resume", is_flag=True, help="Resume the jobs that --only names, instead of pausing them."
)
@confirm_options()
@pass_run
def clean(
    run: Run,
    areas: tuple[str, ...],
    only: tuple[str, ...],
    chats: bool,
    hours: float | None,
    reason: str,
    resume: bool,
) -> None:
    """Close stale sessions, and tidy up memory, jobs and files, after a preview.

    Name one or more areas, or none for all of them. By default it does only what needs no decision
    from you: it closes stale sessions, removes exact duplicates from memory, and moves leftover
    files to a quarantine folder. It pauses a job only if --only names it. `hermes-lens undo`
    reverses all of it.
    """
    if resume and not only:
        raise click.UsageError("--resume needs --only JOB.")
    if reason and not only:
        run.warnings.append("--reason does nothing here: a job is paused only with --only JOB.")
    audit = start_audit(run, hours)
    plan = run.lens.plan_cleanup(
        areas, only, chats=chats, reason=reason, resume=resume, attended=asks(run), audit=audit
    )
    before = audit.figures() if plan.changes and not run.quiet else []
    outcome = carry_out(run, plan)
    lines = []
    if before and outcome.applied:
        lines = list(zip(before, audit.again().figures(), strict=True))
    figures = [
        {"area": a.area, "name": a.name, "before": a.value, "after": b.value} for a, b in lines
    ]
    report(run, plan, outcome, {"report": figures}, [_comparison(lines)])


def _comparison(lines: list[tuple[Figure, Figure]]) -> TextTable[Any]:
    def side(heading: str, index: int) -> TextColumn[tuple[Figure, Figure]]:
        def bare(line: tuple[Figure, Figure]) -> Any:
            return line[index].value

        return TextColumn(heading, lambda line: str(line[index]), bare)

    names: list[TextColumn[Any]] = [
        TextColumn("area", lambda line: line[0].area),
        TextColumn("what", lambda line: line[0].name),
    ]
    return TextTable("Self-audit report", [*names, side("before", 0), side("after", 1)], lines)
