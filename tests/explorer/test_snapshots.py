"""How the widgets look, on fixed figures. `pytest --snapshot-update` accepts a change."""

import re

import pytest
from textual.app import App

from hermes_lens.data.display import count
from hermes_lens.data.results.bill import MONEY, Row
from hermes_lens.widgets.captions import legend
from hermes_lens.widgets.chart import Chart, Stack
from hermes_lens.widgets.figures import group_columns
from hermes_lens.widgets.table import Table
from hermes_lens.widgets.theme import CATEGORIES, DARK, LIGHT

ROWS = [
    Row(name=name, input=90_000 // place, usd=9 / place, basis="estimated", usd_basis="estimated")
    for place, name in enumerate(CATEGORIES, 1)
]


class Gallery(App):
    CSS = "Chart { height: 10; }"

    def __init__(self, theme):
        super().__init__()
        self.register_theme(theme)
        self.theme = theme.name

    def export_screenshot(self, **options):
        """Without the fonts, which a viewer would fetch from a CDN."""
        return re.sub(
            r"\s*@font-face \{.*?\}", "", super().export_screenshot(**options), flags=re.S
        )

    def compose(self):
        yield Table(lambda row: row.name)
        yield Chart("Context, call by call", print)

    def on_mount(self):
        whole = Row(input=sum(row.input for row in ROWS), usd=sum(row.usd for row in ROWS))
        columns = group_columns("Where it went", "category", MONEY, whole, self.no_color)
        self.query_one(Table).show(columns, ROWS, sort="cost")
        parts = [
            {"tool_schemas": 9000, "history": call % 20 * 400, "tool_results": call % 20 * 900}
            for call in range(34)
        ]
        stacks = [Stack(own, f"call {n + 1}", "▼" * (n == 20)) for n, own in enumerate(parts)]
        self.query_one(Chart).show(stacks, count, "", legend(parts[0], self.no_color))


@pytest.mark.parametrize("look", ["dark", "light", "no_color"])
def test_table_and_chart(snap_compare, monkeypatch, look):
    if look == "no_color":
        monkeypatch.setenv("NO_COLOR", "1")
    assert snap_compare(Gallery(LIGHT if look == "light" else DARK), press=["down"])
