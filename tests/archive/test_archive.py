import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import msgspec
import pytest

from hermes_lens.data import paths
from hermes_lens.data.archive import format
from hermes_lens.data.ledger.database import digest

from ..homes import HOUR, NOW, OPUS, HomeBuilder
from ..ledger.test_log import metered_chat

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX rights and signals")


def chat(home, hours_ago=1):
    """One session of one call, which is the only line in the log: the earlier ones rotate away."""
    session, lines = metered_chat(home, [(NOW - hours_ago * HOUR, 6000, 0)])
    home.write("logs/agent.log", lines[0])
    return session


def rotate(home):
    (home.path / "logs" / "agent.log").unlink()


def settle(home):
    """Files that are this old let a command take the ledger as it is."""
    for path in home.path.rglob("*"):
        os.utime(path, (1e9, 1e9))


def delete_cache():
    shutil.rmtree(paths.cache_dir())


def archive_of(home):
    return paths.home_dir(home.open().key) / "archive.db"


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


def archived(home):
    return [id for (id,) in sql(archive_of(home), "SELECT session FROM logged_call ORDER BY 1")]


def coverage(lens, *options):
    """The share of calls that are known from a log."""
    return lens.json(*options, "health")["log_coverage"]


def said(lens):
    return " ".join(lens.json("report")["warnings"])


def earlier_ledger(home, version, profile, sessions, store=None):
    """With the name, the table and the msgpack array that the release wrote."""
    part = digest(os.fsencode(store or home.store), 4)
    path = paths.cache_dir() / home.open().key / f"ledger-{version}-{part:08x}.db"
    path.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("CREATE TABLE logged (profile, session, wall_time, prompt, call)")
        for id in sessions:
            call = [id, NOW - HOUR, OPUS, 6000, 0, None, 10, False, None][: 7 + version]
            row = profile, id, NOW - HOUR, 6000, msgspec.msgpack.encode(call)
            db.execute("INSERT INTO logged VALUES (?, ?, ?, ?, ?)", row)
    return path


def test_a_report_outlasts_the_log_and_the_cache(recorded, lens):
    root = recorded("v0.19")
    before = lens.json("report")
    for log in list(root.rglob("agent.log*")):
        log.unlink()
    assert lens.json("report") == before
    delete_cache()
    assert lens.json("report") == before
    shutil.rmtree(paths.data_dir())
    delete_cache()
    assert lens.json("report") != before


def test_calls_add_up_over_rotations_and_rebuilds_and_count_once(home, lens):
    for hours_ago in (3, 2, 1):
        chat(home, hours_ago)
        refreshed = lens.json("report")
        delete_cache()
        assert lens.json("report") == refreshed
    assert archived(home) == ["s1", "s2", "s3"]
    assert coverage(lens) == 1


@posix
def test_it_is_its_owners_alone_and_only_made_for_something_to_keep(home, lens):
    lens.json("report")
    assert not archive_of(home).parent.exists()
    chat(home)
    lens.json("report")
    assert archive_of(home).stat().st_mode & 0o777 == 0o600
    assert sql(archive_of(home), "PRAGMA user_version") == [(len(format.STEPS),)]


def test_a_warm_command_does_not_open_it(home, lens, monkeypatch):
    chat(home)
    settle(home)
    cold, opened, connect = lens.json("report"), [], sqlite3.connect

    def noting(path, *arguments, **options):
        opened.append(str(path))
        return connect(path, *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", noting)
    assert lens.json("report") == cold
    assert opened and str(archive_of(home)) not in opened


def test_a_look_at_one_profile_keeps_calls_for_the_whole_home(home, lens):
    for name in ("work", "default"):
        profile = home.profile(name)
        chat(profile, 2)
        lens.json("report")
        chat(profile, 1)
        lens.json("--home", profile.path, "report")
        rotate(profile)
        assert coverage(lens) == 1


def test_it_follows_a_moved_home_and_a_renamed_profile(home, lens, tmp_path):
    work = home.profile("work")
    chat(work)
    lens.json("report")
    rotate(work)
    work.path.rename(work.path.with_name("job"))
    chat(home.profile("work"), 2)  # another profile of the old name, with the same session id
    moved = home.path.rename(tmp_path / "moved")
    health = lens.json("--home", moved, "health")
    assert health["log_coverage"] == 1
    assert "archived calls have followed" in " ".join(health["warnings"])


def test_another_home_at_its_path_gets_none_of_its_calls(home, lens, tmp_path):
    chat(home, 2)
    lens.json("report")
    rotate(home)
    away = home.path.rename(tmp_path / "away")
    other = HomeBuilder(home.path)
    chat(other, 3)
    rotate(other)
    assert coverage(lens) == 0
    assert coverage(lens, "--home", away) == 1


@pytest.mark.parametrize("by_hand", [False, True])
def test_a_copy_that_was_looked_at_still_inherits_and_keeps_both_archives(
    home, lens, tmp_path, by_hand
):
    chat(home, 3)
    lens.json("report")
    rotate(home)
    if not by_hand:
        archive_of(home).with_name("findings.json").write_text('{"format": 1}')
    copy = HomeBuilder(shutil.copytree(home.path, tmp_path / "copy"))
    next(copy.ids)
    chat(copy, 2)
    assert coverage(lens, "--home", copy.path) == 0.5
    rotate(copy)
    settle(copy)
    assert coverage(lens, "--home", copy.path) == 0.5
    shutil.rmtree(home.path)
    if by_hand:
        lens.json("--home", copy.path, "history", "--moved-from", home.path)
    assert coverage(lens, "--home", copy.path) == 1
    assert archived(copy) == ["s1", "s2"]
    kept = {path.name for path in archive_of(copy).parent.iterdir()}
    assert ("findings.json" in kept) != by_hand
    assert not any(name.startswith("joined") for name in kept)


@pytest.mark.parametrize("version", [1, 2])
def test_earlier_ledgers_hand_on_their_calls_before_they_go(home, lens, version):
    ledgers = []
    for name in ("", "work", "default"):
        profile = home.profile(name) if name else home
        id = chat(profile).id
        rotate(profile)
        ledgers.append(earlier_ledger(home, version, name or "default", [id], profile.store))
    assert coverage(lens) == 1
    assert not any(path.exists() for path in ledgers)
    delete_cache()
    assert coverage(lens) == 1


@pytest.mark.parametrize("whole_file", [False, True])
def test_an_earlier_ledger_that_cannot_be_read_is_kept(home, lens, whole_file):
    path = earlier_ledger(home, 2, "default", ["bad", chat(home).id])
    rotate(home)
    sql(path, "UPDATE logged SET call = x'c1' WHERE session = 'bad'")
    if whole_file:
        path.write_bytes(b"not a database" * 99)
    before = path.read_bytes()
    assert str(path) in said(lens)
    assert coverage(lens) == (0 if whole_file else 1)
    assert path.read_bytes() == before
    settle(home)
    assert said(lens)
    path.unlink()
    assert not said(lens)


FAULTS = {
    "garbage": lambda path: path.write_bytes(b"not a database" * 99),
    "cut short": lambda path: path.write_bytes(path.read_bytes()[:5000]),
    "bad value": lambda path: sql(path, "UPDATE logged_call SET output = 'many'"),
    "newer": lambda path: sql(path, "PRAGMA user_version = 99"),
    "another kind": lambda path: sql(path, "PRAGMA user_version = 0"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_archive_costs_a_warning_and_catches_up_when_it_is_back(home, lens, fault):
    chat(home, 3)
    lens.json("report")
    path = archive_of(home)
    sound = path.read_bytes()
    FAULTS[fault](path)
    faulty = path.read_bytes()
    delete_cache()
    chat(home, 2)
    assert str(path) in said(lens)
    assert ("newer" if fault == "newer" else "damaged") in said(lens)
    assert coverage(lens) == 0.5
    if fault == "bad value":  # its other tables are still written
        assert set(sql(path, "SELECT output FROM logged_call")) == {("many",)}
    else:
        assert path.read_bytes() == faulty
    rotate(home)
    settle(home)
    assert said(lens)
    path.write_bytes(sound)
    assert coverage(lens) == 1 and not said(lens)
    assert archived(home) == ["s1", "s2"]


def test_on_a_full_disk_it_is_still_read_and_nothing_is_given_up(home, lens, monkeypatch):
    chat(home, 3)
    lens.json("report")
    rotate(home)
    delete_cache()
    earlier = earlier_ledger(home, 2, "default", [f"old{number}" for number in range(500)])
    connect = sqlite3.connect

    def cramped(path, *arguments, **options):
        db = connect(path, *arguments, **options)
        if path == archive_of(home):
            db.execute("PRAGMA max_page_count = 1")  # it stays at the present size
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        assert "disk is full" in said(lens)
        assert coverage(lens) == 1
    assert earlier.exists() and archived(home) == ["s1"]
    lens.json("report")
    assert not earlier.exists() and len(archived(home)) == 501


def test_a_new_format_is_one_more_step_which_is_taken_whole_or_not_at_all(home, lens, monkeypatch):
    chat(home)
    lens.json("report")
    rotate(home)
    table, released = "CREATE TABLE added (session TEXT)", format.STEPS
    monkeypatch.setattr(format, "STEPS", [*released, (table, "SELECT no_such_column")])
    assert "no_such_column" in said(lens)
    assert sql(archive_of(home), "PRAGMA user_version") == [(len(released),)]
    monkeypatch.setattr(format, "STEPS", [*released, (table,)])
    delete_cache()
    assert coverage(lens) == 1
    assert sql(archive_of(home), "SELECT * FROM added") == []


WRITER = """
import json, os, signal, sys
from hermes_lens.data.archive.archive import Archive
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.hermes.records import MeteredCall

def calls(first, last, dies):
    for number in range(first, last):
        yield MeteredCall(f"w{number}", 1e9, "m" * 99, 5, 0, None, 1, False)
    if dies:
        os.kill(os.getpid(), signal.SIGKILL)

for batch in json.loads(sys.argv[1]):
    Archive(find_home()).add_logged_calls("default", calls(*batch))
"""


def writer(batches):
    return subprocess.Popen([sys.executable, "-c", WRITER, json.dumps(batches)])


@posix
def test_a_kill_in_the_middle_of_a_write_costs_nothing_that_was_there(home, lens):
    chat(home)
    lens.json("report")
    rotate(home)
    delete_cache()
    size = archive_of(home).stat().st_size
    assert writer([(0, 30_000, True)]).wait() == -9
    assert archive_of(home).stat().st_size > size  # the half-done write had reached the file
    assert coverage(lens) == 1 and not said(lens)
    assert archived(home) == ["s1"]


def test_two_processes_can_begin_and_fill_it_at_once(home):
    batches = [(first, first + 20, False) for first in range(0, 200, 10)]
    writers = [writer(batches), writer(batches[::-1])]
    assert [process.wait() for process in writers] == [0, 0]
    assert len(archived(home)) == 210
    assert sql(archive_of(home), "SELECT name, logged_calls FROM profile") == [("default", 210)]
