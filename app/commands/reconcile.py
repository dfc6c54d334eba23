"""`reconcile`: a provider's own export beside our figures."""

from collections.abc import Iterator
from typing import Any

import click
import msgspec

from ...data.display import UNKNOWN, count, money
from ...data.results.bill import Row, ShownRow
from ...data.results.pricing import Price
from ...data.results.statements import GapCause, Pair, Reconciliation
from .. import rows
from ..blocks import Block, TextColumn, TextTable
from ..confirm import has_terminal
from ..options import Command, pass_run
from ..output import emit
from ..run import Run
from .price import prices_table

_COUNTS = ("tokens", "input", "cache_read", "cache_write", "output", "reasoning")
_STORED_STAYS = "Your prices are used wherever Hermes stored no cost."


@click.command(cls=Command, example="reconcile openrouter_activity.csv --key hermes")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--key", metavar="NAME", help="Count only the statement's rows for this API key.")
@click.option(
    "--provider",
    metavar="NAME",
    help="The provider's name in Hermes, as `hermes-lens report` lists it, if that differs from"
    " the statement's.",
)
@click.option(
    "--save-prices",
    is_flag=True,
    help="Save the prices that the statement implies, as `hermes-lens price` would.",
)
@pass_run
def reconcile(
    run: Run, files: tuple[str, ...], key: str | None, provider: str | None, save_prices: bool
) -> None:
    """Explain why your provider's statement differs from the figures of hermes-lens.

    Each FILE is a CSV export from OpenRouter, Anthropic, OpenAI or DeepSeek. The comparison covers
    the days of the export, whatever --since says. On the demo, leave out FILE to use the demo's own
    statement.
    """
    sample = None if files else run.lens.demo_statement()
    if not (files or sample):
        raise click.UsageError(
            "Name your provider's CSV export. `hermes-lens --demo reconcile` shows an example."
        )
    found = run.read().reconcile([sample] if sample else files, key, provider)
    if save_prices:
        _save(run, found.prices)
    payload = {
        "provider": found.provider,
        "period": found.whole.name,
        "zone": found.zone,
        "statement": _stated(found, found.whole.statement) | {"name": "statement"},
        "ours": rows.row_json(found.whole.ours) | {"name": "ours"},
        "causes": [
            {name: getattr(cause, name) for name in ("kind", "name", "why", "tokens", "usd")}
            for cause in found.causes
        ],
        "by_day": [_pair_json(found, pair) for pair in found.by_day],
        "by_model": [_pair_json(found, pair) for pair in found.by_model],
        "prices": msgspec.to_builtins(found.prices),
        "saved": save_prices and bool(found.prices),
        "notes": found.notes,
    }
    is_for_people = not (run.json or run.csv or run.markdown or run.quiet or run.demo)
    asks = bool(found.prices) and not save_prices and is_for_people and has_terminal()
    emit(run, payload, [*_blocks(found), *_offer(found, save_prices, asks)])
    if asks and click.confirm(f"\n{_STORED_STAYS} Save these?", default=False, err=True):
        _save(run, found.prices)
        click.echo("Saved. `hermes-lens price` lists them.", err=True)


def _save(run: Run, prices: dict[str, Price]) -> None:
    for model, price in prices.items():
        run.lens.set_price(model, *msgspec.structs.astuple(price))


def _stated(found: Reconciliation, row: Row) -> dict[str, Any]:
    """What the export does not give is null."""
    unknown = [*(() if found.has_tokens else _COUNTS), *(() if found.has_calls else ["calls"])]
    return rows.row_json(row) | dict.fromkeys(unknown)


def _pair_json(found: Reconciliation, pair: Pair) -> dict[str, Any]:
    stated = _stated(found, pair.statement)
    return {"name": pair.name, "statement": stated, "ours": rows.row_json(pair.ours)}


def _blocks(found: Reconciliation) -> Iterator[Block]:
    whole, unit = found.whole, "" if found.has_money else " tokens"

    def stated(pair: Pair) -> str:
        return money(pair.statement.usd) if found.has_money else count(pair.statement.tokens)

    def ours(pair: Pair) -> str:
        return ShownRow(pair.ours).cost if found.has_money else ShownRow(pair.ours).tokens

    yield (
        f"{found.provider}, {whole.name} ({found.zone}): the statement has"
        f" {stated(whole)}{unit}.\n"
        f"hermes-lens counts {ours(whole)}, including what Hermes did not record. The gap is"
        f" {found.signed(found.gap(whole))}{unit}."
    )
    causes: list[TextColumn[GapCause]] = [
        TextColumn("gap", lambda cause: found.signed(found.amount(cause)), found.amount),
        rows.text("model", "name"),
        rows.text("because of", "why").headed("cause"),
    ]
    yield TextTable("Why they differ", causes, found.shown_causes, "They agree.")
    columns: list[TextColumn[Pair]] = [
        rows.text("name", "name"),
        TextColumn("statement", stated, lambda pair: found.amount(pair.statement)),
        TextColumn("ours", ours, lambda pair: found.amount(pair.ours)),
        TextColumn("gap", lambda pair: found.signed(found.gap(pair)), found.gap),
    ]
    if found.has_money:
        columns += [
            TextColumn(
                "its tokens",
                lambda pair: count(pair.statement.tokens) if found.has_tokens else UNKNOWN,
                lambda pair: pair.statement.tokens if found.has_tokens else None,
                spare=True,
            ).headed("statement's tokens"),
            TextColumn(
                "our tokens", lambda it: ShownRow(it.ours).tokens, lambda it: it.ours.tokens, True
            ),
        ]
    yield TextTable("By model", columns, found.by_model)
    yield TextTable("By day", columns, found.by_day)
    yield from found.notes


def _offer(found: Reconciliation, is_saved: bool, asks: bool) -> Iterator[Block]:
    if found.prices:
        yield prices_table("The statement's prices", found.prices)
        if any(price.input == price.cache_write for price in found.prices.values()):
            yield "Where input has the cache write's price, the statement does not show its own."
        if not asks:
            saving = "Saved." if is_saved else "Add --save-prices to save them."
            yield f"{saving} {_STORED_STAYS}"
    elif is_saved:
        yield "No price was saved: the statement shows no price that clearly differs from ours."
