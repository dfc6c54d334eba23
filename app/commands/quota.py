"""`quota`: a subscription's use in rolling windows, and what it is worth."""

from collections.abc import Iterator
from typing import Any

import click

from ...data.display import iso_time, moment, money, one_line, percent, shortened
from ...data.results import LensError
from ...data.results.bill import TOKENS, ShownRow
from ...data.results.explaining import QuotaWindow, Subscription, is_a_month
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run


@click.command(cls=Command, example="quota --fee 20")
@click.argument("provider", required=False)
@click.option(
    "--fee",
    type=click.FloatRange(0, 10**6),
    metavar="USD",
    help="Save the subscription's monthly fee, to compare its value with. 0 removes it.",
)
@pass_run
def quota(run: Run, provider: str | None, fee: float | None) -> None:
    """Show a subscription's use in the last 5 hours and 7 days, its peaks, and its value.

    Name a PROVIDER if you have several subscriptions and want only one.
    """

    def plans() -> list[Subscription]:
        found = run.read().quota(run.scope)
        chosen = [plan for plan in found if provider is None or plan.provider == provider.lower()]
        if found and not chosen:
            there = ", ".join(plan.provider for plan in found)
            raise LensError(f"No subscription is called {provider!r}. Choose from: {there}.")
        return chosen

    if fee is not None:
        names = [plan.provider for plan in plans()] or ([provider] if provider else [])
        if len(names) != 1:
            listed = f" Choose from: {', '.join(names)}." if names else ""
            raise click.UsageError(f"Name the provider that the fee is for.{listed}")
        run.lens.set_fee(names[0], fee or None)
    found = plans()
    emit(
        run, {"window": run.window.label, "plans": list(map(_as_json, found))}, _blocks(run, found)
    )


def _as_json(plan: Subscription) -> dict[str, Any]:
    windows = [
        {
            "hours": window.hours,
            "now": rows.row_json(window.now),
            "peak": rows.row_json(window.peak),
            "peak_since": iso_time(window.peak_span.since),
            "peak_until": iso_time(window.peak_span.until),
            "filled_by": list(map(rows.row_json, window.filled_by)),
        }
        for window in plan.windows
    ]
    figures = {key: getattr(plan, key) for key in ("provider", "value_usd", "fee_usd")}
    return figures | {"used": rows.row_json(plan.used), "windows": windows}


def _blocks(run: Run, plans: list[Subscription]) -> Iterator[Block]:
    if not plans:
        yield (
            f"{run.covers}: no call was covered by a subscription. If you pay a provider by"
            " subscription, say so with `hermes-lens price PROVIDER --paid plan`."
        )
        return
    columns: list[TextColumn[QuotaWindow]] = [
        rows.text("window", "name"),
        TextColumn("tokens now", lambda it: ShownRow(it.now).tokens, lambda it: it.now.tokens),
        TextColumn("calls now", lambda it: f"{it.now.calls:,}", lambda it: it.now.calls),
        TextColumn("peak tokens", lambda it: ShownRow(it.peak).tokens, lambda it: it.peak.tokens),
        TextColumn("peak calls", lambda it: f"{it.peak.calls:,}", lambda it: it.peak.calls),
        TextColumn("peak began", lambda it: moment(it.peak_span.since)),
    ]
    for plan in plans:
        yield _worth(run, plan)
        yield TextTable(plan.provider, columns, plan.windows)
        yield "\n".join(map(_filled_by, plan.windows))
    yield (
        "Providers do not publish these limits, so none is shown. Only this home's use is counted,"
        " background reviews included."
    )


def _worth(run: Run, plan: Subscription) -> str:
    used = f"{run.covers}: {one_line(plan.provider)} covered {TOKENS.in_words(plan.used)} tokens"
    if plan.value_usd is None:
        return f"{used}, for which no list price is known."
    used += f", worth {money(plan.value_usd, True)} at list prices."
    if plan.fee_usd is None:
        return f"{used} Add --fee USD to compare that with your monthly fee."
    fee = f"{money(plan.fee_usd)} a month"
    if is_a_month(run.window):
        return f"{used} That is {plan.value_usd / plan.fee_usd:.1f} times your fee of {fee}."
    return f"{used} Your fee is {fee}."


def _filled_by(window: QuotaWindow) -> str:
    parts = [
        f"{shortened(one_line(row.name), 40)} ({percent(row.included_tokens, window.peak.tokens)})"
        for row in window.filled_by
    ]
    return f"Sessions in the busiest {window.name}: {', '.join(parts) or 'no session'}."
