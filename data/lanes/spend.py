"""What a lane spent, beside what the same tokens would have cost on the main model."""

from dataclasses import dataclass
from typing import Any

from ..hermes.config import Config
from ..hermes.home import DEFAULT_PROFILE, Home, Profile
from ..ledger.ledger import Ledger
from ..ledger.views import Scope, Totals
from ..model import NANO
from ..presenters.row import ShownRow
from ..replay.price_lists import PriceLists
from ..replay.prices import Prices
from ..settings import Settings


@dataclass(frozen=True)
class LaneSpend:
    lane: str
    model: str
    totals: Totals
    main_model: str
    main_usd: float | None  # None where the main model has no price

    def as_json(self) -> dict[str, Any]:
        ours = {"name": self.lane, "model": self.model}
        return (
            ShownRow(self.totals).as_json()
            | ours
            | {"main_model": self.main_model, "main_usd": self.main_usd}
        )


def spend_of(ledger: Ledger, scope: Scope, home: Home, settings: Settings) -> LaneSpend:
    """`scope` names the lane's profile. The main model is that of the default profile."""
    lane = home.profile(scope.profile or "")
    main = Config.read(Profile.at(DEFAULT_PROFILE, home.root), [])
    totals = ledger.totals(scope)
    prices = Prices(settings.prices, lists=PriceLists(home.price_folders))
    rates = prices.rates(main.model, main.text("model.provider"))
    main_usd = rates.cost(totals.usage) / NANO if rates else None
    return LaneSpend(lane.name, Config.read(lane, []).model, totals, main.model, main_usd)
