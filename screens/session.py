"""One session: its context call by call, its most expensive messages and its children."""

from collections.abc import Iterator
from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content

from ..data.display import count, moment, money, plural
from ..data.results.bill import (
    LIST_VALUE,
    MAIN_TASK,
    CallRow,
    Headline,
    Measure,
    MessageRow,
    Row,
    Scope,
    SessionDetail,
    SessionRef,
    SessionRow,
    ShownRow,
    measure_for,
    message_key,
    message_name,
    name_of,
    summed,
)
from ..widgets.captions import Caption, counted, legend, stat, stats_of, swatch, unrecorded, weighed
from ..widgets.chart import Chart, Stack
from ..widgets.figures import group_columns, message_columns, opening_column, session_columns
from ..widgets.paint import fitting, text
from ..widgets.pane import Pane, Particulars
from ..widgets.table import Table
from .base import LensScreen
from .glossary import MEANINGS
from .message import MessageScreen
from .messages import MessagesScreen
from .transcript import TranscriptScreen
from .view import Part, View

CUT, COMPACTED, CACHE_LOST, REVIEWED = "✂", "▼", "✕", "◆"
_MARKS = {COMPACTED: "compacted", CACHE_LOST: "cache lost", REVIEWED: "review"}
_TOO_THIN = 0.01  # of the tallest column: such a layer does not show, and needs no legend


class SessionScreen(LensScreen):
    ABOUT = (
        "The whole session, whatever the window. Each column of the chart is the prompt of one "
        f"call, stacked by category. Under it, {COMPACTED} marks a compaction, {CACHE_LOST} a lost "
        f"cache, {REVIEWED} a background review and {CUT} where summing up and starting afresh "
        "would have paid most. Side calls, such as for a title, are not in the chart. Children are "
        "subagents and continuations."
    )
    FIGURES = {
        "prompt": "All that one call sent. It is the height of the call's column.",
        "after it": "What the session's later calls came to.",
        "added": "The messages that this call was the first to send, with their sizes.",
        "cached": MEANINGS["cached"],
    }
    DEFAULT_CSS = """
    SessionScreen {
        #about { height: 2; }
        Chart { height: 1fr; }
        #lists { height: 5; }
        #lists > Table { width: 3fr; }
        #lists > Vertical { width: 2fr; }
        #children { display: none; }
        &.-tall #lists { height: 24; }
        &.-tall #children.-any { display: block; }
    }
    """
    BINDINGS = [
        Binding("t", "transcript", "transcript", tooltip="Read the transcript"),
        Binding("f", "waste", "waste", tooltip="Find what was avoidable in it"),
        Binding("c", "children", "children", tooltip="List its children"),
        Binding("u", "parent", "parent", tooltip="Open its parent"),
    ]
    ROW_ACTIONS = ("children", "parent")
    SHOWS_SPLIT = True
    SIDEBAR = False

    def __init__(self, ref: SessionRef, title: str = "", call: int | None = None) -> None:
        super().__init__()
        self.ref, self.crumb, self.part = ref, title or ref.id, Scope(session=ref)
        self.detail: SessionDetail | None = None
        self._start = call
        self._cuts: dict[int, int] = {}
        self.chart = Chart("Context, call by call", self._open_call)
        self.messages: Table[MessageRow] = Table(
            message_key, lambda row: self.open(MessageScreen(row, self.messages.rows))
        )
        self.categories: Table[Row] = Table(lambda row: row.name, self._open_category)
        self.offspring: Table[SessionRow] = Table(
            lambda row: row.ref,
            lambda row: self.open(SessionScreen(row.ref, row.name)),
            id="children",
        )

    def compose_body(self) -> ComposeResult:
        yield Caption(self.crumb, id="about", classes="compact")
        yield self.chart
        with Horizontal(id="lists"):
            yield self.messages
            with Vertical(classes="wide"):
                yield self.categories
                yield self.offspring

    @property
    def subject(self) -> object | None:
        """On the chart, the menu is that of the session."""
        if self.pane is self.chart:
            return self.detail.session if self.detail else None
        if self.pane is self.categories and (row := self.categories.current):
            return self._behind(row)
        return super().subject

    def particulars(self) -> Particulars | None:
        return Particulars(self.crumb) if self.pane is self.chart else super().particulars()

    async def load(self, view: View) -> None:
        self.detail = detail = await self.ask(view.lens.session, self.ref)
        openings = await self.ask(view.lens.openings, self.ref)
        self._cuts = await self.ask(view.lens.cuts, self.ref)
        self.crumb = detail.session.name
        about = self.query_one("#about", Caption)
        about.retitle(self.crumb)
        about.show(_figures(detail), _particulars(detail))
        self._show_chart(detail)
        self._show_lists(detail, openings, view.measure.suited_to(detail.session))
        self.refresh_bindings()

    def _show_chart(self, detail: SessionDetail) -> None:
        stacks = [
            Stack(c.context, f"call {c.index + 1}", CUT if c.index in self._cuts else _marks(c)[:1])
            for c in detail.calls
        ]
        self.chart.aside = fitting(_cut_facts(self._cuts), self.app.size.width - 30)
        empty = "No call of it can be replayed."
        self.chart.show(stacks, lambda top: count(top, True), empty, self._legend(detail))
        if self._start is not None:
            self.chart.move_to(sum(call.index < self._start for call in detail.calls))
            self._start = None

    def _legend(self, detail: SessionDetail) -> list[Content]:
        marks = {mark for call in detail.calls for mark in _marks(call)}
        keys = [stat(mark, word, "bold $warning") for mark, word in _MARKS.items() if mark in marks]
        if side := sum(task.calls for task in detail.tasks if task.name != MAIN_TASK):
            keys.append(text(f"not drawn: {plural(side, 'side call')}", "$muted"))
        least = max((call.prompt for call in detail.calls), default=0) * _TOO_THIN
        drawn = {name for c in detail.calls for name, size in c.context.items() if size > least}
        return [*legend(drawn, self.app.no_color), *keys]

    def _show_lists(
        self, detail: SessionDetail, openings: dict[int, str], measure: Measure
    ) -> None:
        session, no_color = detail.session, self.app.no_color
        words = opening_column(lambda row: openings.get(row.message or 0, ""), 16, 2)
        columns = message_columns("Top messages", measure, no_color, words)
        self.messages.show(columns, detail.messages, "No message is stored.", measure.heading)
        columns = group_columns("Where it went", "category", measure, session, no_color)
        self.categories.show(columns, detail.categories, "No tokens.", measure.heading)
        columns = session_columns("Children", measure)
        self.offspring.show(columns, detail.children, sort=measure.heading)
        self.offspring.set_class(bool(detail.children), "-any")

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.chart and self.detail and self.detail.calls:
            call, *later = self.detail.calls[self.chart.cursor :]
            self.chart.show_notes(_call_facts(call, later), self._added(call))

    def _added(self, call: CallRow) -> Iterator[Content]:
        if call.index in self._cuts:
            yield text(f"{CUT} cut here", "$warning")
        if call.compacted:
            yield text(f"{COMPACTED} compacted", "$warning")
        if call.cache_loss:
            yield text(f"{CACHE_LOST} cache lost: {call.cache_loss}", "$warning")
        if call.reviewed:
            yield text(f"{REVIEWED} review", "$warning")
        yield text("added" if call.added else "added nothing", "$muted")
        for row in _largest_first(call):
            size = text(f"{message_name(row)} {count(row.own_tokens, True)}")
            yield swatch(row.category, self.app.no_color) + size

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "children":
            return bool(self.detail and self.detail.children)
        if action == "parent":
            return bool(self.detail and self.detail.session.parent)
        return super().check_action(action, parameters)

    def action_transcript(self) -> None:
        self.open(TranscriptScreen(self.ref))

    def action_waste(self) -> None:
        from .findings.waste import WasteScreen  # which imports this screen, and the detectors

        self.open(WasteScreen(self.ref))

    def action_children(self) -> None:
        from .sessions import SessionsScreen  # which imports this screen

        self.open(SessionsScreen("children", Scope(profile=self.ref.profile, parent=self.ref.id)))

    def action_parent(self) -> None:
        assert self.detail and self.detail.session.parent
        self.open(SessionScreen(SessionRef(self.ref.profile, self.detail.session.parent)))

    def _open_call(self, index: int) -> None:
        assert self.detail
        added = _largest_first(self.detail.calls[index])
        self.open(TranscriptScreen(self.ref, at=added[0] if added else None))

    def _behind(self, row: Row) -> Part:
        return Part(name_of(row.name, "category"), replace(self.part, category=row.name))

    def _open_category(self, row: Row) -> None:
        self.open(MessagesScreen(*self._behind(row)))


def _cut_facts(cuts: dict[int, int]) -> Iterator[Content]:
    for place, (call, size) in enumerate(cuts.items()):
        if place == 0:
            purpose = f"to sum up {count(size, True)} tokens"
            yield stat(f"{CUT} Best cut before call {call + 1}", purpose, "$warning")
        else:
            yield stat(f"{CUT} and before call {call + 1}", style="$warning")


def _marks(call: CallRow) -> str:
    events = {COMPACTED: call.compacted, CACHE_LOST: call.cache_loss, REVIEWED: call.reviewed}
    return "".join(mark for mark, happened in events.items() if happened)


def _largest_first(call: CallRow) -> list[MessageRow]:
    return sorted(call.added, key=lambda row: -row.own_tokens)


def _figures(detail: SessionDetail) -> Iterator[Content]:
    session = detail.session
    yield from stats_of(session)
    if session.absurd_usd is not None:
        yield text(f"stored cost of {money(session.absurd_usd)} set aside", "$warning")
    if session.included_usd and measure_for(session) is not LIST_VALUE:
        yield stat(money(session.included_usd, True), "at list prices")
    yield counted(session.calls, "call")
    if detail.children:
        whole = money(session.tree_usd) if session.tree_usd else count(session.tree_tokens)
        yield stat(whole, f"with {plural(len(detail.children), 'child', 'children')}")
    if (hidden := detail.unrecorded).tokens:
        yield unrecorded(Headline(session, hidden), measure_for(session))
    yield counted(session.tool_calls, "tool call")
    for task in detail.tasks:
        if task.name != MAIN_TASK:
            yield stat(ShownRow(task).cost, name_of(task.name, "task"))


def _particulars(detail: SessionDetail) -> Iterator[Content]:
    row = detail.session
    span = f"{moment(row.started_at)} – {'still open' if row.is_open else moment(row.last_active)}"
    if row.is_archived:
        yield text("archived: Hermes has deleted its text", "$warning")
    for fact in (row.source, row.model, span, row.project, f"{row.profile}/{row.id}"):
        yield text(fact, "$muted")


def _call_facts(call: CallRow, later: list[CallRow]) -> list[Content]:
    rest = summed(later)
    return [
        stat(f"Call {call.index + 1}"),
        stat(ShownRow(call).cost, style="bold $accent"),
        stat(count(call.prompt, call.estimated), "prompt"),
        stat(ShownRow(call).cached, "cached"),
        weighed(measure_for(rest), rest, "after it") if later else Content(),
        text(moment(call.at), "$muted"),
        stat(count(call.output, call.estimated), "output"),
        text(call.model, "$muted"),
    ]
