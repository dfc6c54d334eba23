import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from hermes_lens.data import paths
from hermes_lens.data.demo import demo_home
from hermes_lens.data.hermes.version import release_of
from hermes_lens.data.replay.categories import CATEGORIES

from ..homes import DAY, NOW


def query(home, sql):
    with closing(sqlite3.connect(home.profiles[0].store)) as db:
        return db.execute(sql).fetchall()


def test_it_leaves_nothing_behind(tmp_path):
    before = dict(os.environ)
    with demo_home() as home:
        folder = home.root.parent
        code = "from hermes_lens.data import paths; print(paths.settings_file())"
        child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert child.stdout.strip() == str(paths.settings_file())
        assert paths.data_dir().resolve().is_relative_to(folder)
    assert not folder.exists()
    assert dict(os.environ) == before
    assert not list(tmp_path.iterdir())


def test_it_is_the_same_month_every_time():
    def sessions():
        with demo_home() as home:
            return query(home, "SELECT * FROM sessions")

    assert sessions() == sessions()


@pytest.mark.parametrize("hours", [0, -11.9, 11.9])
def test_it_is_a_month_of_hermes_0_19_that_ends_now(monkeypatch, hours):
    now = NOW + hours * 3600
    monkeypatch.setattr("hermes_lens.data.clock.now", lambda: now)
    with demo_home() as home:
        assert [release_of(profile).name for profile in home.profiles] == ["0.19", "0.19"]
        [(first, last)] = query(home, "SELECT min(timestamp), max(timestamp) FROM messages")
        assert first < now - 30 * DAY
        assert now - 900 < last < now


def test_counters_follow_from_the_transcripts():
    with demo_home() as home:
        assert not query(
            home,
            """SELECT id FROM sessions s WHERE api_call_count > 0 AND (
                api_call_count != (SELECT count(DISTINCT coalesce(tool_calls, id)) FROM messages
                    WHERE session_id = s.id AND role = 'assistant')
                AND id NOT IN (SELECT session_id FROM messages WHERE compacted)
                OR cache_read_tokens != (SELECT sum(cache_read_tokens) FROM session_model_usage
                    WHERE session_id = s.id AND task = ''))""",
        )
        [(usd,)] = query(home, "SELECT sum(estimated_cost_usd) FROM session_model_usage")
        assert 200 < usd < 600


def test_the_report_the_audit_and_each_detector_have_something_to_show(lens):
    with demo_home():
        report, audit = lens.json("report"), lens.json("audit")
        findings = lens.json("findings")["findings"]
    assert len({finding["detector"] for finding in findings}) == 13
    totals, categories = report["totals"], {row["name"] for row in report["categories"]}
    assert totals["unpriced_tokens"] and totals["included_tokens"] and totals["unmetered_sessions"]
    assert report["unrecorded"]["tokens"]
    assert categories == set(CATEGORIES) - {"unattributed"}
    assert {item["kind"] for item in audit["memory"]} >= {"duplicate", "contradiction", "stale"}
    assert len({item["kind"] for item in audit["cron"]}) == 4
    assert audit["sessions"] and audit["disk"] and audit["script"]
