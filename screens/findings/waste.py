"""What was avoidable in one session: the explorer's form of `analyze`."""

from textual.app import ComposeResult
from textual.binding import Binding

from ...data.results.advice import Board, BoardEntry
from ...data.results.bill import Scope, SessionRef
from ...widgets.captions import Caption
from ...widgets.columns import Column
from ...widgets.pager import Pager
from ...widgets.paint import phrase
from ...widgets.pane import Pane
from ...widgets.table import Table
from ..base import LensScreen
from ..view import View
from .detail import EvidenceTable, passages
from .first import LOOKING, avoidable, measure_of, saves


class WasteScreen(LensScreen):
    ABOUT = (
        "The findings of this session alone, each with the messages that show it. To change a "
        "setting, use the Findings tab, which weighs it over all sessions."
    )
    FIGURES = {
        "avoidable": "What all these findings together would have saved in this session.",
        "saves": "What this one alone would have saved in this session.",
    }
    DEFAULT_CSS = """
    WasteScreen {
        #wastes { height: auto; max-height: 30%; }
        Pager { height: 2fr; max-height: 20; }
        EvidenceTable { min-height: 4; }
    }
    """
    BINDINGS = [Binding("y", "copy_prompt", "copy", tooltip="Copy one prompt for the top wastes")]
    crumb = "waste"

    def __init__(self, ref: SessionRef) -> None:
        super().__init__()
        self.ref, self.part, self.prompt = ref, Scope(session=ref), ""
        self.evidence = EvidenceTable()
        self.table: Table[BoardEntry] = Table(
            lambda entry: entry.id, lambda _: self.evidence.focus(), id="wastes"
        )

    def compose_body(self) -> ComposeResult:
        yield Caption("What could be saved", id="headline", classes="compact")
        yield self.table
        yield Pager("Why, and what to do", ours=True)
        yield self.evidence

    async def load(self, view: View) -> None:
        title = Column[BoardEntry]("Top wastes", lambda entry: phrase(entry.heading), width=48)
        if not await self.ask(view.lens.surveyed):
            return self.table.show([title], [], LOOKING)
        analysis = await self.ask(view.lens.analyze, self.ref)
        found, self.prompt = analysis.found, analysis.prompt
        entries = [BoardEntry(each.id, each.title, "open", each) for each in found.listed]
        self.query_one(Caption).show([avoidable(Board(found, entries), view, with_share=True)])
        columns = [title, saves("saves", measure_of(found, view))]
        return self.table.show(columns, entries, "None was found in this session.", "saves")

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.table:
            entry = self.table.current
            self.query_one(Pager).show(*(passages(entry) if entry else ()))
            self.evidence.follow(entry and entry.finding)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "copy_prompt":
            return bool(self.prompt)
        return super().check_action(action, parameters)

    def action_copy_prompt(self) -> None:
        self.copy(self.prompt, "Paste it into a Hermes chat.")
