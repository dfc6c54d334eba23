"""The menus that change what a screen shows: its window, its profile, and what it is split by."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..data.results.bill import Dimension, Window
from ..widgets.dialogs import Menu, MenuChoice, Prompt
from .base import LensScreen
from .breakdown import BreakdownScreen
from .messages import MessagesScreen
from .sessions import SessionsScreen

_WINDOWS = {
    **{"t": "today", "h": "24h", "7": "7d", "3": "30d", "9": "90d", "a": "all"},
    **{"w": "week", "W": "last-week", "m": "month", "M": "last-month"},
}
_DIMENSIONS: dict[str, Dimension] = {
    "d": "day",
    "w": "week",
    "n": "month",
    "c": "category",
    "m": "model",
    "v": "provider",
    "o": "source",
    "p": "project",
    "t": "task",
    "r": "profile",
    "h": "home",
}


def choose_window(screen: LensScreen) -> None:
    def take(window: Window | None) -> None:
        if window:
            screen.shell.change_view(replace(screen.shell.view, window=window))

    def chosen(window: Window | str | None) -> None:
        if isinstance(window, str):
            advice = "Such as 12h, 2w, 2026-11-01, or 2026-11-01 to 2026-11-30."
            screen.app.push_screen(Prompt("Window", advice, _parse_window), take)
        else:
            take(window)

    windows = {key: Window.parse(since) for key, since in _WINDOWS.items()}
    choices = [
        MenuChoice[Window | str](key, window.label, window) for key, window in windows.items()
    ]
    choices.append(MenuChoice("o", "another…", "other"))
    screen.app.push_screen(Menu("Window", choices, screen.view.window), chosen)


def _parse_window(words: str) -> Window:
    since, _, until = words.lower().partition(" to ")
    return Window.parse(since, until or None)


def choose_profile(screen: LensScreen) -> None:
    def chosen(name: str | None) -> None:
        if name is not None:
            screen.shell.change_view(replace(screen.shell.view, profile=name or None))

    choices = [MenuChoice("a", "all profiles", "")] + [
        MenuChoice(str(number) if number < 10 else "", profile.name, profile.name)
        for number, profile in enumerate(screen.view.home.profiles, 1)
    ]
    screen.app.push_screen(Menu("Profile", choices, screen.view.profile), chosen)


def view_by(screen: LensScreen) -> None:
    part = screen.part
    choices: list[MenuChoice[Callable[[], LensScreen]]] = [
        MenuChoice(key, by, partial(BreakdownScreen, by, part))
        for key, by in _DIMENSIONS.items()
        if getattr(part, by) is None and (by != "home" or screen.view.home.is_several)
    ]
    choices.append(MenuChoice("s", "session", partial(SessionsScreen, "by session", part)))
    choices.append(MenuChoice("e", "message", partial(MessagesScreen, "by message", part)))

    def chosen(opener: Callable[[], LensScreen] | None) -> None:
        if opener:
            screen.app.push_screen(opener())

    screen.app.push_screen(Menu("View this by", choices), chosen)
