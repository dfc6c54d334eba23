"""The four tests that every finding passes: evidence, worth, still open, and doable."""

import json
from datetime import UTC, datetime

import pytest

from hermes_lens.data.lens import Lens

from ..homes import DAY, HOUR, MINI, NOW, words
from .habits import for_a_week, found, invoking, job, read, reveal, runs, shell, titles, use

SERVER = "mcp_servers: {crm: {command: a}}"
SKILLS = [f"skill-{number}" for number in range(20)]
INDEX = "".join(f"\n    - {name}: {words(30)}" for name in SKILLS)
INDEXED = f"You are Hermes.\n## Skills\n<available_skills>\n  all:{INDEX}\n</available_skills>"


def held(lens):
    """By detector, the test that it failed."""
    every = lens.json("findings", "--all")["findings"]
    return {each["detector"]: each["held"]["test"] for each in every if each["held"]}


def days_ago(days):
    return datetime.fromtimestamp(NOW - days * DAY, UTC).isoformat()


@pytest.fixture
def unused(home):
    home.write("config.yaml", SERVER)
    reveal(home, read_file=2_000, browser_click=1_500, mcp__crm__find=1_500)
    return home


@pytest.mark.parametrize(("chats", "days"), [(30, 2), (30, 5), (6, 30)])
def test_never_takes_a_week_and_ten_chats(unused, lens, chats, days):
    for number in range(chats):
        at = NOW - HOUR - number * days * DAY / chats
        unused.session(at=at, system_prompt=INDEXED).user().answer(words(150))
    answer = lens.json("findings")
    assert not {each["detector"] for each in answer["findings"]} & {"mcp", "toolset", "skill"}
    assert held(lens).items() >= dict.fromkeys(["mcp", "toolset", "skill"], "evidence").items()
    said = " ".join(lens("findings").stdout.split())
    assert "3 with too little evidence" in said and f"So far there are {chats} chats" in said
    assert "waits for 7 days and 10 chats" in lens.json("plan")["waiting"]


def test_a_jobs_runs_do_not_show_what_chats_never_use(unused):
    job(unused)
    for chat in runs(unused, 30, every=DAY):
        chat.answer("[SILENT]")
    assert not found(unused, "mcp") and not found(unused, "toolset")
    for_a_week(unused)
    assert found(unused, "mcp") and found(unused, "toolset")


def test_what_a_job_asks_for_is_not_called_unused(unused, lens):
    for_a_week(unused)
    job(unused, enabled_toolsets=["browser", "crm"])
    assert not found(unused, "toolset") and held(lens)["mcp"] == "evidence"


@pytest.mark.parametrize(
    ("record", "is_kept"),
    [
        ({"use_count": 3, "last_used_at": days_ago(2)}, True),
        ({"view_count": 1, "last_viewed_at": "some day"}, True),
        ({"use_count": 0, "pinned": True}, True),
        ({"use_count": 0, "created_at": days_ago(1)}, True),
        ({"use_count": 3, "last_used_at": days_ago(200)}, False),
        ({"use_count": 0, "created_at": days_ago(60)}, False),
        ("odd", False),
    ],
)
def test_hermes_own_count_keeps_a_skill(home, record, is_kept):
    for_a_week(home, system_prompt=INDEXED)
    home.write("skills/.usage.json", "\ufeff" + json.dumps({"shop/Skill-3": record}))
    assert titles(home, "skill") == [
        f"{20 - is_kept} of 20 skills in the skills index never loaded"
    ]


def test_a_damaged_count_of_skills_costs_a_warning(home, lens):
    for_a_week(home, system_prompt=INDEXED)
    home.write("skills/.usage.json", "[1]")
    assert any(".usage.json" in warning for warning in lens.json("findings")["warnings"])


def test_a_small_saving_is_counted_in_one_line(home, lens):
    for chat in use(home, 6):
        read(read(chat.user(), "/a.py", total=400), "/a.py", total=400).answer()
    log = shell(home.session(model="openai/gpt-oss-20b").user(), "make logs", words(11_000))
    log.answer().user().answer()
    answer, said = lens.json("findings"), lens("findings").stdout
    small = next(each for each in answer["findings"] if each["detector"] == "bloat")
    assert small["id"] not in said and "dup-" in said and "1 too small" in said
    assert sum(each["tokens"] for each in answer["findings"]) == answer["avoidable"]["tokens"]
    assert small["id"] in lens("findings", "--all").stdout
    assert "of the bill" in lens("findings", small["id"]).stdout
    assert small["id"] not in [finding.id for finding in Lens.open().findings()]


@pytest.fixture
def idle(home):
    """A job that is sent every tool and has nothing to say."""
    job(home, enabled_toolsets=None, schedule="every 360m")
    for chat in runs(home, 40, every=6 * HOUR, overhead=8500):
        chat.answer("[SILENT]")
    return home


def test_a_jobs_findings_are_options_that_lead_with_their_own_saving(idle, lens):
    for chat in use(idle, 4):
        read(read(chat.user(), "/a.py", total=900), "/a.py", total=900).answer()
    findings = lens.json("findings")["findings"]
    alone = [each["alone"]["usd"] for each in findings]
    assert alone == sorted(alone, reverse=True)
    for each in (each for each in findings if each["settings"]):
        assert each["alone"]["usd"] == lens.json("whatif", *each["settings"])["saving"]["usd"]
    rows = [line for line in lens("findings").stdout.splitlines() if 'Job "inbox"' in line][:2]
    assert ["or: " in row for row in rows] == [False, True]


@pytest.mark.parametrize(
    "edit", [{"enabled_toolsets": ["file"]}, {"schedule": "every 24h"}, {"enabled": False}]
)
def test_what_a_hand_edit_has_saved_is_not_offered_again(idle, lens, edit):
    ((field, value),) = edit.items()
    before = lens.json("findings")
    change = f"cron.inbox.{field}={json.dumps(value) if field != 'schedule' else value}"
    cheaper = f"cron.inbox.model={MINI}"
    saved, both = (lens.json("whatif", change, *more)["saving"]["usd"] for more in ([], [cheaper]))
    job(idle, **{"enabled_toolsets": None, "schedule": "every 360m"} | edit)
    after = lens.json("findings")
    assert after["avoidable"]["usd"] == pytest.approx(
        max(0, before["avoidable"]["usd"] - saved), abs=0.1 * saved
    )
    assert not any(f".{field}=" in it for each in after["findings"] for it in each["settings"])
    further = lens.json("whatif", cheaper)["saving"]["usd"]
    assert further == pytest.approx(both - saved, abs=0.02 * saved)


def test_a_detached_skill_is_not_saved_twice(home, lens):
    job(home, skills=["big"])
    for chat in runs(home, 8, request=invoking("big", 20_000)):
        chat.answer("[SILENT]")
    before = lens.json("findings", "--detectors", "heartbeat")["findings"][0]
    job(home, skills=[])
    (after,) = lens.json("findings")["findings"]
    assert after["alone"]["usd"] < 0.4 * before["alone"]["usd"]
    assert after["usd"] == pytest.approx(after["alone"]["usd"], rel=0.05)


@pytest.mark.parametrize(
    ("heading", "folder", "is_own"),
    [
        ("# Hermes Agent - Development Guide", "/srv/agent", True),
        ("# Guide", "/root/.hermes/hermes-agent", True),
        ("# Conventions", "/srv/shop", False),
    ],
)
def test_hermes_own_guide_calls_for_another_folder(home, heading, folder, is_own):
    prompt = (
        f"You are Hermes.\nCurrent working directory: {folder}\n\n# Project Context\n\n"
        f"## AGENTS.md\n\n{heading}\n{words(9000)}\n\nConversation started: Monday"
    )
    use(home, source="telegram", system_prompt=prompt, overhead=14_000)
    (finding,) = found(home, "prompt")
    assert ("terminal.cwd" in " ".join(finding.plan)) == is_own
    home.write("config.yaml", "terminal: {cwd: /srv/work}")
    assert bool(found(home, "prompt")) != is_own
