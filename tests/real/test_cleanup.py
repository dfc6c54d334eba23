"""Hermes itself reads what we changed."""

import json
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from hermes_lens.data.actions.config import set_config
from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.plan import Plan
from hermes_lens.data.hermes.home import find_home

CREATE_JOB = """
from cron.jobs import create_job
print(create_job("Say hello.", "every 2h", name="greeter")["id"])
"""
NEXT_RUN = """
import sys
from cron.jobs import get_due_jobs, get_job
print(len(get_due_jobs()), bool(get_job(sys.argv[1])["next_run_at"]))
"""
EDIT_MEMORY = """
import json
from tools.memory_tool import MemoryStore
store = MemoryStore()
store.load_from_disk()
results = [store.add("memory", "Lunch at noon."), store.replace("memory", "wiki", "No wiki.")]
print(json.dumps([result["success"] for result in results]))
"""
READ_CONFIG = """
import json
from hermes_cli.config import load_config
config = load_config()
print(json.dumps([config["tool_output"]["max_bytes"], config["agent"]["disabled_toolsets"],
                  config["approvals"]["mode"], config["model"]["provider"]]))
"""
START_SESSION = """
from hermes_state import SessionDB
db = SessionDB()
db.create_session("old", "cli")
db.append_message("old", "user", "Hello.")
"""
END_REASON = """
from hermes_state import SessionDB
print(SessionDB().get_session("old")["end_reason"])
"""
RUN_JOB = """
from cron.jobs import get_job
from cron.scheduler import run_job
print(run_job(get_job("hermes-lens-sweep"))[0])
"""


def last_line(printed):
    return printed.splitlines()[-1]


def test_a_job_that_we_pause_is_paused_and_runs_again_once_resumed(any_hermes, lens):
    id = last_line(any_hermes.script(CREATE_JOB))
    lens.json("clean", "cron", "--only", id, "--yes")
    assert "[paused]" in any_hermes("cron", "list", "--all")
    lens.json("clean", "cron", "--only", id, "--resume", "--yes")
    assert last_line(any_hermes.script(NEXT_RUN, id)) == "0 True"
    for _ in range(2):  # Hermes has rewritten the file by now
        assert lens.json("undo", "--yes")["held"] == []


def test_the_memory_tool_edits_a_cleaned_file_without_a_backup(hermes, lens):
    text = "\ufeffTea at four.\r\n§\r\n\r\nThe wiki is on port 81.\r\n§ \r\nTea at four.\r\n"
    path = hermes.write("memories/MEMORY.md", text)
    assert lens.json("clean", "memory", "--yes")["applied"]
    assert json.loads(last_line(hermes.script(EDIT_MEMORY))) == [True, True]
    assert not list(path.parent.glob("*.bak.*"))
    lens.json("undo", "--yes")
    entries = path.read_text(encoding="utf-8-sig").split("\n§\n")
    assert entries == ["Tea at four.", "No wiki.", "Tea at four.", "Lunch at noon."]


def test_hermes_sees_an_edited_config(recent_hermes):
    hermes, home = recent_hermes, find_home()
    values = {"tool_output.max_bytes": 9000, "agent.disabled_toolsets": ["tts"]}
    change = set_config(home.profiles[0], values | {"approvals.mode": "off"}, "test")
    apply(home, Plan("Set", [change]), [])
    assert json.loads(last_line(hermes.script(READ_CONFIG))) == [9000, ["tts"], "off", "custom"]


def test_hermes_runs_the_job_that_closes_stale_sessions(any_hermes, lens):
    any_hermes.environment["HERMES_CRON_SCRIPT_TIMEOUT"] = "300"
    any_hermes.script(START_SESSION)
    with closing(sqlite3.connect(any_hermes.home / "state.db")) as db, db:
        db.execute("UPDATE sessions SET started_at = ?", [time.time() - 9e5])
        db.execute("UPDATE messages SET timestamp = timestamp - 8e5")
    lens.json("clean", "script", "--only", "hermes-lens-sweep", "--yes")
    assert any_hermes.script(RUN_JOB + END_REASON).split()[-2:] == ["True", "startup_orphan_reap"]
    assert lens.json("history")["actions"][0]["quiet"]


KEEP_WRITING = """
import pathlib, sys, hermes_state
if sys.argv[1] == "delete":  # as on a file system that has no WAL
    hermes_state.apply_wal_with_fallback = lambda *args, **kwargs: "delete"
db = hermes_state.SessionDB()
db.create_session("busy", "cli")
pathlib.Path("writing").touch()
written = 0
while not pathlib.Path("stop").exists():
    db.append_message("busy", "user", "Still here.")
    written += 1
print(written)
"""


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_closing_and_undoing_never_fail_a_write_of_hermes(hermes, lens, journal):
    def ask(statement, *values):
        with closing(sqlite3.connect(hermes.home / "state.db", timeout=120)) as db, db:
            return db.execute(statement, values).fetchone()

    def until_it_has_a_turn(*words):
        """A writer that never pauses can keep us out, which is a message and no harm."""
        for _ in range(20):
            if (result := lens(*words, "--yes", "--quiet")).exit_code == 0:
                return
            assert "is locked" in result.stderr
        pytest.fail("It never had a turn.")

    with ThreadPoolExecutor() as pool:
        writer = pool.submit(hermes.script, KEEP_WRITING, journal)
        try:
            while not ((hermes.work / "writing").exists() or writer.done()):
                time.sleep(0.05)
            ask(
                "INSERT INTO sessions (id, source, started_at) WITH n(i) AS"
                " (SELECT 1 UNION SELECT i + 1 FROM n WHERE i < 500) SELECT i, 'cli', ? FROM n",
                time.time() - 9e5,
            )
            until_it_has_a_turn("clean", "sessions")
            assert ask("SELECT count(*) FROM sessions WHERE ended_at IS NULL") == (1,)
            for action in lens.json("history")["actions"]:
                until_it_has_a_turn("undo", action["id"])
        finally:
            (hermes.work / "stop").touch()
    assert ask("SELECT count(*) FROM messages") == (int(last_line(writer.result())),)
    assert ask("SELECT count(*) FROM sessions WHERE ended_at IS NULL") == (501,)
    assert ask("PRAGMA journal_mode") + ask("PRAGMA integrity_check") == (journal, "ok")
