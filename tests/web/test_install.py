"""Putting the dashboard's tab into a home, and taking it out."""

import json

import pytest

FOLDER = "plugins/hermes-lens"


def files(home):
    return {
        path.relative_to(home.path).as_posix(): path.read_bytes() if path.is_file() else None
        for path in home.path.rglob("*")
        if not path.name.startswith("state.db") and not path.name.endswith(".lock")
    }


def state(lens):
    return lens.json("dashboard", "status")["profiles"][0]["state"]


@pytest.fixture
def before(home):
    home.write("config.yaml", "# mine\nmodel: x\n")
    return files(home)


@pytest.mark.parametrize("way_back", [["undo"], ["dashboard", "uninstall"]])
def test_it_says_what_to_restart_and_leaves_nothing_behind(home, lens, before, way_back):
    assert not lens.json("dashboard", "install")["applied"] and files(home) == before
    assert "restart `hermes dashboard`" in lens("dashboard", "install", "--yes").stdout
    assert state(lens) == "installed"
    assert lens.json("recorder", "status")["profiles"][0]["state"] == "not installed"
    assert not lens.json("dashboard", "install", "--yes")["applied"]
    home.write(f"{FOLDER}/dashboard/__pycache__/api.cpython-311.pyc", b"")
    assert lens.json(*way_back, "--yes")["applied"]
    assert files(home) == before and state(lens) == "not installed"


def test_the_parts_come_and_go_one_by_one(home, lens, before):
    lens("recorder", "install", "--yes")
    with_recorder = files(home)
    lens("dashboard", "install", "--yes")
    lens("dashboard", "uninstall", "--yes")
    assert files(home) == with_recorder
    lens("undo", "--yes")
    lens("recorder", "uninstall", "--yes")
    assert state(lens) == "installed"
    assert lens.json("recorder", "status")["profiles"][0]["state"] == "not installed"


@pytest.mark.parametrize(
    ("first", "second"), [("dashboard", "recorder"), ("recorder", "dashboard")]
)
def test_undoing_the_first_part_does_not_break_the_second(home, lens, before, first, second):
    lens(first, "install", "--yes")
    lens(second, "install", "--yes")
    with_both = files(home)
    refused = lens("undo", "1", "--yes")
    assert refused.exit_code == 1 and f"{first} uninstall" in " ".join(refused.output.split())
    assert files(home) == with_both
    assert lens.json("undo", "2", "--yes")["applied"] and lens.json("undo", "1", "--yes")["applied"]
    assert files(home) == before


def test_a_named_profile_alone_is_told_which_dashboard_shows_the_tab(home, lens, before):
    home.profile("work")
    assert "-p work dashboard" in lens.json("dashboard", "install", "--profile=work")["notes"][-1]
    assert len(lens.json("dashboard", "install")["notes"]) == 1


def test_uninstalling_what_is_not_there_leaves_the_recorder(home, lens, before):
    lens("recorder", "install", "--yes")
    assert not lens.json("dashboard", "uninstall", "--yes")["changes"]


def test_the_static_files_hold_nothing_of_the_home(home, lens, before):
    other = home.profile("work")
    other.session(title="A private title").user().answer()
    lens("dashboard", "install", "--yes")
    served = [
        {
            name: data
            for name, data in files(each).items()
            if name.startswith(f"{FOLDER}/dashboard/")
        }
        for each in (home, other)
    ]
    assert served[0] == served[1] and len(served[0]) == 4
    assert not any(str(home.path.parent).encode() in data for data in served[0].values())


def test_status_names_what_keeps_the_tab_away(home, lens, before):
    lens("dashboard", "install", "--yes")
    home.write(f"{FOLDER}/dashboard/lens.js", "// an older one")
    assert state(lens) == "out of date"
    link = json.loads((home.path / FOLDER / "lens.json").read_bytes())
    home.write(f"{FOLDER}/lens.json", link | {"command": [str(home.path / "gone")]})
    assert state(lens) == "broken"
    home.write("config.yaml", "model: x\n")
    assert state(lens) == "disabled"
    assert "dashboard install" in lens("dashboard", "status", "--quiet").stdout
    lens("dashboard", "install", "--yes")
    assert state(lens) == "installed" and not lens("dashboard", "status", "--quiet").stdout
