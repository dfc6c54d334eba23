"""Jobs that are undelivered, blocked or in error: in the audit, and as findings."""

import pytest

from ..homes import words
from .habits import found, job, runs, shell

LOST = "Telegram send failed: Chat not found"


def reports(home, number, failing=()):
    for run, chat in enumerate(runs(home, number)):
        shell(chat, f"orders --day {run}", words(400) + str(run))
        if run not in failing:
            chat.answer(f"{run}{words(60)}")


def error(text):
    return {"last_status": "error", "last_error": text}


@pytest.mark.parametrize(
    ("fields", "kind", "advice"),
    [
        ({"last_status": "ok", "last_delivery_error": LOST}, "undelivered", "Correct where"),
        ({"last_status": "delivery_failed"}, "undelivered", "kept no message"),
        ({"last_delivery_error": "send failed: Timed out"}, "undelivered", "out of reach"),
        (
            {"last_status": "blocked_config", "last_error": "[blocked_config:silent] no key"},
            "blocked",
            "blocked: no key.",
        ),
        (error("RuntimeError: Skipped to prevent unintended spend: drifted"), "blocked", "refuse"),
        ({"state": "error", "last_error": "Failed to compute next run"}, "erroring", "croniter"),
        (error("Script timed out after 3600s: /x/sync.py"), "erroring", "script_timeout_seconds"),
        (
            error("TimeoutError: Cron job 'a' idle for 601s (limit 600s)"),
            "erroring",
            "was inactive",
        ),
        (error("Agent completed but produced empty response (timeout)"), "erroring", "no answer"),
        (error("Error code: 429 - insufficient_quota"), "erroring", "check the account"),
        (error("Interrupted by shutdown before terminal completion."), "erroring", "should work"),
        (error("Request timed out.") | {"last_delivery_error": LOST}, "erroring", "looks environ"),
    ],
)
def test_each_fault_gets_its_own_advice(home, lens, fields, kind, advice):
    job(home, **fields)
    (item,) = lens.json("audit")["cron"]
    assert item["kind"] == kind
    assert advice in item["why"] and "30 days" not in item["why"]


@pytest.mark.parametrize(
    "fields", [{"last_status": "delivery_queued"}, {"enabled": False, "last_delivery_error": LOST}]
)
def test_a_queued_delivery_or_a_paused_job_is_no_fault(home, lens, fields):
    job(home, **fields)
    reports(home, 4)
    assert not lens.json("audit")["cron"] and not found(home, "failing")


def test_undelivered_runs_are_reported_with_their_cost(home, lens):
    job(home, last_status="ok", last_delivery_error=LOST)
    reports(home, 5)
    (finding,) = found(home, "failing")
    spent = lens.json("report")["totals"]["usd"]
    assert LOST in finding.why and len(finding.sessions) == 5
    assert finding.usd == pytest.approx(spent, rel=0.01)
    (item,) = lens.json("audit")["cron"]
    assert "its 5 runs cost" in item["why"] and f"${spent:.2f}" in item["why"]


def test_one_delivery_that_timed_out_is_no_finding(home):
    job(home, last_delivery_error="Telegram send failed: Timed out")
    reports(home, 5)
    assert not found(home, "failing")


def test_a_key_in_a_delivery_error_is_masked(home, lens):
    key = "sk-or-v1-" + "a1b2c3d4" * 8
    job(home, last_delivery_error=f"webhook refused {key}")
    (item,) = lens.json("audit")["cron"]
    assert "webhook refused" in item["why"] and key not in item["why"]


@pytest.mark.parametrize(
    ("status", "failing", "titles"),
    [
        ("error", (1, 3, 5), ['Job "inbox" is in error, and paid for 3 failed runs']),
        ("blocked_config", (3, 4, 5), ['Job "inbox" is blocked, and paid for 3 failed runs']),
        ("error", (3, 4, 5), ['Job "inbox" keeps failing, and still costs tokens']),
        ("error", (5,), []),
        ("ok", (0, 1, 2), []),
    ],
)
def test_failed_runs_are_reported_once(home, status, failing, titles):
    job(home, last_status=status, last_error="KeyError")
    reports(home, 6, failing)
    assert [f.title for f in found(home) if f.detector in ("failing", "cron")] == titles
