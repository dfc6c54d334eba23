"""The Overview's first panel: the total, how it moved and why, the days, and what to know."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Digits

from ..data.display import count, money, percent
from ..data.results.bill import Headline, Measure, Row, Totals, now
from ..data.results.explaining import earlier_window
from ..widgets.captions import Caption, counted, stat, unrecorded
from ..widgets.chart import sparkline
from ..widgets.paint import clickable, fit, fitting, key_hint, phrase, spread, text
from .view import View

_DAYS = 31  # in the sparkline, at the most
_FEWEST_DAYS = 7


@dataclass
class Spend:
    """Its parts arrive one after the other."""

    total: Content = field(default_factory=Content)
    volume: Sequence[Content] = ()  # the tokens, and how many of them were cached
    trend: Content = field(default_factory=Content)
    cause: Content = field(default_factory=Content)
    days: Sequence[float] = ()
    recent: dict[str, Content] = field(default_factory=dict)  # today, and the like
    notes: dict[str, list[Content]] = field(default_factory=dict)  # by who found them

    @property
    def all_notes(self) -> list[Content]:
        order = ("plan", "caveats", "budget", "findings", "cleanup", "basis")
        return [note for kind in order for note in self.notes.get(kind, ()) if note]


class SpendLines(Widget):
    DEFAULT_CSS = "SpendLines { width: 1fr; height: 4; text-wrap: nowrap; }"

    def __init__(self, spend: Spend) -> None:
        super().__init__()
        self.spend, self.auto_links = spend, False
        self.is_wide = False  # the total and the notes then have places of their own

    def render(self) -> Content:
        spend, width = self.spend, self.size.width
        recent = self._recent()
        room = width - (recent[0].cell_length + 3 if recent else 0)
        total = spend.total
        if self.is_wide and "$" in total.plain:
            total = text(total.plain.partition(" ")[2], "$muted")
        first = fitting([total, spend.trend], room, gap=2)
        lines = (
            [first, self._days(room), spend.cause]
            if first
            else [spend.cause, self._days(room), first]
        )
        lines = [
            spread(fit(line, room), side, width)
            for line, side in zip(lines, [*recent, *[Content()] * 3], strict=False)
        ]
        notes = [] if self.is_wide else [fitting(spend.all_notes, width)]
        return Content("\n").join([*lines, *notes])

    def _days(self, room: int) -> Content:
        days, volume = self.spend.days, fitting(self.spend.volume, room, gap=2)
        cells = min(_DAYS, room - volume.cell_length - 2)
        if len(days) < 2 or not any(days) or cells < _FEWEST_DAYS:
            return volume
        return clickable(sparkline(days, cells), "screen.days") + volume.pad_left(2)

    def _recent(self) -> list[Content]:
        """A small table, with the figures in line."""
        recent = self.spend.recent
        width = max((len(name) + 1 + len(figure) for name, figure in recent.items()), default=0)
        return [spread(text(name, "$muted"), figure, width) for name, figure in recent.items()]


class SpendPanel(Horizontal):
    SCOPED_CSS = False
    DEFAULT_CSS = """
    SpendPanel {
        height: 6;
        #spend {
            width: 3fr; padding: 0 1; border: round $faint;
            border-title-color: $foreground; border-title-style: bold;
        }
        Digits { width: auto; margin-right: 3; color: $accent; }
        Caption { box-sizing: border-box; width: 2fr; height: 5; }
    }
    .-wide SpendPanel { height: 5; }
    """

    def __init__(self) -> None:
        super().__init__()
        self.spend = Spend()
        self._lines, self._digits = SpendLines(self.spend), Digits(classes="wide")
        self._notes = Caption("Worth knowing", classes="wide")

    def compose(self) -> ComposeResult:
        with Horizontal(id="spend") as box:
            box.border_title, box.auto_links = "Spend", False
            box.border_subtitle = Content("  ").join(
                [
                    key_hint("c", "what changed?", "screen.compare"),
                    key_hint("b", "why is my bill higher?", "screen.gaps"),
                    key_hint("B", "budget", "screen.budget"),
                ]
            )
            yield self._digits
            yield self._lines
        yield self._notes

    def redraw(self) -> None:
        is_wide = self._lines.is_wide = self.screen.has_class("-wide")
        figure = self.spend.total.plain.partition(" ")[0]
        large = figure if is_wide and "$" in figure else ""
        if large != self._digits.value:
            self._digits.update(large)
        self._lines.refresh()
        if is_wide:
            notes = self.spend.all_notes
            widest = max((note.cell_length for note in notes[:3]), default=0)
            notes[:3] = [fit(note, widest) for note in notes[:3]]  # so that the next are in line
            self._notes.show(notes[0::3], notes[1::3], notes[2::3])


def recent_figure(measure: Measure, row: Row, action: str) -> Content:
    return clickable(text(measure.show(row) if row.tokens else "nothing", "bold"), action)


def trend_of(view: View) -> tuple[Content, Content] | None:
    """The change and its main cause. None until the history fills the window before."""
    if view.window.previous() is None or view.window.since >= now():
        return None
    against = earlier_window(view.window, view.window.fair_start)
    found = view.lens.compare(view.scope, against, in_depth=False)
    if not (found.is_whole and found.before.tokens and (driver := found.main_driver)):
        return None
    change, before = found.measure.of(found.change), found.measure.of(found.before)
    arrow, colour = ("▲", "$warning") if change > 0 else ("▼", "$success")
    figure = percent(abs(change), before) if before else found.signed(found.change)
    span = length[1] if (length := re.fullmatch(r"last (\d+ \w+)", view.window.label)) else "window"
    words = "on this time yesterday" if view.window.fair_start else f"on the {span} before"
    trend = stat(f"{arrow} {figure}", words, f"bold {colour}")
    cause = Content.styled("mostly: ", "$muted") + phrase(driver.why.partition(" (")[0])
    return clickable(trend, "screen.compare"), clickable(cause, "screen.compare")


def caveats(totals: Totals, hidden: Totals, measure: Measure) -> Iterator[Content]:
    """What the total leaves out."""
    if hidden.tokens:
        yield clickable(unrecorded(Headline(totals, hidden), measure), "screen.gaps")
    if totals.unpriced_tokens:
        words = stat(count(totals.unpriced_tokens), "tokens unpriced (press $)", "$warning")
        yield clickable(words, "app.price")
    if totals.included_tokens:
        worth = f", worth {money(totals.included_usd, True)}" if totals.included_usd else ""
        words = stat(count(totals.included_tokens), f"tokens on subscription{worth}")
        yield clickable(words, "screen.gaps")
    if totals.unmetered_sessions:
        words = counted(
            totals.unmetered_sessions, "session without usage", "sessions without usage"
        )
        yield clickable(words, "screen.gaps")
    if totals.absurd_sessions:
        yield clickable(counted(totals.absurd_sessions, "implausible cost"), "screen.gaps")
