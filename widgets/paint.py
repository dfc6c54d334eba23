"""Small pieces of drawing: text that fits, bars, and lines for the Line API."""

import re
from collections.abc import Mapping
from itertools import chain, repeat

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from ..data.display import one_line
from .theme import colour_of, fill_of

_LONGEST_CELL = 400
_LEAD = re.compile(r" *(?:\d\d?\. |- )?")


def safe(stored: str) -> str:
    return one_line(stored[:_LONGEST_CELL])


def text(stored: str, style: str = "") -> Content:
    """Any text as one line that is shown and never obeyed, as markup or by the terminal."""
    return Content.styled(safe(stored), style)


def fit(content: Content, width: int, right: bool = False) -> Content:
    """Exactly `width` cells, cut with an ellipsis or padded."""
    if content.cell_length > width:
        content = content.truncate(max(0, width), ellipsis=width > 0)
    room = width - content.cell_length
    return content.pad_left(room) if right else content.pad_right(room)


def spread(left: Content, right: Content, width: int) -> Content:
    """One piece at each end of a line; the left one gives way."""
    return fit(left, width - right.cell_length) + right


def wrapped(line: Content, width: int) -> list[Content]:
    """Further lines hang under the first one's indent, number or dash."""
    if line.cell_length <= width:
        return [line]
    lead = min(found.end() if (found := _LEAD.match(line.plain)) else 0, width // 2)
    margins = chain([line[:lead]], repeat(Content(" " * lead)))
    return [
        margin + rest for margin, rest in zip(margins, line[lead:].wrap(width - lead), strict=False)
    ]


def bar(length: float) -> str:
    """Anything above zero shows at least a sliver."""
    halves = max(1, round(length * 2)) if length > 0 else 0
    return "━" * (halves // 2) + "╸" * (halves % 2)


def stacked(parts: Mapping[str, float], width: float, no_color: bool) -> Content:
    """A bar of categories, side by side."""
    whole, reached, drawn, pieces = sum(parts.values()), 0.0, 0, []
    for category, amount in parts.items():
        reached += amount
        edge = round(reached / whole * width) if whole else 0
        pieces.append((fill_of(category, no_color, "━") * (edge - drawn), colour_of(category)))
        drawn = edge
    return Content.assemble(*pieces)


def strip(content: Content, width: int, base: Style) -> Strip:
    pieces = fit(content, width).render(base, end="")
    return Strip([Segment(piece, style.rich_style) for piece, style in pieces], width)
