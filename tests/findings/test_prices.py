"""`model`, `cache` and `review`: the same work, for less."""

import pytest

from hermes_lens.data.findings.find import with_alone
from hermes_lens.data.ledger.views import Scope

from ..homes import MINI, OPUS, HomeBuilder, words
from .habits import found, know_a_cheap_model, ledger_of, question, read, titles, use, work


def test_model_names_a_cheaper_one_that_the_home_has_used(home):
    simple = [question(home), question(home)]
    question(home, answer=words(900))  # short, but hard
    know_a_cheap_model(home)
    (finding,) = found(home, "model")
    assert {ref.id for ref in finding.sessions} == {chat.id for chat in simple}
    assert MINI in finding.why
    assert finding.tokens == 0
    assert finding.usd == pytest.approx(2 * 5520 * (6.25 - 0.75) / 1e6, rel=0.05)


@pytest.mark.parametrize("model", [OPUS, MINI, "nobody/knows-this"])
def test_model_is_silent_with_nothing_cheaper_in_reach(home, model):
    for _ in range(4):
        question(home, model)
    assert not found(home, "model")


def test_model_can_name_the_one_configured_for_side_tasks(home):
    home.write("config.yaml", f"auxiliary: {{compression: {{model: {MINI}, provider: nous}}}}")
    for _ in range(3):
        question(home)
    assert f"chat --model {MINI} --provider nous" in found(home, "model")[0].plan[0]


def test_model_falls_back_on_the_providers_small_model(home):
    for _ in range(3):
        home.session(model="claude-opus-4-6", billing_provider="anthropic").user().answer()
    (finding,) = found(home, "model")
    assert "claude-haiku" in finding.why


def test_model_offers_a_lane_for_short_reviews(home):
    question(home), question(home), know_a_cheap_model(home)
    assert "lane create" not in " ".join(found(home, "model")[0].plan)
    for _ in range(2):
        read(home.session().user(), "/x.py").answer(words(300))
    lane = f"hermes-lens lane create code-review --model {MINI}"
    assert lane in " ".join(found(home, "model")[0].plan)


@pytest.mark.parametrize("cached", [False, True])
def test_cache_finds_a_low_hit_rate(home, cached):
    use(home, calls=6)
    if not cached:
        moved = "input_tokens = cache_read_tokens + cache_write_tokens, estimated_cost_usd = NULL"
        home.sql(f"UPDATE sessions SET {moved}, cache_read_tokens = 0, cache_write_tokens = 0")
    wanted = [(f"{OPUS} reads 0% of its prompts from the cache", 0)] * (not cached)
    assert [(finding.title, finding.tokens) for finding in found(home, "cache")] == wanted


def pausing(home, seconds):
    for chat in use(home):
        for _ in range(4):
            work(chat.wait(seconds).user(), 1).answer()


def test_cache_finds_pauses_that_an_hours_cache_would_bridge(home):
    pausing(home, 900)
    (finding,) = with_alone(ledger_of(home), Scope(), found(home, "cache"))
    assert finding.settings == ("prompt_caching.cache_ttl=1h",)
    assert finding.usd == pytest.approx(finding.alone.usd, rel=0.2)
    home.write("config.yaml", "prompt_caching: {cache_ttl: 1h}")
    assert not found(home, "cache")


def test_cache_is_silent_about_pauses_of_over_an_hour(home):
    pausing(home, 5_000)
    assert not found(home, "cache")


def chatting(home, context=0, turns=21):
    for _ in range(3):
        chat = home.session().user(words(context)).answer(words(200))
        for _ in range(turns - 1):
            chat.user().answer(words(200))


@pytest.mark.parametrize(
    ("config", "fires"),
    [("{}", True), ("{memory: {nudge_interval: 0}, skills: {creation_nudge_interval: 0}}", False)],
)
def test_review_advises_longer_intervals(home, config, fires):
    home.write("config.yaml", config)
    chatting(home)
    wanted = ("memory.nudge_interval=30", "skills.creation_nudge_interval=30")
    assert [finding.settings for finding in found(home, "review")] == [wanted] * fires
    assert titles(home, "review") == ["6 background reviews ran on the main model"] * fires


@pytest.mark.parametrize(
    ("schema", "key"), [(22, "auxiliary.background_review.provider"), (14, "memory.nudge_interval")]
)
def test_review_names_only_keys_that_this_hermes_obeys(tmp_path, schema, key):
    home = HomeBuilder(tmp_path / "home", schema)
    chatting(home, context=90_000, turns=41)
    home.session(model=MINI, billing_provider="openrouter").user().answer()
    (finding,) = found(home, "review")
    assert finding.settings[0].startswith(key)
