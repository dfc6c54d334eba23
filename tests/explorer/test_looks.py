"""No dead key, no clipped help, and no large terminal left empty."""

import pytest
from textual.events import Key

from hermes_lens.widgets.figures import schedule

from .driver import LARGE, explore


async def test_cleanup_has_neither_a_window_nor_a_measure(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("7", "w", "m")
        assert ui.crumbs == ["Cleanup"] and not ui.app.screen.is_modal
        assert ui.app.view.measure.name == "money"
        assert "30 days" not in ui.lines[0] and "window" not in ui.lines[-1]
        assert "Self-audit" in ui.text


async def test_an_empty_home_offers_no_keys_for_rows(home):
    async with explore(home.open()) as ui:
        assert "--demo" in ui.text
        assert not any(word in ui.lines[-1] for word in ("open", "sort", "filter", "copy"))
        await ui.press("w", "a")
        assert "no call yet" in ui.text and "Press w" not in ui.text


@pytest.mark.parametrize("keys", ["", "2 enter", "4", "7"])
async def test_help_is_not_clipped(shop, keys):
    async with explore(shop.open(), (80, 60)) as ui:
        await ui.press(*keys.split(), "question_mark")
        lines = [line for line in ui.lines if line.startswith("│")]
        assert any("cached" in line for line in lines)
        assert not [line for line in lines if "…" in line.replace("model…", "").replace("3 …", "")]


async def test_a_tall_terminal_lists_the_sessions_of_the_chosen_row(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("a", "m")
        assert "Fix the checkout" in ui.text and "Lunch plans" not in ui.text
        await ui.press("down")
        assert "Fix the checkout" not in ui.text
        await ui.press("tab", "enter")
        assert ui.crumbs[-1] == "Lunch plans"


async def test_a_categorys_sessions_claim_no_calls(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("enter")
        assert "calls" not in next(line for line in ui.lines if "Sessions: " in line)


async def test_the_buttons_stay_in_sight_under_a_long_plan(home):
    for number in range(30):
        home.session(f"s{number}", at=1_700_000_000)
    async with explore(home.open(), (60, 16)) as ui:
        await ui.press("7")
        await ui.pilot.press("c")
        await ui.until("Cancel")
        assert "30 changes" in ui.text and "y confirm" in ui.lines[-1]


def test_schedules_read_in_their_largest_whole_unit():
    stored = ["every 10080m", "every 60m", "every 90m", "every 0m", "0 7 * * *"]
    assert list(map(schedule, stored)) == ["every 7d", "every 1h", *stored[2:]]


@pytest.mark.parametrize(("keys", "shown"), [("al", "› longest"), ("wa", "all time")])
async def test_a_menu_gets_a_key_that_was_typed_ahead(shop, keys, shown):
    async with explore(shop.open()) as ui:
        for key in keys:
            ui.app.post_message(Key(key, key))
        await ui.pilot.pause()
        await ui.settle()
        assert shown in "".join(ui.lines[:3])
