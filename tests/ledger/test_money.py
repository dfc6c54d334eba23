import pytest

from hermes_lens.data.ledger.views import Scope

from ..homes import HOUR, NOW, OPUS
from .helpers import ledger_of


@pytest.fixture
def priced(home, lens):
    def report(**columns):
        usual = {"model": OPUS, "input_tokens": 1_000_000, "api_call_count": 5}
        home.insert("sessions", id="a", started_at=NOW - HOUR, **usual | columns)
        return lens.json("report")["totals"]

    return report


def test_a_stored_cost_is_kept_but_never_called_the_bill(priced):
    totals = priced(estimated_cost_usd=4.2, cost_status="estimated")
    assert (totals["usd"], totals["usd_basis"]) == (4.2, "estimated")


def test_an_actual_cost_is_billed(priced):
    totals = priced(estimated_cost_usd=4.2, actual_cost_usd=6.0)
    assert (totals["usd"], totals["usd_basis"]) == (6.0, "billed")


def test_a_placeholder_zero_gets_the_list_price(priced):
    assert priced(estimated_cost_usd=0.0, cost_status="unknown")["usd"] == pytest.approx(5)


def test_the_users_price_comes_before_the_list(priced, tmp_path):
    (tmp_path / "lens").mkdir()
    prices = "prices:\n  Claude-Opus-4.6: {input: 2, output: 9}\n"
    (tmp_path / "lens" / "settings.yaml").write_text(prices)
    assert priced()["usd"] == pytest.approx(2)


def test_an_unknown_model_is_unpriced_and_never_zero(priced, lens):
    totals = priced(model="homegrown-7b", estimated_cost_usd=0.0, cost_status="unknown")
    assert (totals["usd"], totals["unpriced_tokens"]) == (None, 1_000_000)
    shown = lens("report").stdout + lens("sessions").stdout
    assert "unpriced" in shown
    assert "$0" not in shown


def test_a_subscription_shows_its_value_apart_from_money_spent(priced, lens):
    totals = priced(estimated_cost_usd=0.0, cost_status="included")
    assert (totals["usd"], totals["unpriced_tokens"]) == (None, 0)
    assert totals["included_usd"] == pytest.approx(5)
    assert "included" in lens("sessions").stdout


@pytest.mark.parametrize("stored", [555_170.0, 499.0, float("inf"), -3.0])
def test_an_impossible_cost_is_set_aside(priced, lens, stored):
    assert priced(estimated_cost_usd=stored, cost_status="estimated")["usd"] != stored
    assert lens.json("report")["warnings"]


def test_an_absurd_cost_gives_way_to_the_list_price(priced):
    totals = priced(input_tokens=12_998, output_tokens=235, estimated_cost_usd=555.17)
    assert (totals["usd"], totals["absurd_sessions"]) == (pytest.approx(0.070865), 1)


def test_a_partly_priced_session_keeps_its_cost_where_no_price_is_known(priced):
    assert priced(model="house-model", estimated_cost_usd=1.5, cost_status="unknown")["usd"] == 1.5


def test_a_busy_session_without_usage_is_unmetered(home, lens):
    chat = home.session().user()
    chat.row("assistant", "Hello")
    report = lens.json("report")
    assert (report["totals"]["unmetered_sessions"], report["totals"]["usd"]) == (1, None)
    assert "totals are higher" in report["warnings"][0]
    assert "unmetered" in lens("sessions").stdout
    gap = next(gap for gap in ledger_of(home).gaps(Scope()) if gap.name == "Unmetered")
    assert (gap.row, gap.sessions) == (None, [("default", chat.id)])


def test_money_is_split_by_bucket_at_the_models_rates(priced):
    buckets = priced(
        input_tokens=13,
        cache_read_tokens=25_000_000,
        cache_write_tokens=1_000_000,
        output_tokens=100_000,
        estimated_cost_usd=21.25,
        cost_status="estimated",
    )["usd_by_bucket"]
    expected = {"input": 0, "cache_read": 12.5, "cache_write": 6.25, "output": 2.5}
    assert buckets == pytest.approx(expected, abs=0.001)
