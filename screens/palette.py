"""The command palette: every screen and every action, by its plain name."""

from collections.abc import Iterator
from functools import partial

from textual.app import SystemCommand
from textual.await_complete import AwaitComplete
from textual.command import CommandPalette

from . import menus
from .base import LensScreen
from .help import meaning_of
from .registry import ERRANDS, SCREENS, TABS


class Palette(CommandPalette):
    """Textual's own ends the app when quick keys open it twice, or close it twice.

    This one has no id that a second could clash with, and closes only while it is in front.
    """

    DEFAULT_CSS = """
    Palette {
        background: $background 70%;
        & > Vertical, & > Vertical:dark {
            width: 76; max-width: 100%; margin-top: 2; background: $surface;
        }
        #--input, #--input.--list-visible { height: 2; border: round $accent; border-bottom: none; }
        SearchIcon { display: none; }
        CommandInput, CommandInput:focus { height: 1; border: none; padding: 0 1; }
        CommandList, CommandList:focus {
            max-height: 70vh; background: $surface; scrollbar-size-vertical: 1;
            border: round $accent; border-top: none;
        }
        CommandList > .option-list--option { padding: 0 1; }
        LoadingIndicator { display: none; }
        & > .command-palette--help-text { color: $muted; text-style: not bold; }
    }
    """

    def __init__(self) -> None:
        super().__init__(placeholder="Type the name of a screen or an action")

    def on_mount(self) -> None:
        self.query_one("#--input").border_title = "Commands"

    def dismiss(self, result: None = None) -> AwaitComplete:
        return super().dismiss(result) if self.is_active else AwaitComplete()


def commands(screen: LensScreen) -> list[SystemCommand]:
    """Of two with one name, that of the screen at hand stays."""
    found: dict[str, SystemCommand] = {}
    for command in (*_of_keys(screen), *_of_row(screen), *_screens(screen), *_views(screen)):
        found.setdefault(command.title, command)
    return list(found.values())


def _of_keys(screen: LensScreen) -> Iterator[SystemCommand]:
    """Those that only move the cursor are left out."""
    for node, binding, *_ in screen.active_bindings.values():
        is_movement = binding.action.startswith(("move", "page", "jump", "leap", "scroll"))
        if binding.description and not is_movement and "command_palette" not in binding.action:
            key = screen.app.get_key_display(binding.with_key(binding.key))
            run = partial(screen.app.run_action, binding.action, node)
            yield SystemCommand(meaning_of(binding), f"Key: {key}", run)


def _of_row(screen: LensScreen) -> Iterator[SystemCommand]:
    from .row_menu import offers

    for offer in offers(screen):
        yield SystemCommand(offer.label, "For the row under the cursor", offer.value)


def _screens(screen: LensScreen) -> Iterator[SystemCommand]:
    go = screen.shell.go_to
    for number, title in enumerate(TABS, 1):
        yield SystemCommand(title, f"Key: {number}", partial(go, title))
    for key, name, question, answer in SCREENS:
        yield SystemCommand(f"{name}: {question}", f"Keys: a, then {key}", partial(go, answer))
    for name, place, opener, first_key in ERRANDS:
        yield SystemCommand(name, place, partial(go, opener, first_key))


def _views(screen: LensScreen) -> Iterator[SystemCommand]:
    if (part := screen.viewed_part) is not None:
        for key, name, opener in menus.views_of(screen, part):
            run = partial(screen.shell.go_to, opener)
            yield SystemCommand(f"View by {name}", f"Keys: v, then {key}", run)
    if screen.heeds("window"):
        for key, name, window in menus.windows():
            run = partial(menus.take_window, screen, window)
            yield SystemCommand(f"Window: {name}", f"Keys: w, then {key}", run)
    if screen.heeds("profile") and len(screen.view.home.profiles) > 1:
        for _, name, profile in menus.profiles(screen):
            run = partial(menus.take_profile, screen, profile)
            yield SystemCommand(f"Profile: {name}", "Key: p", run)
