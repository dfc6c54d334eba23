"""The menus that change what a screen shows: its window, its profile, and its breakdown."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from ..data.results.bill import Dimension, Scope, Window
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


def windows() -> list[MenuChoice[Window]]:
    parsed = {key: Window.parse(since) for key, since in _WINDOWS.items()}
    return [MenuChoice(key, window.label, window) for key, window in parsed.items()]


def take_window(screen: LensScreen, window: Window | None) -> None:
    if window:
        screen.shell.change_view(replace(screen.shell.view, window=window))


def choose_window(screen: LensScreen) -> None:
    def chosen(window: Window | str | None) -> None:
        if isinstance(window, str):
            advice = "Such as 12h, 2w, 2026-11-01, or 2026-11-01 to 2026-11-30."
            prompt = Prompt("Window", advice, _parse_window)
            screen.app.push_screen(prompt, partial(take_window, screen))
        else:
            take_window(screen, window)

    choices = [MenuChoice[Window | str](*choice) for choice in windows()]
    choices.append(MenuChoice("o", "another…", "other"))
    screen.app.push_screen(Menu("Window", choices, screen.view.window), chosen)


def _parse_window(words: str) -> Window:
    since, _, until = words.lower().partition(" to ")
    return Window.parse(since, until or None)


def profiles(screen: LensScreen) -> list[MenuChoice[str]]:
    return [MenuChoice("a", "all profiles", "")] + [
        MenuChoice(str(number) if number < 10 else "", profile.name, profile.name)
        for number, profile in enumerate(screen.view.home.profiles, 1)
    ]


def take_profile(screen: LensScreen, name: str | None) -> None:
    if name is not None:
        screen.shell.change_view(replace(screen.shell.view, profile=name or None))


def choose_profile(screen: LensScreen) -> None:
    menu = Menu("Profile", profiles(screen), screen.view.profile)
    screen.app.push_screen(menu, partial(take_profile, screen))


def views_of(screen: LensScreen, part: Scope) -> list[MenuChoice[Callable[[], LensScreen]]]:
    choices: list[MenuChoice[Callable[[], LensScreen]]] = [
        MenuChoice(key, by, partial(BreakdownScreen, by, part))
        for key, by in _DIMENSIONS.items()
        if getattr(part, by) is None and (by != "home" or screen.view.home.is_several)
    ]
    choices.append(MenuChoice("s", "session", partial(SessionsScreen, "by session", part)))
    choices.append(MenuChoice("e", "message", partial(MessagesScreen, "by message", part)))
    return choices


def view_by(screen: LensScreen, part: Scope) -> None:
    screen.app.push_screen(Menu("View this by", views_of(screen, part)), screen.shell.go_to)
