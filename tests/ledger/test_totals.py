import json
import sqlite3
import time
from contextlib import closing

import pytest

from hermes_lens.data.clock import Window
from hermes_lens.data.hermes.glance import glance
from hermes_lens.data.ledger.views import Scope

from ..homes import DAY, HOUR, MINI, NOW, OPUS, HomeBuilder, words
from .helpers import assert_parts_sum, by_name, ledger_of, split


def stored_tokens(home):
    tokens = "input_tokens + cache_read_tokens + cache_write_tokens + output_tokens"
    return home.sql(f"SELECT sum({tokens}) FROM sessions")[0][0]


@pytest.mark.parametrize("schema", [11, 14, 22, 31])
def test_every_schema_gives_the_stored_totals_and_names_its_tools(tmp_path, lens, schema):
    home = HomeBuilder(tmp_path / "home", schema)
    home.session().user().tool("terminal", words(900), command="ls").answer()
    assert lens.json("report")["totals"]["tokens"] == stored_tokens(home)
    (tool,) = lens.json("tools")["tools"]
    assert (tool["name"], tool["calls"], tool["chars"]) == ("terminal", 1, 3600)


def test_a_store_with_only_the_audit_columns_is_read(tmp_path, lens):
    (tmp_path / "home").mkdir()
    with closing(sqlite3.connect(tmp_path / "home" / "state.db")) as db, db:
        db.executescript(f"""
            CREATE TABLE sessions (id, source, model, api_call_count, tool_call_count, input_tokens,
                output_tokens, cache_read_tokens, cache_write_tokens, reasoning_tokens,
                estimated_cost_usd, system_prompt, started_at, ended_at);
            CREATE TABLE messages (session_id, role, tool_name, content);
            INSERT INTO sessions VALUES ('a', 'cli', 'm', 2, 1, 900, 50, 50, 0, 0, 0.01, '', {NOW - HOUR}, NULL);
            INSERT INTO messages VALUES ('a', 'tool', 'web', 'result');
        """)  # noqa: E501
    totals = lens.json("report")["totals"]
    assert (totals["tokens"], totals["usd"], totals["calls"]) == (1000, 0.01, 2)
    assert lens.json("tools")["tools"][0]["chars"] == 6
    assert lens.json("sessions")["sessions"][0]["tool_calls"] == 1


def test_a_long_session_is_spread_over_the_days_on_which_it_ran(home, lens):
    chat = home.session(at=NOW - 40 * DAY).user().answer()
    before = stored_tokens(home)
    chat.wait(40 * DAY - HOUR).user().answer().user().answer()
    today = lens.json("report", "--since", "today")["totals"]
    assert today["tokens"] == pytest.approx(stored_tokens(home) - before, rel=0.01)
    assert (today["basis"], today["calls"]) == ("estimated", 2)
    whole = lens.json("report", "--since", "all")
    assert whole["totals"]["basis"] == "billed"
    assert list(by_name(whole["by_day"])) == ["2026-11-10", "2026-12-20"]


def test_a_session_within_one_day_is_billed_there(home, lens):
    home.session(at=NOW - 5 * HOUR).user().answer().wait(HOUR).user().answer()
    (day,) = lens.json("report", "--since", "today")["by_day"]
    assert day["basis"] == "billed"


@pytest.mark.skipif(not hasattr(time, "tzset"), reason="the zone cannot be switched")
def test_days_are_those_of_the_users_zone(home, lens, monkeypatch):
    home.session(at=NOW - 17.25 * HOUR).user().answer()  # 18:45 UTC, a quarter past midnight there
    assert lens.json("report")["by_day"][0]["name"] == "2026-12-19"
    monkeypatch.setenv("TZ", "IST-5:30")
    time.tzset()
    assert lens.json("report")["by_day"][0]["name"] == "2026-12-20"
    assert lens.json("report", "--since", "today")["totals"]["calls"] == 1


def test_until_includes_its_date(home, lens):
    for days in (1, 2, 3):
        home.session(at=NOW - days * DAY).user().answer()
    report = lens.json("report", "--since", "2026/12/17", "--until", "2026-12-18")
    assert list(by_name(report["by_day"])) == ["2026-12-17", "2026-12-18"]


def test_a_session_with_no_times_is_undated(home, lens):
    home.insert("sessions", id="x", model=OPUS, input_tokens=70)
    assert by_name(lens.json("report", "--since", "all")["by_day"])["undated"]["tokens"] == 70
    assert lens.json("report")["totals"]["tokens"] == 0


def test_side_tasks_are_added_and_main_loop_rows_are_not(home, lens):
    home.insert("sessions", id="a", model=OPUS, started_at=NOW - HOUR, input_tokens=1000)
    for task, tokens in (("", 600), ("voice_chat", 400), ("vision", 50), ("background_review", 7)):
        home.insert(
            "session_model_usage", session_id="a", model=OPUS, task=task, input_tokens=tokens
        )
    tasks = {row["name"]: row["tokens"] for row in lens.json("report")["by_task"]}
    assert tasks == {"main": 1000, "vision": 50, "background_review": 7}


def test_a_model_switch_follows_the_usage_rows_and_leaves_the_rest_to_the_session(home, lens):
    home.insert("sessions", id="a", model="first", started_at=NOW - HOUR, input_tokens=1000)
    home.insert("session_model_usage", session_id="a", model=OPUS, input_tokens=300)
    home.insert("session_model_usage", session_id="a", model=MINI, input_tokens=600)
    assert split(ledger_of(home), "model") == {OPUS: 300, MINI: 600, "first": 100}


def test_before_the_usage_table_a_switch_is_known_from_hermess_note(tmp_path):
    home = HomeBuilder(tmp_path / "home", 14)
    chat = home.session().user().answer()
    chat.user(f"[Note: model was just switched from {OPUS} to {MINI} via custom.]\n\nGo").answer()
    rows = ledger_of(home).group(Scope(), "model")
    assert {(row.name, row.calls, row.basis) for row in rows} == {
        (OPUS, 1, "estimated"),
        (MINI, 1, "estimated"),
    }


def test_reasoning_is_a_part_of_output(home, lens):
    home.insert("sessions", id="a", started_at=NOW - HOUR, output_tokens=1000, reasoning_tokens=600)
    report = lens.json("report")
    assert report["totals"]["tokens"] == 1000
    assert {r["name"]: r["tokens"] for r in report["categories"]} == {
        "output": 400,
        "reasoning": 600,
    }


def test_profiles_with_the_same_id_stay_apart(home, lens):
    home.session("same").user().answer()
    home.profile("work").session("same").user("Hello.").answer().user().answer()
    calls = {row["profile"]: row["calls"] for row in lens.json("sessions")["sessions"]}
    assert calls == {"default": 1, "work": 2}
    assert lens.json("--profile", "work", "report")["totals"]["calls"] == 2
    assert lens.json("report", "--home", home.store)["totals"]["calls"] == 1
    assert "default, work" in lens("report", "--profile", "play").output


def test_a_tree_holds_all_descendants_and_survives_a_cycle(home, lens):
    for id, parent in (("a", None), ("b", "a"), ("c", "b"), ("x", "y"), ("y", "x")):
        home.insert(
            "sessions", id=id, parent_session_id=parent, started_at=NOW - HOUR, input_tokens=10
        )
    trees = {row["id"]: row["tree_tokens"] for row in lens.json("sessions")["sessions"]}
    assert trees == {"a": 30, "b": 20, "c": 10, "x": 20, "y": 20}


def test_projects_come_from_rules_folders_parents_and_titles(home, tmp_path):
    home.session(git_repo_root="/src/shop", cwd="/src/shop/api").user().answer()
    parent = home.session(cwd="C:\\code\\site").user().answer()
    home.session(parent_session_id=parent.id).user().answer()
    for title in ("Fix the checkout test", "Why is checkout slow", "Plan the Lisbon trip"):
        home.session(title=title, cwd="/home/sam").user().answer()
    calls = {row.name: row.calls for row in ledger_of(home).group(Scope(), "project")}
    assert calls == {"shop": 1, "site": 2, "topic: checkout": 2, "topic: lisbon": 1}


def test_a_project_rule_from_the_settings_file_wins(home, lens, tmp_path):
    home.session(title="Plan the LISBON trip", cwd="/src/shop").user().answer()
    assert lens.json("report")["by_project"][0]["name"] == "shop"
    (tmp_path / "lens" / "settings.yaml").write_text("projects:\n- {name: travel, match: lisbon}\n")
    assert lens.json("report")["by_project"][0]["name"] == "travel"


def test_cron_counts_runs_with_their_delegates_and_scripts_as_free(home, lens):
    jobs = [{"id": "my_job", "name": "digest"}, {"id": "s", "name": "ping", "no_agent": True}]
    home.write("cron/jobs.json", {"jobs": jobs})
    home.write("cron/output/s/2026-12-19_07-00-00.md", "ok")
    for day in (18, 19):
        run = home.session(f"cron_my_job_202612{day}_070000", source="cron").user().answer()
    home.session(parent_session_id=run.id, source="subagent").user().answer()
    home.session().user().answer()
    answer = lens.json("cron")
    digest, ping = answer["jobs"]
    assert (digest["name"], digest["runs"], digest["calls"], digest["agent"]) == (
        "digest",
        2,
        3,
        True,
    )
    assert (ping["agent"], ping["runs"], ping["usd"]) == (False, 1, 0)
    assert answer["share"]["tokens"] == pytest.approx(0.75)


def test_an_image_row_is_sized_whole_but_not_counted_as_text(home, lens):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "QUJD" * 250_000}}
    content = "\0json:" + json.dumps([{"type": "text", "text": "a page"}, image])
    home.session().user().tool("browser_vision", content).answer()
    (tool,) = lens.json("tools")["tools"]
    assert tool["chars"] == len(content)
    assert 1000 < tool["own_tokens"] < 2500


def test_skills_are_counted_however_they_were_loaded(home, lens):
    invoked = '[IMPORTANT: The user has invoked the "deploy" skill, indicating x]' + words(400)
    home.session().user().tool("skill_view", words(400), name="deploy").answer()
    home.session().user(invoked + "The user has provided the following instruction: go").answer()
    home.session().user('[IMPORTANT: The "tone" skill is auto-loaded. ]' + words(50)).answer()
    loads = {row["name"]: row["calls"] for row in lens.json("skills")["skills"]}
    assert loads == {"deploy": 2, "tone": 1}
    assert by_name(lens.json("tools")["tools"])["skill_view"]["calls"] == 1


def test_a_bridged_tool_counts_under_its_real_name(tmp_path, lens):
    home = HomeBuilder(tmp_path / "home", 11)
    batch = [{"name": "mcp__crm__find", "arguments": {"q": "x"}}]
    home.session().user().tool("tool_call", "found", calls=batch).answer()
    assert list(by_name(lens.json("tools")["tools"])) == ["mcp__crm__find"]


def test_the_first_glance_agrees_with_the_ledger(home):
    home.session(at=NOW - 50 * DAY).user().answer().end()
    chat = home.session().user().answer()
    home.insert(
        "session_model_usage", session_id=chat.id, task="vision", input_tokens=9, first_seen=chat.at
    )
    for window in (Window(), Window.parse("30d")):
        totals = assert_parts_sum(ledger_of(home), Scope(window))
        seen = glance(home.open().profiles, window)
        assert (seen.tokens, seen.sessions, seen.estimated) == (
            totals.tokens,
            totals.sessions,
            False,
        )
        assert seen.usd == pytest.approx(totals.usd)
