"""The settings that came after Hermes 0.19, and a job by its name."""

import pytest
from pytest import approx

from ..homes import MINI, OPUS, HomeBuilder, words
from .helpers import CONFIG, JOB, PLAIN, chat, job_with_runs, said, saving


@pytest.fixture
def newer(tmp_path, monkeypatch):
    home = HomeBuilder(tmp_path / "newer", 31)
    monkeypatch.setenv("HERMES_HOME", str(home.path))
    home.write("config.yaml", CONFIG)
    return home


def carrying(home, tool, tokens, calls=4):
    session = home.session().user().tool(tool, words(tokens))
    for _ in range(calls):
        session.answer().user()


def test_a_long_mcp_result_leaves_its_preview(newer, lens):
    carrying(newer, "mcp__crm__find", 8000)
    carrying(newer, "mcp__crm__find", 1000)
    carrying(newer, "search_files", 8000)
    saved = saving(lens, "tool_budget.mcp_result_size_chars=8000")["tokens"]
    assert saved == approx(4 * (8000 - 520), rel=0.03)


@pytest.mark.parametrize(("tokens", "kept"), [(3500, 1130), (7000, 2250), (900, 900)])
def test_each_page_is_cut_to_the_limit(home, lens, tokens, kept):
    chat(home, 1)
    carrying(home, "web_extract", tokens)
    saved = saving(lens, "web.extract_char_limit=4000")["tokens"]
    assert saved == approx(4 * (tokens - kept), rel=0.03)


@pytest.mark.parametrize(("tool", "stopped"), [("search_files", 3), ("terminal", 0)])
def test_a_hard_stop_saves_the_repeats_after_the_fifth(home, lens, tool, stopped):
    session = home.session().user()
    for _ in range(8):
        session.tool(tool, words(50), pattern="x", command="make")
    session.answer()
    answer = lens.json("whatif", "tool_loop_guardrails.hard_stop_enabled=true")
    assert answer["before"]["calls"] - answer["after"]["calls"] == stopped


def test_pruning_drops_old_large_results_and_pays_for_the_lost_cache(newer, lens):
    chat(newer, 1)
    session = newer.session(system_prompt=PLAIN).user().tool("search_files", words(20_000))
    for number in range(30):
        session.tool("search_files", words(10), pattern=number)
    session.answer()
    answer = lens.json("whatif", "compression.proactive_prune_tokens=20000")
    assert answer["saving"]["tokens"] == approx(21 * 20_000, rel=0.06)
    assert answer["after"]["cache_write"] > answer["before"]["cache_write"]
    assert saving(lens, "compression.proactive_prune_tokens=90000")["tokens"] == 0


@pytest.mark.parametrize("own", [None, OPUS])
def test_the_cron_model_moves_jobs_without_one_of_their_own(newer, lens, own):
    job_with_runs(newer, model=own)
    chat(newer, 3)
    expected = 0 if own else saving(lens, f"cron.{JOB}.model={MINI}")["usd"]
    assert saving(lens, f"cron.model={MINI}")["usd"] == expected


@pytest.mark.parametrize(
    ("change", "why"),
    [
        (f"cron.model={MINI}", "Hermes 0.19 ignores cron.model"),
        ("tool_budget.mcp_result_size_chars=9000", "came with Hermes schema 26"),
        ("prompt_caching.cache_ttl=auto", "takes prompt_caching.cache_ttl=auto for 5m"),
        ("terminal.cwd=/srv", "stored sessions cannot tell"),
        ("agent.reasoning_effort=low", "stored sessions cannot tell"),
    ],
)
def test_what_history_cannot_answer_says_so(home, lens, change, why):
    chat(home, 3)
    assert why in said(lens, change)


def test_a_job_is_named_by_its_name_unless_two_share_it(home, lens):
    job_with_runs(home)
    by_id = saving(lens, f"cron.{JOB}.schedule=every 4h")
    assert saving(lens, "cron.Inbox Check.schedule=every 4h") == by_id and by_id["tokens"]
    assert f"{JOB} (inbox check)" in lens("whatif", "cron.inbox.enabled=false").stderr
    home.write("cron/jobs.json", [{"id": id, "name": "twin", "prompt": "Look."} for id in "ab"])
    result = lens("whatif", "cron.twin.enabled=false")
    assert result.exit_code == 2 and "Use an id: a, b" in result.stderr
