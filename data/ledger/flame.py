"""The bill as a tree, read from the ledger one branch at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

from .ledger import Ledger
from .measure import Measure, measure_for
from .naming import message_key, name_of, narrowed
from .views import INDEXING, Dimension, MessageRow, Row, Scope, SessionRow

Level = Literal["category", "subject", "source", "job or project", "session", "message"]
Path = tuple[object, ...]

BY_CATEGORY: tuple[Level, ...] = ("category", "subject", "session", "message")
BY_SOURCE: tuple[Level, ...] = ("source", "job or project", "session", "category")
_MOST_CHILDREN = 200


@dataclass(eq=False)
class Frame:
    """One box of the graph. Its children may sum to less than it: only the largest are read."""

    name: str
    row: Row
    scope: Scope
    path: Path = ()
    parent: "Frame | None" = None
    before: Row | None = None  # in the window before, where the two are compared
    children: "list[Frame] | None" = None  # None until read

    def walk(self) -> "Iterator[Frame]":
        yield self
        for child in self.children or ():
            yield from child.walk()

    @property
    def is_cut(self) -> bool:
        """It may have more parts than were read."""
        return len(self.children or ()) == _MOST_CHILDREN

    @property
    def lineage(self) -> "list[Frame]":
        """From the root down to this frame."""
        return [*self.parent.lineage, self] if self.parent else [self]


class Tree:
    """Every method but `nearest` and `change` asks the ledger, so call them off the UI thread."""

    def __init__(
        self,
        ledger: Ledger,
        scope: Scope,
        levels: Sequence[Level],
        measure: Measure | None,
        compare: bool,
    ) -> None:
        self.ledger, self.levels = ledger, levels
        self.earlier = scope.window.previous() if compare else None
        self.root = Frame("everything", ledger.totals(scope), scope)
        self.measure = measure.suited_to(self.root.row) if measure else measure_for(self.root.row)
        if self.earlier:
            self.root.before = ledger.totals(replace(scope, window=self.earlier))
        self.expand(self.root)

    def expand(self, *frames: Frame) -> None:
        for frame in frames:
            if frame.children is None:
                children = [child for child in self._children(frame) if child.row.tokens]
                frame.children = sorted(children, key=lambda c: self.measure.rank(c.row))[::-1]

    def open_path(self, path: Path) -> None:
        while (frame := self.nearest(path)).children is None and frame.path != path:
            self.expand(frame)

    def nearest(self, path: Path) -> Frame:
        """The frame at `path`, or as far down as it has been read and still exists."""
        frame = self.root
        for step in path:
            child = next((c for c in frame.children or () if c.path[-1] == step), None)
            if child is None:
                break
            frame = child
        return frame

    def change(self, frame: Frame) -> float | None:
        """What the frame has gained since the window before."""
        if frame.before is None:
            return None
        return self.measure.of(frame.row) - self.measure.of(frame.before)

    def _children(self, frame: Frame) -> list[Frame]:
        if len(frame.path) == len(self.levels) or frame.scope.category == INDEXING:
            return []
        level, scope = self.levels[len(frame.path)], frame.scope
        if level == "session":
            sessions = self.ledger.sessions(scope, self.measure.sort, _MOST_CHILDREN)
            return [_session(frame, row) for row in sessions]
        if level == "message":
            messages = self.ledger.messages(scope, "cost", _MOST_CHILDREN, self.measure)
            return [_message(frame, row) for row in messages]
        if level == "job or project":
            return self._group(frame, "job" if scope.source == "cron" else "project")
        return self._group(frame, cast(Dimension, level))

    def _group(self, parent: Frame, by: Dimension) -> list[Frame]:
        scope, earlier = parent.scope, None
        if self.earlier and parent.before:
            rows = self.ledger.group(replace(scope, window=self.earlier), by, self.measure)
            earlier = {row.name: row for row in rows}
        names = {job.id: job.name for job in self.ledger.jobs(scope)} if by == "job" else {}
        return [
            Frame(
                names.get(row.name) or name_of(row.name, by),
                row,
                narrowed(scope, by, row.name),
                (*parent.path, row.name),
                parent,
                None if earlier is None else earlier.get(row.name, Row()),
            )
            for row in self.ledger.group(scope, by, self.measure)
        ]


def _session(parent: Frame, row: SessionRow) -> Frame:
    scope = replace(parent.scope, session=row.ref)
    return Frame(row.name, row, scope, (*parent.path, row.ref), parent)


def _message(parent: Frame, row: MessageRow) -> Frame:
    name = "all of it" if row.message is None else f"from call {row.first_call + 1}"
    return Frame(name, row, parent.scope, (*parent.path, message_key(row)), parent, children=[])
