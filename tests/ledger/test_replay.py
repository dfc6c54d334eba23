"""The builder bills a token a word, so each expected figure can be worked out by eye."""

import json

import pytest

from hermes_lens.data.ledger.views import Scope

from ..homes import DAY, HOUR, NOW, HomeBuilder, words
from .helpers import ledger_of, ref, split

SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns were compacted." + words(200)
COPY = """
    INSERT INTO messages (session_id, role, content, tool_call_id, tool_calls, tool_name, timestamp)
    SELECT ?, role, content, tool_call_id, tool_calls, tool_name, ? FROM messages WHERE id = ?
"""


def near(expected):
    return pytest.approx(expected, rel=0.06)


def with_peers(home):
    """Short sessions, which show the size of the tool schemas."""
    for day in (2, 3, 4):
        home.session(at=NOW - day * DAY).user().answer(words(300))
    return home


def long_chat(home, **columns):
    chat = with_peers(home).session(**columns).user()
    return chat.tool("terminal", words(20_000), command="cat app.log")


def message(ledger, chat, subject):
    return next(row for row in ledger.session(ref(chat)).messages if row.subject == subject)


def test_a_result_is_charged_for_every_call_that_carried_it(home):
    chat = long_chat(home)
    for _ in range(9):
        chat.answer().user()
    ledger = ledger_of(home)
    log = message(ledger, chat, "terminal")
    assert (log.sent, log.own_tokens, log.tokens) == (9, near(20_000), near(180_000))
    # Written to the cache once, and read from it eight times.
    assert log.usd == near(20_000 * (6.25 + 8 * 0.5) / 1e6)
    assert split(ledger, session=ref(chat))["tool_schemas"] == near(10 * 5000)
    assert ledger.read_message(log).request == 'terminal(command="cat app.log")'


def test_the_system_prompt_is_split_into_its_subjects(home):
    rule = "═" * 46
    prompt = (
        f"You are Hermes.{words(200)}\n\n## Skills (mandatory)\n<available_skills>{words(300)}"
        f"</available_skills>\n\n# Project Context\n\n## AGENTS.md\n{words(400)}\n## Style\nx\n\n"
        f"{rule}\nMEMORY (your personal notes) [1%]\n{rule}\n{words(500)}\n\n"
        f"{rule}\nUSER PROFILE (who the user is) [1%]\n{rule}\nSam\n\nConversation started: today"
    )
    chat = home.session(system_prompt=prompt).user().answer()
    ledger = ledger_of(home)
    subjects = split(ledger, "subject")
    assert subjects["skills index"] < subjects["AGENTS.md"] < subjects["MEMORY.md"]
    assert ledger.read_message(message(ledger, chat, "USER.md")).text.endswith("Sam")


def test_compaction_in_place_drops_the_middle_and_copies_are_not_new(home):
    chat = long_chat(home, overhead=5000).tool("read_file", words(3000), path="a")
    chat.answer("Read it.")
    ids = [id for (id,) in home.sql("SELECT id FROM messages WHERE session_id = ?", chat.id)]
    home.sql("UPDATE messages SET active = 0, compacted = 1 WHERE session_id = ?", chat.id)
    home.sql(COPY, chat.id, chat.at, ids[0])
    chat.row("user", SUMMARY)
    for id in ids[3:]:
        home.sql(COPY, chat.id, chat.at, id)
    chat.context, chat.cached = chat.context - 20_000, 0
    chat.user("And now?").answer("Read it.").user().answer()
    ledger = ledger_of(home)
    assert message(ledger, chat, "terminal").sent == 2
    assert message(ledger, chat, "read_file").sent == 3
    assert {tool.name: tool.calls for tool in ledger.tools(Scope())} == {
        "terminal": 1,
        "read_file": 1,
    }
    calls = ledger.session(ref(chat)).calls
    assert [call.compacted for call in calls] == [False, False, False, True, False]
    assert "unattributed" not in split(ledger)


@pytest.mark.parametrize("same_time", [True, False])
def test_cloned_rows_count_once_without_a_summary(home, same_time):
    chat = home.session().user().tool("terminal", words(500), command="ls")
    for clone in (1, 2):
        home.sql("UPDATE messages SET active = 0")
        for id in (2, 3):
            home.sql(COPY, chat.id, chat.at + clone * (not same_time), id)
    chat.answer()
    ledger = ledger_of(home)
    assert ledger.tools(Scope())[0].calls == 1
    assert len(ledger.session(ref(chat)).calls) == 2


def test_rewound_rows_were_billed_and_then_left(home):
    chat = long_chat(home).answer()
    home.sql("UPDATE messages SET active = 0 WHERE session_id = ?", chat.id)
    chat.context -= 20_000
    chat.cached = 0
    chat.user("Try again").answer("Again.").user("More").answer("More.")
    ledger = ledger_of(home)
    assert message(ledger, chat, "terminal").sent == 1
    assert split(ledger)["tool_results"] == near(20_000)


@pytest.mark.parametrize("reason", ["compression", "branched"])
def test_a_child_carries_copied_rows_without_counting_them_again(tmp_path, reason):
    home = HomeBuilder(tmp_path / "home", 14)
    parent = long_chat(home).answer().end(reason)
    child = home.session(at=parent.at, parent_session_id=parent.id)
    for (id,) in home.sql("SELECT id FROM messages WHERE session_id = ?", parent.id):
        home.sql(COPY, child.id, child.at, id)
    child.context = parent.context
    child.user("Go on").answer("Going.").user("And on").answer("Gone.")
    ledger = ledger_of(home)
    assert len(ledger.session(ref(child)).calls) == 2
    assert split(ledger, session=ref(child))["tool_results"] == near(40_000)
    assert ledger.tools(Scope())[0].calls == 1
    assert [row.id for row in ledger.session(ref(parent)).children] == [child.id]


def test_a_session_emptied_by_two_compressions_in_a_turn_carried_that_turn(tmp_path):
    home = with_peers(HomeBuilder(tmp_path / "home", 14))
    emptied = home.session().bill(0, 0, 25_500, 20).end("compression")
    child = home.session(at=emptied.at, parent_session_id=emptied.id)
    child.user(SUMMARY).tool("terminal", words(20_000)).answer()
    home.sql("UPDATE messages SET timestamp = ? WHERE session_id = ?", child.at, child.id)
    ledger = ledger_of(home)
    assert split(ledger, session=ref(emptied))["tool_results"] == near(20_000)
    assert ledger.tools(Scope())[0].calls == 1


def test_a_killed_turn_carried_the_stored_context(home):
    chat = long_chat(home).answer()
    chat.bill(0, chat.cached, 20, 10)
    assert split(ledger_of(home), session=ref(chat))["tool_results"] == near(40_000)


@pytest.mark.parametrize(
    "deleted", ["1", "role = 'tool'", "id > (SELECT max(id) - 8 FROM messages)"]
)
def test_deleted_messages_are_unattributed_and_not_smeared(home, deleted):
    chat = long_chat(home)
    for _ in range(4):
        chat.answer().user()
    chat.end()
    home.sql(f"DELETE FROM messages WHERE session_id = ? AND {deleted}", chat.id)
    found = split(ledger_of(home), session=ref(chat))
    assert found["unattributed"] == near(80_000)
    assert found["tool_schemas"] == near(25_000)


def test_a_session_with_fewer_tools_than_its_peers_keeps_its_own_overhead(home):
    chat = with_peers(home).session(overhead=800).user().tool("read_file", words(2000)).answer()
    assert split(ledger_of(home), session=ref(chat))["tool_schemas"] == pytest.approx(1600, rel=0.2)


def test_a_dump_reveals_each_servers_schemas_in_either_spelling(home):
    def tool(name, size):
        return {"type": "function", "function": {"name": name, "description": words(size)}}

    tools = [tool("terminal", 3000), tool("mcp__crm__find", 1500), tool("mcp_my_wiki_get", 500)]
    home.write(
        "sessions/request_dump_x_20261219_000000_000000.json",
        {"request": {"body": {"tools": tools}}},
    )
    home.write("sessions/request_dump_y_20261219_000000_000001.json", "{broken")
    home.write("config.yaml", "mcp_servers:\n  crm: {}\n  my-wiki: {}\n")
    home.session().user().answer(words(300))
    ledger = ledger_of(home)
    assert split(ledger, "subject", category="mcp_schemas") == {
        "crm": near(1500),
        "my-wiki": near(500),
    }
    assert "request_dump_y" in ledger.warnings()[0]


def test_main_keeps_prompts_and_schemas_under_hashes(tmp_path):
    home = HomeBuilder(tmp_path / "home", 31)
    tools = [
        {"name": "mcp__crm__find", "description": words(2000)},
        {"name": "x", "d": words(3000)},
    ]
    home.insert("system_prompts", hash="p", prompt=words(500))
    home.insert("system_prompts", hash="t", prompt=json.dumps({"version": 1, "tools": tools}))
    chat = home.session(system_prompt=None, system_prompt_hash="p", tool_names="t")
    chat.user().answer(words(300))
    chat.row("assistant", "Your request was not processed.", display_kind="failed_turn")
    ledger = ledger_of(home)
    found = split(ledger)
    assert (found["system_prompt"], found["mcp_schemas"]) == (near(500), near(2000))
    assert len(ledger.session(ref(chat)).calls) == 1


def test_without_a_log_the_counters_still_place_a_lost_cache(home):
    chat = long_chat(home).answer().user().answer().wait(2 * HOUR).user().answer().user().answer()
    losses = [call.cache_loss for call in ledger_of(home).session(ref(chat)).calls]
    assert losses == [None, None, None, "idle for 2h", None]


def test_what_every_call_carries_is_given_per_source(home):
    home.session(source="cli", overhead=9000).user().answer(words(300))
    home.session(source="cron", overhead=2000).user().answer(words(300))
    costs = {cost.source: cost.per_call for cost in ledger_of(home).fixed_costs(Scope())}
    assert costs["cli"] == {"tool_schemas": near(9000), "system_prompt": near(500)}
    assert costs["cron"]["tool_schemas"] == near(2000)


def test_a_huge_message_opens_cut_short(home):
    chat = home.session().user().tool("terminal", "x " * 5_000_000).answer()
    ledger = ledger_of(home)
    shown = ledger.read_message(message(ledger, chat, "terminal"))
    assert len(shown.text) + shown.omitted_chars == 10_000_000
    assert len(shown.text) <= 100_000
