"""Purge, undo, history and the sweep job keep to the chosen profile, and to what they showed."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from hermes_lens.data.actions import engine, purging, recovery, shifting
from hermes_lens.data.actions.journal import history
from hermes_lens.data.errors import LensError

from ..explorer.test_cleanup import ask, cleanup
from ..homes import DAY, NOW
from .helpers import clutter, outputs, snapshot

GONE = "cron/output/gone"


@pytest.fixture
def pair(home, lens):
    """Two profiles, as they were before one action cleaned both."""
    work = clutter(clutter(home).profile("work"))
    before = snapshot(home.path)
    lens.json("clean", "--yes")
    return home, work, before


def is_back(profile):
    return (profile.path / GONE).exists()


def failed(lens, *words):
    result = lens(*words, "--json")
    assert result.exit_code == 1, result.output
    return json.loads(result.stdout) | {"error": result.stderr}


CHOICES = {
    "--profile": lambda work: ("--profile", "work"),
    "its folder": lambda work: ("--home", work.path),
    "its store": lambda work: ("--home", work.store),
}


@pytest.mark.parametrize("way", CHOICES)
@pytest.mark.parametrize("number", [(), (1,)])
def test_undo_keeps_to_the_profile_and_the_rest_stays_undoable(pair, lens, way, number):
    home, work, before = pair
    choice = CHOICES[way](work)
    answer = lens.json("undo", *number, *choice, "--yes")
    assert {change["profile"] for change in answer["changes"]} == {"work"}
    assert is_back(work) and not is_back(home)
    assert lens.json("history")["actions"][0]["status"] == "partial"
    assert lens.json("history", *choice)["actions"][0]["status"] == "undone"
    assert lens.json("history", "--profile", "default")["actions"][0]["status"] == "applied"
    assert "undone in profile work" in lens("undo", 1, *choice, "--yes").stderr
    assert {change["profile"] for change in lens.json("undo", "--yes")["changes"]} == {"default"}
    assert snapshot(home.path) == before
    assert lens.json("history")["actions"][0]["status"] == "undone"


def test_a_bare_undo_passes_over_other_profiles_actions(home, lens):
    work = clutter(clutter(home).profile("work"))
    for name in ("work", "default"):
        lens.json("clean", "disk", "--profile", name, "--yes")
    assert [a["id"] for a in lens.json("history", "--profile", "work")["actions"]] == [1]
    assert "changed nothing in profile work" in lens("undo", 2, "--profile", "work", "-y").stderr
    assert lens.json("undo", "--profile", "work", "--yes")["action"] == 1
    assert is_back(work) and not is_back(home)
    assert lens("undo", "--profile", "typo", "--yes").exit_code == 1


def test_the_rest_of_an_undo_does_not_take_back_a_later_action(pair, lens):
    home, work, _ = pair
    lens.json("undo", "--profile", "work", "--yes")
    lens.json("clean", "--profile", "work", "--yes")
    again = snapshot(work.path)
    lens.json("undo", 1, "--yes")
    assert is_back(home) and snapshot(work.path) == again


def test_an_undo_that_was_cut_short_is_completed_within_its_profile(pair, monkeypatch):
    home, work, _ = pair
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(shifting, "take_back", lambda *_: sys.exit())
        engine.undo(home.open(), 1, [], "work")
    recovery.recover(home.open(), [])
    assert is_back(work) and not is_back(home)


def test_undo_takes_back_only_what_it_previewed(pair):
    home, work, _ = pair
    hidden = work.path.rename(home.path.with_name("aside"))
    shown = engine.undo_plan(home.open(), engine.find_action(home.open(), 1, []))
    hidden.rename(work.path)
    outcome = engine.undo(home.open(), 1, [], shown=shown)
    assert {held.profile for held in outcome.held} == {"work"}
    assert is_back(home) and not is_back(work)


@pytest.mark.parametrize("way", CHOICES)
def test_purge_keeps_to_the_profile_and_is_recorded_as_partial(pair, lens, way):
    home, work, _ = pair
    assert lens.json("purge", *CHOICES[way](work), "--yes")["files"] == 4
    [action] = lens.json("history")["actions"]
    assert (action["purged"], action["partly_purged"], action["undoable"]) == (False, True, True)
    assert lens.json("history", "--profile", "work")["actions"][0]["purged"]
    assert "purged" not in lens("history", "--profile", "default").stdout
    answer = failed(lens, "undo", "--yes")
    assert {(h["profile"], h["why"]) for h in answer["held"]} == {("work", "It has been purged.")}
    assert is_back(home) and not is_back(work)
    assert not lens.json("history")["actions"][0]["undoable"]


def test_the_default_profiles_store_names_that_profile_alone(pair, lens):
    home, work, _ = pair
    shutil.rmtree(work.path)
    assert lens.json("purge", "--home", home.store, "--yes")["files"] == 4
    assert lens.json("purge", "--profile", "work")["files"] == 4


def test_purge_deletes_only_what_it_showed(home, lens):
    clutter(home)
    for target in ("memories/MEMORY.md.bak.1", GONE):
        lens.json("clean", "disk", "--only", target, "--yes")
    shown = engine.stock(home.open(), [])
    lens.json("undo", "--yes")
    lens.json("clean", "disk", "--yes")
    assert (shown.files, engine.purge(home.open(), [], shown).files) == (3, 1)
    assert [action.purged for action in history(home.open(), [])] == [False, False, True]
    assert lens.json("undo", "--yes")["applied"] and is_back(home)


def test_a_purge_that_fails_halfway_says_so_and_undo_does_too(home, lens, monkeypatch):
    outputs(home, "gone", 3)
    home.write("cron/jobs.json", {"jobs": []})
    lens.json("clean", "disk", "--yes")
    unlink = os.unlink

    def stubborn(path):
        if "11-02" in str(path):
            raise PermissionError(13, "Permission denied", path)
        unlink(path)

    with monkeypatch.context() as patch, pytest.raises(LensError, match=r"Deleted 2 files .* of 3"):
        patch.setattr(purging.os, "unlink", stubborn)
        engine.purge(home.open(), [])
    assert history(home.open(), [])[0].standing == "applied, partly purged"
    assert "missing" in failed(lens, "undo", "--yes")["held"][0]["why"]
    assert len(list((home.path / GONE).iterdir())) == 1
    assert not failed(lens, "undo", 1, "--yes")["applied"]
    assert history(home.open(), [])[0].status != "undone"


async def test_the_explorer_keeps_to_the_profile_in_view(pair):
    home, work, _ = pair
    async with cleanup(home.open(), "Disk", profile="work") as ui:
        await ask(ui, "z", title="Undo action 1")
        await ui.press("y")
        assert is_back(work) and not is_back(home)
        await ui.press("P")
        assert engine.quarantined(home.open())[0] == 4 and "Delete for good" not in ui.text


def sweep(profile):
    subprocess.run([sys.executable, profile.path / "scripts/hermes-lens-sweep.py"], check=True)


def is_open(profile):
    return bool(profile.sql("SELECT 1 FROM sessions WHERE ended_at IS NULL"))


@pytest.mark.parametrize("way", ["--profile", "--home"])
def test_the_sweep_job_keeps_to_its_profile_also_when_others_come_later(home, lens, way):
    home.session(at=NOW - 9 * DAY)
    choice = (way, "default" if way == "--profile" else home.store)
    lens.json("clean", "script", "--only", "hermes-lens-sweep", *choice, "--yes")
    work = home.profile("work")
    work.session(at=NOW - 9 * DAY)
    sweep(home)
    assert is_open(work) and not is_open(home)


def test_the_sweep_job_of_a_copy_leaves_the_original_alone(home, lens, tmp_path):
    home.session(at=NOW - 9 * DAY)
    lens.json("clean", "script", "--only", "hermes-lens-sweep", "--yes")
    copy = shutil.copytree(home.path, tmp_path / "copy")
    subprocess.run([sys.executable, copy / "scripts/hermes-lens-sweep.py"], check=True)
    assert is_open(home)
    assert len(lens.json("history", "--home", copy)["actions"]) == 1


def test_restore_keeps_to_the_profile(recorded, lens):
    recorded("v0.19")
    findings = lens.json("findings", "--since", "all")["findings"]
    id = next(finding["id"] for finding in findings if finding["profile"] == "default")
    other = ("--profile", "code-review", "--since", "all")
    assert lens("dismiss", id, *other).exit_code == 1
    lens.json("dismiss", id, "--since", "all")
    assert "profile default" in lens("restore", id, *other).stderr
    assert lens.json("restore", id, "--profile", "default")["state"] == "open"
