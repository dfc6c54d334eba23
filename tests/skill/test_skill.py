import re

from hermes_lens.data.skill import FILE, install_plan


def test_it_is_installed_only_on_request_and_can_be_removed(home, lens):
    other = home.profile("work")
    assert not lens.json("skill", "install")["applied"] and not (home.path / "skills").exists()
    assert lens.json("skill", "install", "--yes")["applied"]
    assert (home.path / FILE).exists() and not (other.path / FILE).exists()
    assert not lens.json("skill", "install", "--yes")["applied"]
    assert lens.json("skill", "uninstall", "--yes")["applied"] and not (home.path / FILE).exists()
    assert lens.json("skill", "uninstall", "--yes")["held"][0]["why"] == "It is not installed."
    assert lens.json("undo", "--yes")["applied"] and (home.path / FILE).exists()


def test_every_command_in_its_table_gives_the_keys_that_it_names(home, lens):
    home.session().user().answer().end()
    text = install_plan(home.open().profiles[0]).changes[0].after.decode()
    rows = re.findall(r"\| `hermes-lens (.+) --json` \| (.+) \|", text)
    assert len(rows) == 6
    for command, keys in rows:
        assert set(re.findall(r"\w+", keys)) <= lens.json(*command.split()).keys()
