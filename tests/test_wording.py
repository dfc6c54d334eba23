"""What the commands say where a user could be left guessing."""

import re
import shlex

import pytest

from hermes_lens.app.commands import SECTIONS

from .homes import DAY, NOW, HomeBuilder
from .manual import reference

RETIRED = re.compile(
    r"\b(dear(er|est)?|own tokens|carr(y|ying|ied|ies)|held|absurd|usual then|cures?|cruft|fresh"
    r"|ledger|(the|a|poor) split)\b",
    re.I,
)
# The demo's user works on a ledger, and the skill names the JSON key `held`.
THE_DEMOS_OWN = re.compile(r"Index the ledger|\S*[/_]ledger\S*|`held`")
ON_THE_DEMO = """\
report; compare; reconcile; findings --all; findings dup; findings cache; findings bloat-d;
findings skill; plan; guard try; guard set daily_usd=5; guard status; digest; digest install;
sessions; sessions --stale; analyze; tools; tools terminal; skills; cron; search refused;
quota; health; whatif; whatif compression.threshold=0.3 model.default=openai/gpt-5.4-mini;
apply mcp; done dup; dismiss cache; findings; audit; clean; clean --yes; history; history 1;
purge; undo --yes; run-script; forget --before 50d; price; recorder status; recorder install;
skill install; suggest; rules; lane list"""
EVERY_COMMAND = dict(each for it in SECTIONS for each in reference.commands(it))


def test_help_cuts_no_summary(lens):
    assert not re.search(r"\w\.\.\.$", lens("--help").stdout, re.M)


def test_a_home_without_a_store_mentions_the_demo(home, lens):
    home.write("config.yaml", "model: x\n")
    home.store.unlink()
    assert "--demo" in lens("report").output


def test_stale_sessions_say_which_are_held_and_why(home, lens):
    for id in ("left", "locked"):
        home.session(id, at=NOW - 60 * DAY).user().answer()
    home.insert("compression_locks", session_id="locked", expires_at=NOW + DAY)
    listed = {row["id"]: row for row in lens.json("sessions", "--stale")["sessions"]}
    assert {id: row["state"] for id, row in listed.items()} == {"left": "stale", "locked": "held"}
    assert listed["locked"]["why"] == "it is being compressed"
    assert "kept open" in lens("sessions", "--stale").stdout
    assert ",held," in lens("sessions", "--stale", "--csv").stdout


def test_the_way_back_names_the_home_that_was_changed(home, lens, tmp_path):
    other = HomeBuilder(tmp_path / "the other")
    other.session(at=NOW - 9 * DAY)
    said = lens("clean", "sessions", "--yes", "--home", other.path).stdout
    assert lens.json(*shlex.split(said.split("`")[-2])[1:], "--yes")["applied"]
    assert "undo" not in lens("skill", "install", "--yes", "--demo").stdout.splitlines()[-1]


def test_help_leads_with_the_loop(lens):
    headings = re.findall(r"^(\w+).*:$", lens("--help").stdout, re.M)
    assert headings[:5] == ["See", "Explain", "Cut", "Check", "Prevent"]


def test_no_help_has_a_retired_word_or_an_unexplained_option(lens):
    for name in ("", *EVERY_COMMAND):
        assert not RETIRED.findall(lens(*name.split(), "--help").stdout), name
    for name, command in EVERY_COMMAND.items():
        for option in (it for it in command.params if it.param_type_name == "option"):
            assert re.match(r"\w.*\.", option.help or ""), (name, option.name)


def test_no_output_on_the_demo_has_a_retired_word(lens, tmp_path):
    lens("demo", tmp_path / "demo")
    found = {}
    for line in ON_THE_DEMO.split(";"):
        result = lens(*line.split(), "--home", tmp_path / "demo")
        assert result.exit_code == 0 and result.stdout.strip(), (line, result.output)
        if words := RETIRED.search(THE_DEMOS_OWN.sub("", result.output)):
            found[line] = words[0]
    assert found == {}


def test_csv_keeps_the_names_that_scripts_know(home, lens):
    home.session(at=NOW - 9 * DAY).user().tool("terminal", "x").answer()
    home.session("locked", at=NOW - 9 * DAY).user().answer()
    home.insert("compression_locks", session_id="locked", expires_at=NOW + DAY)
    assert "own tokens,carried" in lens("tools", "--csv").stdout
    assert re.search("size +re-sent", lens("tools").stdout)
    assert "\nHeld back,default,locked" in lens("clean", "sessions", "--csv").stdout
    assert "\nSkipped\n" in lens("clean", "sessions").stdout


def test_undo_names_the_scheduled_action_that_it_passes_over(home, lens):
    home.session(at=NOW - 9 * DAY)
    assert lens("undo").stdout == "Nothing to undo.\n"
    lens("clean", "sessions", "--yes", "--quiet")
    said = lens("undo", "--yes").stdout
    assert "Action 1 (Close 1 stale session" in said and "Nothing to undo" not in said
    assert lens.json(*said.split("`")[-2].split()[1:], "--yes")["action"] == 1


def test_undo_says_so_when_a_scheduled_action_is_newer(home, lens):
    lens("skill", "install", "--yes")
    home.session(at=NOW - 9 * DAY)
    lens("clean", "sessions", "--yes", "--quiet")
    said = lens("undo").stdout
    assert "Undo action 1" in said and "`hermes-lens undo 2`" in said


@pytest.mark.parametrize(
    ("option", "way"),
    [("--dry-run", "Use --yes in place of --dry-run"), ("--read-only", "Leave out --read-only")],
)
def test_a_change_that_was_not_made_says_how_to_make_it(home, lens, option, way):
    assert way in lens("skill", "install", option).stdout


def test_only_a_window_with_a_start_is_said_to_widen(home, lens):
    home.session().user().answer()
    assert "--since all" in lens("skills").stdout
    assert "--since all" not in lens("skills", "--since", "all").stdout


def test_wrong_usage_prints_no_escape_code_of_a_stored_name(home, lens):
    home.write("config.yaml", {"mcp_servers": {"crm\x9b2J": {"url": "x"}}})
    home.session().user().answer()
    result = lens("whatif", "mcp_servers.other.enabled=false")
    assert result.exit_code == 2 and "crm" in result.stderr and "\x9b" not in result.stderr
