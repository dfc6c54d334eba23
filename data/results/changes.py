"""Plans, their changes, and the actions that they become."""

from ..actions.areas import AREAS
from ..actions.cleanup import Choice
from ..actions.journal import Action
from ..actions.plan import Change, Held, Outcome, Plan
from ..actions.purging import Stock
from ..actions.quarantine import Quarantine
from ..actions.scripts import TIME_LIMIT, Ran, Script
from ..actions.session import CloseSession
from ..actions.sweep import SWEEP_JOB
from ..actions.undoing import UndoPlan, undo_result

__all__ = [
    "AREAS",
    "SWEEP_JOB",
    "TIME_LIMIT",
    "Action",
    "Change",
    "Choice",
    "CloseSession",
    "Held",
    "Outcome",
    "Plan",
    "Quarantine",
    "Ran",
    "Script",
    "Stock",
    "UndoPlan",
    "undo_result",
]
