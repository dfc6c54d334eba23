"""A few lines for a phone: yesterday, the month, and whatever is wrong."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import median
from typing import TYPE_CHECKING

from .. import clock
from ..clock import DAY, Window
from ..display import job_state, one_line, plural, shortened
from ..hermes.cron import read_jobs
from ..ledger.budget import Budget
from ..ledger.measure import Measure
from ..ledger.views import Row, Scope

if TYPE_CHECKING:
    from .guarding import GuardingMethods

_COMPARED_DAYS, _FEWEST_DAYS = 28, 5
_JUMP = 1.5  # times the usual day, from which the cause is named
_MOST_NAMED, _NAME_CHARS = 3, 40


@dataclass(frozen=True)
class Digest:
    lines: list[str]
    alarms: list[str]  # those of the lines that need attention

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def digest_of(lens: "GuardingMethods", home_options: Sequence[str]) -> Digest:
    budget, day = lens.budget(), clock.today() - timedelta(1)
    yesterday = _yesterday(lens, day, budget.measure)
    others = [*_over_budget(budget), *_guard(lens, day), *_failing(lens), *_unread(budget)]
    is_unusual = any(it.row.name == day.isoformat() for it in budget.unusual)
    lines = [yesterday, _month(lens, budget.measure), *others, *_next_step(lens, home_options)]
    return Digest(lines, [yesterday, *others] if is_unusual else others)


def _shown(row: Row, measure: Measure) -> str:
    measure = measure.suited_to(row)
    return measure.with_unit(measure.in_words(row)) if row.tokens else "nothing"


def _yesterday(lens: "GuardingMethods", day: date, measure: Measure) -> str:
    scope = Scope(Window.of_day(day), lens.profile)
    spent = lens.totals(scope)
    earlier = Window(clock.midnight(day - timedelta(_COMPARED_DAYS)), scope.window.since)
    days = sorted(
        filter(measure.of, lens.group("day", Scope(earlier, lens.profile))), key=measure.of
    )
    line = f"Yesterday: {_shown(spent, measure)}"
    if len(days) < _FEWEST_DAYS:
        return f"{line}."
    usual = median(map(measure.of, days))
    line += f"; a typical day is {measure.with_unit(measure.spell(usual, True))}."
    if measure.of(spent) >= _JUMP * usual:
        usual_day = Window.of_day(date.fromisoformat(days[len(days) // 2].name))
        found = lens.compare(scope, usual_day)
        if driver := found.main_driver:
            line += f" Mainly, {one_line(driver.why)}: {found.signed(driver)}."
    return line


def _month(lens: "GuardingMethods", measure: Measure) -> str:
    so_far, last = Window.parse("month"), Window.parse("last-month")
    line = f"This month: {_shown(lens.totals(Scope(so_far, lens.profile)), measure)}"
    if clock.now() - so_far.since < DAY:
        return f"{line}."
    same = Window(last.since, min(last.until, last.since + clock.now() - so_far.since))
    found = lens.compare(Scope(so_far, lens.profile), same, in_depth=False)
    if not found.is_whole:
        return f"{line}."
    return f"{line}; by this time last month it was {_shown(found.before, measure)}."


def _over_budget(budget: Budget) -> Iterator[str]:
    return (f"Over budget: {limit.shown} against {limit.name}." for limit in budget.over)


def _guard(lens: "GuardingMethods", day: date) -> Iterator[str]:
    status = lens.guard_states()
    if rules := Counter(stop.rule for stop in status.stops if stop.at >= clock.midnight(day)):
        stopped = plural(rules.total(), "turn")
        yield f"Since yesterday the guard stopped {stopped} ({one_line(', '.join(rules))})."
    yield from map(one_line, status.problems[:1])


def _failing(lens: "GuardingMethods") -> Iterator[str]:
    """A job's error can quote a message, so only its name is given."""
    names = [
        profile.placed(shortened(one_line(job.name), _NAME_CHARS))
        for profile in lens.profiles
        for job in read_jobs(profile, [])
        if job_state(job.enabled, job.last_status) == "failing"
    ]
    if names:
        more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
        yield f"Failing: {', '.join(names[:_MOST_NAMED])}{more}."


def _unread(budget: Budget) -> Iterator[str]:
    if budget.unread:
        yield "A profile's state.db could not be read, so these figures may be too low."


def _next_step(lens: "GuardingMethods", home_options: Sequence[str]) -> Iterator[str]:
    """One that changes a setting. The words of others can name a session or a file."""
    for finding in lens.findings():
        if finding.settings and not finding.model_written:
            measure = finding.measure.suited_to(lens.totals())
            saving = measure.with_unit(measure.spell(measure.of(finding.own_saving), True))
            yield (
                f"Best next step: {one_line(finding.change)}. It would have saved {saving} in the"
                f" {lens.window().label}. `{finding.apply_command(home_options)}`"
            )
            return
