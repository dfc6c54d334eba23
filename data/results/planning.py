"""The saving plan, and how it is shown."""

from ..findings.finding import RISKS, Risk
from ..planning.checking import CheckedPlan
from ..planning.planner import Planner, PlanStep, SavingPlan
from ..planning.target import BadTarget, Target
from ..presenters.planning import ShownCheck, ShownPlan

__all__ = [
    "RISKS",
    "BadTarget",
    "CheckedPlan",
    "PlanStep",
    "Planner",
    "Risk",
    "SavingPlan",
    "ShownCheck",
    "ShownPlan",
    "Target",
]
