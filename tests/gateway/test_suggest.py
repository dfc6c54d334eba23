import pytest

from hermes_lens.data.findings.suggested import read_shelves
from hermes_lens.data.suggestions.asking import TITLE

from ..homes import DAY, NOW
from ..suggestions.replies import advice, fill, scores

MODEL = {"default": "m", "provider": "custom", "base_url": "http://127.0.0.1:9/v1"}
KEYED = MODEL | {"api_key": "in-the-config"}
MCP = {"mcp_servers": {"crm": {"command": "crm"}}}
PLUGIN = {"plugins": {"enabled": ["weather"]}}
PERSONALITY = {"agent": {"system_prompt": "Speak as they do in Zanzibar."}}


@pytest.fixture
def ready(home, gateway, lens):
    def prepare(config, early=False):
        fill(home, 10, NOW - DAY)
        home.write("config.yaml", config)
        question = lens.json("suggest", "--dry-run")["question"]
        gateway.will(advice({})(question), scores(9)(question), early=early)

    return prepare


@pytest.mark.parametrize(
    ("config", "early", "safe"),
    [
        ({"model": KEYED}, False, False),
        ({"model": KEYED} | MCP | PERSONALITY, False, False),
        ({"model": MODEL} | MCP | PLUGIN | PERSONALITY, False, True),
        ({"model": KEYED}, True, False),
        ({"model": MODEL} | MCP, True, True),
        ({"model": MODEL} | PERSONALITY, True, True),
    ],
)
def test_it_runs_for_one_turn_without_tools_and_reads_the_cost_back(
    ready, gateway, home, lens, config, early, safe
):
    ready(config, early)
    result = lens.json("suggest", "--yes")
    assert [each["title"] for each in result["suggestions"]] == ["Shorten the system prompt"]
    assert result["cost"]["tokens"] == 2 * (1000 + TITLE)
    for run in gateway.runs:
        assert (run["tools"], run["max_turns"], run["safe"]) == ([], "1", safe)
        assert run["ignore_rules"] and "Zanzibar" not in str(run["personality"])
        assert run["base_url"] == (MODEL["base_url"] if safe else None)
        assert "HERMES_MAX_TOKENS" not in run["inherited"]
    own = read_shelves(home.open()).profiles["default"].own_sessions
    assert own == [run["session"] for run in gateway.runs] and len(own) == 2


def test_a_store_that_lags_the_installed_hermes_is_no_obstacle(ready, gateway, home, lens):
    home.sql("UPDATE schema_version SET version = 30")
    ready({"model": KEYED} | MCP)
    assert lens.json("suggest", "--yes")["suggestions"]
    assert [run["tools"] for run in gateway.runs] == [[], []]


@pytest.mark.parametrize("model", [KEYED, MODEL | {"base_url": "https://me:hunter2@host/v1"}])
def test_it_refuses_where_tools_cannot_be_kept_out(ready, gateway, lens, model):
    ready({"model": model} | PLUGIN)
    refused = lens("suggest", "--yes")
    assert refused.exit_code == 1 and not gateway.runs
    assert "the plugin weather" in refused.stderr and "hunter2" not in refused.output


def test_the_terms_say_that_a_reply_has_no_cap(ready, lens):
    ready({"model": MODEL})
    assert "cannot cap a reply" in " ".join(lens("suggest", "--dry-run").output.split())


@pytest.mark.parametrize(("reply", "said"), [("slow", "may go on"), ("lost", "is unknown")])
def test_a_run_whose_end_was_not_seen_is_charged_at_its_worst(
    ready, gateway, home, lens, reply, said
):
    ready({"model": MODEL})
    gateway.will(reply)
    failed = lens("suggest", "--yes", "--timeout", 3)
    message, [run] = " ".join(failed.stderr.split()), gateway.runs
    assert failed.exit_code == 1 and said in message and "cost at most" in message
    assert "was stopped" not in message
    assert read_shelves(home.open()).profiles["default"].own_sessions == [run["session"]]
