"""What holds for every answer: no change, ignored keys, bad values, windows and samples."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from hermes_lens.data.clock import Window
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.hermes.schedule import runs_a_day
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.settings import Settings
from hermes_lens.data.whatif import compare, sampling
from hermes_lens.data.whatif.answers import WhatIfs
from hermes_lens.data.whatif.keys import BadSetting, read_setting, spell
from hermes_lens.data.whatif.settings import SETTINGS
from tests.homes import DAY, NOW, HomeBuilder

from .helpers import REVIEWABLE, chat, reveal, said, saving, shell_output


def figures(row):
    return {name: value for name, value in row.items() if name != "name"}


def test_the_values_of_today_change_nothing_at_all(home, lens):
    chat(home, 12, system_prompt=REVIEWABLE)
    report = lens.json("report")
    today = [
        "tool_output.max_bytes=50,000",
        "Compression.Enabled=yes",
        "mcp_servers.crm.enabled=on",
    ]
    for changes in ([], today, ["tool_output.max_lines=5"]):
        answer = lens.json("whatif", *changes)
        assert figures(answer["after"]) == figures(answer["before"])
    assert answer["before"]["tokens"] == report["totals"]["tokens"] + report["unrecorded"]["tokens"]
    assert "tool_output.max_bytes" in lens("whatif").stdout


@pytest.mark.parametrize(
    ("schema", "change", "named"),
    [
        (22, "memory.review.model=x", "auxiliary.background_review.model"),
        (11, "memory.review.model=x", "memory.nudge_interval"),
        (14, "auxiliary.background_review.model=x", "with Hermes 0.19"),
        (22, "compression.threshold_tokens=50000", "use compression.threshold"),
        (22, "toolsets=web", "agent.disabled_toolsets"),
        (22, "max_bytes=9", "tool_output.max_bytes"),
        (22, "compresion.treshold=0.3", "compression.threshold"),
        (22, "agent.max_turns=5", "cannot tell"),
        (31, "compression.target_ratio=0.4", "short tail"),
    ],
)
def test_an_ignored_key_gets_an_answer(tmp_path, lens, schema, change, named):
    home = HomeBuilder(tmp_path / "other", schema)
    chat(home, 2)
    answer = lens.json("whatif", change, "--home", home.path)
    assert named in answer["ignored"][0] and answer["ignored"][0] in answer["assumptions"]
    assert answer["saving"]["tokens"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("tool_output.max_bytes", "KEY=VALUE"),
        ("tool_output.max_bytes=lots", "whole number"),
        ("tool_output.max_bytes=0", "from 1 up"),
        ("compression.threshold=nan", "from 0.01 to 1"),
        ("compression.threshold=50", "from 0.01 to 1"),
        ("prompt_caching.cache_ttl=2h", "5m or 1h"),
        ("mcp_servers.jira.enabled=false", "Choose from: crm"),
        ("cron.nope.enabled=false", "No cron job"),
        ("cron.nope.schedule=61 * * * *", "every 4h"),
        ("model.default=" + "x" * 5000, "at most"),
    ],
)
def test_a_bad_value_is_wrong_usage(home, lens, change, cause):
    result = lens("whatif", change)
    assert result.exit_code == 2 and cause in result.stderr


@given(
    st.sampled_from([listed.pattern for listed in SETTINGS]),
    st.text("0123456789,.[]'\" -*/abehmrsvy", max_size=12),
)
def test_a_value_is_refused_or_survives_its_own_spelling(pattern, text):
    key = pattern.replace("*", "a.b")
    try:
        setting = read_setting(f"{key}={text}")
    except BadSetting:
        return
    assert read_setting(f"{key}={spell(setting.value)}") == setting


@pytest.mark.parametrize(
    ("schedule", "runs"),
    [("every 90m", 16), ("0 9 * * 1-5", 5 / 7), ("*/15 8-9 * * 0,7", 8 / 7), ("2h", None)],
)
def test_how_often_a_schedule_fires(schedule, runs):
    assert runs_a_day(schedule) == (runs and approx(runs))


def test_only_the_calls_in_the_window_count(home, lens):
    session = home.session(at=NOW - 9 * DAY).user().tool("terminal", shell_output(10_000))
    session.answer().user().answer().wait(8 * DAY).user().answer()
    whole, late = (saving(lens, "tool_output.max_bytes=8000", "--since", s) for s in ("30d", "2d"))
    assert late["tokens"] == approx(whole["tokens"] / 3, rel=0.02)


def test_a_sample_stands_for_the_whole_and_says_so(home, lens, monkeypatch):
    reveal(home, terminal=4000, mcp__crm__find=1000)
    for number in range(24):
        chat(home, 1 + number % 4, at=NOW - DAY - number * 999)
    change = "mcp_servers.crm.enabled=false"
    exact = saving(lens, change)
    monkeypatch.setattr(sampling, "_ALL_UP_TO", 0)
    monkeypatch.setattr(sampling, "_OF_CHATS", sampling._SampleSize(calls=1, fewest=8))
    assert saving(lens, change) == saving(lens, change) == approx(exact, rel=0.06)
    assert "sampled by size from 24" in said(lens, change)


def test_the_paired_recordings(recorded, shared, lens):
    recorded("v0.19")
    for pair in json.loads((shared / "homes" / "v0.19" / "whatif.json").read_text()):
        saved = saving(lens, *pair["settings"], "--profile", "default")["tokens"]
        assert saved == approx(pair["saved_tokens"], rel=0.1), pair


@pytest.mark.parametrize("version", ["v0.13", "v0.16", "v0.19"])
def test_under_its_own_settings_a_rerun_compacts_where_hermes_did(
    recorded, shared, lens, monkeypatch, version
):
    lens("tokenizer", "install", "--from", next((shared / "tokenizer").iterdir()))
    ledger, reruns = Ledger(find_home(recorded(version)), Settings()), []
    ledger.refresh()

    class Watched(compare.Rerun):
        def __init__(self, conversation, world, *more):
            super().__init__(conversation, world, *more)
            if conversation.compactions and world.rules is world.now:
                reruns.append((tuple(self.compactions), conversation.compactions))

    monkeypatch.setattr(compare, "Rerun", Watched)
    answer = WhatIfs(ledger, Scope(Window(), "default")).ask(["compression.enabled=false"])
    assert len(reruns) == 1 and reruns[0][0] == reruns[0][1]
    assert answer.tokens < -1_000_000


@pytest.mark.parametrize(
    ("change", "opening", "hint"),
    [
        ("model.default=anthropic/clade-opus-4.6", "anthropic/clade", "claude-opus-4.6?"),
        ("model.default=claude-opus-4.6", "Your history has no", "anthropic/claude-opus-4.6?"),
        ("agent.disabled_toolsets=browsr", "browsr is no", "browser?"),
        ("tool_output.maxbytes=1", "tool_output.maxbytes is not", "tool_output.max_bytes"),
    ],
)
def test_an_unknown_name_opens_the_answer(home, lens, change, opening, hint):
    chat(home, 6, size=30_000)
    result = lens("whatif", change)
    assert result.exit_code == 0 and result.stdout.startswith(opening) and hint in result.stdout
    assert lens.json("whatif", change)["saving"] == {"tokens": 0, "usd": 0}


def test_a_model_that_only_the_history_knows_is_replayed(home, lens):
    chat(home, 2)
    chat(home, 2, model="own/unlisted")
    answer = lens.json("whatif", "model.default=own/unlisted")
    assert not answer["ignored"] and "no known price" in " ".join(answer["assumptions"])
