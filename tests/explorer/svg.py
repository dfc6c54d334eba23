"""A screen as an SVG that needs no particular font: blocks and bars are drawn as rectangles."""

import re
from html import escape

from rich.cells import cell_len

WIDE, HIGH, MARGIN = 8, 16, 10
# A glyph's left, top, width and height within its cell.
SHAPES = {glyph: (0, HIGH - 2 * n, WIDE, 2 * n) for n, glyph in enumerate("▁▂▃▄▅▆▇█", 1)} | {
    "▀": (0, 0, 8, 8),
    "▘": (0, 0, 4, 8),
    "▌": (0, 0, 4, 16),
    "━": (0, 6, 8, 4),
    "╸": (0, 6, 4, 4),
}
PIECES = re.compile(r"[!-~]+(?: [!-~]+)*|(\S)\1*")


def draw(strips, background):
    shapes, words = [], []

    def rectangle(x, y, width, height, colour):
        shapes.append(f'<path d="M{x} {y}h{width}v{height}h-{width}z" fill="{colour}"/>')

    for row, strip in enumerate(strips):
        left, y = MARGIN, MARGIN + row * HIGH
        for text, style, _ in strip.simplify():
            ink, paper = (
                c.get_truecolor().hex if c else background for c in (style.color, style.bgcolor)
            )
            if style.reverse:
                ink, paper = paper, ink
            if paper != background:
                rectangle(left, y, cell_len(text) * WIDE, HIGH, paper)
            for piece in PIECES.finditer(text):
                x, cells = left + cell_len(text[: piece.start()]) * WIDE, cell_len(piece[0])
                if piece[1] in SHAPES:
                    dx, dy, width, height = SHAPES[piece[1]]
                    rectangle(x + dx, y + dy, (cells - 1) * WIDE + width, height, ink)
                else:
                    bold = ' font-weight="bold"' * bool(style.bold)
                    place = f'x="{x}" y="{y + 12}" textLength="{cells * WIDE}"'
                    words.append(f'<text {place} fill="{ink}"{bold}>{escape(piece[0])}</text>')
            left += cell_len(text) * WIDE
    width, height = strips[0].cell_length * WIDE + 2 * MARGIN, len(strips) * HIGH + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{background}"/>',
            f'<g shape-rendering="crispEdges">{"".join(shapes)}</g>',
            '<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="13.3">',
            f"{''.join(words)}</g></svg>\n",
        ]
    )
