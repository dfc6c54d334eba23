"""The usual questions, each answered within five keys from launch at 80×24."""

import pytest

from hermes_lens.data.display import count, money
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.ledger.views import Scope

from .driver import explore


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ("b", ["Recorded by Hermes", "not an"]),
        ("a b", ["Why is my bill higher?"]),
        ("", ["today", "yesterday"]),
        ("a d", ["▸ Sun Dec 20 2026", "Sat Dec 19 2026"]),
        ("a f", ["A call from", "tool schemas", "system prompt"]),
        ("a r", ["▸ Lunch plans", "Dec 20 11:00"]),
        ("5", ["inbox check", "per run", "of the whole bill"]),
        ("a j", ["inbox check"]),
        ("a c", ["cache reads", "cache writes", "cached"]),
        ("a t", ["▸ main", "Unrecorded"]),
        ("a l enter", ["Fix the checkout", "10 calls", "call 1"]),
        ("a m", ["▸ anthropic/claude-opus-4.6", "openai/gpt-5.4-mini"]),
        ("a s", ["▾with children", "▸ Fix the checkout"]),
        ("3 enter", ["▾size", "▸ ■ terminal", "9×"]),
    ],
)
async def test_question(shop, keys, words):
    async with explore(shop.open()) as ui:
        await ui.press(*keys.split())
        assert [word for word in words if word not in ui.text] == [], ui.text


async def test_the_figures_are_the_ledgers(shop):
    async with explore(shop.open()) as ui:
        view = ui.app.view
        totals = view.ledger.totals(view.scope)
        assert f"{money(totals.usd)}   {count(totals.tokens)} tokens" in ui.text
        today = view.ledger.totals(Scope(day="2026-12-20", source="telegram"))
        assert f"{money(today.usd)} today" in ui.text
        await ui.press("a", "s")
        task = view.ledger.sessions(view.scope)[0]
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
