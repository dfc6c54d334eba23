"""What hermes-lens has seen once stays, whatever Hermes deletes."""

import shutil
import sqlite3
import zlib

import pytest

from hermes_lens.data import paths
from hermes_lens.data.archive import format
from hermes_lens.data.hermes.extents import Extent
from hermes_lens.data.hermes.records import Bill, Session
from hermes_lens.data.hermes.uses import Read, Use
from hermes_lens.data.ledger.views import TEXT_IS_GONE
from hermes_lens.data.lens import Lens
from hermes_lens.data.replay.categories import Label
from hermes_lens.data.replay.transcript import Call, Item, Switch, Transcript
from hermes_lens.data.settings import save_settings

from ..homes import DAY, NOW, HomeBuilder, words
from ..test_docs import text
from .test_archive import archive_of, delete_cache, settle, sql


def chat(home, id, days_ago=2, **columns):
    session = home.session(id, at=NOW - days_ago * DAY + 0.25, title=f"About {id}", **columns)
    return (
        session.user("A private remark.").tool("read_file", words(3000), path="a.py").answer().end()
    )


def prune(home, *ids):
    """As Hermes does it: the children stay, without their parent."""
    for id in ids or [id for (id,) in home.sql("SELECT id FROM sessions")]:
        home.sql("UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = ?", id)
        home.sql("DELETE FROM messages WHERE session_id = ?", id)
        home.sql("DELETE FROM sessions WHERE id = ?", id)
        if home.schema >= 22:
            home.sql("DELETE FROM session_model_usage WHERE session_id = ?", id)
        for dump in home.path.glob(f"sessions/*{id}*"):
            dump.unlink()


def report(lens, *options):
    """The report without its archived tokens, and those."""
    found = lens.json(*options, "--since", "all", "report")
    del found["unrecorded"]["archived_tokens"]
    return found, found["totals"].pop("archived_tokens")


def tokens(lens, *options):
    return report(lens, *options)[0]["totals"]["tokens"]


@pytest.mark.parametrize(("name", "schema"), [("v0.13", 11), ("v0.19", 22), ("schema31", 31)])
def test_a_recorded_home_reports_the_same_after_pruning(recorded, lens, name, schema):
    home = HomeBuilder(recorded(name), schema)
    before, archived = report(lens)
    tools = lens.json("--since", "all", "tools")
    assert archived == 0
    assert archive_of(home).stat().st_size < 0.03 * home.store.stat().st_size + 65_536
    ids = [id for (id,) in home.sql("SELECT id FROM sessions ORDER BY started_at")]
    for log in home.path.rglob("agent.log*"):
        log.unlink()
    for part in (ids[: len(ids) // 2], ids):
        prune(home, *part)
        after, more = report(lens)
        assert after == before and more > archived
        delete_cache()
        assert report(lens) == (before, more)
        archived = more
    assert lens.json("--since", "all", "tools") == tools


def test_an_archived_session_opens_without_its_text(home, lens):
    chat(home, "old")
    opened = Lens.open()
    [row] = opened.sessions()
    detail = opened.session(row.ref)
    prune(home)
    assert opened.sessions()[0].is_archived and opened.sessions()[0].title == "About old"
    assert opened.session(row.ref).calls == detail.calls
    assert {opened.read_message(it).text for it in detail.messages if it.message} == {TEXT_IS_GONE}
    assert TEXT_IS_GONE in lens.json("analyze", "old")["warnings"]
    assert lens.json("search", "private")["matches"] == []


def test_a_child_keeps_the_parent_and_the_job_that_pruning_took(home, lens):
    run = chat(home, "cron_abc_20261218_120000", source="cron")
    chat(home, "child", parent_session_id=run.id, source="subagent")
    before = lens.json("cron")["jobs"], report(lens)[0]
    prune(home, run.id)
    for _ in range(2):
        assert (lens.json("cron")["jobs"], report(lens)[0]) == before
        delete_cache()


def test_a_session_that_gets_a_new_id_counts_once(home, lens):
    for id in ("old", "twin"):
        chat(home, id)
    whole = tokens(lens)
    home.sql("UPDATE sessions SET id = 'new' WHERE id = 'old'")
    home.sql("UPDATE messages SET session_id = 'new' WHERE session_id = 'old'")
    assert (tokens(lens), report(lens)[1]) == (whole, 0)
    prune(home, "twin")  # it is like the other, which is no newcomer
    for _ in range(2):
        assert (tokens(lens), report(lens)[1]) == (whole, whole / 2)
        delete_cache()


def test_a_session_that_returns_from_a_backup_counts_once(home, lens):
    session = chat(home, "s")
    backups = [home.store.read_bytes()]
    session.wait(60).user().answer()
    backups.append(home.store.read_bytes())
    whole = tokens(lens)
    prune(home)
    assert report(lens)[1] == whole
    for backup, archived in zip(backups, (whole, 0), strict=True):  # the first lacks a turn
        home.store.write_bytes(backup)
        for _ in range(2):
            assert (tokens(lens), report(lens)[1]) == (whole, archived)
            delete_cache()


def test_what_a_clone_still_has_counts_once(home, lens):
    chat(home, "s")
    whole = tokens(lens)
    clone = home.profile("clone")
    shutil.copyfile(home.store, clone.store)
    for pruned, archived in ((home, 0), (clone, whole)):
        prune(pruned)
        for _ in range(2):
            assert (tokens(lens), report(lens)[1]) == (whole, archived)
            delete_cache()


def test_it_follows_a_moved_home_but_no_backup_or_stranger(home, lens, tmp_path):
    chat(home, "old", 5)
    chat(home, "new")
    whole = tokens(lens)
    prune(home, "old")
    backup = shutil.copyfile(home.store, home.path / "backup.db")
    assert tokens(lens, "--home", backup) == whole / 2
    moved = home.path.rename(tmp_path / "moved")
    chat(HomeBuilder(home.path), "stranger")
    assert tokens(lens) == whole / 2
    assert tokens(lens, "--home", moved) == whole


def test_it_holds_no_text(home, lens):
    chat(home, "s")
    lens.json("report")
    [(body,)] = sql(archive_of(home), "SELECT body FROM session")
    body = zlib.decompress(body)
    assert b"About s" in body and b"private" not in body and b"a.py" not in body


def test_forget_is_an_action_on_the_archive_alone(home, lens):
    for id, days_ago in (("oldest", 9), ("old", 5), ("new", 1)):
        chat(home, id, days_ago)
    whole = tokens(lens)
    prune(home, "oldest", "old")
    store = home.store.read_bytes()
    plan = lens.json("forget", "--before", "7d")
    assert not plan["applied"] and [it["target"] for it in plan["changes"]] == ["oldest"]
    assert tokens(lens) == whole
    settle(home)
    assert lens.json("forget", "old", "--yes")["applied"]
    assert tokens(lens) == whole * 2 / 3
    assert lens.json("undo", "--yes")["applied"]
    assert tokens(lens) == whole
    assert "Hermes still has 1" in lens("forget", "--before", "all", "--yes").stdout
    assert tokens(lens) == whole / 3 and home.store.read_bytes() == store
    prune(home)
    delete_cache()
    assert tokens(lens) == 0
    assert lens.json("purge", "--yes")["files"] == 1
    assert "About" not in lens("history", "--json").stdout
    assert "purged" in lens("undo", "--yes").stderr and tokens(lens) == 0
    assert not sql(archive_of(home), "SELECT 1 FROM session UNION SELECT 1 FROM first_seen")


@pytest.mark.parametrize(
    ("words", "status"), [([], 2), (["--before", "soon"], 2), (["nobody"], 1), (["a"], 1)]
)
def test_forget_refuses_what_is_unclear(home, lens, words, status):
    chat(home, "a1"), chat(home, "a2")
    assert lens("forget", *words, "--yes").exit_code == status
    assert len(lens.json("forget", "--before", "all")["changes"]) == 2


def test_without_keep_history_nothing_is_kept_or_shown(home, lens):
    save_settings(keep_history=False)
    chat(home, "first")
    one = tokens(lens)
    assert not paths.data_dir().joinpath(home.open().key, "archive.db").exists()
    prune(home)
    assert tokens(lens) == 0
    save_settings(keep_history=True)
    chat(home, "second")
    tokens(lens)
    prune(home)
    for keeps in (True, False, True):
        save_settings(keep_history=keeps)
        assert tokens(lens) == (one if keeps else 0)


def test_on_a_full_disk_the_cache_holds_on_until_there_is_room(home, lens, monkeypatch):
    chat(home, "first")
    one, connect = tokens(lens), sqlite3.connect

    def cramped(path, *arguments, **options):
        db = connect(path, *arguments, **options)
        if path == archive_of(home):
            db.execute("PRAGMA max_page_count = 1")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        for number in range(20):
            chat(home, f"s{number}")
        assert "disk is full" in " ".join(lens.json("report")["warnings"])
        prune(home)
        assert tokens(lens) == 21 * one
    assert lens.json("report")["warnings"] == []
    delete_cache()
    assert tokens(lens) == 21 * one


def test_a_damaged_session_costs_only_itself(home, lens):
    chat(home, "bad"), chat(home, "good")
    whole = tokens(lens)
    prune(home)
    sql(archive_of(home), "UPDATE session SET body = x'00' WHERE id = 'bad'")
    delete_cache()
    found = lens.json("report")
    assert found["totals"]["tokens"] == whole / 2 and "bad is damaged" in found["warnings"][0]


def test_an_archive_of_format_2_takes_sessions(home, lens):
    chat(home, "s")
    whole = tokens(lens)
    archive_of(home).unlink()
    for statement in (*format.STEPS[0], *format.STEPS[1], "PRAGMA user_version = 2"):
        sql(archive_of(home), statement)
    tokens(lens)
    prune(home)
    delete_cache()
    assert tokens(lens) == whole


@pytest.mark.parametrize(
    "kind", [Session, Bill, Transcript, Label, Item, Call, Switch, Use, Read, Extent]
)
def test_the_arrays_of_a_body_are_as_the_manual_lists_them(kind):
    """Archives hold these by position. A new field goes last, with a default."""
    fields = getattr(kind, "__struct_fields__", None) or kind._fields
    assert f"| {kind.__name__} | `{' '.join(fields)}` |" in text("docs/formats.md")
