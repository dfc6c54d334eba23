"""What `--profile` and `--home` select: a profile's own limits, and one of each."""

import json

import pytest

from hermes_lens.data import paths
from tests.homes import HOUR, NOW


@pytest.fixture
def both(home):
    for each in (home, home.profile("work")):
        each.session(each.path.name, at=NOW - HOUR).user().answer()
    return home


def statuses(lens):
    views = [(), ("--profile", "work"), ("--profile", "default")]
    return [lens("budget", *view).exit_code for view in views]


def test_a_profiles_limit_binds_only_it(both, lens):
    lens("budget", "set", "daily", "1k", "--profile", "work")
    assert statuses(lens) == [3, 3, 0]
    assert "a day for work" in lens("budget", "--quiet").stdout
    lens("budget", "set", "daily", "8k", "--profile", "work")  # less than both have spent
    lens("budget", "set", "monthly", "100")
    assert statuses(lens) == [0, 0, 0]
    assert [it["profile"] for it in lens.json("budget")["limits"]] == [None, "work"]
    lens("budget", "clear", "--profile", "work")
    assert [it["profile"] for it in lens.json("budget")["limits"]] == [None]
    assert "work" not in paths.settings_file().read_text()


def test_no_limit_is_saved_for_a_profile_that_is_not_there(both, lens):
    assert lens("budget", "set", "daily", "5", "--profile", "wrok").exit_code == 1
    assert not paths.settings_file().exists()


@pytest.mark.parametrize("entry", ["{dayly_usd: 1}", "{daily_usd: lots}", "5"])
def test_an_unreadable_limit_gives_no_all_clear(both, lens, entry):
    paths.settings_file().parent.mkdir(parents=True, exist_ok=True)
    paths.settings_file().write_text(
        f"profile_limits:\n  work: {entry}\n  default: {{Daily-USD: 9}}\n"
    )
    result = lens("budget", "--json")
    assert result.exit_code == 1
    assert [it["limit"] for it in json.loads(result.stdout)["limits"]] == [9]


def test_a_second_profile_is_wrong_usage(both, lens):
    for second, status in [("work", 0), ("default", 2)]:
        one, two = ("--profile", "work"), ("--profile", second)
        for words in [
            ("report", *one, *two),
            (*one, "report", *two),
            (*one, *two),
            ("budget", *one, "clear", *two),
        ]:
            assert lens(*words).exit_code == status, words
