"""Dialogs over a screen: choose one, type one, confirm."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Generic, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Button, Input, OptionList, Static

from ..data.display import plain
from ..data.results import LensError
from .paint import text, wrapped

T = TypeVar("T")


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
    HINT = "esc cancel"

    def __init__(self, title: str) -> None:
        super().__init__()
        self.heading = title

    def compose(self) -> ComposeResult:
        with Vertical(id="box") as box:
            box.border_title = text(self.heading)
            box.border_subtitle = self.HINT
            yield from self.compose_box()

    def compose_box(self) -> ComposeResult:
        raise NotImplementedError

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Only the first of two quick answers counts."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def on_click(self, event: events.Click) -> None:
        if event.widget is self:
            self.dismiss(None)


class MenuChoice(NamedTuple, Generic[T]):
    key: str
    label: str
    value: T


class Menu(Dialog[T]):
    """A short list, in which each choice has a key of its own."""

    DEFAULT_CSS = """
    Menu #box { width: auto; min-width: 36; }
    Menu OptionList, Menu OptionList:focus {
        width: auto; min-width: 32; max-height: 20; border: none; padding: 0;
        background: $surface; background-tint: transparent; scrollbar-size-vertical: 1;
    }
    """

    def __init__(
        self, title: str, choices: Sequence[MenuChoice[T]], current: T | None = None
    ) -> None:
        super().__init__(title)
        self.choices, self.current = choices, current

    def compose_box(self) -> ComposeResult:
        options = OptionList(
            *(
                Content.assemble((f" {choice.key:1}  ", "bold $accent"), text(choice.label), " ")
                for choice in self.choices
            )
        )
        values = [choice.value for choice in self.choices]
        options.highlighted = values.index(self.current) if self.current in values else 0
        yield options

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self.choices[event.option_index].value)

    def on_key(self, event: events.Key) -> None:
        for choice in self.choices:
            if choice.key == event.character:
                event.stop()
                self.dismiss(choice.value)


class Prompt(Dialog[T]):
    """Asks for one line. It stays open, saying why, while `parse` raises a `LensError`."""

    DEFAULT_CSS = "Prompt Input { margin: 1 0; background: $cursor; } #fault { color: $error; }"
    HINT = "enter accept · esc cancel"

    def __init__(self, title: str, advice: str, parse: Callable[[str], T], value: str = "") -> None:
        super().__init__(title)
        self.advice, self.parse, self.value = advice, parse, value

    def compose_box(self) -> ComposeResult:
        yield Static(Content(plain(self.advice)))
        yield Input(self.value, compact=True)
        yield Static(id="fault")

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.dismiss(self.parse(event.value))
        except LensError as error:
            self.query_one("#fault", Static).update(Content(plain(str(error))))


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
        self.HINT = "y confirm · esc cancel" if verb else "esc close"

    def compose_box(self) -> ComposeResult:
        width = min(self.app.size.width, 100) - 5  # less the border, padding and scrollbar
        lines = (wrapped(line, width) for line in self.body.split(allow_blank=True))
        with VerticalScroll(can_focus=False):
            yield Static(Content("\n").join(chain.from_iterable(lines)))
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
