import json

import pytest

from ..explain.test_compare import runs
from ..explorer.driver import explore
from ..homes import DAY, HOUR, NOW, words
from ..recorder.plugin import Recorder, rows


def files(home):
    return {
        path.relative_to(home.path): path.is_dir() or path.read_bytes()
        for path in home.path.rglob("*")
        if not path.name.startswith("state.db")
    }


def loop(chat, calls, same=False):
    for number in range(calls):
        chat.wait(5).tool("terminal", words(2000), command="make" if same else f"make {number}")
    return chat.answer()


@pytest.fixture
def lived_in(home):
    """Twelve ordinary days, and a runaway last night."""
    for day in range(2, 14):
        loop(home.session(at=NOW - day * DAY).user(), 2 + day % 3)
    loop(
        home.session("wild", at=NOW - DAY, title="A private title").user("A private remark."),
        60,
        True,
    )
    return home


def test_try_stops_after_the_call_that_passes_the_cap(home, lens):
    parent = loop(home.session("parent").user(), 2)
    loop(home.session("child", at=parent.at, parent_session_id="parent").user(), 3)
    loop(parent.wait(99).user(), 1)
    totals = lens.json("report")["totals"]
    [alone] = [it["tokens"] for it in lens.json("sessions")["sessions"] if it["id"] == "child"]
    found = lens.json("guard", "try", "session_tokens=30k")
    [stop] = found["stops"]
    assert (stop["session"], stop["stopped_in"], stop["call"], stop["turns"]) == (
        "parent",
        "child",
        3,
        1,
    )
    assert stop["spent"] + stop["tokens"] == totals["tokens"] == found["bill"]["tokens"]
    assert found["saved"]["tokens"] == stop["tokens"] and alone < totals["tokens"]


def test_try_a_streak_and_unattended_spend(home, lens):
    loop(loop(home.session("s", at=NOW - 6 * DAY).user(), 6, same=True).user(), 2, same=True)
    [stop] = lens.json("guard", "try", "repeats=4")["stops"]
    assert (stop["call"], stop["calls"]) == (5, 3)
    runs(home, NOW - 5 * DAY, 3)  # two days apart
    home.session(at=NOW - 2 * DAY).user().answer()
    cap = lens.json("cron")["jobs"][0]["usd_per_run"] * 1.5
    stops = lens.json("guard", "try", f"unattended_usd={cap}", "--since", "130h")["stops"]
    assert [it["session"] for it in stops] == ["cron_abc_20261217_120000"]


def test_what_is_proposed_catches_the_outlier_alone(lived_in, lens):
    found = lens.json("guard", "try")
    assert found["proposed"] and {it["session"] for it in found["stops"]} == {"wild"}
    assert {it["name"] for it in found["rules"]} == {"session_usd", "daily_usd", "repeats"}
    assert lens.json("guard", "try", "--until", "2026-12-18")["rules"] == []
    loop(lived_in.session("second", at=NOW - HOUR).user(), 50)
    assert {it["session"] for it in lens.json("guard", "try")["stops"]} == {"wild", "second"}


@pytest.mark.parametrize(
    "setting",
    [
        "sesion_usd=1",
        "daily_usd",
        "daily_usd=0",
        "repeats=1",
        "run_tokens=$5",
        "mode=off",
        "daily_usd=1,5",
    ],
)
def test_a_bad_rule_changes_nothing(home, lens, setting):
    result = lens("guard", "set", "session_usd=1", setting, "--yes")
    assert result.exit_code == 1 and not files(home)


@pytest.mark.parametrize(
    ("route", "why"),
    [
        ({"billing_provider": "openai-codex", "model": "gpt-5.4"}, "subscription"),
        ({"model": "acme/x"}, "no price"),
    ],
)
def test_a_money_cap_that_cannot_bind_says_so(home, lens, route, why):
    home.session(**route).user().answer()
    note = lens.json("guard", "set", "daily_usd=5")["notes"][0]
    assert "does not limit" in note and why in note and "daily_tokens" in note
    assert "does not limit" not in lens("guard", "set", "daily_tokens=5M").stdout


def test_the_parts_come_and_go_one_by_one(home, lens):
    home.write("config.yaml", "model: x\n")
    before = files(home)

    def states():
        return [
            lens.json(it, "status")["profiles"][0]["state"] != "not installed"
            for it in ("recorder", "guard")
        ]

    lens.json("guard", "set", "repeats=5", "--yes")
    for part, verb, installed in (
        ("guard", "install", [False, True]),
        ("recorder", "install", [True, True]),
        ("recorder", "uninstall", [False, True]),
        ("guard", "uninstall", [False, False]),
    ):
        assert lens.json(part, verb, "--yes")["applied"] and states() == installed
    assert files(home) == before
    lens.json("undo", "--yes")
    assert states() == [False, True] and lens.json("guard", "status")["rules"]


def test_an_earlier_recorder_upgrades_with_its_rows_whole(home, lens):
    lens.json("recorder", "install", "--yes")
    home.write("plugins/hermes-lens/lens.json", {"format": 1, "settings": "settings.yaml"})
    recorder = Recorder(home.path)
    recorder.call()
    lens.json("guard", "install", "--yes")
    recorder.call()
    lens.json("guard", "uninstall", "--yes")
    recorder.call()
    assert len(rows(recorder.database)) == 3


def test_the_digest_names_a_jump_and_holds_no_text(lived_in, lens):
    job = {"id": "j", "name": "inbox", "last_status": "error", "last_error": "A private error"}
    lived_in.write("cron/jobs.json", {"jobs": [job]})
    text = lens.json("digest")["text"]
    assert (
        text.startswith("Yesterday: $")
        and "a typical day is" in text
        and "cli made more calls" in text
    )
    assert "Failing: inbox." in text and "private" not in text and len(text.splitlines()) <= 6
    assert lens("digest", "--quiet").stdout.splitlines() == [
        text.splitlines()[0],
        "Failing: inbox.",
    ]


def test_a_quiet_digest_of_an_ordinary_day_says_nothing(home, lens):
    for day in range(9):
        loop(home.session(at=NOW - HOUR - day * DAY).user(), 2)
    assert lens("digest", "--quiet").output == ""


@pytest.mark.parametrize("jobs", [None, b'\xef\xbb\xbf{"jobs":[{"id":"a","prompt":"Hi"}]}'])
def test_uninstalling_the_digest_leaves_the_home_as_it_was(home, lens, jobs):
    if jobs:
        home.write("cron/jobs.json", jobs)
    before = files(home)
    lens.json("digest", "install", "--at", "7:30", "--quiet", "--yes")
    job = json.loads((home.path / "cron/jobs.json").read_bytes())["jobs"][-1]
    assert job["no_agent"] and job["schedule"]["expr"] == "30 7 * * *"
    assert "'--quiet'" in (home.path / "scripts" / job["script"]).read_text()
    lens.json("digest", "uninstall", "--yes")
    assert {name: it for name, it in files(home).items() if name.suffix != ".lock"} == before
    assert lens.json("undo", "--yes")["held"] == []
    assert "hermes-lens-digest" in (home.path / "cron/jobs.json").read_text()


async def test_the_budget_screen_tries_rules_and_sets_them(lived_in, lens):
    async with explore(lived_in.open()) as ui:
        await ui.press("B", "c")
        assert "Rules proposed" in ui.text and "A private title" in ui.cursor
        await ui.press("e", *"repeats=7", "enter", "enter")
        assert "Call 8" in ui.text
        await ui.press("escape", "A")
        await ui.dialog("When a cap is reached")
        await ui.press("s")
        await ui.until("Apply")
        await ui.press("y")
        await ui.until("Rules set")
    status = lens.json("guard", "status")
    assert [rule["limit"] for rule in status["rules"]] == [7] and status["mode"] == "stop"


async def test_the_guard_screen_installs_the_guard_and_the_digest(lived_in, lens):
    async with explore(lived_in.open()) as ui:
        await ui.press("a", "n")
        for key, title in (("I", "Install the guard"), ("D", "digest")):
            await ui.press(key)
            await ui.dialog(title)
            await ui.press("y")
    assert lens.json("guard", "status")["profiles"][0]["state"] != "not installed"
    assert len(lens.json("history")["actions"]) == 2
