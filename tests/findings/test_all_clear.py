"""`heartbeat` on jobs that never give the same answer twice."""

import pytest

from .habits import found, job, patch, runs, shell
from .labelled_jobs import ENGLISH, JOBS


def play(home, checks):
    job(home)
    chats = list(runs(home, len(checks)))
    for chat, (saw, said) in zip(chats, checks, strict=True):
        if saw is not None:
            shell(chat, "./check.sh", saw)
        chat.answer(said)
    return chats


@pytest.mark.parametrize("name", JOBS)
def test_labelled_job(home, name):
    is_heartbeat, checks = JOBS[name]
    play(home, checks)
    assert len(found(home, "heartbeat")) == is_heartbeat


def test_the_run_with_news_is_not_counted(home):
    play(home, JOBS["one outage"][1])
    (finding,) = found(home, "heartbeat")
    assert finding.why.startswith("11 of 12 runs")
    assert finding.settings == ("cron.job1.schedule=every 4h",)


def test_runs_before_the_sample_are_read_too(home):
    play(home, [JOBS["one outage"][1][7], *ENGLISH * 3])
    (finding,) = found(home, "heartbeat")
    assert finding.why.startswith("36 of 37 runs")


def test_a_job_that_edits_is_no_heartbeat(home):
    job(home)
    for chat, (saw, said) in zip(runs(home, len(ENGLISH)), ENGLISH, strict=True):
        patch(shell(chat, "./check.sh", saw), "/status.md").answer(said)
    assert not found(home, "heartbeat")
