"""An icicle graph: the whole on top, and under each frame its parts, the largest first."""

from collections.abc import Callable
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import clamp
from textual.strip import Strip

from ..data.ledger.flame import Frame, Tree
from .listing import matcher
from .paint import fit, strip, text
from .pane import Pane
from .theme import colour_of

_WORTH_READING = 4  # a frame narrower than this has no room to show its parts
_STEADY = 0.05  # a smaller change is neither red nor green


class Box(NamedTuple):
    frame: Frame
    left: int
    right: int


def growth(tree: Tree, frame: Frame) -> Content:
    """The change since the window before, as a share of what the frame was then."""
    change = tree.change(frame)
    if change is None or frame.before is None:
        return Content()
    if not (before := tree.measure.of(frame.before)):
        return Content.styled("new" if change else "", "$error")
    style = "$muted" if abs(change / before) < _STEADY else "$error" if change > 0 else "$success"
    return Content.styled(f"{change / before:+,.0%}", style)


class Flame(Pane):
    FILTER_WORD = "search"
    BINDINGS = [
        Binding("enter", "zoom", "zoom", tooltip="Zoom in; at the bottom, open"),
        Binding("escape,backspace", "unzoom", "zoom out", tooltip="Zoom out"),
        Binding("o", "open", "open", tooltip="Open the frame as a list"),
        Binding("n", "seek", "next match", tooltip="The next match"),
        Binding("left,h", "step(-1)", "The frame to the left", show=False),
        Binding("right,l", "step(1)", "The frame to the right", show=False),
        Binding("down,j", "descend", "The largest part", show=False),
        Binding("up,k", "ascend", "The frame above", show=False),
    ]

    def __init__(self, opens: Callable[[Frame], object]) -> None:
        super().__init__()
        self.opens = opens
        self.bill: Tree | None = None
        self.zoom_path: tuple[object, ...] = ()
        self.cursor_path: tuple[object, ...] = ()
        self._search = ""
        self._levels: list[list[Box]] = []
        self._found: list[Frame] = []

    def show(self, bill: Tree) -> None:
        self.bill = bill
        self.redraw()

    @property
    def current(self) -> Frame | None:
        return self.bill.nearest(self.cursor_path) if self.bill else None

    def unread(self) -> list[Frame]:
        """The frames whose parts are wanted next: the cursor's, then a level at a time."""
        if (current := self.current) and current.children is None:
            return [current]
        for depth, level in enumerate(self._levels):
            least = _WORTH_READING if depth > 1 else 0  # the search reaches every second level
            if wanted := [
                box.frame
                for box in level
                if box.frame.children is None and box.right - box.left >= least
            ]:
                return wanted[:8]
        return []

    def select(self, frame: Frame) -> None:
        self.cursor_path = frame.path
        if frame.path[: len(self.zoom_path)] != self.zoom_path:
            self.zoom_path = frame.path[:-1]
        self.redraw()

    def redraw(self) -> None:
        if self.bill:
            zoomed = self.bill.nearest(self.zoom_path)
            self._levels = [[Box(frame, 0, self.size.width)] for frame in zoomed.lineage]
            while len(self._levels) <= len(self.bill.levels):
                self._levels.append([part for box in self._levels[-1] for part in self._split(box)])
            matches = matcher(self._search)
            frames = self.bill.root.walk() if self._search else ()
            self._found = [frame for frame in frames if matches(frame.name.casefold())]
            self._found.sort(key=lambda frame: frame.row.rank, reverse=True)
        self.refresh()
        self.refresh_bindings()
        self.changed()

    def _split(self, box: Box) -> list[Box]:
        assert self.bill
        weigh, reached, parts = self.bill.measure.of, 0.0, []
        scale = (box.right - box.left) / (weigh(box.frame.row) or 1)
        for child in box.frame.children or ():
            left = min(box.left + round(reached), box.right)
            reached += weigh(child.row) * scale
            parts.append(Box(child, left, min(box.left + round(reached), box.right)))
        return parts

    @property
    def filter(self) -> str:
        return self._search

    def apply_filter(self, words: str) -> None:
        self._search = words
        self.redraw()
        if self._found:
            self.select(self._found[0])

    def summary(self) -> str:
        return f"{len(self._found):,} found" if self._search else ""

    def copy_text(self) -> str:
        if not (self.bill and (current := self.current)):
            return ""
        trail = " › ".join(frame.name for frame in current.lineage)
        return f"{trail}\t{self.bill.measure.show(current.row)}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "unzoom":
            return bool(self.zoom_path) and not self._search
        return action != "seek" or bool(self._found)

    def action_zoom(self) -> None:
        if not (self.bill and (frame := self.current)):
            return
        if frame.children == [] or len(frame.path) == len(self.bill.levels):
            self.opens(frame)
        else:
            self.zoom_path = frame.path
            self.select(frame.children[0] if frame.children else frame)

    def action_unzoom(self) -> None:
        self.cursor_path, self.zoom_path = self.zoom_path, self.zoom_path[:-1]
        self.redraw()

    def action_open(self) -> None:
        if frame := self.current:
            self.opens(frame)

    def action_seek(self) -> None:
        at = self._found.index(self.current) if self.current in self._found else -1
        self.select(self._found[(at + 1) % len(self._found)])

    def action_step(self, step: int) -> None:
        if frame := self.current:
            level = [box.frame for box in self._levels[len(frame.path)]]
            if frame in level:
                self.select(level[clamp(level.index(frame) + step, 0, len(level) - 1)])

    def action_descend(self) -> None:
        if (frame := self.current) and frame.children:
            self.select(frame.children[0])

    def action_ascend(self) -> None:
        if (frame := self.current) and frame.parent:
            self.select(frame.parent)

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and (depth := spot.y // self._thickness) < len(self._levels):
            for box in self._levels[depth]:
                if box.left <= spot.x < box.right:
                    self.select(box.frame)
                    if event.chain > 1:
                        self.action_zoom()

    def on_resize(self) -> None:
        self.redraw()

    @property
    def _thickness(self) -> int:
        return max(1, self.size.height // max(1, len(self._levels)))

    def render_line(self, y: int) -> Strip:
        depth, line = divmod(y, self._thickness)
        pieces, edge, current = [], 0, self.current
        level = self._levels[depth] if depth < len(self._levels) else []
        # A frame too thin to see still gets a cell while the cursor is on it.
        thin = [box for box in level if box.frame is current and box.left == box.right]
        for box in level:
            if box.right > box.left:
                pieces += [Content(" " * (box.left - edge)), self._draw(box, line, current)]
                edge = box.right
        drawn = fit(Content().join(pieces), self.size.width)
        for box in thin:
            at = min(box.left, self.size.width - 1)
            before = fit(drawn.truncate(at), at)
            after = drawn[len(before) + 1 :]
            drawn = before + self._draw(Box(box.frame, 0, 1), line, current) + after
        return strip(drawn, self.size.width, self.visual_style)

    def _draw(self, box: Box, line: int, current: Frame | None) -> Content:
        assert self.bill
        frame, width, thickness = box.frame, box.right - box.left, self._thickness
        colour = "$foreground" if frame is current else self._colour(frame)
        if thickness > 2 and line == thickness - 1:  # a seam between the levels
            return Content.styled("▀" * (width - 1) + "▀▘"[width > 1], colour)
        ink = "$muted" if colour == "$faint" else "$background"
        label = self._label(frame, line, width - 1, frame is current)
        body = fit(label, width - 1).stylize(f"{ink} on {colour}")
        return body + Content.styled("▊" if thickness < 3 else "▌", colour)

    def _label(self, frame: Frame, line: int, width: int, chosen: bool) -> Content:
        assert self.bill
        if width < 3:
            return Content()
        name = text(("▸" if chosen else "") + frame.name, "bold" if chosen else "")
        figures = [self.bill.measure.show(frame.row), growth(self.bill, frame).plain]
        room = width - (name.cell_length + 1 if self._thickness == 1 else 0)
        while figures and len(" ".join(figures).strip()) > room:
            del figures[0 if figures[-1] else -1]
        figure = " ".join(figures).strip()
        lines = [name + f" {figure}".rstrip()] if self._thickness == 1 else [name, Content(figure)]
        label = lines[line] if line < len(lines) else Content()
        return label.pad_left(1) if max(part.cell_length for part in lines) < width else label

    def _colour(self, frame: Frame) -> str:
        assert self.bill
        if self._search and frame not in self._found:
            return "$faint"
        if self.bill.earlier:
            spans = growth(self.bill, frame).spans
            return str(spans[0].style) if spans else "$faint"
        return colour_of(frame.scope.category)
