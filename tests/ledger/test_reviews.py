"""Reviews that nothing saw, in homes whose real reviews are long and whose log is short."""

import random

import pytest

from hermes_lens.data.ledger.database import discard
from hermes_lens.data.ledger.indexing.refresh import REPLAYING
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.lens import Lens

from ..homes import DAY, HOUR, MINI, NOW, OPUS, words
from .helpers import call_line, ledger_of, log_line, ref, turn_line

HIDDEN = Scope(unrecorded=True)
ONLY_SKILLS = "memory: {nudge_interval: 0}\nskills: {creation_nudge_interval: 3}"


class Reviewed:
    """A home in which a review follows each turn of three calls."""

    def __init__(self, home):
        home.write("config.yaml", ONLY_SKILLS)
        self.home, self.lines, self.rng = home, [], random.Random(1)
        self.miscount = 0  # by which the log disagrees with the counters
        self.true = {}  # by session: calls, prompt tokens, cache reads and output

    def chat(self, at, calls=(5, 10), seen=None, turns=2, model=OPUS, cold=False, **columns):
        chat = self.home.session(at=at, **columns)
        self.true[chat.id] = [0, 0, 0, 0]
        for _ in range(turns):
            self.turn(chat, calls, seen, model, cold)
        if seen == "table":
            count, prompt, read, output = self.true[chat.id]
            self.home.insert(
                "session_model_usage",
                **{"session_id": chat.id, "model": model, "task": "background_review"},
                **{"api_call_count": count, "input_tokens": prompt - read, "output_tokens": output},
                **{"cache_read_tokens": read, "first_seen": at + 30, "last_seen": chat.at},
            )
        return chat

    def turn(self, chat, calls=(5, 10), seen="log", model=OPUS, cold=False):
        lines = [turn_line(chat.user().at, chat.id, "Please carry on.")]
        for number in (1, 2, 3):
            prompt, cached, before = chat.context, chat.cached, self.written(chat)
            if number < 3:
                chat.tool("terminal", words(self.rng.randint(500, 3000)))
            else:
                chat.answer()
            output = self.written(chat) - before + self.miscount
            lines.append(call_line(chat.at, chat.id, number, prompt, cached, output))
        lines.append(turn_line(chat.at, chat.id, "Review the conversation above and update"))
        prompt, cached = chat.context + 1300, 0 if cold else chat.cached
        for number in range(1, self.rng.randint(*calls) + 1):
            output = self.rng.randint(100, 900)
            at = chat.at + number
            lines.append(call_line(at, chat.id, number, prompt, cached, output, model))
            spent = 1, prompt, cached, output
            self.true[chat.id] = [a + b for a, b in zip(self.true[chat.id], spent, strict=True)]
            prompt, cached = prompt + output + self.rng.randint(0, 2000), prompt
        lines.append(log_line(chat.wait(60).at, chat.id, "Turn ended: api_calls=1/16"))
        if seen == "log":
            self.lines += lines
            self.home.write("logs/agent.log", "".join(self.lines))

    def written(self, chat):
        return self.home.sql("SELECT output_tokens FROM sessions WHERE id = ?", chat.id)[0][0]

    def chats(self, count, days_ago, **how):
        return [self.chat(NOW - days_ago * DAY + n * HOUR, **how) for n in range(count)]


@pytest.fixture
def reviewed(home):
    return Reviewed(home)


def found(ledger, chats):
    rows = [ledger.totals(Scope(unrecorded=True, session=ref(chat))) for chat in chats]
    names = "calls", "prompt", "cache_read", "output"
    return [sum(getattr(row, name) for row in rows) for name in names]


def replayed_by_refresh(ledger):
    steps = []
    ledger.refresh(steps.append)
    return max((step.done for step in steps if step.step == REPLAYING), default=0)


@pytest.mark.parametrize(
    ("seen", "cold", "miscount"),
    [("log", False, 0), ("log", True, 0), ("log", False, 1), ("table", False, 0)],
)
def test_unseen_reviews_are_as_long_as_those_that_were_seen(reviewed, seen, cold, miscount):
    reviewed.miscount = miscount
    old = reviewed.chats(8, days_ago=30, cold=cold)
    reviewed.chats(9, days_ago=2, seen=seen, cold=cold)
    true = [sum(column) for column in zip(*(reviewed.true[chat.id] for chat in old), strict=True)]
    calls, prompt, read, output = found(ledger_of(reviewed.home), old)
    for estimate, truth in zip((calls, prompt, read, output), true, strict=True):
        assert 0.7 < estimate / truth < 1.1
    assert read / prompt == pytest.approx(true[2] / true[1], abs=0.03)


def test_a_few_long_reviews_leave_the_estimate_at_one_call(reviewed):
    old = reviewed.chats(2, days_ago=30)
    reviewed.chats(2, days_ago=2, seen="log", calls=(16, 16))
    assert found(ledger_of(reviewed.home), old)[::3] == [4, 40]


def test_reviews_on_another_model_say_nothing_of_those_on_the_main_one(reviewed):
    old = reviewed.chats(2, days_ago=30)
    reviewed.chats(5, days_ago=2, seen="log", model=MINI)
    assert found(ledger_of(reviewed.home), old)[0] == 4


def test_reviews_that_never_ran_lower_the_estimate_of_their_own_kind_alone(reviewed):
    def runs(days_ago, **how):
        for n in range(9):
            id = f"cron_0123456789ab_202612{days_ago:02}_00000{n}"
            at = NOW - days_ago * DAY + n * HOUR
            yield reviewed.chat(at, id=id, source="cron", calls=(0, 0), turns=1, **how)

    old_runs, old_chats = list(runs(20)), reviewed.chats(2, days_ago=30)
    ledger = ledger_of(reviewed.home)
    before = found(ledger, old_runs), found(ledger, old_chats)
    list(runs(2, seen="log"))
    ledger.refresh()
    assert found(ledger, old_runs)[1] == pytest.approx(before[0][1] / 5, rel=0.1)
    assert found(ledger, old_chats)[0] == before[1][0] == 4


def test_a_refreshed_ledger_equals_a_rebuilt_one_and_seldom_redoes_the_past(reviewed):
    old = reviewed.chats(4, days_ago=30)
    live = reviewed.chat(NOW - DAY, seen="log", turns=4, source="telegram")
    ledger, redone = ledger_of(reviewed.home), []
    for sightings in range(5, 13):
        reviewed.turn(live)
        if replayed_by_refresh(ledger) > 1:
            redone.append(sightings)
    assert redone == [5, 9]
    refreshed = ledger.totals(HIDDEN), found(ledger, old)
    discard(ledger.path)
    rebuilt = ledger_of(reviewed.home)
    assert (rebuilt.totals(HIDDEN), found(rebuilt, old)) == refreshed
    reviewed.home.sql("DELETE FROM sessions WHERE id = ?", live.id)
    rebuilt.refresh()
    assert found(rebuilt, old) == refreshed[1]  # what was learnt from it is archived too
    Lens.open().apply(Lens.open().plan_forget([live.id]))
    rebuilt.refresh()
    assert found(rebuilt, old)[0] == 8


def test_a_cold_index_replays_each_session_once(reviewed):
    reviewed.chats(3, days_ago=30)
    reviewed.chats(3, days_ago=2, seen="log")
    ledger = ledger_of(reviewed.home)
    discard(ledger.path)
    assert replayed_by_refresh(ledger) == 6


@pytest.mark.parametrize("lost", ["1", "id % 14 BETWEEN 2 AND 5"])
def test_calls_whose_rows_are_gone_still_bring_reviews(reviewed, lost):
    chat = reviewed.chat(NOW - DAY, turns=12).end()
    reviewed.home.write("config.yaml", ONLY_SKILLS.replace("3", "6"))
    reviewed.home.sql("UPDATE sessions SET tool_call_count = 24")
    reviewed.home.sql(f"DELETE FROM messages WHERE {lost}")
    assert found(ledger_of(reviewed.home), [chat])[0] in (5, 6)


def test_a_first_turn_that_never_ended_brings_no_review(reviewed):
    chat = reviewed.chat(NOW - DAY, turns=4)
    reviewed.home.sql("DELETE FROM messages")
    assert found(ledger_of(reviewed.home), [chat])[0] == 0


def test_a_session_keeps_its_reviews_from_before_hermes_recorded_them(reviewed):
    chat = reviewed.chat(NOW - 9 * DAY)
    reviewed.turn(chat.wait(8 * DAY), seen=None)
    reviewed.home.insert(
        "session_model_usage",
        **{"session_id": chat.id, "model": OPUS, "task": "background_review"},
        **{"input_tokens": 9000, "first_seen": chat.at},
    )
    assert found(ledger_of(reviewed.home), [chat])[0] == 2


def test_a_review_thinks_as_long_as_the_sessions_calls(reviewed):
    reviewed.chat(NOW - DAY)
    reviewed.home.sql(
        "UPDATE sessions SET output_tokens = output_tokens + 1200, reasoning_tokens = 1200"
    )
    hidden = ledger_of(reviewed.home).totals(HIDDEN)
    assert (hidden.calls, hidden.reasoning, hidden.output) == (2, 400, 420)


@pytest.mark.parametrize(("seen", "is_floor"), [(None, True), ("log", False)])
def test_only_an_estimate_reads_as_a_floor(reviewed, lens, tmp_path, seen, is_floor):
    reviewed.chats(3, days_ago=2, seen=seen, turns=8)
    report, page = lens.json("report"), tmp_path / "report.html"
    assert (report["unrecorded"]["at_least"], report["totals"]["at_least"]) == (is_floor, False)
    lens("report", "--html", str(page))
    (finding,) = lens.json("findings", "--detectors", "review")["findings"]
    for text in (lens("report").stdout, lens("analyze").stdout, page.read_text(), finding["why"]):
        assert ("at least ~$" in " ".join(text.split())) == is_floor
