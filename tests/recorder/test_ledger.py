"""The recorder's rows as the ledger's evidence."""

import shutil
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_lens.app.recorder import store
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope, SessionRef
from hermes_lens.data.settings import Settings, save_settings

from ..homes import DAY, NOW, OPUS, HomeBuilder, words

SCHEMAS = f'[{{"name": "mcp__crm__find", "description": "{words(1000)}"}}]'


def record(home, session, at, counters, task="main", parts=None, schemas="[]", keep_since=0):
    about = ("default", session, "cli", OPUS, "custom", task)
    row = store.CallRecord(at, about, counters, schemas, parts or {})
    store.save(home.path / "hermes_lens.db", [row], keep_since)


def recorded_session(home, id="s", at=NOW - DAY, from_call=0, log=False):
    """Four calls. From `from_call` on the recorder sees them; with `log`, agent.log sees all."""
    chat, bills = home.session(id, at=at, overhead=1000), []
    bill = chat.bill
    chat.bill = lambda *counts: (bills.append((chat.at, counts)), bill(*counts))
    chat.user()
    for _ in range(3):
        chat.tool("terminal", words(2000), command="make")
    chat.answer()
    for number, (when, counts) in enumerate(bills):
        parts = {("system_prompt", "instructions", ""): (2015, 508)}
        if number:
            parts["tool_results", "terminal", "terminal"] = (8000 * number, 2004 * number)
        if number >= from_call:
            record(home, id, when, (*counts, 0), parts=parts, schemas=SCHEMAS)
        if log:
            write_log(home, id, when, call_line(number + 1, *counts))
    return chat


def call_line(number, sent, read, written, output):
    prompt = sent + read + written
    return (
        f"API call #{number}: model={OPUS} provider=custom in={prompt} out={output} "
        f"total=0 latency=1.0s cache={read}/{prompt} (0%)"
    )


def write_log(home, session, at, text):
    """In a zone two hours east of ours."""
    (home.path / "logs").mkdir(exist_ok=True)
    stamp = datetime.fromtimestamp(at + 7200, UTC)
    with (home.path / "logs" / "agent.log").open("a") as log:
        print(f"{stamp:%Y-%m-%d %H:%M:%S},000 INFO [{session}] run_agent: {text}", file=log)


def prune(home, id):
    home.sql("DELETE FROM messages WHERE session_id = ?", id)
    home.sql("DELETE FROM sessions WHERE id = ?", id)


def by_name(rows, key="tokens"):
    return {row["name"]: row[key] for row in rows}


@pytest.fixture
def report(lens):
    return partial(lens.json, "report", "--since", "all")


def test_recorded_calls_are_measured_and_the_others_backfilled(home, report):
    recorded_session(home, "old", NOW - 3 * DAY, from_call=4)
    recorded_session(home, "half", NOW - 2 * DAY, from_call=2, log=True)
    recorded_session(home, "new", NOW - DAY)
    found = report()
    old, half, new = found["by_day"]
    assert old["tokens"] == half["tokens"] == new["tokens"] == new["recorded_tokens"]
    assert 0 == old["recorded_tokens"] < half["recorded_tokens"] < half["tokens"]
    assert sum(by_name(found["categories"]).values()) == found["totals"]["tokens"]

    detail = Ledger(home.open(), Settings()).session(SessionRef("default", "new"))
    assert {row.name: row.basis for row in detail.categories} == {
        **dict.fromkeys(["mcp_schemas", "system_prompt", "tool_results"], "measured"),
        "output": "billed",
    }
    carried = {row.name: row.tokens for row in detail.categories}["tool_results"]
    assert sum(call.context.get("tool_results", 0) for call in detail.calls) == pytest.approx(
        carried, abs=4
    )


def test_what_was_sent_counts_even_when_the_transcript_has_lost_it(home, report):
    recorded_session(home)
    before = by_name(report()["categories"])
    home.sql("DELETE FROM messages WHERE role = 'tool'")
    assert by_name(report()["categories"]) == pytest.approx(before, rel=0.02)


@pytest.mark.parametrize("rolled_up", [False, True])
def test_history_outlives_pruning_and_is_never_counted_twice(home, report, rolled_up):
    save_settings(keep_history=False)
    recorded_session(home, log=True)
    before = report()
    record(home, "later", NOW, (0, 0, 0, 0, 0), keep_since=NOW if rolled_up else 0)
    assert report()["totals"]["tokens"] == before["totals"]["tokens"]
    prune(home, "s")
    after = report()
    assert after["totals"]["tokens"] == before["totals"]["tokens"]
    assert after["totals"]["usd"] == pytest.approx(before["totals"]["usd"])
    assert after["by_day"][0]["name"] == before["by_day"][0]["name"]
    assert after["by_day"][0]["calls"] == 4
    assert by_name(after["categories"]) == pytest.approx(by_name(before["categories"]), rel=0.1)


def test_the_archive_knows_a_pruned_session_better_than_the_recorder(home, report):
    recorded_session(home, log=True)
    before = report()
    prune(home, "s")
    after = report()
    assert after["totals"]["archived_tokens"] == before["totals"]["tokens"]
    assert after["categories"] == before["categories"]


@pytest.mark.parametrize("rolled_up", [False, True])
def test_a_review_that_both_the_log_and_the_recorder_saw_counts_once(home, report, rolled_up):
    at = recorded_session(home, log=True).at + 5
    write_log(home, "s", at, "conversation turn: session=s msg='Review the conversation above'")
    for number, counts in enumerate([(100, 7000, 0, 10), (50, 7100, 0, 30)], 1):
        write_log(home, "s", at + number, call_line(number, *counts))
        record(
            home, "s", at + number, (*counts, 0), "background_review", keep_since=NOW * rolled_up
        )
    hidden = report()["unrecorded"]
    assert (hidden["calls"], hidden["tokens"], hidden["basis"]) == (2, 14_290, "measured")


def test_side_calls_go_to_the_unrecorded_spend_only_where_the_store_lacks_them(home, report):
    at = recorded_session(home).at
    before = report()["totals"]["tokens"]
    for task in ("vision", "vision", "background_review"):
        record(home, "s", at, (100, 0, 0, 1, 0), task)
    record(home, "", at, (7, 0, 0, 0, 0), "curator")
    for task in ("vision", "background_review"):
        counts = {"api_call_count": 1, "input_tokens": 100, "output_tokens": 1}
        home.insert("session_model_usage", session_id="s", model=OPUS, task=task, **counts)
    found = report()
    assert (found["totals"]["tokens"], found["totals"]["sessions"]) == (before + 202, 1)
    assert found["unrecorded"]["tokens"] == 101 + 7


def test_a_copied_profile_does_not_repeat_the_history_of_its_source(home, report):
    recorded_session(home)
    before = report()["totals"]["tokens"]
    shutil.copy(home.path / "hermes_lens.db", home.profile("copy").path)
    assert report()["totals"]["tokens"] == before


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE calls SET parts = '[[' WHERE id = 2",
        "UPDATE calls SET input = 'many', at = -1 WHERE id = 2",
        "DROP TABLE days",
        "PRAGMA user_version = 2",
    ],
)
def test_a_fault_in_the_database_costs_a_warning_and_no_tokens(home, report, harm):
    recorded_session(home)
    before = report()["totals"]["tokens"]
    with closing(sqlite3.connect(home.path / "hermes_lens.db")) as db, db:
        db.execute(harm)
    shutil.rmtree(Ledger(home.open(), Settings()).path.parent)
    found = report()
    assert found["totals"]["tokens"] == before
    assert any("hermes_lens.db" in warning for warning in found["warnings"])


STEPS = st.tuples(
    st.sampled_from(["talk", "prune", "review", "roll up", "lose"]), st.integers(0, 2)
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(STEPS, min_size=3, max_size=7))
def test_a_refreshed_ledger_equals_a_rebuilt_one(tmp_path_factory, steps):
    home = HomeBuilder(tmp_path_factory.mktemp("home"))
    ledger, ids = Ledger(home.open(), Settings()), []

    def figures():
        ledger.refresh(parallel=False)
        scopes = [Scope(), Scope(unrecorded=True)]
        return [ledger.group(scope, by) for scope in scopes for by in ("day", "subject", "task")]

    for number, (step, which) in enumerate([("talk", 0), *steps]):
        at, id = NOW - (9 - number) * DAY, ids[which % len(ids)] if ids else ""
        if step == "talk":
            ids.append(recorded_session(home, f"s{number}", at, from_call=which).id)
        elif step == "prune":
            prune(home, id)
        elif step == "lose":
            (home.path / "hermes_lens.db").unlink(missing_ok=True)
        else:
            counts, keep_since = (9, 900, 0, 9, 0), at * (step == "roll up")
            record(home, id, at, counts, "background_review", keep_since=keep_since)
        refreshed = figures()
    shutil.rmtree(ledger.path.parent)
    assert figures() == refreshed


def test_health_says_what_the_recorder_needs(recorder, home, lens):
    recorded_session(home, at=time.time() - 60)
    assert "Restart Hermes" in lens("health", "--quiet").stdout
    health = lens.json("health", "--since", "all")
    assert (health["recorded"], health["recorders"][0]["calls"]) == (1, 4)
