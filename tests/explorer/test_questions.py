"""The usual questions, each answered within five keys from launch at 80×24."""

import re

import pytest

from hermes_lens.data.display import count, money
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.results.bill import Scope
from tests.homes import words

from .driver import explore


@pytest.mark.parametrize(
    ("keys", "shown"),
    [
        ("b", ["Recorded by Hermes", "invoice"]),
        ("a b", ["Why is my bill higher?"]),
        ("", ["today", "yesterday"]),
        ("a d", ["▸ Sun Dec 20 2026", "Sat Dec 19 2026"]),
        ("a f", ["A call from", "tool schemas", "system prompt"]),
        ("a r", ["▸ Lunch plans", "telegram", "Dec 20 11:00"]),
        ("5", ["inbox check", "per run", "of the whole bill"]),
        ("a j", ["inbox check"]),
        ("a c", ["cache reads", "cache writes", "cached"]),
        ("a t", ["▸ main", "Unrecorded"]),
        ("a l enter", ["Fix the checkout", "10 calls", "call 1"]),
        ("a m", ["▸ anthropic/claude-opus-4.6", "openai/gpt-5.4-mini"]),
        ("a s", ["▾with children", "▸ Fix the checkout"]),
        ("a c", ["▸ Fix the checkout", "idle for 2h"]),
        ("a c enter", ["Call 5", "✕ cache lost: idle"]),
        ("a g", ["Space", "▸", "state.db", "no leftover files", "sessions prune"]),
        ("5 enter", ["default · "]),
        ("3 enter", ["▾size", "cat log →", "▸ ■ terminal", "9×"]),
    ],
)
async def test_question(shop, keys, shown):
    async with explore(shop.open()) as ui:
        await ui.press(*keys.split())
        assert [word for word in shown if word not in ui.text] == [], ui.text


async def test_the_figures_are_the_ledgers(shop):
    async with explore(shop.open()) as ui:
        view = ui.app.view
        totals = view.lens.totals(view.scope)
        assert money(totals.usd) in ui.lines[3] and f"{count(totals.tokens)} tokens" in ui.lines[4]
        today = view.lens.totals(Scope(day="2026-12-20", source="telegram"))
        assert re.search(rf"today +{re.escape(money(today.usd))}", ui.text)
        await ui.press("a", "s")
        task = view.lens.sessions(view.scope)[0]
        assert task.tree_usd > task.usd
        assert money(task.tree_usd) in ui.cursor


async def test_where_the_cache_broke_and_why(shop):
    async with explore(shop.open()) as ui:
        await ui.press("a", "l", "enter", "n")
        assert "Call 5" in ui.text
        assert "✕ cache lost: idle" in ui.text


async def test_unrecorded_reviews_open_their_sessions(recorded):
    async with explore(find_home(recorded("v0.19"))) as ui:
        await ui.press("a", "t", "tab")
        assert "background review" in ui.cursor
        await ui.press("enter", "enter")
        assert "more, unrecorded" in ui.text
        assert "◆ review" in ui.text


async def test_where_a_long_session_should_have_been_cut(home):
    session = home.session().user().tool("terminal", words(40_000), command="cat log").answer()
    for _ in range(40):
        session.user().answer()
    async with explore(home.open()) as ui:
        await ui.press("a", "l", "enter")
        assert "✂ Best cut before call 3 to sum up" in ui.text
        await ui.press("n")
        assert "Call 3" in ui.text and "✂ cut here" in ui.text


async def test_side_calls_are_counted_apart_from_the_charts(recorded):
    async with explore(find_home(recorded("v0.19"))) as ui:
        await ui.press("a", "l", "enter")
        detail = ui.app.screen.detail
        assert f"not drawn: {detail.session.calls - len(detail.calls)} side call" in ui.text
