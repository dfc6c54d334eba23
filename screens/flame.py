"""The bill as a flame graph."""

from collections.abc import Callable
from dataclasses import replace

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding

from ..data.results import LensError
from ..data.results.bill import MessageRow, Scope, SessionRow, ShownRow
from ..data.results.flame import BY_CATEGORY, BY_SOURCE, Frame, Level, Tree
from ..widgets.captions import Caption, stat, stats_of
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns
from ..widgets.flame import Flame
from ..widgets.icicle import coloured_growth
from ..widgets.paint import key_hint, text
from ..widgets.pane import Pane
from ..widgets.table import Table
from ..widgets.theme import colour_of
from .base import LensScreen
from .breakdown import screen_for
from .message import MessageScreen
from .session import SessionScreen
from .view import Facet, View


class FlameScreen(LensScreen):
    ABOUT = (
        "A frame is as wide as its share of the bill, and its parts stand under it, the largest "
        "first. The list shows every part of the chosen frame, however thin. Compared with the "
        "window before, red has grown and green has shrunk. The search reaches the first two "
        "levels, and whatever lower ones have been drawn."
    )
    FIGURES = {
        "share": "A part's share of the frame above it.",
        "change": "How it compares with the equally long window before.",
        "of the bill": "The chosen frame's share of everything in this window.",
    }
    DEFAULT_CSS = """
    FlameScreen Flame { height: 12; }
    FlameScreen.-tall Flame { height: 32; }
    """
    BINDINGS = [
        Binding("t", "turn", "regroup", tooltip="Group by source or by category"),
        Binding("c", "compare", "compare", tooltip="Compare with the window before"),
    ]
    SHOWS_SPLIT = True
    SIDEBAR = False
    crumb = "Flame"

    def __init__(self) -> None:
        super().__init__()
        self.levels, self.comparing = BY_CATEGORY, False
        self.flame = Flame(self._open)
        self.parts: Table[Frame] = Table(
            lambda frame: frame.path, self._choose, heading="Its parts"
        )
        self._reading = False

    def heeds(self, setting: Facet) -> bool:
        return True  # also while the cursor is on a session

    def compose_body(self) -> ComposeResult:
        yield self.flame
        yield Caption("Chosen frame", id="frame")
        yield self.parts

    def measured(self, view: View) -> Scope:
        return view.scope  # `part` follows the cursor

    async def load(self, view: View) -> None:
        tree = await self.ask(
            view.lens.flame, self.levels, view.scope, view.measure, self.comparing
        )
        await self.ask(tree.open_path, self.flame.cursor_path)
        if old := self.flame.bill:  # so that a live update does not blink
            for path in [frame.path for frame in old.root.walk() if frame.children][:40]:
                await self.ask(tree.expand, tree.nearest(path))
        self.flame.show(tree)
        hint = key_hint("t", f"by {self._other_levels[0]}", "screen.turn")
        key = (
            "against the window before" if self.app.no_color else "red has grown, green has shrunk"
        )
        self.flame.retitle(" › ".join(self.levels), text(key, "$muted") if tree.earlier else hint)

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.flame and (tree := self.flame.bill) and (frame := self.flame.current):
            self.part = replace(frame.scope, profile=None)
            if frame.row.tokens:
                self._describe(tree, frame)
                self._list_parts(tree, frame)
            else:
                self.query_one("#frame", Caption).show()
                self.parts.show([], [], self.view.nothing)
            if not self._reading and self.flame.unread():
                self._reading = True
                self._read_on()

    @work(group="branches")
    async def _read_on(self) -> None:
        try:
            while (tree := self.flame.bill) and (frames := self.flame.unread()):
                await self.ask(tree.expand, *frames)
                self.flame.redraw()
        except LensError as error:
            self.tell(str(error), failed=True)
        self._reading = False

    def _describe(self, tree: Tree, frame: Frame) -> None:
        measure, row = tree.measure, frame.row
        facts = [
            *stats_of(row)[:2],
            stat(ShownRow(row).share(tree.root.row, measure), "of the bill"),
        ]
        if frame.before:
            was = measure.show(frame.before) if frame.before.tokens else "nothing"
            facts.append(
                text(*coloured_growth(tree, frame)) + text(f"from {was}", "$muted").pad_left(1)
            )
        trail = " › ".join(step.name[:60] for step in frame.lineage[1:] or [frame])
        caption = self.query_one("#frame", Caption)
        caption.retitle(trail)
        caption.show(facts)

    def _list_parts(self, tree: Tree, frame: Frame) -> None:
        measure, row, parts = tree.measure, frame.row, frame.children or []

        def figure(heading: str, show: Callable[[Frame], str], width: int) -> Column[Frame]:
            return Column(heading, show, lambda part: measure.rank(part.row), width)

        other = measure.beside
        level = [*tree.levels, "part"][len(frame.path)]
        change = Column[Frame](
            "change", lambda p: text(*coloured_growth(tree, p)), lambda p: tree.change(p) or 0, 8
        )
        columns: Columns = [
            Column(f"By {level}", lambda part: part.name, width=24),
            Bar(lambda part: measure.of(part.row), lambda part: colour_of(part.scope.category)),
            *([change] if any(part.before for part in parts) else []),
            Column(other.heading, lambda p: other.show(p.row), lambda p: other.rank(p.row), 9, 2),
            figure(measure.heading, lambda part: measure.show(part.row), 9),
            figure("share", lambda part: ShownRow(part.row).share(row, measure), 5),
        ]
        empty = "Loading…" if frame.children is None else "It has no parts. Enter opens it."
        self.parts.show(columns, parts, empty)

    @property
    def _other_levels(self) -> tuple[Level, ...]:
        return BY_SOURCE if self.levels == BY_CATEGORY else BY_CATEGORY

    def action_turn(self) -> None:
        self.levels = self._other_levels
        self.flame.zoom_path = self.flame.cursor_path = ()
        self.reload()

    def action_compare(self) -> None:
        if self.view.window.previous() is None:
            self.tell("There is no window before all time. Press w for a shorter one.")
        else:
            self.comparing = not self.comparing
            self.reload()

    def _choose(self, frame: Frame) -> None:
        self.flame.select(frame)
        self.flame.action_zoom()
        self.flame.focus()

    def _open(self, frame: Frame) -> None:
        if isinstance(frame.row, MessageRow):
            self.open(MessageScreen(frame.row))
        elif isinstance(frame.row, SessionRow):
            self.open(SessionScreen(frame.row.ref, frame.name))
        else:
            self.open(screen_for(frame.name, replace(frame.scope, profile=None)))
