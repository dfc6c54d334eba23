"""The command palette reaches screens and actions by their names."""

import pytest

from hermes_lens.screens.registry import ERRANDS, SCREENS, TABS
from tests.homes import DAY, NOW

from .driver import explore


async def run(ui, name, key="colon"):
    await ui.press(key)
    await ui.dialog("Commands")
    ui.app.focused.value = name
    await ui.wait(lambda: name in ui.lines[ui.spot("Commands")[1] + 2])
    await ui.pilot.pause(0.3)  # for the rest of the hits
    await ui.press("enter")
    await ui.pilot.pause(0.1)
    await ui.settle()


async def test_it_lists_every_screen_once(shop):
    async with explore(shop.open()) as ui:
        titles = [command.title for command in ui.app.get_system_commands(ui.app.screen)]
    names = [title.partition(":")[0] for title in titles]
    assert {*TABS, *(each.name for each in (*SCREENS, *ERRANDS))} <= set(names)
    assert len(titles) == len(set(titles))


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Cache:", "Lost the cache"),
        ("View by provider", "By provider"),
        ("Window: all time", "all time ·"),
        ("Profile: review", "review · last"),
        ("History of changes", "Nothing has been changed"),
        ("Set or clear the daily limit", "The daily limit"),
    ],
)
async def test_a_name_leads_there(shop, name, shown):
    async with explore(shop.open()) as ui:
        await run(ui, name, "ctrl+p")
        await ui.until(shown)


async def test_it_acts_on_the_row_and_on_another_screen(home):
    home.session("idle", at=NOW - 9 * DAY).user().answer()
    async with explore(home.open()) as ui:
        await ui.press("2")
        await run(ui, "Copy the session's id")
        assert ui.app.clipboard == "idle"
        await run(ui, "Close stale sessions")
        await ui.dialog("1 change")
