"""The guard in real Hermes, against a model that never stops."""

import json
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from .conftest import FORKS
from .hermes import INSIDE
from .looping import ANSWER, MODES, USD, Looping
from .provider import MODEL

GUARDED = ("0.19.0", FORKS[30], FORKS[31])
STOPPED = "The guard stopped this turn"
RESUME = {"run": [sys.executable, "-E", "-m", "hermes_lens.app", "guard", "resume", "--yes"]}


@pytest.fixture
def provider():
    with Looping() as running:
        yield running


@pytest.fixture
def guarded(start_hermes, lens, provider):
    def start(version, *rules, mode=MODES[0]):
        hermes = start_hermes(version)
        (hermes.work / "notes.txt").write_text("".join(f"line {n}\n" for n in range(99)))
        if mode != MODES[0]:
            url = provider.url.removesuffix("/v1") if "anthropic" in mode else provider.url
            route = {"name": "loop", "base_url": url, "api_key": "scripted", "api_mode": mode}
            model = {"default": MODEL, "provider": "custom:loop", "context_length": 400_000}
            hermes.configure(model=model, custom_providers=[route])
        hermes.configure(skills={"creation_nudge_interval": 0}, memory={"nudge_interval": 0})
        if rules:
            assert lens.json("guard", "set", *rules, "--yes")["applied"]
            assert lens.json("guard", "install", "--yes")["applied"]
        return hermes

    return start


def steps(hermes, *steps):
    printed = hermes._run([hermes.python, INSIDE / "steps.py", json.dumps(steps)])
    return json.loads(printed.splitlines()[-1])


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("version", GUARDED)
def test_no_call_follows_the_one_that_passes_a_cap(guarded, provider, lens, version, mode):
    hermes = guarded(version, "session_tokens=35k", "run_tokens=15k", "mode=stop", mode=mode)

    streamed, whole = ("Read.", "Well?", RESUME), ({"stream": False}, "Go on.", "/lens resume")
    first, again, _, _, second, _, rest, cron = steps(
        hermes, *streamed, *whole, "Now rest.", {"cron": "Read."}
    )

    for turn in (first, again, second):
        assert STOPPED in turn["answer"] and "40,000 tokens" in turn["answer"]
        assert STOPPED in turn["shown"]
    assert ANSWER in rest["answer"] and "run_tokens=15000" in cron["answer"]
    assert len(provider.calls) == 4 + 4 + 1 + 2 and provider.faults == []
    report = lens.json("report")
    assert {row["name"]: row["calls"] for row in report["by_task"]}["main"] == len(provider.calls)
    status = lens.json("guard", "status")
    assert len(status["stops"]) == 4 and status["problems"] == []


def test_two_processes_under_one_daily_cap_overshoot_by_a_call_each(guarded, provider):
    hermes, provider.delay = guarded("0.19.0", f"daily_usd={19.5 * USD}", "mode=stop"), 0.4
    hermes("sessions", "stats")  # or both would make the store at once
    with ThreadPoolExecutor(2) as pool:
        said = list(pool.map(lambda word: hermes("chat", "-Q", "-t", "file", "-q", word), "AB"))
    assert all("daily_usd" in each for each in said)
    assert 20 <= len(provider.calls) <= 21


@pytest.mark.parametrize("version", GUARDED)
def test_try_names_the_very_call_at_which_the_guard_stops(guarded, provider, lens, version):
    hermes, provider.longest = guarded(version), 9
    steps(hermes, "Read.", {"cron": "Read."})
    rules = (f"session_usd={4.5 * USD}", "run_tokens=25k")
    stops = lens.json("guard", "try", *rules)["stops"]
    assert [(stop["call"], stop["tokens"]) for stop in stops] == [(6, 40_000), (4, 60_000)]
    provider.calls.clear()
    lens.json("guard", "set", *rules, "mode=stop", "--yes"), lens.json("guard", "install", "--yes")
    steps(hermes, "Read.", {"cron": "Read."})
    assert len(provider.calls) == sum(stop["call"] - 1 for stop in stops)


@pytest.mark.parametrize("version", GUARDED)
def test_a_warning_is_told_once_and_no_request_changes(guarded, provider, version):
    hermes, provider.longest = guarded(version, "session_tokens=50k"), 7
    turn, later, costs, cron = steps(hermes, "Read.", "Now rest.", "/lens", {"cron": "Read."})
    for told in (turn["shown"], cron["answer"]):
        assert [told.count(f"has used {n},000 tokens") for n in (40, 50, 60)] == [1, 1, 0]
    assert "hermes-lens" not in later["shown"] and "This session: about $0.24" in costs["shown"]
    assert len(provider.calls) == 15
    first, second = (call["messages"] for call in provider.calls[6:8])
    assert second[: len(first)] == first


def test_no_fault_costs_a_turn(guarded, provider, lens):
    hermes, provider.longest = guarded("0.19.0", "session_tokens=1", "mode=stop"), 3
    rules, store = hermes.home / "hermes_lens_guard.json", hermes.home / "hermes_lens.db"

    def fails_open(cause):
        assert ANSWER in hermes("chat", "-Q", "-t", "file", "-q", "Read.")
        for command in (("guard", "status"), ("health",)):
            said = lens(*command, "--quiet").stdout
            assert "not guarding" in said and cause in said

    sound = rules.read_bytes()
    rules.write_bytes(sound[:30])
    fails_open("cannot be used")
    rules.write_bytes(sound)
    with closing(sqlite3.connect(store, isolation_level=None)) as db:
        db.execute("BEGIN IMMEDIATE")
        fails_open("locked")
    assert STOPPED in hermes("chat", "-Q", "-t", "file", "-q", "Read.")
    assert lens.json("guard", "status")["problems"] == []


@pytest.mark.parametrize("version", ["0.13.0", "0.16.0"])
def test_an_older_hermes_has_its_tools_blocked(guarded, provider, lens, version):
    hermes, provider.longest = guarded(version, "session_tokens=25k", "mode=stop"), 5
    hermes("chat", "-Q", "-t", "file", "-q", "Read.")
    results = [it["content"] for it in provider.calls[-1]["messages"] if it["role"] == "tool"]
    assert [STOPPED in result for result in results] == [False, False, True, True]
    assert lens.json("guard", "status")["profiles"][0]["can"] == "block tools"


ACCESS = """
from types import SimpleNamespace
from gateway.config import GatewayConfig, Platform, PlatformConfig
from gateway.run import GatewayRunner
from gateway.session import SessionSource
from hermes_cli.commands import is_gateway_known_command
from hermes_cli.plugins import discover_plugins

discover_plugins()
chat = PlatformConfig(enabled=True, extra={"group_allow_admin_from": ["1"]})
runner = SimpleNamespace(config=GatewayConfig(platforms={Platform.TELEGRAM: chat}))
for user in "12":
    source = SessionSource(Platform.TELEGRAM, "9", chat_type="group", user_id=user)
    refusal = GatewayRunner._check_slash_access(runner, source, "lens")
    print("access", is_gateway_known_command("lens"), refusal is None)
"""


@pytest.mark.parametrize("version", GUARDED)
def test_only_an_admin_may_run_the_command_in_a_shared_chat(guarded, version):
    """The gateway asks for access to just those commands that it knows."""
    printed = guarded(version, "repeats=5").script(ACCESS).splitlines()
    assert [line for line in printed if line.startswith("access")] == [
        "access True True",
        "access True False",
    ]


TICK = """
from cron import jobs, scheduler
jobs.trigger_job("hermes-lens-digest")
scheduler.tick()
"""


@pytest.mark.parametrize("version", GUARDED)
def test_hermes_runs_the_digest_at_no_cost(guarded, provider, lens, version):
    hermes, provider.longest = guarded(version), 2
    hermes("chat", "-Q", "-t", "file", "-q", "Read.")
    assert lens.json("digest", "install", "--deliver", "local", "--yes")["applied"]
    hermes.script(TICK)
    [output] = hermes.home.glob("cron/output/hermes-lens-digest/*")
    assert "This month: $0.0" in output.read_text() and len(provider.calls) == 2
    assert lens.json("digest", "uninstall", "--yes")["applied"]
    assert not list(hermes.home.rglob("*digest*")) and "digest" not in hermes("cron", "list")
