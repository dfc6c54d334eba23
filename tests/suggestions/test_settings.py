"""The two keys of Token Lens that neither the recorder nor `suggest` reads."""

from hermes_lens.data.settings import save_settings

from ..homes import DAY, NOW
from .replies import fill


def test_backfill_window_days_is_the_usual_window(home, lens):
    fill(home, 1, NOW - 10 * DAY)
    assert lens.json("report")["totals"]["sessions"] == 1
    home.write("config.yaml", "plugins: {entries: {token-lens: {backfill_window_days: 7}}}")
    assert lens.json("report")["totals"]["sessions"] == 0
    assert lens.json("report", "--since", "all")["totals"]["sessions"] == 1


def test_detector_min_sessions_holds_back_findings_about_patterns(recorded, lens):
    recorded("v0.19")
    assert lens.json("findings", "--detectors", "mcp")["findings"]
    save_settings(detector_min_sessions=1000)
    assert not lens.json("findings", "--detectors", "mcp")["findings"]


def test_a_wrong_key_or_value_is_named(home, lens):
    entry = "{min_session: 3, score_threshold: 11}"
    home.write("config.yaml", f"plugins: {{entries: {{token-lens: {entry}}}}}")
    unknown, wrong = lens.json("recorder", "status")["warnings"]
    assert "min_session is not a setting" in unknown and "score_threshold" in wrong


def test_a_token_lens_value_may_come_from_a_variable(home, lens):
    home.write("config.yaml", "plugins: {entries: {token-lens: {backfill_window_days: '${DAYS}'}}}")
    home.write(".env", "DAYS=9\n")
    assert lens.json("report")["window"] == "last 9 days"
