"""`compare`: why one window cost more or less than another."""

import math
from collections.abc import Iterator
from typing import Any

import click

from ...data.display import iso_time
from ...data.results import LensError
from ...data.results.bill import Measure, Window, now
from ...data.results.explaining import Comparison, Driver, earlier_window
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="compare --since 7d")
@click.option(
    "--against",
    metavar="WHEN",
    help="Compare with an equally long window that starts then. [default: the window before]",
)
@pass_run
def compare(run: Run, against: str | None) -> None:
    """Explain why the bill rose or fell.

    It compares the window with the equally long one before it, and lists causes that add up to the
    difference.
    """
    window = run.window
    try:
        earlier = earlier_window(window, Window.parse(against).since if against else None)
    except LensError as error:
        raise click.UsageError(str(error)) from error
    found = run.read().compare(run.scope, earlier)
    payload = {
        "window": window.label,
        "measure": found.measure.name,
        "before": rows.row_json(found.before) | _span(earlier),
        "after": rows.row_json(found.after) | _span(window),
        "drivers": list(map(_as_json, found.drivers)),
        "notes": found.notes,
    }
    emit(run, payload, _blocks(run, found))


def _span(window: Window) -> dict[str, str]:
    until = now() if math.isinf(window.until) else window.until
    return {"since": iso_time(window.since), "until": iso_time(until)}


def _as_json(driver: Driver) -> dict[str, Any]:
    _, spender, task, models = driver.cause
    keys = ("kind", "name", "why", "tokens", "usd", "included_usd")
    tied = {
        "job": spender.job,
        "source": spender.source,
        "task": task,
        "model": "".join(models[-1:]),
    }
    return (
        {key: getattr(driver, key) for key in keys}
        | {key: value or None for key, value in tied.items()}
        | {"basis": "estimated"}
    )


def _blocks(run: Run, found: Comparison) -> Iterator[Block]:
    measure = found.measure
    if not (found.before.tokens or found.after.tokens):
        yield f"{run.covers}: no calls, and none in the earlier window ({found.against.label})."
        return
    after, before = (
        measure.with_unit(measure.show(side)) if side.tokens else "nothing"
        for side in (found.after, found.before)
    )
    yield (f"{run.covers}: {after}.\n{found.trend} from {before} ({found.against.label}).")

    def change(of: Measure) -> TextColumn[Driver]:
        return TextColumn(of.heading, lambda it: found.signed(it, of), of.amount, of is not measure)

    columns = [
        change(measure),
        change(measure.beside),
        TextColumn[Driver]("kind", lambda driver: driver.kind),
        *([rows.text("name", "name")] if run.csv else []),
        TextColumn[Driver]("because", lambda driver: driver.why),
    ]
    yield TextTable("", columns, found.drivers, "Nothing has changed.")
    yield from found.notes
    yield "The causes add up to the difference. Each one's part of it is an estimate."
