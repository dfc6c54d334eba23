from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.clock import Window
from hermes_lens.data.explain.drivers import drivers_between
from hermes_lens.data.explain.effects import Buckets
from hermes_lens.data.explain.streams import Part, Spender, Spending
from hermes_lens.data.model import NANO, Usage

from ..homes import DAY, HOUR, MINI, NOW, OPUS, PRICES, words

BEFORE, AFTER = NOW - 14 * DAY + HOUR, NOW - 7 * DAY + HOUR


def runs(home, start, count=4, job="abc", size=2000, pause=0, model=OPUS, **columns):
    for number in range(count):
        at = start + number * 6 * DAY / count
        id = f"cron_{job}_{datetime.fromtimestamp(at, UTC):%Y%m%d_%H%M%S}"
        run = home.session(id, at=at, source="cron", model=model, **columns).user()
        for _ in range(3):
            run.tool("web_extract", words(size), url="https://example.org").wait(pause)
        run.answer().end()


@pytest.fixture
def home(home):
    """With a chat that is the same in both weeks."""
    home.write("cron/jobs.json", {"jobs": [{"id": "abc", "name": "inbox", "prompt": "Look."}]})
    for start in (BEFORE, AFTER):
        home.session(at=start).user().tool("terminal", words(9000), command="ls").answer()
    return home


def compared(lens, *options):
    found = lens.json("compare", "--since", "7d", *options)
    for figure in ("tokens", "usd"):
        change = (found["after"][figure] or 0) - (found["before"][figure] or 0)
        assert sum(it[figure] or 0 for it in found["drivers"]) == pytest.approx(change, abs=1e-8)
    return found


@pytest.mark.parametrize(
    ("old", "new", "kind", "said"),
    [
        ({}, {"count": 16}, "volume", "the job 'inbox' ran 4 times as often"),
        ({"count": 8}, {}, "volume", "less often"),
        ({}, {"size": 9000}, "size", "mostly in web_extract"),
        ({}, {"pause": 400}, "cache", "read less from the cache"),
        ({"pause": 400}, {}, "cache", "read more from the cache"),
        ({"model": MINI}, {}, "price", f"moved from {MINI} to {OPUS}"),
        ({"count": 0}, {}, "new", "is new, with 4 runs"),
        ({}, {"count": 0}, "gone", "did not run"),
    ],
)
def test_a_planted_cause_is_named(home, lens, old, new, kind, said):
    runs(home, BEFORE, **old)
    runs(home, AFTER, **new)
    found = compared(lens)
    first = found["drivers"][0]
    assert (first["kind"], first["job"]) == (kind, "abc") and "inbox" in first["name"]
    assert said in first["why"]
    assert first["usd"] == pytest.approx(found["after"]["usd"] - found["before"]["usd"], rel=0.05)


def test_causes_at_once_are_told_apart(home, lens, monkeypatch):
    for job in ("often", "broken", "dear"):
        runs(home, BEFORE, job=job)
    one = lens.json("cron")["jobs"][0]["usd"]
    runs(home, AFTER, 12, job="often")
    runs(home, AFTER, 3, job="broken")
    runs(home, AFTER + 2 * DAY + HOUR, 1, job="broken", pause=400)
    monkeypatch.setitem(PRICES, OPUS, [1.5 * rate for rate in PRICES[OPUS]])
    runs(home, AFTER, job="dear")
    drivers = {(it["kind"], it["job"]): it for it in compared(lens)["drivers"]}
    assert drivers.keys() == {("volume", "often"), ("cache", "broken"), ("price", "dear")}
    assert drivers["volume", "often"]["usd"] == pytest.approx(2 * one, rel=0.01)
    assert drivers["price", "dear"]["usd"] == pytest.approx(one / 2, rel=0.01)
    assert "mostly on Tue Dec 15" in drivers["cache", "broken"]["why"]


def test_more_use_of_one_model_is_no_change_of_price(home, lens):
    for start, count in ((BEFORE, 2), (AFTER, 8)):
        runs(home, start, count)
        runs(home, start + 60, 4, model=MINI)
    assert [it["kind"] for it in compared(lens)["drivers"]] == ["volume"]


def test_a_model_without_a_price_is_not_called_cheaper(home, lens):
    runs(home, BEFORE)
    runs(home, AFTER, model="acme/unheard-of")
    first = compared(lens)["drivers"][0]
    assert first["kind"] == "other" and "no known price" in first["why"]


def test_a_changed_prompt_and_our_own_action_are_mentioned(home, lens, monkeypatch):
    runs(home, BEFORE)
    runs(home, AFTER, system_prompt="You are Hermes." + words(4500), overhead=9000)
    home.write("memories/MEMORY.md", "The user likes tea.\n§\nThe user likes tea.")
    with monkeypatch.context() as patch:
        patch.setenv("HERMES_LENS_NOW", "2026-12-14T09:00:00+00:00")
        assert lens.json("clean", "memory", "--yes")["applied"]
    prompt, action = compared(lens)["notes"]
    assert "system prompt of inbox grew" in prompt and "from Sun Dec 13 on" in prompt
    assert action.startswith("On Dec 14 09:00, action 1")


def test_the_other_window_can_be_chosen_and_a_young_history_is_pointed_out(home, lens):
    found = compared(lens, "--against", "2026-12-01")
    assert found["before"]["until"].startswith("2026-12-08")
    assert "history begins on Dec 06" in found["notes"][0]
    assert "not over yet" in compared(lens, "--against", "3d")["notes"][0]
    for words_ in (
        ["--since", "all"],
        ["--against", "all"],
        ["--against", "soon"],
        ["--against", "2027-01-01"],
    ):
        assert lens("compare", *words_).exit_code == 2


@pytest.mark.parametrize(
    ("since", "first", "until"),
    [
        ("week", "2026-12-14", None),
        ("month", "2026-12-01", None),
        ("last-week", "2026-12-07", "2026-12-14"),
        ("Last month", "2026-11-01", "2026-12-01"),
    ],
)
def test_calendar_windows(since, first, until):
    window = Window.parse(since)
    assert window.since == datetime.fromisoformat(first).timestamp()
    assert window.until == (datetime.fromisoformat(until).timestamp() if until else float("inf"))


@pytest.mark.parametrize(("days", "title"), [(20, "By day"), (200, "By week"), (700, "By month")])
def test_a_long_range_is_grouped(home, lens, days, title):
    home.session(at=NOW - days * DAY).user().answer()
    assert title in lens("report", "--since", "all").stdout
    report = lens.json("report", "--since", "all")
    assert len(report["by_day"]) == 3
    assert sum(row["tokens"] for row in report["by_provider"]) == report["totals"]["tokens"]


@st.composite
def parts(draw):
    count = st.integers(0, 10**9)
    usage = Usage(calls=draw(st.integers(0, 999)), input=draw(count), output=draw(count) + 1)
    usage.cache_read, money = draw(count), Buckets()
    if (paid := draw(st.sampled_from(["metered", "plan", "unpriced"]))) == "metered":
        money = Buckets(draw(count), draw(count), draw(count))
        usage.nano = sum(money)
    elif paid == "plan":
        usage.included_nano = draw(count)
    return Part(usage, money, 1)


tasks = st.dictionaries(
    st.sampled_from(["main", "title"]),
    st.dictionaries(st.sampled_from("abc"), parts(), min_size=1),
    min_size=1,
)
sides = st.dictionaries(
    st.sampled_from([Spender("cli"), Spender("", "default", "job")]), st.builds(Spending, tasks)
)


@given(sides, sides)
def test_the_parts_always_sum(before, after):
    def total(side):
        each = (
            p.usage for it in side.values() for task in it.tasks.values() for p in task.values()
        )
        return sum(each, Usage())

    change, drivers = total(after) - total(before), drivers_between(before, after, str)
    assert sum(it.tokens for it in drivers) == change.tokens
    assert sum(round((it.usd or 0) * NANO) for it in drivers) == (change.nano or 0)
    assert sum(round((it.included_usd or 0) * NANO) for it in drivers) == (
        change.included_nano or 0
    )
    assert all(it.tokens == 0 for it in drivers if it.kind in ("cache", "price"))
    assert drivers_between(after, after, str) == []
