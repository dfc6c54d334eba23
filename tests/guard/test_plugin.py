"""The guard's hooks, called as Hermes 0.19 calls them, in this process."""

import json
import os
import sqlite3
import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from hermes_lens.app.recorder import guard as module
from hermes_lens.app.recorder.command import LensCommand
from hermes_lens.app.recorder.guard import Guard
from hermes_lens.app.recorder.place import Place
from hermes_lens.app.recorder.wire import repeats_in

from ..homes import OPUS

BILLED = SimpleNamespace(
    usage=SimpleNamespace(
        input_tokens=90, cache_read_tokens=0, cache_write_tokens=0, output_tokens=10
    )
)


def pretend_hermes():
    """It can count a response, and price none."""
    return SimpleNamespace(normalize_usage=lambda usage, **_: usage)


class Process:
    """One Hermes process of a profile."""

    def __init__(self, home):
        self.guard = Guard(Place(home / "plugins" / "hermes-lens"))

    def call(self, session="s", number=2, platform="cli", parent=None, request=None):
        """The guard's reply, or None if the call was made."""
        agent = SimpleNamespace(session_estimated_cost_usd=0, _parent_session_id=parent)
        agent._delegate_depth = 1 if parent else 0
        event = {"session_id": session, "platform": platform, "api_call_count": number}
        reply = self.guard.around_call(request or {}, lambda _: BILLED, model=OPUS, **event)
        return None if reply is BILLED else reply.choices[0].message.content

    def calls(self, *words, most=50, **options):
        """How many are made before a stop."""
        return next((n for n in range(most) if self.call(*words, **options)), most)


@pytest.fixture
def guarded(home, lens, monkeypatch):
    monkeypatch.setitem(sys.modules, "agent.usage_pricing", pretend_hermes())
    monkeypatch.setattr(module, "PAUSE_SECONDS", 0)
    home.session().user().answer()
    home.write("cron/jobs.json", {"jobs": [{"id": "abc", "name": "inbox", "prompt": "Look."}]})
    home.profile("work")

    def start(*rules):
        lens.json("guard", "set", *rules, "mode=stop", "--yes")
        lens.json("guard", "install", "--yes")
        return Process(home.path)

    return start


def test_a_family_shares_its_cap_across_restarts(home, guarded):
    process = guarded("session_tokens=500")
    assert process.calls(most=2) + process.calls("child", parent="s", most=1) == 3
    home.session("s").end("compression")
    home.session("next", parent_session_id="s")
    restarted = Process(home.path)
    assert restarted.calls("next", most=1) + restarted.calls("grandchild", parent="child") == 2
    assert "session_tokens=500" in restarted.call() and restarted.calls("other") == 5


def test_rules_of_a_profile_and_a_job(home, guarded, lens):
    process, work = (
        guarded("run_tokens=200", "daily_tokens=1500"),
        Process(home.path / "profiles/work"),
    )
    lens.json("guard", "set", "run_tokens=400", "--job", "Inbox", "--yes")
    lens.json("guard", "set", "daily_tokens=300", "--profile", "work", "--yes")
    assert [process.calls(f"cron_{job}_20261220_010000") for job in ("abc", "xyz")] == [4, 2]
    assert (work.calls(), process.calls()) == (3, 6)
    lens.json("guard", "clear", "daily_tokens", "--yes")
    assert (work.calls(), process.calls()) == (0, 50)


def test_a_model_that_hermes_cannot_price_has_our_price(guarded):
    assert guarded("session_usd=0.002").calls() == 3  # each is $0.0007


def test_unattended_spend_starts_anew_when_the_user_writes(guarded):
    process = guarded("unattended_tokens=300")
    assert process.calls("cron_abc_20261220_010000", 1, "cron") == 3
    woken = {"messages": [{"role": "user", "content": "[SYSTEM: A process has ended.]"}]}
    assert process.call(number=1, platform="telegram", request=woken)
    assert process.call(number=1, platform="telegram") is None and process.calls() == 2


def test_a_review_counts_and_is_stopped_unnoted(guarded, lens):
    process, made = guarded("session_tokens=300"), []
    review = threading.Thread(target=lambda: made.append(process.calls()), name="bg-review")
    review.start(), review.join()
    assert made == [3] and lens.json("guard", "status")["stops"] == [] and process.call()


@pytest.mark.parametrize("in_chat", [False, True])
def test_a_resume_allows_as_much_once_more(guarded, lens, in_chat):
    process = guarded("daily_tokens=300")
    assert not lens.json("guard", "resume", "--yes")["changes"]
    for _ in range(3):
        assert process.calls() == 3
        if in_chat:
            assert "Resumed" in LensCommand(process.guard)("resume")
        else:
            assert lens.json("guard", "resume", "--yes")["applied"]


def test_the_command_tells_the_costs(guarded):
    process = guarded("daily_tokens=9k")
    process.call("other"), process.call(number=1)
    said = LensCommand(process.guard)("")
    assert "This session: about $0.00, 100 tokens" in said and "200 tokens" in said


CHAT = [
    {"role": "assistant", "tool_calls": [{"function": {"name": "a", "arguments": '{"x": 1}'}}]},
    {"role": "tool", "content": "1"},
]
ANTHROPIC = [
    {"role": "assistant", "content": [{"type": "tool_use", "name": "a", "input": {"x": 1}}]},
    {"role": "user", "content": [{"type": "tool_result"}]},
]
RESPONSES = [
    {"type": "function_call", "name": "a", "arguments": '{"x": 1}'},
    {"type": "function_call_output"},
]


@pytest.mark.parametrize("step", [CHAT, ANTHROPIC, RESPONSES])
def test_identical_calls_are_counted_within_a_turn(guarded, step):
    user, other = (
        [{"role": "user", "content": "Go."}],
        json.loads(json.dumps(step).replace("1", "2")),
    )
    turns = (step * 3, step * 3 + user, step + user + step * 2, step * 3 + other, other + step * 2)
    assert [repeats_in({"messages": user + turn}) for turn in turns] == [3, 0, 2, 1, 2]
    process = guarded("repeats=3")
    assert process.call(request={"input": step * 2}) is None
    assert "3 times in a row" in process.call(request={"input": step * 3})


def test_on_a_full_disk_calls_go_through_and_are_counted_later(guarded, lens, monkeypatch):
    process = guarded("daily_tokens=2000")
    process.call()
    with process.guard.store.transaction() as tables:
        tables._db.execute("PRAGMA max_page_count = 1")
    connect = sqlite3.connect

    def cramped(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute("PRAGMA max_page_count = 1")
        return db

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", cramped)
        assert all(process.call(f"{number}" * 900) is None for number in range(9))
    assert "disk is full" in lens("guard", "status").stdout
    assert (
        process.calls() == 10
        and lens.json("guard", "status", "--profile", "default")["problems"] == []
    )


@pytest.mark.parametrize(
    "content",
    [b"", b"[]", b"\xff\xfe{", b'{"rules": [{"name": "x", "limit": 1}]}', b'{"format": 2}'],
)
def test_a_ruined_rule_file_guards_nothing_and_says_so(home, guarded, lens, content):
    process = guarded("daily_tokens=100")
    home.write("hermes_lens_guard.json", content)
    assert process.calls(most=3) == 3
    assert "not guarding" in lens("health", "--quiet").stdout
    assert lens("guard", "set", "repeats=4", "--yes").exit_code == 1
    lens.json("guard", "clear", "all", "--yes")
    assert guarded("daily_tokens=400").calls() == 1


def test_a_damaged_store_costs_no_call(home, guarded, lens):
    process = guarded("daily_tokens=100")
    home.write("hermes_lens.db", b"no database" * 99)
    assert process.calls(most=3) == 3 and "not guarding" in lens("guard", "status").stdout


KILLED = """
import os, pathlib, signal, sys
from hermes_lens.app.recorder.guard_store import GuardStore
with GuardStore(pathlib.Path(sys.argv[1])).transaction() as tables:
    for number in range(5000):
        tables[f"half {number}"] = "x" * 900
    tables["daily  "] = "broken"
    os.kill(os.getpid(), signal.SIGKILL)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")
def test_a_kill_in_the_middle_of_a_write_leaves_the_meters_whole(home, guarded):
    process = guarded("daily_tokens=300")
    process.call()
    assert (
        subprocess.run([sys.executable, "-c", KILLED, home.path / "hermes_lens.db"]).returncode
        == -9
    )
    assert Process(home.path).calls() == 2
