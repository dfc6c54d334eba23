import shutil
import sqlite3
from contextlib import closing

import pytest

from hermes_lens.data import paths
from hermes_lens.data.hermes import connection
from hermes_lens.data.lens import Lens
from tests.homes import DAY, NOW, Conversation, HomeBuilder, words


def stored(home, where="1"):
    tokens = "input_tokens + cache_read_tokens + cache_write_tokens + output_tokens"
    return int(home.sql(f"SELECT total({tokens}) FROM sessions WHERE {where}")[0][0])


def chat(home, id, text="Hello", **columns):
    return home.session(id, **columns).user(text).answer(words(50))


def resume(home, talk, text):
    again = Conversation(home, talk.id, talk.at + len(text), talk.model, talk.context)
    again.user(text).answer(text)


def clone(home, name, root=None):
    path = (root or home).path / "profiles" / name
    shutil.copytree(home.path, path, ignore=shutil.ignore_patterns("profiles"))
    return HomeBuilder(path)


def link(home, name, hard=False):
    store = home.path / "profiles" / name / "state.db"
    store.parent.mkdir(parents=True)
    store.hardlink_to(home.store) if hard else store.symlink_to(home.store)
    return HomeBuilder(store.parent)


def counted(home, profile=None):
    """By the ledger, the first screen and the budget, which agree, also after a rebuild."""
    lens = Lens.open(home.path, profile=profile)
    report = lens.report()
    assert lens.glance().tokens == lens.budget().month.tokens == report.totals.tokens
    shutil.rmtree(paths.cache_dir())
    assert Lens.open(home.path, profile=profile).report() == report
    return {row.name: row.tokens for row in report.groups["profile"]}


@pytest.mark.parametrize("hard", [False, True])
def test_a_linked_store_counts_once_and_its_rows_are_planned_once(home, lens, hard):
    chat(home, "old", at=NOW - 5 * DAY)
    link(home, "writer", hard)
    assert counted(home) == counted(home, "writer") == {"default": stored(home)}
    assert "same state.db as default" in lens.json("health")["counted_once"][0]
    assert "same state.db as default" in lens.json("report", "--profile", "writer")["warnings"][0]
    plan = Lens.open(home.path).plan_cleanup(["sessions"])
    assert [(change.profile, change.target) for change in plan.changes] == [("default", "old")]


def test_a_chat_of_either_sharer_holds_the_session(home):
    chat(home, "old", at=NOW - 5 * DAY)
    route = {"session_id": "old", "platform": "telegram"}
    link(home, "writer").write("sessions/sessions.json", {"agent:main:telegram:dm:1": route})
    assert [session.status for session in Lens.open(home.path).open_sessions()] == ["held"]


def test_the_real_store_and_the_real_folder_own_the_sessions(home):
    work = home.profile("work")
    chat(work, "one")
    (home.path / "profiles/alias").symlink_to("work")
    home.store.unlink()
    home.store.symlink_to(work.store)
    assert counted(home) == counted(home, "alias") == {"work": stored(work)}


def test_a_store_that_becomes_a_link_takes_its_sessions_along(home):
    chat(home, "one")
    chat(work := home.profile("work"), "two")
    assert len(counted(home)) == 2
    work.store.unlink()
    work.store.symlink_to(home.store)
    assert counted(home) == {"default": stored(home)}


def test_a_job_of_a_sharer_has_its_runs(home):
    chat(home, "cron_j1_20261219_120000", source="cron")
    link(home, "writer").write("cron/jobs.json", {"jobs": [{"id": "j1", "name": "digest"}]})
    for profile in (None, "writer"):
        (job,) = Lens.open(home.path, profile=profile).jobs()
        assert (job.profile, job.name, job.tokens) == ("writer", "digest", stored(home))


def test_a_clone_counts_what_it_has_added(home, lens):
    chat(home, "idle", at=NOW - DAY + 0.25)
    resumed = chat(home, "resumed")
    copy = clone(home, "copy")
    assert counted(home) == {"default": stored(home)}
    assert "shares 2 sessions with default" in lens.json("health")["counted_once"][0]
    chat(home, "later")
    chat(copy, "own")
    resume(copy, resumed, "More")
    split = {"default": stored(home, "id != 'resumed'"), "copy": stored(copy, "id != 'idle'")}
    assert counted(home) == split
    assert counted(home, "copy") == {"copy": split["copy"]}
    assert lens.json("report")["warnings"] == []
    home.sql("DELETE FROM sessions WHERE id = 'idle'")
    assert counted(home)["copy"] == stored(copy)


def test_the_older_profile_owns_what_its_clone_holds(home):
    chat(work := home.profile("work"), "one")
    work.write("SOUL.md", "Be brief.")
    counted(home)
    clone(work, "alpha", home)
    assert counted(home) == {"work": stored(work)}


def test_a_session_that_went_on_in_both_is_named(home, lens):
    talk = chat(home, "both")
    resume(clone(home, "copy"), talk, "Short")
    resume(home, talk, words(300))
    assert counted(home) == {"default": stored(home)}
    assert "Session both went on in both" in lens.json("report")["warnings"][0]


@pytest.mark.parametrize(
    "other", [{"at": NOW - DAY + 0.5}, {"source": "cron"}, {"text": "Another matter"}]
)
def test_sessions_that_only_share_an_id_both_count(home, other):
    chat(home, "same")
    chat(work := home.profile("work"), "same", **other)
    assert counted(home) == {"default": stored(home), "work": stored(work)}


def test_a_locked_original_does_not_hand_its_sessions_to_the_clone(home, lens, monkeypatch):
    home.sql("PRAGMA journal_mode = delete")
    chat(home, "one")
    copy = clone(home, "copy")
    counted(home)
    chat(copy, "own")
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    with closing(sqlite3.connect(home.store)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert lens.json("report")["totals"]["tokens"] == stored(copy)
