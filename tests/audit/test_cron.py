"""Jobs, routes and scripts."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.audit.audit import Audit
from hermes_lens.data.audit.cron import audit_cron
from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.cron import jobs_in, read_jobs
from hermes_lens.data.hermes.home import Profile

from ..actions.helpers import job, jobs_of, outputs, profile, snapshot
from ..homes import DAY, NOW


def found(home, area):
    return getattr(Audit(home.open().profiles, 48, []), area)


def kinds(home, *jobs):
    home.write("cron/jobs.json", {"jobs": jobs})
    return [(item.kind, item.target) for item in found(home, "cron")]


@pytest.mark.parametrize(
    "document",
    [
        {"jobs": [{"id": "a", "schedule": {"kind": "cron", "expr": "0 7 * * *"}}], "version": 1},
        {"jobs": {"a": {"schedule": "0 7 * * *", "enabled_toolsets": []}}},
        {"a": {"schedule": "0 7 * * *"}, "updated_at": "now"},
        [{"job_id": "a", "cron": "0 7 * * *", "repeat": -1, "deliver": "local,origin"}],
        [{"name": "a", "schedule": None, "schedule_display": "0 7 * * *", "no_agent": "false"}],
        '\ufeff[{"id": "a",\r\n "prompt": "raw\ttab", "schedule": "0 7 * * *"}, {}]',
    ],
)
def test_every_shape_reads_alike(home, document):
    home.write("cron/jobs.json", document)
    (read,) = read_jobs(profile(home), warnings := [])
    assert (read.id, read.schedule, read.agent, read.enabled) == ("a", "0 7 * * *", True, True)
    assert read.enabled_toolsets is None and not warnings


def test_one_odd_job_costs_only_itself(home):
    home.write("cron/jobs.json", [None, job("a", skills=7, prompt=["x"], schedule=[]), job("b")])
    jobs = read_jobs(profile(home), warnings := [])
    assert [j.id for j in jobs] == ["a", "b"]
    assert "entry 1" in warnings[0]


KEYS = st.sampled_from(
    [*job("a"), "jobs", "script", "context_from", "skills", "last_status", "expr"]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text(max_size=5) | st.just("error"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=5),
    max_leaves=6,
)


@given(VALUES | st.lists(st.dictionaries(KEYS, VALUES, max_size=5), max_size=3))
def test_any_json_gives_jobs_or_a_message(document):
    try:
        jobs = jobs_in(document, Path("jobs.json"), [])
    except LensError as error:
        assert "list of jobs" in str(error)
    else:
        items = audit_cron(Profile.at("default", Path("nowhere")), jobs, [])
        assert {item.target for item in items} <= {j.id for j in jobs}


def test_an_error_says_whether_it_looks_environmental(home):
    kinds(
        home,
        job("a", last_status="error", last_error="ConnectionError: [Errno 111] Connection refused"),
        job("b", last_status="error", last_error="KeyError: 'total' in line 503", prompt="Sum up."),
        job("c", last_status="error", enabled=False),
    )
    first, second = found(home, "cron")
    assert "Connection refused. It looks environmental" in first.why
    assert "does not look environmental" in second.why


def test_redundant_jobs_and_near_misses(home):
    task = "Summarise the unread mail in the support inbox."
    at = [{"kind": "cron", "expr": f"0 {hour} * * *"} for hour in (8, 20)]
    again = job("b", prompt="Please summarise unread mail in the support inbox")
    assert kinds(home, job("a", prompt=task), again) == [("redundant", "b")]
    assert not kinds(home, job("a", prompt=task), job("b", prompt=task.replace("support", "sales")))
    assert not kinds(home, *(job(str(n), prompt=task, schedule=at[n]) for n in (0, 1)))
    assert not kinds(home, job("a", prompt=task), job("b", prompt=task, deliver="slack"))
    scripts = [job(id, no_agent=True, script=name) for id, name in zip("abc", "xyx", strict=True)]
    assert kinds(home, *scripts) == [("redundant", "c")]


def test_a_job_fed_by_one_that_no_longer_runs(home):
    outputs(home, "source", 1)
    reader = job("reader", context_from=["source"])
    assert not kinds(home, job("source"), reader)
    assert kinds(home, job("source", enabled=False), reader) == [("stale_input", "reader")]
    assert "49d old" in found(home, "cron")[0].why


def test_a_job_that_goes_against_memory(home):
    home.write("memories/USER.md", "Never post to X.\n§\nNever push to main without asking.")
    assert kinds(home, job("a", prompt="Write a post and publish it to X.")) == [
        ("contradicts_memory", "a")
    ]
    for prompt in (
        "Post the news to Slack.",
        "Draft a note. Do not post it to X.",
        "Push to main.",
    ):
        assert not kinds(home, job("a", prompt=prompt))


def test_only_a_named_job_is_paused_or_resumed(home, lens):
    kinds(home, job("a", last_status="error"), job("b"))
    assert [h["target"] for h in lens.json("clean", "--yes")["held"]] == ["a"]
    assert jobs_of(home)["a"]["enabled"]
    lens.json("clean", "cron", "--only", "a", "--reason", "no model", "--yes")
    paused = jobs_of(home)["a"]
    assert (paused["enabled"], paused["state"], paused["paused_reason"]) == (
        False,
        "paused",
        "no model",
    )
    lens.json("clean", "cron", "--resume", "--only", "a", "--yes")
    assert (jobs_of(home)["a"]["state"], jobs_of(home)["a"]["next_run_at"]) == ("scheduled", None)
    assert jobs_of(home)["b"] == job("b")


def test_a_one_shot_whose_time_has_passed_is_not_resumed(home, lens):
    kinds(home, job("a", enabled=False, schedule={"kind": "once", "run_at": "2026-01-01T00:00"}))
    assert "has passed" in lens.json("clean", "--resume", "--only", "a", "--yes")["held"][0]["why"]


def test_routes_that_answer_again(home):
    routes = {"cut": {"resume_pending": True}, "stopped": {"suspended": True}, "idle": {}}
    routes |= {"busy": {}, "fresh": {}}
    for id in routes:
        chat = home.session(id, at=NOW - 9 * DAY, source="telegram")
        if id != "fresh":
            chat.wait(0 if id == "idle" else 9 * DAY - 60).user()
    home.write("sessions/sessions.json", {id: {"session_id": id} for id in routes})
    for id, more in routes.items():
        home.insert(
            "gateway_routing", session_key=id, entry_json=json.dumps({"session_id": id} | more)
        )
    assert {item.target: item.kind for item in found(home, "sessions")} == {
        "cut": "resume_pending",
        "stopped": "suspended",
        "idle": "idle_route",
        "fresh": "held",
    }
    assert all("/new" in item.why for item in found(home, "sessions"))


CLOSE = 'db.execute("""\n UPDATE sessions SET ended_at = started_at + 3600\n WHERE {} < ?""")'


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("SELECT * FROM sessions WHERE started_at < ?", "no_closing"),
        ("# UPDATE sessions SET ended_at = 1 WHERE started_at < 2", "no_closing"),
        (CLOSE.format("ended_at IS NULL AND started_at"), "closes_by_start"),
        (CLOSE.format("(SELECT max(timestamp) FROM messages)"), "closes"),
    ],
)
def test_the_export_script_is_read(home, code, kind):
    home.write("scripts/hermes-session-export.py", code)
    assert [item.kind for item in found(home, "script")] == [kind]


def test_the_sweep_job_is_added_by_name_and_works(home, lens):
    home.session("s", at=NOW - 9 * DAY)
    before = snapshot(home.path)
    assert not lens.json("clean", "script", "--yes")["applied"]
    lens.json("clean", "script", "--only", "hermes-lens-sweep", "--yes")
    added = jobs_of(home)["hermes-lens-sweep"]
    assert added["no_agent"]
    ran = subprocess.run(
        [sys.executable, home.path / "scripts" / added["script"]], capture_output=True
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert not found(home, "open")
    for id in (2, 1):
        lens.json("undo", id, "--yes")
    assert snapshot(home.path).keys() ^ before.keys() <= {home.path / "cron"}


def test_a_script_runs_only_when_confirmed_and_within_its_limit(home, lens):
    home.write("scripts/hermes-session-export.py", "open('ran', 'w'); print('exported')")
    home.write("scripts/slow.py", "import time; time.sleep(600)")
    kinds(home, job("slow", script="slow.py"), job("out", script="../state.db"))
    assert not lens.json("run-script")["ran"] and not (home.path / "scripts/ran").exists()
    assert lens.json("run-script", "--yes")["output"].strip() == "exported"
    assert "Stopped at the time limit" in lens("run-script", "slow", "--yes", "--timeout", 1).output
    assert "no script" in lens("run-script", "out", "--yes").stderr
