"""The explorer over several homes: it shows them all, and changes none."""

import asyncio
import shutil

import pytest

from hermes_lens.data.lens import Lens
from hermes_lens.screens.registry import QUESTIONS, TABS

from ..explorer.driver import LARGE, drive, explore, explorer
from ..homes import DAY, NOW


@pytest.fixture
def both(laptop, vps):
    return Lens.open([laptop.path, vps.path]).home


async def test_it_lists_all_homes_and_lets_one_be_picked(both):
    async with explore(both, LARGE) as ui:
        await ui.press("2")
        assert "laptop/default" in ui.text and "vps/work" in ui.text
        await ui.press("v", "h")
        assert ui.crumbs[-1] == "by home" and "vps" in ui.cursor
        await ui.press("enter")
        assert "About today" in ui.text and "laptop/default" not in ui.text
        await ui.press("2", "p", "1")
        assert ui.app.view.profile == "laptop/default" and "About today" not in ui.text
        await ui.press("enter")
        assert "About same" in ui.crumbs[-1] and "read_file" in ui.text


async def test_every_tab_and_question_opens(both):
    async with explore(both, LARGE) as ui:
        for number in range(1, len(TABS) + 1):
            await ui.press(str(number))
            assert not ui.app.screen.fault, ui.text
        for key, question, _ in QUESTIONS:
            await ui.press("1", "1", "a", key)
            fault = getattr(ui.app.screen, "fault", "")
            assert not fault or "This takes one home" in fault, question
            if ui.app.screen.is_modal:
                await ui.press("escape")
            await ui.press("escape")


async def test_a_change_is_refused_with_the_way_to_make_it(both, vps):
    vps.session("stale", at=NOW - 9 * DAY).user().answer()
    async with explore(both, LARGE) as ui:
        await ui.press("7", "c")
        assert "Several homes are open" in ui.text and "--home" in ui.text
        await ui.press("y", "enter")
    assert vps.sql("SELECT ended_at FROM sessions WHERE id = 'stale'") == [(None,)]


async def test_it_follows_a_home_that_goes_away(both, laptop):
    app = explorer(both, indexed=False)
    app.feed.start()
    try:
        async with drive(app, LARGE) as ui:
            await ui.press("2")
            await ui.until("laptop/default")
            shutil.rmtree(laptop.path)
            await ui.until("1 warning")
            async with asyncio.timeout(60):  # the list is read again after the warning is shown
                while "laptop/default" in ui.text:
                    await ui.pilot.pause(0.02)
            await ui.until("vps/work")
    finally:
        app.feed.follower.stop()
