"""Tools behind `tool_search`, renamed tools, and the source `oneshot`."""

import pytest
from pytest import approx

from tests.homes import DAY, NOW, HomeBuilder, words

from .helpers import JOB, chat, job_with_runs, said, saving

CALLS = 40
THREE = "agent.disabled_toolsets=[cronjob,session_search,todo]"
LINES = "\n".join(f"- mcp__crm__tool{n}:{words(14)}" for n in range(10))
NAMES = ", ".join(f"mcp__crm__tool{n}" for n in range(10))


@pytest.fixture
def newer(tmp_path):
    home = HomeBuilder(tmp_path / "newer", 31)
    home.write("config.yaml", "mcp_servers: {crm: {command: crm}}\n")
    return home


@pytest.fixture(autouse=True)
def at_the_newer_home(newer, isolated, monkeypatch):
    monkeypatch.setenv("HERMES_HOME", str(newer.path))


def a_call(lens, *changes):
    return saving(lens, *changes)["tokens"] / CALLS


def reveal(home, catalogue="", **sizes):
    tools = [{"name": name, "description": words(n)} for name, n in sizes.items()]
    tools += [{"name": "tool_search", "description": f"Search.\n\nCatalog:\n{catalogue}"}]
    body = {"tools": [{"function": tool} for tool in tools]}
    home.write("sessions/request_dump_a_20261219_120000_000000.json", {"request": {"body": body}})


@pytest.mark.parametrize(
    ("config", "tokens"),
    [
        ("", 75),
        ("tools: {tool_search: {defer: todo_list}}", 75),  # no list, so Hermes ignores it
        ("tools: {tool_search: {defer: [cronjob_manage, session_search]}}", 330),
        ("tools: {tool_search: {defer: []}}", 2800),
        ("tools: {tool_search: {enabled: 'off'}}", 2800),
        ("tools: {tool_search: false}", 2800),
    ],
)
def test_a_deferred_tool_costs_a_line(newer, lens, config, tokens):
    newer.write("config.yaml", config)
    chat(newer, CALLS, overhead=9000)
    assert a_call(lens, THREE) == approx(tokens, rel=0.15)


def test_a_deferred_tool_comes_back_as_a_line(newer, lens):
    newer.write("config.yaml", "agent: {disabled_toolsets: [cronjob]}")
    chat(newer, CALLS, overhead=9000)
    assert a_call(lens, "agent.disabled_toolsets=[]") == approx(-25, rel=0.15)


def test_a_request_from_before_the_upgrade_promises_no_more(newer, lens):
    reveal(newer, terminal=6000, cronjob=1800)
    chat(newer, CALLS, overhead=9000)
    assert 0 < a_call(lens, "agent.disabled_toolsets=cronjob") < 35


@pytest.mark.parametrize(
    ("catalogue", "least", "most"),
    [
        (f"crm tools (10):\n{LINES}\ntodo tools (1):\n- todo_list: Track.", 150, 300),
        (f"crm tools (10):\n{NAMES}\ntodo tools (1):\ntodo_list", 40, 130),
        ("crm (900 tools — names not listed; discover via `tool_search`)", 10, 40),
    ],
)
def test_a_deferred_server_costs_its_place_in_the_catalogue(newer, lens, catalogue, least, most):
    reveal(newer, catalogue, terminal=7000)
    chat(newer, CALLS, overhead=7200)
    assert least < a_call(lens, "mcp_servers.crm.enabled=false") < most
    assert "size is unknown" not in said(lens, "mcp_servers.crm.enabled=false")


def unused_toolsets(lens):
    found = lens.json("findings", "--detectors", "toolset")["findings"]
    return [setting for finding in found for setting in finding["settings"]]


def test_a_deferred_toolset_is_not_worth_a_finding(newer, lens):
    catalogue = f"todo tools (1):\n- todo_list:{words(14)}\nvideo tools (1):\n- video_analyze: See."
    reveal(newer, catalogue, terminal=5000, manage_connections=1000)
    for day in range(1, 11):
        chat(newer, 4, overhead=4400, at=NOW - day * DAY)
    assert unused_toolsets(lens) == ["agent.disabled_toolsets=[connections]"]


@pytest.mark.parametrize(
    ("tool", "toolset"), [("cronjob_manage", "cronjob"), ("browser_exec", "browser")]
)
def test_a_tool_under_its_newer_name_keeps_its_toolset_in_use(newer, lens, tool, toolset):
    newer.write("config.yaml", "tools: {tool_search: false}")
    reveal(newer, terminal=4000, **{tool: 1500})
    sessions = [chat(newer, 4, overhead=4000, at=NOW - day * DAY) for day in range(1, 11)]
    assert unused_toolsets(lens) == [f"agent.disabled_toolsets=[{toolset}]"]
    sessions[0].user().tool(tool, "ok").answer()
    assert unused_toolsets(lens) == []
    assert f"{tool} (1)" in said(lens, f"agent.disabled_toolsets={toolset}")


def test_a_job_that_uses_the_bridge_is_told_its_toolsets(newer, lens):
    job_with_runs(newer, runs=0)
    for number in range(7):
        id, at = f"cron_{JOB}_2026121{number}_120000", NOW - (7 - number) * DAY
        run = newer.session(id, at=at, source="cron", overhead=9000)
        run.user().tool("tool_describe", "{}").tool("process_manage", f"pid {number}")
        run.answer(words(100, f"news{number}")).end()
    (finding,) = lens.json("findings", "--detectors", "cron")["findings"]
    assert finding["settings"] == [f"cron.{JOB}.enabled_toolsets=[terminal, no_mcp]"]


def test_a_oneshot_session_obeys_the_toolsets_of_the_cli(newer, lens):
    chat(newer, CALLS, overhead=9000, source="oneshot")
    assert a_call(lens, "platform_toolsets.cli=[terminal]") > 4000
