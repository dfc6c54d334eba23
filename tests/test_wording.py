"""What the commands say where a user could be left guessing."""

import re
import shlex

from .homes import DAY, NOW, HomeBuilder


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
    assert "held" in lens("sessions", "--stale").stdout


def test_the_way_back_names_the_home_that_was_changed(home, lens, tmp_path):
    other = HomeBuilder(tmp_path / "the other")
    other.session(at=NOW - 9 * DAY)
    said = lens("clean", "sessions", "--yes", "--home", other.path).stdout
    assert lens.json(*shlex.split(said.split("`")[-2])[1:], "--yes")["applied"]
    assert "undo" not in lens("skill", "install", "--yes", "--demo").stdout.splitlines()[-1]
