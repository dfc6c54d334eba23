import pytest
import yaml

from .plugin import Recorder, rows

CONFIGS = ("model: mine  # kept\n", "# kept\nplugins:\n  enabled:\n    - other\n")


def files(home):
    paths = [path for path in home.path.rglob("*") if not path.name.startswith("state.db")]
    return {str(p.relative_to(home.path)): p.is_file() and p.read_bytes() for p in paths}


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("way_out", [("recorder", "uninstall"), ("undo",)])
def test_nothing_is_left_but_the_database(home, lens, config, way_out):
    home.write("config.yaml", config)
    before = files(home)
    lens.json("recorder", "install", "--yes")
    recorder = Recorder(home.path)
    recorder.call()
    home.write("plugins/hermes-lens/__pycache__/sizes.pyc", b"compiled")

    assert lens.json(*way_out, "--yes")["applied"]

    recorder.call()  # a Hermes that has not been restarted
    assert len(rows(recorder.database)) == 1
    assert files(home) == before | {"hermes_lens.db": recorder.database.read_bytes()}


def test_the_database_goes_on_request_and_comes_back_with_undo(recorder, home, lens):
    recorder.call()
    assert "--remove-data" in lens("recorder", "uninstall").stdout
    lens.json("recorder", "uninstall", "--remove-data", "--yes")
    assert not list(home.path.glob("hermes_lens.db*"))
    lens.json("undo", "--yes")
    assert lens.json("recorder", "status")["profiles"][0]["calls"] == 1


def test_without_a_yes_only_the_plan_is_shown(home, lens):
    result = lens.json("recorder", "install")
    assert not result["applied"] and files(home) == {}
    assert "config.yaml" in [change["target"] for change in result["changes"]]


def test_installing_again_mends_only_what_differs(recorder, home, lens):
    assert lens.json("recorder", "install", "--yes")["changes"] == []
    home.write("plugins/hermes-lens/sizes.py", "# of an earlier release")
    home.write("config.yaml", "plugins: {disabled: [hermes-lens, other]}\n")
    assert lens.json("recorder", "status")["profiles"][0]["state"] == "disabled"
    changes = lens.json("recorder", "install", "--yes")["changes"]
    assert [c["target"] for c in changes] == ["plugins/hermes-lens/sizes.py", "config.yaml"]
    plugins = yaml.safe_load((home.path / "config.yaml").read_text())["plugins"]
    assert plugins == {"enabled": ["hermes-lens"], "disabled": ["other"]}


def test_a_profile_whose_config_cannot_be_edited_is_left_whole(home, lens):
    broken = home.profile("broken")
    broken.write("config.yaml", "plugins: [")
    result = lens.json("recorder", "install", "--yes")
    assert [held["profile"] for held in result["held"]] == ["broken"]
    assert (home.path / "plugins").exists() and not (broken.path / "plugins").exists()
    refused = lens("recorder", "install", "--yes", "--profile", "broken")
    assert refused.exit_code == 1 and "not valid YAML" in refused.stderr
