"""Each way down from a list to a message, and back."""

import pytest

from .driver import LARGE, explore


async def test_session_to_transcript_to_message_and_back(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "enter")
        assert ui.crumbs == ["Sessions", "Fix the checkout"]
        assert "with 1 child" in ui.text
        await ui.press("t", "/LOG the", "enter", "enter")
        assert "Sessions › Fix the checkout › transcript › terminal" in ui.text
        assert 'terminal(command="cat log")' in ui.text
        assert "sent 9 times" in ui.text
        await ui.press("escape")
        assert "terminal" in ui.cursor
        await ui.press("escape")  # clears the filter, and stays on the row
        assert "Why does checkout fail?" in ui.text
        assert "terminal" in ui.cursor
        await ui.press("escape", "escape")
        assert ui.crumbs == ["Sessions"]


@pytest.mark.parametrize(
    ("key", "row", "sessions"),
    [
        ("d", "Dec 20", {"Lunch plans"}),
        ("o", "telegram", {"Lunch plans"}),
        ("m", "gpt", {"Lunch plans"}),
        ("p", "shop", {"Fix the checkout"}),
        ("r", "review", {"Review a patch"}),
        ("t", "main", {"Fix the checkout", "Lunch plans", "Review a patch"}),
    ],
)
async def test_a_breakdown_opens_its_sessions(shop, key, row, sessions):
    async with explore(shop.open()) as ui:
        await ui.press("v", key)
        for _ in range(5):
            if row not in ui.cursor:
                await ui.press("j")
        chosen = ui.cursor
        await ui.press("enter")
        titles = ("Fix the checkout", "Lunch plans", "Review a patch", "Old migration")
        assert {title for title in titles if title in ui.text} == sessions
        await ui.press("enter")
        assert "Top messages" in ui.text
        await ui.press("escape", "left")
        assert ui.cursor == chosen


async def test_category_to_subject_to_message(shop):
    async with explore(shop.open()) as ui:
        await ui.press("/results", "enter", "enter", "enter", "enter")
        assert ui.crumbs == ["Overview", "tool results", "terminal", "terminal"]
        assert "LOG the the" in ui.text


async def test_tool_to_its_largest_result_to_that_message_in_its_session(shop):
    async with explore(shop.open()) as ui:
        await ui.press("3", "j", "/read_file", "enter", "enter")
        assert "cart.py → def total" in ui.cursor
        await ui.press("enter")
        assert "def total():" in ui.text
        await ui.press("t")
        assert "def total():" in ui.cursor
        await ui.press("escape", "o")
        assert "Call 3" in ui.text
        assert "read_file ~" in ui.text


async def test_skill_to_its_text(shop):
    async with explore(shop.open()) as ui:
        await ui.press("3", "tab", "enter", "enter")
        assert ui.crumbs[:2] == ["Tools", "deploy"]
        assert "How we deploy." in ui.text


async def test_job_to_its_runs(shop):
    async with explore(shop.open()) as ui:
        await ui.press("5", "enter")
        assert ui.crumbs == ["Cron", "inbox check"]
        assert "2 sessions" in ui.text
        await ui.press("enter", "t")
        assert "Check the inbox." in ui.text


async def test_children_and_parent(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "enter", "c", "enter")
        assert ui.crumbs[-2:] == ["children", "Search the logs"]
        await ui.press("u")
        assert ui.crumbs[-1] == "Fix the checkout"


async def test_the_chart_says_what_each_call_added_and_opens_it(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "enter", "g", "right")
        assert "Call 2" in ui.text
        assert "added  ■ terminal ~" in ui.text
        await ui.press("enter")
        assert "LOG the" in ui.cursor


async def test_flame_zooms_down_to_a_message(shop):
    async with explore(shop.open()) as ui:
        await ui.press("4", "/terminal", "enter")
        assert "tool results › terminal" in ui.text
        await ui.press("escape", "enter")
        assert "tool schemas" not in ui.text
        await ui.press("enter", "enter")
        assert ui.crumbs == ["Flame", "terminal"]
        assert "LOG the the" in ui.text
        await ui.press("escape", "escape", "escape", "escape")
        assert "tool schemas" in ui.text


async def test_flame_by_source_names_jobs(shop):
    async with explore(shop.open()) as ui:
        await ui.press("4", "t", "down", "right", "down")
        assert "cron › inbox check" in ui.text
        await ui.press("o")
        assert "2 sessions" in ui.text


async def test_flame_compares_with_the_window_before(shop):
    async with explore(shop.open()) as ui:
        await ui.press("4", "t", "c", "/telegram", "enter")
        assert "new from nothing" in ui.text
        await ui.press("escape", "up")
        assert "× from $0.0" in ui.text


async def test_a_large_terminal_opens_days_and_previews_messages(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("shift+tab", "left", "left", "enter")
        assert ui.crumbs == ["Overview", "Fri Dec 18 2026"]
        await ui.press("enter", "t", "/read_file", "enter", "G")
        assert 'read_file(path="cart.py")' in ui.text


async def test_every_panel_of_the_overview_opens(shop):
    async with explore(shop.open(), LARGE) as ui:
        first = ui.app.focused
        while True:
            await ui.press("enter")
            assert len(ui.crumbs) == 2, ui.text
            await ui.press("escape", "tab")
            if ui.app.focused is first:
                break


async def test_a_tab_keeps_its_place_until_chosen_twice(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "enter", "1", "2")
        assert ui.crumbs == ["Sessions", "Fix the checkout"]
        await ui.press("2")
        assert ui.crumbs == ["Sessions"]
