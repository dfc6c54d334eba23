"""Tables and paragraphs in a narrow terminal."""

import sys

import click
import pytest
from rich.cells import cell_len

from hermes_lens.app.blocks import TextColumn, TextTable, Verbatim
from hermes_lens.app.layout import as_text

ID = "20261215_081440_8a2b06"
TITLE = "The test suite is red after the refactor, and nobody knows why"


@pytest.fixture
def shown(monkeypatch):
    def lines(block, width):
        monkeypatch.setenv("COLUMNS", str(width))
        monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
        return click.unstyle(as_text(block)).splitlines()

    return lines


def table(title=TITLE):
    columns = [
        TextColumn("id", lambda _: ID),
        TextColumn("title", lambda _: title),
        TextColumn("note", lambda _: ""),
        TextColumn("calls", lambda _: "112", lambda _: 112, spare=True),
        TextColumn("cost", lambda _: "$3.06", lambda _: 3.06),
    ]
    return TextTable("", columns, [None])


@pytest.mark.parametrize("title", [TITLE, "修复 " + "测试" * 40])
def test_at_any_width_it_fits_and_ids_stay_whole(shown, title):
    for width in range(30, 130):
        lines = shown(table(title), width)
        assert max(map(cell_len, lines)) <= width
        assert lines[1].startswith(ID) and lines[1].endswith("$3.06")


def test_prose_wraps_beside_then_moves_under_and_spare_columns_go_last(shown):
    assert shown(table(), 120)[1] == f"{ID}  {TITLE}    112  $3.06"
    assert shown(table(), 80)[2].split() == ["and", "nobody", "knows", "why"]
    assert shown(table(), 64)[1:] == [f"{ID}    112  $3.06", f"  {TITLE}"]
    assert shown(table(), 32)[0].split() == ["id", "cost"]


def test_a_pipe_gets_a_row_a_line():
    assert len(as_text(table(TITLE * 9)).splitlines()) == 2


def test_what_is_to_be_copied_is_not_wrapped(shown):
    assert len(shown(TITLE, 40)) == 2
    assert shown(Verbatim(TITLE), 40) == [TITLE]
