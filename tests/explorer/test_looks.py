"""No dead key, no clipped help, and no large terminal left empty."""

import re

import pytest
from textual.events import Key

from hermes_lens.data.demo import demo_home
from hermes_lens.screens.registry import SCREENS, TABS
from hermes_lens.widgets.columns import Column
from hermes_lens.widgets.figures import schedule
from hermes_lens.widgets.paint import prose
from hermes_lens.widgets.table import Table
from tests.homes import DAY, NOW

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
    async with explore(shop.open(), (80, 120)) as ui:
        await ui.press(*keys.split(), "question_mark")
        box = ui.app.screen.query_one("#box").region
        lines = ui.lines[box.y : box.bottom]
        assert any("Quit" in line for line in lines)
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


@pytest.mark.parametrize("no_color", ["", "1"])
async def test_only_the_panel_in_focus_has_a_heavy_border(shop, monkeypatch, no_color):
    if no_color:
        monkeypatch.setenv("NO_COLOR", no_color)
    async with explore(shop.open()) as ui:
        assert "╭─ Spend" in ui.text and "┏━ Where it went" in ui.text and "███" in ui.cursor
        await ui.press("shift+tab")
        assert "╭─ Where it went" in ui.text and "┏━ Top sessions" in ui.text
        assert ui.text.count("┏") == 1


async def test_the_spend_panel_gives_the_trend_and_its_cause(home):
    home.session("first", at=NOW - 20 * DAY).user().answer()
    for number, days in enumerate((10, 3, 2)):
        home.session(f"s{number}", at=NOW - days * DAY).user().answer()
    async with explore(home.open(), since="7d") as ui:
        assert "▲ 100% on the 7 days before" in ui.lines[3]
        assert "mostly: cli" in ui.lines[5]


def test_code_is_set_off_and_nothing_else_is_obeyed():
    words = prose("Run `hermes [b]x` on [/plan \x1b[2J, and a lone ` stays.")
    assert words.plain == "Run hermes [b]x on [/plan \ufffd[2J, and a lone ` stays."
    assert [words.plain[start:end] for start, end, _ in words.spans] == ["hermes [b]x"]


async def test_stored_text_keeps_its_backticks(home):
    home.session(title="Why `ls` hangs").user("Try `ls -f`.").answer()
    async with explore(home.open()) as ui:
        await ui.press("2", "full_stop")
        assert ui.text.count("Why `ls` hangs") == 1
        await ui.press("t", "/Try", "enter", "enter")
        assert "Try `ls -f`." in ui.text


async def test_every_screen_has_titled_panels_explained_figures_and_no_backtick():
    ways = [[str(number)] for number in range(1, len(TABS) + 1)]
    ways += [["a", each.key] for each in SCREENS if each.key not in "jxe"]
    ways += [keys.split() for keys in ("2 enter", "2 enter t", "2 enter f", "3 t", "6 enter")]
    with demo_home() as home:
        async with explore(home, LARGE) as ui:
            for keys in ways:
                await ui.press("1", "1", *keys)
                if keys == ["a", "p"]:
                    await ui.dialog("Your provider's export")
                    await ui.press("enter")
                screen = ui.app.screen
                explained = " ".join(name for name, _ in screen.explained_figures())
                figures = {
                    column.heading.strip()
                    for table in screen.query(Table)
                    if table.display
                    for column in table._listing.columns[1:]
                    if isinstance(column, Column) and column.value
                }
                assert explained and [f for f in figures if f not in explained] == [], keys
                assert ui.text.count("┏") == 1 and not re.search("[╭┏][─━]{3}", ui.text), ui.text
                assert "`" not in ui.text, ui.text
                await ui.press("question_mark")
                assert "The figures here" in ui.text and "`" not in ui.text, ui.text
                await ui.press("escape")
                ui.app.action_back_to(0)


async def test_the_overview_counts_sessions_without_usage(shop):
    shop.session("silent").user().row("assistant", "Done.")
    async with explore(shop.open(), LARGE) as ui:
        assert "1 session without usage" in ui.text


async def test_a_small_terminal_shows_how_to_apply_the_plan_and_install_the_guard():
    with demo_home() as home:
        async with explore(home) as ui:
            await ui.press("6")
            assert "┏━ Plan" in ui.text and "A apply" in ui.lines[-1]
            await ui.press("a", "n")
            assert "A set them" in ui.lines[-1] and "Press I to install it." in ui.text
