"""What every command has in common."""

import csv
import io
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import click
import pytest

from hermes_lens.app import confirm
from hermes_lens.app.commands import SECTIONS, load
from hermes_lens.data.hermes.home import find_home

from .homes import DAY, NOW, HomeBuilder
from .manual import reference

COMMAND = str(Path(sys.executable).with_name("hermes-lens"))
HOSTILE = "=cmd|[/plan] [bold]x\x1b[2J\x9b <script>alert(1)</script> 修复"
TABLES = ("report", "sessions", "tools", "skills", "cron", "health", "findings", "audit")


@pytest.fixture
def hostile(home):
    home.write("cron/jobs.json", [{"id": "j", "name": HOSTILE}])
    chat = home.session(title=HOSTILE, source=HOSTILE, model=HOSTILE, cwd=HOSTILE)
    chat.user(HOSTILE).tool(HOSTILE, HOSTILE).tool("skill_view", "x", name=HOSTILE).answer()


@pytest.mark.parametrize("name", [name for it in SECTIONS for name, _ in reference.commands(it)])
def test_each_help_has_an_example_that_parses(lens, name):
    example = lens(*name.split(), "--help").stdout.rpartition("hermes-lens ")[2]
    assert example.startswith(name)
    assert lens(*shlex.split(example), "--help").exit_code == 0


def test_options_work_before_and_after_the_command(home, lens):
    home.session().user().answer()
    assert (
        lens("--since", "1h", "--json", "report").stdout
        == lens("report", "--since=1h", "--json").stdout
    )


def test_piped_it_prints_the_report(home, lens):
    home.session().user().answer()
    assert lens().stdout == lens("report").stdout


@pytest.mark.parametrize(
    "words",
    [
        "--since 01/02/2026",
        "--since 3x",
        "--since 1d --until 2d",
        "--json --csv",
        "--since 0001-01-01",
    ],
)
def test_wrong_usage_exits_2(home, lens, words):
    result = lens("report", *words.split())
    assert (result.exit_code, result.stdout) == (2, "")


@pytest.mark.parametrize("command", TABLES)
def test_stored_text_stays_text(hostile, lens, command):
    for form in ((), ("--markdown",), ("--csv",), ("--json",)):
        result = lens(command, *form)
        assert result.exit_code == 0
        assert "\x1b" not in result.output and "\x9b" not in result.output
    assert "<script>" not in lens(command, "--markdown").stdout
    cells = [cell for row in csv.reader(io.StringIO(lens(command, "--csv").stdout)) for cell in row]
    assert not any(cell.startswith("=") for cell in cells)


def test_markup_and_cjk_are_shown_as_they_are(hostile, lens):
    assert "[/plan] [bold]x" in lens("tools").stdout
    assert lens.json("sessions")["sessions"][0]["title"] == HOSTILE


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("stale_hour: 3", "Did you mean stale_hours"),
        ("stale_hours: soon", "stale_hours is ignored"),
        ("prices: {m: {input: 1}}", "output"),
        ("a: [", "not valid YAML"),
        ("- 1", "key: value"),
        ("[" * 100_000, "nested too deeply"),
        ("#" * 1_100_000, "limit of 1 MB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_setting_is_named_and_costs_only_itself(home, lens, tmp_path, content, cause):
    (tmp_path / "lens").mkdir()
    (tmp_path / "lens" / "settings.yaml").write_text(content)
    assert cause in lens.json("report")["warnings"][0]


def test_settings_as_windows_saves_them_and_token_lenss_count(home, lens, tmp_path):
    home.write("config.yaml", "plugins: {entries: {token-lens: {backfill_window_days: 7}}}")
    assert lens.json("report")["window"] == "last 7 days"
    (tmp_path / "lens" / "settings.yaml").write_bytes(
        b"\xef\xbb\xbf\r\nBackfill-Window-Days: '9'\r\nTheme: Light\r\n"
    )
    report = lens.json("report")
    assert (report["window"], report["warnings"]) == ("last 9 days", [])


def test_the_windows_home_and_a_profiles_root_are_found(tmp_path, monkeypatch):
    work = HomeBuilder(tmp_path / "Local" / "hermes").profile("work")
    monkeypatch.setenv("HERMES_HOME", str(work.path))
    assert [profile.name for profile in find_home().profiles] == ["default", "work"]
    monkeypatch.setenv("HERMES_HOME", " ")
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path / "Local"))
    monkeypatch.setattr(sys, "platform", "win32")
    assert find_home().root == tmp_path / "Local" / "hermes"


def test_version_and_completion(lens):
    assert lens("--version").stdout.startswith("hermes-lens 0.")
    asked = {
        "_HERMES_LENS_COMPLETE": "bash_complete",
        "COMP_WORDS": "hermes-lens rep",
        "COMP_CWORD": "1",
    }
    assert (
        subprocess.run([COMMAND], env=os.environ | asked, capture_output=True).stdout
        == b"plain,report\n"
    )


@pytest.mark.parametrize("form", ["--json", "--csv", "--markdown", "--since=7d"])
def test_a_closed_pipe_ends_it_quietly(home, form):
    home.session().user().answer()
    with subprocess.Popen(
        [COMMAND, "report", form], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_it_runs_with_stdin_closed(home):
    done = subprocess.run(["sh", "-c", '"$0" clean <&-', COMMAND], capture_output=True)
    assert (done.returncode, done.stdout) == (0, b"Nothing to change.\n")


def test_ctrl_c_ends_it_quietly(home, lens, monkeypatch):
    monkeypatch.setattr(load("report"), "callback", lambda **_: signal.default_int_handler(2, None))
    result = lens("report")
    assert (result.exit_code, result.output) == (130, "")


def test_ctrl_c_at_a_question_is_a_no(home, lens, monkeypatch):
    home.session(at=NOW - 9 * DAY)
    monkeypatch.setattr(confirm, "has_terminal", lambda: True)
    monkeypatch.setattr(click, "confirm", lambda *_, **__: click.get_current_context().abort())
    assert lens("clean", "sessions").exit_code == 130
    assert lens.json("history")["actions"] == []


@pytest.mark.parametrize(
    ("words", "spared"),
    [
        (["--help"], {"dataclasses", "json", "hermes_lens.app.run"}),
        (["report"], {"rich.console", "hermes_lens.data.actions"}),
        (["report", "--html", "page.html"], {"textual"}),
    ],
)
def test_a_command_loads_only_what_it_needs(home, tmp_path, words, spared):
    home.session().user().answer()
    probe = (
        f"import sys; from hermes_lens.app.cli import cli; cli({words}, standalone_mode=False);"
        f"sys.exit(' '.join({spared} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", probe], cwd=tmp_path, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")


def test_quiet_prints_only_what_needs_attention(home, lens):
    home.session().user().tool("terminal", "ok").answer()
    for command in (*TABLES, "history", "budget", "rules", "lane list", "sessions --stale"):
        assert lens(*command.split(), "--quiet").stdout == "", command
    assert lens("sessions", "--quiet", "--csv").stdout == lens("sessions", "--csv").stdout
    home.session("forgotten", at=NOW - 9 * DAY).user().answer()
    home.write("cron/jobs.json", [{"id": "j", "name": "digest", "last_status": "error"}])
    assert "forgotten" in lens("sessions", "--stale", "--quiet").stdout
    assert (
        lens("cron", "--quiet").stdout
        == "The job digest (j) is failing. `hermes-lens audit` shows its error.\n"
    )


def test_a_failure_does_not_swallow_the_warnings_before_it(home, lens):
    home.write("cron/jobs.json", "{")
    result = lens("run-script", "j")
    assert result.exit_code == 1
    assert result.stderr.index("not valid JSON") < result.stderr.index("No job has the id")


def test_every_module_imports_without_the_unix_only_ones():
    probe = """
import importlib, pkgutil, sys
import filelock, openai, textual.app, textual.widgets, sqlmodel, multiprocessing.connection
sys.modules.update(dict.fromkeys(["fcntl", "termios", "pwd", "grp", "resource", "pty", "tty"]))
for name in ("app", "screens", "widgets", "data"):
    package = importlib.import_module(f"hermes_lens.{name}")
    for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        importlib.import_module(module.name)
"""
    done = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
