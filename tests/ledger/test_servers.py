"""Which tools are an MCP server's, and that today's config leaves the past alone."""

import os
import shutil

import pytest

from hermes_lens.data import paths
from hermes_lens.data.lens import Lens
from tests.homes import DAY, NOW, words

SERVERS = "mcp_servers:\n  my-crm: {command: crm}\n"
OFF = SERVERS.replace("}", ", enabled: false}")


def dump(home, names, stamp="20261201_000000_000000"):
    tools = [{"function": {"name": name, "description": words(1000)}} for name in names]
    home.write(f"sessions/request_dump_s_{stamp}.json", {"request": {"body": {"tools": tools}}})


def configure(home, text, at):
    os.utime(home.write("config.yaml", text), (at, at))


def chats(home, at, overhead=3600, **columns):
    for n in range(3):
        talk = home.session(at=at + n * 1000, overhead=overhead, **columns)
        for _ in range(4):
            talk.user(words(40 * (n + 1))).answer(words(30))


def servers(home, **where):
    rows = Lens.open(home.path).group("subject", category="mcp_schemas", **where)
    return {row.name: row.tokens for row in rows}


@pytest.mark.parametrize(
    "names",
    [
        ["mcp_read_file", "mcp_plugin_tool", "mcp_mcp_my_crm_find"],
        ["mcp_read_file", "mcp_plugin_tool", "mcp_my_crm_find"],
        ["mcp__read_file", "mcp__plugin_tool", "mcp__my_crm_find"],
        ["mcp__context_notes", "mcp__plugin_tool", "mcp__my_crm__find"],
    ],
)
def test_a_subscriptions_request_has_the_servers_of_a_plain_one(home, names):
    configure(home, SERVERS, NOW - 9 * DAY)
    chats(home, NOW - DAY)
    dump(home, ["read_file", "plugin_tool", "mcp_my_crm_find"])
    plain = servers(home)
    dump(home, names)
    assert servers(home) == pytest.approx(plain, rel=0.01)
    assert list(plain) == ["my-crm"]


def test_results_stand_under_the_tools_own_name(home):
    home.write("config.yaml", "mcp_servers:\n  web: {command: web}\n")
    talk = home.session().user()
    for name in ("mcp_terminal", "mcp__terminal", "mcp__web_extract", "mcp_web_search"):
        talk.tool(name, words(50))
    talk.tool("mcp__tool_call", words(50), name="todo", arguments={}).answer()
    home.sql("UPDATE messages SET tool_name = NULL WHERE tool_name = 'mcp__tool_call'")
    tools = {row.name for row in Lens.open(home.path).tools()}
    assert tools == {"terminal", "web_extract", "mcp_web_search", "todo"}


@pytest.mark.parametrize("rebuilt", [False, True])
@pytest.mark.parametrize(
    "edit",
    [
        OFF,
        "model: other\n",
        f"{SERVERS}  my: {{command: x}}\n",
        f"{SERVERS}memory: {{nudge_interval: 0}}\n",
    ],
)
def test_an_edit_moves_no_past_figure(home, edit, rebuilt):
    configure(home, f"{SERVERS}memory: {{nudge_interval: 2}}\n", NOW - 9 * DAY)
    home.write("cron/jobs.json", {"jobs": [{"id": "j1", "name": "digest"}]})
    home.session("cron_j1_20261219_120000", source="cron").user().answer()
    dump(home, ["read_file", "terminal", "mcp_my_crm_find"])
    chats(home, NOW - 3 * DAY, system_prompt="You have persistent memory across sessions.")
    before, by_server = Lens.open(home.path).report(), servers(home)
    assert by_server["my-crm"]
    assert before.unrecorded.tokens
    configure(home, edit, NOW)
    home.write("cron/jobs.json", {"jobs": []})
    if rebuilt:
        shutil.rmtree(paths.cache_dir())
    assert Lens.open(home.path).report() == before
    assert servers(home) == by_server


@pytest.mark.parametrize("seen_before", [False, True])
def test_a_server_counts_until_it_is_switched_off(home, seen_before):
    configure(home, SERVERS, NOW - 9 * DAY)
    dump(home, ["read_file", "terminal", "mcp_my_crm_find"])
    chats(home, NOW - 8 * DAY)
    if seen_before:
        servers(home)
    chats(home, NOW - 5 * DAY)
    configure(home, OFF, NOW - 3 * DAY)
    chats(home, NOW - DAY, overhead=2400)
    assert servers(home, since="6d")["my-crm"]
    assert servers(home, since="2d") == {}


def test_a_new_server_is_not_billed_to_the_past(home):
    configure(home, "model: m\n", NOW - 9 * DAY)
    chats(home, NOW - 8 * DAY)
    assert servers(home) == {}
    configure(home, SERVERS, NOW - 3 * DAY)
    dump(home, ["read_file", "terminal", "mcp_my_crm_find"])
    chats(home, NOW - DAY)
    assert servers(home) == servers(home, since="2d") != {}
