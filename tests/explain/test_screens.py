"""Each explanation has a place in the explorer, and its rows lead down to a message."""

from ..archive.test_sessions import chat, prune
from ..explorer.driver import LARGE, explore
from ..homes import DAY, NOW, OPUS, words
from ..statements import exports
from .test_compare import AFTER, BEFORE, runs
from .test_quota import chat as plan_chat


async def test_the_overview_names_the_main_cause_which_opens_down_to_a_session(home):
    runs(home, BEFORE)
    runs(home, AFTER, 16)
    async with explore(home.open(), since="7d") as ui:
        assert "▲ 300% on the 7 days before" in ui.text and "ran 4 times as often" in ui.text
        await ui.press("c")
        assert "ran 4 times as often" in ui.cursor
        await ui.press("enter")
        assert "16 sessions" in ui.text
        await ui.press("enter", "t", "G", "enter")
        assert "Done." in ui.text


async def test_what_is_gone_opens_in_the_earlier_window(home):
    runs(home, BEFORE)
    async with explore(home.open(), since="7d") as ui:
        await ui.press("a", "w", "enter")
        assert "4 sessions" in ui.text


async def test_an_unusual_day_opens_into_its_explanation(home):
    for days_ago in range(3, 12):
        runs(home, NOW - days_ago * DAY, 1)
    runs(home, NOW - 2 * DAY, 1, size=90_000)
    async with explore(home.open()) as ui:
        await ui.press("B", "enter")
        assert ui.crumbs[-1] == "Dec 18" and "calls of the job 'abc' were larger" in ui.cursor


async def test_a_statement_is_chosen_and_its_rows_open(home, tmp_path):
    chat(home, "mine", billing_provider="openrouter")
    call = exports.TrueCall(NOW - 2 * DAY, OPUS, 900_000, 0, 0, 10, 4.5)
    path = exports.write(tmp_path / "a.csv", exports.openrouter([call]))
    async with explore(home.open()) as ui:
        await ui.press("a", "p")
        ui.app.screen.query_one("Input").value = str(path)
        await ui.press("enter")
        assert "$4.50 on the statement" in ui.text and "not in this Hermes home" in ui.cursor
        await ui.press("enter")
        assert "About mine" in ui.cursor


async def test_a_plans_peak_opens_to_what_filled_it(home):
    plan_chat(home, 1)
    plan_chat(home, 100, 50_000)
    async with explore(home.open()) as ui:
        await ui.press("a", "o", "j")
        assert "fullest 5 hours" in ui.cursor
        await ui.press("enter")
        assert "s2" in ui.cursor and "1 session" in ui.text


async def test_a_match_and_a_target_open_to_the_message(home):
    home.session().user().tool("terminal", "[b]zebra" + words(900), command="make").answer()
    async with explore(home.open()) as ui:
        await ui.press("a", "e", *"zebra", "enter", "enter")
        assert "[b]zebra the the" in ui.text
        await ui.press("3", "t")
        assert "make" in ui.cursor
        await ui.press("enter", "enter")
        assert "[b]zebra the the" in ui.text


async def test_an_archived_session_says_that_its_text_is_gone(home, lens):
    chat(home, "old")
    lens.json("report")
    prune(home)
    async with explore(home.open()) as ui:
        await ui.press("2", "enter")
        assert "archived" in ui.text
        await ui.press("t", "G", "enter")
        assert "Hermes has deleted this session" in ui.text


async def test_a_long_range_has_a_column_a_week_and_providers_open(home):
    chat(home, "old", 200, billing_provider="anthropic")
    chat(home, "new", 1, billing_provider="openrouter")
    async with explore(home.open(), LARGE, since="all") as ui:
        assert "week of" in ui.text
        for view in ("v", "w", "n"):
            await ui.press("v", view, "enter")
            assert "1 session" in ui.text
            await ui.press("1")
