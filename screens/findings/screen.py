"""The Findings tab: ranked by saving, with those that were acted on below."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from ...data.results.advice import BoardEntry
from ...data.results.bill import MONEY, Measure
from ...data.results.findings import amount_of
from ...widgets.captions import Caption, counted, stat, unrecorded, weighed
from ...widgets.columns import Bar, Column
from ...widgets.figures import Columns
from ...widgets.pager import Pager
from ...widgets.paint import text
from ...widgets.pane import Pane
from ...widgets.table import Table
from ..view import View
from .acting import ActingScreen
from .detail import RISKS, EvidenceTable, FindingScreen, passages
from .first import LOOKING, NONE_FOUND, avoidable, measure_of, saves


def _columns(measure: Measure, profiles: bool) -> Columns:
    def title(entry: BoardEntry) -> Content:
        label = "model-written: " if entry.finding and entry.finding.model_written else ""
        return text(label, "$muted") + text(
            entry.heading, "" if entry.state == "open" else "$muted"
        )

    def standing(entry: BoardEntry) -> Content:
        if entry.finding and entry.state == "open":
            return text(entry.finding.risk, RISKS[entry.finding.risk])
        tracked = entry.tracked
        if tracked and tracked.observed:
            return text(
                f"{entry.state} {tracked.change(tracked.observed, measure is MONEY)}", "$accent"
            )
        return text(entry.state, "$accent" if tracked else "$muted")

    def size(entry: BoardEntry) -> float:
        if not entry.finding or entry.state != "open":
            return 0
        return amount_of(entry.finding.saving, measure) or 0

    def profile(entry: BoardEntry) -> str:
        owner = entry.finding or (entry.tracked and entry.tracked.mark)
        return owner.profile if owner else ""

    other = measure.beside
    return [
        Column("Findings", title, width=48),
        Column("id", lambda entry: entry.id, None, 15, 6, "$muted"),
        *([Column("profile", profile, None, 10, 5, "$muted")] if profiles else []),
        Column("risk", standing, width=12),
        saves("a month", measure, monthly=True, drop=4),
        saves(other.heading, other, drop=3),
        saves("saves", measure),
        Bar(size, drop=2),
    ]


class FindingsScreen(ActingScreen):
    ABOUT = (
        "What to change, ranked by what it would have saved in this window. Each token is claimed "
        "once, so the savings add up; the share avoidable is of recorded and unrecorded spend "
        "together. A change is shown before it is written, and can be undone. One that you "
        "applied or marked done is tracked: predicted beside observed."
    )
    DEFAULT_CSS = """
    FindingsScreen {
        #headline { height: 2; }
        #below { height: 1fr; border-top: solid $faint; }
        #below > * { width: 1fr; }
        &.-tall #findings { height: auto; min-height: 6; max-height: 50%; margin-bottom: 1; }
    }
    """
    BINDINGS = [Binding("M", "suggest", "suggest", tooltip="Ask your own model for suggestions")]
    AUTO_FOCUS = "#findings"
    crumb = "Findings"

    def __init__(self) -> None:
        super().__init__()
        self.table: Table[BoardEntry] = Table(
            lambda entry: entry.id,
            lambda entry: self.open(FindingScreen(entry)),
            also=lambda entry: entry.id,
            id="findings",
        )
        self._latest: int | None = None

    @property
    def entry(self) -> BoardEntry | None:
        return self.table.current

    @property
    def undoable(self) -> int | None:
        return super().undoable or self._latest

    def stay_on(self, id: str) -> None:
        self.table.select(id)

    def compose_body(self) -> ComposeResult:
        yield Caption(id="headline")
        yield self.table
        with Horizontal(id="below"):
            yield Pager()
            yield EvidenceTable(classes="wide")

    async def load(self, view: View) -> None:
        board = await self.ask(view.lens.board_so_far, view.scope)
        if board is None:
            return self.table.show(_columns(view.measure, False), [], LOOKING)
        self._latest = max((entry.action for entry in board.entries if entry.action), default=None)
        owners = {entry.finding.profile for entry in board.entries if entry.finding}
        measure = measure_of(board.open, view)
        headline = await self.ask(view.lens.headline, view.scope)
        columns = _columns(measure, len(owners) > 1)
        self.table.show(columns, board.entries, NONE_FOUND, "saves")
        counts = {"tracked": len(board.tracked), "dismissed": len(board.dismissed)}
        return self.query_one("#headline", Caption).show(
            [
                avoidable(board, view, with_share=True),
                counted(len(board.open.findings), "finding"),
                *(stat(str(number), word) for word, number in counts.items() if number),
                *(text(warning, "$warning") for warning in board.open.warnings[:1]),
            ],
            [weighed(measure, headline.recorded, "recorded"), unrecorded(headline, measure)],
        )

    def action_suggest(self) -> None:
        from .suggest import ask_the_model

        ask_the_model(self)

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.table:
            entry, evidence = self.entry, self.query_one(EvidenceTable)
            self.query_one(Pager).show(*(passages(entry) if entry else ()))
            if evidence.display:
                evidence.follow(entry.finding if entry else None)
            self.refresh_bindings()
