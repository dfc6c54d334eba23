"""Printing a command's result: as JSON, CSV, Markdown, or text."""

import csv
import json
import re
import sys
from collections.abc import Iterable, Iterator
from typing import Any

import click

from ..data.display import one_line, plain
from .blocks import Block, TextTable
from .run import Run

FORMAT = 1
OVER_LIMIT = 3  # the exit status for a budget or --fail-on limit

_MARKDOWN = re.compile(r"([\\`*_\[\]<>|&~])")


def emit(
    run: Run, payload: dict[str, Any], blocks: Iterable[Block], attention: Iterable[Block] = ()
) -> None:
    """Print `payload` for --json, `attention` for --quiet, and otherwise `blocks`."""
    run.show_warnings()
    if run.json:
        whole = {"format": FORMAT, **payload, "warnings": list(dict.fromkeys(run.warnings))}
        if sys.stdout.isatty():
            click.echo(json.dumps(whole, indent=1))  # indenting is several times slower
        else:
            sys.stdout.writelines(_json_pieces(whole))
            click.echo()
    elif run.csv:
        _print_csv([block for block in blocks if isinstance(block, TextTable)])
    elif shown := list(attention if run.quiet else blocks):
        from .layout import as_text

        click.echo("\n\n".join(map(_markdown if run.markdown else as_text, shown)))


def _json_pieces(whole: dict[str, Any]) -> Iterator[str]:
    """A list goes item by item, since the whole text of a large home takes tens of megabytes."""
    for number, (key, value) in enumerate(whole.items()):
        yield f"{', ' if number else '{'}{json.dumps(key)}: "
        if isinstance(value, list) and value:
            for place, item in enumerate(value):
                yield f"{', ' if place else '['}{json.dumps(item)}"
            yield "]"
        else:
            yield json.dumps(value)
    yield "}"


def _print_csv(tables: list[TextTable[Any]]) -> None:
    """Tables with like columns share one header, and a first column tells them apart."""
    writer, header = csv.writer(sys.stdout, lineterminator="\n"), None
    for table in tables:
        which = [table.csv_name or table.title] if len(tables) > 1 else []
        headings = ["table"] * len(which) + [it.csv_name or it.heading for it in table.columns]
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
