"""Every way down keeps the part of the bill that it came from, and says which."""

import pytest

from hermes_lens.data.display import count
from hermes_lens.data.lens import Lens
from tests.homes import DAY, NOW

from .conftest import JOB
from .driver import explore


@pytest.fixture
def subscriber(home):
    for id, days in (("recent", 1), ("earlier", 20)):
        own = home.session(id, at=NOW - days * DAY, billing_mode="subscription_included")
        own.user().answer()
    home.sql("UPDATE sessions SET cost_status = 'included', estimated_cost_usd = 0")
    home.session("metered", at=NOW - DAY).user().answer()
    return home


async def test_the_subscription_row_keeps_its_filter_and_the_window(subscriber):
    async with explore(subscriber.open(), since="7d") as ui:
        await ui.press("b", "/subscription", "enter", "enter")
        included = ui.app.view.lens.totals(ui.app.view.scope).included_tokens
        assert "recent" in ui.text and "metered" not in ui.text and "earlier" not in ui.text
        assert f"{count(included)} tokens" in ui.text and "last 7 days" in ui.lines[0]
        await ui.press("v")  # it would show the whole bill
        assert not ui.app.screen.is_modal
        await ui.press("w", "a")
        assert "earlier" in ui.text and "metered" not in ui.text


async def test_a_stretch_of_the_quota_lists_only_what_the_subscription_covered(subscriber):
    async with explore(subscriber.open()) as ui:
        await ui.press("a", "o", "/last days", "enter", "enter")
        assert "only subscription" in ui.text
        assert "recent" in ui.text and "metered" not in ui.text and "earlier" not in ui.text


def test_the_sessions_of_each_gap_sum_to_it():
    with Lens.demo() as lens:
        scope = lens.scope(since="all")
        gaps = [gap for gap in lens.gaps(scope) if gap.row and gap.sessions]
        assert len(gaps) >= 4
        for gap in gaps:
            rows = lens.gap_sessions(gap, scope)
            assert sum(row.tokens for row in rows) == gap.row.tokens, gap.name
            assert {row.ref for row in rows} == set(gap.sessions)


def test_a_session_that_is_partly_in_a_gap_counts_with_that_part(home):
    chat = home.session("mixed").user().answer()
    home.insert(
        "session_model_usage", session_id=chat.id, model="my-own-model", task="vision",
        api_call_count=1, input_tokens=700,
    )  # fmt: skip
    lens = Lens.open(home.path)
    scope = lens.scope(since="all")
    [gap] = [gap for gap in lens.gaps(scope) if gap.sessions]
    assert [(row.id, row.tokens) for row in lens.gap_sessions(gap, scope)] == [("mixed", 700)]
    assert lens.totals(scope).tokens > 700


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("a m enter v d enter", ["Dec", "2026 · model anthropic/claude-opus-4.6"]),
        ("5 v d", ["only source cron"]),
        ("5 enter v m", [f"only job {JOB}", "default · "]),
        ("3 t v d", ["only tool results · terminal"]),
        ("3 t enter", ["only tool results · terminal", "last 30 days"]),
        ("2 enter v m", ["whole session"]),
        ("2 enter c", ["only children of task"]),
        ("w 7 4 down o", ["only tool schemas", "last 7 days"]),
    ],
)
async def test_the_masthead_names_the_scope(shop, keys, shown):
    async with explore(shop.open()) as ui:
        await ui.press(*keys.split())
        assert [words for words in shown if words not in "\n".join(ui.lines[:4])] == [], ui.text
