import pytest
from pytest import approx

from hermes_lens.data import paths
from tests.homes import DAY, HOUR, NOW

from .helpers import REVIEWABLE, chat


def spend(home, days_ago, usd, **columns):
    session = home.session(at=NOW - HOUR - days_ago * DAY, **columns)
    session.user().answer().bill(round(usd * 200_000), 0, 0, 0)


def test_a_passed_limit_exits_3_and_quiet_speaks_only_then(home, lens):
    spend(home, 0, 3)
    lens("budget", "set", "daily", "$5")
    assert (lens("budget").exit_code, lens("budget", "--quiet").output) == (0, "")
    assert "on pace" in lens("budget").stdout
    spend(home, 0, 3)
    quiet = lens("budget", "--quiet")
    assert lens("budget").exit_code == lens("budget", "--json").exit_code == 3
    assert quiet.exit_code == 0 and quiet.stdout.startswith("Over budget: ")
    assert len(quiet.stdout.splitlines()) == 1
    lens("budget", "clear", "daily")
    assert lens.json("budget")["limits"] == []


@pytest.mark.parametrize(
    ("words", "measure", "limit"),
    [
        ("12.50", "money", 12.5),
        ("$1,200", "money", 1200),
        ("2k usd", "money", 2000),
        ("1.5M", "tokens", 1_500_000),
        ("90000 tokens", "tokens", 90_000),
    ],
)
def test_a_limit_as_people_write_it(home, lens, words, measure, limit):
    paths.settings_file().parent.mkdir(parents=True)
    paths.settings_file().write_text("# mine\ntheme: light\n")
    (found,) = lens.json("budget", "set", "Monthly", *words.split())["limits"]
    assert (found["period"], found["measure"], found["limit"]) == ("monthly", measure, limit)
    assert paths.settings_file().read_text().startswith("# mine\ntheme: light\n")


@pytest.mark.parametrize("words", ["0", "lots", "", "1,5", "$5 tokens", "9" * 40])
def test_a_bad_limit_is_refused(home, lens, words):
    result = lens("budget", "set", "daily", words)
    assert result.exit_code == 2 and "is not a limit" in result.stderr
    assert not paths.settings_file().exists()


def test_the_forecast_goes_on_at_the_recent_pace(home, lens):
    for days_ago in range(1, 25):
        spend(home, days_ago, 2)
    spend(home, 0, 1)
    found = lens.json("budget")
    assert found["month"]["usd"] == approx(39, rel=0.03)
    assert found["forecast"]["usd"] == approx(62, rel=0.03)
    assert found["unusual_days"] == []


def test_a_day_far_above_the_usual_stands_out(home, lens):
    for days_ago in range(1, 12):
        spend(home, days_ago, {2: 9, 4: 2}.get(days_ago, 1))
    (day,) = lens.json("budget")["unusual_days"]
    assert day["name"] == "2026-12-18" and day["times"] == approx(9, rel=0.05)
    shown = lens("budget", "set", "daily", "500").stdout
    assert "typical day" in shown and f"~${day['usd'] / day['times']:.2f}" in shown
    assert "whichever home" in shown


def test_unrecorded_reviews_count_and_unpriced_use_is_named(home, lens):
    chat(home, 12, at=NOW - HOUR, system_prompt=REVIEWABLE)
    spend(home, 0, 1, model="own/unlisted")
    report, found = lens.json("report"), lens.json("budget", "set", "monthly", "50")
    assert found["today"]["tokens"] == report["totals"]["tokens"] + report["unrecorded"]["tokens"]
    assert report["unrecorded"]["tokens"] and "no price" in found["warnings"][0]
