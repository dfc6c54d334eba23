"""The flame graph's data: the largest branches of the tree, however large the home."""

import heapq
from collections.abc import Sequence
from dataclasses import replace

from ....data.display import plural
from ....data.results.bill import TOKENS, Row, SessionRow, ShownRow, summed
from ....data.results.flame import BY_CATEGORY, BY_SOURCE, Frame, Level
from ..names import Names
from ..source import Json, Source

MOST_OPENED, MOST_CHILDREN = 120, 30


def flame(source: Source) -> Json:
    return {
        "category": _outline(source, BY_CATEGORY),
        "source": _outline(source, BY_SOURCE),
        "measure": "tokens" if source.measure is TOKENS else "money",
        "shown": {"money": source.measure.worth.label},
    }


def _outline(source: Source, levels: Sequence[Level]) -> Json:
    tree = source.lens.flame(levels, source.scope)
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

    def box(name: str, category: str | None, row: Row) -> Json:
        return {
            "name": name,
            "category": category,
            "money": [round(worth.of(row), 6), worth.with_unit(worth.show(row))],
            "tokens": [row.tokens, ShownRow(row).tokens],
            "children": [],
        }

    def node(frame: Frame) -> Json:
        kept = largest(frame)
        children = list(map(node, kept))
        if kept and (rest := _rest(frame, kept)).tokens > 0:
            children.append(box(rest.name, frame.scope.category, rest) | {"is_rest": True})
        name = _name(frame, levels, source.names)
        return box(name, frame.scope.category, frame.row) | {"children": children}

    return node(tree.root)


def _rest(frame: Frame, kept: list[Frame]) -> Row:
    """What the kept children leave of a frame, so that the parts sum to it."""
    left_out = [child.row for child in frame.children or () if child not in kept]
    if not frame.is_cut and left_out:
        return replace(summed(left_out), name=plural(len(left_out), "smaller one"))
    rest = frame.row.usage - summed([child.row for child in kept]).usage
    return Row.of(rest, name="smaller ones", basis=frame.row.basis, usd_basis=frame.row.usd_basis)


def _name(frame: Frame, levels: Sequence[Level], names: Names) -> str:
    level = levels[len(frame.path) - 1] if frame.path else "whole"
    if isinstance(frame.row, SessionRow):
        return names.session(frame.row)
    if level == "subject":
        return names.subject(frame.name, frame.scope.category)
    if level == "job or project":
        job = frame.scope.job
        return names.of(frame.name, "project") if job is None else names.of(frame.name, "job", job)
    return names.of(frame.name, level)
