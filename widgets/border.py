"""The top and bottom edges of a panel, with words set into them."""

from collections.abc import Iterable
from typing import NamedTuple

from textual.content import Content

Label = tuple[int, Content]  # where it starts, counted from the panel's left edge

MARGIN = 3  # cells between a corner and a label: `╭─ Title`
_SHORTEST_RULE = 2


class Border(NamedTuple):
    top: str
    bottom: str
    across: str
    down: str
    style: str

    def edge(self, corners: str, labels: Iterable[Label], width: int) -> Content:
        """`labels` come from left to right, and do not overlap."""
        pieces: list[Content | tuple[str, str]] = [(corners[0], self.style)]
        reached = 1
        for start, label in labels:
            if label:
                pieces += [self._rule(start - reached, reached > 1, True), label]
                reached = start + label.cell_length
        pieces.append(self._rule(width - 1 - reached, reached > 1, False))
        return Content.assemble(*pieces).truncate(width - 1) + Content.styled(
            corners[1], self.style
        )

    def _rule(self, cells: int, after_label: bool, before_label: bool) -> tuple[str, str]:
        length = cells - after_label - before_label
        if length < 0 or (after_label and before_label and length < _SHORTEST_RULE):
            return " " * cells, self.style
        return f"{' ' if after_label else ''}{self.across * length}".ljust(cells), self.style


ROUND = Border("╭╮", "╰╯", "─", "│", "$faint")
HEAVY = Border("┏┓", "┗┛", "━", "┃", "$accent")  # the focus shows without colour too


def at_both_ends(left: Content, right: Content, width: int) -> list[Label]:
    """The right label goes if both do not fit."""
    room = width - 2 * MARGIN
    labels = [(MARGIN, left.truncate(max(1, room), ellipsis=True))]
    if left.cell_length + right.cell_length + (2 if left else 0) <= room:
        labels.append((width - MARGIN - right.cell_length, right))
    return labels
