"""Models that have no price, and the user's own word on prices and on how a route is paid."""

import shlex
from typing import Unpack

import msgspec

from ..display import count, one_line
from ..errors import LensError
from ..hermes.records import PAYMENTS, Payment
from ..ledger.views import Row, Scope
from ..settings import Price, save_entries
from .core import LensCore, Where


def price_command(model: str) -> str:
    """The line that prices this model, once its two figures are filled in."""
    name = shlex.quote(one_line(model))
    return f"hermes-lens price {'-- ' if model.startswith('-') else ''}{name} INPUT OUTPUT"


def unpriced_among(models: list[Row]) -> list[Row]:
    """Those with tokens that have no price, the most such tokens first."""
    unpriced = (row for row in models if row.unpriced_tokens)
    return sorted(unpriced, key=lambda row: row.unpriced_tokens, reverse=True)


def unpriced_warning(model: Row) -> str:
    return (
        f"No price is known for {count(model.unpriced_tokens)} tokens of {one_line(model.name)}."
        f" Give one, in dollars per million tokens, with: {price_command(model.name)}"
    )


def _route_key(name: str) -> str:
    from ..hermes.providers import route_key  # a warm report does without the provider list

    return route_key(name)


class PricingMethods(LensCore):
    def unpriced(self, scope: Scope | None = None, **where: Unpack[Where]) -> list[Row]:
        """The models with tokens that have no price, the most such tokens first."""
        ledger, scope = self._asked(scope, where)
        return unpriced_among(ledger.group(scope, "model"))

    def routes(self) -> dict[str, Payment]:
        """How the settings say that each provider, host or model is paid."""
        return {_route_key(name): payment for name, payment in self.settings.routes.items()}

    def set_price(
        self,
        model: str,
        input: float,
        output: float,
        cache_read: float | None = None,
        cache_write: float | None = None,
    ) -> None:
        """In dollars per million tokens. It holds wherever Hermes stored no cost."""
        figures = zip(
            Price.__struct_fields__, (input, output, cache_read, cache_write), strict=True
        )
        price = {name: figure for name, figure in figures if figure is not None}
        try:
            msgspec.convert(price, Price)
        except msgspec.ValidationError as error:
            raise LensError(
                "A price must be from 0 to 10,000 dollars per million tokens."
            ) from error
        self._save_entries(model, prices=price)

    def set_payment(self, route: str, payment: Payment) -> None:
        """Say how a provider, a host or a model is paid."""
        if payment not in PAYMENTS:
            raise LensError(f"The way of paying must be one of {', '.join(PAYMENTS)}.")
        self._save_entries(_route_key(route), routes=payment)

    def clear_price(self, name: str) -> None:
        """Take back what `set_price` and `set_payment` said of this name."""
        key = _route_key(name)
        if key not in map(_route_key, (*self.settings.prices, *self.settings.routes)):
            raise LensError(f"You have set no price and no way of paying for {one_line(key)}.")
        self._save_entries(key, prices=None, routes=None)

    def _save_entries(self, name: str, **values: object) -> None:
        if not name.strip():
            raise LensError("The name is empty.")
        save_entries(name.strip(), **values)
        self._reload_settings()
