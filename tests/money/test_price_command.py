import shlex

import pytest

from hermes_lens.data import paths

from .helpers import bill, costs, outcomes, settings, stored, warnings_of


@pytest.mark.parametrize("model", ["house-model", "Acme/It's $(odd) [b]7b", "-dash: #1"])
def test_the_line_in_the_warning_prices_the_model(home, lens, model):
    bill(home, "a", model, cache_read_tokens=1_000_000)
    (warning,) = warnings_of(lens.json("report"))
    line = warning[warning.index("hermes-lens price") :].replace("INPUT OUTPUT", "2 8")
    assert lens(*shlex.split(line)[1:]).exit_code == 0
    report = lens.json("report")
    assert (report["totals"]["usd"], warnings_of(report)) == (4, [])


def test_a_price_is_listed_replaced_and_cleared_and_the_rest_of_the_file_stays(home, lens):
    before = "# mine\nstale_hours: 72\nPrices:\n  other: {input: 1, output: 1}  # kept\n"
    settings(before)
    bill(home, "a", "acme/house", cache_read_tokens=1_000_000)
    assert [row["name"] for row in lens.json("price")["unpriced"]] == ["acme/house"]
    assert "hermes-lens price acme/house INPUT OUTPUT" in lens("price").stdout
    lens("price", "House", 9, 9)
    answer = lens.json("price", "house", 2, 8, "--cache-read", 0.5)
    assert (sorted(answer["prices"]), answer["unpriced"]) == (["house", "other"], [])
    assert costs() == {"a": 2.5}
    lens("price", "HOUSE", "--clear")
    assert costs() == {"a": None}
    assert paths.settings_file().read_text() == before


def test_paid_says_how_a_route_is_paid_and_stores_no_key(home, lens):
    bill(home, "claude", "claude-opus-4-6", "anthropic", **stored(5))
    bill(home, "rented", "house", "custom", "https://gpu.example.com/v1")
    lens("price", "anthropic", "--paid", "plan")
    answer = lens.json("price", "https://me:secret@gpu.example.com/v1", "--paid", "local")
    assert answer["routes"] == {"anthropic": "plan", "gpu.example.com": "local"}
    assert outcomes() == {"claude": "included", "rented": "nothing"}
    assert "secret" not in paths.settings_file().read_text()


@pytest.mark.parametrize(
    ("words", "status"),
    [
        ("house", 2),
        ("house 1", 2),
        ("house one 2", 2),
        ("house 1 20000", 2),
        ("house nan 2", 1),
        ("house 1 2 --clear", 2),
        ("house --clear", 1),
        ("'' 1 2", 1),
        ("--paid plan", 2),
    ],
)
def test_a_slip_changes_nothing(home, lens, words, status):
    assert lens("price", *shlex.split(words)).exit_code == status
    assert not paths.settings_file().exists()
