"""Lists that are stored as text, and `${VAR}`: read as Hermes does, and kept through an edit."""

import os

import pytest
import yaml

from hermes_lens.data.actions.engine import apply
from hermes_lens.data.actions.finding import plan_finding
from hermes_lens.data.actions.settings import plan_settings
from hermes_lens.data.errors import LensError
from hermes_lens.data.hermes.config import Config
from hermes_lens.data.hermes.variables import inherited_values

from ..findings.habits import for_a_week, found, invoking, reveal, runs, shell
from ..homes import OPUS, HomeBuilder, words
from ..whatif.helpers import chat
from .helpers import job, jobs_of, profile, take_back

OFF = "agent.disabled_toolsets"


def config_of(home, text, env="", warnings=None):
    home.write("config.yaml", text)
    home.write(".env", env)
    return Config.read(profile(home), [] if warnings is None else warnings)


def nested(key, value):
    outer, inner = key.split(".")
    return yaml.safe_dump({outer: {inner: value}})


def stored(home, key=OFF):
    return Config.read(profile(home), []).get(key)


def change(home, *settings):
    return apply(home.open(), plan_settings(profile(home), settings, "Set"), [])


@pytest.fixture
def new(tmp_path):
    return HomeBuilder(tmp_path / "home", schema=31)


@pytest.mark.parametrize(
    ("key", "value", "on_0_19", "on_31"),
    [
        (OFF, '["web", "tts"]', [], ["web", "tts"]),
        (OFF, " ['web'] ", [], ["web"]),
        (OFF, "web", [], ["web"]),
        (OFF, "${LIST}", [], ["web"]),
        (OFF, ["${ONE}", "web"], ["tts", "web"], ["tts", "web"]),
        (OFF, '["web"', [], []),
        ("platform_toolsets.cli", '["web"]', [], ["web"]),
        ("platform_toolsets.cli", "web", [], []),
        ("skills.disabled", "pdf", ["pdf"], ["pdf"]),
        ("skills.disabled", '["pdf"]', [], ["pdf"]),
        ("skills.disabled", ["${ONE}"], ["${ONE}"], ["${ONE}"]),
        ("plugins.enabled", '["a"]', [], []),
        ("plugins.enabled", ["${ONE}"], ["tts"], ["tts"]),
    ],
)
def test_a_list_is_read_as_that_hermes_reads_it(tmp_path, key, value, on_0_19, on_31):
    for schema, names in ((22, on_0_19), (31, on_31)):
        home = HomeBuilder(tmp_path / str(schema), schema)
        assert config_of(home, nested(key, value), "ONE=tts\nLIST='[\"web\"]'").names(key) == names


@pytest.mark.parametrize(
    "env",
    [
        "N=7",
        "\ufeffN=7\r\nM=1\r\n",
        "export N = '7'  # mine",
        "N=1\nN=7",
        "M=7\nN=${M}",
        "N=${UNSET_HERE:-7}",
        b"# caf\xe9\nnot a line at all '\n\nN=7",
    ],
)
def test_the_env_file_wins_over_the_environment(home, monkeypatch, env, capsys):
    monkeypatch.setenv("N", "3")
    config = config_of(home, "a: ${N}\nb: '1${env:N}'", env)
    assert (config.number("a", 0), config.number("b", 0)) == (7, 17)
    assert capsys.readouterr().err == ""


def test_each_profile_has_its_own_variables(home, monkeypatch):
    monkeypatch.setenv("M", "from-shell")
    assert config_of(home, "model: ${M}", "M=mine").model == "mine"
    home.profile("other").write("config.yaml", "model: ${M}")
    assert Config.read(home.open().profile("other"), []).model == "from-shell"


def test_text_from_a_variable_means_what_it_means_to_hermes(home):
    text = "sessions: {auto_prune: '${NO}'}\nmcp_servers: {a.b: {enabled: '${NO}'}}\n"
    config = config_of(home, text + "file_read_max_chars: ${N}", "NO=false\nN=5")
    assert config.mcp_servers == {"a.b": False}
    assert config.flag("sessions.auto_prune", False)
    assert config.number("file_read_max_chars", 100) == 100


def test_only_a_variable_that_is_asked_for_is_warned_of(home):
    warnings = []
    config = config_of(home, "key: ${NO_KEY}\nn: ${NO_N:-hunter22}", warnings=warnings)
    assert config.number("n", 4) == config.number("n", 4) == 4
    assert len(warnings) == 1 and "${NO_N:…}" in warnings[0]


def test_a_cache_can_tell_when_the_environment_has_moved(home, monkeypatch):
    config_of(home, "a: ${A}", "A=${B:-1}")
    before = inherited_values(home.path)
    monkeypatch.setenv("UNRELATED", "1")
    assert inherited_values(home.path) == before
    monkeypatch.setenv("B", "2")
    assert inherited_values(home.path) != before


def unused_browser(home, value):
    config_of(home, nested(OFF, value), "ONE=terminal\nLIST='[\"terminal\"]'\nODD=hunter22")
    reveal(home, read_file=2_000, browser_click=1_500, browser_type=1_500)
    (first, *_) = for_a_week(home)
    for _ in range(30):
        first.user().answer(words(100))
    (finding,) = found(home, "toolset")
    return finding


@pytest.mark.parametrize("schema", [22, 31])
@pytest.mark.parametrize(
    ("value", "kept"),
    [
        ('["terminal"]', ["terminal"]),
        ("terminal", ["terminal"]),
        ('["${ONE}"]', ["${ONE}"]),
        (
            ["${ONE}", "${ODD}", "${UNSET_HERE}", "a,b"],
            ["${ONE}", "${ODD}", "${UNSET_HERE}", "a,b"],
        ),
    ],
)
def test_apply_keeps_every_entry_and_undo_its_spelling(tmp_path, lens, schema, value, kept):
    home = HomeBuilder(tmp_path / "home", schema)
    result = lens.json("apply", unused_browser(home, value).id, "--yes")
    assert stored(home) == [*kept, "browser"] and "hunter22" not in str(result)
    assert ("take effect too" in str(result["notes"])) == (schema == 22 and isinstance(value, str))
    path = home.path / "config.yaml"
    path.write_text(path.read_text() + "later: 1\n")
    lens.json("undo", "--yes")
    assert stored(home) == value


@pytest.mark.parametrize(
    ("value", "cause"),
    [("${LIST}", "${LIST}"), ("${UNSET_HERE}", "${UNSET_HERE}"), ('["terminal"', "not a list")],
)
def test_a_list_that_cannot_be_kept_is_refused(new, lens, value, cause):
    result = lens("apply", unused_browser(new, value).id, "--yes")
    assert result.exit_code == 1 and cause in result.stderr and stored(new) == value


def test_a_list_that_moved_after_the_finding_keeps_the_move(new):
    finding = unused_browser(new, ["tts"])
    new.write("config.yaml", nested(OFF, ["terminal"]))
    apply(new.open(), plan_finding(new.open(), finding), [])
    assert stored(new) == ["terminal", "browser"]


def test_a_list_that_moved_after_the_preview_is_left(new):
    plan = plan_finding(new.open(), unused_browser(new, '["tts"]'))
    new.write("config.yaml", nested(OFF, '["tts", "terminal"]'))
    with pytest.raises(LensError, match="changed since the preview"):
        apply(new.open(), plan, [])
    assert stored(new) == '["tts", "terminal"]'


def test_a_skill_attached_after_the_finding_stays(home):
    home.write("cron/jobs.json", {"jobs": [job("job1", skills=["style"])]})
    for number, run in enumerate(runs(home, 4, request=invoking("style", 4000))):
        shell(run, f"orders --day {number}", words(400) + str(number)).answer(words(60 + number))
    (finding,) = [f for f in found(home, "cron") if "attaches" in f.title]
    home.write("cron/jobs.json", {"jobs": [job("job1", skills=["style", "later"])]})
    apply(home.open(), plan_finding(home.open(), finding), [])
    assert jobs_of(home)["job1"]["skills"] == ["later"]


def test_a_jobs_list_as_text_loses_only_what_was_named(home):
    home.write("cron/jobs.json", {"jobs": [job("a", skills='["x", "y", "${Z}"]')]})
    outcome = change(home, "cron.a.skills=y")
    assert jobs_of(home)["a"]["skills"] == ["y", "${Z}"]
    take_back(home, outcome)
    assert jobs_of(home)["a"]["skills"] == '["x", "y", "${Z}"]'


@pytest.mark.parametrize(
    ("text", "setting"),
    [
        ("model: ${V}", "model.default=mini"),
        ("model: {default: 'a/${V}'}", "model.default=mini"),
        ("mcp_servers: {a.b: {enabled: '${V}'}}", "mcp_servers.a.b.enabled=false"),
        ("agent: {disabled_toolsets: ['${V}', web]}", f"{OFF}=web"),
    ],
)
def test_no_edit_drops_a_variable(home, text, setting):
    config_of(home, text, "V=tts")
    with pytest.raises(LensError, match=r"\$\{V\}"):
        change(home, setting)


def test_a_model_that_becomes_a_block_keeps_its_variable(home):
    config_of(home, "model: ${V}", "V=opus")
    change(home, "model.context_length=100000")
    assert stored(home, "model") == {"default": "${V}", "context_length": 100000}


def test_whatif_sees_through_a_variable_and_lists_it_as_written(home, lens):
    chat(home, 8)
    asked = "whatif", "model.default=openai/gpt-5.4-mini"
    config_of(home, f"model: {OPUS}")
    saving = lens.json(*asked)["saving"]
    config_of(home, "model: ${MAIN}", f"MAIN={OPUS}")
    assert lens.json(*asked)["saving"] == saving and saving["usd"] > 0
    assert "${MAIN}" in lens("whatif").stdout and OPUS not in lens("whatif").stdout
    home.write(".env", "")
    answer = lens.json(*asked)
    assert "${MAIN}" in answer["ignored"][0] and "${MAIN}" in answer["warnings"][0]
    assert lens.json("whatif", "tool_output.max_bytes=9000")["warnings"] == []


def test_the_recorder_keeps_the_other_plugins(home, lens):
    config_of(home, "plugins: {enabled: ['${P}'], disabled: '[\"x\"]'}", "P=other")
    lens.json("recorder", "install", "--yes")
    assert stored(home, "plugins.enabled") == ["${P}", "hermes-lens"]
    lens.json("recorder", "uninstall", "--yes")
    assert stored(home, "plugins") == {"enabled": ["${P}"], "disabled": '["x"]'}


@pytest.mark.parametrize(
    ("plugins", "cause"),
    [
        ("enabled: '[\"a\"]'", "not a list"),
        ("enabled: '${P}'", "${P}"),
        ("disabled: ['${P}']", "${P}"),
    ],
)
def test_the_recorder_names_a_list_that_it_cannot_edit(home, lens, plugins, cause):
    config_of(home, f"plugins: {{{plugins}}}", "P=hermes-lens")
    result = lens("recorder", "install", "--yes")
    assert cause in result.output and not (home.path / "plugins").exists()


def test_a_changed_env_file_is_noticed_by_a_warm_ledger(home, lens):
    chat(home, 3)
    config_of(home, "memory: {nudge_interval: '${EVERY}'}")
    for moment, env, warned in ((1, "", True), (2, "EVERY=5", False)):
        home.write(".env", env)
        for path in home.path.iterdir():
            os.utime(path, (1, moment if path.name == ".env" else 1))
        assert ("${EVERY}" in str(lens.json("report")["warnings"])) == warned
