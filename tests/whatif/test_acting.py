"""Applying, dismissing and tracking findings, from a shell."""

import json
from datetime import UTC, datetime

import pytest
import yaml

from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.settings import plan_settings
from hermes_lens.data.findings.marks import marks_file
from tests.homes import DAY, NOW, HomeBuilder

from .helpers import CONFIG, JOB, chat, job_with_runs, unused_server


@pytest.fixture
def finding(home, lens):
    unused_server(home)
    return opened(lens)[0]


def opened(lens, *words):
    return [f["id"] for f in lens.json("findings", "--detectors", "mcp", *words)["findings"]]


def move_on(monkeypatch, days):
    monkeypatch.setenv("HERMES_LENS_NOW", datetime.fromtimestamp(NOW + days * DAY, UTC).isoformat())


def test_apply_shows_the_diff_and_writes_only_when_told(home, lens, finding):
    for words in ([], ["--dry-run", "--yes"]):
        assert "+    enabled: false" in lens("apply", finding, *words).stdout
    assert lens("apply", finding, "--yes", "--read-only").exit_code == 1
    assert "crm" in lens("apply", finding, "--prompt").stdout
    assert (home.path / "config.yaml").read_text() == CONFIG and opened(lens) == [finding]
    assert lens.json("apply", finding[:5], "--yes")["applied"]
    assert (home.path / "config.yaml").read_text() == CONFIG + "    enabled: false\n"
    assert opened(lens) == []


def test_the_observed_change_follows_once_there_is_use_enough(home, lens, finding, monkeypatch):
    lens("apply", finding, "--yes")
    (tracked,) = lens.json("findings")["tracked"]
    assert (tracked["state"], tracked["unit"], tracked["observed"]) == ("applied", "session", None)
    assert "Too little use to tell" in lens("findings").stdout
    move_on(monkeypatch, 2)
    for number in range(5):
        chat(home, 8, at=NOW + DAY + number * 999, overhead=6000)
    (tracked,) = lens.json("findings")["tracked"]
    assert tracked["observed"] == pytest.approx(tracked["predicted"], rel=0.05)
    assert "Observed -100%" in lens("findings").stdout


def test_an_undone_apply_is_open_and_no_longer_tracked(home, lens, finding):
    lens("apply", finding, "--yes")
    lens("undo", "--yes")
    assert (home.path / "config.yaml").read_text() == CONFIG
    assert opened(lens) == [finding] and lens.json("findings")["tracked"] == []


def test_a_dismissed_finding_returns_when_its_saving_doubles(home, lens, finding):
    lens("dismiss", finding)
    assert opened(lens) == [] and finding in lens("findings").stdout
    unused_server(home, sessions=6)
    assert opened(lens) == []
    unused_server(home, sessions=8)
    assert opened(lens) == [finding]


def test_done_is_tracked_until_restored_or_still_found_later(home, lens, finding, monkeypatch):
    lens("done", finding)
    assert opened(lens) == [] and lens.json("findings")["tracked"][0]["state"] == "done"
    lens("restore", finding)
    assert opened(lens) == [finding] and "not dismissed" in lens("restore", finding).stderr
    lens("done", finding)
    move_on(monkeypatch, 31)
    unused_server(home, last=NOW + 30 * DAY)
    assert opened(lens) == [finding]
    assert abs(lens.json("findings")["tracked"][0]["observed"]["tokens"]) < 100


def test_a_job_that_runs_less_often_is_tracked_by_the_day(home, lens):
    job_with_runs(home, runs=30, first=NOW - 30 * 3600)
    (found,) = lens.json("findings", "--detectors", "heartbeat")["findings"]
    assert lens.json("apply", found["id"], "--yes")["changes"][0]["target"] == JOB
    (tracked,) = lens.json("findings")["tracked"]
    assert tracked["unit"] == "day"
    assert tracked["before"]["tokens"] == pytest.approx(24 * 5520, rel=0.05)


@pytest.mark.parametrize("content", ["{", "[]", '{"format": 2, "findings": 7}'])
def test_states_that_cannot_be_read_are_never_written_over(home, lens, finding, content):
    path = marks_file(home.open())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    assert str(path) in lens.json("findings")["warnings"][0] and opened(lens) == [finding]
    assert lens("dismiss", finding).exit_code == 1
    answer = lens.json("apply", finding, "--yes")
    assert answer["applied"] and "not tracked" in answer["warnings"][0]
    assert path.read_text() == content


def test_format_1_still_opens(home, lens, finding):
    mark = {"state": "done", "at": NOW, "profile": "default", "title": "Old", "per_month": {}}
    watch = {"unit": "run", "before": {"tokens": 9, "usd": 1}, "predicted": {"usd": 0.5}}
    path = marks_file(home.open())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"format": 1, "findings": {finding: mark | {"watch": watch}}}))
    assert opened(lens) == [] and "predicted -50%" in lens("findings").stdout


def test_a_key_that_this_hermes_ignores_is_held_back(tmp_path):
    old = HomeBuilder(tmp_path / "old", 14).open()
    settings = ["auxiliary.background_review.model=x", "skills.disabled=[a, b]"]
    outcome = apply(old, plan_settings(old.profiles[0], settings, "Try"), [])
    assert "ignores" in outcome.held[0].why
    assert yaml.safe_load((old.root / "config.yaml").read_text()) == {
        "skills": {"disabled": ["a", "b"]}
    }


def test_a_new_default_model_warns_of_the_jobs_that_it_stops(home):
    job_with_runs(home, runs=0, model_snapshot="old/model")
    plan = plan_settings(home.open().profiles[0], ["model.default=new/model"], "Move")
    assert "skip the job “inbox check”" in plan.notes[-1]
