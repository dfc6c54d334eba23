"""Cache writes that last an hour, and what the config said when a session was first seen."""

import pytest

from hermes_lens.data.archive.archive import Archive
from hermes_lens.data.hermes.records import Configured
from hermes_lens.data.lens import Lens
from hermes_lens.data.model import SessionRef

from ..homes import DAY, NOW, OPUS, HomeBuilder, words
from .helpers import bill, costs, delete_cache, settings, side_task, stored, warnings_of

WRITTEN = {"input_tokens": 0, "cache_write_tokens": 1_000_000}
BRIEF, HOUR = 6.25, 10


def tier(home, ttl):
    home.write("config.yaml", f"prompt_caching: {{cache_ttl: {ttl}}}\n")


def test_an_hours_write_costs_twice_the_input_where_the_tier_applies(home):
    tier(home, "1h")
    bill(home, "stored", OPUS, "openrouter", **WRITTEN, **stored(BRIEF))
    bill(home, "discounted", OPUS, "openrouter", **WRITTEN, **stored(BRIEF * 0.8))
    bill(home, "listed", "claude-opus-4-6", "anthropic", **WRITTEN)
    bill(home, "stored with it", OPUS, "anthropic", **WRITTEN, **stored(HOUR))
    bill(home, "invoiced", OPUS, "openrouter", **WRITTEN, actual_cost_usd=9)
    bill(home, "no tiers", OPUS, "kilocode", **WRITTEN, **stored(BRIEF))
    bill(home, "not Claude", "qwen/qwen3.7-max", "openrouter", **WRITTEN, **stored(2))
    side_task(home, "stored", OPUS, task="background_review", **WRITTEN)
    side_task(home, "listed", OPUS, task="compression", **WRITTEN)
    assert costs(task="main") == {
        "stored": HOUR,
        "discounted": HOUR * 0.8,
        "listed": HOUR,
        "stored with it": HOUR,
        "invoiced": 9,
        "no tiers": BRIEF,
        "not Claude": 2,
    }
    assert costs(task="background_review") == {"stored": HOUR}
    assert costs(task="compression") == {"listed": BRIEF}


def test_only_the_writes_get_dearer(home):
    tier(home, "1h")
    bill(home, "a", OPUS, cache_write_tokens=1_000_000, **stored(5 + BRIEF))
    buckets = Lens.open().totals().usd_by_bucket
    assert (buckets["input"], buckets["cache_write"]) == pytest.approx((5, HOUR))


def test_your_own_price_of_an_hours_write_is_not_raised_again(home):
    tier(home, "1h")
    settings("prices: {claude-opus-4.6: {input: 5, output: 25, cache_write: 10}}")
    bill(home, "own", OPUS, **WRITTEN)
    bill(home, "stored", OPUS, **WRITTEN, **stored(BRIEF))
    assert costs() == {"own": HOUR, "stored": HOUR}


@pytest.mark.parametrize(
    ("schema", "ttl", "dearer"),
    [
        (22, "1h", {"cli", "cron", "subagent"}),
        (22, "auto", set()),
        (31, "1h", {"cli", "cron"}),
        (31, "auto", {"cli"}),
        (31, "off", set()),
    ],
)
def test_the_tier_is_the_one_that_this_hermes_chooses(tmp_path, schema, ttl, dearer):
    home = HomeBuilder(tmp_path / "home", schema)
    tier(home, ttl)
    for source in "cli", "cron", "subagent":
        bill(home, source, OPUS, source=source, **WRITTEN, **stored(BRIEF))
    assert {id for id, usd in costs().items() if usd == HOUR} == dearer


def test_a_session_keeps_the_tier_under_which_it_was_first_seen(home):
    bill(home, "before", OPUS, **WRITTEN)
    costs()
    tier(home, "1h")
    bill(home, "during", OPUS, **WRITTEN)
    bill(home.profile("work"), "other profile", OPUS, **WRITTEN)
    expected = {"before": BRIEF, "during": HOUR, "other profile": BRIEF}
    assert costs() == expected
    tier(home, "5m")
    home.sql("UPDATE sessions SET title = id")
    assert costs() == expected
    delete_cache()
    assert costs() == expected


def test_the_review_intervals_and_the_servers_are_kept_too(home):
    home.write(
        "config.yaml",
        "memory: {nudge_interval: 3}\nmcp_servers: {jira: {url: x}, wiki: {enabled: false}}\n",
    )
    home.session("a").user().answer()
    costs()
    home.write("config.yaml", "skills: {creation_nudge_interval: 0}\n")
    delete_cache()
    costs()
    said = Configured(
        22, "5m", 3, 10, {"jira": True, "wiki": False}, is_later=True, disabled_toolsets=()
    )
    assert Archive(home.open()).configs("default", ["a", "unseen"]) == {"a": said}
    assert Lens.open()._ledger.replay(SessionRef("default", "a")).replay.session.configured == said


def test_with_a_damaged_archive_todays_config_stands(home, lens):
    bill(home, "a", OPUS, **WRITTEN)
    costs()
    Archive(home.open()).path.write_bytes(b"no database" * 100)
    delete_cache()
    tier(home, "1h")
    report = lens.json("report")
    assert report["totals"]["usd"] == HOUR
    assert ["archive" in warning for warning in warnings_of(report)] == [True]


def paused_chat(home, id, seconds, **columns):
    chat = home.session(id, **columns)
    for _ in range(8):
        chat.user(words(200)).answer().wait(seconds)


def change(lens, setting):
    answer = lens.json("whatif", setting)
    return answer["after"]["usd"] - answer["before"]["usd"]


def test_a_what_if_counts_the_premium_once(home, lens):
    paused_chat(home, "brief", 10)
    ((written,),) = home.sql("SELECT cache_write_tokens FROM sessions")
    premium = written * (HOUR - BRIEF) / 1e6
    assert change(lens, "prompt_caching.cache_ttl=1h") == pytest.approx(premium, rel=0.01)
    tier(home, "1h")
    paused_chat(home, "hour", 10)
    assert change(lens, "prompt_caching.cache_ttl=5m") == pytest.approx(-premium, rel=0.01)
    tier(home, "5m")
    assert change(lens, "prompt_caching.cache_ttl=1h") == pytest.approx(premium, rel=0.01)


def test_another_claude_model_keeps_the_tier(home, lens):
    home.write("config.yaml", f"model: {OPUS}\nprompt_caching: {{cache_ttl: 1h}}\n")
    paused_chat(home, "a", 10)
    saved = -change(lens, "model.default=anthropic/claude-haiku-4.5")
    assert saved == pytest.approx(0.8 * costs()["a"], rel=0.01)


@pytest.mark.parametrize(("ttl", "is_advised"), [("5m", True), ("1h", False)])
def test_the_hour_is_not_advised_for_sessions_that_had_it(home, lens, ttl, is_advised):
    tier(home, ttl)
    for number in range(4):
        paused_chat(home, f"s{number}", 1200, at=NOW - (2 + 3 * number) * DAY, overhead=50_000)
    costs()
    tier(home, "5m")
    found = lens.json("findings", "--detectors", "cache")["findings"]
    assert any("cache expired" in finding["title"] for finding in found) == is_advised
