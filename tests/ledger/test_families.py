"""Chains of continuations, and the cron runs of schema 32 and later."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.trees import top_down
from tests.homes import DAY, NOW, HomeBuilder
from tests.whatif.helpers import REVIEWABLE

from .helpers import by_name

JOB = "0123456789ab"


@given(st.dictionaries(st.integers(0, 9), st.integers(0, 12) | st.none()))
def test_parents_come_first_and_only_a_cycle_loses_a_link(parents):
    ordered = top_down(parents)
    place = list(ordered).index
    assert ordered.keys() == parents.keys()
    for key, parent in ordered.items():
        if parent is not None:
            assert parent == parents[key] and place(parent) < place(key)
        elif parents[key] in parents:
            line = [parents[key]]
            while ordered[line[-1]] is not None:
                line.append(ordered[line[-1]])
            assert line[-1] == key


def chain(home, length, turns=1, **columns):
    parent = None
    for number in range(length):
        link = home.session(
            f"link{number}", at=NOW - DAY + 100 * number, parent_session_id=parent, **columns
        )
        for turn in range(turns):
            link.user(f"Question {number} {turn}").answer(f"Answer {number} {turn}")
        parent = link.end("compression").id


def test_each_link_of_a_chain_counts_all_that_follow(home, lens):
    chain(home, 30)
    home.sql("UPDATE sessions SET cwd = '/srv/shop' WHERE id = 'link0'")
    rows = {row["id"]: row for row in lens.json("sessions")["sessions"]}
    links = [rows[f"link{number}"] for number in range(30)]
    for number, link in enumerate(links):
        assert link["tree_tokens"] == sum(later["tokens"] for later in links[number:])
        assert link["tree_usd"] == pytest.approx(sum(later["usd"] for later in links[number:]))
    assert {link["project"] for link in links} == {"shop"}


def test_review_counters_carry_through_a_chain_longer_than_a_batch(home, lens):
    home.write("config.yaml", "memory: {nudge_interval: 7}\nskills: {creation_nudge_interval: 0}\n")
    chain(home, 110, system_prompt=REVIEWABLE)
    assert lens.json("report")["unrecorded"]["calls"] == 110 // 7


@pytest.fixture
def gateway_home(tmp_path):
    home = HomeBuilder(tmp_path / "home", 31)
    home.sql("UPDATE schema_version SET version = 33")
    home.sql("CREATE TABLE session_admissions (target_session_id, principal_id, request_id)")
    home.write("cron/jobs.json", {"jobs": [{"id": JOB, "name": "inbox", "prompt": "Look."}]})
    return home


def admit(home, session, request, principal="cron-owner"):
    row = {"target_session_id": session, "principal_id": principal, "request_id": request}
    home.insert("session_admissions", **row)


def run(home, id, **columns):
    return home.session(id, **{"source": "cron"} | columns).user().answer()


def test_a_run_with_a_local_id_belongs_to_the_job_that_requested_it(gateway_home, lens):
    home = gateway_home
    admit(home, run(home, "local-1").id, f"cron:{JOB}:e1")
    run(home, "child", source="subagent", parent_session_id="local-1")
    run(home, "local-2").end("compression")
    admit(home, run(home, "moved", parent_session_id="local-2").id, f"cron:{JOB}:manual:2")
    run(home, f"cron_{JOB}_20261219_120000")
    admit(home, run(home, "local-3", source="cli").id, f"cron:{JOB}:typed", principal="user")
    admit(home, None, b"\xff")
    jobs = by_name(lens.json("cron")["jobs"])
    assert list(jobs) == ["inbox"]
    assert (jobs["inbox"]["runs"], jobs["inbox"]["calls"]) == (3, 5)


def test_a_run_counts_toward_cron_before_its_request_is_seen(gateway_home, lens):
    run(gateway_home, "local-1")
    answer = lens.json("cron")
    assert answer["share"]["tokens"] == 1
    assert by_name(answer["jobs"])["unknown"]["runs"] == 1
    admit(gateway_home, "local-1", f"cron:{JOB}:e1")
    assert [(job["name"], job["runs"]) for job in lens.json("cron")["jobs"]] == [("inbox", 1)]
