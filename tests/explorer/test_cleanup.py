"""The Cleanup screen by its keys, with the store and the files checked at each step."""

import asyncio
import sqlite3
from contextlib import asynccontextmanager, closing

from hermes_lens.data.actions.journal import history
from hermes_lens.data.demo import demo_home
from hermes_lens.data.hermes import connection
from hermes_lens.data.lens import Lens
from hermes_lens.data.results.changes import Choice
from hermes_lens.screens.registry import TABS
from tests.actions.helpers import clutter, jobs_of, snapshot
from tests.homes import DAY, HOUR, NOW

from .driver import explore

SECTIONS = ["Sessions", "Memory", "Cron", "Disk", "Space", "Script", "History"]
MEMORY = "memories/MEMORY.md"


@asynccontextmanager
async def cleanup(home, section="Sessions", **options):
    async with explore(home, **options) as ui:
        await ui.press(str(list(TABS).index("Cleanup") + 1), *["tab"] * SECTIONS.index(section))
        yield ui


async def ask(ui, *keys, title=""):
    """Press keys that bring up a dialog, whose plan is made in a thread."""
    await ui.press(*keys)
    async with asyncio.timeout(60):
        while not (ui.app.screen.is_modal and title in ui.app.screen.heading and "esc" in ui.text):
            await ui.pilot.pause(0.02)


def told(ui):
    return [note.message for note in ui.app._notifications][-1]


def still_open(home):
    return {id for (id,) in home.sql("SELECT id FROM sessions WHERE ended_at IS NULL")}


async def test_cancel_confirm_and_undo_after_a_restart(home):
    clutter(home).session("live", at=NOW - HOUR)
    before = snapshot(home.path)
    async with cleanup(home.open()) as ui:
        assert "2 stale   1 live" in ui.text
        for cancel in ("enter", "escape"):
            await ask(ui, "c")
            assert "end_reason = startup_orphan_reap" in ui.text
            await ui.press(cancel)
            assert snapshot(home.path) == before
        await ask(ui, "space", "c")
        await ui.press("y")
        assert still_open(home) == {"s2", "live"}
        assert "1 stale" in ui.text and "open 3 → 2" in told(ui)
    async with cleanup(home.open()) as ui:
        await ui.press("z")
        assert snapshot(home.path) == before and "2 stale" in ui.text


async def test_a_profile_that_is_called_all_is_one_profile(home):
    called_all = home.profile("all")
    for profile in (home, called_all):
        profile.session("idle", at=NOW - 9 * DAY).user().answer()
    async with cleanup(home.open(), profile="all") as ui:
        await ask(ui, "c")
        await ui.press("y")
        assert (still_open(home), still_open(called_all)) == ({"idle"}, set())


async def test_a_session_that_wakes_during_the_dialog_stays_open(home):
    async with cleanup(clutter(home).open()) as ui:
        await ask(ui, "c")
        home.insert("messages", session_id="s1", timestamp=NOW)
        await ui.press("y")
        assert still_open(home) == {"s1"} and "woke up" in told(ui)


async def test_a_chat_closes_only_when_marked_and_a_held_one_never(home):
    for id in ("free", "routed"):
        home.session(id, at=NOW - 9 * DAY, source="slack", title="[/plan \x1b[2J")
    home.write("sessions/sessions.json", {"k": {"session_id": "routed"}})
    async with cleanup(home.open()) as ui:
        assert "[/plan" in ui.cursor
        await ask(ui, "c")
        await ui.press("y", "escape")
        assert len(still_open(home)) == 2
        await ask(ui, "ctrl+a", "c")
        await ui.press("y")
        assert still_open(home) == {"routed"}
        await ui.press("o")
        assert len(ui.crumbs) == 2


async def test_the_hours_can_be_changed(home):
    home.session("s", at=NOW - 5 * HOUR)
    async with cleanup(home.open()) as ui:
        await ui.press("H", "x", "enter")
        assert "above 0" in ui.text
        await ui.press("ctrl+u", "4", "enter")
        assert "1 stale" in ui.text and "after 4 idle hours" in ui.text


async def test_read_only_shows_the_plan_and_cannot_apply_it(home):
    before = snapshot(clutter(home).path)
    async with cleanup(home.open(), read_only=True) as ui:
        await ask(ui, "c")
        await ui.press("y", "right", "enter")
    assert snapshot(home.path) == before


async def test_a_locked_store_is_a_message(home, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.1)
    async with cleanup(clutter(home).open()) as ui:
        with closing(sqlite3.connect(home.store)) as db:
            db.execute("BEGIN IMMEDIATE")
            await ask(ui, "c")
            await ui.press("y")
        assert "is locked" in told(ui) and len(still_open(home)) == 2


async def test_merging_rewriting_and_dropping_memory(home):
    text = "Use tabs.\n§\nNever use tabs.\n§\nTea at four.\n§\nTea at four."
    path = home.write(MEMORY, text)
    async with cleanup(home.open(), "Memory") as ui:
        ui.app.notify("This would cover the buttons.")
        await ask(ui, "enter", title="contradiction")
        assert not ui.app._notifications
        await ask(ui, "tab", "tab", "enter", title="Merge")  # Keep 2
        assert "-Use tabs." in ui.text
        await ui.press("escape")  # back to the editor, which still has the text
        assert path.read_text(encoding="utf-8") == text and ui.app.screen.area.text
        await ask(ui, "ctrl+s", title="Merge")
        await ui.press("y")
        await ui.until("Memory 1")
        await ask(ui, "g", "enter", "end", "1", "q", "ctrl+s", title="Rewrite")
        await ui.press("y")
        await ui.until("tabs.1q")
        await ask(ui, "G", "d")
        await ui.press("y")
        assert path.read_text(encoding="utf-8") == "Never use tabs.1q\n§\nTea at four."
        await ui.press("z", "z", "z")
        assert path.read_text(encoding="utf-8") == text


async def test_pausing_with_a_reason_and_resuming(home):
    async with cleanup(clutter(home).open(), "Cron") as ui:
        assert "failing" in ui.cursor
        await ask(ui, "enter", *"down", "enter", title="Pause 1")
        await ui.press("y")
        assert jobs_of(home)["bbb"]["paused_reason"] == "down" and "paused" in ui.cursor
        await ask(ui, "enter", title="Resume")
        await ui.press("y")
        assert jobs_of(home)["bbb"]["enabled"]


async def test_an_older_action_is_undone_from_history_and_purge_asks(home):
    async with cleanup(clutter(home).open(), "Disk") as ui:
        for keys in (["enter"], ["c"]):
            await ask(ui, *keys)
            await ui.press("y")
        assert "There are no leftover files" in ui.text
        await ask(ui, "tab", "tab", "tab", "down", "enter", title="Undo action 1")
        await ui.press("y")
        assert (home.path / f"{MEMORY}.bak.1").exists() and "undone" in ui.cursor
        await ask(ui, "P")
        assert "final" in ui.text
        await ui.press("y")
        assert history(home.open(), [])[0].purged
        await ask(ui, "b")
        assert "orphaned folders" in ui.text


async def test_a_script_runs_only_when_confirmed(home):
    home.write("scripts/hermes-session-export.py", "open('ran', 'w'); print('exported 3')")
    async with cleanup(home.open(), "Script") as ui:
        await ask(ui, "enter")
        await ui.press("enter")
        assert not (home.path / "scripts/ran").exists()
        await ask(ui, "enter")
        await ask(ui, "y", title="Exit status 0")
        assert "exported 3" in ui.text


async def test_every_action_works_in_the_demo():
    keys = {"Sessions": ["c"], "Memory": ["c"], "Cron": ["enter", "enter"], "Disk": ["c"]}
    keys["Script"] = ["G", "enter"]
    with demo_home() as home:
        before = snapshot(home.root)
        async with cleanup(home, indexed=False) as ui:
            for section in SECTIONS:
                if section in keys:
                    await ask(ui, *keys[section], title="Pause 1" * (section == "Cron"))
                    await ui.press("y")
                await ui.press("tab")
            assert len(history(home, [])) == len(keys)
            await ui.press(*"z" * len(keys))
        assert snapshot(home.root) == before


async def test_after_a_quiet_action_undo_says_where_to_find_it(home):
    lens = Lens.open(clutter(home).path)
    lens.apply(lens.plan_sessions(lens.audit(), Choice()), quiet=True)
    async with cleanup(home.open()) as ui:
        await ui.press("z")
        assert "History" in told(ui) and not still_open(home)
