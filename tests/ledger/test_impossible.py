import pytest

from tests.homes import words


def warnings_with(home, lens, change, model="gpt-4o", text=100):
    for id in ("sound", "odd"):
        home.session(id, model=model).user(words(text)).answer(words(200)).user().answer()
    home.sql(f"UPDATE sessions SET {change} WHERE id = 'odd'")
    report = lens.json("report")
    tokens = "input_tokens + cache_read_tokens + cache_write_tokens + output_tokens"
    assert report["totals"]["tokens"] == home.sql(f"SELECT sum({tokens}) FROM sessions")[0][0]
    return [warning for warning in report["warnings"] if warning.startswith("Session")]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ("input_tokens = 600000", "that gpt-4o holds"),
        ("cache_read_tokens = 600000, api_call_count = 0", "that gpt-4o holds"),
        ("input_tokens = 9000000, model = 'house-model'", "any model holds"),
        ("output_tokens = 2000000", "any model writes"),
        ("cache_read_tokens = 0, cache_write_tokens = 0, input_tokens = 6", "prompts of 6 tokens"),
        ("reasoning_tokens = 5000", "more reasoning than output"),
    ],
)
def test_impossible_counters_are_named_and_still_count(home, lens, change, said):
    (warning,) = warnings_with(home, lens, change)
    assert warning.startswith("Session odd")
    assert said in warning


@pytest.mark.parametrize(
    ("change", "more"),
    [
        ("input_tokens = 200000", {}),
        ("input_tokens = 900000", {"model": "house-model"}),
        ("title = 'a window larger than the listed one'", {"text": 150_000}),
        ("reasoning_tokens = 5000", {"model": "grok-4.3"}),
    ],
)
def test_large_counters_are_not_impossible(home, lens, change, more):
    assert warnings_with(home, lens, change, **more) == []
