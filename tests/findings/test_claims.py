"""Each token is claimed once, whatever the window, the detectors or the state of the cache."""

import sqlite3
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from hermes_lens.data.clock import Window
from hermes_lens.data.findings.detectors import NAMES
from hermes_lens.data.findings.detectors.review import REVIEWS
from hermes_lens.data.findings.find import find
from hermes_lens.data.findings.survey import survey
from hermes_lens.data.ledger.views import Scope

from ..homes import DAY, HOUR, MINI, NOW, OPUS, HomeBuilder, words
from .habits import (
    for_a_week,
    found,
    invoking,
    job,
    ledger_of,
    read,
    reveal,
    runs,
    shell,
    use,
    work,
)

HABITS = [
    lambda chat: read(chat, "/x.py"),
    lambda chat: read(read(read(chat, "/a.py"), "/b.py"), "/big.py", "long " * 20, 500),
    lambda chat: shell(chat, "make logs", words(12_000)),
    lambda chat: [shell(chat, "make db", words(5_000), 1) for _ in range(4)],
    lambda chat: chat.tool("skill_view", words(7_000), name="deploy"),
    lambda chat: chat.answer("[SILENT]").user(invoking("deploy", 7_000)),
    lambda chat: chat.answer("[SILENT]").wait(1_000).user(),
    lambda chat: chat.answer().wait(DAY).user(),
    lambda chat: work(chat, 6),
]
SESSIONS = st.lists(
    st.tuples(
        st.sampled_from([OPUS, MINI, "local"]), st.lists(st.sampled_from(HABITS), max_size=9)
    ),
    min_size=1,
    max_size=4,
)
# Parts that only compare prices, and are no share of the bill.
ESTIMATES = ("cacheable", "cache lapsed", "cache broken", "price of the long cache", "reviews")


def wasteful(home):
    home.write("config.yaml", "mcp_servers: {crm: {command: a}}")
    reveal(home, read_file=2_000, browser_click=1_500, mcp__crm__find=1_500)
    job(home, enabled_toolsets=None)
    for_a_week(home)
    for chat in runs(home, 6):
        chat.answer("[SILENT]")


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(sessions=SESSIONS, days=st.sampled_from(["all", "9d", "10d"]))
def test_claims_never_overlap_or_pass_the_bill(tmp_path_factory, sessions, days):
    home = HomeBuilder(tmp_path_factory.mktemp("home"))
    wasteful(home)
    for model, habits in sessions:
        chat = home.session(at=NOW - 10 * DAY - HOUR, model=model).user()
        for habit in habits:
            habit(chat)
        chat.answer()
    ledger, window = ledger_of(home), Window.parse(days)
    for replayed in ledger.replays(range(17, 30)):
        sheet = survey(replayed, window)
        parts = [sheet.parts[k] for k in sheet.parts if k[0] not in ESTIMATES or k == REVIEWS]
        # Nothing caps the parts of a sheet, so an overlap would show here.
        assert sum(part.amount.tokens for part in parts) <= sheet.total.tokens + 1
        assert sum(part.amount.nano for part in parts) <= sheet.total.nano + 1
        own = find(ledger, Scope(window, session=replayed.ref))
        assert sheet.total.tokens == pytest.approx(own.bill.tokens, abs=2)
        assert own.avoidable.tokens <= own.bill.tokens
    whole = find(ledger, Scope(window))
    assert 0 < whole.avoidable.tokens <= whole.bill.tokens
    assert 0 < whole.avoidable.usd <= whole.bill.usd
    for finding in whole.findings:
        assert finding.settings or finding.tokens <= finding.alone.tokens + 1


def test_a_finding_is_the_same_whichever_detectors_are_chosen(home):
    wasteful(home)
    chat = home.session().user()
    for habit in (HABITS[0], *HABITS[:5]):
        habit(chat)
    work(chat, 8).answer()
    every = found(home)
    assert len({finding.detector for finding in every}) >= 7
    assert set(every) == {finding for name in NAMES for finding in found(home, name)}


def test_a_frugal_home_has_no_findings(home):
    reveal(home, read_file=2_500, patch=2_500)
    use(home, 5, calls=3)
    use(home, 5, calls=3, model=MINI)
    job(home)
    for number, chat in enumerate(runs(home, 5, model=MINI, every=DAY)):
        shell(chat, "orders", f"{number}{words(400)}").answer(f"{number}{words(70)}")
    assert not found(home)


def test_a_window_selects_calls_and_keeps_the_id(home):
    chat = shell(home.session(at=NOW - 20 * DAY).user(), "make logs", words(12_000))
    work(chat, 3).answer()
    work(chat.wait(18 * DAY).user(), 3).answer()
    windows = Window(), Window.parse("7d"), Window.parse("all", "7d")
    (whole,), (late,), (early,) = (found(home, "bloat", Scope(window)) for window in windows)
    assert whole.id == late.id == early.id
    assert late.tokens + early.tokens == pytest.approx(whole.tokens, abs=2)
    assert late.per_month.tokens == pytest.approx(late.tokens * 30 / 7, rel=0.01)


def test_with_no_prices_findings_rank_by_tokens(home):
    chat = shell(home.session(model="local").user(), "make logs", words(30_000))
    work(read(read(chat, "/x.py"), "/x.py"), 3).answer()
    findings = find(ledger_of(home), Scope())
    assert [(f.detector, f.usd) for f in findings.findings] == [("bloat", None), ("dup", None)]
    assert findings.share == findings.avoidable.tokens / findings.bill.tokens


def test_only_sessions_that_moved_are_surveyed_again(home, monkeypatch):
    (chat, *_) = use(home, 6)
    assert not found(home)
    seen = []
    monkeypatch.setattr(
        "hermes_lens.data.findings.survey.survey",
        lambda r, w: seen.append(r.ref.id) or survey(r, w),
    )
    assert not found(home)
    assert not seen
    read(read(chat.user(), "/x.py"), "/x.py").answer()
    assert found(home, "dup")
    assert chat.id in seen
    home.sql("DELETE FROM sessions WHERE id = ?", chat.id)
    assert found(home, "dup")  # it is archived


@pytest.mark.parametrize(
    "damage", ["UPDATE summary SET data = x'ff'", "DROP TABLE summary", "garbage", "deleted"]
)
def test_a_damaged_cache_gives_the_same_findings(home, damage):
    read(read(home.session().user(), "/x.py"), "/x.py").answer()
    before, ledger = found(home), ledger_of(home)
    if damage == "deleted":
        ledger.path.unlink()
    elif damage == "garbage":
        ledger.path.write_bytes(b"not a database" * 500)
    else:
        with closing(sqlite3.connect(ledger.path)) as db, db:
            db.execute(damage)
    assert before
    assert find(ledger, Scope()).findings == before
