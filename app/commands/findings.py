"""`findings`: what to change, and what it would save."""

from collections.abc import Iterator
from dataclasses import replace

import click

from ...data.results import LensError
from ...data.results.findings import (
    Findings,
    avoidable_share,
    further_options,
    held_back,
    saving_in_words,
)
from .. import rows
from ..acted import acted_blocks, acted_json
from ..blocks import Block
from ..findings import (
    described,
    detectors_option,
    evidence_table,
    findings_json,
    findings_table,
    held_table,
)
from ..options import Command, pass_run
from ..output import OVER_LIMIT, emit
from ..run import Run


def _percent(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    try:
        number = None if text is None else float(text.strip().removesuffix("%"))
    except ValueError:
        number = -1
    if number is not None and not 0 <= number <= 100:
        raise click.BadParameter(f"{text!r} is not a percentage from 0 to 100.")
    return number


@click.command(cls=Command, example="findings --since 7d --fail-on 30")
@click.argument("finding", required=False)
@detectors_option
@click.option(
    "--fail-on",
    metavar="PERCENT",
    callback=_percent,
    help="Exit with status 3 if more than this share of the bill is avoidable. With --quiet, print"
    " only in that case, and exit with 0.",
)
@click.option(
    "--all",
    "everything",
    is_flag=True,
    help="Also list the hidden findings, and why each is hidden.",
)
@pass_run
def findings(
    run: Run,
    finding: str | None,
    detectors: list[str] | None,
    fail_on: float | None,
    everything: bool = False,
) -> None:
    """List what to change, ranked by what each change would save.

    Name a FINDING by its id, or the start of it, to see the evidence for it.
    """
    lens = run.read(for_findings=True)
    found = lens.detect(run.scope, detectors)
    board = lens.board(run.scope, found)
    run.warnings += board.open.warnings
    found = (
        replace(found, findings=(lens.pick(found, finding),), uncounted=())
        if finding
        else board.open
    )
    unread = lens.unread()
    is_over = fail_on is not None and found.share * 100 > fail_on
    alarming = bool(found.listed) if fail_on is None else is_over
    payload = {"window": run.window.label, **findings_json(found, everything)}
    payload["bill"] = found.bill._asdict()
    payload["unread"] = unread

    def blocks() -> Iterator[Block]:
        if unread:
            yield "A profile's state.db could not be read, so these findings leave it out."
        yield from _one(run, found) if finding else _all(run, found, fail_on, is_over)
        if not (finding or run.quiet):
            yield from _held(found, everything)
        if not (run.quiet or run.csv):
            yield from acted_blocks(board, only=found.findings[0].id if finding else None)

    emit(run, payload | acted_json(board), blocks(), attention=blocks() if alarming else ())
    if is_over and not run.quiet:
        raise click.exceptions.Exit(OVER_LIMIT)
    if fail_on is not None and unread and not is_over:
        raise LensError(" ".join([f"The limit of {fail_on:g}% cannot be checked.", *unread]))


def _one(run: Run, found: Findings) -> Iterator[Block]:
    yield described(run, found.findings[0])
    yield evidence_table(found.findings[0])


def _all(run: Run, found: Findings, fail_on: float | None, is_over: bool) -> Iterator[Block]:
    headline, measure = run.lens.headline(run.scope), found.measure
    opening = rows.opening(run, headline)
    if not found.bill.tokens:
        yield f"{run.covers}: nothing was spent.{rows.wider(run)}"
    elif not (found.listed or is_over):
        yield (f"{opening}\nNothing worth changing was found.")
    else:
        over = f" That is over the limit of {fail_on or 0:g}%." if is_over else ""
        yield (
            f"{opening}\nOf {'both together' if headline.more else 'that'},"
            f" {avoidable_share(found)} is avoidable:"
            f" {saving_in_words(found.avoidable, measure)}.{over}"
        )
    if found.listed or run.csv:
        several = len({finding.profile for finding in found.findings}) > 1
        yield findings_table("", found, monthly=True, profiles=several or run.csv)
    if found.listed and not run.quiet:
        for finding in found.listed[: run.settings.max_suggestions_shown]:
            yield described(run, finding)
        if further_options(found.listed):
            yield '"or:" marks another way to fix the job on the line above.'
        yield (
            f"{rows.ranked_by(measure, shares=True)} ~ marks an estimate.\n"
            "Each saving is for that change alone. They overlap, and do not add up.\n"
            "`hermes-lens plan` combines the best ones. `hermes-lens findings ID` shows the"
            " evidence for one."
        )


def _held(found: Findings, everything: bool) -> Iterator[Block]:
    if everything:
        yield held_table(found)
    elif counted := held_back(found):
        yield f"{counted} `hermes-lens findings --all` lists them."
    if found.waiting:
        yield found.waiting
