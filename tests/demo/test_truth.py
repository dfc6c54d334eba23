"""The report on the demo, against what its generator really billed."""

from collections import Counter
from datetime import date

import pytest

from hermes_lens.data.demo import generate
from hermes_lens.data.demo.store import LOGGED_DAYS
from hermes_lens.data.model import COUNTERS, Usage

from ..homes import DAY, NOW

EXACT = ("output", "reasoning", "side_tasks")


def summed(calls):
    return sum((call.usage for call in calls), Usage())


def assert_same(row, usage):
    assert {name: row[name] for name in COUNTERS} == {n: getattr(usage, n) for n in COUNTERS}


# The most that may land in a wrong category, as a share of all tokens. With sizes from byte
# lengths, 1.1% does with the log of the last 12 days, and 2.2% without it.
@pytest.mark.parametrize(("has_logs", "most_misplaced"), [(True, 0.02), (False, 0.035)])
def test_the_report_tells_the_truth(tmp_path, lens, has_logs, most_misplaced):
    truth = generate(tmp_path / "home")
    if not has_logs:
        for log in list(tmp_path.rglob("agent.log")):
            log.unlink()
    recorded = [call for call in truth if call.is_recorded]
    billed, report = summed(recorded), lens.json("report", "--since", "all")

    assert_same(report["totals"], billed)
    assert report["totals"]["usd"] == pytest.approx(billed.usd, abs=1e-7)
    without_price = summed(call for call in recorded if call.usage.usd is None).tokens
    assert sum(report["totals"][f"{kind}_tokens"] for kind in ("unpriced", "included")) == (
        without_price
    )

    days, true = Counter(), Counter()
    for call in recorded:
        assert sum(call.categories.values()) == call.usage.tokens
        days[date.fromtimestamp(call.at).isoformat()] += call.usage.tokens
        true.update(call.categories)
    assert [day["name"] for day in report["by_day"]] == sorted(days)
    for day in report["by_day"]:
        assert day["basis"] == "billed" or not has_logs
        slack = 0 if day["basis"] == "billed" else 0.001
        assert day["tokens"] == pytest.approx(days[day["name"]], rel=slack, abs=0)

    shown = Counter({row["name"]: row["tokens"] for row in report["categories"]})
    assert (shown - true).total() <= most_misplaced * billed.tokens
    for category, tokens in true.items():
        # Memory is the furthest off, by 26%: the demo bills its rules by character, not by byte.
        slack = 0 if category in EXACT else 0.3 if category == "memory" else 0.15
        assert shown[category] == pytest.approx(tokens, rel=slack, abs=0), category

    # Without a log one call is assumed for a review, and the demo's make two on average.
    # With one, the older reviews are taken to be like the logged ones.
    reviews = [call for call in truth if not call.is_recorded]
    share = report["unrecorded"]["tokens"] / summed(reviews).tokens
    assert 0.9 < share < 1.1 if has_logs else 0.45 < share < 1
    if has_logs:
        first = date.fromtimestamp(NOW - LOGGED_DAYS * DAY)
        logged = summed(call for call in reviews if date.fromtimestamp(call.at) >= first)
        measured = lens.json("report", "--since", first)["unrecorded"]
        assert (measured["calls"], measured["tokens"]) == (logged.calls, logged.tokens)
        assert measured["usd"] == pytest.approx(logged.usd, rel=0.02)
