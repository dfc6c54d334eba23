import json
import sqlite3
from contextlib import closing

import pytest

from hermes_lens.app import confirm
from hermes_lens.data.actions.cleanup import Choice, plan_sessions
from hermes_lens.data.actions.engine import apply
from hermes_lens.data.audit.audit import Audit
from hermes_lens.data.hermes.lifecycle import open_sessions

from ..homes import DAY, HOUR, NOW, HomeBuilder
from .helpers import snapshot

OLD = NOW - 10 * DAY


def statuses(home, hours=48):
    return {s.id: s.status for s in open_sessions(home.open().profiles, hours, [])}


def still_open(home):
    return {id for (id,) in home.sql("SELECT id FROM sessions WHERE ended_at IS NULL")}


def route(home, id, **more):
    home.write("sessions/sessions.json", {"_README": "text", "k": {"session_id": id} | more})


@pytest.fixture
def main(tmp_path):
    return HomeBuilder(tmp_path / "home", schema=31, journal="delete")


@pytest.mark.parametrize("schema", [11, 14, 22, 31])
def test_close_and_undo_on_every_schema(tmp_path, lens, schema):
    home = HomeBuilder(tmp_path / "home", schema)
    stale = home.session("stale", at=OLD).user().answer()
    home.session("old start", at=OLD).user().wait(10 * DAY - HOUR).user()
    home.session("ended", at=OLD).user().end()
    before = snapshot(home.path)
    assert [c["target"] for c in lens.json("clean", "sessions")["changes"]] == ["stale"]
    assert not lens.json("clean", "sessions", "--yes", "--dry-run")["applied"]
    assert snapshot(home.path) == before
    assert lens.json("clean", "sessions", "--yes")["action"] == 1
    assert home.sql("SELECT ended_at, end_reason FROM sessions WHERE id = 'stale'") == [
        (NOW if schema == 31 else stale.at, "startup_orphan_reap")
    ]
    assert lens.json("undo", "--yes")["applied"]
    assert snapshot(home.path) == before
    assert [a["status"] for a in lens.json("history")["actions"]] == ["undone"]


def test_a_store_with_the_barest_columns(home, lens):
    home.store.unlink()
    home.sql("CREATE TABLE sessions (id TEXT, source TEXT, started_at REAL, ended_at REAL)")
    home.sql("CREATE TABLE messages (session_id TEXT, role TEXT, content TEXT)")
    for id in ("empty", "spoke"):
        home.insert("sessions", id=id, source="cli", started_at=OLD)
    home.insert("messages", session_id="spoke")
    assert statuses(home) == {"empty": "stale", "spoke": "held"}
    lens.json("clean", "sessions", "--yes")
    assert still_open(home) == {"spoke"}
    lens.json("undo", "--yes")
    assert still_open(home) == {"empty", "spoke"}


HOLDS = {
    "route file": lambda h: route(h, "s"),
    "route table": lambda h: h.insert("gateway_routing", entry_json='{"session_id": "s"}'),
    "newest of key": lambda h: h.sql("UPDATE sessions SET session_key = 'k'"),
    "pin": lambda h: h.sql("UPDATE sessions SET pinned = 1"),
    "continuation": lambda h: h.session(at=OLD + 99, parent_session_id="s").end(),
    "lock": lambda h: h.insert("compression_locks", session_id="s", expires_at=NOW + 9),
    "lease": lambda h: h.insert("session_turn_leases", conversation_id="s", expires_at=NOW + 9),
    "lease on the lineage": lambda h: (
        h.sql("UPDATE sessions SET parent_session_id = 'root'"),
        h.insert("session_turn_leases", conversation_id="root", expires_at=NOW + 9),
    ),
    "delegation": lambda h: h.insert("async_delegations", origin_session="s"),
    "heartbeat": lambda h: h.insert("gateway_heartbeats", started_at=OLD, last_heartbeat=NOW - 9),
    "admission": lambda h: h.sql(
        "CREATE TABLE session_admissions AS SELECT 's' target_session_id, 'queued' status"
    ),
    "worker": lambda h: h.sql(
        "CREATE TABLE worker_executions AS SELECT 's' session_id, 'running' status"
    ),
    "new message": lambda h: h.insert("messages", session_id="s", timestamp=NOW),
    "touch": lambda h: h.sql("UPDATE sessions SET last_activity_at = ?", NOW),
}


@pytest.mark.parametrize("hold", HOLDS)
def test_what_arises_after_the_preview_keeps_a_session_open(main, hold):
    main.session("s", at=OLD, source="desktop").user()
    plan = plan_sessions(Audit(main.open().profiles, 48, []), Choice())
    assert len(plan.changes) == 1
    HOLDS[hold](main)
    outcome = apply(main.open(), plan, [])
    assert not outcome.applied and "stays open" in outcome.held[0].why
    assert statuses(main)["s"] != "stale"


def test_what_is_over_holds_nothing(main):
    main.session("s", at=OLD, source="desktop").user()
    main.insert("session_turn_leases", conversation_id="s", expires_at=NOW - 9)
    main.insert("gateway_heartbeats", last_heartbeat=OLD)
    main.insert("async_delegations", origin_session="s", delivery_state="delivered")
    main.session(at=OLD, parent_session_id="s", source="subagent").end()
    main.session(
        at=OLD, parent_session_id="s", model_config=json.dumps({"_delegate_from": "s"})
    ).end()
    assert statuses(main) == {"s": "stale"}


def test_an_unmarked_delegate_is_no_continuation(tmp_path):
    home = HomeBuilder(tmp_path / "home", 11)
    home.session("s", at=OLD).user().tool("delegate_task", "done").wait(60).answer()
    home.session("child", at=OLD + 5, parent_session_id="s")
    assert statuses(home) == {"s": "stale", "child": "stale"}


@pytest.mark.parametrize("dirt", ["yesterday", b"\x00", -1, 0, OLD * 1000, 1e308, float("inf")])
@pytest.mark.parametrize("column", ["started_at", "last_activity_at", "timestamp"])
def test_unreadable_times_hold_a_session(main, column, dirt):
    main.session("s", at=OLD)
    if column == "timestamp":
        main.insert("messages", session_id="s", timestamp=dirt)
    else:
        main.sql(f"UPDATE sessions SET {column} = ?", dirt)
    assert statuses(main) == {"s": "held"}


def test_dirty_text_costs_nothing(home, lens):
    home.session("a", at=OLD, title=b"\xff", end_reason="left over")
    home.session("b'; --", at=OLD, title="[/plan \x1b[31m模型")
    home.session("c", at=OLD, source=None)
    before = snapshot(home.path)
    result = lens("clean", "sessions", "--yes")
    assert "\x1b" not in result.output and "[/plan" in result.output
    assert still_open(home) == {"c"}
    lens("undo", "--yes")
    assert snapshot(home.path) == before


def test_chats_close_only_on_request(home, lens):
    home.session("older", at=OLD, source="telegram", session_key="k")
    home.session("newest", at=OLD + 9, source="telegram", session_key="k")
    home.session("routed", at=OLD, source="telegram")
    home.session("unknown", at=OLD, source="new-platform")
    route(home, "routed")
    result = lens.json("clean", "sessions", "--yes")
    assert not result["applied"] and len(result["held"]) == 4
    assert "/new" in next(h["why"] for h in result["held"] if h["target"] == "routed")
    lens.json("clean", "sessions", "--only", "older", "routed", "--yes")
    assert still_open(home) == {"newest", "routed", "unknown"}
    lens.json("clean", "sessions", "--chats", "--yes")
    assert still_open(home) == {"newest", "routed"}


def test_unreadable_routes_hold_every_chat(home, lens):
    home.session("chat", at=OLD, source="slack")
    home.write("sessions/sessions.json", "{broken")
    result = lens.json("clean", "sessions", "--chats", "--yes")
    assert not result["applied"] and "not valid JSON" in result["warnings"][0]


def test_the_hours_can_be_changed(home, lens, tmp_path):
    home.session("s", at=NOW - 5 * HOUR)
    assert not lens.json("clean", "sessions")["changes"]
    assert lens.json("clean", "sessions", "--hours", 4)["changes"]
    (tmp_path / "lens").mkdir(exist_ok=True)
    (tmp_path / "lens/settings.yaml").write_text("stale_hours: 4")
    assert lens.json("clean", "sessions")["changes"]
    assert {lens("clean", "--hours", bad).exit_code for bad in ("0", "-1", "nan", "x")} == {2}


def test_one_id_in_two_profiles(home, lens):
    other = home.profile("work")
    for each in (home, other):
        each.session("s", at=OLD)
    lens.json("clean", "sessions", "--profile", "work", "--yes")
    assert (still_open(home), still_open(other)) == ({"s"}, set())


def test_pruning_is_mentioned_where_it_is_on(home, lens):
    home.session("s", at=NOW - 100 * DAY)
    assert lens.json("clean", "sessions")["notes"] == []
    home.write("config.yaml", "sessions: {auto_prune: true}")
    result = lens.json("clean", "sessions", "--yes")
    assert "may delete 1 of these" in result["notes"][0] and still_open(home) == {"s"}


@pytest.mark.parametrize(("answer", "closed"), [("\n", False), ("n\n", False), ("y\n", True)])
def test_a_terminal_is_asked(home, lens, monkeypatch, answer, closed):
    monkeypatch.setattr(confirm, "has_terminal", lambda: True)
    home.session("s", at=OLD)
    result = lens("clean", "sessions", input=answer)
    assert "end_reason = startup_orphan_reap" in result.stderr
    assert (still_open(home) == set()) == closed


def test_read_only_and_unknown_targets_change_nothing(home, lens):
    home.session("s", at=OLD)
    assert lens("clean", "--yes", "--read-only").exit_code == 1
    assert "nothing to clean at typo" in lens("clean", "--yes", "--only", "s", "typo").stderr
    assert still_open(home) == {"s"}


def test_a_quiet_run_is_silent_and_not_what_undo_means(home, lens):
    home.session("mine", at=OLD)
    lens.json("clean", "sessions", "--yes")
    home.session("swept", at=OLD)
    assert lens("clean", "sessions", "--yes", "--quiet").output == ""
    lens.json("undo", "--yes")
    assert still_open(home) == {"mine"}
    lens.json("undo", 2, "--yes")
    assert still_open(home) == {"mine", "swept"}
    assert "has been undone" in lens("undo", 2, "--yes").stderr


def test_undo_leaves_what_hermes_has_ended_since(home, lens):
    home.session("a", at=OLD)
    resumed = home.session("b", at=OLD)
    lens.json("clean", "sessions", "--yes")
    resumed.wait(DAY).end("cli_close")
    result = lens("undo", "--yes")
    assert result.exit_code == 1 and "1 change could not be undone: b in" in result.stderr
    assert still_open(home) == {"a"}


def test_a_locked_store_changes_nothing_in_any_profile(home, lens):
    other = home.profile("work")
    for each in (home, other):
        each.session("s", at=OLD)
    with closing(sqlite3.connect(other.store)) as db:
        db.execute("BEGIN IMMEDIATE")
        result = lens("clean", "sessions", "--yes")
    assert result.exit_code == 1 and "is locked" in result.stderr
    assert still_open(home) == still_open(other) == {"s"}
    assert lens.json("history")["actions"] == []


@pytest.mark.parametrize(("content", "cause"), [(None, "does not exist"), (b"x" * 999, "damaged")])
def test_a_missing_or_damaged_store_is_named(home, lens, content, cause):
    home.write("config.yaml", "")
    home.store.unlink()
    if content:
        home.store.write_bytes(content)
    result = lens("clean", "sessions", "--yes")
    assert result.exit_code == 1 and cause in result.stderr


def test_the_wal_outlives_a_close_beside_a_gateway(home, lens):
    home.session("s", at=OLD)
    home.write("gateway.pid", "1")
    assert "gateway" in lens.json("clean", "sessions", "--yes", "--quiet")["notes"][0]
    assert (home.path / "state.db-wal").stat().st_size
    assert still_open(home) == set()
