"""A flame graph to walk through: the whole on top, and under each frame its parts."""

from collections.abc import Callable

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import clamp
from textual.strip import Strip

from ..data.results.flame import Frame, Tree
from .icicle import Box, Icicle
from .listing import matcher
from .paint import strip, text
from .pane import Pane, Particulars

_WORTH_READING = 4  # a frame narrower than this has no room to show its parts


class Flame(Pane):
    DEFAULT_CSS = "Flame { padding-left: 1; }"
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
        self._picture: Icicle | None = None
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
        else:
            self.refresh()
            self.changed()

    def redraw(self) -> None:
        """Call after the tree has grown."""
        if not self.bill:
            return
        matches, frames = matcher(self._search), self.bill.root.walk() if self._search else ()
        self._found = [frame for frame in frames if matches(frame.name.casefold())]
        rank = self.bill.measure.rank
        self._found.sort(key=lambda frame: rank(frame.row), reverse=True)
        zoomed, found = (
            self.bill.nearest(self.zoom_path),
            set(self._found) if self._search else None,
        )
        self._picture = Icicle(self.bill, zoomed, found, self.size, self.visual_style)
        self.refresh()
        self.refresh_bindings()
        self.changed()

    @property
    def _levels(self) -> list[list[Box]]:
        return self._picture.levels if self._picture else []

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

    @property
    def subject(self) -> object | None:
        return self.current if self.bill and self.bill.root.row.tokens else None

    def particulars(self) -> Particulars | None:
        return Particulars(frame.name) if (frame := self.current) else None

    def copy_text(self) -> str:
        if not (self.bill and (current := self.current)):
            return ""
        trail = " › ".join(frame.name for frame in current.lineage)
        return f"{trail}\t{self.bill.measure.show(current.row)}"

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.bill and not self.bill.root.row.tokens:
            return False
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
            self.cursor_path = (frame.children or [frame])[0].path
            self.redraw()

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
        if frame := self._frame_at(event):
            self.select(frame)
            if not self.offer_menu(event) and event.chain > 1:
                self.action_zoom()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        frame = self._frame_at(event)
        self.tooltip = text(frame.name) if frame else None

    def _frame_at(self, event: events.MouseEvent) -> Frame | None:
        if not self._picture or (spot := event.get_content_offset(self)) is None:
            return None
        boxes = self._picture.level_at(spot.y)
        return next((box.frame for box in boxes if box.left <= spot.x < box.right), None)

    def on_resize(self) -> None:
        self.redraw()

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(
            self, lambda _: self.call_after_refresh(self.redraw)
        )

    def render_line(self, y: int) -> Strip:
        if self._picture and self._picture.tree.root.row.tokens:
            return self._picture.line(y, self.current)
        return strip(Content(), self.size.width, self.visual_style)
