"""The flame graph's data: the largest branches of the tree, however large the home."""

import heapq
from collections.abc import Sequence
from typing import Any

from ...data.lens import Lens
from ...data.results.bill import Scope, SessionRow, ShownRow
from ...data.results.flame import Frame, Level
from .names import Names

MOST_OPENED, MOST_CHILDREN = 120, 30


def outline(lens: Lens, scope: Scope, levels: Sequence[Level], names: Names) -> dict[str, Any]:
    tree = lens.flame(levels, scope)
    whole, worth = tree.root.row, tree.measure.worth

    def share(frame: Frame) -> float:
        """The page shows money or tokens, so a frame that is large in either one counts."""
        return max(
            frame.row.tokens / (whole.tokens or 1), worth.of(frame.row) / (worth.of(whole) or 1)
        )

    def largest(frame: Frame) -> list[Frame]:
        return heapq.nlargest(MOST_CHILDREN, frame.children or (), key=share)

    closed = largest(tree.root)
    for _ in range(MOST_OPENED):
        if not closed:
            break
        # An upper level comes before a lower one of about its size.
        frame = max(closed, key=lambda frame: share(frame) / 4 ** len(frame.path))
        closed.remove(frame)
        tree.expand(frame)
        closed += [child for child in largest(frame) if len(child.path) < len(levels)]

    def node(frame: Frame) -> dict[str, Any]:
        return {
            "name": _name(frame, levels, names),
            "category": frame.scope.category,
            "money": [round(worth.of(frame.row), 6), worth.with_unit(worth.show(frame.row))],
            "tokens": [frame.row.tokens, ShownRow(frame.row).tokens],
            "children": list(map(node, largest(frame))),
        }

    return node(tree.root)


def _name(frame: Frame, levels: Sequence[Level], names: Names) -> str:
    level = levels[len(frame.path) - 1] if frame.path else "whole"
    if isinstance(frame.row, SessionRow):
        return names.session(frame.row)
    if level == "subject":
        return names.subject(frame.name, frame.scope.category)
    if level == "job or project":
        return names.of(frame.name, "project" if frame.scope.job is None else "job")
    return names.of(frame.name, level)
