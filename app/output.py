"""Printing a command's result: as JSON, CSV, Markdown, or tables for a terminal."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import click

from ..data.display import one_line, plain
from .options import Run

FORMAT = 1
OVER_LIMIT = 3  # the exit status for a budget or --fail-on limit

T = TypeVar("T")
_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~])")


@dataclass(frozen=True)
class Column(Generic[T]):
    """`show` spells a cell for people; `value`, if given, is the bare figure for CSV."""

    heading: str
    show: Callable[[T], str]
    value: Callable[[T], float | None] | None = None


@dataclass(frozen=True)
class Table(Generic[T]):
    title: str
    columns: Sequence[Column[T]]
    rows: Sequence[T]
    empty: str = "None."

    def cells(self) -> Iterable[list[str]]:
        return ([one_line(column.show(row)) for column in self.columns] for row in self.rows)


Block = str | Table[Any]


def emit(run: Run, payload: dict[str, Any], blocks: Callable[[], Iterable[Block]]) -> None:
    """Print `payload` for --json, and otherwise the paragraphs and tables of `blocks`."""
    warnings = list(dict.fromkeys(run.warnings))
    for warning in warnings:
        click.echo(f"warning: {one_line(warning)}", err=True)
    if run.json:
        indent = 1 if sys.stdout.isatty() else None  # indenting is several times slower
        click.echo(json.dumps({"format": FORMAT, **payload, "warnings": warnings}, indent=indent))
    elif run.csv:
        _print_csv([block for block in blocks() if isinstance(block, Table)])
    elif run.markdown:
        click.echo("\n\n".join(map(_markdown, blocks())))
    else:
        _print_text(list(blocks()))


def _print_csv(tables: list[Table[Any]]) -> None:
    """Tables with like columns share one header, and a first column tells them apart."""
    writer, header = csv.writer(sys.stdout, lineterminator="\n"), None
    for table in tables:
        which = [table.title] * (len(tables) > 1)
        headings = ["table"] * len(which) + [column.heading for column in table.columns]
        if headings != header:
            writer.writerows([[], headings] if header else [headings])
            header = headings
        for row in table.rows:
            cells = (c.value(row) if c.value else _inert(c.show(row)) for c in table.columns)
            writer.writerow([*map(_inert, which), *cells])


def _inert(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = one_line(text)
    return f"'{text}" if text.startswith(("=", "+", "-", "@")) else text


def _markdown(block: Block) -> str:
    def escaped(text: str) -> str:
        return _MARKDOWN.sub(r"\\\1", plain(text))

    if isinstance(block, str):
        return escaped(block).replace("\n", "  \n")
    title = f"### {escaped(one_line(block.title))}\n\n" if block.title else ""
    if not block.rows:
        return title + escaped(block.empty)
    lines = [
        [column.heading for column in block.columns],
        ["---:" if column.value else "---" for column in block.columns],
        *(list(map(escaped, cells)) for cells in block.cells()),
    ]
    return title + "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _print_text(blocks: list[Block]) -> None:
    from rich.console import Console
    from rich.table import Table as Grid
    from rich.text import Text

    # A pipe has no width to fit.
    console = Console(width=None if sys.stdout.isatty() else 200, highlight=False)
    with console.capture() as captured:
        for number, block in enumerate(blocks):
            if number:
                console.line()
            if isinstance(block, str):
                console.print(Text(plain(block)), soft_wrap=True)
                continue
            if block.title:
                console.print(Text(one_line(block.title), "bold"))
            grid = Grid(box=None, pad_edge=False, header_style="dim")
            for column in block.columns:
                figure = column.value is not None
                grid.add_column(
                    Text(column.heading),
                    justify="right" if figure else "left",
                    no_wrap=figure,
                    overflow="fold",
                )
            for cells in block.cells():
                grid.add_row(*map(Text, cells))
            console.print(grid if block.rows else Text(plain(block.empty), "dim"))
    for line in captured.get().splitlines():
        click.echo(line.rstrip())
