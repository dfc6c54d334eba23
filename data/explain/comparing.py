"""One window of the bill against another."""

import math
import sqlite3
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from datetime import date
from functools import partial

from .. import clock
from ..clock import DAY, Window
from ..display import moment, percent
from ..errors import LensError
from ..hermes.cron import read_jobs
from ..hermes.records import MAIN_TASK
from ..ledger import queries
from ..ledger.ledger import Ledger
from ..ledger.measure import Measure, Weighable, measure_for
from ..ledger.views import Scope, Totals
from ..replay.categories import Label
from . import clues
from .drivers import Driver, drivers_between
from .streams import Spender, Spending, job_names, spending_in

_LOOKED_INTO = 2  # drivers of each kind; each takes a pass over the facts
_NOTICEABLE = 0.05  # of all drivers together, whatever their signs
_NOISE = 0.002  # of the larger window: below this, a driver is left among the `other`


@dataclass(frozen=True)
class Difference:
    tokens: int
    usd: float | None
    included_usd: float | None


@dataclass
class Comparison:
    scope: Scope
    against: Window
    before: Totals
    after: Totals
    drivers: list[Driver]  # the largest first; they sum to `change`
    measure: Measure
    is_whole: bool  # false where the history begins after `against` does
    notes: list[str] = field(default_factory=list)

    @property
    def change(self) -> Difference:
        usage = self.after.usage - self.before.usage
        return Difference(usage.tokens, usage.usd, usage.included_usd)

    def signed(self, part: Weighable, measure: Measure | None = None) -> str:
        """Such as `+$4.10` or `-2.5M`. A driver is always an estimate."""
        measure = measure or self.measure
        amount = measure.amount(part)
        is_guess = isinstance(part, Driver) or any(
            map(measure.estimated, (self.before, self.after))
        )
        figure = measure.spell(amount and abs(amount), is_guess)
        return f"{'-' if amount < 0 else '+'}{figure}" if amount else figure

    @property
    def trend(self) -> str:
        """Such as `Up $41.00 (38%)`."""
        change, before = self.measure.of(self.change), self.measure.of(self.before)
        if not change:
            return "No change"
        figure = self.measure.with_unit(self.signed(self.change)[1:])
        share = f" ({percent(abs(change), before)})" if before else ""
        return f"{'Up' if change > 0 else 'Down'} {figure}{share}"

    @property
    def main_driver(self) -> Driver | None:
        """The largest of those that went the way of the whole."""
        of = self.measure.of
        return next((it for it in self.drivers if of(it) * of(self.change) > 0), None)

    def behind(self, driver: Driver) -> Scope:
        """The part of the bill that a driver is about: in the earlier window, if it is gone."""
        _, spender, task, models = driver.cause
        scope = replace(self.scope, window=self.against) if driver.kind == "gone" else self.scope
        if spender == Spender():
            return scope
        model = models[-1] if models else scope.model
        return replace(spender.within(scope), task=task or scope.task, model=model)


def earlier_window(window: Window, start: float | None = None) -> Window:
    """The equally long one just before it, or the one that begins at `start`."""
    previous = window.previous()
    if previous is None or (start is not None and math.isinf(start)):
        raise LensError(
            "All time has nothing before it. Choose a window, such as 7d or last-month."
        )
    if previous.since >= previous.until:
        raise LensError("This window has not begun yet.")
    if start is not None:
        if start >= clock.now():
            raise LensError("The other window has not begun yet.")
        previous = Window(start, start + previous.until - previous.since)
    return Window(previous.since, previous.until, _span(previous))


def compare(ledger: Ledger, scope: Scope, against: Window, in_depth: bool = True) -> Comparison:
    """Without `in_depth` it reads no facts, and so names no tool and no changed prompt."""
    earlier = replace(scope, window=against)

    def both(db: sqlite3.Connection) -> tuple[Comparison, list[dict[Spender, Spending]]]:
        before, after = (queries.totals(db, side) for side in (earlier, scope))
        before.name, after.name = "before", "after"
        sides = [spending_in(db, side) for side in (earlier, scope)]
        measure = measure_for(max(after, before, key=lambda totals: totals.tokens))
        drivers = drivers_between(sides[0], sides[1], partial(_name, _job_names(db, ledger)))
        drivers = _without_noise(drivers, measure, before, after)
        first = queries.first_call(db, scope.profile)
        is_whole = first is not None and first < against.since + min(DAY, _length(against) / 2)
        found = Comparison(scope, against, before, after, drivers, measure, is_whole)
        found.notes += _cautions(found, first)
        return found, sides

    found, (old, new) = ledger.ask(both)
    if in_depth:
        _look_into(ledger, found, old, new)
    return found


def _job_names(db: sqlite3.Connection, ledger: Ledger) -> dict[tuple[str, str], str]:
    names: dict[tuple[str, str], str] = {}
    for profile in ledger.home.profiles:
        own = job_names(db, profile.name) | {job.id: job.name for job in read_jobs(profile, [])}
        names |= {(profile.name, id): profile.placed(name) for id, name in own.items()}
    return names


def _name(jobs: dict[tuple[str, str], str], spender: Spender) -> str:
    return jobs.get((spender.profile, spender.job)) or spender.job or spender.source


def _without_noise(
    drivers: list[Driver], measure: Measure, before: Totals, after: Totals
) -> list[Driver]:
    """The largest first. Those that are too small to mean anything become one."""

    def is_small(driver: Driver) -> bool:
        return all(
            abs(each.of(driver)) <= _NOISE * max(each.of(before), each.of(after))
            for each in (measure, measure.beside)
        )

    def total(figure: str) -> float | None:
        known = [getattr(it, figure) for it in small if getattr(it, figure) is not None]
        return round(sum(known), 9) if known else None

    small = list(filter(is_small, drivers))
    if len(small) > 1:
        rest = Driver(
            kind="other",
            name="smaller changes",
            why=f"{len(small):,} smaller changes",
            tokens=sum(it.tokens for it in small),
            usd=total("usd"),
            included_usd=total("included_usd"),
            cause=small[0].cause._replace(kind="other", spender=Spender(), task="", models=()),
        )
        drivers = [*(it for it in drivers if not is_small(it)), rest]
    return sorted(drivers, key=lambda it: [-abs(figure) for figure in measure.rank(it)])


def _cautions(found: Comparison, first: float | None) -> Iterator[str]:
    window, against = found.scope.window, found.against
    if first is not None and not found.is_whole:
        yield (
            f"The history begins on {moment(first)}, so it does not fill the earlier window. What"
            " looks new may only be missing from it."
        )
    if against.until > clock.now() + clock.BUCKET:
        yield "The other window is not over yet, so its figures are incomplete."
    if against.since < window.until and window.since < against.until:
        yield "The two windows overlap, so some calls count in both."


def _look_into(
    ledger: Ledger, found: Comparison, old: dict[Spender, Spending], new: dict[Spender, Spending]
) -> None:
    gross = sum(abs(found.measure.of(driver)) for driver in found.drivers)
    leading = [
        driver
        for driver in found.drivers
        if abs(found.measure.of(driver)) >= _NOTICEABLE * gross
        and driver.cause.task in ("", MAIN_TASK)
    ]
    for driver in [it for it in leading if it.kind == "cache"][:_LOOKED_INTO]:
        spender = driver.cause.spender
        usual = old[spender].main.cached
        ask = partial(clues.day_of_misses, spender=spender, scope=found.scope, usual=usual)
        if new[spender].main.cached < usual and (day := ledger.ask(ask)):
            driver.why += f", mostly on {day}"
    for driver in [it for it in leading if it.kind == "size"][:_LOOKED_INTO]:
        spender = driver.cause.spender
        _look_into_size(ledger, found, driver, old[spender].main.count, new[spender].main.count)


def _look_into_size(ledger: Ledger, found: Comparison, driver: Driver, *calls: float) -> None:
    spender, who, scope = driver.cause.spender, driver.name, found.scope

    def sizes(window: Window, count: float) -> dict[Label, float]:
        part = replace(scope, window=window)
        return ledger.ask(lambda db: clues.tokens_a_call(db, spender, part, count))

    with ThreadPoolExecutor(2) as pool:  # SQLite works without the GIL
        was, now = pool.map(sizes, (found.against, scope.window), calls)
    if subject := clues.what_grew(was, now):
        driver.name, driver.why = f"{who}: {subject}", f"{driver.why}, mostly in {subject}"
    windows = found.against, scope.window
    whole = replace(
        scope, window=Window(min(w.since for w in windows), max(w.until for w in windows))
    )
    for change in clues.fixed_changes(was, now):
        note = partial(
            clues.fixed_change_note, spender=spender, who=who, scope=whole, change=change
        )
        found.notes.append(ledger.ask(note))


def _length(window: Window) -> float:
    return window.until - window.since


def _span(window: Window) -> str:
    """Such as `Dec 06 to Dec 12`, or with the hours where it cuts through a day."""
    first, last = date.fromtimestamp(window.since), date.fromtimestamp(window.until - 1)
    if clock.midnight(first) != window.since or Window.of_day(last).until != window.until:
        return f"{moment(window.since)} to {moment(window.until)}"
    return f"{first:%b %d}" if first == last else f"{first:%b %d} to {last:%b %d}"
