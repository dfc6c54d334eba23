from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from textual.app import App

from hermes_lens.widgets.columns import GAP, Bar, Column, share_out
from hermes_lens.widgets.table import Table
from hermes_lens.widgets.theme import DARK

from .driver import drive


class Fruit(NamedTuple):
    name: str
    weight: int
    origin: str = "somewhere"


FRUIT = [Fruit("apple", 20), Fruit("banana", 40), Fruit("cherry", 10)]
COLUMNS = [
    Column("name", lambda fruit: fruit.name, width=10),
    Column("origin", lambda fruit: fruit.origin, width=9, drop=2),
    Column("weight", lambda fruit: str(fruit.weight), lambda fruit: fruit.weight),
    Bar(lambda fruit: fruit.weight),
]


class Bench(App):
    def __init__(self, rows, columns=COLUMNS, **options):
        super().__init__()
        self.register_theme(DARK)
        self.theme, self.opened = DARK.name, []
        self.table = Table(lambda fruit: fruit.name, self.opened.append, **options)
        self.content = columns, rows

    def compose(self):
        yield self.table

    def on_mount(self):
        self.table.show(*self.content)


def names(app):
    return [fruit.name for fruit in app.table.rows]


async def test_keys_move_sort_and_open():
    async with drive(app := Bench(FRUIT)) as ui:
        await ui.press("j", "enter", "G", "l", "k", "k", "k", "right")
        assert [fruit.name for fruit in app.opened] == ["banana", "cherry", "apple"]
        await ui.press("s")
        assert names(app) == ["banana", "apple", "cherry"]
        assert "▾weight" in ui.lines[0]
        await ui.press("r")
        assert names(app) == ["cherry", "apple", "banana"]
        assert "▴weight" in ui.lines[0]


async def test_bars_are_in_proportion():
    async with drive(Bench(FRUIT), (56, 10)) as ui:
        apple, banana, cherry = (
            sum(" ▏▎▍▌▋▊▉█".find(glyph) for glyph in line if glyph in "▏▎▍▌▋▊▉█") / 8
            for line in ui.lines[1:4]
        )
    assert (apple, cherry) == pytest.approx((banana / 2, banana / 4), abs=0.07)
    assert banana > 10


@pytest.mark.parametrize(
    ("words", "left"),
    [("AN", ["banana"]), ("!an", ["apple", "cherry"]), ("where rr", ["cherry"]), ("(", [])],
)
async def test_filter(words, left):
    async with drive(app := Bench(FRUIT)) as ui:
        app.table.apply_filter(words)
        await ui.settle()
        assert names(app) == left
        assert ("No row matches" in ui.text) == (not left)


async def test_cursor_and_marks_follow_their_rows_through_a_reload():
    async with drive(app := Bench(FRUIT, markable=lambda fruit: fruit.name != "cherry")) as ui:
        await ui.press("space", "j", "space", "k")
        app.table.show(COLUMNS, [Fruit("date", 5), FRUIT[2], FRUIT[0], FRUIT[1]])
        await ui.settle()
        assert "banana" in ui.cursor
        assert app.table.marked == [FRUIT[0]]
        assert [line[3] for line in ui.lines[1:5]] == ["○", " ", "●", "○"]
        await ui.press("ctrl+a", "ctrl+a")
        assert [fruit.name for fruit in app.table.marked] == ["date", "apple", "banana"]


async def test_the_mouse_chooses_sorts_and_opens():
    async with drive(app := Bench(FRUIT)) as ui:
        await ui.pilot.click(Table, (5, 3))
        assert "cherry" in ui.cursor
        await ui.pilot.click(Table, (ui.lines[0].index("weight"), 0))
        await ui.pilot.double_click(Table, (5, 1))
        assert app.opened == [FRUIT[1]]


async def test_wide_characters_keep_the_columns_in_line():
    rows = [Fruit("苹果" * 30, 7), Fruit("x苹果" * 30, 8), Fruit("pear", 9)]
    async with drive(Bench(rows), (44, 6)) as ui:
        ends = {cell_len(ui.lines[n + 1].split(str(n + 7))[0]) for n in range(3)}
    assert len(ends) == 1


async def test_a_narrow_table_drops_columns_but_not_the_one_sorted_by():
    async with drive(Bench(FRUIT), (30, 6)) as ui:
        assert "origin" not in ui.text
        await ui.press("s", "s")
        assert "origin▴" in ui.text


async def test_only_the_rows_in_sight_are_drawn():
    drawn = set()
    weight = Column(
        "weight", lambda fruit: drawn.add(fruit) or str(fruit.weight), lambda f: f.weight
    )
    rows = [Fruit(f"fruit {n}", n) for n in range(55_000)]
    async with drive(Bench(rows, [COLUMNS[0], weight])) as ui:
        await ui.press("G")
        assert "54999" in ui.cursor
        await ui.press("s", "pagedown")
        assert "54977" in ui.cursor
    assert len(drawn) < 200


@given(st.integers(20, 250), st.integers(4, 120), st.integers(6, 40))
def test_columns_never_pass_the_width(width, name, origin):
    placed = share_out(COLUMNS, [name, origin, 7, 60], width, None)
    assert sum(cells + GAP for _, cells in placed) - GAP <= width
    assert {"name", "weight"} <= {column.heading for column, _ in placed}
