"""From schema 32 the gateway routes the CLI and cron too. That makes no chat of them."""

import json

import pytest

from ..homes import DAY, NOW, HomeBuilder

OLD = NOW - 10 * DAY


@pytest.fixture
def home(tmp_path):
    return HomeBuilder(tmp_path / "home", 33)


def route(home, id, platform, profile="main", **more):
    key = f"agent:{profile}:{platform}:dm:{id}"
    entry = {"session_id": id, "platform": platform, "updated_at": "2026-12-01T00:00:00"} | more
    home.insert("gateway_routing", session_key=key, entry_json=json.dumps(entry))
    home.sql("UPDATE sessions SET session_key = ? WHERE id = ?", key, id)


def closed(lens, *words):
    return {change["target"] for change in lens.json("clean", "sessions", *words)["changes"]}


@pytest.mark.parametrize("source", ["cli", "cron", "oneshot", "gui", "tui", "acp", "tool"])
@pytest.mark.parametrize("profile", ["main", "work"])
def test_a_local_route_is_no_chat(home, lens, source, profile):
    home.session("s", at=OLD, source=source).user()
    route(home, "s", "local", profile, resume_pending=True)
    assert [item["kind"] for item in lens.json("audit")["sessions"]] == ["stale"]
    assert closed(lens, "--yes") == {"s"}


def test_a_local_key_holds_nothing_when_its_route_is_gone_or_dirty(home, lens):
    for id in ("gone", "dirty"):
        home.session(id, at=OLD, session_key=f"agent:main:local:dm:{id}").user()
    home.insert("gateway_routing", session_key="agent:main:local:dm:dirty", entry_json="{")
    assert closed(lens) == {"gone", "dirty"}


def test_real_chats_stay_held(home, lens):
    for id, source in (("chat", "telegram"), ("handed off", "cli"), ("room", "bot_room")):
        home.session(id, at=OLD, source=source).user()
    route(home, "chat", "telegram")
    route(home, "handed off", "discord")
    route(home, "handed off", "local")
    route(home, "room", "local")
    home.session("named local", at=OLD, session_key="agent:local:slack:dm:local").user()
    assert closed(lens, "--chats") == set()
    items = lens.json("audit")["sessions"]
    assert {i["target"] for i in items if i["kind"] == "idle_route"} == {"chat", "handed off"}


def test_a_running_app_does_not_hold_a_oneshot(home, lens):
    for source in ("oneshot", "gui"):
        home.session(source, at=OLD, source=source).user()
    home.insert("gateway_heartbeats", last_heartbeat=NOW)
    assert closed(lens) == {"oneshot"}
