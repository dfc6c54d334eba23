"""A screen as an SVG that needs no particular font: blocks, bars and borders are shapes."""

import re
from html import escape

from rich.cells import cell_len

WIDE, HIGH, MARGIN = 8, 16, 10
# A glyph's left, top, width and height within its cell.
SHAPES = {glyph: (0, HIGH - 2 * n, WIDE, 2 * n) for n, glyph in enumerate("▁▂▃▄▅▆▇█", 1)} | {
    "▀": (0, 0, 8, 8),
    "▘": (0, 0, 4, 8),
    "─": (0, 8, 8, 1),
    "━": (0, 7, 8, 2),
}
SHAPES |= {glyph: (0, 0, n, HIGH) for n, glyph in enumerate("▏▎▍▌▋▊▉", 1)}
# A path from the cell's top left corner, and the width of its stroke.
LINES = {
    "│": ("m4.5 0v16", 1),
    "╭": ("m4.5 16v-4q0-3.5 3.5-3.5", 1),
    "╮": ("m4.5 16v-4q0-3.5-4.5-3.5", 1),
    "╰": ("m4.5 0v5q0 3.5 3.5 3.5", 1),
    "╯": ("m4.5 0v5q0 3.5-4.5 3.5", 1),
    "┃": ("m4 0v16", 2),
    "┏": ("m4 16v-8h4", 2),
    "┓": ("m4 16v-8h-4", 2),
    "┗": ("m4 0v8h4", 2),
    "┛": ("m4 0v8h-4", 2),
}
PIECES = re.compile(r"[!-~]+(?: [!-~]+)*|(\S)\1*")


def draw(strips, background):
    shapes, words, strokes = [], [], {}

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
                elif piece[1] in LINES:
                    path, stroke = LINES[piece[1]]
                    d = "".join(f"M{x + n * WIDE} {y}{path}" for n in range(cells))
                    strokes.setdefault((ink, stroke), []).append(d)
                else:
                    bold = ' font-weight="bold"' * bool(style.bold)
                    place = f'x="{x}" y="{y + 12}" textLength="{cells * WIDE}"'
                    words.append(f'<text {place} fill="{ink}"{bold}>{escape(piece[0])}</text>')
            left += cell_len(text) * WIDE
    lines = [
        f'<path d="{"".join(paths)}" fill="none" stroke="{ink}" stroke-width="{stroke}"/>'
        for (ink, stroke), paths in strokes.items()
    ]
    width, height = strips[0].cell_length * WIDE + 2 * MARGIN, len(strips) * HIGH + 2 * MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">',
            f'<rect width="{width}" height="{height}" rx="8" fill="{background}"/>',
            f'<g shape-rendering="crispEdges">{"".join(shapes)}</g>',
            *lines,
            '<g font-family="Menlo, DejaVu Sans Mono, Consolas, monospace" font-size="13.3">',
            f"{''.join(words)}</g></svg>\n",
        ]
    )
