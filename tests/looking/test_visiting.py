"""Reading as someone who is not the store's owner. Hermes is played by another process."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from hermes_lens.data.hermes import connection
from hermes_lens.data.hermes.connection import StoreError, connect
from tests.homes import HomeBuilder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="files there have no one owner")

HERMES = """
import sqlite3, sys
db = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
for statement in sys.stdin:
    db.executescript(statement)
    print(flush=True)
db.close()
"""
ADD = "INSERT INTO sessions (id, input_tokens) VALUES (hex(randomblob(8)), 10)"
COUNT = "SELECT count(*) FROM sessions"


@pytest.fixture
def visitor(monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)


@contextmanager
def hermes(store):
    command = [sys.executable, "-c", HERMES, store]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def run(statement):
            process.stdin.write(f"{statement}\n".encode())
            process.stdin.flush()
            assert process.stdout.readline(), "Hermes could not write"

        run.process = process
        yield run


def files(home):
    return {path.name: path.read_bytes() for path in home.path.iterdir()}


def count(db):
    return db.execute(COUNT).fetchone()[0]


@pytest.mark.parametrize("left", [(), ("-wal",), ("-wal", "-shm")])
def test_a_stopped_store_is_read_whole_and_gains_no_file(home, visitor, left):
    with hermes(home.store) as run:
        run(ADD)
        if left:
            run.process.kill()
    if left == ("-wal",):
        Path(f"{home.store}-shm").unlink()
    before = files(home)
    assert set(before) == {"state.db", *(f"state.db{suffix}" for suffix in left)}
    with closing(connect(home.store)) as db:
        assert count(db) == 1
    after = files(home)
    assert after.keys() == before.keys()
    assert all(after[name] == before[name] for name in after if not name.endswith("-shm"))


@pytest.mark.parametrize("journal", ["wal", "delete"])
def test_it_follows_a_hermes_that_starts_and_stops(tmp_path, visitor, journal):
    home = HomeBuilder(tmp_path / "home", journal=journal)
    with closing(connect(home.store)) as db:
        assert count(db) == 0
        with hermes(home.store) as run:
            run(ADD)
            assert count(db) == 1
            run(ADD)
        assert count(db) == 2
        with hermes(home.store) as run:
            run(f"{ADD}; PRAGMA wal_checkpoint(TRUNCATE)")
        assert count(db) == 3


def test_a_store_that_turns_to_wal_under_it_gains_no_file(tmp_path, visitor):
    home = HomeBuilder(tmp_path / "home", journal="delete")
    with closing(connect(home.store)) as db:
        with hermes(home.store) as run:
            run(f"PRAGMA journal_mode = WAL; {ADD}")
        assert (count(db), list(files(home))) == (1, ["state.db"])


def test_an_answer_during_which_hermes_wrote_is_read_again(home, visitor, monkeypatch):
    opened, turns = connection._open, [f"{ADD}; PRAGMA wal_checkpoint(TRUNCATE)"]

    def interrupt():
        while turns:
            with hermes(home.store) as run:
                run(turns.pop())

    def open_with_interruption(path, mode):
        db = opened(path, mode)
        db.create_function("interrupt", 0, interrupt)
        return db

    monkeypatch.setattr(connection, "_open", open_with_interruption)
    with closing(connect(home.store)) as db:
        assert db.execute(f"SELECT ({COUNT}), interrupt()").fetchall() == [(1, None)]


def test_a_hermes_that_stops_as_it_is_opened_keeps_its_own_sidecars(home, visitor, monkeypatch):
    """Had Hermes removed them, opening the store would make new ones that belong to us."""
    opened, modes, wal = connection._open, [], Path(f"{home.store}-wal")
    with hermes(home.store) as run:
        run(ADD)

        def open_as_hermes_stops(path, mode):
            if modes:
                run.process.communicate()
                assert wal.stat().st_size
            modes.append(mode)
            return opened(path, mode)

        monkeypatch.setattr(connection, "_open", open_as_hermes_stops)
        with closing(connect(home.store)) as db:
            assert (count(db), len(modes)) == (1, 2)


def test_the_wal_beside_an_emptied_store_is_not_deleted(home, lens):
    home.store.write_bytes(b"")
    wal = home.write("state.db-wal", b"all that is left")
    assert (lens("report").exit_code, wal.read_bytes()) == (1, b"all that is left")


def test_a_write_that_was_cut_short_is_not_read_as_if_whole(tmp_path):
    home = HomeBuilder(tmp_path / "home", journal="delete")
    with hermes(home.store) as run:
        run("PRAGMA cache_size = 1; BEGIN; INSERT INTO sessions (title) VALUES (zeroblob(900000))")
        run.process.kill()
    with pytest.raises(StoreError, match="middle of a write"):
        connect(home.store)


@pytest.mark.parametrize("uid", [54322, 0], ids=["a member of the group", "root without chown"])
def test_no_command_leaves_another_users_file_in_any_profile(home, tmp_path, uid):
    if os.geteuid() or not shutil.which("setpriv"):
        pytest.skip("needs root and setpriv")
    owner, reading = 54321, "caps=+dac_read_search"
    for profile in (home, home.profile("work")):
        profile.session().user().answer()
        profile.write("cron/jobs.json", {"jobs": [{"id": "a" * 12, "schedule": "every 1d"}]})
        for name in ("hermes_lens.db", "cron/executions.db"):
            shutil.copyfile(profile.store, profile.path / name)
    for path in (home.path, *home.path.rglob("*")):
        os.chown(path, owner, owner)
        path.chmod(0o775 if path.is_dir() else 0o644)
    (tmp_path / "lens").mkdir()
    os.chown(tmp_path / "lens", uid, uid)
    before = sorted(home.path.rglob("*"))
    via = [f"--reuid={uid}", f"--regid={uid}", f"--groups={owner}", "--bounding-set=-chown"]
    via += [
        f"--inh-{reading}",
        f"--ambient-{reading}",
        Path(sys.executable).with_name("hermes-lens"),
    ]
    for command in ("cron", "audit", "health"):
        ran = subprocess.run(["setpriv", *via, command, "--json"], capture_output=True)
        assert ran.returncode == 0, ran.stderr
    answer = json.loads(ran.stdout)
    assert ([p["sessions"] for p in answer["profiles"]], answer["warnings"]) == ([1, 1], [])
    assert sorted(home.path.rglob("*")) == before
