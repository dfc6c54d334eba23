"""Dialogs over a screen: choose one, type one, confirm."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static

from ..data.results import LensError
from .paint import key_hint, paragraphs, prose, text

T = TypeVar("T")

Hint = tuple[str, str, str]  # a key, its meaning, and the action that a click on it runs
SPACE = "␣"  # as the key of a choice
CANCEL: Hint = ("esc", "cancel", "dismiss(None)")
CLOSE: Hint = ("esc", "close", "dismiss(None)")


class Dialog(ModalScreen[T | None]):
    """A titled box. Esc, or a click beside it, answers None."""

    DEFAULT_CSS = """
    Dialog {
        align: center middle;
        background: $background 70%;
        #box {
            width: 76; max-width: 100%; height: auto; max-height: 100%;
            padding: 0 1; background: $surface; border: round $accent;
            border-title-style: bold; border-subtitle-color: $muted;
        }
        Static { link-style: none; }
        VerticalScroll { scrollbar-size-vertical: 1; scrollbar-background: $surface; }
        #buttons { height: 1; align-horizontal: right; }
        #buttons Button {
            margin-left: 2; min-width: 10; background: $faint; color: $foreground; text-style: none;
            &:focus { background: $accent; color: $background; text-style: bold; }
        }
        #buttons #yes:focus { background: $warning; }
    }
    """
    BINDINGS = [Binding("escape", "dismiss(None)", "Cancel")]
    HINTS: Sequence[Hint] = (CANCEL,)

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = text(self.heading)
            box.auto_links = False
            box.border_subtitle = Content("  ").join(
                key_hint(key, meaning, f"screen.{action}") for key, meaning, action in self.HINTS
            )
            yield from self.compose_box()

    def compose_box(self) -> ComposeResult:
        raise NotImplementedError

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Only the first of two quick answers counts."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if not self.query_one("#box").region.contains(event.screen_x, event.screen_y):
            self.dismiss(None)


class MenuChoice(NamedTuple, Generic[T]):
    key: str
    label: str
    value: T


class Menu(Dialog[T]):
    """A short list, in which each choice has a key of its own. `about` stands above it."""

    DEFAULT_CSS = """
    Menu #box { width: auto; min-width: 36; }
    Menu #about { width: 56; height: auto; max-height: 35vh; margin: 0 1 1 1; }
    Menu OptionList, Menu OptionList:focus {
        width: auto; min-width: 32; border: none; padding: 0;
        background: $surface; background-tint: transparent; scrollbar-size-vertical: 1;
    }
    Menu.-about OptionList, Menu.-about OptionList:focus { width: 58; }
    """
    BINDINGS = [
        Binding("full_stop", "dismiss(None)", "Cancel"),
        Binding("j", "move(True)", "Down"),
        Binding("k", "move(False)", "Up"),
    ]
    AUTO_FOCUS = "OptionList"

    def __init__(
        self,
        title: str,
        choices: Sequence[MenuChoice[T]],
        current: T | None = None,
        about: Content | None = None,
    ) -> None:
        super().__init__(title)
        self.choices, self.current, self.about = choices, current, about
        self.set_class(bool(about), "-about")

    def compose_box(self) -> ComposeResult:
        if self.about:
            with VerticalScroll(id="about"):
                yield Static(self.about)
        options = OptionList(
            *(
                Content.assemble((f" {choice.key:1}  ", "bold $accent"), text(choice.label), " ")
                for choice in self.choices
            )
        )
        values = [choice.value for choice in self.choices]
        options.highlighted = values.index(self.current) if self.current in values else 0
        yield options

    def on_resize(self) -> None:
        """The list gives way, and scrolls."""
        above = sum(about.outer_size.height + 1 for about in self.query("#about"))
        self.query_one(OptionList).styles.max_height = max(3, self.size.height - 2 - above)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.choices[event.option_index].value)

    def on_key(self, event: events.Key) -> None:
        for choice in self.choices:
            if choice.key == (SPACE if event.key == "space" else event.character):
                event.stop()
                self.dismiss(choice.value)

    def action_move(self, down: bool) -> None:
        options = self.query_one(OptionList)
        (options.action_cursor_down if down else options.action_cursor_up)()


class Prompt(Dialog[T]):
    """Asks for one line. It stays open, saying why, while `parse` raises a `LensError`."""

    DEFAULT_CSS = """
    Prompt Input, Prompt Input:focus { margin: 1 0 0 0; background: $cursor; }
    Prompt #fault { min-height: 1; color: $error; }
    """
    HINTS = (("enter", "accept", "accept"), CANCEL)

    def __init__(self, title: str, advice: str, parse: Callable[[str], T], value: str = "") -> None:
        super().__init__(title)
        self.advice, self.parse, self.value = advice, parse, value

    def compose_box(self) -> ComposeResult:
        yield Static(prose(self.advice))
        yield Input(self.value, compact=True)
        yield Static(id="fault")
        with Horizontal(id="buttons"):
            yield Button("Cancel", action="screen.dismiss(None)", compact=True)
            yield Button("OK", action="screen.accept", compact=True)

    def on_input_submitted(self) -> None:
        self.action_accept()

    def action_accept(self) -> None:
        field = self.query_one(Input)
        try:
            self.dismiss(self.parse(field.value))
        except LensError as error:
            self.query_one("#fault", Static).update(prose(str(error)))
            field.focus()


class Scrolling(Dialog[T]):
    """A dialog whose text scrolls, wherever the focus is."""

    BINDINGS = [
        Binding("down,j", "scroll(1)", "Down"),
        Binding("up,k", "scroll(-1)", "Up"),
        Binding("pagedown", "scroll(10)", "A page down"),
        Binding("pageup", "scroll(-10)", "A page up"),
    ]

    def action_scroll(self, lines: int) -> None:
        self.query_one(VerticalScroll).scroll_relative(y=lines, animate=False)


class Confirm(Scrolling[bool]):
    """Answers True only for the second button: Enter alone cancels. No `verb`, no such button."""

    DEFAULT_CSS = """
    Confirm {
        #box { width: 100; }
        #buttons { margin: 1 0; }
        VerticalScroll { height: auto; }
    }
    """
    BINDINGS = [
        Binding("y", "yes", "Confirm"),
        Binding("n", "dismiss(None)", "Cancel"),
        Binding("left,right", "app.focus_next", "The other button"),
    ]
    AUTO_FOCUS = "#no"

    def __init__(self, title: str, body: Content, verb: str | None) -> None:
        super().__init__(title)
        self.body, self.verb = body, verb
        self.HINTS = (("y", "confirm", "yes"), CANCEL) if verb else (CLOSE,)

    def compose_box(self) -> ComposeResult:
        width = min(self.app.size.width, 100) - 5  # less the border, padding and scrollbar
        with VerticalScroll(can_focus=False):
            yield Static(Content("\n").join(paragraphs(self.body, width)))
        with Horizontal(id="buttons"):
            yield Button("Cancel" if self.verb else "Close", id="no", compact=True)
            if self.verb:
                yield Button(text(self.verb), id="yes", compact=True)

    def on_resize(self) -> None:
        """The text gives way, so that the buttons are always in sight."""
        self.query_one(VerticalScroll).styles.max_height = max(1, self.size.height - 5)

    def on_button_pressed(self, event: Button.Pressed) -> None:
        self.dismiss(event.button.id == "yes")

    def action_yes(self) -> None:
        if self.verb:
            self.dismiss(True)
