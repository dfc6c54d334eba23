"""Plain files, jobs and the quarantine."""

import json
import os

import pytest

from hermes_lens.data.actions.engine import find_action, purge, quarantined
from hermes_lens.data.actions.file import write_file
from hermes_lens.data.actions.job import add_job, set_job
from hermes_lens.data.actions.journal import Journal, history
from hermes_lens.data.actions.locks import locked
from hermes_lens.data.actions.quarantine import quarantine
from hermes_lens.data.errors import LensError

from .helpers import do, job, jobs_of, profile, snapshot, take_back


def test_new_files_and_their_folders_go_again(home):
    before = snapshot(home.path)
    changes = [write_file(profile(home), f"plugins/x/{n}", b"hi\n", "test") for n in "ab"]
    assert "+hi" in changes[0].detail
    outcome = do(home, *changes, tag="finding-1")
    assert (home.path / "plugins/x/b").read_bytes() == b"hi\n"
    assert [(a.id, a.tag, a.status) for a in history(home.open(), [])] == [
        (1, "finding-1", "applied")
    ]
    take_back(home, outcome)
    assert snapshot(home.path) == before
    assert find_action(home.open(), None, []) is None


def test_a_plan_is_all_or_nothing(home):
    changes = [write_file(profile(home), name, b"ours", "test") for name in ("a", "b")]
    home.write("b", "theirs")
    before = snapshot(home.path)
    with pytest.raises(LensError, match=r"b has changed since the preview\. Nothing was changed"):
        do(home, *changes)
    assert snapshot(home.path) == before
    assert history(home.open(), []) == []
    outcome = do(home, *changes, independent=True)
    assert [c.target for c in outcome.changes] == ["a"] and outcome.held[0].target == "b"


def test_an_empty_plan_is_not_journaled(home):
    assert not do(home).applied
    assert not Journal(home.open()).folder.exists()


@pytest.mark.skipif(os.name == "nt", reason="no modes")
def test_the_journal_is_owner_only(home):
    do(home, write_file(profile(home), "a", b"secret", "test"))
    journal = Journal(home.open())
    assert journal.folder.stat().st_mode & 0o077 == journal.path(1).stat().st_mode & 0o077 == 0


def test_a_path_outside_the_profile_is_refused(home):
    with pytest.raises(LensError, match="not a path inside"):
        write_file(profile(home), "../a", b"", "test")


@pytest.mark.parametrize("lock", [".tick.lock", ".jobs.lock"])
def test_jobs_wait_for_the_schedulers_locks(home, lock):
    home.write("cron/jobs.json", {"jobs": [job("a")]})
    with locked(home.path / "cron" / lock), pytest.raises(LensError, match="locked by another"):
        do(home, set_job(profile(home), "a", {"enabled": False}, "test"))
    assert jobs_of(home)["a"]["enabled"] and (home.path / "cron" / lock).exists()


def test_a_job_edit_and_its_undo_survive_the_scheduler(home):
    def tick(run):
        jobs = jobs_of(home)
        jobs["a"]["last_run_at"] = run
        home.write("cron/jobs.json", {"jobs": list(jobs.values()), "updated_at": run})

    home.write("cron/jobs.json", {"jobs": [job("a", odd={"x": 1}), job("b")]})
    change = set_job(profile(home), "a", {"model": "mini", "skills": ("s",)}, "test")
    tick("first")
    outcome = do(home, change)
    assert jobs_of(home)["a"] == job(
        "a", odd={"x": 1}, last_run_at="first", model="mini", skills=["s"]
    )
    tick("second")
    take_back(home, outcome)
    assert jobs_of(home) == {"a": job("a", odd={"x": 1}, last_run_at="second"), "b": job("b")}


@pytest.mark.parametrize("shape", [list, lambda jobs: {"v": 2, "jobs": {j["id"]: j for j in jobs}}])
def test_jobs_keep_their_shape(home, shape):
    text = json.dumps(shape([job("a"), job("b")]), indent=2).replace("\n", "\r\n")
    path = home.write("cron/jobs.json", "\ufeff" + text)
    before = path.read_bytes()
    outcome = do(home, *(set_job(profile(home), id, {"enabled": False}, "test") for id in "ab"))
    assert path.read_bytes() == before.replace(b"true", b"false")
    take_back(home, outcome)
    assert path.read_bytes() == before


def test_an_added_job_is_removed_after_it_ran(home):
    outcome = do(home, add_job(profile(home), job("new"), "test"))
    home.write("cron/jobs.json", {"jobs": [jobs_of(home)["new"] | {"last_status": "ok"}, job("b")]})
    take_back(home, outcome)
    assert list(jobs_of(home)) == ["b"]


def test_two_jobs_with_one_id_are_not_guessed_between(home):
    home.write("cron/jobs.json", [job("a"), job("a")])
    with pytest.raises(LensError, match="several jobs"):
        set_job(profile(home), "a", {"enabled": False}, "test")


def test_only_purge_frees_the_quarantine(home):
    home.write("old/deep/a", "12345")
    do(home, quarantine(profile(home), "old", "test"))
    assert not (home.path / "old").exists() and quarantined(home.open()) == (1, 5)
    purge(home.open(), [])
    assert quarantined(home.open()) == (0, 0)
    with pytest.raises(LensError, match="purged"):
        find_action(home.open(), 1, [])


def test_a_folder_that_got_a_file_since_the_preview_stays(home):
    home.write("old/a", "1")
    change = quarantine(profile(home), "old", "test")
    home.write("old/b", "2")
    assert not do(home, change, independent=True).applied
    assert (home.path / "old/a").exists()


def test_undo_overwrites_nothing_and_can_be_tried_again(home):
    path = home.write("a", "old")
    outcome = do(home, quarantine(profile(home), "a", "test"))
    path.write_text("new")
    assert "Something else" in take_back(home, outcome).held[0].why
    assert path.read_text() == "new"
    assert find_action(home.open(), None, []) is None  # a bare `undo` moves on to older ones
    path.unlink()
    take_back(home, outcome)
    assert path.read_text() == "old"
