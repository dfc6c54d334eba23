"""The tabs, the questions of the `a` key, and the palette's errands."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import NamedTuple, cast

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
    arguments: tuple[str, ...] = ()

    def resolve(self) -> Callable[..., LensScreen]:
        return cast(Opener, getattr(import_module(self.module, __package__), self.name))

    def __call__(self) -> LensScreen:
        return self.resolve()(*self.arguments)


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


def _cleanup(section: str) -> Opener:
    return Later(".cleanup.screen", "CleanupScreen", (section,))


class Answer(NamedTuple):
    key: str
    name: str
    question: str
    screen: Opener | str  # a screen to open, or the title of a tab


_GUARD = Later(".guard", "GuardScreen")
SCREENS = [
    Answer("b", "Hidden spend", "Why is my bill higher?", GapsScreen),
    Answer("w", "Compare", "Why did it rise or fall?", Later(".compare", "CompareScreen")),
    Answer(
        "p",
        "Reconcile",
        "Why does my provider's statement differ?",
        Later(".reconcile", "ReconcileScreen"),
    ),
    Answer(
        "o", "Quota", "How much of my subscription have I used?", Later(".quota", "QuotaScreen")
    ),
    Answer("e", "Search", "Which messages contain a text?", Later(".searching", "SearchScreen")),
    Answer(
        "d", "Days", "What did I spend today, yesterday, each day?", lambda: BreakdownScreen("day")
    ),
    Answer("f", "Fixed prompt", "What fills each call before I type?", FixedScreen),
    Answer(
        "r", "Latest sessions", "What ran while I was away?", _sessions("latest", "last active")
    ),
    Answer("j", "Jobs", "What does each cron job cost?", "Cron"),
    Answer("c", "Cache", "Is the cache working, and when did it break?", CacheScreen),
    Answer("t", "Side tasks", "What do reviews and other side tasks cost?", TasksScreen),
    Answer(
        "l",
        "Longest sessions",
        "Which long sessions should have been cut?",
        _sessions("longest", "calls"),
    ),
    Answer("m", "Models", "Which model took the money?", lambda: BreakdownScreen("model")),
    Answer(
        "s",
        "Subagents",
        "What did a session cost with its subagents?",
        _sessions("with children", "with children"),
    ),
    Answer("x", "Plan", "What should I change, and did it work?", "Findings"),
    Answer(
        "i", "What-if", "What if I changed a setting?", Later(".findings.whatif", "WhatIfScreen")
    ),
    Answer("n", "Guard", "What would a cap have stopped?", _GUARD),
    Answer("u", "Budget", "Am I within my budget?", BudgetScreen),
    Answer("g", "Disk space", "Why is the home so large, and what can go?", _cleanup("Space")),
]
QUESTIONS = [MenuChoice(each.key, each.question, each.screen) for each in SCREENS]


class Errand(NamedTuple):
    """An action of one screen, which the palette reaches from all the others."""

    name: str
    place: str
    screen: Opener
    key: str = ""


ERRANDS = [
    Errand("Apply the plan", "In Findings", TABS["Findings"], "A"),
    Errand("Give the plan a target", "In Findings", TABS["Findings"], "t"),
    Errand("Check whether the applied plan worked", "In Findings", TABS["Findings"], "c"),
    Errand("Ask your own model for suggestions", "In Findings", TABS["Findings"], "M"),
    Errand("Set or clear the daily limit", "In Budget", BudgetScreen, "D"),
    Errand("Set or clear the monthly limit", "In Budget", BudgetScreen, "M"),
    Errand("Try other caps", "In Guard", _GUARD, "e"),
    Errand("Set the proposed caps", "In Guard", _GUARD, "A"),
    Errand("Install the guard", "In Guard", _GUARD, "I"),
    Errand("Have Hermes send you a digest each morning", "In Guard", _GUARD, "D"),
    Errand("Close stale sessions", "In Cleanup", _cleanup("Sessions"), "c"),
    Errand("Edit memory", "In Cleanup", _cleanup("Memory")),
    Errand("Remove duplicates from memory", "In Cleanup", _cleanup("Memory"), "c"),
    Errand("Pause or resume cron jobs", "In Cleanup", _cleanup("Cron")),
    Errand("Quarantine leftover files", "In Cleanup", _cleanup("Disk"), "c"),
    Errand("Purge the quarantine", "In Cleanup", _cleanup("History"), "P"),
    Errand("Scripts that tidy the home", "In Cleanup", _cleanup("Script")),
    Errand("History of changes", "In Cleanup", _cleanup("History")),
]
