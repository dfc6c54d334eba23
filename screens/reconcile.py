"""A provider's statement beside our figures."""

from dataclasses import replace
from glob import glob
from pathlib import Path

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from ..data.display import count, money, one_line
from ..data.results import LensError
from ..data.results.bill import Scope, ShownRow
from ..data.results.statements import GapCause, Pair, Reconciliation
from ..widgets.captions import Caption, stat
from ..widgets.columns import Bar, Column
from ..widgets.dialogs import Confirm, Prompt
from ..widgets.figures import Columns
from ..widgets.pager import Pager
from ..widgets.paint import phrase, text
from ..widgets.table import Table
from .base import LensScreen
from .sessions import SessionsScreen, sessions_below
from .view import View

_ADVICE = (
    "The path of a CSV export from OpenRouter, Anthropic, OpenAI or DeepSeek."
    " A * takes several, such as ~/Downloads/claude_api_*.csv."
)


def _files(words: str) -> list[str]:
    path = Path(words.strip().strip("'\"")).expanduser()
    files = [str(path)] if path.is_file() else sorted(glob(str(path)))  # noqa: PTH207
    if not (words.strip() and files):
        raise LensError("There is no such file.")
    return files


class ReconcileScreen(LensScreen):
    ABOUT = (
        "Your provider's export beside our figures for that provider, over the export's own days. "
        "The gap is the statement less ours, and the causes sum to it. Ours includes what "
        "Hermes does not record. Enter opens our sessions behind a row. Nothing is sent anywhere."
    )
    FIGURES = {
        "statement": "What the provider's export says.",
        "ours": "What this home spent with that provider on the same days.",
        "gap": "The statement less ours. Above zero, the provider billed more than we can see.",
    }
    DEFAULT_CSS = """
    ReconcileScreen {
        #headline { height: 2; }
        #causes, #models { height: auto; max-height: 30%; }
        Pager { height: 4; }
        &.-tall Pager { height: 6; }
    }
    """
    BINDINGS = [
        Binding("f", "choose", "file", tooltip="Choose the provider's export"),
        Binding("K", "key", "key", tooltip="Count only one API key"),
        Binding("P", "save_prices", "save prices", tooltip="Save its prices as your own"),
    ]
    IGNORES = ("window", "measure")
    crumb = "statement"

    def __init__(self) -> None:
        super().__init__()
        self.files, self._key = list[str](), ""
        self.found: Reconciliation | None = None
        self.causes: Table[GapCause] = Table(
            lambda it: (it.kind, it.name), self._open, heading="Why they differ", id="causes"
        )
        self.models: Table[Pair] = Table(
            lambda pair: pair.name, self._open, heading="By model", id="models"
        )
        self.days: Table[Pair] = Table(
            lambda pair: pair.name, self._open, heading="By day", classes="leads"
        )
        self.below = sessions_below()

    @property
    def viewed_part(self) -> Scope | None:
        return self.found.whole.scope if self.found else None

    def compose_body(self) -> ComposeResult:
        yield Caption("Statement", id="headline", classes="compact")
        yield from (self.causes, self.models, self.days)
        yield Pager("Notes", ours=True)
        yield self.below

    def on_mount(self) -> None:
        self.call_after_refresh(self.action_choose)

    async def load(self, view: View) -> None:
        lens, self.found, notes = view.lens, None, ""
        if self.files:
            try:
                self.found = await self.ask(lens.reconcile, self.files, self._key or None)
            except LensError as error:
                notes = str(error)
        if found := self.found:
            self._show(found)
            notes = " ".join(lens.warnings + found.notes)
        else:
            self.query_one("#headline", Caption).show()
            self.causes.show([], [], "Press f to choose your provider's export.")
            self.models.show([], [], "")
            self.days.show([], [], "")
            self.below.follow("Our sessions", None)
        pager = self.query_one(Pager)
        pager.show((notes, "$muted"))
        pager.display = bool(notes)
        self.refresh_bindings()

    def _show(self, found: Reconciliation) -> None:
        def stated(pair: Pair) -> str:
            return money(pair.statement.usd) if found.has_money else count(pair.statement.tokens)

        def ours(pair: Pair) -> str:
            return ShownRow(pair.ours).cost if found.has_money else ShownRow(pair.ours).tokens

        whole, unit = found.whole, "" if found.has_money else "tokens "
        self.query_one("#headline", Caption).show(
            [
                stat(stated(whole), f"{unit}on the statement", "bold $accent"),
                stat(ours(whole), "ours"),
                stat(found.signed(found.gap(whole)), "gap"),
            ],
            [text(f"{found.provider}, {whole.name} ({found.zone})", "$muted")],
        )
        causes: Columns = [
            Column("Why they differ", lambda cause: phrase(cause.why), width=30),
            Column("model", lambda cause: cause.name.rpartition("/")[2], width=18, style="$muted"),
            Column(
                "gap",
                lambda it: found.signed(found.amount(it)),
                lambda it: abs(found.amount(it) or 0),
                9,
            ),
        ]
        self.causes.show(causes, found.shown_causes, "They agree.")
        figures: Columns = [
            Column("statement", stated, lambda pair: pair.statement.rank, 9),
            Column("ours", ours, lambda pair: pair.ours.rank, 9),
            Column(
                "gap", lambda pair: found.signed(found.gap(pair)), lambda it: abs(found.gap(it)), 9
            ),
            Bar(lambda pair: abs(found.gap(pair)), lambda pair: "$warning"),
        ]
        for table, heading, rows in (
            (self.models, "By model", found.by_model),
            (self.days, "By day", found.by_day),
        ):
            table.show([Column(heading, lambda pair: pair.name, width=24), *figures], rows)

    def subject_changed(self) -> None:
        super().subject_changed()
        if isinstance(row := self.subject, GapCause | Pair):
            self.below.follow(f"Our sessions: {row.name}", row.scope)

    def _open(self, row: GapCause | Pair) -> None:
        scope: Scope | None = row.scope
        if scope:
            self.open(SessionsScreen(f"{row.name}, {scope.window.label}", scope))
        else:
            self.tell("This home has no session behind that row.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "save_prices":
            return bool(self.found and self.found.prices)
        return bool(self.files) if action == "key" else super().check_action(action, parameters)

    def action_choose(self) -> None:
        def take(files: list[str] | None) -> None:
            if files:
                self.files, self._key = files, ""
                self.reload()

        sample = str(self.view.lens.demo_statement() or "")
        self.app.push_screen(Prompt("Your provider's export", _ADVICE, _files, sample), take)

    def action_key(self) -> None:
        def take(key: str | None) -> None:
            if key is not None:
                self._key = key
                self.reload()

        advice = "The name of the key that Hermes uses. Leave it empty to count all."
        self.app.push_screen(Prompt("API key", advice, str.strip, self._key), take)

    def action_save_prices(self) -> None:
        prices = self.found.prices if self.found else {}

        def save(agreed: bool | None) -> None:
            if not agreed:
                return
            lens = self.view.lens
            try:
                for model, it in prices.items():
                    lens.set_price(model, it.input, it.output, it.cache_read, it.cache_write)
            except (LensError, OSError) as error:
                self.tell(f"The prices are not saved: {error}", failed=True)
            self.shell.change_view(replace(self.view, settings=lens.settings))
            self.shell.home_changed()

        lines = [
            f"{one_line(model)}: {it.input:g} in, {it.output:g} out" for model, it in prices.items()
        ]
        lines.append("\nIn dollars per million tokens. They apply wherever Hermes stored no cost.")
        self.app.push_screen(Confirm("Save these prices?", Content("\n".join(lines)), "Save"), save)
