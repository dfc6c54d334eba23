"""The frame that every screen shares: masthead, sidebar, keys and filter."""

from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar, cast

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.events import DescendantFocus
from textual.widget import Widget
from textual.widgets import Static

from ..data.display import plain
from ..data.results.bill import Scope
from ..widgets.chrome import KeyBar, Masthead, footer_keys
from ..widgets.filter_bar import FilterBar
from ..widgets.paint import prose
from ..widgets.pane import Pane, Particulars
from .changing import ChangingScreen
from .glossary import Entry, explained
from .sidebar import Sidebar
from .view import Facet, View, has_own_window, narrowing

KEY_REPEAT = 0.06  # seconds that a panel waits to follow a cursor, so a held key starts no query
_SMALLEST = (60, 16)
_WIDE, _TALL = 140, 40


class LensScreen(ChangingScreen):
    """A screen sets `crumb` and `ABOUT`, and writes `compose_body` and `load`.

    In CSS the screen is `.-wide` from 140 columns and `.-tall` from 40 lines; `.wide` and `.tall`
    show only then. A `.compact` card has its border only on a tall screen.
    """

    SCOPED_CSS = False
    DEFAULT_CSS = """
    LensScreen {
        overflow: hidden;
        #body { height: 1fr; }
        #main { width: 1fr; }
        #caution { display: none; height: auto; max-height: 3; padding: 0 1; color: $warning; }
        #notice { display: none; height: 1fr; padding: 0 4; content-align: center middle; }
        &.-tall .leads { height: auto; max-height: 40%; }
        &.-short Caption.compact { border: none; padding: 0 2 0 3; }
        &.-narrow .wide, &.-short .tall { display: none; }
    }
    """
    AUTO_FOCUS = "Pane"
    BINDINGS = [
        Binding("escape,left,h,backspace", "back", "back", tooltip="Clear the filter; go back"),
        # With priority, a menu opens before the next key is handed out, however soon that comes.
        Binding("full_stop", "row_menu", "actions", tooltip="Actions for the row", priority=True),
        Binding("a", "app.ask", "ask", tooltip="Ask a usual question", priority=True),
        Binding("slash", "filter", "filter", tooltip="Filter; ! first inverts", priority=True),
        Binding("w", "app.window", "window", tooltip="Choose a window of time", priority=True),
        Binding("m", "app.measure", "$/tokens", tooltip="Switch money and tokens"),
        Binding("p", "app.profile", "profile", tooltip="Choose a profile", priority=True),
        Binding("v", "app.break_down", "view by", tooltip="View by day, model…", priority=True),
        Binding("y", "copy", "copy", tooltip="Copy the row or the text"),
        Binding("z", "undo_latest", "Undo the latest change", show=False),
        Binding("tab", "app.focus_next", "Next panel", show=False),
        Binding("shift+tab", "app.focus_previous", "The panel before", show=False),
        Binding("exclamation_mark", "app.warnings", "Show the warnings", show=False),
        Binding("ctrl+r", "app.read_again", "Read the home again", show=False),
        Binding("colon", "app.command_palette", "Command palette", show=False),
        Binding("q", "app.quit", "quit", tooltip="Quit"),
        Binding("question_mark", "app.help", "Help", show=False),
        *(Binding(str(n + 1), f"app.tab({n})", show=False, priority=True) for n in range(9)),
    ]

    ABOUT: ClassVar[str] = ""  # opens this screen's help
    FIGURES: ClassVar[Mapping[str, str]] = {}  # those that the glossary lacks, or means otherwise
    ROW_ACTIONS: ClassVar[tuple[str, ...]] = ()  # its own that belong in the menu of a row
    SIDEBAR: ClassVar[bool] = True  # false where it fills a wide terminal itself
    IGNORES: ClassVar[tuple[Facet, ...]] = ()
    SHOWS_SPLIT: ClassVar[bool] = False
    crumb = ""
    part = Scope()  # the part of the bill that is shown, whatever the window

    def __init__(self) -> None:
        super().__init__()
        self._masthead, self._key_bar, self._filter_bar = Masthead(), KeyBar(), FilterBar()
        self._sidebar = Sidebar() if self.SIDEBAR else None
        self.first_key = ""  # pressed once the figures have loaded

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def heeds(self, setting: Facet) -> bool:
        """Whether it bears on this screen. If not, neither its key nor its value is shown."""
        own = {
            "window": has_own_window(self.part),
            "profile": self.part.session or self.part.parent,
        }
        return not (own.get(setting) or setting in self.IGNORES)

    @property
    def viewed_part(self) -> Scope | None:
        """What `v` breaks down. None where a scope cannot say what the screen shows."""
        return self.part

    @property
    def only(self) -> list[str]:
        """What narrows this screen, in words."""
        return list(narrowing(self.part))

    @property
    def subject(self) -> object | None:
        """What the menu of actions is about."""
        return self.pane.subject if self.pane else None

    def particulars(self) -> Particulars | None:
        return self.pane.particulars() if self.pane else None

    def explained_figures(self) -> list[Entry]:
        shown = [pane for pane in self.query(Pane) if pane.display and pane.size]
        return explained(self.FIGURES, (name for pane in shown for name in pane.figure_headings()))

    @property
    def shows_split(self) -> bool:
        """Whether its figures rest on the breakdown by category."""
        return self.SHOWS_SPLIT or self.part.category is not None

    async def _load(self, view: View) -> None:
        await super()._load(view)
        if self.shows_split and not await self.ask(view.lens.is_empty):
            misfit = await self.ask(view.lens.misfit, view.within(self.part))
            line = self.query_one("#caution", Static)
            if misfit.poor or line.display:
                line.update(prose(misfit.brief or ""))
                line.display = misfit.poor

    def measured(self, view: View) -> Scope | None:
        if not self.heeds("measure"):
            return None
        # A category is paid for as its calls are, and those are quicker to sum.
        return view.within(replace(self.part, category=None, subject=None))

    def open(self, screen: "LensScreen") -> None:
        if self.is_active:  # a second Enter may be on its way already
            self.app.push_screen(screen)

    def copy(self, words: str, advice: str = "") -> None:
        self.app.copy_to_clipboard(plain(words))
        self.tell(f"Copied. {advice}".strip())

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
        if self._sidebar:
            with Horizontal(id="body"):
                with Vertical(id="main"):
                    yield from self.compose_body()
                yield self._sidebar
        else:
            with Vertical(id="body"):
                yield from self.compose_body()
        yield Static(id="notice")
        yield Static(id="caution")
        yield self._key_bar
        yield self._filter_bar

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._show_keys())

    def on_screen_resume(self) -> None:
        self.show_place()
        self._show_keys()

    def on_resize(self) -> None:
        self._show_notice()
        if self._take_shape():
            self.call_after_refresh(self.reload)  # other panels are in sight now

    def show_place(self) -> None:
        if self.is_current:
            doing = "loading" if self.slow else ""
            if self.provisional:
                doing = "reading"
            place = self.shell.place(
                self.heeds, self.part.profile, doing, self.view.measure, self._own_window
            )
            self._masthead.show(replace(place, only=" · ".join(self.only)))

    @property
    def _own_window(self) -> str:
        if self.heeds("window") or not has_own_window(self.part):
            return ""
        return "whole session" if self.part.session else self.part.window.label

    def show_progress(self) -> None:
        self.show_place()
        self._show_notice()

    def loaded(self) -> None:
        self._show_guide()
        if self.first_key and self.is_active:
            self.call_after_refresh(self.app.simulate_key, self.first_key)
        self.first_key = ""

    def _show_notice(self) -> None:
        notice, (width, height) = self.fault, self.app.size
        if width < _SMALLEST[0] or height < _SMALLEST[1]:
            notice = "The terminal is {}×{}; {}×{} is needed.".format(width, height, *_SMALLEST)
        board = self.query_one("#notice", Static)
        if notice or board.display:
            board.update(prose(notice))
            board.display, self.query_one("#body").display = bool(notice), not notice
            if not notice and self.focused is None:
                self.focus_next()

    @property
    def pane(self) -> Pane | None:
        return self.focused if isinstance(self.focused, Pane) else None

    def _show_keys(self) -> None:
        if self.is_active:  # under a dialog the footer stays as it was
            self._key_bar.show_keys(footer_keys(self, LensScreen.BINDINGS))

    def _show_details(self) -> None:
        if self._sidebar and self.has_class("-wide") and self.pane:
            self._sidebar.show_row(self.particulars())

    def _show_guide(self) -> None:
        if self._sidebar and self.has_class("-wide"):
            self._sidebar.show_guide(self.ABOUT, self.explained_figures())
            self._show_details()

    def on_pane_changed(self, event: Pane.Changed) -> None:
        if event.pane is self.focused:
            self.subject_changed()

    def on_descendant_focus(self, event: DescendantFocus) -> None:
        self.subject_changed()

    def subject_changed(self) -> None:
        """Called when the focus has moved, or the pane that has it has changed."""
        self._show_details()

    def on_pane_menu_wanted(self) -> None:
        self.action_row_menu()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if action == "filter":
            return bool(self.pane and self.pane.FILTER_WORD and not self.pane.is_blank)
        if action == "row_menu":
            return bool(self.pane and not self.pane.is_blank)
        if action == "copy":
            return bool(self.part.session or not (self.pane and self.pane.is_blank))
        if action == "back":
            return bool(self.pane and self.pane.filter) or len(self.app.screen_stack) > 1
        return True

    def action_back(self) -> None:
        if self.pane and self.pane.filter:
            self.pane.apply_filter("")
            self.refresh_bindings()
        elif self.is_active:
            self.app.pop_screen()

    def action_copy(self) -> None:
        words = self.get_selected_text() or (self.pane and self.pane.copy_text())
        if words := words or (self.part.session and self.part.session.id):
            self.copy(words)
        else:
            self.tell("There is nothing to copy here.")

    def action_row_menu(self) -> None:
        from .row_menu import open_menu  # which imports the screens

        if self.is_active:
            open_menu(self)

    def action_filter(self) -> None:
        if self.pane:
            self._filter_bar.start(self.pane)


class Hosted:
    """For a widget that gets its own figures, through its screen."""

    @property
    def host(self) -> LensScreen:
        return cast(LensScreen, cast(Widget, self).screen)
