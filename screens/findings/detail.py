"""One finding in full, with the messages that show it."""

from asyncio import sleep
from collections.abc import Iterator
from dataclasses import replace

from textual import work
from textual.app import ComposeResult
from textual.content import Content

from ...data.display import moment
from ...data.results import LensError
from ...data.results.advice import BoardEntry
from ...data.results.bill import MONEY, TOKENS
from ...data.results.findings import Evidence, Finding, ShownFinding, spell_saving
from ...widgets.columns import Column
from ...widgets.pager import Pager
from ...widgets.paint import phrase, text
from ...widgets.pane import Particulars
from ...widgets.table import Table
from ..base import KEY_REPEAT, Hosted
from ..glossary import MEANINGS
from ..message import MessageScreen
from ..session import SessionScreen
from ..view import View
from .acting import ActingScreen

RISKS = {"none": "$success", "low": "$muted", "medium": "$warning", "high": "$error"}


def passages(entry: BoardEntry) -> Iterator[tuple[str, str]]:
    """A finding as a `Pager` shows it."""
    if tracked := entry.tracked:
        when = f"{tracked.mark.state.capitalize()} {moment(tracked.mark.at)}."
        yield f"{when} {tracked.verdict}", "$accent"
    if not (finding := entry.finding):
        return
    if finding.held and entry.state == "open":
        yield f"Hidden. {finding.held.why}", "$warning"
    yield finding.why, ""
    yield ShownFinding(finding).saves_briefly, "$success"
    if finding.caution:
        yield finding.caution, "$warning"
    if entry.state in ("applied", "done"):  # there is nothing left to do, or to risk
        return
    steps = [f"{number}. {step}" for number, step in enumerate(finding.plan, 1)]
    yield "\n".join(steps), ""
    risk = f"Risk: {finding.risk}. {finding.risk_note}"
    yield risk, "$warning" if finding.risk in ("medium", "high") else "$muted"
    if finding.prompt:
        yield f"Prompt: {finding.prompt}", "$muted"


class EvidenceTable(Table[Evidence], Hosted):
    def __init__(self, classes: str = "") -> None:
        super().__init__(
            lambda e: e[:3],
            self._open,
            also=lambda e: e.session.id,
            heading="Evidence",
            classes=classes,
        )

    @work(group="evidence", exclusive=True)
    async def follow(self, finding: Finding | None) -> None:
        await sleep(KEY_REPEAT)
        rows, view = finding.evidence if finding else (), self.host.view
        titles = await self.host.ask(view.lens.session_names, [e.session for e in rows])
        measure = view.measure if finding and view.measure.of(finding) else TOKENS
        if finding and not measure.of(finding):  # it makes tokens cheaper, and saves none
            measure = MONEY
        session = Column[Evidence](
            "session", lambda e: titles.get(e.session.id, e.session.id), None, 16, 1, "$muted"
        )
        columns: list[Column[Evidence]] = [
            Column("Evidence", lambda e: e.note, width=30),
            *([] if self.host.part.session else [session]),
            Column(
                "saves", lambda e: spell_saving(e.saving, measure), lambda e: measure.rank(e.saving)
            ),
        ]
        remark = "No single message stands behind this one."
        self.show(columns if finding else [], rows, remark if finding else "")

    @work(group="open", exclusive=True)
    async def _open(self, evidence: Evidence) -> None:
        host, ref = self.host, evidence.session
        try:
            detail = await host.ask(host.view.lens.session, ref)
        except LensError as error:
            return host.tell(str(error), failed=True)
        named = {e.message for e in self.rows if e.session == ref and e.message is not None}
        rows = [row for row in detail.messages if row.message in named]
        row = next((row for row in rows if row.message == evidence.message), None)
        return host.open(
            MessageScreen(row, rows) if row else SessionScreen(ref, detail.session.name)
        )


class FindingScreen(ActingScreen):
    ABOUT = (
        "What was seen, what to do about it, and what the agent could lose. Each row of the "
        "evidence opens the very message, or its session. Tab goes between the two."
    )
    FIGURES = {
        "Saves": "What this change alone would have saved in this window, and in a month.",
        "Risk": MEANINGS["risk"],
        "saves": "The part of the saving that falls on this message or session.",
    }
    DEFAULT_CSS = """
    FindingScreen Pager { height: 2fr; max-height: 22; }
    FindingScreen EvidenceTable { min-height: 5; }
    """
    AUTO_FOCUS = "EvidenceTable"

    def __init__(self, entry: BoardEntry) -> None:
        super().__init__()
        self._entry, self.crumb = entry, entry.id

    @property
    def entry(self) -> BoardEntry:
        return self._entry

    @property
    def subject(self) -> object | None:
        return super().subject or self._entry

    def particulars(self) -> Particulars | None:
        return super().particulars() or Particulars(phrase(self._entry.title).plain)

    def compose_body(self) -> ComposeResult:
        yield Pager("Finding", ours=True)
        yield EvidenceTable()

    async def load(self, view: View) -> None:
        self._show()
        if board := await self.ask(view.lens.board_so_far, view.scope):
            gone = replace(self._entry, finding=None, tracked=None)
            self._entry = next(
                (e for e in (*board.entries, *board.held) if e.id == self._entry.id), gone
            )
        self.query_one(EvidenceTable).follow(self._entry.finding)
        self._show()

    def _show(self) -> None:
        entry = self._entry
        state = text(entry.state, "$accent") if entry.state != "open" else Content()
        pager = self.query_one(Pager)
        pager.retitle("Finding", state)
        absent = [] if entry.finding else [("This window no longer shows it.", "$muted")]
        pager.show((entry.title, "bold"), *passages(entry), *absent)
        self.refresh_bindings()
