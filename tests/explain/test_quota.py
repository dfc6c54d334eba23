import pytest

from ..homes import DAY, HOUR, NOW, words


def chat(home, hours_ago, size=1000, provider="openai-codex"):
    session = home.session(at=NOW - hours_ago * HOUR, model="gpt-5.4", billing_provider=provider)
    session.user(words(size)).answer()
    counted = "SELECT cache_write_tokens + output_tokens FROM sessions WHERE id = ?"
    return home.sql(counted, session.id)[0][0]


def test_use_now_and_at_the_peaks(home, lens):
    recent, days_ago = chat(home, 1), chat(home, 3 * DAY / HOUR)
    burst = [chat(home, 20 * 24 + hours, 50_000 + hours) for hours in (0, 4, 6)]
    chat(home, 2, provider="openai")
    [plan] = lens.json("quota")["plans"]
    short, week = plan["windows"]
    assert (plan["provider"], short["hours"], week["hours"]) == ("openai-codex", 5, 168)
    assert (short["now"]["tokens"], week["now"]["tokens"]) == (recent, recent + days_ago)
    assert (short["peak"]["tokens"], week["peak"]["tokens"]) == (sum(burst[1:]), sum(burst))
    assert [row["tokens"] for row in short["filled_by"]] == burst[:0:-1]
    today = lens.json("quota", "--since", "today")["plans"][0]["windows"][1]
    assert today["peak"]["tokens"] == today["now"]["tokens"]
    assert "Choose from: openai-codex" in lens("quota", "nope").stderr
    assert plan["value_usd"] == pytest.approx(lens.json("report")["totals"]["included_usd"])
    assert {row["name"] for row in lens.json("report")["by_provider"]} == {"openai", "openai-codex"}


def test_a_fee_is_kept_and_set_beside_the_value(home, lens):
    assert "no call was covered" in lens("quota").stdout
    chat(home, 1)
    assert "times your fee of $20.00" in lens("quota", "--fee", 20).stdout
    assert "Your fee is $20.00" in lens("quota", "--since", "7d").stdout
    assert lens.json("quota", "--fee", 0)["plans"][0]["fee_usd"] is None
