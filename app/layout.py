"""Fitting paragraphs and tables to the terminal. An id, a path or a figure is never broken."""

import shutil
import sys
import textwrap
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import click
from rich.cells import cell_len, chop_cells

from ..data.display import one_line, plain
from .blocks import Block, TextColumn, TextTable, Verbatim

_GAP = "  "
_NARROWEST_PROSE = 28
_WIDEST = 120  # a longer cell pushes its own row aside, and no other


def as_text(block: Block) -> str:
    width = shutil.get_terminal_size().columns if sys.stdout.isatty() else sys.maxsize
    if isinstance(block, Verbatim):
        return plain(block)
    if isinstance(block, str):
        return _paragraph(block, width)
    lines = _table(block, width) if block.rows else [_dim(_paragraph(block.empty, width))]
    if block.title:
        lines.insert(0, click.style(_paragraph(one_line(block.title), width), bold=True))
    return "\n".join(lines)


@dataclass(eq=False)
class _Strip:
    """A column's cells, from its heading down."""

    column: TextColumn[Any]
    cells: list[str]
    width: int
    wraps: bool = False

    @property
    def is_prose(self) -> bool:
        return self.width > _NARROWEST_PROSE and any(" " in cell for cell in self.cells[1:])

    def lines(self, row: int) -> list[str]:
        return _wrap(self.cells[row], self.width) if self.wraps else [self.cells[row]]

    def padded(self, text: str) -> str:
        space = " " * (self.width - cell_len(text))
        return space + text if self.column.value else text + space


def _table(table: TextTable[Any], width: int) -> list[str]:
    beside, under = _fitted(_strips(table), width)

    def side_by_side(row: int) -> list[str]:
        stacks = zip_longest(*(strip.lines(row) for strip in beside), fillvalue="")
        return [_GAP.join(map(_Strip.padded, beside, texts)).rstrip() for texts in stacks]

    lines = list(map(_dim, side_by_side(0)))
    for row in range(1, len(table.rows) + 1):
        lines += side_by_side(row)
        for strip in under:
            lines += [_GAP + line for line in _wrap(strip.cells[row], width - len(_GAP))]
    return lines


def _strips(table: TextTable[Any]) -> list[_Strip]:
    """A column with nothing in it is left out."""
    strips = []
    for column, *shown in zip(table.columns, *table.cells(), strict=True):
        if any(shown):
            cells = [column.heading, *shown]
            strips.append(_Strip(column, cells, min(_WIDEST, max(map(cell_len, cells)))))
    return strips


def _fitted(strips: list[_Strip], width: int) -> tuple[list[_Strip], list[_Strip]]:
    """The strips that stand side by side, and the prose that has no room but under them."""
    prose = [strip for strip in strips if strip.is_prose]
    fixed = [strip for strip in strips if not strip.is_prose]
    spare = [strip for strip in fixed if strip.column.spare]
    while spare and _span(fixed) > width:
        fixed.remove(spare.pop())
    room = (width - _span(fixed)) // max(1, len(prose)) - len(_GAP)
    if room < _NARROWEST_PROSE:
        return fixed, prose
    for strip in prose:
        strip.width, strip.wraps = min(strip.width, room), width < sys.maxsize
    return [strip for strip in strips if strip in fixed or strip in prose], []


def _span(strips: list[_Strip]) -> int:
    return sum(strip.width + len(_GAP) for strip in strips) - len(_GAP)


def _wrap(text: str, width: int, indent: str = "") -> list[str]:
    """textwrap takes a wide character for a narrow one, so such lines need another cut."""
    width = max(2, width)
    lines = textwrap.wrap(
        text, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
    )
    return [
        cut for line in lines for cut in ([line] if line.isascii() else chop_cells(line, width))
    ]


def _paragraph(text: str, width: int) -> str:
    """What is wrapped keeps its line's indent."""
    return "\n".join(
        "\n".join(_wrap(line, width, " " * (len(line) - len(line.lstrip(" -")))))
        for line in plain(text).splitlines()
    )


def _dim(text: str) -> str:
    return click.style(text, dim=True)
