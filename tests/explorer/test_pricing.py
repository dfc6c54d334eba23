"""The key that prices a model."""

import pytest

from hermes_lens.data.ledger.ledger import Ledger
from tests.money.helpers import bill, outcomes

from .driver import LARGE, drive, explorer


@pytest.mark.parametrize("is_large", [False, True])  # a large home is indexed in another process
async def test_a_key_prices_a_model_and_the_figures_follow(home, monkeypatch, is_large):
    bill(home, "a", "[b]house", input_tokens=3_000_000)
    bill(home, "b", "rented")
    monkeypatch.setattr(Ledger, "is_large", is_large)
    app = explorer(home.open())
    async with drive(app, LARGE, notifications=True) as ui:
        app.feed.follower.start()
        try:
            await ui.until("tokens unpriced")
            await ui.press("dollar_sign")
            await ui.until("[b]house: 3")
            await ui.press("1", "2", "enter")
            await ui.until("Type two to four numbers")
            await ui.press("space", "8", "enter")
            await ui.until("$6.00")
            await ui.press("dollar_sign")
            await ui.until("The price of rented")
            await ui.press(*"plan", "enter")
            await ui.until("tokens on subscription")
            await ui.press("dollar_sign")
            await ui.until("Every model in this window has a price.")
        finally:
            app.feed.follower.stop()
    assert outcomes() == {"a": "spent", "b": "included"}
