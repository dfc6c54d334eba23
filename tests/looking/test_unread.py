"""What cannot be read costs only itself, and nothing is called sound on the strength of it."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from hermes_lens.data import paths
from hermes_lens.data.findings.sheets import summarize
from hermes_lens.data.hermes import connection
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger.ledger import Ledger
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.settings import Settings, load_settings
from tests.explorer.driver import explore
from tests.homes import HOUR, NOW, HomeBuilder, words
from tests.ledger.helpers import by_name, call_line, ledger_of


def write_settings(text):
    paths.settings_file().parent.mkdir(exist_ok=True)
    paths.settings_file().write_text(text)


@pytest.fixture
def work(home):
    """A second profile, which holds nearly all of the spend."""
    home.session(at=NOW - HOUR).user().answer().end()
    work = HomeBuilder(home.path / "profiles" / "work", journal="delete")
    for number in range(12):
        chat = work.session(at=NOW - HOUR, title=f"MARK{number}.", system_prompt=words(700))
        chat.user().answer().bill(200_000, 0, 0, 0).end()
    return work


@contextmanager
def spoiled(store, how):
    data = bytearray(store.read_bytes())
    if how == "ruined":
        store.write_bytes(b"ruined " * 1000)
    elif how == "damaged":
        page = data.index(b"MARK6.") // 4096 * 4096
        data[page : page + 4096] = b"\xff" * 4096
        store.write_bytes(data)
    elif how == "a link to nowhere":
        store.unlink()
        store.symlink_to("unmounted/state.db")
    if how != "locked":
        yield
        return
    with closing(sqlite3.connect(store, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        yield


@pytest.mark.parametrize("how", ["ruined", "damaged", "locked", "a link to nowhere"])
def test_no_all_clear_is_given_on_a_store_that_was_not_read(work, lens, monkeypatch, how):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.01)
    write_settings("daily_usd: 11.9")
    with spoiled(work.store, how):
        for form in ([], ["--quiet"], ["--json"]):
            for command in (["budget"], ["findings", "--fail-on", "99"]):
                result = lens(*command, *form)
                assert (result.exit_code, "on pace" in result.stdout) == (1, False)
                assert "cannot be checked" in result.stderr and "work" in result.stderr
        answer = json.loads(lens("budget", "--json").stdout)
        assert (answer["over"], answer["limits"][0]["over"]) == (None, None)
        for command in (["health"], ["audit"], ["sessions", "--stale"]):
            assert "work" in "".join(lens(*command, "--quiet").stdout.split()), command
            assert lens.json(*command)["unread"]
        assert "Nothing is stale" not in lens("audit").stdout
        assert "No stale" not in lens("sessions", "--stale").stdout
        assert lens("budget", "--profile", "default").exit_code == 0
        write_settings("daily_tokens: 1")
        assert lens("budget").exit_code == 3


def test_a_profile_with_no_store_yet_is_no_reason_for_doubt(work, lens):
    work.store.unlink()
    write_settings("daily_usd: 5")
    assert lens.json("budget")["over"] is False
    assert lens("health", "--quiet").output == lens("audit", "--quiet").output == ""


async def test_the_explorer_does_not_say_on_pace_either(home, work):
    write_settings("daily_usd: 5")
    with spoiled(work.store, "ruined"):
        async with explore(home.open(), size=(120, 36)) as ui:
            assert "a day, unknown" in ui.text
            await ui.press("B")
            assert "could not be read" in ui.text and "on pace" not in ui.text


@pytest.mark.parametrize(
    "text",
    [
        *("daily_usd: five", "daily_usd: 0", "daily_usd: .nan", "monthly_tokens: 20M"),
        *("montly_usd: 5", "budget: {daily: 5}", "daily_usd: [5", "- daily_usd: 5"),
    ],
)
def test_a_limit_that_cannot_be_read_fails_the_budget(work, lens, text):
    write_settings(text)
    result = lens("budget", "--quiet")
    assert (result.exit_code, "settings.yaml" in result.stderr) == (1, True)
    assert lens("report").exit_code == 0


def test_another_bad_setting_does_not(work, lens):
    write_settings("theme: pink\nmeta_budget_token: 5\ndaily_usd: 500")
    assert lens.json("budget")["over"] is False


def test_a_bad_price_or_project_costs_only_itself():
    write_settings(
        "prices: {a: {input: 1, output: 2}, b: {input: lots}, c: 7, 4.1: {input: 3, output: 4}}\n"
        "projects: [{name: x}, {name: travel, match: lisbon}, nonsense]"
    )
    warnings = []
    settings = load_settings(None, warnings)
    assert {model: price.input for model, price in settings.prices.items()} == {"a": 1, "4.1": 3}
    assert [rule.name for rule in settings.projects] == ["travel"]
    named = ("b in prices", "c in prices", "rule 1 in projects", "rule 3 in projects")
    assert all(name in warning for name, warning in zip(named, warnings, strict=True))


def test_names_that_are_not_utf8_are_counted(home, work, lens, tmp_path):
    expected = lens.json("report")["totals"]["tokens"]
    work.write("config.yaml", "not: [yaml")
    work.write("sessions/request_dump_a_20261201_000000_000000.json", "{")
    home.profile("ruined").store.write_bytes(b"ruined " * 1000)
    name = os.fsdecode(b"r\xe9vision")
    try:
        work.path.rename(work.path.with_name(name))
    except OSError:
        pytest.skip("the file system takes no such name")
    place = ["--home", home.path.rename(tmp_path / os.fsdecode(b"caf\xe9"))]
    report = lens.json("report", *place)
    assert report["totals"]["tokens"] == expected
    for cause in ("config.yaml", "request_dump_a", "ruined"):
        assert sum(cause in warning for warning in report["warnings"]) == 1
    assert r"r\xe9vision" in by_name(report["by_profile"])
    for spelling in (name, r"r\xe9vision"):
        assert lens.json("report", "--profile", spelling, *place)["totals"]["sessions"] == 12
    for command in ("findings", "audit", "health", "cron", "analyze"):
        assert lens.json(command, *place)["warnings"]


@pytest.mark.parametrize("part", ["folder", "*.db", "*.db*"])
@pytest.mark.parametrize("step", ["Reading sessions", "Replaying calls"])
def test_a_cache_deleted_while_indexing_is_built_again(home, work, step, part):
    ledger, steps = Ledger(home.open(), Settings()), [step]

    def delete(progress):
        if progress.step in steps:
            steps.clear()
            for path in ledger.path.parent.glob(part):
                path.unlink()
            if part == "folder":
                shutil.rmtree(paths.cache_dir())

    ledger.refresh(delete, summarize=summarize)
    assert not steps and not ledger.is_empty()
    assert ledger.totals(Scope()).sessions == 13
    generation = ledger.generation()
    shutil.rmtree(paths.cache_dir())
    assert ledger.totals(Scope()).sessions == 13
    assert generation != ledger.generation() == ledger.summarized()


def test_others_who_share_the_cache_take_no_profile_out_of_it(home):
    chat = home.session().user().answer()
    log = home.write("logs/agent.log", call_line(chat.at, chat.id, 1, 5000))
    early = ledger_of(home)
    log.unlink()
    home.profile("work").session().user().answer()
    late, alone = ledger_of(home), Ledger(find_home(home.store), Settings())
    early.refresh()
    assert [ledger.totals(Scope()).sessions for ledger in (alone, early, late)] == [1, 2, 2]
    assert alone.ask(lambda db: db.execute("SELECT count(*) FROM logged").fetchone()) == (1,)


CLOSING = """
import json, sys
from pathlib import Path
from click.testing import CliRunner
from hermes_lens.app.cli import cli

def ask(*words):
    result = CliRunner().invoke(cli, [*words, "--json"], catch_exceptions=False)
    assert result.exit_code == 0, (path, words, result.stderr)
    return json.loads(result.stdout)

expected = ask("report", "--profile", "default")["totals"]["tokens"]
for path in map(Path, sys.argv[1:]):
    for mode in (0, 0o444) if path.is_dir() else (0,):
        path.chmod(mode)
        for command in COMMANDS:
            assert str(path) in " ".join(ask(command)["warnings"]), (path, command)
        rows = {row["name"]: row["tokens"] for row in ask("report")["by_profile"]}
        assert rows["default"] == expected, path
        path.chmod(0o755)
""".replace("COMMANDS", "'sessions tools cron budget health findings analyze audit'.split()")


@pytest.mark.skipif(sys.platform != "linux", reason="needs setpriv to hold root to file modes")
def test_a_closed_folder_or_file_costs_only_itself(home, work):
    names = ["logs/agent.log", "sessions/a", "memories/USER.md", "skills/a", "plugins/a"]
    names += ["scripts/a", "cron/executions.db", "cron/output/0123456789ab/2026-06-01_00-00-00.md"]
    written = [home.write(name, "") for name in names]
    home.write("cron/jobs.json", {"jobs": []})
    closed = [path.parent for path in written] + [written[0], written[2], written[6]]
    closed += [home.path / "cron/output", work.path.parent, work.path, work.store]
    mortal = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
    command = [*(mortal if os.geteuid() == 0 else ()), sys.executable, "-c", CLOSING, *closed]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr


def test_findings_need_no_cron_folder(home, lens):
    """A name too long to look up fails as a closed folder does, and for root too."""
    for day in range(10, 16):
        home.session(f"cron_0123456789ab_202612{day}_060000", source="cron").user().answer().end()
    (home.path / "cron").symlink_to("x" * 300)
    assert "jobs.json" in " ".join(lens.json("findings")["warnings"])
