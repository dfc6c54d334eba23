"""The picture of a flame graph: where each frame stands, and how it is drawn."""

from collections.abc import Container, Iterator
from itertools import groupby
from typing import NamedTuple

from textual.content import Content
from textual.geometry import Size
from textual.strip import Strip
from textual.style import Style

from ..data.results.flame import Frame, Tree
from ..data.results.watching import Trend, growth
from .paint import fit, strip, text
from .theme import colour_of

_THIN, _ROOMY = 3, 12  # cells
_TRENDS: dict[Trend, str] = {
    "unknown": "$faint",
    "steady": "$muted",
    "grown": "$error",
    "shrunk": "$success",
}


class Box(NamedTuple):
    frame: Frame
    left: int
    right: int


def coloured_growth(tree: Tree, frame: Frame) -> tuple[str, str]:
    """The change since the window before, and its colour."""
    words, trend = growth(tree, frame)
    return words, _TRENDS[trend]


class Icicle:
    """A tree under one zoom. With `found`, every other frame is dimmed."""

    def __init__(
        self, tree: Tree, zoomed: Frame, found: Container[Frame] | None, size: Size, base: Style
    ) -> None:
        self.tree, self.found, self.width, self.base = tree, found, size.width, base
        self.levels = [[Box(frame, 0, size.width)] for frame in zoomed.lineage]
        while len(self.levels) <= len(tree.levels):
            self.levels.append([part for box in self.levels[-1] for part in self._split(box)])
        self.thickness = max(1, size.height // len(self.levels))
        self._lines: dict[int, Strip] = {}

    def level_at(self, y: int) -> list[Box]:
        depth = y // self.thickness
        return self.levels[depth] if depth < len(self.levels) else []

    def line(self, y: int, cursor: Frame | None) -> Strip:
        if y not in self._lines:
            pieces, edge = [], 0
            for box, thin in self._merged(self.level_at(y)):
                width = box.right - box.left
                drawn = self._rest(box, thin, y) if thin else self._draw(box.frame, width, y)
                pieces += [Content(" " * (box.left - edge)), drawn]
                edge = box.right
            self._lines[y] = strip(Content().join(pieces), self.width, self.base)
        line = self._lines[y]
        for frame, left, right in self.level_at(y):
            if frame is cursor:  # which gets a cell, however thin it is
                left, width = min(left, self.width - 1), max(1, right - left)
                chosen = strip(self._draw(frame, width, y, chosen=True), width, self.base)
                return Strip.join([line.crop(0, left), chosen, line.crop(left + width)])
        return line

    def _split(self, box: Box) -> list[Box]:
        weigh, reached, parts = self.tree.measure.of, 0.0, []
        scale = (box.right - box.left) / (weigh(box.frame.row) or 1)
        for child in box.frame.children or ():
            left = min(box.left + round(reached), box.right)
            reached += weigh(child.row) * scale
            parts.append(Box(child, left, min(box.left + round(reached), box.right)))
        if box.frame.is_cut:  # the last stands for all that were not read
            parts[-1] = Box(parts[-1].frame, box.right, box.right)
        return parts

    @staticmethod
    def _merged(level: list[Box]) -> Iterator[tuple[Box, int]]:
        """Thin siblings would look like a bar code, so they become one box, with their number."""
        for (_, thin), group in groupby(
            level, lambda b: (b.frame.parent, b.right - b.left < _THIN)
        ):
            boxes = list(group)
            if not thin:
                yield from ((box, 0) for box in boxes)
            elif boxes[-1].right > boxes[0].left:
                yield boxes[0]._replace(right=boxes[-1].right), len(boxes)

    def _rest(self, box: Box, number: int, y: int) -> Content:
        width, line = box.right - box.left, y % self.thickness
        colour = f"{self._colour(box.frame)} 35%"
        if self._is_seam(line):
            return Content.styled("▀" * (width - 1) + "▘", colour)
        more = "+" if box.frame.parent and box.frame.parent.is_cut else ""
        words = f" {number}{more} smaller" if line == 0 else ""
        label = Content.styled(
            (words if len(words) < width else "").ljust(width - 1), f"on {colour}"
        )
        return label + Content.styled("▌", colour)

    def _is_seam(self, line: int) -> bool:
        return self.thickness > 2 and line == self.thickness - 1

    def _draw(self, frame: Frame, width: int, y: int, chosen: bool = False) -> Content:
        """The last half cell is left open, and on a thick level the last half line."""
        colour, line = "$foreground" if chosen else self._colour(frame), y % self.thickness
        if self._is_seam(line):
            return Content.styled("▀" * (width - 1) + "▘", colour)
        ink = "$muted" if colour == "$faint" else "$background"
        if self.thickness < 3 and y // self.thickness % 2 == 0 and not chosen:
            colour = self._shade(colour)  # where no seam parts the levels, a shade does
        lines = self._label(frame, width - 1, chosen) if width > _THIN else []
        label = lines[line] if line < len(lines) else Content()
        if width == 1:
            return Content.styled("█", colour)
        return fit(label, width - 1).stylize(f"{ink} on {colour}") + Content.styled("▌", colour)

    def _shade(self, colour: str) -> str:
        """Towards the foreground, so that the label stays as easy to read."""
        own, towards = Style.parse(colour).foreground, self.base.foreground
        return own.blend(towards, 0.22).hex if own and towards else colour

    def _label(self, frame: Frame, width: int, chosen: bool) -> list[Content]:
        """A figure is shown whole or not at all."""
        name = text(f"▸{frame.name}", "bold") if chosen else text(frame.name)
        amount, change = self.tree.measure.show(frame.row), growth(self.tree, frame)[0]
        margin = 1 if width > _ROOMY else 0
        room = width - margin - (name.cell_length + 1 if self.thickness == 1 else 0)
        choices = (f"{amount} {change}".strip(), change or amount, "")
        figure = Content(next(words for words in choices if len(words) <= max(0, room)))
        lines = [name + figure.pad_left(1)] if self.thickness == 1 else [name, figure]
        return [line.pad_left(margin) for line in lines]

    def _colour(self, frame: Frame) -> str:
        if self.found is not None and frame not in self.found:
            return "$faint"
        return (
            coloured_growth(self.tree, frame)[1]
            if self.tree.earlier
            else colour_of(frame.scope.category)
        )
