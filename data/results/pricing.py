"""Prices, the ways in which a route is paid, and the words for a model that has no price."""

from ..hermes.records import PAYMENTS, Payment
from ..library.pricing import price_command, unpriced_among, unpriced_warning
from ..settings import Price

__all__ = ["PAYMENTS", "Payment", "Price", "price_command", "unpriced_among", "unpriced_warning"]
