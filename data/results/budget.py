"""Limits, and the spend against them."""

from ..ledger.budget import (
    Budget,
    Limit,
    Period,
    UnusualDay,
    read_amount,
    setting_of,
    window_so_far,
)

__all__ = ["Budget", "Limit", "Period", "UnusualDay", "read_amount", "setting_of", "window_so_far"]
