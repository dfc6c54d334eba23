"""Undo after a profile or the home is deleted, renamed, moved, copied or replaced."""

import json
import os
import shutil
import time
from pathlib import Path

import pytest

from hermes_lens.data import paths
from hermes_lens.data.actions import engine, quarantine
from hermes_lens.data.actions.file import write_file
from hermes_lens.data.actions.journal import Journal
from hermes_lens.data.actions.plan import Plan
from hermes_lens.data.errors import LensError
from hermes_lens.data.findings.marks import Mark, PerUnit, read_marks, set_mark
from hermes_lens.data.hermes.home import find_home

from ..homes import DAY, NOW, HomeBuilder
from .helpers import clutter, job, outputs, snapshot
from .test_within_profile import GONE, failed, is_back

FIRST_KEYS = (
    "format",
    "id",
    "at",
    "title",
    "tag",
    "quiet",
    "status",
    "undone_at",
    "purged",
    "held",
)


def content(root):
    return {path.relative_to(root): value for path, value in snapshot(root).items()}


def as_first_released(home):
    """Format 1 without its optional fields, and no `home.json`."""
    journal = Journal(home.open())
    (journal.folder / "home.json").unlink()
    for path in map(journal.path, journal.ids()):
        action = json.loads(path.read_text())
        for change in action["changes"]:
            for name in ("place_id", "first_profile", "files"):
                change.pop(name, None)
        path.write_text(json.dumps({key: action[key] for key in (*FIRST_KEYS, "changes")}))
    time.sleep(0.03)  # so that the file system dates what follows later


@pytest.fixture(params=["recorded", "first release"])
def cleaned(request, home, lens):
    """What a home of two profiles held before one action cleaned both."""
    clutter(clutter(home).profile("work"))
    before = content(home.path)
    lens.json("clean", "--yes")
    if request.param == "first release":
        as_first_released(home)
    return before


def stranger(path):
    home = HomeBuilder(path)
    home.session("other", at=NOW - 3 * DAY)
    home.write("cron/jobs.json", {"jobs": [job("zzz")]})
    home.write("memories/MEMORY.md", "Coffee at nine.")
    return home


def to_another_disk(old, new):
    shutil.copytree(old, new)
    shutil.rmtree(old)


@pytest.mark.parametrize("move", [os.rename, to_another_disk])
def test_the_journal_follows_a_moved_home(home, cleaned, lens, tmp_path, move):
    move(home.path, new := tmp_path / "moved")
    looked_at = content(new)
    assert str(home.path) in lens.json("history", "--home", new)["warnings"][0]
    assert content(new) == looked_at
    assert lens.json("undo", "--home", new, "--yes")["warnings"] == []
    assert content(new) == cleaned and not home.path.exists()


def test_it_follows_when_only_one_profile_is_named(home, cleaned, lens, tmp_path):
    new = home.path.rename(tmp_path / "moved")
    lens.json("undo", "--home", new / "profiles/work", "--yes")
    assert (new / "profiles/work" / GONE).exists() and not (new / GONE).exists()


@pytest.mark.parametrize("target", ["memories/MEMORY.md.bak.1", GONE])
def test_a_first_release_journal_of_moved_files_alone_follows(home, lens, tmp_path, target):
    before = content(clutter(home).path)
    lens.json("clean", "disk", "--only", target, "--yes")
    as_first_released(home)
    other = stranger(tmp_path / "other")
    outputs(other, "zzz", 1)
    new = home.path.rename(tmp_path / "moved")
    assert lens.json("history", "--home", other.path)["actions"] == []
    lens.json("undo", "--home", new, "--yes")
    assert content(new) == before


def test_a_copy_gets_nothing_while_the_home_is_there(home, cleaned, lens, tmp_path):
    copy = shutil.copytree(home.path, tmp_path / "copy")
    copied = content(copy)
    assert not lens.json("undo", "--home", copy, "--yes")["applied"]
    assert not lens.json("purge", "--home", copy, "--yes")["applied"]
    assert "Nothing is kept" in lens("history", "--home", copy, "--moved-from", home.path).stderr
    lens.json("undo", "--yes")
    assert (content(home.path), content(copy)) == (cleaned, copied)


@pytest.mark.parametrize("place", ["copy", "home"])
def test_a_copy_gets_nothing_from_a_home_that_was_renamed(home, cleaned, lens, tmp_path, place):
    new = home.path.rename(tmp_path / "moved")
    copy = shutil.copytree(new, tmp_path / place)
    assert not lens.json("undo", "--home", copy, "--yes")["applied"]
    lens.json("undo", "--home", new, "--yes")
    assert content(new) == cleaned


def test_a_home_that_is_restored_from_a_backup_keeps_its_journal(home, cleaned, lens, tmp_path):
    to_another_disk(home.path, tmp_path / "backup")
    to_another_disk(tmp_path / "backup", home.path)
    lens.json("undo", "--yes")
    assert content(home.path) == cleaned


def test_an_unrelated_home_gets_nothing_from_a_deleted_one(home, cleaned, lens, tmp_path):
    shutil.rmtree(home.path)
    answer = lens.json("undo", "--home", stranger(tmp_path / "other").path, "--yes")
    assert not answer["applied"] and str(home.path) in answer["warnings"][0]


@pytest.mark.parametrize("first", ["the new home", "the moved home"])
def test_a_new_home_at_the_old_path_is_another(home, cleaned, lens, tmp_path, first):
    moved = home.path.rename(tmp_path / "moved")
    untouched = content(stranger(home.path).path)
    if first == "the new home":
        assert not lens.json("undo", "--yes")["applied"]
        assert not lens.json("purge", "--yes")["applied"]
    lens.json("undo", "--home", moved, "--yes")
    assert (content(moved), content(home.path)) == (cleaned, untouched)
    assert lens.json("history")["actions"] == []


def test_a_new_home_on_the_inodes_of_a_deleted_one_is_another(home, cleaned, lens):
    shutil.rmtree(home.path)
    untouched = content(stranger(home.path).path)
    assert not lens.json("undo", "--yes")["applied"]
    assert content(home.path) == untouched


def test_the_user_can_say_where_a_home_was(home, cleaned, lens, tmp_path):
    shutil.rmtree(home.path)
    new = stranger(tmp_path / "rebuilt")
    assert len(lens.json("history", "--home", new.path, "--moved-from", home.path)["actions"]) == 1
    failed(lens, "undo", "--home", new.path, "--yes")
    assert is_back(new) and not home.path.exists()


def test_what_was_dismissed_follows_too(home, lens, tmp_path):
    home.session()
    mark = Mark(state="dismissed", at=NOW, profile="default", title="", per_month=PerUnit())
    set_mark(home.open(), "dup-1", mark)
    new = home.path.rename(tmp_path / "moved")
    lens.json("report", "--home", new)
    assert read_marks(find_home(new), []) == {"dup-1": mark}


def test_a_plan_is_not_applied_where_its_home_or_profile_was(home, tmp_path):
    work = home.profile("work")
    opened = home.open()
    plans = [Plan("Test", [write_file(it, "a/b", b"", "test")]) for it in opened.profiles]
    shutil.rmtree(work.path)
    with pytest.raises(LensError, match="profile is gone"):
        engine.apply(opened, plans[1], [])
    new = home.path.rename(tmp_path / "moved")
    with pytest.raises(LensError, match="no longer at"):
        engine.apply(opened, plans[0], [])
    assert not home.path.exists() and not (new / "profiles/work").exists()


def test_a_deleted_profile_costs_only_its_own_changes(home, cleaned, lens, tmp_path):
    work = home.path / "profiles/work"
    to_another_disk(work, tmp_path / "backup")
    answer = failed(lens, "undo", "--yes")
    assert answer["applied"] and is_back(home) and not work.exists()
    assert {held["why"] for held in answer["held"]} == {f"Its profile is gone: there is no {work}."}
    assert lens.json("history")["actions"][0]["status"] == "partial"
    assert lens.json("purge", "--profile", "work")["files"] == 4
    assert not lens.json("undo", "--yes")["applied"]
    to_another_disk(tmp_path / "backup", work)
    lens.json("undo", "--yes")
    assert content(home.path) == cleaned


def test_a_new_profile_of_the_old_name_is_another(home, cleaned, lens):
    lens.json("history")
    shutil.rmtree(work := home.path / "profiles/work")
    untouched = content(stranger(work).path)
    assert "is another" in failed(lens, "undo", "--yes")["held"][0]["why"]
    assert content(work) == untouched
    assert not lens.json("purge", "--profile", "work", "--yes")["applied"]


def test_a_renamed_profile_is_followed(home, cleaned, lens):
    lens.json("history")
    (home.path / "profiles/work").rename(renamed := home.path / "profiles/job")
    untouched = content(stranger(home.path / "profiles/work").path)
    assert lens.json("purge", "--profile", "job")["files"] == 4
    answer = lens.json("undo", "--profile", "job", "--yes")
    assert {change["profile"] for change in answer["changes"]} == {"job"}
    assert (renamed / GONE).exists() and content(home.path / "profiles/work") == untouched


def test_a_clone_is_not_taken_for_its_deleted_source(home, cleaned, lens):
    lens.json("history")
    to_another_disk(home.path / "profiles/work", clone := home.path / "profiles/clone")
    failed(lens, "undo", "--yes")
    assert not (clone / GONE).exists()


@pytest.mark.parametrize("loss", ["files", "sessions", "store"])
def test_an_undo_that_took_nothing_back_does_not_claim_to(home, lens, loss):
    clutter(home)
    lens.json("clean", "disk" if loss == "files" else "sessions", "--yes")
    if loss == "files":
        shutil.rmtree(Journal(home.open()).quarantine)
    elif loss == "sessions":
        home.sql("DELETE FROM sessions")
    else:
        home.store.unlink()
    answer = failed(lens, "undo", "--yes")
    assert (answer["applied"], answer["changes"]) == (False, [])
    assert "No change of action 1 was undone" in answer["error"]
    why = {"files": "missing", "sessions": "deleted", "store": "does not exist"}[loss]
    assert all(why in held["why"] for held in answer["held"]) and answer["held"]
    assert lens.json("history")["actions"][0]["status"] == "applied"


def test_what_is_as_before_already_is_not_claimed(home, lens):
    lens.json("clean", "sessions", "--yes", "--home", clutter(home).path)
    home.sql("UPDATE sessions SET ended_at = NULL, end_reason = NULL")
    answer = failed(lens, "undo", "--yes")
    assert not answer["applied"] and "already as it had been" in answer["error"]


def test_ctrl_c_rolls_back_at_once_and_lists_no_folder_for_each_file(home, lens, monkeypatch):
    home.write("cron/jobs.json", {"jobs": [job("aaa")]})
    outputs(home, "aaa", 30)
    before, moves, listed = snapshot(home.path), [], []
    move, scandir = quarantine.move, os.scandir

    def interrupted(source, target):
        moves.append(source)
        if len(moves) == 5:
            monkeypatch.setattr(os, "scandir", lambda at: listed.append(at) or scandir(at))
            raise KeyboardInterrupt
        move(source, target)

    monkeypatch.setattr(quarantine, "move", interrupted)
    result = lens("clean", "disk", "--yes")
    assert result.exit_code == 130 and "rolled back" in result.stderr
    assert sum(str(at) == str(Path(moves[0]).parent) for at in listed) <= 1
    assert snapshot(home.path) == before
    assert not paths.under_way_file(home.open().key).exists()
