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
    title = [click.style(_paragraph(one_line(block.title), width), bold=True)] * bool(block.title)
    body = _table(block, width) if block.rows else [_dim(_paragraph(block.empty, width))]
    return "\n".join([*title, *body])


@dataclass(eq=False)
class _Strip:
    """A column's cells, from its heading down."""

    column: TextColumn[Any]
    cells: list[str]
    width: int

    @property
    def is_prose(self) -> bool:
        return self.width > _NARROWEST_PROSE and any(" " in cell for cell in self.cells[1:])

    def padded(self, text: str) -> str:
        space = " " * (self.width - cell_len(text))
        return space + text if self.column.value else text + space


def _table(table: TextTable[Any], width: int) -> list[str]:
    strips = [
        _Strip(column, cells, min(_WIDEST, max(map(cell_len, cells))))
        for column, *shown in zip(table.columns, *table.cells(), strict=True)
        if any(shown) and (cells := [column.heading, *shown])
    ]
    prose = [strip for strip in strips if strip.is_prose]
    fixed = [strip for strip in strips if not strip.is_prose]
    while _span(fixed) > width and (spare := [strip for strip in fixed if strip.column.spare]):
        fixed.remove(spare[-1])
    room = (width - _span(fixed)) // max(1, len(prose)) - len(_GAP)
    # Prose that has no room beside the other cells goes on lines of its own, under them.
    under = prose if room < _NARROWEST_PROSE else []
    beside = [strip for strip in strips if strip in fixed or (strip in prose and not under)]
    wrapped = [strip in prose and width < sys.maxsize for strip in beside]
    for strip in prose:
        strip.width = min(strip.width, room)

    lines = []
    for row in range(len(table.rows) + 1):
        stacks = [
            _wrap(strip.cells[row], strip.width) if wraps else [strip.cells[row]]
            for strip, wraps in zip(beside, wrapped, strict=True)
        ]
        for texts in zip_longest(*stacks, fillvalue=""):
            line = _GAP.join(map(_Strip.padded, beside, texts)).rstrip()
            lines.append(line if row else _dim(line))
        for strip in under if row else ():
            lines += [_GAP + line for line in _wrap(strip.cells[row], width - len(_GAP))]
    return lines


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
