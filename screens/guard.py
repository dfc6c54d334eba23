"""The guard's rules, tried on this window before they are set."""

from textual import work
from textual.app import ComposeResult
from textual.binding import Binding

from ..data.display import moment, percent
from ..data.results.bill import Scope, ShownRow
from ..data.results.guard import GuardStatus, Rule, Stop, Trial
from ..widgets.captions import Caption, counted, stat, weighed
from ..widgets.columns import Bar, Column
from ..widgets.dialogs import Menu, MenuChoice, Prompt
from ..widgets.figures import Columns
from ..widgets.pager import Pager
from ..widgets.paint import text
from ..widgets.table import Table
from .base import LensScreen
from .session import SessionScreen
from .sessions import sessions_below
from .view import View

_ADVICE = (
    "Such as session_usd=5 run_tokens=2M daily_usd=20 unattended_usd=5 repeats=10 mode=stop."
    " Leave it empty to have some proposed."
)
_MODES = [
    MenuChoice("w", "Only warn me", "mode=warn"),
    MenuChoice("s", "Stop the session, as shown here", "mode=stop"),
]


class GuardScreen(LensScreen):
    ABOUT = (
        "What these rules would have stopped in this window, if nobody had resumed. It opens on "
        "the rules that are set, or else proposes some that catch the outliers and spare ordinary "
        "work. Enter opens a session at the first call that would not have been made. "
        "The rules that you set are enforced once the guard is installed, with the key I."
    )
    FIGURES = {
        "when": "When the cap would have been reached.",
        "before call": "The first call that would not have been made.",
        "saved": "What the calls from there on cost.",
        "tokens": "The tokens of those calls.",
    }
    DEFAULT_CSS = """
    GuardScreen #headline { height: 3; }
    GuardScreen Pager { height: 5; }
    """
    BINDINGS = [
        Binding("e", "edit", "other caps", tooltip="Try other caps"),
        Binding("A", "set", "set them", tooltip="Set these caps"),
        Binding("I", "app.install_guard", "install", tooltip="Install the guard"),
        Binding("D", "digest", "digest", tooltip="Have Hermes send you a digest each morning"),
        Binding("z", "undo_latest", "undo", tooltip="Undo the latest change"),
    ]
    IGNORES = ("measure",)
    crumb = "guard"

    def __init__(self) -> None:
        super().__init__()
        self.typed: list[str] | None = None
        self.trial: Trial | None = None
        self.stops: Table[Stop] = Table(
            lambda it: (it.ref, it.breach.rule),
            self._open,
            heading="Would have stopped",
            classes="leads",
        )
        self.below = sessions_below()

    def compose_body(self) -> ComposeResult:
        yield Caption("Caps", id="headline")
        yield self.stops
        yield Pager("Notes", ours=True)
        yield self.below

    async def load(self, view: View) -> None:
        status = await self.ask(view.lens.guard)
        rules: list[str | Rule] = [*(status.rules.rules if self.typed is None else self.typed)]
        self.trial = trial = await self.ask(view.lens.try_rules, rules, view.scope)
        measure = trial.measure.suited_to(trial.bill)
        kind = "proposed" if trial.is_proposal else "set" if self.typed is None else "tried"
        share = percent(measure.of(trial.saved), measure.of(trial.bill), True)
        self.query_one("#headline", Caption).show(
            [
                text(f"Rules {kind}:" if trial.rules else "No rule is set.", "$muted"),
                *(text(str(rule), "bold") for rule in trial.rules),
            ],
            [
                counted(len(trial.stops), "stop"),
                weighed(measure, trial.saved, "saved", "bold $accent"),
                stat(share, "of the bill"),
            ],
            [text(_standing(status), "$muted")],
        )
        columns: Columns = [
            Column("Would have stopped", lambda it: it.title or it.ref.id, width=24),
            Column("when", lambda it: moment(it.at), lambda it: it.at, 12, 2, "$muted"),
            Column("rule", lambda it: it.breach.rule.name, width=14),
            Column(
                "before call", lambda it: str(it.call or "review"), lambda it: it.call or 0, 6, 1
            ),
            Column(
                "tokens", lambda it: ShownRow(it.saved).tokens, lambda it: it.usage.tokens, 7, 3
            ),
            Column(
                "saved", lambda it: measure.show(it.saved), lambda it: measure.rank(it.usage), 9
            ),
            Bar(lambda it: measure.of(it.usage), drop=4),
        ]
        none = (
            "Nothing." if trial.rules else "Nothing stands out. Press e to try rules of your own."
        )
        self.stops.show(columns, trial.stops, none, "saved")
        notes = " ".join([*status.problems[:1], *trial.notes])
        pager = self.query_one(Pager)
        pager.show((notes, "$warning"))
        pager.display = bool(notes)
        self.below.follow("Top sessions, to choose a cap by", Scope())
        self.refresh_bindings()

    def _open(self, stop: Stop) -> None:
        self.open(SessionScreen(stop.stopped_in, call=stop.call and stop.call - 1))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "set":
            return bool(self.typed or (self.trial and self.trial.is_proposal and self.trial.rules))
        return super().check_action(action, parameters)

    def action_edit(self) -> None:
        def parse(words: str) -> list[str]:
            self.view.lens.check_rules(words.split())
            return words.split()

        def take(typed: list[str] | None) -> None:
            if typed is not None:
                self.typed = typed
                self.reload()

        self.app.push_screen(
            Prompt("Rules to try", _ADVICE, parse, " ".join(self.typed or ())), take
        )

    @work(group="act")
    async def action_set(self) -> None:
        typed = self.typed or []
        if not any(word.lower().startswith("mode=") for word in typed):
            mode = await self.app.push_screen_wait(Menu("When a cap is reached", _MODES))
            if mode is None:
                return
            typed = [*typed, mode]
        with self.reporting() as lens:
            proposed = self.trial.rules if self.trial and self.trial.is_proposal else ()
            plan = await self.ask(lens.plan_rules, [*proposed, *typed])
            if await self.apply_if_agreed(lens, plan):
                self.typed = None

    def action_digest(self) -> None:
        self.offer(lambda lens: lens.plan_digest(), "Schedule it")


def _standing(status: GuardStatus) -> str:
    states = sorted({each.state for each in status.profiles})
    if states == ["not installed"]:
        return "No cap is enforced until the guard is installed. Press I to install it."
    return f"The guard is {' or '.join(states)}, in {status.rules.mode} mode."
