"""One message, to be read."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ..data.display import count, moment, plural
from ..data.results.bill import MessageRow, MessageText, Scope, ShownRow, message_name, name_of
from ..widgets.captions import Caption, counted, stat, swatch
from ..widgets.pager import Pager
from ..widgets.paint import text
from ..widgets.pane import Particulars
from .base import LensScreen
from .glossary import MEANINGS
from .view import View


def passages(message: MessageText) -> list[tuple[str, str]]:
    cut = f"… cut short: {plural(message.omitted_chars, 'more character')}"
    return [
        (message.request, "$accent"),
        (message.text, "") if message.text else ("Hermes stored no text for this.", "$muted"),
        (cut if message.omitted_chars else "", "$warning"),
    ]


class MessageScreen(LensScreen):
    ABOUT = (
        "One message as Hermes stored it. Every later call sends it again, so its cost is its size "
        "times the calls that sent it. For a tool's result, the request stands first."
    )
    FIGURES = {
        **{name: MEANINGS[name] for name in ("size", "sent", "from call")},
        "tokens billed": "Its size in each of those calls, added up. The cost is that of these.",
    }
    DEFAULT_CSS = "MessageScreen #headline { height: 2; }"
    IGNORES = ("measure",)
    BINDINGS = [
        Binding("n", "turn(1)", "next", tooltip="The next message of the list"),
        Binding("N", "turn(-1)", "The message before", show=False),
        Binding("t", "transcript", "transcript", tooltip="Find it in the transcript"),
        Binding("o", "session", "session", tooltip="Open its session"),
    ]

    def __init__(self, row: MessageRow, among: Sequence[MessageRow] = ()) -> None:
        super().__init__()
        self.among = among or [row]
        self._take(row)

    def _take(self, row: MessageRow) -> None:
        self.row, self.crumb, self.part = row, message_name(row), Scope(session=row.session)

    def compose_body(self) -> ComposeResult:
        yield Caption("Message", id="headline")
        yield Pager("Text")

    @property
    def subject(self) -> MessageRow:
        return self.row

    def particulars(self) -> Particulars:
        row, shown = self.row, ShownRow(self.row)
        facts = {
            "category": name_of(row.category, "category"),
            "role": row.role,
            "at": moment(row.at),
            "size": count(row.own_tokens, True),
            "sent": f"{row.sent:,}×",
            "tokens billed": shown.tokens,
            "cached": shown.cached,
            "cost": shown.cost,
        }
        return Particulars(message_name(row), list(facts.items()), remark=row.session.id)

    async def load(self, view: View) -> None:
        row = self.row
        category = swatch(row.category, self.app.no_color) + name_of(row.category, "category")
        where = [row.role, moment(row.at) if row.at else "", f"session {row.session.id}"]
        sending = [
            Content.styled("sent ", "$muted") + counted(row.sent, "time"),
            stat(ShownRow(row).tokens, "tokens billed"),
            stat(ShownRow(row).cost, style="bold $accent"),
            text(f"from call {row.first_call + 1}", "$muted"),
        ]
        self.query_one(Caption).show(
            [
                stat(count(row.own_tokens, True), "tokens in size"),
                *(sending if row.sent else [text("no call has sent it", "$muted")]),
            ],
            [category, *(text(fact, "$muted") for fact in where)],
        )
        self.query_one(Pager).show(*passages(await self.ask(view.lens.read_message, row)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        return len(self.among) > 1 if action == "turn" else super().check_action(action, parameters)

    def action_turn(self, step: int) -> None:
        self._take(self.among[(self.among.index(self.row) + step) % len(self.among)])
        self.reload()

    # These two lead back up to screens that import this one.
    def action_transcript(self) -> None:
        from .transcript import TranscriptScreen

        self.open(TranscriptScreen(self.row.session, at=self.row))

    def action_session(self) -> None:
        from .session import SessionScreen

        self.open(SessionScreen(self.row.session, call=self.row.first_call))
