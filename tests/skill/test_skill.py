from hermes_lens.app.skill import FILE


def test_it_is_installed_only_on_request_and_can_be_removed(home, lens):
    other = home.profile("work")
    assert not lens.json("skill", "install")["applied"] and not (home.path / "skills").exists()
    assert lens.json("skill", "install", "--yes")["applied"]
    assert (home.path / FILE).exists() and not (other.path / FILE).exists()
    assert not lens.json("skill", "install", "--yes")["applied"]
    assert lens.json("skill", "uninstall", "--yes")["applied"] and not (home.path / FILE).exists()
    assert lens.json("skill", "uninstall", "--yes")["held"][0]["why"] == "It is not installed."
    assert lens.json("undo", "--yes")["applied"] and (home.path / FILE).exists()
