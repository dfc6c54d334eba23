"""Did it work? The predicted change beside the one observed since acting."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from msgspec import structs

from .. import clock
from ..clock import DAY, Window
from ..display import count, money, plural
from ..hermes.cron import read_jobs
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from .finding import Finding
from .marks import Mark, PerUnit, Watch
from .suggested import spend_in

# Fewer than these since acting are too little use to tell.
_ENOUGH = {"session": 5, "run": 3, "day": 3}


@dataclass(frozen=True)
class Tracked:
    id: str
    mark: Mark
    watch: Watch
    units: int  # since acting
    now: PerUnit | None  # for each unit; None while there are too few

    @property
    def observed(self) -> PerUnit | None:
        """The saving for each unit."""
        before, now = self.watch.before, self.now
        if now is None:
            return None
        # Where nothing is left to price, nothing is spent.
        known = before.usd is not None and (now.usd is not None or not now.tokens)
        usd = (before.usd or 0) - (now.usd or 0) if known else None
        return PerUnit(before.tokens - now.tokens, usd)

    def change(self, saving: PerUnit | None, in_money: bool = True) -> str:
        """Such as `-38%`, of what a unit cost before."""
        before = self.watch.before
        if saving is None:
            return "too little use to tell"
        if in_money and before.usd and saving.usd is not None:
            return f"{round(-100 * saving.usd / before.usd):+d}%"
        return (
            f"{round(-100 * saving.tokens / before.tokens):+d}%"
            if before.tokens
            else ("nothing to compare with")
        )

    @property
    def verdict(self) -> str:
        unit, before, predicted = self.watch.unit, self.watch.before, self.watch.predicted
        since = plural(self.units, unit)
        opening = f"Was {_spelled(before)} a {unit}; predicted {self.change(predicted)}."
        if self.now is None:
            return f"{opening} Too little use to tell: {since} since, of {_ENOUGH[unit]} needed."
        return (
            f"{opening} Observed {self.change(self.observed)}: {_spelled(self.now)}, over {since}."
        )


def watch_of(ledger: Ledger, finding: Finding, window: Window) -> Watch:
    """The baseline is the window in which the finding was made."""
    slice_, keys = finding.watch, [setting.partition("=")[0] for setting in finding.settings]
    # A job that runs less often costs the same each run. No model is watched, since its
    # spend would only move to another.
    fewer_runs = slice_.job and any(key.endswith((".schedule", ".enabled")) for key in keys)
    watch = Watch(
        "day" if fewer_runs else "run" if slice_.job else "session",
        PerUnit(),
        PerUnit(),
        *(slice_.source, slice_.job, slice_.task, slice_.category, slice_.subject),
    )
    units, spent = _use(ledger, finding.profile, watch, window)
    # After a change made by hand, the what-if has nothing left to save.
    saving = max(finding.own_saving, finding.saving, key=finding.measure.rank)
    # A change can save more than its own slice, as when reviews carry the same context.
    usd = None if saving.usd is None else min(saving.usd, spent.usd or saving.usd)
    predicted = PerUnit(min(saving.tokens, spent.tokens), usd)
    return structs.replace(watch, before=_each(spent, units), predicted=_each(predicted, units))


def track(ledger: Ledger, id: str, mark: Mark, watch: Watch) -> Tracked:
    units, spent = _use(ledger, mark.profile, watch, Window(mark.at))
    now = _each(spent, units) if units >= _ENOUGH[watch.unit] else None
    return Tracked(id, mark, watch, int(units), now)


def usual_pace(starts: Iterable[float | None]) -> float | None:
    """Runs a day, by the usual gap between them. Neither pruning nor a time offline moves that."""
    gaps = [later - earlier for earlier, later in pairwise(sorted(filter(None, starts)))]
    usual = median(gaps) if gaps else 0
    return DAY / usual if usual else None


def is_stopped(ledger: Ledger, profile: str, id: str) -> bool:
    """Whether the job is paused, a script or gone, so that having no runs is no accident."""
    warnings: list[str] = []
    jobs = read_jobs(ledger.home.profile(profile), warnings)
    return not warnings and not any(job.id == id and job.enabled and job.agent for job in jobs)


def _use(ledger: Ledger, profile: str, watch: Watch, window: Window) -> tuple[float, PerUnit]:
    """The units of use in a window, and what the watched slice cost in it."""
    whole = Scope(window, profile, source=watch.source, job=watch.job)
    part = replace(whole, task=watch.task, category=watch.category, subject=watch.subject)
    bill = spend_in(ledger, part)
    spent = PerUnit(bill.tokens, bill.usd)
    if watch.unit != "day":
        return ledger.totals(whole).sessions, spent
    starts = [row.started_at for row in ledger.sessions(whole) if row.tokens and not row.parent]
    if pace := usual_pace(starts):
        return len(starts) / pace, spent
    if not starts and watch.job and is_stopped(ledger, profile, watch.job):
        return max(0, min(window.until, clock.now()) - window.since) / DAY, spent
    return 0, spent


def _each(amount: PerUnit, units: float) -> PerUnit:
    units = units or 1
    return PerUnit(amount.tokens / units, None if amount.usd is None else amount.usd / units)


def _spelled(amount: PerUnit) -> str:
    tokens = f"{count(amount.tokens, True)} tokens"
    return f"{money(amount.usd, True)} and {tokens}" if (amount.usd or 0) >= 0.005 else tokens
