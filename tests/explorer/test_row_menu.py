"""The menu of a row: what it offers, and that each offer does what it says."""

import shlex

import pytest

from hermes_lens.data.display import count
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.lens import Lens
from hermes_lens.data.results.bill import Scope, SessionRef
from tests.actions.helpers import jobs_of, snapshot
from tests.homes import DAY, NOW

from .conftest import JOB
from .driver import drive, explore, explorer
from .test_cleanup import still_open

LONG = "A title that goes on " + "and on " * 14 + "to its very end"


async def test_a_session_can_be_opened_and_its_id_copied(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "full_stop", "d")
        assert ui.app.clipboard == "task"
        await ui.press("full_stop")
        assert "Close this session" not in ui.text  # it has ended
        await ui.press("enter")
        assert ui.crumbs == ["Sessions", "Fix the checkout"]
        await ui.press("full_stop", "t")
        assert ui.crumbs[-1] == "transcript"


async def test_the_resume_command_names_the_home_and_the_profile(shop, monkeypatch):
    monkeypatch.delenv("HERMES_HOME")
    async with explore(shop.open()) as ui:
        await ui.press("2", "/patch", "enter", "full_stop", "r")
        command = f"HERMES_HOME={shop.path} hermes -p review --resume pr"
        assert shlex.split(ui.app.clipboard) == command.split()


@pytest.mark.parametrize(
    ("id", "words"),
    [("a b; $(x) 'q'", ["--resume", "a b; $(x) 'q'"]), ("--yolo", ["--resume=--yolo"])],
)
def test_an_id_stays_one_word_of_the_resume_command(home, monkeypatch, id, words):
    monkeypatch.setenv("HERMES_HOME", str(home.path))
    command = Lens.open(home.path).resume_command(SessionRef("default", id))
    assert shlex.split(command) == ["hermes", "-p", "default", *words]


async def test_a_stale_session_is_closed_after_a_preview_and_z_takes_it_back(home):
    home.session("idle", at=NOW - 9 * DAY).user().answer()
    async with explore(home.open()) as ui:
        await ui.press("2", "full_stop", "x")
        await ui.dialog("1 change")
        assert still_open(home) == {"idle"}
        await ui.press("y")
        assert still_open(home) == set()
        await ui.pilot.press("z")
        await ui.dialog("Undo")
        await ui.press("y")
        assert still_open(home) == {"idle"}


async def test_a_session_in_use_is_not_closed(shop):
    async with explore(shop.open()) as ui:
        await ui.press("2", "/lunch", "enter", "full_stop", "x")
        await ui.dialog("1 skipped")
        await ui.press("y", "escape")
        assert "chat" in still_open(shop)


async def test_a_job_is_paused_and_resumed(shop):
    job = {"id": JOB, "name": "inbox check", "enabled": True}
    shop.write(
        "cron/jobs.json", {"jobs": [job | {"schedule": {"kind": "interval", "minutes": 60}}]}
    )
    async with explore(shop.open()) as ui:
        for title, enabled in (("Pause 1 job", False), ("Resume 1 job", True)):
            await ui.press("5", "full_stop", "p")
            await ui.dialog(title)
            await ui.press("y")
            assert jobs_of(shop)[JOB]["enabled"] is enabled
            assert ("paused" in ui.cursor) is not enabled


@pytest.mark.parametrize(
    ("keys", "typed", "rule"),
    [
        ("5", "0.50", ("run_usd", 0.5, "default", JOB)),
        ("2 /patch enter", "2M", ("session_tokens", 2e6, "review", "")),
        ("a d", "20", ("daily_usd", 20, "", "")),
    ],
)
async def test_a_cap_binds_what_the_row_stands_for(shop, keys, typed, rule):
    async with explore(shop.open()) as ui:
        await ui.press(*keys.split(), "full_stop", "C", "x", "enter")
        assert "is not a limit" in ui.text
        await ui.press("ctrl+u", *typed, "enter")
        await ui.dialog("Set the cap")
        await ui.press("y")
        assert ui.app.view.lens.guard().rules.rules == (rule,)


@pytest.mark.parametrize(
    "keys", ["5 full_stop p", "2 /idle enter full_stop x", "5 full_stop C 5 enter"]
)
async def test_read_only_shows_the_change_and_makes_none(shop, keys):
    shop.session("idle", at=NOW - 9 * DAY).user().answer()
    before = snapshot(shop.path)
    async with explore(shop.open(), read_only=True) as ui:
        await ui.press(*keys.split())
        await ui.dialog("This is read-only")
        await ui.press("y", "right", "enter")
    assert snapshot(shop.path) == before


@pytest.mark.parametrize(
    ("keys", "part", "setting"),
    [
        ("2 /lunch enter", Scope(session=SessionRef("default", "chat")), "tool_output"),
        ("5", Scope(job=JOB), "job inbox check"),
        ("v o /tele enter", Scope(source="telegram"), "tool_output"),
    ],
)
async def test_a_what_if_replays_only_what_the_row_stands_for(shop, keys, part, setting):
    async with explore(shop.open()) as ui:
        await ui.press(*keys.split(), "full_stop", "i")
        own = ui.app.view.lens.totals(ui.app.view.within(part))
        assert setting in ui.cursor
        assert f"{count(own.tokens)} tokens" in next(line for line in ui.lines if "before" in line)


async def test_a_part_of_the_bill_offers_its_sessions_and_views(shop):
    async with explore(shop.open()) as ui:
        await ui.press("v", "o", "/telegram", "enter", "full_stop", "v", "m")
        assert "only source telegram" in ui.text
        assert "gpt-5.4-mini" in ui.text and "opus" not in ui.text


async def test_a_screens_own_keys_are_offered_under_their_letters(home):
    home.session("idle", title="Left open", at=NOW - 9 * DAY).user().answer()
    async with explore(home.open()) as ui:
        await ui.press("7", "full_stop", "space")
        assert "1 marked" in ui.text
        await ui.press("full_stop", "o")
        assert ui.crumbs == ["Cleanup", "Left open"]


async def test_a_cut_title_is_whole_in_the_menu_and_under_the_pointer(home):
    home.session(title=LONG).user().answer()
    async with drive(explorer(home.open()), tooltips=True) as ui:
        await ui.press("2")
        assert "very end" not in ui.text
        await ui.pilot.hover(offset=ui.spot("A title"))
        await ui.until("very end")
        await ui.press("full_stop")
        assert "very end" in ui.text


async def test_a_wide_terminal_shows_the_row_in_full_without_a_query(shop, monkeypatch):
    shop.session("long", title=LONG, at=NOW - DAY).user().answer()
    async with explore(shop.open(), (140, 30)) as ui:
        await ui.press("2")
        monkeypatch.setattr(Ledger, "ask", lambda *_: pytest.fail("a move asked the index"))
        layouts = []
        monkeypatch.setattr(ui.app.screen._compositor, "reflow", lambda *_: layouts.append(1))
        while "A title" not in ui.cursor[:30]:
            await ui.press("j")
        details = " ".join(" ".join(line[93:-1] for line in ui.lines).split())
        assert LONG in details and "model claude-opus-4.6" in details
        assert not layouts
