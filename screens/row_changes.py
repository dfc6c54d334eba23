"""The changes that a row's menu offers. Each is planned from the home as it is, and confirmed."""

from collections.abc import Callable

from ..data.lens import Lens
from ..data.results.bill import MONEY, SessionRef
from ..data.results.budget import read_amount
from ..data.results.changes import Choice, Plan
from ..widgets.dialogs import Prompt
from .base import LensScreen

_CAPS = {
    "session": "every session of the profile {}",
    "run": "each run of {}",
    "daily": "each day of {}",
}
_AMOUNTS = (
    "Type 5 or 0.50 for dollars, or 2M or 500k for tokens. You see the change before it is made."
)


def close_session(screen: LensScreen, ref: SessionRef) -> None:
    choice = Choice({(ref.profile, ref.id)})
    screen.offer(lambda lens: lens.plan_sessions(lens.audit(), choice), "Close it")


def switch_job(screen: LensScreen, profile: str, job: str, resume: bool) -> None:
    choice, verb = Choice({(profile, job)}), "Resume" if resume else "Pause"
    screen.offer(lambda lens: lens.plan_cron(lens.audit(), choice, resume=resume), verb)


def set_cap(
    screen: LensScreen, period: str, name: str, profile: str | None, job: str | None = None
) -> None:
    def parse(words: str) -> Callable[[Lens], Plan]:
        measure, amount = read_amount(words)
        rule = f"{period}_{'usd' if measure is MONEY else 'tokens'}={amount:f}"
        return lambda lens: lens.but(chosen=profile).plan_rules([rule], job)

    def take(make: Callable[[Lens], Plan] | None) -> None:
        if make:
            screen.offer(make, "Set the cap")

    screen.app.push_screen(Prompt(f"A cap on {_CAPS[period].format(name)}", _AMOUNTS, parse), take)
