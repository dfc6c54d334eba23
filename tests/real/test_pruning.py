"""What we say of Hermes's pruning, held against the pruning itself."""

import shutil
import sqlite3
import time
from contextlib import closing
from datetime import date

import pytest

from hermes_lens.data import paths
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.hermes.version import release_of

from ..homes import DAY
from .conftest import FORKS

START_SESSIONS = """
import sys
from hermes_state import SessionDB
db = SessionDB()
for id in sys.argv[1:]:
    db.create_session(id, "cli")
    db.append_message(id, "user", "Hello.")
"""


def sql(hermes, statement, *values):
    with closing(sqlite3.connect(hermes.home / "state.db")) as db, db:
        return db.execute(statement, values).fetchall()


def plant(hermes, **ages):
    """Sessions, by the days since their start and since their message.

    `control` has ended long ago, so it is gone once Hermes has pruned.
    """
    ages["control"] = (100, 100)
    hermes.script(START_SESSIONS, *ages)
    for id, days in ages.items():
        started, spoke = (time.time() - n * DAY for n in days)
        sql(hermes, "UPDATE sessions SET started_at = ? WHERE id = ?", started, id)
        sql(hermes, "UPDATE messages SET timestamp = ? WHERE session_id = ?", spoke, id)
    if sql(hermes, "SELECT 1 FROM pragma_table_info('sessions') WHERE name = 'last_activity_at'"):
        sql(hermes, "UPDATE sessions SET last_activity_at = NULL")
    end = "ended_at = started_at, end_reason = 'cli_close'"
    sql(hermes, f"UPDATE sessions SET {end} WHERE id = 'control'")
    return set(ages)


def survivors_of_a_start(hermes, planted):
    hermes("chat", "-Q", "-t", "file", "-q", "Hello.")
    return planted & {id for (id,) in sql(hermes, "SELECT id FROM sessions")}


@pytest.mark.parametrize(("schema", "version"), FORKS.items())
def test_an_old_session_outlives_its_close_under_default_settings(
    start_hermes, lens, schema, version
):
    hermes = start_hermes(version)
    planted = plant(hermes, old=(100, 100))
    release = release_of(find_home().profiles[0])
    assert release.schema == schema and release.lean_tail and release.counts_from_usage

    cleaned = lens.json("clean", "--yes")

    assert [change["target"] for change in cleaned["changes"]] == ["old"]
    [(ended_at,)] = sql(hermes, "SELECT ended_at FROM sessions WHERE id = 'old'")
    prunes = schema >= 30
    assert (str(date.fromtimestamp(ended_at + 90 * DAY)) in " ".join(cleaned["notes"])) == prunes
    assert survivors_of_a_start(hermes, planted) == ({"old"} if prunes else planted)
    assert lens.json("undo", "--yes")["held"] == []
    assert sql(hermes, "SELECT ended_at, end_reason FROM sessions WHERE id = 'old'") == [
        (None,) * 2
    ]
    assert sql(hermes, "SELECT content FROM messages WHERE session_id = 'old'") == [("Hello.",)]


def test_what_is_held_is_just_what_hermes_would_delete(any_hermes, lens):
    hermes = any_hermes
    hermes.configure(sessions={"auto_prune": True, "retention_days": 30})
    planted = plant(hermes, old=(40, 40), long=(40, 10), recent=(10, 10))

    closed = {change["target"] for change in lens.json("clean", "sessions", "--yes")["changes"]}

    # The held ones get the same write behind the lens's back, to see whether it was right.
    end = "ended_at = ?, end_reason = 'startup_orphan_reap'"
    sql(hermes, f"UPDATE sessions SET {end} WHERE ended_at IS NULL", time.time())
    assert "recent" in closed and survivors_of_a_start(hermes, planted) == closed
    assert lens.json("undo", "--yes")["held"] == []


def test_a_report_outlasts_the_pruning_and_the_cache(start_hermes, lens):
    hermes = start_hermes(FORKS[30])
    for question in ("Hello.", "And again."):
        hermes("chat", "-Q", "-t", "file", "-q", question)
    old = {id for (id,) in sql(hermes, "SELECT id FROM sessions")}
    ages = {
        "sessions": ("started_at", "ended_at", "last_activity_at"),
        "messages": ("timestamp",),
        "session_model_usage": ("first_seen", "last_seen"),
    }
    sql(hermes, "UPDATE sessions SET ended_at = coalesce(ended_at, started_at + 60)")
    for table, columns in ages.items():
        sql(hermes, f"UPDATE {table} SET {', '.join(f'{c} = {c} - {100 * DAY}' for c in columns)}")
    sql(hermes, "DELETE FROM state_meta WHERE key LIKE '%prune%'")  # it prunes once a day
    report = ("report", "--until", str(date.fromtimestamp(time.time() - 50 * DAY)))
    before = lens.json(*report)

    assert survivors_of_a_start(hermes, old) == set()
    shutil.rmtree(paths.cache_dir())

    after = lens.json(*report)
    assert after["totals"]["archived_tokens"] == before["totals"]["tokens"] > 0
    after["totals"]["archived_tokens"] = 0
    assert after == before
