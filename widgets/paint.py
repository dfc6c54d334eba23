"""Small pieces of drawing: text that fits, bars, and lines for the Line API."""

import re
from collections.abc import Iterable, Mapping
from itertools import chain, repeat

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.style import Style

from ..data.display import one_line, plain
from .theme import colour_of, fill_of

_LONGEST_CELL, _LONGEST_TITLE = 400, 4000
_LEAD = re.compile(r" *(?:\d\d?\. |- )?")
_CODE = re.compile(r"`([^`\n]+)`")
_EIGHTHS = ("", *"▏▎▍▌▋▊▉")


def safe(stored: str) -> str:
    return one_line(stored[:_LONGEST_CELL])


def text(stored: str, style: str = "") -> Content:
    """Any text as one line that is shown and never obeyed, as markup or by the terminal."""
    return Content.styled(safe(stored), style)


def whole_text(stored: str, style: str = "") -> Content:
    """`text` for a place that wraps, and so has room for far more."""
    return Content.styled(one_line(stored[:_LONGEST_TITLE]), style)


def prose(words: str, style: str = "") -> Content:
    """Our own sentences, in which backticks set off code. Nothing else in them is obeyed."""
    pieces = _CODE.split(plain(words))
    marked = [(piece, "bold $code" if place % 2 else "") for place, piece in enumerate(pieces)]
    return Content.assemble(*marked).stylize_before(style)


def phrase(words: str, style: str = "") -> Content:
    """`prose` as one line."""
    return prose(one_line(words), style)


def quoted_code(words: str) -> str:
    """`prose` for a place that takes no styles."""
    return _CODE.sub(r"“\1”", plain(words))


def clickable(content: Content, action: str) -> Content:
    return content.stylize(Style.from_meta({"@click": action}))


def key_hint(key: str, meaning: str, action: str) -> Content:
    return clickable(Content.assemble((key, "bold $accent"), (f" {meaning}", "$muted")), action)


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


def paragraphs(words: Content, width: int) -> list[Content]:
    return [part for line in words.split(allow_blank=True) for part in wrapped(line, width)]


def flowed(entries: Iterable[Content], width: int, gap: int = 2) -> list[Content]:
    """Side by side, on as many lines as they need."""
    lines: list[Content] = []
    for entry in filter(None, entries):
        if lines and lines[-1].cell_length + entry.cell_length + gap <= width:
            lines[-1] += entry.pad_left(gap)
        else:
            lines.append(entry)
    return lines


def fitting(facts: Iterable[Content], width: int, gap: int = 3) -> Content:
    """The first fact and as many others as fit on one line, so that none is cut in half."""
    first, *rest = [fact for fact in facts if fact] or [Content()]
    line = first.truncate(max(1, width), ellipsis=True)
    for fact in rest:
        if line.cell_length + gap + fact.cell_length <= width:
            line += fact.pad_left(gap)
    return line


def bar(length: float) -> str:
    """Anything above zero shows at least a sliver."""
    eighths = max(1, round(length * 8)) if length > 0 else 0
    return "█" * (eighths // 8) + _EIGHTHS[eighths % 8]


def stacked(parts: Mapping[str, float], width: float, no_color: bool) -> Content:
    """A bar of categories, side by side."""
    whole, reached, drawn, pieces = sum(parts.values()), 0.0, 0, []
    for category, amount in parts.items():
        reached += amount
        edge = round(reached / whole * width) if whole else 0
        pieces.append((fill_of(category, no_color, "█") * (edge - drawn), colour_of(category)))
        drawn = edge
    return Content.assemble(*pieces)


def strip(content: Content, width: int, base: Style) -> Strip:
    pieces = fit(content, width).render(base, end="")
    return Strip([Segment(piece, style.rich_style) for piece, style in pieces], width)
