"""The frame that every screen shares: masthead, keys, filter, and loading off the UI thread."""

from asyncio import to_thread
from collections.abc import Callable
from typing import ClassVar, ParamSpec, TypeVar, cast

from textual import events, work
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Input, Label, Static

from ..data.display import plain
from ..data.errors import LensError
from ..data.ledger.views import Scope
from ..widgets.chrome import KeyBar, Masthead
from ..widgets.pane import Pane
from .view import Shell, View

P = ParamSpec("P")
T = TypeVar("T")

BUG = "This screen failed, which is a bug in hermes-lens. The others still work."
_PATIENCE = 0.25  # seconds of loading that pass without a word
_SMALLEST = (60, 16)
_WIDE, _TALL = 140, 40
# The footer's order: these, the screen's and the pane's own keys, then the rest as bound below.
_FIRST_KEYS = ("enter", "escape")


class LensScreen(Screen[None], inherit_bindings=False):
    """A screen sets `crumb` and `ABOUT`, and writes `compose_body` and `load`.

    `load` runs when the screen opens and again when the view or the home has changed. It gets
    its data with `await self.ask(...)` and may paint between the answers. In CSS the screen is
    `.-wide` from 140 columns and `.-tall` from 40 lines; `.wide` and `.tall` show only then.
    """

    SCOPED_CSS = False
    DEFAULT_CSS = """
    LensScreen {
        overflow: hidden;
        #body { height: 1fr; }
        #notice { display: none; height: 1fr; padding: 0 4; content-align: center middle; }
        #filtering { display: none; dock: bottom; height: 1; background: $surface; }
        #filtering Label { color: $accent; text-style: bold; padding: 0 1; }
        #filtering #matches { color: $muted; text-style: none; }
        #filtering Input { width: 1fr; background: $surface; background-tint: transparent; }
        &.-narrow .wide, &.-short .tall { display: none; }
    }
    """
    AUTO_FOCUS = "Pane"
    BINDINGS = [
        Binding("escape,left,h,backspace", "back", "back", tooltip="Clear the filter; go back"),
        Binding("a", "app.ask", "ask", tooltip="Ask a usual question"),
        Binding("slash", "filter", "filter", tooltip="Filter; ! first inverts", priority=True),
        Binding("w", "app.window", "window", tooltip="Choose a window of time"),
        Binding("m", "app.measure", "$/tokens", tooltip="Money or tokens"),
        Binding("p", "app.profile", "profile", tooltip="Choose a profile"),
        Binding("v", "app.break_down", "view by", tooltip="View by day, model…"),
        Binding("y", "copy", "copy", tooltip="Copy the row or the text"),
        Binding("tab", "app.focus_next", "Next panel", show=False),
        Binding("shift+tab", "app.focus_previous", "The panel before", show=False),
        Binding("exclamation_mark", "app.warnings", "Warnings", show=False),
        Binding("ctrl+r", "app.read_again", "Read the home again", show=False),
        Binding("colon", "app.command_palette", "Command palette", show=False),
        Binding("q", "app.quit", "quit", tooltip="Quit"),
        Binding("question_mark", "app.help", "help", tooltip="This help"),
        *(Binding(str(n + 1), f"app.tab({n})", show=False, priority=True) for n in range(9)),
    ]

    ABOUT: ClassVar[str] = ""  # opens this screen's help
    NEEDS_LEDGER: ClassVar[bool] = True  # `load` waits until the ledger has its first figures
    crumb = ""
    part = Scope()  # the part of the bill that is shown, whatever the window

    def __init__(self) -> None:
        super().__init__()
        self._masthead, self._key_bar = Masthead(), KeyBar()
        self._matches = Label(id="matches", markup=False)
        self._due = True
        self._busy = self._slow = False
        self._fault = ""
        self._filtered: Pane | None = None

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    async def load(self, view: View) -> None:
        raise NotImplementedError

    async def load_early(self, view: View) -> None:
        """Runs in place of `load` while the home is read for the first time."""

    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    @property
    def view(self) -> View:
        return self.shell.view

    @property
    def windowed(self) -> bool:
        """Whether the window and the profile bear on this screen."""
        return not (self.part.session or self.part.parent)

    async def ask(self, query: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a blocking call in a thread."""
        return await to_thread(query, *args, **kwargs)

    def open(self, screen: "LensScreen") -> None:
        if self.is_active:  # a second Enter may be on its way already
            self.app.push_screen(screen)

    def tell(self, message: str, failed: bool = False) -> None:
        self.notify(plain(message), severity="error" if failed else "information", markup=False)

    def reload(self, at_once: bool = True) -> None:
        """Load again, now or when next shown. Unless `at_once`, a load under way ends first."""
        self._due = True
        if self.is_current and self.is_mounted and (at_once or not self._busy):
            self._busy = True
            self._load_while_due()

    @work(group="load", exclusive=True)
    async def _load_while_due(self) -> None:
        timer = self.set_timer(_PATIENCE, lambda: self._set_slow(self._busy))
        while self._due:
            self._due = False
            try:
                await self._load(self.view)
                self._fault = ""
            except (LensError, OSError) as error:
                self._fault = f"{plain(str(error))}\n\nCtrl+R tries again."
            except Exception as error:  # a fault of ours costs this screen, not the explorer
                self._fault = f"{BUG}\n\n{plain(repr(error))[:500]}"
        timer.stop()
        self._busy = False
        self._set_slow(False)
        self._show_notice()

    async def _load(self, view: View) -> None:
        if self.NEEDS_LEDGER:
            if await self.ask(view.ledger.is_empty):
                if self.shell.fault:
                    raise LensError(self.shell.fault)
                return await self.load_early(view)
            await self.ask(view.ledger.require_readable, view.profile)
        return await self.load(view)

    def _set_slow(self, slow: bool) -> None:
        self._slow = slow
        self.show_place()

    def _take_shape(self) -> bool:
        """True if it is new. Textual's breakpoints come late, and would lay all out twice."""
        width, height = self.app.size
        shape = {"-wide": width >= _WIDE, "-narrow": width < _WIDE}
        shape |= {"-tall": height >= _TALL, "-short": height < _TALL}
        if all(self.has_class(name) == wanted for name, wanted in shape.items()):
            return False
        self.update_classes(shape)
        return True

    def compose(self) -> ComposeResult:
        self._take_shape()
        yield self._masthead
        with Vertical(id="body"):
            yield from self.compose_body()
        yield Static(id="notice")
        yield self._key_bar
        with Horizontal(id="filtering"):
            yield Label("/")
            yield Input(compact=True, select_on_focus=False, disabled=True)
            yield self._matches

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._show_keys())

    def on_screen_resume(self) -> None:
        self.show_place()
        self._show_keys()
        if self._due:
            self.call_later(self.reload)

    def on_resize(self) -> None:
        self._show_notice()
        if self._take_shape():
            self.call_after_refresh(self.reload)  # other panels are in sight now

    def show_place(self) -> None:
        if self.is_current:
            self._masthead.show(self.shell.place(self.windowed, self._slow))

    def _show_notice(self) -> None:
        notice, (width, height) = self._fault, self.app.size
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            notice = "The terminal is {}×{}; {}×{} is needed.".format(width, height, *_SMALLEST)
        board = self.query_one("#notice", Static)
        if notice or board.display:
            board.update(Content(notice))
            board.display, self.query_one("#body").display = bool(notice), not notice
            if not notice and self.focused is None:
                self.focus_next()

    @property
    def pane(self) -> Pane | None:
        return self.focused if isinstance(self.focused, Pane) else None

    def _show_keys(self) -> None:
        shared = [binding.action for binding in Binding.make_bindings(LensScreen.BINDINGS)]
        keys: dict[str, tuple[Binding, bool]] = {}
        for node, binding, enabled, _ in sorted(
            self.active_bindings.values(), key=lambda active: active.node is not self
        ):
            if binding.show and node is not self.app:
                keys.setdefault(binding.action, (binding, enabled))

        def order(key: tuple[Binding, bool]) -> int:
            if key[0].key in _FIRST_KEYS:
                return _FIRST_KEYS.index(key[0].key) - len(_FIRST_KEYS)
            return shared.index(key[0].action) + 1 if key[0].action in shared else 0

        self._key_bar.show_keys(sorted(keys.values(), key=order))
        self._show_summary()

    def _show_summary(self) -> None:
        if self._filtered:
            self._matches.update(self._filtered.summary())
        elif pane := self.pane:
            words = f"/{pane.filter} · " if pane.filter else ""
            self._key_bar.show_summary((words + pane.summary()).removesuffix(" · "))

    def on_pane_changed(self, event: Pane.Changed) -> None:
        self._show_summary()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "filter":
            return bool(self.pane and self.pane.FILTER_WORD)
        if action == "back":
            filtered = self._filtered or (self.pane and self.pane.filter)
            return bool(filtered) or len(self.app.screen_stack) > 1
        return True

    def action_back(self) -> None:
        if (pane := self._filtered or self.pane) and (self._filtered or pane.filter):
            pane.apply_filter("")
            self._stop_typing()
        elif self.is_active:
            self.app.pop_screen()

    def action_copy(self) -> None:
        copied = self.get_selected_text() or (self.pane and self.pane.copy_text())
        if copied := copied or (self.part.session and self.part.session.id):
            self.app.copy_to_clipboard(plain(copied))
        self.tell("Copied." if copied else "There is nothing to copy here.")

    def action_filter(self) -> None:
        if pane := self.pane:
            self._filtered, field = pane, self.query_one("#filtering Input", Input)
            self.query_one("#filtering").display, field.disabled = True, False
            field.placeholder = f"{pane.FILTER_WORD} · enter keeps it · esc clears it"
            field.value = pane.filter
            field.cursor_position = len(field.value)
            self.set_focus(field)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._filtered:
            self._filtered.apply_filter(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if self._filtered and self._filtered.filter != event.value:
            self._filtered.apply_filter(event.value)
        self._stop_typing()

    def on_descendant_blur(self, event: events.DescendantBlur) -> None:
        if isinstance(event.widget, Input) and self.pane:
            self._stop_typing()

    def _stop_typing(self) -> None:
        pane, self._filtered = self._filtered, None
        if pane:
            self.set_focus(self.pane or pane)
            self.query_one("#filtering").display = False
            self.query_one("#filtering Input").disabled = True
        self.refresh_bindings()
