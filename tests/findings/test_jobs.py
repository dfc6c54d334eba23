"""`heartbeat` and `cron`."""

import pytest

from hermes_lens.data.findings.find import with_alone
from hermes_lens.data.ledger.views import Scope

from ..homes import DAY, HOUR, NOW, HomeBuilder, words
from .habits import found, invoking, job, ledger_of, patch, runs, shell, titles, use


def report(chat, number):
    """A run with news."""
    shell(chat, f"orders --day {number}", words(400) + str(number)).answer(f"{number}{words(60)}")


@pytest.mark.parametrize(
    "answers",
    [
        ["[SILENT]"] * 6,
        ["Keine Neuigkeiten."] * 5 + [words(90)],
        ["新しい情報はありません。"] * 6,
        ["[SILENT]", "All quiet.", "[SILENT]", "Nothing new.", "No news.", "Rien à signaler."],
    ],
)
def test_heartbeat_finds_a_job_with_nothing_to_say(home, answers):
    job(home)
    for chat, answer in zip(runs(home, 6), answers, strict=True):
        chat.answer(answer)
    (finding,) = found(home, "heartbeat")
    assert finding.settings == ("cron.job1.schedule=every 4h",)
    assert len(finding.sessions) == sum(len(answer) < 50 for answer in answers)


def test_heartbeat_alone_is_the_what_if(home, lens):
    job(home)
    for chat in runs(home, 8):
        chat.answer("[SILENT]")
    (finding,) = with_alone(ledger_of(home), Scope(), found(home, "heartbeat"))
    answer = lens.json("whatif", *finding.settings)
    assert finding.alone.tokens == answer["before"]["tokens"] - answer["after"]["tokens"]
    assert finding.tokens == pytest.approx(finding.alone.tokens, rel=0.01)


def test_heartbeat_spares_short_news_and_silent_work(home):
    job(home)
    for number, chat in enumerate(runs(home, 6)):
        shell(chat, "df -h", f"{number} GB").answer(f"{number} GB free.")
    for chat in runs(home, 6, id="job2"):
        patch(chat, "/notes.md").answer("[SILENT]")
    home.write("cron/jobs.json", [{"id": id, "prompt": "Look."} for id in ("job1", "job2")])
    assert not found(home, "heartbeat")


@pytest.mark.parametrize(
    ("fields", "settings"),
    [
        ({"enabled": False}, []),
        ({"schedule": "every 240m"}, [()]),
        ({"schedule": "0 9-17 * * 1-5"}, [()]),
    ],
)
def test_heartbeat_keeps_a_schedule_that_was_chosen(home, fields, settings):
    job(home, **fields)
    for chat in runs(home, 6):
        chat.answer("[SILENT]")
    assert [finding.settings for finding in found(home, "heartbeat")] == settings


@pytest.mark.parametrize("moves", [False, True])
def test_heartbeat_finds_idle_checks_in_a_chat(home, moves):
    use(home)
    chat = home.session(at=NOW - 2 * DAY)
    for number in range(5):
        shell(chat.wait(1800).user("Alguma novidade?"), "inbox", f"{number * moves} new").answer(
            "Não."
        )
    assert titles(home, "heartbeat") == ["4 idle checks had nothing to say"] * (not moves)


@pytest.mark.parametrize(("failures", "fires"), [(3, True), (1, False)])
def test_cron_finds_a_job_that_pays_to_fail(home, failures, fires):
    job(home, last_status="error", last_error="refused")
    for number, chat in enumerate(runs(home, 5)):
        report(chat, number) if number < 5 - failures else shell(chat, "orders", "refused", 1)
    wanted = ('Job "inbox" keeps failing, and still costs tokens', ("cron.job1.enabled=false",), 3)
    assert [(f.title, f.settings, len(f.sessions)) for f in found(home, "cron")] == [wanted] * fires


@pytest.mark.parametrize(("printed", "fires"), [(5, True), (400, False)])
def test_cron_finds_a_job_that_only_relays_a_command(home, printed, fires):
    job(home)
    for number, chat in enumerate(runs(home, 7, every=DAY)):
        shell(chat, "df -h", f"{number}{words(printed)}").answer(f"{number} GB are free.")
    assert titles(home, "cron") == ['Job "inbox" could be a script'] * fires


@pytest.mark.parametrize(
    ("tokens", "skills", "settings"),
    [(4_000, ["big", "small"], ["cron.job1.skills=[small]"]), (500, ["big"], []), (4_000, [], [])],
)
def test_cron_finds_a_large_attached_skill(home, tokens, skills, settings):
    job(home, skills=skills)
    for number, chat in enumerate(runs(home, 4, request=invoking("big", tokens))):
        report(chat, number)
    assert [setting for f in found(home, "cron") for setting in f.settings] == settings


@pytest.mark.parametrize(
    ("schema", "toolsets", "advised"),
    [(22, None, "[terminal, no_mcp]"), (14, None, "[terminal]"), (22, ["terminal"], None)],
)
def test_cron_finds_a_job_that_is_sent_every_tool(tmp_path, schema, toolsets, advised):
    home = HomeBuilder(tmp_path / "home", schema)
    home.write("config.yaml", "mcp_servers: {crm: {command: a}}")
    job(home, enabled_toolsets=toolsets)
    for number, chat in enumerate(runs(home, 7, every=DAY)):
        report(chat, number)
    wanted = [(f"cron.job1.enabled_toolsets={advised}",)] * bool(advised)
    assert [finding.settings for finding in found(home, "cron")] == wanted


@pytest.mark.parametrize(("hours", "fires"), [([1, 2, 3, 4, 5], True), ([1, 2, 9, 30, 34], False)])
def test_heartbeat_tells_a_check_by_the_clock_from_a_command_that_is_work(home, hours, fires):
    for hour in hours:
        shell(home.session(at=NOW - hour * HOUR).user(), "./sync", "ok").answer("Done.")
    assert titles(home, "heartbeat") == ["5 idle checks had nothing to say"] * fires


def test_heartbeat_spares_a_question_that_people_ask_again(home):
    for hour in (1, 2, 9, 30, 34, 50, 77, 80, 120, 170):
        chat = home.session(at=NOW - hour * HOUR).user("Which port is it on?")
        chat.tool("read_file", "port: 80", path="app.yaml").answer("On port 80.")
    assert titles(home, "heartbeat") == []
