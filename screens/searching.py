"""Finding messages: by a text that they hold, or by what a tool was used on."""

from dataclasses import replace
from posixpath import commonpath

from textual.app import ComposeResult
from textual.binding import Binding

from ..data.display import count, shortened
from ..data.results import LensError
from ..data.results.bill import TOOL_RESULTS, MessageRow, Scope, message_key
from ..data.results.searching import TargetRow, Targets
from ..widgets.captions import Caption, counted, stats_of
from ..widgets.columns import Bar, Column
from ..widgets.dialogs import Prompt
from ..widgets.figures import Columns, message_columns, number, opening_column, share, weights
from ..widgets.paint import phrase, text
from ..widgets.table import Table
from .base import LensScreen
from .message import MessageScreen
from .view import View

_MOST = 500
_ADVICE = "It is taken as it is typed, in any letter case, and may be a part of a word."


class MessageListScreen(LensScreen):
    SHOWS_SPLIT = True

    def __init__(self) -> None:
        super().__init__()
        self.headline = Caption("Total", id="headline")
        self.messages: Table[MessageRow] = Table(
            message_key,
            lambda row: self.open(MessageScreen(row, self.messages.rows)),
            heading="Messages",
        )

    @property
    def viewed_part(self) -> None:
        return None

    def compose_body(self) -> ComposeResult:
        yield self.headline
        yield self.messages


class SearchScreen(MessageListScreen):
    ABOUT = (
        f"The {_MOST} most expensive messages of this window that contain the text. Tokens and "
        "cost are what re-sending each was billed. The text of an archived session is gone, and "
        "system prompts are not searched."
    )
    BINDINGS = [Binding("f", "find", "find", tooltip="Search for another text")]
    crumb = "search"
    words = ""

    def on_mount(self) -> None:
        self.call_after_refresh(self.action_find)

    async def load(self, view: View) -> None:
        if not self.words:
            self.messages.show([], [], "Press f to search.")
            return
        found = await self.ask(view.lens.search, self.words, view.scope, _MOST)
        snippets = {message_key(match.row): match.snippet for match in found.matches}
        words = opening_column(lambda row: snippets[message_key(row)], width=32)
        columns = message_columns("Messages", view.measure, self.app.no_color, words)
        cautions = (phrase(warning, "$warning") for warning in found.warnings)
        self.headline.show(
            [counted(found.found, "message"), text(f"with “{self.words}”"), *cautions]
        )
        rows = [match.row for match in found.matches]
        self.messages.show(columns, rows, "None in this window.", view.measure.heading)

    def action_find(self) -> None:
        def parse(words: str) -> str:
            if not words.strip():
                raise LensError("Type a text.")
            return words

        def take(words: str | None) -> None:
            if words:
                self.words = words
                self.reload()

        self.app.push_screen(Prompt("Search the messages", _ADVICE, parse), take)


class ResultsScreen(MessageListScreen):
    ABOUT = "What the tool returned for this target, each time, and what re-sending that cost."
    IGNORES = ("window", "profile")

    def __init__(self, target: TargetRow, rows: list[MessageRow], part: Scope) -> None:
        super().__init__()
        self.part = part
        self.target, self.rows, self.crumb = target, rows, shortened(target.name, 40)

    async def load(self, view: View) -> None:
        session = Column[MessageRow](
            "session", lambda row: row.session.id, width=22, style="$muted"
        )
        columns = message_columns("Results", view.measure, self.app.no_color, session)
        self.headline.show([*stats_of(self.target), counted(self.target.calls, "use")])
        self.messages.show(
            columns, self.rows, "These are not listed one by one.", view.measure.heading
        )


class TargetsScreen(LensScreen):
    ABOUT = (
        "One tool by the file, command or site that it was used on. The rows sum to the tool's. Of "
        "a command only the first words are shown, and of an address only the site."
    )
    SHOWS_SPLIT = True

    def __init__(self, tool: str, part: Scope) -> None:
        super().__init__()
        self.tool, self.part, self.crumb = tool, part, f"{tool} by target"
        self.found: Targets | None = None
        self.headline = Caption("Total", id="headline")
        self.targets: Table[TargetRow] = Table(lambda row: row.name, self._open, heading="Used on")

    @property
    def viewed_part(self) -> Scope:
        return replace(self.part, category=TOOL_RESULTS, subject=self.tool)

    def compose_body(self) -> ComposeResult:
        yield self.headline
        yield self.targets

    async def load(self, view: View) -> None:
        self.found = found = await self.ask(view.lens.targets, self.tool, view.within(self.part))
        measure = view.measure.suited_to(found.tool)
        self.headline.show([*stats_of(found.tool), counted(found.tool.calls, "use")])
        # Paths mostly begin alike, and a narrow column would show nothing else of them.
        paths = [row.name.rpartition("/")[0] for row in found.rows if row.name.startswith("/")]
        folder = commonpath([path or "/" for path in paths]) if len(paths) > 1 else "/"
        opening = f"{folder}/"
        columns: Columns = [
            Column("Used on", lambda row: row.name.removeprefix(opening), width=32),
            Bar(measure.of, drop=2),
            number("uses", lambda row: row.calls, drop=1),
            Column("chars", lambda row: count(row.chars), lambda row: row.chars, 6, 4),
            *weights(measure, other_drop=3),
            share(measure, found.tool, drop=5),
        ]
        self.targets.show(columns, found.rows, sort=measure.heading)

    def _open(self, row: TargetRow) -> None:
        rows = self.found.messages.get(row.name, []) if self.found else []
        self.open(ResultsScreen(row, rows, self.view.within(self.viewed_part)))
