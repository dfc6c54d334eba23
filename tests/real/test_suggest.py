"""`suggest` through real Hermes: what the provider receives, and what it is billed."""

import re
import sqlite3
from contextlib import closing

import pytest

from hermes_lens.data.findings.suggested import Shelf, Suggestion, save_shelf
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.settings import save_settings

from ..suggestions.replies import advice, scores
from .provider import Reply, use

SECRET = "zanzibar"


def says(reply):
    return lambda request: reply(request.text)


@pytest.fixture
def used(provider):
    """`used(hermes)` leaves one real session, with the secret wherever Hermes could find it."""

    def use_once(hermes):
        hermes.configure(agent={"system_prompt": f"Speak as they do in {SECRET}."})
        for name in ("memories/MEMORY.md", "memories/USER.md", "SOUL.md"):
            hermes.write(name, f"I live in {SECRET}.")
        hermes("chat", "-Q", "-t", "file,memory", "-q", f"Is it raining in {SECRET}?")
        assert provider.of_kind("main")[-1].text.count(SECRET) == 5
        provider.requests.clear()
        save_settings(min_sessions=1, refresh_every=1)

    return use_once


def billed(provider):
    return sum(request.tokens for request in provider.requests)


def test_only_aggregates_go_and_the_cost_is_the_bill(each_hermes, used, provider, lens):
    used(each_hermes)
    save_settings(min_sessions=2)
    assert lens.json("suggest", "--yes")["state"] == "locked"
    save_settings(min_sessions=1)
    preview = lens.json("suggest")["question"]
    assert not provider.requests
    provider.script(says(advice({}, {"title": "A weak idea"})), says(scores(8, 3)))

    result = lens.json("suggest", "--yes")

    assert [finding["title"] for finding in result["suggestions"]] == ["Shorten the system prompt"]
    first, _ = provider.requests
    assert first.body["messages"][-1]["content"] == preview
    assert not any(request.tools or SECRET in request.text for request in provider.requests)
    assert result["cost"]["tokens"] == billed(provider) and result["cost"]["usd"] > 0
    # Its own two sessions do not make it due again.
    assert lens.json("suggest", "--yes")["state"] == "not due"
    assert len(provider.requests) == 2 and not each_hermes.refused_log.exists()


def test_the_budget_holds_against_a_model_that_writes_all_it_may(hermes, used, provider, lens):
    used(hermes)
    save_settings(meta_budget_tokens=2000)
    refused = lens("suggest", "--yes")
    assert refused.exit_code == 1 and "meta_budget_tokens is 2,000" in refused.stderr
    assert not provider.requests

    def at_length(request):
        return Reply(" word" * request.body["max_tokens"], finish="length")

    save_settings(meta_budget_tokens=14_000)
    provider.script(*[at_length] * 9)
    assert lens("suggest", "--yes").exit_code == 1
    assert len(provider.requests) > 1 and billed(provider) <= 14_000


def test_the_forks_get_no_tools_and_the_cost_covers_the_bill(each_fork, used, provider, lens):
    used(each_fork)
    each_fork.serve_mcp(crm=["deal"])
    provider.script(says(advice({})), says(scores(8)))
    result = lens.json("suggest", "--yes")
    assert [finding["title"] for finding in result["suggestions"]] == ["Shorten the system prompt"]
    assert len(provider.of_kind("main")) == 2
    assert not any(request.tools or SECRET in request.text for request in provider.requests)
    assert result["cost"]["estimated"] and result["cost"]["tokens"] >= billed(provider)

    # After a tool call Hermes asks again, and does not count that call.
    provider.requests.clear()
    provider.script(use("terminal", command="touch ran"), says(advice()))
    again = lens("suggest", "--yes", "--again")
    said = " ".join(again.output.split())
    assert len(provider.of_kind("main")) == 2 and "unknown_toolsets" not in said
    assert float(re.search(r"at most ([\d.]+)k tokens", said)[1]) > 20 > billed(provider) / 1000


BAD_REPLIES = {
    "empty": ([Reply("")], "was empty"),
    "prose": (["Try using fewer tokens."], "not the JSON"),
    "misshapen": (['{"suggestions": [{"title": 5}]}'], "are malformed"),
    "a tool call": ([use("terminal", command="touch ran")] * 3, "not the JSON"),
    "refused": ([Reply("No credit left.", status=400)] * 3, "No credit left"),
    "unscored": ([says(advice({})), "All good!"], "not the JSON"),
    "slow": ([Reply("Late.", delay=600)], "did not finish in"),
}


def test_a_bad_reply_is_named_and_earlier_suggestions_stay(hermes, used, provider, lens):
    used(hermes)
    earlier = Suggestion(title="Earlier", why="Why.", steps="Steps.", risk="Risk.", token_share=0.1)
    save_shelf(find_home(), "default", Shelf(suggestions=[earlier]))
    for kind, (replies, message) in BAD_REPLIES.items():
        provider.replies.clear()
        provider.script(*replies)
        result = lens("suggest", "--yes", "--timeout", 10 if kind == "slow" else 300)
        assert result.exit_code == 1 and message in result.stderr, (kind, result.output)
        assert "Asking cost" in result.stderr
        assert [f["title"] for f in lens.json("suggest")["suggestions"]] == ["Earlier"]
    with closing(sqlite3.connect(hermes.home / "state.db")) as store:
        results = store.execute("SELECT content FROM messages WHERE role = 'tool'").fetchall()
    assert all("does not exist" in content for (content,) in results)
