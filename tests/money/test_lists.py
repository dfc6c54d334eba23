"""Which price a model gets: by its name, from which list, and of which day."""

import json
import os
from datetime import datetime

import pytest

from hermes_lens.data.hermes import price_caches
from hermes_lens.data.hermes.model_names import ByModel
from hermes_lens.data.lens import Lens
from hermes_lens.data.replay import price_lists
from hermes_lens.data.replay.prices import Prices
from hermes_lens.data.settings import Price

from ..homes import DAY, NOW, OPUS
from .helpers import bill, costs, delete_cache, models_dev, stored, warnings_of

SPELLINGS = {
    "claude-sonnet-4-5": [
        *("Claude-Sonnet-4.5", "anthropic/claude-sonnet-4.5", "claude-sonnet-4-5-20250929"),
        *("us.anthropic.claude-sonnet-4-5-20250929-v1:0", "claude-sonnet-4-5@20250929"),
        *("claude-4.5-sonnet", "anthropic:claude-sonnet-4-5", "claude-sonnet-4-5[1m]"),
        *("openrouter/anthropic/claude-sonnet-4.5:nitro", "claude-sonnet-4-5-thinking"),
    ],
    "claude-3-5-haiku-20241022": ["claude-3.5-haiku", "claude-haiku-3-5-20241022"],
    "gpt-5.4": ["azure/gpt-5.4", "gpt-5-4-2026-03-05", "openai.gpt-5.4", "gpt-5.4-900k", "GPT5.4"],
    "gpt-5.4-mini": ["gpt-5.4-mini-2026-03-17", "gpt-5.4-mini-high"],
    "gemini-3-flash-preview": ["models/gemini-3-flash-preview", "google/gemini-3-flash"],
    "z-ai/glm-5.1": ["accounts/fireworks/models/glm-5p1", "zai-org/GLM-5.1-FP8", "glm-5.1:cloud"],
    "meta-llama/llama-3.1-8b-instruct": ["llama3.1:8b", "llama3.1:8b-instruct-q4_K_M"],
    "deepseek-v3.2": ["deepseek.v3.2", "deepseek-ai/DeepSeek-V3.2", "deepseek-v3.2:latest"],
    "qwen3-1.7b": ["qwen3:1.7b"],
    "mistral-small-2501": [],
    "mistral": [],
}
STRANGERS = [
    *("gpt-5.4-nano", "gpt-5.4-pro", "gpt-5", "gpt-5.41", "claude-sonnet-4", "claude-sonnet-4-6"),
    *("claude-sonnet-4-5-fast", "gemini-3-flash-lite", "glm-5.1-air", "llama3.1:70b", "llama3.1"),
    *("deepseek-v3", "qwen3.1-7b", "mistral-small-2603", "mistral-medium", "", "/", "latest"),
]


def test_a_name_finds_its_model_in_any_spelling_and_never_another():
    index = ByModel((model, model) for model in SPELLINGS)
    expected = {name: model for model, names in SPELLINGS.items() for name in names}
    expected |= dict.fromkeys(STRANGERS)
    assert {name: index.get(name) for name in expected} == expected


def test_a_name_that_fits_two_prices_finds_neither():
    index = ByModel([("a/large-2501", 1), ("a/large-2603", 2), ("a/chat", 3), ("b/chat", 4)])
    names = "large", "large-2603", "chat", "b/chat"
    assert [index.get(name) for name in names] == [None, 2, None, 4]


def test_the_bundled_list_lends_no_price_to_a_sibling():
    prices = Prices({})
    assert prices.rates("claude-opus-4-6-20260205", "anthropic").input == 5000
    assert prices.rates("gpt-5.4-mini").input < prices.rates("gpt-5.4").input
    for sibling in "claude-opus-4-6-mini", "deepseek-r1-tiny-3b", "kimi-k2.5-nano":
        assert prices.rates(sibling) is None


def test_hermess_cached_lists_come_first_and_the_routes_own_seller_before_others(home):
    models_dev(
        home,
        anthropic={"claude-opus-4-6": 7},
        groq={"house-70b": 0.6},
        opencode={"big-pickle": 0},
        **{"zai-coding-plan": {"glm-9": 0}, "zai": {"glm-9": 3}},
    )
    listed = {"acme/house-70b": "0.0000009", "acme/gift": "0", "openrouter/auto": "-1"}
    openrouter = {m: {"pricing": {"prompt": p, "completion": p}} for m, p in listed.items()}
    home.profile("work").write("cache/openrouter_model_metadata.json", openrouter)
    bill(home, "cached", "claude-opus-4.6", "anthropic")
    bill(home, "bundled", "claude-haiku-4-5", "anthropic")
    bill(home, "by host", "house-70b", "custom", "https://api.groq.com/openai/v1")
    bill(home, "by provider", "acme/house-70b", "openrouter")
    bill(home, "stand-in", "house-70b", "custom", "https://llm.example.com")
    bill(home, "listed at 0", "big-pickle", "opencode-zen")
    bill(home, "another's gift", "gift", "custom", "https://llm.example.com")
    bill(home, "router", "openrouter/auto", "openrouter")
    bill(home, "plan", "glm-9", "zai", "https://api.z.ai/api/coding/paas/v4")
    assert costs() == {
        "cached": 7,
        "bundled": 1,
        "by host": 0.6,
        "by provider": 0.9,
        "stand-in": 0.9,
        "listed at 0": 0,
        "another's gift": None,
        "router": None,
        "plan": None,
    }
    assert Lens.open().totals().included_usd == 3


@pytest.mark.parametrize(
    "content", [b'{"anthropic": {"mod', b"[]", b"\xff\xfe", b"[" * 100_000], ids=len
)
def test_a_damaged_list_costs_a_warning(home, lens, content):
    home.write("models_dev_cache.json", content)
    bill(home, "a", OPUS)
    report = lens.json("report")
    assert report["totals"]["usd"] == 5
    assert ["models_dev_cache.json is damaged" in it for it in warnings_of(report)] == [True]


def test_a_bad_entry_costs_only_itself(home):
    models = {
        "claude-opus-4-6": {"cost": {"input": "dear", "output": 1}},
        "claude-haiku-4-5": {"cost": {"input": 1e300, "output": 1}},
        "odd": [],
        "house": {"cost": {"input": 2, "output": 8, "context_over_200k": {"input": 4}}},
    }
    listed = json.dumps({"openrouter": 3, "anthropic": {"models": models}})
    home.write("models_dev_cache.json", "\ufeff" + listed)
    for model in models:
        bill(home, model, model, "anthropic")
    assert costs() == {"claude-opus-4-6": 5, "claude-haiku-4-5": 1, "odd": None, "house": 2}


def test_a_list_is_read_again_only_when_it_has_changed(home, monkeypatch):
    models_dev(home, anthropic={"house": 2})
    bill(home, "a", "house", "anthropic")
    costs()
    monkeypatch.setattr(price_caches, "read_bytes", None)
    bill(home, "b", "house", "anthropic")
    assert costs() == {"a": 2, "b": 2}


def test_a_call_has_the_price_of_its_day(home):
    for day in "2025-06-01", "2025-07-01":  # OpenAI cut this price between the two
        bill(home, day, "o3", "openai", at=datetime.fromisoformat(day).timestamp())
    models_dev(home, openai={"o3": 1.9})
    assert costs() == {"2025-06-01": 10, "2025-07-01": 1.9}


def test_a_refreshed_list_prices_only_new_calls_and_those_that_had_no_price(home, monkeypatch):
    models_dev(home, anthropic={"house": 2})
    bill(home, "old", "house", "anthropic")
    bill(home, "unlisted", "newcomer", "anthropic")
    assert costs() == {"old": 2, "unlisted": None}
    os.utime(models_dev(home, anthropic={"house": 3, "newcomer": 4}), (NOW, NOW))
    assert costs() == {"old": 2, "unlisted": 4}

    monkeypatch.setenv("HERMES_LENS_NOW", "2026-12-25T12:00:00+00:00")
    bill(home, "new", "house", "anthropic", at=NOW + DAY)
    assert costs() == {"old": 2, "unlisted": 4, "new": 3}
    delete_cache()
    (home.path / "models_dev_cache.json").unlink()
    assert costs() == {"old": 2, "unlisted": 4, "new": 3}


def test_an_upgrade_of_the_bundled_list_leaves_the_past_alone(home, monkeypatch):
    bill(home, "old", OPUS)
    assert costs() == {"old": 5}
    delete_cache()
    monkeypatch.setattr(price_lists, "bundled_edition", lambda: 1)
    upgraded = (price_lists.Step(0, Price(9, 9)),)
    monkeypatch.setattr(price_lists, "_bundled_history", lambda *_: upgraded)
    bill(home, "new", OPUS, at=NOW)
    assert costs() == {"old": 5, "new": 9}


def test_a_zero_or_a_partial_cost_is_missing_and_a_discount_is_kept(home):
    cached = {"input_tokens": 0, "cache_read_tokens": 1_000_000}
    models_dev(home, anthropic={"no-cache-rate": 5})
    bill(home, "zero", OPUS, **stored(0))
    bill(home, "zero, unlisted", "house", **stored(0))
    bill(home, "a few calls", OPUS, **stored(1))
    bill(home, "last call unpriced", OPUS, **stored(4, "unknown"))
    bill(home, "half price", OPUS, **stored(2.5))
    bill(home, "only call", OPUS, api_call_count=1, **stored(1))
    bill(home, "invoiced", OPUS, actual_cost_usd=0.5)
    bill(home, "cheap reads", "no-cache-rate", "anthropic", **cached, **stored(0.5))
    bill(home, "redirected", "deepseek-reasoner", "deepseek", **stored(0.14))
    assert costs() == {
        "zero": 5,
        "zero, unlisted": 0,
        "a few calls": 5,
        "last call unpriced": 5,
        "half price": 2.5,
        "only call": 1,
        "invoiced": 0.5,
        "cheap reads": 0.5,
        "redirected": 0.14,
    }
