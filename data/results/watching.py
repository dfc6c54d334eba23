"""What a front end that stays open holds and shows."""

from ..ledger.ledger import Ledger
from ..presenters.growth import Trend, growth

__all__ = ["Ledger", "Trend", "growth"]
