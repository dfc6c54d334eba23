import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from hermes_lens.data import paths
from hermes_lens.data.hermes import columns, connection, messages
from hermes_lens.data.hermes.outlines import SessionOutline, UsageOutline
from hermes_lens.data.hermes.tables import ModelUsage, Sessions
from hermes_lens.data.ledger.indexing import scanning
from hermes_lens.data.ledger.views import Scope

from ..homes import NOW, HomeBuilder, words
from .helpers import assert_parts_sum, by_name, ledger_of, ref

DIRTY = {
    "null": "NULL",
    "text": "'[/oops] 1e9x'",
    "blob": "x'ff00fe'",
    "broken text": "CAST(x'c328ff' AS TEXT)",
    "negative": "-7",
    "huge": "9223372036854775807",
    "infinite": "9e999",
    "nested": f"'{'[' * 5000}'",
    "odd JSON": """'[{"id": [], "function": {"name": "\\ud800", "arguments": 7}}, 3]'""",
}


def watched(table, outline):
    return {
        *outline.__struct_fields__,
        *columns.WATCHED_NUMBERS[table],
        *columns.WATCHED_TEXTS[table],
    }


READ = {
    "sessions": {"system_prompt", *watched("sessions", SessionOutline)},
    "session_model_usage": watched("session_model_usage", UsageOutline),
    "messages": {"session_id", *messages.PLAIN_CELLS}.union(*messages.TEXT_CELLS),
}


@pytest.mark.parametrize("model", [Sessions, ModelUsage])
def test_every_column_that_is_loaded_is_watched_for_changes(model):
    assert set(model.__table__.c.keys()) <= READ[model.__tablename__]


def rich_session(home, id):
    chat = home.session(id, parent_session_id="parent", title=id)
    chat.user().tool("terminal", words(50), command="ls").answer()
    for task in ("", "vision"):
        home.insert(
            "session_model_usage", session_id=id, task=task, model="m", input_tokens=len(task)
        )
    return chat


@pytest.mark.parametrize("value", DIRTY.values(), ids=DIRTY)
def test_a_dirty_value_in_any_column_costs_only_its_session(tmp_path, lens, monkeypatch, value):
    monkeypatch.setattr(scanning, "FEW", 1000)  # so a refresh takes cells, and a rebuild objects
    home = HomeBuilder(tmp_path / "home", 31)
    home.session("parent").end("compression")
    sound = rich_session(home, "sound")
    expected = ledger_of(home).totals(Scope(session=ref(sound))).tokens
    for table in ("sessions", "session_model_usage", "messages"):
        present = {name for (name,) in home.sql("SELECT name FROM pragma_table_info(?)", table)}
        for column in present & READ[table]:
            chat = rich_session(home, f"{table}.{column}")
            owner = "id" if table == "sessions" else "session_id"
            home.sql(f"UPDATE {table} SET {column} = {value} WHERE {owner} = ?", chat.id)
    ledger = ledger_of(home)
    assert_parts_sum(ledger, Scope())
    assert ledger.totals(Scope(session=ref(sound))).tokens == expected
    for session in ledger.sessions(Scope()):
        for message in ledger.session(session.ref).messages[-1:]:
            assert ledger.read_message(message).role == message.role
    for command in ("report", "sessions", "tools", "cron", "health"):
        assert lens(command, "--since", "all").exit_code == 0
    assert value == "NULL" or lens.json("report")["warnings"]
    refreshed = lens.json("sessions", "--since", "all", "--limit", "1000")
    shutil.rmtree(paths.cache_dir())
    assert lens.json("sessions", "--since", "all", "--limit", "1000") == refreshed


def test_a_dirty_counter_costs_only_that_counter(home, lens):
    home.insert(
        "sessions",
        id="a",
        started_at=NOW,
        input_tokens="lots",
        output_tokens=40.0,
        cache_read_tokens=" 60 ",
    )
    report = lens.json("report")
    assert report["totals"]["tokens"] == 100
    assert "input_tokens holds 'lots'" in report["warnings"][0]


@pytest.mark.parametrize("spelling", ["2026-12-19T08:00:00Z", "2026-12-19 08:00:00", 1797667200000])
def test_other_spellings_of_a_time_are_read(home, lens, spelling):
    home.insert("sessions", id="a", started_at=spelling, input_tokens=1)
    assert list(by_name(lens.json("report")["by_day"])) == ["2026-12-19"]


def test_a_missing_store_is_an_error_and_a_missing_home_says_where_it_looked(tmp_path, lens):
    result = lens("report")
    assert (
        result.exit_code,
        str(tmp_path / "home") in result.stderr,
        "--demo" in result.stderr,
    ) == (1, True, True)
    (tmp_path / "home" / "memories").mkdir(parents=True)
    result = lens("report")
    assert (result.exit_code, "state.db does not exist" in result.stderr) == (1, True)


@pytest.mark.parametrize("content", [b"not a database" * 100, b""])
def test_a_ruined_store_is_an_error_alone_and_a_warning_beside_a_sound_one(home, lens, content):
    home.session().user().answer()
    home.profile("work").store.write_bytes(content)
    assert lens("report", "--profile", "work").exit_code == 1
    report = lens.json("report")
    assert report["totals"]["calls"] == 1
    assert "work" in report["warnings"][0]


@pytest.mark.parametrize("marker", [b"MARK-TITLE", b"MARK-RESULT"])
def test_a_damaged_page_costs_only_what_is_on_it(tmp_path, lens, marker):
    home = HomeBuilder(tmp_path / "home", journal="delete")
    for number in range(30):
        mark = "MARK-" * (number == 15)
        chat = home.session(title=f"{mark}TITLE", system_prompt=words(700))
        chat.user().tool("terminal", f"{mark}RESULT{words(700)}").answer()
    data = bytearray(home.store.read_bytes())
    page = data.index(marker) // 4096 * 4096
    data[page : page + 4096] = b"\xff" * 4096
    home.store.write_bytes(data)
    report = lens.json("report")
    assert 26 <= report["totals"]["sessions"] <= 30
    assert 26 <= lens.json("tools")["tools"][0]["calls"] < 30
    assert "damaged" in " ".join(report["warnings"])


def test_a_locked_store_is_an_error_and_never_zeros(tmp_path, lens, monkeypatch):
    home = HomeBuilder(tmp_path / "home", journal="delete")
    home.session().user().answer()
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)
    with closing(sqlite3.connect(home.store, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        result = lens("report")
        assert (result.exit_code, "locked" in result.stderr, result.stdout) == (1, True, "")
    assert lens.json("report")["totals"]["calls"] == 1
    assert home.sql("PRAGMA journal_mode") == [("delete",)]


def test_rows_still_in_the_wal_are_read(home, lens):
    with closing(sqlite3.connect(home.store)) as gateway:
        gateway.execute("SELECT * FROM sessions").fetchall()
        home.session().user().answer()
        assert Path(f"{home.store}-wal").stat().st_size
        assert lens.json("report")["totals"]["calls"] == 1


@pytest.mark.parametrize("damage", ["garbage", "cut", "pages", "version", "table"])
def test_a_damaged_cache_is_rebuilt(home, lens, damage):
    for _ in range(20):
        home.session().user().tool("terminal", words(100)).answer()
    os.utime(home.store, (NOW, NOW))
    expected, path = lens.json("report"), ledger_of(home).path
    data = path.read_bytes()
    if damage in ("version", "table"):
        with closing(sqlite3.connect(path)) as db:
            db.execute("PRAGMA user_version = 99" if damage == "version" else "DROP TABLE fact")
    else:
        ruined = {
            "garbage": b"?" * 999,
            "cut": data[:9000],
            "pages": data[:20480].ljust(len(data), b"?"),
        }
        path.write_bytes(ruined[damage])
    assert lens.json("report") | {"warnings": []} == expected


def run_limited(limit, *words):
    """The real command, in a process that the system holds back."""
    command = [Path(sys.executable).with_name("hermes-lens"), *words]
    return subprocess.run([*limit, *command], capture_output=True, text=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs ulimit")
def test_a_full_disk_gets_a_message_and_the_next_run_works(home, lens):
    for _ in range(60):
        home.session().user().answer()
    result = run_limited(["sh", "-c", 'ulimit -f 130; exec "$0" "$@"'], "report")
    assert (result.returncode, "our cache" in result.stderr, "Traceback" in result.stderr) == (
        1,
        True,
        False,
    )
    assert lens.json("report")["totals"]["calls"] == 60


def test_a_cache_that_cannot_be_written_names_the_way_out(home, lens, tmp_path):
    (tmp_path / "lens").write_text("a file in the way")
    result = lens("report")
    assert (result.exit_code, "HERMES_LENS_DIR" in result.stderr) == (1, True)


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv to hold root to file modes")
def test_a_wal_store_in_a_read_only_folder_is_read(home):
    home.session().user().answer()
    home.path.chmod(0o555)
    mortal = ["setpriv", "--bounding-set=-dac_override"] * (os.geteuid() == 0)
    result = run_limited(mortal, "report")
    assert (result.returncode, "1 call" in result.stdout) == (0, True)
    assert [path.name for path in home.path.iterdir()] == ["state.db"]
