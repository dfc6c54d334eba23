import ast
import json
import os
import sqlite3
import sys
import threading
import time
from contextlib import closing

import pytest

from hermes_lens.app.recorder import store
from hermes_lens.app.recorder.sizes import RequestSizer
from hermes_lens.data import paths
from hermes_lens.data.settings import save_settings

from ..homes import DAY
from .plugin import rows

ARGUMENTS = {"path": "a.txt"}
WRITTEN = json.dumps(ARGUMENTS)
LAYOUTS = {
    "chat": {
        "messages": [
            {"role": "system", "content": "Be brief."},
            {"role": "user", "content": "Read it."},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "c", "function": {"name": "read", "arguments": WRITTEN}}],
            },
            {"role": "tool", "tool_call_id": "c", "content": "four"},
        ]
    },
    "anthropic": {
        "system": [{"type": "text", "text": "Be brief.", "cache_control": {"type": "ephemeral"}}],
        "messages": [
            {"role": "user", "content": "Read it."},
            {
                "role": "assistant",
                "content": [{"type": "tool_use", "id": "c", "name": "read", "input": ARGUMENTS}],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "c", "content": "four"}],
            },
        ],
    },
    "responses": {
        "instructions": "Be brief.",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Read it."}]},
            {"type": "reasoning", "encrypted_content": "x" * 999, "summary": []},
            {"type": "function_call", "call_id": "c", "name": "read", "arguments": WRITTEN},
            {"type": "function_call_output", "call_id": "c", "output": "four"},
        ],
    },
    "bedrock": {
        "system": [{"text": "Be brief."}],
        "messages": [
            {"role": "user", "content": [{"text": "Read it."}]},
            {
                "role": "assistant",
                "content": [{"toolUse": {"toolUseId": "c", "name": "read", "input": ARGUMENTS}}],
            },
            {
                "role": "user",
                "content": [{"toolResult": {"toolUseId": "c", "content": [{"text": "four"}]}}],
            },
        ],
    },
}


def state(lens):
    return lens.json("recorder", "status")["profiles"][0]


def test_it_imports_only_the_standard_library(home, lens):
    lens.json("recorder", "install", "--yes")
    imported = set()
    for file in home.path.glob("plugins/hermes-lens/*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.level != 1:
                imported.add(node.module)
    assert imported and {name.partition(".")[0] for name in imported} <= sys.stdlib_module_names


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_of_a_request_has_the_same_parts(layout):
    assert {
        label[:2]: size[0] for label, size in RequestSizer().parts(LAYOUTS[layout]).items()
    } == {
        ("system_prompt", "instructions"): 9,
        ("history", "user messages"): 8,
        ("history", "earlier answers"): 4 + len(WRITTEN),
        ("tool_results", "read"): 4,
    }


def test_an_image_is_not_counted_as_its_base64():
    image = {"type": "image_url", "image_url": {"url": "data:;base64," + "QUJD" * 99_999}}
    parts = RequestSizer().parts({"messages": [{"role": "user", "content": [image]}]})
    assert parts == {("history", "images", ""): (0, 1504)}


def test_odd_events_cost_nothing_but_themselves(recorder):
    recorder.hooks.after_call()
    recorder.hooks.after_call(usage="many")
    recorder.call(request={"messages": 5}, input=11)
    recorder.call(session="half \ud800", input=10**30)
    recorder.call(input=13)
    assert [row["input"] for row in rows(recorder.database)] == [11, 0, 13]


def test_a_failure_of_the_provider_reaches_hermes_as_it_is(recorder):
    def fail(request):
        raise TimeoutError

    with pytest.raises(TimeoutError):
        recorder.hooks.around_call({}, fail)


def test_reviews_and_auxiliary_calls_are_told_apart(recorder):
    review = threading.Thread(target=recorder.call, name="bg-review")
    review.start()
    review.join()
    recorder.hooks.after_side_call(aux_task="vision", session_id="s1", usage={"input_tokens": 5})
    recorder.call()
    tasks = [row["task"] for row in rows(recorder.database)]
    assert tasks == ["background_review", "vision", "main"]


def test_calls_wait_out_a_lock_behind_the_breaker(recorder, lens):
    recorder.call(input=1)
    with closing(sqlite3.connect(recorder.database, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        recorder.call(input=2)
        assert state(lens)["state"] == "breaker open"
        assert "locked" in state(lens)["problem"]
    recorder.call(input=7)
    assert [row["input"] for row in rows(recorder.database)] == [1, 2, 7]
    assert state(lens)["state"] == "recording"


def test_a_damaged_database_is_kept_and_named(recorder, lens):
    recorder.database.write_bytes(b"not a database" * 99)
    recorder.call()
    assert recorder.database.read_bytes() == b"not a database" * 99
    assert "damaged" in state(lens)["problem"]
    recorder.database.unlink()
    recorder.call()
    assert len(rows(recorder.database)) == 2


def test_a_newer_format_is_neither_written_nor_misread(recorder, lens):
    recorder.call()
    with closing(sqlite3.connect(recorder.database)) as db:
        db.execute("PRAGMA user_version = 2")
    recorder.call()
    assert len(rows(recorder.database)) == 1
    assert "format 2" in state(lens)["problem"]


def test_old_calls_move_into_daily_rollups(recorder):
    noon = time.time() // DAY * DAY - 10.5 * DAY
    about = ("default", "old", "cli", "m", "p", "main")
    old = [
        store.CallRecord(noon + n, about, (10, 20, 0, 3, 1), "[]", {("history", "h", ""): (8, 2)})
        for n in (0, 1, DAY)
    ]
    store.save(recorder.database, old, keep_since=0)
    recorder.call()
    assert len(rows(recorder.database)) == 4

    save_settings(retention_days=5)
    recorder.call()
    assert {row["session"] for row in rows(recorder.database)} == {"s1"}
    days = [(r["calls"], r["cache_read"], r["parts"]) for r in rows(recorder.database, "days")]
    assert days == [(2, 40, [["history", "h", "", 16, 4]]), (1, 20, [["history", "h", "", 8, 2]])]


def test_the_master_switch_works_from_either_file_without_a_restart(recorder, home, lens):
    config = (home.path / "config.yaml").read_text()
    home.write("config.yaml", config + "  entries: {token-lens: {recorder_enabled: off}}\n")
    recorder.call()
    assert not recorder.database.exists()
    assert state(lens)["state"] == "switched off"
    save_settings(recorder_enabled=True)
    recorder.call()
    assert len(rows(recorder.database)) == 1


def test_status_says_when_hermes_needs_a_restart_and_how_far_counts_drift(recorder, home, lens):
    assert "Restart Hermes" in state(lens)["problem"]
    recorder.call(input=7)
    assert (state(lens)["state"], state(lens)["problem"]) == ("recording", None)
    assert lens("recorder", "status", "--quiet").stdout == ""
    recorder.call(input=25)
    assert state(lens)["drift"] == pytest.approx(1)
    assert "+100%" in state(lens)["problem"]
    home.session(at=time.time() + 600).user().answer()
    assert state(lens)["state"] == "not recording"


def test_a_profile_that_nobody_uses_is_idle_and_no_problem(recorder, home, lens):
    installed = time.time() - DAY
    os.utime(home.path / "plugins" / "hermes-lens" / "plugin.yaml", (installed, installed))
    assert (state(lens)["state"], state(lens)["problem"]) == ("idle", None)
    home.session(at=installed + 5).user().answer()
    assert state(lens)["state"] == "not recording"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line", ["recorder_enabled: no", 'Recorder-Enabled: "False"  # for now'])
def test_the_recorder_reads_the_switch_as_the_lens_does(recorder, lens, line, encoding):
    paths.settings_file().write_bytes(f"\r\n{line}\r\n".encode(encoding))
    recorder.call()
    assert not recorder.database.exists() and state(lens)["state"] == "switched off"
