"""The Findings tab, the what-if panel and the budget, by real key presses."""

import re

import pytest

from hermes_lens.data.hermes.home import find_home
from tests.explorer.driver import LARGE, explore
from tests.homes import DAY, HOUR, NOW

from .helpers import CONFIG, chat, shell_output, unused_server

SERVER = 'MCP server "crm" is never called'


@pytest.fixture
def wasteful(home):
    unused_server(home)
    session = home.session(at=NOW - 2 * HOUR, title="Read the log").user()
    session.tool("terminal", shell_output(11_000).replace(" the", " LOG", 1), command="cat log")
    for _ in range(24):
        session.answer().user()
    return home


async def choose(ui, words):
    await ui.press("6", "tab", "slash", *words, "enter")


async def test_fix_first_opens_a_finding_and_its_evidence_the_very_message(wasteful):
    async with explore(wasteful.open(), LARGE) as ui:
        assert "avoidable" in ui.text and "2 changes save" in ui.text
        await ui.press("tab", "slash", *"terminal", "enter", "enter")
        assert "Risk: low" in ui.text and "Read the log" in ui.cursor
        await ui.press("y")
        assert "Keep command output short" in ui.app.clipboard
        await ui.press("enter")
        assert "cat log" in ui.text and "LOG the" in ui.text


async def test_a_session_has_its_own_wastes_and_prompt(wasteful, lens):
    async with explore(wasteful.open()) as ui:
        await ui.press("2", "/Read the log", "enter", "enter")
        analysis = lens.json("analyze", ui.app.screen.ref.id)
        await ui.press("f", "y")
        assert f"~${analysis['avoidable']['usd']:.2f} avoidable" in ui.text
        assert ui.app.clipboard == analysis["prompt"]
        await ui.press("/oversized", "enter", "enter", "enter")
        assert "LOG the" in ui.text


async def test_apply_asks_first_then_tracks_and_undoes(wasteful):
    config = wasteful.path / "config.yaml"
    async with explore(wasteful.open()) as ui:
        await choose(ui, "crm")
        await ui.pilot.press("A")
        await ui.until("+    enabled: false")
        await ui.press("enter")  # the button in focus cancels
        assert config.read_text() == CONFIG
        await ui.pilot.press("A")
        await ui.until("+    enabled: false")
        await ui.press("y")
        assert "enabled: false" in config.read_text()
        assert "applied" in ui.cursor and "Too little use" in " ".join(ui.text.split())
        await ui.pilot.press("z")
        await ui.until("Undo action 1")
        await ui.press("y")
        assert config.read_text() == CONFIG and "applied" not in ui.cursor


async def test_read_only_shows_the_plan_and_writes_nothing(wasteful):
    async with explore(wasteful.open(), read_only=True) as ui:
        await choose(ui, "crm")
        await ui.pilot.press("A")
        await ui.until("nothing can be changed")
        await ui.press("y", "escape")
    assert (wasteful.path / "config.yaml").read_text() == CONFIG


async def test_dismiss_and_done_take_a_finding_out_of_fix_first(wasteful, lens):
    async with explore(wasteful.open(), LARGE) as ui:
        await choose(ui, "crm")
        await ui.press("d")
        assert "dismissed" in ui.cursor and lens.json("findings")["dismissed"]
        await ui.press("o", "x")
        assert "done" in ui.cursor and "1 tracked" in ui.text
        await ui.press("1")
        assert "1 change saves" in ui.text and "crm" not in ui.text.partition("1 change")[2][:400]


async def test_the_saving_moves_with_the_value(wasteful, lens):
    def saved():
        return float(re.search(r"Saves ~\$([\d.]+)", ui.text)[1])

    async with explore(wasteful.open()) as ui:
        await ui.press("a", "i")
        assert "Nothing is changed yet" in ui.text
        await ui.press("left")
        little = saved()
        await ui.press("left", "left")
        assert "16000" in ui.cursor and saved() > little
        await ui.press("enter", *"few", "enter")
        assert "whole number" in ui.text
        await ui.press(*["backspace"] * 3, *"9000", "enter")
        expected = lens.json("whatif", "tool_output.max_bytes=9000")["saving"]["usd"]
        assert saved() == round(expected, 2)
        await ui.press("slash", *"threshold", "enter", "left")
        assert "does nothing here" in ui.text
        await ui.press("x", "y")
        assert ui.app.clipboard == "hermes-lens whatif tool_output.max_bytes=9000"
        await ui.pilot.press("A")
        await ui.until("max_bytes: 9000")
        await ui.press("y")
        assert "Nothing is changed yet" in ui.text
    assert "max_bytes: 9000" in (wasteful.path / "config.yaml").read_text()


async def test_a_finding_opens_the_panel_on_its_own_setting(wasteful):
    async with explore(wasteful.open()) as ui:
        await choose(ui, "crm")
        await ui.press("i")
        assert re.search("crm.enabled +on +off", ui.cursor) and "Saves ~$" in ui.text
        await ui.press("right")
        assert "Nothing is changed yet" in ui.text


async def test_the_overview_follows_a_limit_and_an_unusual_day_opens(home):
    for days_ago in range(8):
        chat(home, 1, size=90_000 if days_ago == 1 else 10, at=NOW - HOUR - days_ago * DAY)
    async with explore(home.open()) as ui:
        assert "month's end" in ui.text and "Dec 19 was" in ui.text
        await ui.press("B", "M", *"0.5", "enter", "enter")
        assert ui.crumbs[-1] == "Dec 19"
        await ui.press("escape", "escape")
        assert "of $0.50 a month, over" in ui.text
        await ui.press("w", "t", "B", "enter", "enter")
        assert "1 session" in ui.text and "today" not in ui.lines[0]


@pytest.mark.parametrize("moves", [[], ["g"]])
async def test_z_undoes_what_was_just_applied_wherever_the_cursor_is(wasteful, moves):
    config = wasteful.path / "config.yaml"
    async with explore(wasteful.open()) as ui:
        await ui.press("6")
        await ui.pilot.press("A")
        await ui.until("config.yaml")
        await ui.press("y")
        assert config.read_text() != CONFIG and "applied" in ui.cursor
        await ui.press(*moves)
        await ui.pilot.press("z")
        await ui.until("Undo action 1")
        await ui.press("y")
        assert config.read_text() == CONFIG


async def test_the_header_names_the_profile_of_a_findings_what_if(wasteful):
    wasteful.profile("other").session().user().answer()
    async with explore(wasteful.open()) as ui:
        await ui.press("6", "i")
        assert "default" in ui.lines[0] and "all profiles" not in ui.lines[0]
        await ui.press("a", "i")
        assert "all profiles" in ui.lines[0]


async def test_an_applied_finding_keeps_the_saving_that_it_showed(recorded):
    async with explore(find_home(recorded("v0.19"))) as ui:
        await ui.press("6", "tab")
        saves = re.findall(r"~\$[\d.]+", ui.cursor)
        await ui.pilot.press("A")
        await ui.until("Cancel")
        await ui.press("y")
        assert "applied" in ui.cursor and re.findall(r"~\$[\d.]+", ui.cursor) == saves
