"""What changed between two windows, and a subscription's use."""

from ..explain.comparing import Comparison, earlier_window
from ..explain.drivers import Driver
from ..explain.quota import QuotaWindow, Subscription, is_a_month

__all__ = ["Comparison", "Driver", "QuotaWindow", "Subscription", "earlier_window", "is_a_month"]
