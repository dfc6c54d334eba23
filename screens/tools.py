"""Tools and skills: how much they return, and what re-sending that cost."""

from dataclasses import replace
from typing import Literal

from textual.binding import Binding
from textual.content import Content

from ..data.display import count
from ..data.results.bill import (
    MCP_SCHEMAS,
    SKILLS,
    TOOL_RESULTS,
    TOOL_SCHEMAS,
    Scope,
    Totals,
    UseRow,
    name_of,
)
from ..widgets.captions import stat, swatch
from ..widgets.columns import Bar, Column
from ..widgets.figures import Columns, number, share, weights
from ..widgets.theme import colour_of
from .messages import MessagesPanel, MessagesScreen
from .panel import ListScreen, Panel
from .view import Part, View


class UsesPanel(Panel[UseRow]):
    BINDINGS = [Binding("t", "targets", "targets", tooltip="List it by file, command or site")]

    def __init__(self, kind: Literal["tool", "skill"], classes: str = "") -> None:
        super().__init__(lambda row: row.name, self._open, id=f"{kind}s", classes=classes)
        self.kind, self.heading = kind, f"{kind.title()}s"

    async def fill(self, view: View, totals: Totals) -> None:
        query = view.lens.tools if self.kind == "tool" else view.lens.skills
        rows, measure = await self.host.ask(query, self.scope), view.measure.suited_to(totals)
        columns: Columns = [
            Column(self.heading, lambda row: row.name, width=24),
            Bar(measure.of, lambda row: colour_of(row.category), drop=2),
            number("uses", lambda row: row.calls, drop=1),
            Column("chars", lambda row: count(row.chars), lambda row: row.chars, 6, 4),
            Column("median", lambda r: count(r.median_chars), lambda r: r.median_chars, 6, 4),
            Column("largest", lambda r: count(r.largest_chars), lambda r: r.largest_chars, 6, 4),
            Column("size", lambda r: count(r.own_tokens, True), lambda r: r.own_tokens, 6, 6),
            *weights(measure, other_drop=5),
            share(measure, totals, drop=7),
        ]
        self.show(columns, rows, f"No {self.kind} was used in this window.", measure.heading)

    @property
    def subject(self) -> Part | None:
        return self._behind(self.current) if self.current else None

    def _behind(self, row: UseRow) -> Part:
        return Part(row.name, replace(self.host.part, category=row.category, subject=row.name))

    def _open(self, row: UseRow) -> None:
        self.host.open(MessagesScreen(*self._behind(row), "size"))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "targets":
            return self.kind == "tool" and self.current is not None
        return super().check_action(action, parameters)

    def action_targets(self) -> None:
        from .searching import TargetsScreen  # the first screen does not wait for it

        if row := self.current:
            self.host.open(TargetsScreen(row.name, self.host.part))


class ToolsScreen(ListScreen):
    ABOUT = (
        "What each tool returned and each skill loaded. Every later call sends a result again, and "
        "tokens and cost are what all of that was billed. Tab goes to the skills."
    )
    DEFAULT_CSS = """
    ToolsScreen {
        #skills { height: auto; max-height: 30%; }
        &.-tall #tools { height: auto; max-height: 40%; }
    }
    """
    HEADLINE = "Tools and skills"
    SHOWS_SPLIT = True
    BY_DAY = False

    def __init__(self) -> None:
        largest = MessagesPanel("size", TOOL_RESULTS, classes="tall")
        super().__init__("Tools", Scope(), UsesPanel("tool"), UsesPanel("skill"), largest)

    async def facts(self, view: View, totals: Totals) -> list[Content]:
        measure = view.measure.suited_to(totals)
        rows = {row.name: row for row in await self.ask(view.lens.group, "category", view.scope)}
        return [
            swatch(name, self.app.no_color)
            + stat(measure.show(rows[name]), name_of(name, "category"))
            for name in (TOOL_RESULTS, TOOL_SCHEMAS, MCP_SCHEMAS, SKILLS)
            if name in rows
        ]
