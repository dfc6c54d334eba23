"""`budget`: limits for a day or a month, and how the spend stands against them."""

from collections.abc import Iterator
from typing import Any

import click

from ...data.display import count, percent
from ...data.results import LensError
from ...data.results.bill import MONEY, TOKENS, Headline, Scope, ShownRow
from ...data.results.budget import (
    Budget,
    Limit,
    Period,
    UnusualDay,
    read_amount,
    setting_of,
    window_so_far,
)
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Group, pass_run
from ..output import OVER_LIMIT, emit
from ..run import Run

_PERIODS: tuple[Period, ...] = ("daily", "monthly")
_PERIOD = click.Choice(_PERIODS, case_sensitive=False)


@click.group(cls=Group, example="budget set monthly 150", invoke_without_command=True)
@pass_run
def budget(run: Run) -> None:
    """Today's and this month's spend against your limits, the forecast, and unusual days.

    The limits are yours, not a home's: they apply to whichever home you look at.
    One that was set with --profile binds that profile alone.
    Exits 3 when a limit is passed. With --quiet it prints only then, and exits 0.
    Exits 1 when a state.db or a limit cannot be read, so that it cannot tell.
    """
    context = click.get_current_context()
    if context.invoked_subcommand:
        return
    found = _show(run)
    if found.over and not run.quiet:
        context.exit(OVER_LIMIT)
    if found.doubts and not found.over:
        raise LensError(" ".join(["The budget cannot be checked.", *found.doubts]))


@budget.command("set", example="budget set daily 20M")
@click.argument("period", type=_PERIOD, metavar="daily|monthly")
@click.argument("amount", nargs=-1, required=True)
@pass_run
def set_limit(run: Run, period: str, amount: tuple[str, ...]) -> None:
    """Set a limit: 5 or 12.50 is dollars; 20M, 500k or `90000 tokens` is tokens.

    With --profile, it is a limit of that profile alone.
    """
    try:
        measure, limit = read_amount(" ".join(amount))
    except LensError as error:
        raise click.UsageError(str(error)) from error
    _save(run, {setting_of(period, measure): limit})


@budget.command(example="budget clear daily")
@click.argument("period", type=_PERIOD, metavar="[daily|monthly]", required=False)
@pass_run
def clear(run: Run, period: str | None) -> None:
    """Remove the limits of one period, or of both. With --profile, that profile's own."""
    periods = [period] if period else _PERIODS
    _save(run, {setting_of(each, measure): None for each in periods for measure in (MONEY, TOKENS)})


def _save(run: Run, limits: dict[str, Any]) -> None:
    run.lens.save_limits(**limits)
    _show(run)


def _show(run: Run) -> Budget:
    found = run.read().budget()
    today, month = (run.lens.headline(Scope(window_so_far(p), run.profile)) for p in _PERIODS)
    if (
        (unpriced := found.month.unpriced_tokens)
        and any(limit.measure is MONEY for limit in found.limits)
        and not run.quiet
    ):
        run.warnings.append(
            f"{count(unpriced)} tokens of this month have no price, so no limit in dollars"
            " counts them. `hermes-lens price` names their models."
        )
    payload = {
        "over": _verdict(bool(found.over), is_sure=not found.doubts),
        "unread": list(dict.fromkeys(found.unread + found.ignored)),
        "limits": list(map(_as_json, found.limits)),
        "today": rows.row_json(found.today),
        "month": rows.row_json(found.month),
        "measure": month.measure.name,
        "recorded": {
            "today": rows.row_json(today.recorded),
            "month": rows.row_json(month.recorded),
        },
        "forecast": {
            key: getattr(found.forecast, key) for key in ("tokens", "usd", "included_usd")
        },
        "unusual_days": [
            rows.row_json(day.row) | {"times": day.times, "usual_day": day.usual_day}
            for day in found.unusual
        ],
    }
    emit(run, payload, _blocks(found, today, month), attention=_alarms(found))
    return found


def _as_json(limit: Limit) -> dict[str, Any]:
    figures = {key: getattr(limit, key) for key in ("limit", "spent", "forecast", "elapsed")}
    over = _verdict(limit.is_over, limit.is_whole)
    named = {"period": limit.period, "measure": limit.measure.name, "profile": limit.profile}
    return {**named, **figures, "over": over}


def _verdict(is_over: bool, is_sure: bool) -> bool | None:
    return is_over if is_over or is_sure else None


def _alarms(found: Budget) -> Iterator[Block]:
    for limit in found.over:
        yield f"Over budget: {limit.shown} spent against {limit.name} ({limit.used})."


def _forecast(found: Budget, month: Headline) -> str:
    measure = month.measure if month.recorded.tokens else found.measure
    return measure.with_unit(measure.show(found.forecast)) if found.forecast.tokens else "nothing"


def _blocks(found: Budget, today: Headline, month: Headline) -> Iterator[Block]:
    if found.unread:
        yield "A profile's state.db could not be read, so these figures may be too low."
    spans = {"Today": today, "This month": month, "Month's forecast": _forecast(found, month)}
    yield "\n".join(f"{name:18}{words}" for name, words in spans.items())
    if found.forecast.tokens:
        yield "The forecast adds the mean of the last two weeks for each day that is left."
    if month.more:
        yield "The forecast and the limits count the unrecorded spend too, as the provider does."
    limits: list[TextColumn[Limit]] = [
        TextColumn("limit", lambda limit: limit.name),
        TextColumn("spent", lambda limit: limit.shown, lambda limit: limit.spent),
        TextColumn("used", lambda limit: limit.used, lambda limit: limit.spent / limit.limit),
        TextColumn(
            "time gone", lambda limit: percent(limit.elapsed, 1), lambda limit: limit.elapsed
        ),
        TextColumn(
            "forecast", lambda it: it.measure.spell(it.forecast, True), lambda it: it.forecast
        ),
        TextColumn("state", lambda limit: limit.state),
    ]
    none = "None is set. Try `hermes-lens budget set daily 5`, or `… set monthly 200M` in tokens."
    yield TextTable(
        "Limits", limits, found.limits, "None could be read." if found.ignored else none
    )
    if found.limits:
        yield "These limits apply to whichever home you look at."

    days: list[TextColumn[UnusualDay]] = [
        TextColumn("day", lambda day: day.row.name),
        TextColumn("tokens", lambda day: ShownRow(day.row).tokens, lambda day: day.row.tokens),
        TextColumn("cost", lambda day: ShownRow(day.row).cost, lambda day: day.row.usd),
        TextColumn(
            "typical day", lambda day: found.measure.spell(found.usual(day), True), found.usual
        ),
        TextColumn("times that", lambda day: f"{day.times:,.0f}×", lambda day: round(day.times, 1)),
    ]
    yield TextTable("Unusual days", days, found.unusual, "None in the last 30 days.")
    for day in found.unusual[:1]:
        window = f"--since {day.row.name} --until {day.row.name} --against {day.usual_day}"
        yield f"To see why: `hermes-lens compare {window}`"
    yield from _alarms(found)
