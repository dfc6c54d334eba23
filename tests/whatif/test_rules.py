"""Each family of keys, on conversations whose saving can be worked out by hand."""

import pytest
from pytest import approx

from tests.homes import MINI, OPUS, PRICES, HomeBuilder, words

from .helpers import (
    CONFIG,
    JOB,
    PLAIN,
    REVIEWABLE,
    chat,
    file_read,
    job_with_runs,
    reveal,
    said,
    saving,
    shell_output,
)

REVIEWER = "auxiliary.background_review"


def carried(home, tool, result, calls=10, **columns):
    """One result, and so many calls that carry it."""
    session = home.session(**{"system_prompt": PLAIN} | columns).user().tool(tool, result).answer()
    for _ in range(calls - 1):
        session.user().answer()


def billed(lens, category):
    return next(r["tokens"] for r in lens.json("report")["categories"] if r["name"] == category)


def on(tmp_path, schema, config=CONFIG):
    home = HomeBuilder(tmp_path / f"home{schema}", schema)
    home.write("config.yaml", config)
    return home


def test_a_cap_saves_the_cut_part_on_every_call_that_carried_it(home, lens):
    carried(home, "terminal", shell_output(10_000))
    carried(home, "web_extract", shell_output(10_000))
    each = billed(lens, "tool_results") / 2
    assert saving(lens, "tool_output.max_bytes=8000")["tokens"] == approx(0.8 * each, rel=0.01)
    assert saving(lens, "tool_output.max_bytes=45000")["tokens"] == 0


def test_a_higher_cap_brings_back_what_was_cut(home, lens):
    note = "\n\n... [OUTPUT TRUNCATED - 10,000 chars omitted out of 60,000 total] ...\n\n"
    carried(home, "terminal", shell_output(12_500, note))
    more = billed(lens, "tool_results") / 5
    assert saving(lens, "tool_output.max_bytes=90000")["tokens"] == approx(-more, rel=0.03)


@pytest.mark.parametrize(
    ("change", "share"),
    [
        ("tool_output.max_lines=100", 0.75),
        ("tool_output.max_line_length=20", 0.53),
        ("file_read_max_chars=17000", 0.5),
        ("tool_output.max_lines=400", 0),
    ],
)
def test_limits_of_a_read(home, lens, change, share):
    carried(home, "read_file", file_read(400))
    whole = lens.json("tools")["tools"][0]["tokens"]
    assert saving(lens, change)["tokens"] / whole == approx(share, abs=0.03)


def test_before_0_19_an_overlong_read_is_refused_whole(tmp_path, lens):
    home = on(tmp_path, 14)
    carried(home, "read_file", file_read(400))
    whole = lens.json("tools", "--home", home.path)["tools"][0]["tokens"]
    saved = saving(lens, "file_read_max_chars=17000", "--home", home.path)["tokens"]
    assert saved == approx(whole, rel=0.02)


def test_a_server_or_a_toolset_leaves_every_call(home, lens):
    reveal(home, terminal=2500, session_search=1500, mcp__crm__find=1000)
    chat(home, 10)
    server = billed(lens, "mcp_schemas")
    assert saving(lens, "mcp_servers.crm.enabled=false")["tokens"] == approx(server, abs=5)
    toolset = saving(lens, "agent.disabled_toolsets=session_search")["tokens"]
    assert 1.5 * server < toolset < 1.56 * server  # with its lines of guidance
    only = saving(lens, "platform_toolsets.cli=[terminal, no_mcp]")["tokens"]
    assert only == approx(server + toolset, abs=5)
    assert saving(lens, "platform_toolsets.telegram=terminal")["tokens"] == 0


def test_it_says_what_it_cannot_size_and_what_the_agent_would_miss(home, lens):
    carried(home, "terminal", "ok", overhead=12_000)
    assert "size is unknown" in said(lens, "mcp_servers.crm.enabled=false")
    assert "terminal (1)" in said(lens, "agent.disabled_toolsets=terminal")
    assert "Did you mean browser?" in said(lens, "agent.disabled_toolsets=browsers")


def test_an_earlier_compaction_pays_for_its_summary_and_saves_the_rest(tmp_path, lens):
    home = on(tmp_path, 14)
    chat(home, 45, size=2000)
    answer = lens.json("whatif", "compression.threshold=0.33", "--home", home.path)
    assert answer["after"]["calls"] == answer["before"]["calls"] + 2
    assert saving(lens, "compression.threshold=0.6", "--home", home.path)["tokens"] == 0
    assert answer["after"]["output"] > answer["before"]["output"]
    assert answer["after"]["cache_write"] > answer["before"]["cache_write"]
    assert 400_000 < answer["saving"]["tokens"] < 700_000
    assert "Compactions go from 0 to 2." in answer["assumptions"]


def test_a_threshold_under_the_floor_does_nothing_and_says_so(home, lens):
    chat(home, 45, size=2000)
    answer = lens.json("whatif", "compression.threshold=0.33")
    assert answer["saving"]["tokens"] == 0
    assert "does nothing here" in answer["ignored"][0] and "0.75" in answer["ignored"][0]


def test_reviews_follow_the_intervals_and_carry_the_smaller_context(home, lens):
    carried(home, "terminal", shell_output(10_000), calls=20, system_prompt=REVIEWABLE)
    unrecorded = lens.json("report")["unrecorded"]
    off = ("memory.nudge_interval=0", "skills.creation_nudge_interval=0")
    assert unrecorded["calls"] and saving(lens, *off)["tokens"] == approx(
        unrecorded["tokens"], rel=0.01
    )
    assert saving(lens, "memory.nudge_interval=2")["tokens"] < -3 * 15_000
    capped = saving(lens, "tool_output.max_bytes=8000")["tokens"]
    cut = 0.8 * billed(lens, "tool_results") / 20
    assert capped == approx(cut * (20 + unrecorded["calls"]), rel=0.02)
    both = saving(lens, *off, "tool_output.max_bytes=8000")["tokens"]
    assert both == approx(capped + unrecorded["tokens"] - cut * unrecorded["calls"], rel=0.02)


def test_a_review_model_needs_its_provider(home, lens):
    chat(home, 30, size=1000, system_prompt=REVIEWABLE)
    alone = lens.json("whatif", f"{REVIEWER}.model={MINI}")
    assert alone["saving"]["usd"] == 0 and f"{REVIEWER}.provider" in alone["ignored"][0]
    routed = lens.json("whatif", f"{REVIEWER}.model={MINI}", f"{REVIEWER}.provider=openrouter")
    assert routed["saving"]["tokens"] > 0 and not routed["ignored"]
    assert routed["after"]["input"] > routed["before"]["input"]  # no warm cache


def test_the_default_model_moves_only_its_own_sessions(home, lens):
    chat(home, 5)
    spent = lens.json("report")["totals"]
    chat(home, 5, model="anthropic/claude-sonnet-4.6")
    buckets = (spent[name] for name in ("input", "cache_read", "cache_write", "output"))
    cheaper = sum(n * rate for n, rate in zip(buckets, PRICES[MINI], strict=True)) / 1e6
    cheaper += 760 * (PRICES[MINI][0] + 4 * PRICES[MINI][1]) / 1e6  # Hermes's guidance for GPT
    assert saving(lens, f"model.default={MINI}")["usd"] == approx(spent["usd"] - cheaper, rel=0.01)
    assert f"{MINI} is assumed to have a context window of" in said(lens, f"model.default={MINI}")
    assert saving(lens, "model.default=own/unlisted") == {"tokens": 0, "usd": 0}


def test_the_delegation_model_moves_only_delegates(home, lens):
    parent = chat(home, 5)
    assert saving(lens, f"delegation.model={MINI}")["usd"] == 0
    chat(home, 5, source="subagent", parent_session_id=parent.id)
    half = lens.json("report")["totals"]["usd"] / 2
    assert 0.8 * half < saving(lens, f"delegation.model={MINI}")["usd"] < half


@pytest.mark.parametrize(("pause", "pays"), [(1200, True), (10, False), (7200, False)])
def test_an_hour_of_cache_pays_only_for_pauses_under_an_hour(home, lens, pause, pays):
    session = home.session()
    for _ in range(8):
        session.user(words(200)).answer().wait(pause)
    found = saving(lens, "prompt_caching.cache_ttl=1h")
    assert (found["usd"] > 0) == pays and found["tokens"] == 0


def test_a_job_s_fields(home, lens):
    job_with_runs(home, model=OPUS, skills=["style"])
    chat(home, 3)
    spent = lens.json("cron")["jobs"][0]
    assert saving(lens, f"cron.{JOB}.enabled=false")["tokens"] == spent["tokens"]
    for schedule in ("every 4h", "0 */4 * * *"):
        saved = saving(lens, f"cron.{JOB}.schedule={schedule}")["usd"]
        assert saved == approx(0.75 * spent["usd"])
    lighter = saving(lens, f"cron.{JOB}.skills=")["tokens"]
    assert lighter == approx(billed(lens, "skills"), abs=5)
    both = saving(lens, f"cron.{JOB}.skills=", f"cron.{JOB}.schedule=every 2h")["tokens"]
    assert both == approx(spent["tokens"] - (spent["tokens"] - lighter) / 2, abs=3)
    assert 0.8 * spent["usd"] < saving(lens, f"cron.{JOB}.model={MINI}")["usd"] < spent["usd"]


def test_the_tools_that_stay_keep_their_share_of_small_schemas(home, lens):
    job_with_runs(home)
    answer = lens.json("whatif", f"cron.{JOB}.enabled_toolsets=file")
    assert 0.1 < answer["after"]["tokens"] / answer["before"]["tokens"] < 0.3
