"""`price`: your own price for a model, and how a route is paid."""

from collections.abc import Iterator

import click
import msgspec

from ...data.display import count
from ...data.results.bill import Row
from ...data.results.pricing import PAYMENTS, Payment, Price, price_command
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..options import Command, pass_run
from ..output import emit
from ..run import Run

_DOLLARS = click.FloatRange(0, 10_000)


@click.command(cls=Command, example="price glm-5.1 1.40 4.40 --cache-read 0.26")
@click.argument("name", metavar="[MODEL", required=False)
@click.argument("sent", metavar="INPUT", type=_DOLLARS, required=False)
@click.argument("written", metavar="OUTPUT]", type=_DOLLARS, required=False)
@click.option(
    "--cache-read",
    type=_DOLLARS,
    metavar="USD",
    help="The price of a million tokens read from the cache. [default: the same as INPUT]",
)
@click.option(
    "--cache-write",
    type=_DOLLARS,
    metavar="USD",
    help="The price of a million tokens written to the cache. [default: the same as INPUT]",
)
@click.option(
    "--paid",
    type=click.Choice(PAYMENTS, case_sensitive=False),
    help="Say how you pay for this model. You can name a provider or a host in place of MODEL.",
)
@click.option(
    "--clear",
    is_flag=True,
    help="Remove the price and the way of paying that you set for this name.",
)
@pass_run
def price(
    run: Run,
    name: str | None,
    sent: float | None,
    written: float | None,
    cache_read: float | None,
    cache_write: float | None,
    paid: Payment | None,
    clear: bool,
) -> None:
    """Set a model's INPUT and OUTPUT prices, in dollars per million tokens.

    Without arguments, it lists your prices and the models that have none. Your price is used
    wherever Hermes stored no cost, in every home that you open.
    """
    has_figures = any(figure is not None for figure in (sent, cache_read, cache_write))
    if name is None:
        if has_figures or paid or clear:
            raise click.UsageError("Name the model first.")
    elif clear:
        if has_figures or paid:
            raise click.UsageError("--clear takes a name and nothing else.")
        run.lens.clear_price(name)
    else:
        if sent is not None and written is not None:
            run.lens.set_price(name, sent, written, cache_read, cache_write)
        elif has_figures or not paid:
            raise click.UsageError("Give INPUT and OUTPUT, in dollars per million tokens.")
        if paid:
            run.lens.set_payment(name, paid)
    unpriced = run.read().unpriced(run.scope)
    payload = {
        "prices": msgspec.to_builtins(run.settings.prices),
        "routes": run.lens.routes(),
        "unpriced": list(map(rows.row_json, unpriced)),
    }
    emit(run, payload, _blocks(run, unpriced))


def _blocks(run: Run, unpriced: list[Row]) -> Iterator[Block]:
    if run.settings.prices:
        yield prices_table("Your prices", run.settings.prices)
    if routes := list(run.lens.routes().items()):
        said: list[TextColumn[tuple[str, Payment]]] = [
            TextColumn("provider, host or model", lambda it: it[0]),
            TextColumn("paid", lambda it: it[1]),
        ]
        yield TextTable("How you pay", said, routes, csv_name="Your routes")
    models: list[TextColumn[Row]] = [
        TextColumn("model", lambda row: row.name),
        TextColumn("tokens", lambda it: count(it.unpriced_tokens), lambda it: it.unpriced_tokens),
    ]
    yield TextTable("Without a price", models, unpriced, f"{run.covers}: none.")
    if unpriced:
        yield f"To price the first: {price_command(unpriced[0].name)}"


def prices_table(title: str, prices: dict[str, Price]) -> TextTable[tuple[str, Price]]:
    columns: list[TextColumn[tuple[str, Price]]] = [TextColumn("model", lambda it: it[0])]
    columns += map(_rate_column, Price.__struct_fields__)
    return TextTable(f"{title}, in dollars per million tokens", columns, list(prices.items()))


def _rate_column(bucket: str) -> TextColumn[tuple[str, Price]]:
    def rate(entry: tuple[str, Price]) -> float:
        own: float | None = getattr(entry[1], bucket)
        return entry[1].input if own is None else own

    return TextColumn(bucket.replace("_", " "), lambda entry: f"{rate(entry):g}", rate)
