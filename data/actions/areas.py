"""The areas that `clean` cures. A new cure is a function that returns a plan, named in `AREAS`."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from ..audit.audit import Audit
from ..errors import LensError
from ..hermes.home import Home
from ..hermes.storage import session_count
from .cleanup import Choice, plan_cron, plan_disk, plan_memory, plan_sessions
from .plan import Held, Plan
from .sweep import SWEEP_JOB, plan_sweep


@dataclass(frozen=True)
class Request:
    home: Home
    areas: Collection[str] = ()  # none stands for all
    targets: Collection[str] = ()
    chats: bool = False
    reason: str = ""
    resume: bool = False
    attended: bool = False  # the user will see the plan, and be asked
    profile: str | None = None  # the one that the user chose, if any

    @property
    def choice(self) -> Choice:
        return Choice(self.targets or None)


def _sessions(audit: Audit, request: Request) -> Plan:
    """Asked for by name, they need a sound store. A profile that has never run has none."""
    if "sessions" in request.areas:
        for profile in [p for p in audit.profiles if p.store.exists()] or audit.profiles:
            session_count(profile)
    return plan_sessions(audit, request.choice, request.chats)


def _script(audit: Audit, request: Request) -> Plan:
    """A new job is the user's decision: by name, or in answer to the question."""
    asked, owner = "script" in request.areas, audit.profiles[0].name
    if SWEEP_JOB in request.targets or (asked and request.attended and not request.targets):
        return plan_sweep(request.home, list(audit.profiles), request.profile)
    held = [Held(item.profile, item.target, item.why) for item in audit.script]
    if (asked or held) and all(job.id != SWEEP_JOB for job in audit.jobs[owner]):
        offer = (
            f"a free scheduled job can close stale sessions for you; add it with --only {SWEEP_JOB}"
        )
        held.append(Held(owner, SWEEP_JOB, offer))
    return Plan("", held=[] if request.targets else held)


AREAS: dict[str, Callable[[Audit, Request], Plan]] = {
    "sessions": _sessions,
    "memory": lambda audit, request: plan_memory(audit, request.choice),
    "cron": lambda audit, request: plan_cron(audit, request.choice, request.reason, request.resume),
    "disk": lambda audit, request: plan_disk(audit, request.choice),
    "script": _script,
}


def plan_cleanup(audit: Audit, request: Request) -> Plan:
    """A target that names nothing is an error, so that a slip does not clean half of the rest."""
    chosen = request.areas or AREAS
    plan = Plan.merged(cure(audit, request) for area, cure in AREAS.items() if area in chosen)
    known = {change.target for change in plan.changes} | {held.target for held in plan.held}
    if request.targets:
        known |= {item.heap.rstrip("/") for item in audit.disk if item.target in known}
    if unknown := sorted(set(request.targets) - known):
        raise LensError(
            f"There is nothing to clean at {', '.join(unknown)}, so nothing was changed."
            " `hermes-lens audit` lists the targets."
        )
    return plan
