import hashlib
import os
import random
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hermes_lens.data import paths
from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.store import Store
from hermes_lens.data.ledger import ledger as ledger_module
from hermes_lens.data.ledger.indexing import workers
from hermes_lens.data.ledger.indexing.follower import Follower
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import INDEXING, Scope
from hermes_lens.data.settings import Settings

from ..homes import DAY, MINI, NOW, OPUS, HomeBuilder, words
from .helpers import DIMENSIONS, call_line, ledger_of, split
from .test_replay import COPY, SUMMARY


def everything(ledger):
    scopes = [Scope(), Scope(unrecorded=True)]
    sessions = ledger.sessions(Scope())
    scopes += [Scope(session=row.ref) for row in sessions]
    groups = [
        sorted(ledger.group(s, by), key=lambda row: row.name) for s in scopes for by in DIMENSIONS
    ]
    return sessions, groups, ledger.tools(Scope()), ledger.warnings()


def rebuilt(home, tmp_path, monkeypatch):
    """With no cache, and a copy of the archive."""
    shutil.rmtree(tmp_path / "fresh", ignore_errors=True)
    if paths.data_dir().exists():
        shutil.copytree(paths.data_dir(), tmp_path / "fresh" / "data")
    with monkeypatch.context() as patch:
        patch.setenv("HERMES_LENS_DIR", str(tmp_path / "fresh"))
        return everything(ledger_of(home))


class Hermes:
    """Each method does to the store what Hermes can do to it."""

    def __init__(self, home, rng):
        self.home, self.rng, self.chats = home, rng, []

    def start(self, chat=None):
        rng, parent = self.rng, chat and chat.end("compression")
        new = self.home.session(
            at=parent.at if parent else NOW - rng.uniform(1, 9) * DAY,
            model=rng.choice([OPUS, MINI]),
            overhead=rng.choice([3000, 9000]),
            title=rng.choice(["fix cart", "cart docs", "trip"]),
            parent_session_id=parent and parent.id,
        )
        self.chats.append(new)
        self.turn(new)

    def turn(self, chat):
        chat.wait(self.rng.choice([5, 4000])).user(f"turn {self.rng.random()}")
        for _ in range(self.rng.randrange(5)):
            chat.tool("terminal", words(self.rng.randrange(6000)), command=str(self.rng.random()))
        before = chat.context
        chat.answer(words(self.rng.randrange(400)))
        with self.home.write("logs/.keep", "").with_name("agent.log").open("a") as log:
            log.write(call_line(chat.at, chat.id, 1, before, 0, 5, chat.model))

    def rewind(self, chat):
        self.home.sql("UPDATE messages SET active = 1 - active WHERE id = ?", self.ids(chat)[-1])

    def compact(self, chat):
        kept = self.ids(chat)[-2:]
        self.home.sql("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = ?", chat.id)
        chat.row("user", SUMMARY)
        for id in kept:
            self.home.sql(COPY, chat.id, chat.at, id)

    def rewrite(self, chat):
        ids = self.ids(chat)
        for id in ids[:-1] or ids:
            self.home.sql(COPY, chat.id, chat.at, id)
        self.home.sql("DELETE FROM messages WHERE session_id = ? AND id <= ?", chat.id, ids[-1])

    def prune(self, chat):
        if len(self.chats) > 1:
            self.chats.remove(chat)
            self.home.sql("DELETE FROM messages WHERE session_id = ?", chat.id)
            self.home.sql("DELETE FROM sessions WHERE id = ?", chat.id)
            self.home.sql(
                "UPDATE sessions SET parent_session_id = NULL WHERE parent_session_id = ?", chat.id
            )

    def retitle(self, chat):
        self.home.sql("UPDATE sessions SET title = 'trip budget' WHERE id = ?", chat.id)

    def reconfigure(self, chat):
        self.home.write("config.yaml", f"memory: {{nudge_interval: {self.rng.randrange(4)}}}")

    def replace_file(self, chat):
        copy = self.home.path / "restored.db"
        self.home.sql(
            "UPDATE messages SET content = content || content WHERE session_id = ?", chat.id
        )
        self.home.sql("VACUUM INTO ?", str(copy))
        self.home.store.rename(self.home.path / f"state.db.{self.rng.random()}")
        copy.rename(self.home.store)

    def ids(self, chat):
        return [
            id for (id,) in self.home.sql("SELECT id FROM messages WHERE session_id = ?", chat.id)
        ]

    def anything(self):
        name = self.rng.choice(
            [
                "start",
                "turn",
                "turn",
                "rewind",
                "compact",
                "rewrite",
                "prune",
                "retitle",
                "reconfigure",
                "replace_file",
            ]
        )
        getattr(self, name)(self.rng.choice(self.chats))


def lived_in(home, seed=0, sessions=5):
    hermes = Hermes(home, random.Random(seed))
    for _ in range(sessions):
        hermes.start()
    return hermes


@pytest.mark.parametrize("seed", range(6))
def test_a_refreshed_ledger_equals_a_rebuilt_one(home, tmp_path, monkeypatch, seed):
    hermes, ledger = lived_in(home, seed), ledger_of(home)
    for step in range(18):
        hermes.anything()
        hermes.rng.choice([ledger.refresh, ledger.take_new_turns])()
        if step % 6 == 5:
            ledger.refresh()
            assert everything(ledger) == rebuilt(home, tmp_path, monkeypatch)


def test_only_the_changed_session_is_read_again(home, monkeypatch):
    hermes, ledger, read = lived_in(home), ledger_of(home), []
    original = Store.message_ids
    monkeypatch.setattr(Store, "message_ids", lambda s, ids: read.extend(ids) or original(s, ids))
    hermes.turn(hermes.chats[2])
    ledger.refresh()
    assert read == [hermes.chats[2].id]


def test_new_turns_alone_leave_nothing_for_the_next_refresh(home, tmp_path, monkeypatch):
    hermes, ledger = lived_in(home), ledger_of(home)
    hermes.start(hermes.chats[0])
    ledger.refresh()
    hermes.turn(hermes.chats[-1])
    hermes.start()
    ledger.take_new_turns()
    assert everything(ledger) == rebuilt(home, tmp_path, monkeypatch)
    generation = ledger.generation()
    ledger.refresh()
    assert ledger.generation() == generation


def test_totals_are_true_before_any_transcript_is_read(home):
    lived_in(home)
    ledger, early = Ledger(home.open(), Settings()), []
    ledger.refresh(lambda progress: early.append(split(ledger)), watched=True)
    assert early[0] == {INDEXING: ledger.totals(Scope()).tokens}


def test_worker_processes_give_the_same_ledger(home, tmp_path, monkeypatch):
    lived_in(home, sessions=9)
    expected = rebuilt(home, tmp_path, monkeypatch)
    monkeypatch.setattr(ledger_module, "LARGE_HOME", 0)
    monkeypatch.setattr(workers, "BATCH", 2)
    assert everything(ledger_of(home)) == expected


def test_a_stopped_worker_is_not_held_against_a_dump(home, monkeypatch):
    def stopped(*_):
        raise LensError("An indexing process was stopped.")

    home.session().user().answer()
    home.write("sessions/request_dump_1.json", '{"tools": [{"name": "terminal"}]}')
    with monkeypatch.context() as patch, pytest.raises(LensError, match="stopped"):
        patch.setattr(workers.Workers, "call", stopped)
        ledger_of(home)
    assert ledger_of(home).warnings() == []


def test_looking_never_changes_the_home(home, lens):
    def files():
        paths = (
            p
            for p in home.path.rglob("*")
            if p.is_file() and p.suffix not in (".db-wal", ".db-shm")
        )
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in paths}

    lived_in(home)
    before = files()
    for command in ("report", "sessions", "tools", "skills", "cron", "health"):
        lens.json(command)
    assert files() == before


KILLED = """
import os, sys
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger import ledger
from hermes_lens.data.ledger.indexing import building, refresh, scanning, workers
from hermes_lens.data.settings import Settings
from contextlib import contextmanager

workers.BATCH, left, real = 2, int(sys.argv[1]), refresh.transaction

@contextmanager
def dying(db):
    global left
    with real(db):
        yield
        if (left := left - 1) < 0:
            os._exit(9)

building.transaction = scanning.transaction = refresh.transaction = dying
ledger.Ledger(find_home(), Settings()).refresh()
"""


def test_a_refresh_killed_at_each_commit_resumes(home, tmp_path, monkeypatch):
    hermes = lived_in(home, sessions=3)
    for commits in range(40):
        status = subprocess.run([sys.executable, "-c", KILLED, str(commits)]).returncode
        assert everything(ledger_of(home)) == rebuilt(home, tmp_path, monkeypatch)
        if status == 0:
            break
        assert status == 9
        for chat in hermes.chats:
            hermes.turn(chat)
    assert commits > 6


def test_two_copies_can_index_at_once(home):
    lived_in(home)
    command = [Path(sys.executable).with_name("hermes-lens"), "report", "--json"]
    copies = [subprocess.Popen(command, stdout=subprocess.PIPE) for _ in range(2)]
    first, second = (copy.communicate()[0] for copy in copies)
    assert first == second
    assert [copy.returncode for copy in copies] == [0, 0]


@pytest.mark.parametrize("apart", [False, True])
def test_a_follower_sees_a_new_turn(tmp_path, monkeypatch, apart):
    home = HomeBuilder(tmp_path / "home")
    chat, changed = home.session().user().answer(), threading.Semaphore(0)
    monkeypatch.setattr(ledger_module, "LARGE_HOME", 0 if apart else 10**9)
    ledger, errors = Ledger(home.open(), Settings()), []
    follower = Follower(ledger, lambda progress: None, changed.release, errors.append)
    follower.start()
    try:
        assert changed.acquire(timeout=120)
        chat.user().answer()
        follower.poke()
        while ledger.totals(Scope()).calls < 2:
            assert changed.acquire(timeout=120)
    finally:
        follower.stop()
    assert not errors


def test_a_warm_report_loads_no_heavy_library(home, lens):
    lived_in(home)
    for path in home.path.rglob("*"):
        os.utime(path, (NOW, NOW))
    lens.json("report")
    probe = (
        "import sys; from hermes_lens.app.cli import cli;"
        "cli(['report', '--json'], standalone_mode=False);"
        "heavy = {'sqlmodel', 'textual', 'rich', 'tiktoken', 'genai_prices'};"
        "sys.exit(len(heavy & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", probe], capture_output=True).returncode == 0
