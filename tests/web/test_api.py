"""What the tab's API answers, and what it refuses."""

import json
import sys
from typing import get_args

import pytest

from hermes_lens.app.web.parts import PARTS

from .api import Api
from .browsing import fill_a_year


@pytest.fixture
def api(home, lens):
    assert lens.json("dashboard", "install", "--yes")["applied"]
    return Api(home)


def test_it_answers_for_a_window_and_a_profile(home, lens, api):
    fill_a_year(home)
    home.profile("work").session().user().answer()
    choices = {(): {}, ("--since=all",): {"since": "all"}, ("--profile=work",): {"of": "work"}}
    for options, choice in choices.items():
        totals = api.data("report", **choice)["report"]["totals"]
        assert totals["tokens"] == lens.json("report", *options)["totals"]["tokens"]
    assert "No profile is named 'gone'" in api.data("report", of="gone")["error"]
    assert get_args(api.module.Part) == tuple(PARTS)


def test_a_finding_is_dismissed_and_restored_and_the_home_stays(home, lens, api):
    fill_a_year(home)
    first = api.data("findings")["findings"]["findings"][0]["id"]
    before = {path: path.read_bytes() for path in home.path.rglob("*.*") if path.is_file()}
    assert api.mark("dismiss", first)["state"] == "dismissed"
    assert [it["id"] for it in lens.json("findings")["dismissed"]] == [first]
    assert api.mark("restore", first)["state"] == "open"
    assert api.mark("done", first)["state"] == "done"
    assert api.data("findings")["findings"]["marked"][0]["state"] == "done"
    assert "No finding" in api.mark("dismiss", "dup-00000")["error"]
    assert all(
        path.read_bytes() == data for path, data in before.items() if "-shm" not in path.name
    )


def test_only_checked_arguments_reach_the_command(api):
    api.link_to(sys.executable, "-c", "import sys, json; print(json.dumps({'argv': sys.argv}))")
    wrong = [{"part": "clean"}, {"since": "7d --yes"}, {"of": "--home=/"}, {"of": "a\n"}]
    for query in wrong:
        assert api.client.get("/data", params={"part": "report"} | query).status_code == 422
    for body in ({"verb": "apply"}, {"id": "--yes"}, {"id": "dup"}, {"since": "$(id)"}):
        sound = {"verb": "done", "id": "dup-00000"}
        assert api.client.post("/mark", json=sound | body).status_code == 422
    words = api.data("cron", of="two words")["argv"]
    assert "--profile=two words" in words and "--read-only" in words


@pytest.mark.parametrize(
    "command", [["/no/such/python"], [sys.executable, "-m", "no_such"], [sys.executable, "-V"], []]
)
def test_a_missing_hermes_lens_is_named(api, command):
    api.link_to(*command)
    assert "cannot start hermes-lens" in api.data("report")["error"]


def test_a_slow_one_tells_its_progress_and_is_ended(api):
    progress = {"step": "Reading", "done": 1, "total": 9}
    said = json.dumps({"progress": progress})
    api.link_to(
        sys.executable, "-c", f"import sys, time; print({said!r}, file=sys.stderr); time.sleep(600)"
    )
    api.module.LONGEST_SECONDS = 6
    assert "did not answer" in api.data("report")["error"]
    assert api.waits[-1]["progress"] == progress


def test_a_first_run_tells_its_progress(home, lens):
    fill_a_year(home)
    lines = lens("page-data", "report", "--progress").stderr.splitlines()
    steps = [json.loads(line)["progress"] for line in lines if line.startswith("{")]
    assert steps and all(0 <= step["done"] <= step["total"] for step in steps)
