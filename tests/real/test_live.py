"""Beside a Hermes that never stops writing. A write that fails ends its process."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pytest

from .hermes import INSIDE


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_hermes_never_fails_a_write_and_the_totals_end_equal(hermes, lens, journal):
    def select(sql):
        with closing(sqlite3.connect(hermes.home / "state.db", timeout=120)) as db, db:
            return db.execute(sql).fetchall()

    command = [hermes.python, INSIDE / "write_without_pause.py", journal]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=hermes.environment, **pipes) as writer:
        assert writer.stdout.readline() == "writing\n"
        select("INSERT INTO sessions (id, source, started_at) VALUES ('old', 'cli', 1.7e9)")
        for _ in range(5):
            assert lens.json("report")["totals"]["tokens"] > 0
            closed = lens.json("clean", "sessions", "--yes")
            assert [change["target"] for change in closed["changes"]] == ["old"]
            assert lens.json("undo", "--yes")["applied"]
        written = json.loads(writer.communicate()[0])
    assert writer.returncode == 0
    totals = lens.json("report")["totals"]
    assert (totals["tokens"], totals["calls"]) == (written["tokens"], written["turns"])
    assert select("SELECT count(*) FROM sessions WHERE ended_at IS NOT NULL") == [(0,)]
    assert select("PRAGMA journal_mode") + select("PRAGMA integrity_check") == [(journal,), ("ok",)]
