"""Stacked columns with a cursor: a session's calls, or a window's days."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region, clamp
from textual.strip import Strip

from ..data.results.bill import name_of
from .border import MARGIN, Label
from .paint import fit, fitting, flowed, strip
from .pane import Pane, Particulars
from .theme import CATEGORIES, colour_of

_EIGHTHS = " ▁▂▃▄▅▆▇█"
_AXIS = 10  # cells left of the columns
_WIDEST = 7
_ORDER = {category: place for place, category in enumerate(CATEGORIES)}


class Stack(NamedTuple):
    parts: Mapping[str, float]  # by category
    label: str
    mark: str = ""  # one character under the column
    figure: str = ""  # follows the label while the cursor is on it
    hatched: float = 0  # the share of the column, from its foot, that is drawn in strokes


class Chart(Pane):
    """With more stacks than cells, a cell shows the tallest of those that it stands for.

    Under the columns stand a few lines about the cursor's, and last the legend, which ends in
    the bottom edge.
    """

    FILTER_WORD = None
    BINDINGS = [
        Binding("enter", "open", "open", tooltip="Open what is under the cursor"),
        Binding("left,h", "move(-1)", "move", key_display="←→", tooltip="Cursor left"),
        Binding("right,l", "move(1)", "Cursor right", show=False),
        Binding("n", "seek(1)", "marks", tooltip="The next mark"),
        Binding("N", "seek(-1)", "The mark before", show=False),
        Binding("pageup,shift+left", "leap(-1)", "A leap left", show=False),
        Binding("pagedown,shift+right", "leap(1)", "A leap right", show=False),
        Binding("home,g", "jump(0)", "First column", show=False),
        Binding("end,G", "jump(-1)", "Last column", show=False),
        Binding("down,j", "app.focus_next", show=False),
    ]

    def __init__(
        self, heading: str, opens: Callable[[int], object], *, classes: str | None = None
    ) -> None:
        super().__init__(classes=classes)
        self.heading, self.opens, self.cursor = heading, opens, 0
        self._legend: Sequence[Content] = ()
        self._legend_lines: list[Content] = []
        self._notes: Sequence[list[Content]] = ()
        self._stacks: Sequence[Stack] = ()
        self._heights: list[float] = []
        self._spell: Callable[[float], str] = str
        self._empty = "Loading…"
        self._lines: list[Strip] = []
        self._drawn_for: object = None

    def show(
        self,
        stacks: Sequence[Stack],
        spell: Callable[[float], str],
        empty: str,
        legend: Sequence[Content] = (),
    ) -> None:
        """A cursor on the last column stays on the last."""
        at_end = self.cursor >= len(self._stacks) - 1
        self._stacks, self._spell, self._empty, self._legend = stacks, spell, empty, legend
        self._heights = [sum(stack.parts.values()) for stack in stacks]
        self._drawn_for = None
        self.move_to(len(stacks) if at_end else self.cursor)
        self.refresh()
        self.refresh_bindings()

    def show_notes(self, *lines: Iterable[Content]) -> None:
        """Lines of facts about the column under the cursor."""
        is_same_shape, self._notes = len(lines) == len(self._notes), list(map(list, lines))
        if is_same_shape:
            self._refresh_foot()
        else:
            self._drawn_for = None
            self.refresh()

    def move_to(self, place: int) -> None:
        self.cursor = clamp(place, 0, max(0, len(self._stacks) - 1))
        self._refresh_foot()
        self.changed()

    def _refresh_foot(self) -> None:
        self.refresh(Region(0, len(self._lines), self.size.width, 1 + len(self._notes)))

    def particulars(self) -> Particulars | None:
        if not self._stacks:
            return None
        here = self._stacks[self.cursor]
        parts = sorted(here.parts.items(), key=lambda part: -part[1])
        facts = [(name_of(name, "category"), self._spell(n)) for name, n in parts if name and n]
        return Particulars(here.label, facts, remark=here.figure)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "seek" or any(stack.mark for stack in self._stacks)

    def action_open(self) -> None:
        if self._stacks:
            self.opens(self.cursor)

    def action_move(self, step: int) -> None:
        self.move_to(self.cursor + step)

    def action_leap(self, step: int) -> None:
        self.action_move(step * max(2, len(self._stacks) // 10))

    def action_jump(self, place: int) -> None:
        self.move_to(place % max(1, len(self._stacks)))

    def action_seek(self, step: int) -> None:
        count = len(self._stacks)
        places = ((self.cursor + step * n) % count for n in range(1, count + 1))
        self.move_to(next(place for place in places if self._stacks[place].mark))

    def on_click(self, event: events.Click) -> None:
        spot = event.get_content_offset(self)
        if spot and self._stacks and spot.x >= _AXIS:
            self.move_to((spot.x - _AXIS) * len(self._stacks) // self._span)
            if not self.offer_menu(event) and event.chain > 1:
                self.action_open()

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    @property
    def _span(self) -> int:
        """The cells that the columns take."""
        room, count = max(1, self.size.width - _AXIS - 1), len(self._stacks)
        return count * min(room // count, _WIDEST) if count * 2 <= room else room

    def _cells(self) -> list[range]:
        """For each cell across, the stacks that it stands for; none in a gap."""
        count, span = len(self._stacks), self._span
        edges = [x * count // span for x in range(span + 1)]
        gaps = span >= count * 3
        return [
            range(0) if gaps and end > start else range(start, max(end, start + 1))
            for start, end in pairwise(edges)
        ]

    def bottom_labels(self, width: int) -> list[Label]:
        return [(MARGIN, line) for line in self._legend_lines[-1:]]

    def render_lines(self, crop: Region) -> list[Strip]:
        (width, height), style = self.size, self.visual_style
        if self._drawn_for != (width, height, style):
            self._drawn_for = width, height, style
            self._legend_lines = flowed(self._legend, width - 4)
            foot = 2 + len(self._notes) + len(self._legend_lines[:-1])
            drawn = self._draw(max(1, height - foot)) if any(self._heights) else []
            self._lines = [strip(line, width, style) for line in drawn]
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        if y < len(self._lines):
            return self._lines[y]
        width, below = self.size.width, y - len(self._lines)
        if not below:
            line = self._labels() if self._lines else Content.styled(f"  {self._empty}", "$muted")
        elif below <= len(self._notes):
            line = fitting(self._notes[below - 1], width - 3, gap=2).pad_left(2)
        else:
            rest = self._legend_lines[:-1][below - 1 - len(self._notes) :]
            line = rest[0].pad_left(2) if rest else Content()
        return strip(line, width, self.visual_style)

    def _draw(self, height: int) -> list[Content]:
        cells, top = self._cells(), max(self._heights)
        tallest = [max(cell, key=self._heights.__getitem__, default=None) for cell in cells]
        columns = {
            place: self._column(place, top, height) for place in set(tallest) if place is not None
        }
        lines = []
        for level in reversed(range(height)):
            drawn = [(" ", "") if at is None else columns[at][level] for at in tallest]
            runs = [(glyph * len(list(run)), style) for (glyph, style), run in groupby(drawn)]
            ticked = level == height - 1 or (level == (height - 1) // 2 and height > 3)
            tick = self._spell(top * (level + 1) / height) if ticked else ""
            axis = fit(Content.styled(tick, "$muted"), _AXIS - 2, right=True)
            lines.append(Content.assemble(axis, (" ┤" if ticked else " │", "$faint"), *runs))
        return [*lines, self._marks(cells)]

    def _column(self, place: int, top: float, height: int) -> list[tuple[str, str]]:
        """A glyph and a style for each cell upwards. A cell can hold two colours."""
        parts = self._stacks[place].parts
        order = sorted(parts, key=lambda category: _ORDER.get(category, len(_ORDER)))
        eighths: list[str] = []
        for category, reached in zip(order, accumulate(parts[c] for c in order), strict=True):
            eighths += [category] * (round(reached / top * height * 8) - len(eighths))
        if not eighths and self._heights[place]:
            eighths = [max(parts, key=parts.__getitem__)]
        no_color = self.app.no_color
        cells = [_cell(tuple(eighths[at : at + 8]), no_color) for at in range(0, height * 8, 8)]
        hatched = eighths[: round(len(eighths) * self._stacks[place].hatched)]
        for level, at in enumerate(range(0, len(hatched), 8)):
            if len(hatched) - at >= 4 or len(hatched) == len(eighths):
                cells[level] = "╱" if len(hatched) - at >= 4 else ".", colour_of(hatched[at])
        return cells

    def _marks(self, cells: list[range]) -> Content:
        pieces, last = [(" " * (_AXIS - 1) + "└", "$faint")], None
        for cell in cells:
            mark = max((self._stacks[place].mark for place in cell), default="")
            pieces.append((mark, "bold $warning") if mark and cell != last else ("─", "$faint"))
            last = cell
        return Content.assemble(*pieces)

    def _labels(self) -> Content:
        """The first and the last label, where they leave room for the cursor's."""
        stacks, span = self._stacks, self._span
        at = _AXIS + self.cursor * span // len(stacks) + max(0, span // len(stacks) - 2) // 2
        first, last, here = stacks[0].label, stacks[-1].label, stacks[self.cursor]
        label = f"{here.label}  {here.figure}".strip()
        cursor = f"▲ {label}"
        if at + len(cursor) > self.size.width:
            cursor, at = f"{label} ▲", at - len(label) - 1
        left = " " * _AXIS + first if at > _AXIS + len(first) else ""
        room = _AXIS + span - at - len(cursor)
        return Content.assemble(
            (left.ljust(at), "$muted"),
            (cursor, "bold $accent" if self.has_focus else "$muted"),
            (last.rjust(room) if room > len(last) else "", "$muted"),
        )


@lru_cache(4096)
def _cell(eighths: tuple[str, ...], no_color: bool) -> tuple[str, str]:
    """The glyph and style for the categories of a cell's eighths, from the bottom up."""
    if not eighths:
        return " ", ""
    most = max(eighths, key=eighths.count)
    if no_color and most in CATEGORIES:
        return CATEGORIES[most].fill if len(eighths) > 3 else "_", ""
    if len(eighths) < 8 or eighths[0] == eighths[-1]:
        return _EIGHTHS[len(eighths)], colour_of(most)
    # The top layer's edge is true; below it, the thickest layer stands for the others.
    below = eighths[: eighths.index(eighths[-1])]
    lower = max(below, key=below.count)
    return _EIGHTHS[len(below)], f"{colour_of(lower)} on {colour_of(eighths[-1])}"


def sparkline(amounts: Sequence[float], width: int) -> Content:
    """The last `width` amounts, one cell each."""
    amounts = amounts[-width:]
    top = max(amounts, default=0) or 1
    return Content.assemble(
        *((_EIGHTHS[max(1, round(a / top * 8))], "$bar" if a else "$faint") for a in amounts)
    )
