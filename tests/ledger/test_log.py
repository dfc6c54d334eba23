import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_lens.data.hermes.agent_log import LogCursor, read_new_calls
from hermes_lens.data.hermes.home import Profile
from hermes_lens.data.ledger.views import Scope

from ..homes import DAY, HOUR, NOW, OPUS
from .helpers import call_line, ledger_of, log_line, ref, turn_line

REVIEW = "Review the conversation above and update the skill library."
ENDED = "Turn ended: reason=text_response model=m api_calls={}/{} budget=1/1"


def read(home, cursor=None):
    return read_new_calls(Profile.at("default", home.path), cursor or LogCursor(), [])


def metered_chat(home, calls):
    """A session whose calls are (time, prompt, cached), with a log that says so."""
    chat = home.session(at=calls[0][0] - 5)
    lines = []
    for number, (at, prompt, cached) in enumerate(calls, 1):
        chat.at = at - 2
        chat.user().row("assistant", "Done.")
        chat.bill(0, cached, prompt - cached, 10)
        lines.append(call_line(at, chat.id, number, prompt, cached))
    return chat, lines


@pytest.mark.parametrize("zone_hours", [0, -5, 5.5])
def test_the_log_makes_days_exact_in_whatever_zone_it_was_written(home, lens, zone_hours):
    calls = [(NOW - 2 * DAY, 6000, 0), (NOW - HOUR, 9000, 0)]
    chat, _ = metered_chat(home, calls)
    lines = [call_line(at + zone_hours * HOUR, chat.id, 1, prompt) for at, prompt, _ in calls]
    home.write("logs/agent.log", "".join(lines))
    days = {day["name"]: (day["tokens"], day["basis"]) for day in lens.json("report")["by_day"]}
    assert days == {"2026-12-18": (6010, "billed"), "2026-12-20": (9010, "billed")}
    assert lens.json("health")["log_coverage"] == 1


def test_a_log_that_disagrees_with_the_counters_is_not_used(home, lens):
    _, lines = metered_chat(home, [(NOW - HOUR, 6000, 0)])
    home.write("logs/agent.log", lines[0].replace("in=6000", "in=7000"))
    assert lens.json("report")["totals"]["tokens"] == 6010
    assert lens.json("health")["log_coverage"] == 0


def test_a_lost_cache_names_its_cause(home):
    start = NOW - DAY
    calls = [
        (start, 6000, 0),
        (start + 9, 6100, 6000),
        (start + 20, 6200, 0),
        (start + 30, 6300, 6200),
    ]
    chat, lines = metered_chat(home, [*calls, (start + 1230, 6400, 0)])
    home.write("logs/agent.log", "".join(lines))
    losses = [call.cache_loss for call in ledger_of(home).session(ref(chat)).calls]
    assert losses == [None, None, "the start of the prompt changed", None, "idle for 20m"]


def test_each_line_is_read_once_across_appends_and_rotation(home):
    lines = [call_line(NOW + n, "s", n, 1000 + n) for n in range(1, 6)]
    log, cursor = home.write("logs/agent.log", lines[0] + lines[1][:70]), LogCursor()
    assert [call.prompt for call in read(home, cursor)] == [1001]
    log.write_text("".join(lines[:3]))
    log.rename(log.with_name("agent.log.1"))
    log.write_text("".join(lines[3:]).replace("\n", "\r\n"))
    assert [call.prompt for call in read(home, cursor)] == [1002, 1003, 1004, 1005]
    assert read(home, cursor) == []


def test_a_review_is_told_from_a_turn_that_interleaves_with_it(home):
    lines = [
        turn_line(NOW, "s", REVIEW),
        call_line(NOW + 1, "s", 1, 100),
        turn_line(NOW + 2, "s", "And another thing"),
        call_line(NOW + 3, "s", 12, 200),
        log_line(NOW + 4, "s", ENDED.format(1, 90)),
        call_line(NOW + 5, "s", 2, 300),
        log_line(NOW + 6, "s", ENDED.format(2, 16)),
        call_line(NOW + 7, "s", 3, 400),
    ]
    home.write("logs/agent.log", "".join(lines))
    assert [call.prompt for call in read(home) if call.review] == [100, 300]


def test_calls_after_a_compression_go_to_the_new_session(home):
    moved = log_line(NOW, "old", "context compression done: session=new messages=37->24")
    home.write("logs/agent.log", moved + call_line(NOW + 1, "old", 19, 100))
    assert [call.session for call in read(home)] == ["new"]


def test_reviews_are_measured_from_the_log_and_never_also_from_the_table(home, lens):
    chat, lines = metered_chat(home, [(NOW - HOUR, 6000, 0)])
    lines += [
        turn_line(chat.at + 1, chat.id, REVIEW),
        call_line(chat.at + 5, chat.id, 1, 7000, 6000),
    ]
    home.write("logs/agent.log", "".join(lines))
    hidden = lens.json("report")["unrecorded"]
    assert (hidden["tokens"], hidden["calls"], hidden["basis"]) == (7010, 1, "measured")
    assert hidden["usd"] == pytest.approx((6000 * 0.5 + 1000 * 6.25 + 10 * 25) / 1e6)
    home.insert(
        "session_model_usage",
        session_id=chat.id,
        model=OPUS,
        task="background_review",
        input_tokens=7010,
    )
    report = lens.json("report")
    assert (report["unrecorded"]["tokens"], report["totals"]["tokens"]) == (0, 6010 + 7010)


@pytest.mark.parametrize(("interval", "reviews"), [(10, 2), (5, 4), (0, 0)])
def test_without_a_log_reviews_are_estimated_from_the_nudges(home, interval, reviews):
    home.write(
        "config.yaml",
        f"memory: {{nudge_interval: {interval}}}\nskills: {{creation_nudge_interval: 0}}",
    )
    chat = home.session()
    for _ in range(21):
        chat.user().answer()
    hidden = ledger_of(home).totals(Scope(unrecorded=True))
    assert (hidden.calls, hidden.tokens > 5500 * reviews - 1) == (reviews, True)
    assert hidden.estimated == bool(reviews)


def test_nudge_counters_carry_across_a_continuation(home):
    parent = home.session()
    for _ in range(6):
        parent.user().answer()
    child = home.session(at=parent.end("compression").at, parent_session_id=parent.id)
    for _ in range(6):
        child.user().answer()
    assert ledger_of(home).totals(Scope(unrecorded=True, session=ref(child))).calls == 1


@settings(max_examples=60)
@given(st.data())
def test_a_mangled_line_costs_only_itself(tmp_path_factory, data):
    good = call_line(NOW, "s", 1, 777, 500).encode()
    line = data.draw(st.sampled_from([good, turn_line(NOW, "t", REVIEW).encode()]))
    at = data.draw(st.integers(0, len(line) - 1))
    junk = data.draw(st.binary(max_size=8) | st.sampled_from([b"9" * 5000, b"?", b"\0" * 70_000]))
    folder = tmp_path_factory.mktemp("log")
    (folder / "logs").mkdir()
    (folder / "logs" / "agent.log").write_bytes(line[:at] + junk + line[at + 1 :] + b"\n" + good)
    calls = read_new_calls(Profile.at("default", folder), LogCursor(), [])
    assert (calls[-1].prompt, calls[-1].cache_read) == (777, 500)
    assert all(call.cache_read <= call.prompt for call in calls)
