"""What every screen shares: switches, help, copy, news from Hermes, and the unhappy states."""

import asyncio
import shutil

from hermes_lens.data import paths
from hermes_lens.data.replay import vocabulary
from hermes_lens.data.settings import load_settings
from hermes_lens.screens.registry import QUESTIONS, TABS
from tests.homes import HOUR, NOW, HomeBuilder, words

from .driver import LARGE, drive, explore, explorer


async def test_window_profile_and_measure_reach_every_tab(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2")
        assert "Old migration" not in ui.text
        await ui.press("1", "w", "a", "m", "2")
        assert "all time · in tokens" in ui.lines[0]
        assert "Old migration" in ui.text
        assert "▾tokens" in ui.text
        await ui.press("p", "2")
        assert "Review a patch" in ui.cursor
        assert "1 session" in ui.text


async def test_a_window_can_be_typed(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "w", "o", *"soon", "enter")
        assert "'soon' is not a time" in ui.text
        await ui.press("ctrl+u", *"2026-11-01 to 2026-11-10", "enter")
        assert "Old migration" in ui.cursor
        assert "1 session" in ui.text


async def test_typing_a_filter_presses_no_other_key(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "/q1wm?", "backspace")
        assert ui.crumbs == ["Sessions"]
        assert "No row matches" in ui.text
        await ui.press("escape")
        assert "Fix the checkout" in ui.cursor


async def test_help_palette_copy_and_theme(shop):
    async with explore(shop.open(), LARGE) as ui:
        await ui.press("4", "question_mark")
        assert "Compare with the window before" in ui.text
        assert "Hermes's own estimate" in ui.text
        await ui.press("escape", "colon", *"which model")
        await ui.until("a, then m")
        await ui.press("enter")
        await ui.until("By model")
        await ui.press("2", "y")
        assert ui.app.clipboard.startswith("Fix the checkout\t")
        assert ui.app.clipboard.endswith("\ttask")
        await ui.press("ctrl+t")
    assert load_settings(None, []).theme == "light"


async def test_the_mouse_changes_tabs_and_follows_the_breadcrumb(shop):
    async with explore(shop.open()) as ui:
        await ui.pilot.click(offset=(ui.lines[1].index("Sessions"), 1))
        await ui.settle()
        await ui.press("enter", "t")
        await ui.pilot.click(offset=(4, 2))
        await ui.settle()
        assert ui.crumbs == ["Sessions"]


async def test_totals_come_before_the_index_and_the_cursor_survives_news(shop):
    app = explorer(shop.open(), indexed=False)
    async with drive(app) as ui:
        assert "6 sessions" in ui.text
        assert app.view.lens.is_empty()
        app.feed.follower.start()
        try:
            await ui.until("tool results")
            await ui.press("2", "G")
            shop.session(title="A big newcomer", at=NOW - HOUR).user(words(90_000)).answer()
            app.feed.follower.poke()
            await ui.until("A big newcomer")
            assert "Lunch plans" in ui.cursor
        finally:
            app.feed.follower.stop()


async def test_a_damaged_store_is_an_error_and_not_zeros(home):
    home.store.write_bytes(b"not a database" * 100)
    async with explore(home.open()) as ui:
        assert "state.db" in "".join(ui.text.split())
        assert "tries again" in ui.text
        assert "tokens   " not in ui.text
        home.store.unlink()
        HomeBuilder(home.path).session(title="Back again").user().answer()
        ui.app.view.lens.refresh()
        await ui.press("ctrl+r", "tab", "tab", "2", "enter")
        assert ui.crumbs == ["Sessions", "Back again"]


async def test_warnings_are_counted_and_listed(shop):
    paths.settings_file().parent.mkdir(parents=True)
    paths.settings_file().write_text("stale_hour: 3\n")
    async with explore(shop.open()) as ui:
        assert "! 1 warning" in ui.lines[0]
        await ui.press("exclamation_mark")
        assert "stale_hours?" in ui.text


async def test_an_empty_home_says_what_to_do(home):
    async with explore(home.open(), (140, 40)) as ui:
        assert "Press w" in ui.text
        for screen in (*TABS, *QUESTIONS):
            if isinstance(screen, str):
                await ui.press(str(list(TABS).index(screen) + 1))
            else:
                await ui.press("a", screen.key)
            assert "Loading" not in ui.text, screen
            assert "$0.00" not in ui.text, screen


async def test_no_color_tells_categories_apart_by_their_fill(shop, monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with explore(shop.open()) as ui:
        await ui.press("2", "enter")
        assert "░ tool schemas" in ui.text
        assert "█ tool results" in ui.text
        assert "░░░░" in ui.text
        assert "████" in ui.text


async def test_a_small_terminal_says_what_is_needed(shop):
    async with explore(shop.open(), (50, 12)) as ui:
        assert "50×12; 60×16 is needed" in ui.text
        await ui.pilot.resize_terminal(*LARGE)
        await ui.until("anthropic/claude-opus-4.6")
        await ui.press("enter")
        assert len(ui.crumbs) == 2


async def test_stored_text_stays_text(home):
    nasty = "[/plan [bold red]x[/] \x1b[2J\x1b]0;t\x07 $x 你好"
    session = home.session(title=nasty, source="[/x", model="[/m", cwd="/[/p")
    session.user(nasty).tool("[/tool", nasty).answer(nasty)
    async with explore(home.open(), LARGE) as ui:
        for keys in ("1", "2 enter", "question_mark", "escape t G", "enter", "4 j j j", "3 enter"):
            await ui.press(*keys.split())
            assert "[/plan [bold red]x[/]" in ui.text, keys
            assert "\x1b" not in ui.text
        await ui.press("y")
        assert "\x1b" not in ui.app.clipboard


async def test_a_huge_message_is_cut_short(home):
    home.session().user().tool("terminal", "x" * 5_000_000).answer()
    async with explore(home.open()) as ui:
        await ui.press("3", "enter", "enter")
        assert "x" * 70 in ui.text
        await ui.press("G")
        await ui.until("cut short: 4,900,000 more characters")


async def test_costs_that_are_not_known_are_never_zero(home):
    home.session("a", title="Local", model="my-own-model").user().answer()
    home.session("b", title="Plan", billing_mode="subscription_included").user().answer()
    home.sql("UPDATE sessions SET cost_status = 'included', estimated_cost_usd = 0 WHERE id = 'b'")
    home.session("c", title="Silent").user().row("assistant", "Done.")
    async with explore(home.open()) as ui:
        assert "tokens unpriced" in ui.text
        await ui.press("2")
        rows = {line[3:].partition(" ")[0]: line for line in ui.lines}
        assert "unpriced" in rows["Local"]
        assert "included" in rows["Plan"]
        assert "unmetered" in rows["Silent"]
        assert "$0" not in ui.text


async def test_the_tokenizer_is_offered_once_and_fetched_only_on_request(shop, shared, monkeypatch):
    asked = []

    def install(source):
        asked.append(source)
        shutil.copy(shared / "tokenizer" / "o200k_base.tiktoken", vocabulary.location())

    monkeypatch.setattr(vocabulary, "install", install)
    async with drive(explorer(shop.open()), notifications=True) as ui:
        await ui.until("Press T")
        await ui.press("2", "T", "enter")
        assert (ui.crumbs, asked) == (["Sessions"], [])
    async with drive(explorer(shop.open()), notifications=True) as ui:
        assert "Press T" not in ui.text
        await ui.press("T", "y")
        await ui.until("is installed")
    assert asked == [None]


async def test_today_moves_on_at_midnight(shop, monkeypatch):
    app = explorer(shop.open(), since="today")
    async with drive(app) as ui:
        assert "Lunch plans" in ui.text
        monkeypatch.setenv("HERMES_LENS_NOW", "2026-12-21T00:30:00Z")
        shop.session(title="Night shift", at=NOW + 12.2 * HOUR).user().answer()
        app.feed.follower.start()
        try:
            await ui.until("Night shift")
            assert "Lunch plans" not in ui.text
        finally:
            app.feed.follower.stop()


async def test_it_is_not_live_until_the_final_figures_are_shown(shop):
    async with explore(shop.open()) as ui:
        loaded, load = asyncio.Event(), ui.app.screen.load

        async def slowly(view):
            await loaded.wait()
            await load(view)

        ui.app.screen.load = slowly
        ui.app.feed.changes += 1
        ui.app.on_news()
        await ui.pilot.pause(0)
        assert "◐ reading" in ui.lines[0]
        loaded.set()
        await ui.until("● live")
