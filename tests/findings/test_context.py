"""`bloat`, `prompt`, `skill`, `mcp` and `toolset`: what each call carries."""

import json

import pytest

from ..homes import DAY, NOW, words
from .habits import for_a_week, found, invoking, read, reveal, shell, titles, use, work

SERVERS = "mcp_servers:\n  crm: {command: a}\n  tracker: {command: b}\n"


@pytest.mark.parametrize(("tokens", "fires"), [(10_000, True), (3_500, False)])
def test_bloat_finds_an_oversized_output(home, tokens, fires):
    chat = shell(home.session().user(), "make logs", words(tokens))
    dump = chat.last_call_id
    work(chat, 2).answer()
    wanted = ((dump,), ("tool_output.max_bytes=16000",))
    assert [(f.tool_call_ids, f.settings) for f in found(home, "bloat")] == [wanted] * fires


def test_bloat_does_not_advise_a_limit_that_is_set(home):
    work(shell(home.session().user(), "make logs", words(10_000)), 2).answer()
    home.write("config.yaml", "tool_output: {max_bytes: 12000}")
    assert not found(home, "bloat")


@pytest.mark.parametrize(("range", "fires"), [({}, True), ({"offset": 1, "limit": 500}, False)])
def test_bloat_finds_a_large_file_read_whole(home, range, fires):
    work(read(home.session().user(), "/big.py", "a long name " * 3, 500, **range), 2).answer()
    assert (
        titles(home, "bloat")
        == ["1 large file read in full when a part may have been enough"] * fires
    )


@pytest.mark.parametrize(("later", "fires"), [(20, True), (2, False)])
def test_bloat_finds_old_results_carried_into_the_next_request(home, later, fires):
    chat = home.session().user()
    for number in range(12):
        shell(chat, f"make report{number}", words(3_500, f"a{number:02}"))
    work(chat.answer().user(), later).answer()
    assert [f.title[:16] for f in found(home, "bloat")] == ["Old tool results"] * fires


def with_agents_file(tokens):
    return f"You are Hermes.\n\n# Project Context\n\n## AGENTS.md\n{words(tokens)}"


@pytest.mark.parametrize(("tokens", "fires"), [(6_000, True), (2_000, False)])
def test_prompt_finds_an_oversized_context_file(home, tokens, fires):
    use(home, system_prompt=with_agents_file(tokens), overhead=5_000 + tokens, cwd="/shop")
    assert [title[:18] for title in titles(home, "prompt")] == ["AGENTS.md in /shop"] * fires


def test_prompt_is_silent_once_the_file_is_shortened(home):
    use(home, system_prompt=with_agents_file(6_000), overhead=11_000)
    use(home, 1, system_prompt=with_agents_file(500), at=NOW - DAY / 2)
    assert not found(home, "prompt")


@pytest.mark.parametrize(("tokens", "fires"), [(9_000, True), (3_000, False)])
def test_skill_finds_a_large_one(home, tokens, fires):
    use(home)
    chat = home.session().user().tool("skill_view", words(tokens), name="deploy")
    work(chat, 2).answer()
    assert [title[:12] for title in titles(home, "skill")] == ["Skill deploy"] * fires


@pytest.mark.parametrize(("second", "fires"), [("deploy", True), ("review", False)])
def test_skill_finds_one_that_is_loaded_again(home, second, fires):
    use(home)
    chat = home.session().user(invoking("deploy", 3_000)).answer()
    work(chat.user(invoking(second, 3_000)), 2).answer()
    assert ["loaded again" in title for title in titles(home, "skill")] == [True] * fires


@pytest.mark.parametrize("disabled", [False, True])
def test_skill_finds_those_that_are_never_loaded(home, disabled):
    names = [f"skill-{number}" for number in range(20)]
    lines = "".join(f"\n    - {name}: {words(30)}" for name in names)
    index = f"You are Hermes.\n## Skills\n<available_skills>\n  all:{lines}\n</available_skills>"
    (chat, *_) = for_a_week(home, system_prompt=index)
    chat.user().tool("skill_view", "Short.", name="skill-3").answer()
    home.write("config.yaml", json.dumps({"skills": {"disabled": names * disabled}}))
    wanted = ["19 of 20 skills in the skills index never loaded"]
    assert titles(home, "skill") == wanted * (not disabled)


def test_mcp_names_the_unused_server_and_no_other(home):
    home.write("config.yaml", SERVERS)
    reveal(home, read_file=2_000, mcp__crm__find=2_000, mcp__tracker__get=1_000)
    (chat, *_) = for_a_week(home)
    chat.user().tool("mcp__tracker__get", "{}", id=1).answer()
    (finding,) = found(home, "mcp")
    assert finding.title == 'MCP server "crm" is never called'
    assert finding.settings == ("mcp_servers.crm.enabled=false",)
    assert finding.tokens == pytest.approx(2_000 * 12, rel=0.15)
    home.write("config.yaml", SERVERS.replace("command: a", "enabled: false"))
    assert not found(home, "mcp")


def test_mcp_looks_further_back_than_the_window(home, lens):
    home.write("config.yaml", "mcp_servers: {crm: {command: a}}")
    reveal(home, read_file=3_000, mcp_crm_find=2_000)
    for_a_week(home)
    assert lens.json("findings", "--detectors", "mcp", "--since", "7d")["findings"]
    home.session(at=NOW - 50 * DAY).user().tool("mcp_crm_find", "{}").answer()
    assert not lens.json("findings", "--detectors", "mcp", "--since", "7d")["findings"]


def test_mcp_says_so_when_nothing_reveals_a_size(home, lens):
    home.write("config.yaml", "mcp_servers: {crm: {command: a}}")
    for_a_week(home)
    (finding,) = found(home, "mcp")
    assert (finding.sized, finding.tokens, finding.usd) == (False, 0, None)
    assert "an amount that is not known" in lens("findings").stdout


def test_patterns_wait_for_enough_sessions(home):
    home.write("config.yaml", SERVERS)
    use(home, 2, calls=3)
    assert not found(home)


@pytest.mark.parametrize(
    ("called", "config", "setting"),
    [
        ("read_file", "{}", "[browser]"),
        ("read_file", "agent: {disabled_toolsets: [tts]}", "[tts, browser]"),
        ("read_file", "agent: {disabled_toolsets: [browser]}", None),
        ("browser_click", "{}", None),
        ("web_search", "{}", None),  # it would go with the browser
    ],
)
def test_toolset_finds_one_that_is_never_called(home, called, config, setting):
    home.write("config.yaml", config)
    reveal(home, read_file=2_000, browser_click=1_500, browser_type=1_500)
    (chat, *_) = for_a_week(home)
    for _ in range(30):
        chat.user().answer(words(100))
    chat.user().tool(called, "{}").answer()
    wanted = [(f"agent.disabled_toolsets={setting}",)] * bool(setting)
    assert [finding.settings for finding in found(home, "toolset")] == wanted
