"""The plans that were applied, and what each was to change. This is user data."""

from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from .. import paths
from ..errors import LensError
from ..files import read_record, write_record
from ..findings.marks import action_stands
from ..hermes.home import Home, name_among
from ..homes.record import remember

_MOST_KEPT = 50


class Cost(Struct, frozen=True):
    """Of one unit of work: a call, or a job's run."""

    tokens: int = 0
    usd: float | None = None
    included_usd: float | None = None


class Work(Struct, frozen=True, kw_only=True):
    """One job's runs, or the calls of one source."""

    profile: str
    name: str
    job: str | None = None  # without one, `name` is the source
    units: int  # in the window that the plan was made for
    before: Cost
    predicted: Cost
    runs_a_day: float | None = None  # before, where the plan changes that
    predicted_runs: float = 1  # for each run before


class AppliedPlan(Struct, frozen=True, kw_only=True):
    action: int
    at: float
    measure: str
    steps: list[str]
    work: list[Work]


class _PlansFile(Struct):
    format: Literal[1] = 1
    plans: list[AppliedPlan] = []


def plans_file(home: Home) -> Path:
    return paths.home_dir(home.key) / "plans.json"


def read_plans(home: Home, warnings: list[str]) -> list[AppliedPlan]:
    """The oldest first. One whose action has been undone is left out."""
    plans = [
        replace(plan, work=[replace(it, profile=name_among(name, it.profile)) for it in plan.work])
        for name, member in home.members.items()
        for plan in _standing_plans(member, warnings)
    ]
    return sorted(plans, key=lambda plan: plan.at) if home.is_several else plans


def _standing_plans(home: Home, warnings: list[str]) -> list[AppliedPlan]:
    try:
        plans = _read(home)
    except LensError as error:
        warnings.append(f"{error} No applied plan is tracked.")
        return []
    return [plan for plan in plans if action_stands(home, plan.action)]


def add_plan(home: Home, plan: AppliedPlan) -> None:
    """A file that cannot be read is never written over."""
    write_record(plans_file(home), _PlansFile(plans=[*_read(home), plan][-_MOST_KEPT:]))
    remember(home)


def _read(home: Home) -> list[AppliedPlan]:
    return (read_record(plans_file(home), _PlansFile) or _PlansFile()).plans
