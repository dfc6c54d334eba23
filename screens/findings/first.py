"""The findings as a table, and the Overview's share of them. Detectors load on first use."""

from functools import lru_cache
from typing import TYPE_CHECKING

from textual.content import Content

from ...data.display import UNKNOWN, percent
from ...data.ledger.ledger import Ledger
from ...data.ledger.measure import MONEY, TOKENS, Measure
from ...data.ledger.views import Scope, Totals
from ...widgets.captions import stat
from ...widgets.columns import Column
from ..panel import Panel
from ..view import View

if TYPE_CHECKING:
    from ...data.findings.board import Board, BoardEntry
    from ...data.findings.finding import Findings, Saving

NONE_FOUND = "Nothing worth changing was found in this window."
LOOKING = "Looking the sessions over…"


def surveyed(ledger: Ledger) -> int | None:
    """The generation that was last looked over, if any. It blocks."""
    from ...data.findings.sheets import catch_up

    if not ledger.is_large:  # a large one is the follower's work
        catch_up(ledger)
    return ledger.summarized()


def board_for(view: View) -> "Board | None":
    """None while a large home is still being looked over for the first time. It blocks."""
    from ...data.findings.board import board_of

    if not (generation := surveyed(view.ledger)):
        return None
    return board_of(view.ledger, view.scope, found_in(view.ledger, view.scope, generation))


@lru_cache(1)
def found_in(ledger: Ledger, scope: Scope, generation: int) -> "Findings":
    """The Overview, the tab and a finding's own screen share one answer."""
    from ...data.findings.find import find

    return find(ledger, scope, wait=False)


def measure_of(found: "Findings", view: View) -> Measure:
    return view.measure if found.bill.usd else TOKENS


def spelled(saving: "Saving", measure: Measure) -> str:
    return measure.spell(saving.usd if measure is MONEY else saving.tokens, True)


def saves(
    heading: str, measure: Measure, monthly: bool = False, drop: int = 0
) -> "Column[BoardEntry]":
    def saving(entry: "BoardEntry") -> "Saving | None":
        if entry.finding is None or not entry.finding.sized:
            return None
        return entry.finding.per_month if monthly else entry.finding.saving

    def show(entry: "BoardEntry") -> Content:
        words = spelled(found, measure) if (found := saving(entry)) else UNKNOWN
        return Content.styled(words, "" if entry.state == "open" else "$muted")

    def rank(entry: "BoardEntry") -> tuple[bool, float]:
        found = saving(entry)
        amount = found and (found.usd if measure is MONEY else found.tokens)
        return entry.state == "open", amount or 0

    return Column(heading, show, rank, 7, drop)


def avoidable(board: "Board | None", view: View, with_share: bool = False) -> Content:
    if board is None or not board.open.findings:
        return Content()
    found = board.open
    measure = measure_of(found, view)
    share = found.share if measure is MONEY else found.avoidable.tokens / (found.bill.tokens or 1)
    words = "tokens avoidable" if measure is TOKENS else "avoidable"
    if with_share:
        words += f", {percent(share, 1, True)} of {spelled(found.bill, measure)} billed"
    return stat(spelled(found.avoidable, measure), words, "bold $success")


class FixFirstPanel(Panel["BoardEntry"]):
    def __init__(self) -> None:
        super().__init__(lambda entry: entry.id, self._open, also=lambda entry: entry.id)

    async def fill(self, view: View, totals: Totals) -> None:
        """Finding takes longer than any other panel, so its host calls `find` after them."""
        if not self.rows:
            self.show([Column("Fix first", str)], [], LOOKING)

    async def find(self, view: View) -> "Board | None":
        if board := await self.host.ask(board_for, view):
            measure = measure_of(board.open, view)
            columns = [
                Column("Fix first", lambda entry: entry.title, width=20),
                saves("saves", measure),
            ]
            rows = [entry for entry in board.entries if entry.state == "open"]
            self.show(columns, rows, NONE_FOUND, "saves")
        return board

    def _open(self, entry: "BoardEntry") -> None:
        from .detail import FindingScreen

        self.host.open(FindingScreen(entry))
