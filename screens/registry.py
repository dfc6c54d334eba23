"""The tabs, and the questions that the `a` key answers. A new screen is one more line here."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import cast

from ..widgets.dialogs import MenuChoice
from .base import LensScreen
from .breakdown import BreakdownScreen
from .budget import BudgetScreen
from .cache import CacheScreen
from .cron import CronScreen
from .fixed import FixedScreen
from .flame import FlameScreen
from .gaps import GapsScreen
from .overview import OverviewScreen
from .sessions import SessionsScreen
from .tasks import TasksScreen
from .tools import ToolsScreen

Opener = Callable[[], LensScreen]


@dataclass(frozen=True)
class Later:
    """A screen with heavy imports, which the first screen does not wait for."""

    module: str
    name: str

    def resolve(self) -> Opener:
        return cast(Opener, getattr(import_module(self.module, __package__), self.name))

    def __call__(self) -> LensScreen:
        return self.resolve()()


TABS: dict[str, Opener] = {
    "Overview": OverviewScreen,
    "Sessions": SessionsScreen,
    "Tools": ToolsScreen,
    "Flame": FlameScreen,
    "Cron": CronScreen,
    "Findings": Later(".findings.screen", "FindingsScreen"),
    "Cleanup": Later(".cleanup.screen", "CleanupScreen"),
}


def _sessions(crumb: str, sort: str) -> Opener:
    return lambda: SessionsScreen(crumb, sort=sort)


# An answer is a screen to open, or the title of a tab.
QUESTIONS: list[MenuChoice[Opener | str]] = [
    MenuChoice("b", "Why is my bill higher?", GapsScreen),
    MenuChoice("w", "Why did it rise or fall?", Later(".compare", "CompareScreen")),
    MenuChoice(
        "p", "Why does my provider's statement differ?", Later(".reconcile", "ReconcileScreen")
    ),
    MenuChoice("o", "How much of my subscription have I used?", Later(".quota", "QuotaScreen")),
    MenuChoice("e", "Which messages hold a text?", Later(".searching", "SearchScreen")),
    MenuChoice("d", "What did I spend today, yesterday, each day?", lambda: BreakdownScreen("day")),
    MenuChoice("f", "What fills each call before I type?", FixedScreen),
    MenuChoice("r", "What ran while I was away?", _sessions("latest", "last active")),
    MenuChoice("j", "What does each cron job cost?", "Cron"),
    MenuChoice("c", "Is the cache working, and when did it break?", CacheScreen),
    MenuChoice("t", "What do reviews and other side tasks cost?", TasksScreen),
    MenuChoice("l", "Which long sessions should have been cut?", _sessions("longest", "calls")),
    MenuChoice("m", "Which model took the money?", lambda: BreakdownScreen("model")),
    MenuChoice(
        "s",
        "What did a session cost with its subagents?",
        _sessions("with children", "with children"),
    ),
    MenuChoice("x", "What should I change, and did it work?", "Findings"),
    MenuChoice("i", "What if I changed a setting?", Later(".findings.whatif", "WhatIfScreen")),
    MenuChoice("n", "What would a cap have stopped?", Later(".guard", "GuardScreen")),
    MenuChoice("u", "Am I within my budget?", BudgetScreen),
    MenuChoice(
        "g", "Why is the home so large, and what can go?", Later(".cleanup.screen", "SpaceScreen")
    ),
]
