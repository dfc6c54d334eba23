import pytest

from hermes_lens.data.hermes.fence import FENCE


@pytest.fixture
def run(lens, repo):
    repo.write("cart.py", "total = 2\n")
    return lambda kind, *words: lens("lane", "run", kind, "Do it", "--repo", repo.path, *words)


@pytest.mark.parametrize(
    ("default", "lane", "cause"),
    [
        (33, 33, "gateway"),
        (32, None, "gateway"),
        (33, 22, "gateway"),
        (31, 31, "gateway"),  # only the installed Hermes is new
        (22, None, "gateway"),
        (40, None, "schema 40, newer than any"),
    ],
)
def test_a_fix_is_refused_before_anything_is_sent(gateway, home, run, default, lane, cause):
    home.sql("UPDATE schema_version SET version = ?", default)
    home.write("profiles/code-worker/config.yaml", {"model": "m"})
    if lane:
        home.profile("code-worker").sql("UPDATE schema_version SET version = ?", lane)
    refused = run("fix", "--yes")
    message = " ".join(refused.stderr.split())
    assert refused.exit_code == 1 and cause in message and "where it writes" in message
    assert not gateway.runs


@pytest.mark.parametrize("schema", [22, 33])
def test_a_review_gets_only_its_list_and_leaves_the_gateway_no_fence(gateway, home, run, schema):
    home.sql("UPDATE schema_version SET version = ?", schema)
    home.profile("code-review").write("config.yaml", {"mcp_servers": {"crm": {"command": "crm"}}})
    gateway.will("Risks: none.")
    done = run("review", "--json")
    [sent] = gateway.runs
    assert sent["tools"] == ["todo_list"] and FENCE not in sent["inherited"]
    assert sent["session"] in done.stdout and '"tokens": 1000' in done.stdout


def test_a_review_is_refused_if_a_plugin_would_add_tools(gateway, home, run):
    home.profile("code-review").write("config.yaml", {"plugins": {"enabled": ["deployer"]}})
    refused = run("review")
    assert refused.exit_code == 1 and "deployer" in refused.stderr and not gateway.runs


def test_a_slow_review_is_not_said_to_be_stopped(gateway, home, run):
    home.profile("code-review")
    gateway.will("slow")
    late = run("review", "--timeout", 3)
    message = " ".join(late.stderr.split())
    assert late.exit_code == 1 and "may go on" in message and "was stopped" not in message
    assert f"--resume {gateway.runs[0]['session']}" in message
