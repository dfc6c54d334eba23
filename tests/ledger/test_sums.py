"""Whatever the transcript and the counters, the parts sum to the whole and none is negative."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_lens.data.clock import Window
from hermes_lens.data.hermes.prompt import system_parts, user_parts
from hermes_lens.data.ledger.views import Scope
from hermes_lens.data.shares import apportion

from ..homes import COUNTERS, DAY, MINI, NOW, OPUS, HomeBuilder, words
from .helpers import BUCKETS, assert_parts_sum, call_line, ledger_of

TEXTS = [
    *(None, "", "ok", words(3000), "建议先补一个测试。" * 90, "[CONTEXT SUMMARY]: so far"),
    *(
        f"[Note: model was just switched from {OPUS} to {MINI} via x.]",
        '\0json:[{"type": "image"}]',
    ),
    '[IMPORTANT: The user has invoked the "deploy" skill, now]' + words(50),
]


def counters(rng):
    """With no regard for the transcript."""
    row = {
        name: rng.choice([0, 1, 7, rng.randrange(10**4), rng.randrange(10**8)]) for name in COUNTERS
    }
    status = rng.choice([None, "estimated", "unknown", "included"])
    row |= {"cost_status": status, "estimated_cost_usd": rng.choice([0, 0.001, 0.7, 1e6])}
    return row | {"api_call_count": rng.choice([0, 1, 3, 9, 40, 10**6])}


def chaos(home, rng):
    ids, log = [], []
    for number in range(8):
        id, at = f"s{number}", NOW - rng.uniform(0, 5 * DAY)
        home.insert(
            "sessions",
            id=id,
            source="cli",
            model=rng.choice([OPUS, MINI, "nameless", None]),
            started_at=rng.choice([at, at, None]),
            system_prompt=rng.choice(TEXTS),
            parent_session_id=rng.choice([None, *ids]),
            ended_at=rng.choice([None, 1.7e9]),
            end_reason=rng.choice([None, "compression", "branched", "cli_close"]),
            **counters(rng),
        )
        ids.append(id)
        for _ in range(rng.choice([0, 0, 1, 3])):
            task, model = (
                rng.choice(["", "", "vision", "background_review"]),
                rng.choice([OPUS, MINI]),
            )
            seen = {"first_seen": at, "last_seen": rng.choice([None, at + DAY])}
            home.insert(
                "session_model_usage",
                session_id=id,
                task=task,
                model=model,
                **seen,
                **counters(rng),
            )
        for _ in range(rng.choice([0, 3, 25])):
            at += rng.choice([0, 5, 1000, 40_000, -300])
            call = rng.choice(["c1", "c2", "call_" + "x" * 20])
            asked = json.dumps([{"id": call, "function": {"name": "terminal", "arguments": "{}"}}])
            home.insert(
                "messages",
                session_id=id,
                role=rng.choice(["user", "assistant", "assistant", "tool"]),
                content=rng.choice(TEXTS),
                timestamp=rng.choice([at, at, None]),
                tool_call_id=call,
                tool_calls=rng.choice([None, asked]),
                reasoning=rng.choice([None, None, "hm " * 40]),
                active=rng.choice([1, 1, 0]),
                compacted=rng.choice([0, 1]),
            )
        for n in range(rng.choice([0, 1, 3])):
            log.append(
                call_line(at + n, id, n, rng.choice([0, 1, 5000]), 0, 0, rng.choice([OPUS, MINI]))
            )
    home.write("logs/agent.log", "".join(log))


@pytest.mark.parametrize("seed", range(25))
def test_parts_sum_to_the_whole(tmp_path, seed):
    home = HomeBuilder(tmp_path / "home")
    chaos(home, random.Random(seed))
    ledger = ledger_of(home)
    totals = assert_parts_sum(ledger, Scope())
    for bucket in ("input", "cache_read", "cache_write", "output"):
        (stored,) = home.sql(
            f"SELECT (SELECT sum({bucket}_tokens) FROM sessions)"
            f" + (SELECT total({bucket}_tokens) FROM session_model_usage WHERE task != '')"
        )
        assert getattr(totals, bucket) == stored[0]
    assert_parts_sum(ledger, Scope(Window.parse("2d")))
    for day in ledger.group(Scope(), "day")[:3]:
        assert assert_parts_sum(ledger, Scope(day=day.name)).tokens == day.tokens
    for session in ledger.sessions(Scope()):
        scope, detail = Scope(session=session.ref), ledger.session(session.ref)
        assert assert_parts_sum(ledger, scope).tokens == session.tokens
        messages = ledger.messages(scope, limit=1000)
        assert sum(row.tokens for row in messages) == session.tokens
        assert sum(row.usd or 0 for row in messages) == pytest.approx(session.usd or 0)
        main = ledger.totals(Scope(session=session.ref, task="main"))
        assert sum(call.tokens for call in detail.calls) == main.tokens
        assert all(sum(call.context.values()) == call.prompt for call in detail.calls)
        assert all(getattr(row, b) >= 0 for row in messages + detail.calls for b in BUCKETS)


@given(st.integers(0, 10**18), st.lists(st.floats(0, 1e12), min_size=1, max_size=9))
def test_apportioning_is_exact(total, weights):
    parts = apportion(total, weights)
    assert (sum(parts), len(parts)) == (total, len(weights))
    assert min(parts) >= 0


_MARKERS = [
    *(
        "<available_skills>",
        "</available_skills>",
        "## Skills",
        "# Project Context",
        "\n## AGENTS.md\n",
    ),
    *("\n" + "═" * 46 + "\nMEMORY (x)", "\n\nConversation started:", "\n"),
    *(
        '[IMPORTANT: The user has invoked the "a" skill',
        "The user has provided the following instruction",
    ),
]


@given(st.lists(st.sampled_from(_MARKERS).map(str.encode) | st.binary(max_size=5), max_size=12))
def test_a_prompts_parts_join_to_the_prompt(pieces):
    text = b"".join(pieces)
    for parts in (system_parts(text), user_parts(text)):
        assert b"".join(part.text for part in parts) == text
