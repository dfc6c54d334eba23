"""The recorder inside real Hermes, installed by our own command."""

import sqlite3
from collections import Counter
from contextlib import closing

import pytest

from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.replay.vocabulary import exact_counter
from hermes_lens.data.settings import Settings, save_settings

from ..recorder.plugin import rows
from .provider import use

SECRET = "zanzibar"
TASKS = {"main": "main", "review": "background_review"}
# How far a category may be off, by whether we have the provider's tokenizer.
POINTS = {"installed": 0.5, "not installed": 1.0, "unlike ours": 1.5}


def work_and_talk(hermes, provider):
    """Memory, a skill, two MCP servers, a review, and requests far past the hooks' 50,000 cap."""
    hermes.serve_mcp(crm=["deal", "contact", "note"], tracker=["issue"])
    hermes.configure(memory={"nudge_interval": 2})
    hermes.write(
        "memories/MEMORY.md", f"Ferry to {SECRET} on Mondays.\n§\n" + "他喜欢喝绿茶。" * 90
    )
    steps = "Tag the commit, build the wheel, and upload it.\n" * 80
    hermes.write("skills/release/SKILL.md", f"---\nname: release\ndescription: Ship\n---\n{steps}")
    log = (f"2026-03-{n % 28:02} 10:{n % 60:02} GET /cart/{n * 7919} {SECRET}" for n in range(900))
    (hermes.work / "app.log").write_text("\n".join(log))
    (hermes.work / "AGENTS.md").write_text("Überprüfe jede Änderung mit den Tests.\n" * 40)
    find_deal = "mcp__crm__find_deal" if hermes.version >= "0.19" else "mcp_crm_find_deal"
    provider.script(
        use("skill_view", name="release"),
        use("read_file", path="app.log", limit=2000),
        use(find_deal, id=SECRET),
        "The log is clean. " * 60,
        use("search_files", pattern="cart/79"),
        "Found them.",
    )
    turns = (f"Check the log for {SECRET}.", "Now search it. " * 70)
    return hermes.converse(*turns, toolsets="file,memory,skills,crm,tracker")


def test_every_call_is_captured_with_its_bill_and_without_its_text(any_hermes, provider, lens):
    hermes = any_hermes
    lens.json("recorder", "install", "--yes")
    assert lens.json("recorder", "status")["profiles"][0]["state"] == "not recording"

    session = work_and_talk(hermes, provider)["session"]

    sent = [request for request in provider.requests if request.kind in TASKS]
    assert provider.of_kind("review") and len(sent[-1].text) > 50_000
    recorded = [r for r in rows(hermes.home / "hermes_lens.db") if r["task"] != "title_generation"]
    assert [(r["task"], r["input"], r["cache_read"], r["output"]) for r in recorded] == [
        (TASKS[r.kind], r.prompt - r.cached, r.cached, r.output) for r in sent
    ]
    assert {row["session"] for row in recorded} == {session}
    assert {tuple(part[:2]) for part in recorded[-1]["parts"]} >= {
        ("system_prompt", "AGENTS.md"),
        ("skills", "skills index"),
        ("skills", "release"),
        ("memory", "MEMORY.md"),
        ("tool_results", "read_file"),
    }
    assert SECRET.encode() not in (hermes.home / "hermes_lens.db").read_bytes()
    (status,) = lens.json("recorder", "status")["profiles"]
    assert (status["state"], status["problem"]) == ("recording", None)
    assert not hermes.refused_log.exists()


def test_what_both_hermes_and_the_recorder_saw_counts_once(each_fork, provider, lens):
    """The forks store their reviews, and from schema 30 the recorder sees titles too."""
    lens.json("recorder", "install", "--yes")
    work_and_talk(each_fork, provider)
    report = lens.json("report")
    assert provider.of_kind("review") and provider.of_kind("title")
    assert report["totals"]["tokens"] == sum(request.tokens for request in provider.requests)
    assert not report["unrecorded"]["tokens"]


def test_the_recorder_obeys_its_switch(recent_hermes, provider, lens):
    """The fork at schema 31 has no PyYAML."""
    lens.json("recorder", "install", "--yes")
    database = recent_hermes.home / "hermes_lens.db"
    save_settings(recorder_enabled=False)

    def switch_on(request):
        save_settings(recorder_enabled=True)
        return "Now it is on."

    recent_hermes.converse("Hello.")
    assert provider.of_kind("main") and not database.exists()
    provider.script(switch_on)
    recent_hermes.converse("Hello again.")
    assert [row["task"] for row in rows(database)].count("main") == 1


def test_the_last_call_before_a_hard_exit_is_kept(hermes, provider, lens):
    lens.json("recorder", "install", "--yes")
    hermes("-z", "Hello.", "-t", "file")  # it leaves through os._exit
    assert len(rows(hermes.home / "hermes_lens.db")) == len(provider.of_kind("main")) == 1


# No real disk is filled: SQLite gives the same error when a database may not grow.
FULL_DISK = """
import sqlite3
connect = sqlite3.connect
def cramped(path, *args, **kwargs):
    db = connect(path, *args, **kwargs)
    if "hermes_lens" in str(path):
        db.execute("PRAGMA max_page_count = 1")
    return db
sqlite3.connect = cramped
"""


@pytest.mark.parametrize("fault", ["locked", "damaged", "full"])
def test_hermes_talks_on_whatever_ails_the_database(hermes, provider, lens, fault):
    lens.json("recorder", "install", "--yes")
    database = hermes.home / "hermes_lens.db"
    provider.script(use("search_files", pattern="x"), "All is well.")
    with closing(sqlite3.connect(database, isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN EXCLUSIVE")
        elif fault == "damaged":
            database.write_bytes(b"rubbish " * 999)
        start = FULL_DISK * (fault == "full") + "from hermes_cli.main import main; main()"
        printed = hermes.script(start, "chat", "-Q", "-t", "file", "-q", "How are things?")
    assert printed.strip() == "All is well."
    (status,) = lens.json("recorder", "status")["profiles"]
    assert status["state"] == "breaker open" and fault in status["problem"]


@pytest.mark.parametrize("tokenizer", POINTS)
def test_the_ledger_tells_what_the_provider_received(hermes, provider, lens, request, tokenizer):
    if tokenizer != "unlike ours":
        vocabulary = request.getfixturevalue("shared") / "tokenizer" / "o200k_base.tiktoken"
        count = exact_counter(vocabulary)
        provider.count = lambda text: count(text.encode())
    if tokenizer == "installed":
        lens.json("tokenizer", "install", "--from", vocabulary)
    lens.json("recorder", "install", "--yes")
    work_and_talk(hermes, provider)

    report = lens.json("report")
    stored = [r for r in provider.requests if r.kind != "review"]
    whole = sum(r.tokens for r in stored)
    assert report["totals"]["tokens"] == whole
    assert report["totals"]["recorded_tokens"] == sum(r.tokens for r in provider.of_kind("main"))
    assert report["unrecorded"]["tokens"] == sum(r.tokens for r in provider.of_kind("review"))
    true = sum((r.parts for r in provider.of_kind("main")), Counter())
    ledger = Ledger(find_home(), Settings())
    servers = ledger.group(Scope(category="mcp_schemas"), "subject")
    assert {row.name for row in servers} == {"crm", "tracker"}
    for row in servers:
        assert 100 * abs(row.tokens - true["mcp_schemas", row.name]) / whole < 0.5
    categories = {row["name"]: row for row in report["categories"]}
    assert "unattributed" not in categories
    for name in {category for category, _ in true}:
        tokens = sum(n for (category, _), n in true.items() if category == name)
        assert 100 * abs(categories[name]["tokens"] - tokens) / whole < POINTS[tokenizer]
        assert categories[name]["basis"] == "measured"
