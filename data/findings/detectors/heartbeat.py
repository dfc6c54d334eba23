"""Scheduled runs and idle checks that keep having nothing to say, in whatever language."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from ...clock import DAY
from ...display import plural
from ...hermes.schedule import runs_a_day
from ...hermes.tool_calls import EDIT, RUN
from ...hermes.uses import Use
from ...ledger.views import Scope
from ..all_clear import Habit
from ..book import Book, Detector, Draft, Grounds, Runs, Stake, parts_of
from ..cheaper import cheaper_than, is_dear
from ..checks import read_checks
from ..sheet import Shape, Sheet
from ..steps import SHORT_ANSWER, Steps
from ..tally import Waste
from ..wording import in_sessions

FEWEST, QUIET_SHARE, SLOWER = 3, 0.7, 4
_MOST_TOOL_CALLS = 5  # in a check; more is work
_OFTEN_SILENT, _FEW_WORDS = 0.25, 16  # a share of the runs; tokens
_FEWEST_RUNS, _RECENT = 6, 100  # runs
_BRIEF = 200  # tokens of an answer that may be no more than "all is well"
_SAMPLE, _MOST_READ = 24, 300  # runs that are read to judge a job, and to count its quiet ones
_IDLE = "idle"
_ROUND_THE_CLOCK = re.compile(r"every .*|\S+ \*(/\d+)? \* \* \*", re.I)
_GATE = 'prints {"wakeAgent": false} as its last line when nothing is new'


def spot(steps: Steps) -> Iterator[Waste]:
    """Turns of one chat that ask alike, look at the same thing and answer the same."""
    calls = steps.calls
    if not calls or calls[-1].turn <= FEWEST:
        return
    for turns in _like_checks(steps):
        if len(turns) > FEWEST and _are_idle(steps, turns):
            for turn in turns[1:]:
                yield Waste(
                    kind=_IDLE,
                    message=calls[turn[-1]].message,
                    note=f"turn {calls[turn[0]].turn} had nothing new to say",
                    calls=turn,
                    answers=turn,
                )


def _like_checks(steps: Steps) -> list[list[range]]:
    """Groups of like turns that only looked and answered briefly. A turn is given as its calls."""
    checks: dict[object, list[range]] = {}
    for end, last in enumerate(steps.calls, 1):
        is_brief = not last.tools and (last.silent or last.tokens <= SHORT_ANSWER)
        if not is_brief or steps.follows_tools(end):
            continue
        turn = range(bisect_left(steps.turns, last.turn), end)
        uses = _uses_in(steps, turn)
        is_check = len(uses) <= _MOST_TOOL_CALLS and all(use.effect < EDIT for use in uses)
        if is_check and (last.silent or uses):
            same = last.silent or (last.digest, *[(use.request, use.result) for use in uses])
            checks.setdefault(same, []).append(turn)
    return list(checks.values())


def _are_idle(steps: Steps, turns: Sequence[range]) -> bool:
    first = turns[0]
    if steps.calls[first[-1]].silent or all(use.effect != RUN for use in _uses_in(steps, first)):
        return True
    return _is_regular([steps.replay.slots[turn[0]].at for turn in turns])


def _uses_in(steps: Steps, turn: range) -> list[Use]:
    return [use for k in turn[1:] for _, use in steps.by_call.get(k, ())]


def report(book: Book) -> Iterator[Draft]:
    for runs in book.running_jobs:
        if is_heartbeat(runs):
            yield _of_job(book, runs, _quiet(runs.sheets, runs.history))
        elif quiet := _reworded(book, runs):
            yield _of_job(book, runs, quiet)
    idle = {sheet.ref for sheet in _idle_sessions(book)}
    whole = [sheet for sheet in book.sheets if sheet.ref in idle]
    turns = book.stakes(_IDLE)
    if stakes := [Stake(sheet, note="had nothing new to say") for sheet in whole] + turns:
        number = len(whole) + sum(part.count for part in parts_of(turns))
        yield Draft(
            subject=_IDLE,
            title=f"{plural(number, 'idle check')} had nothing to say",
            why=f"{in_sessions(book, stakes)} the agent was asked to look again, and stayed silent"
            " or gave the same short answer as before.",
            stakes=stakes,
            risk="low",
            risk_note="A script notices only what it was written to look for.",
            plan=["Move the check into a `no_agent` cron job that prints only when it has news."],
            prompt="I keep asking you for the same check. Write a script that does it and prints"
            " only when something is new, and schedule it as a no_agent cron job.",
        )


def _idle_sessions(book: Book) -> Iterator[Sheet]:
    """Checks that come as sessions of their own, such as from another scheduler."""
    alike: dict[object, list[Sheet]] = {}
    for sheet in book.history:
        shape = sheet.shape
        if shape.turns == 1 and not (sheet.job or sheet.is_delegate or shape.edits):
            looked = 0 < shape.tool_calls <= _MOST_TOOL_CALLS and 0 < shape.answer <= SHORT_ANSWER
            if shape.silent or looked:
                alike.setdefault(shape.silent or (shape.said, shape.saw), []).append(sheet)
    for sheets in alike.values():
        # People repeat a question too. Only a scheduler keeps time, or asks for silence.
        is_idle = sheets[0].shape.silent or _is_regular([sheet.first for sheet in sheets])
        if len(sheets) > FEWEST and is_idle:
            yield from sheets


def _is_regular(times: Sequence[float | None]) -> bool:
    """A command may be work rather than a check. By the clock, and to no effect, it is a check."""
    gaps = [after - before for before, after in pairwise(sorted(filter(None, times)))]
    usual = median(gaps) if gaps else 0
    return usual >= 60 and sum(abs(gap - usual) <= usual / 10 for gap in gaps) >= 0.75 * len(gaps)


def is_heartbeat(runs: Runs) -> bool:
    recent = [sheet for sheet in runs.history[-_RECENT:] if sheet.shape.answer]
    return len(_quiet(recent, recent)) >= max(FEWEST, QUIET_SHARE * len(recent))


def _quiet(sheets: Sequence[Sheet], among: Sequence[Sheet]) -> list[Sheet]:
    """Those that changed nothing and said nothing new, as their likeness to the others shows."""
    short = [sheet.shape for sheet in among if 0 < sheet.shape.answer <= SHORT_ANSWER]
    said, saw = Counter(shape.said for shape in short), Counter(shape.saw for shape in short)
    # A job that is often silent also says so in a few words of its own.
    is_terse = sum(sheet.shape.silent for sheet in among) >= _OFTEN_SILENT * len(among)

    def is_quiet(shape: Shape) -> bool:
        if shape.edits or shape.tool_calls > _MOST_TOOL_CALLS or not shape.answer:
            return False
        recurs = said[shape.said] >= FEWEST or (shape.tool_calls > 0 and saw[shape.saw] >= FEWEST)
        is_curt = is_terse and shape.answer <= _FEW_WORDS
        return shape.silent or is_curt or (recurs and shape.answer <= SHORT_ANSWER)

    return [sheet for sheet in sheets if is_quiet(sheet.shape)]


def _reworded(book: Book, runs: Runs) -> list[Sheet]:
    """The quiet runs of a job that finds new words for "all is well"; none of any other job."""
    recent = [sheet for sheet in runs.history if sheet.shape.answer][-_SAMPLE:]
    enough = max(FEWEST + 1, QUIET_SHARE * len(recent))
    brief = [sheet for sheet in recent if _is_brief(sheet)]
    if book.home is None or len(brief) < enough:
        return []
    checks = read_checks(book.profile, [sheet.ref for sheet in brief if not sheet.shape.silent])
    habit = Habit(list(checks.values()))
    verdicts = {ref: habit.is_all_clear(check) for ref, check in checks.items()}
    quiet = [sheet for sheet in brief if sheet.shape.silent or verdicts.get(sheet.ref)]
    if len(quiet) < enough:
        return []
    own = [sheet for sheet in runs.sheets if _is_brief(sheet)]
    unread = [s.ref for s in sorted(own, key=lambda s: s.first or 0) if s.ref not in verdicts]
    for ref, check in read_checks(book.profile, unread[-_MOST_READ:]).items():
        verdicts[ref] = habit.is_all_clear(check)
    # A run that is pruned, or too far back to be read, is judged by its length.
    longest = max(sheet.shape.answer for sheet in quiet)
    return [s for s in own if s.shape.silent or verdicts.get(s.ref, s.shape.answer <= longest)]


def _is_brief(sheet: Sheet) -> bool:
    shape = sheet.shape
    is_check = not (shape.edits or sheet.is_delegate) and shape.tool_calls <= _MOST_TOOL_CALLS
    return is_check and 0 < shape.answer <= _BRIEF


def _of_job(book: Book, runs: Runs, quiet: Sequence[Sheet]) -> Draft:
    gate = f"a script that {_GATE}: then no model is called."
    schedule, share = _slower_schedule(runs)
    settings = runs.setting("schedule", schedule) if schedule else []
    if schedule and settings:
        command = runs.command("edit", "--schedule", schedule)
        plan = [f"Run it {schedule}: {command}.", f"Better still, give it {gate}"]
        remedy, risk = f"running it {schedule}", "News reaches you later"
        if not all(sheet.shape.only_looks for sheet in quiet):
            risk += ", and any work that its commands do runs less often"
    else:
        plan, share = [f"Give it {gate}"], 1
        remedy, risk = "skipping those runs", "A script sees only what it looks for"
    if book.release.obeys(f"cron.{runs.id}.monitor_script"):
        command = runs.command("edit", "--monitor-script", "NAME.sh")
        plan.append(f"With {command}, it runs only when that script's output has changed.")
    bills = runs.history[-1].bills
    if bills and is_dear(book, bills[0]) and (cheaper := cheaper_than(book, bills[0])):
        plan.append(f"It runs on {bills[0].model}; {cheaper.name} is enough for a check.")
    seen = len([sheet for sheet in runs.sheets if not sheet.is_delegate])
    how_often = "This run" if book.single else f"{len(quiet):,} of {plural(seen, 'run')}"
    return Draft(
        subject=runs.id,
        title=f"Job {runs.name} usually has nothing to report",
        why=f"{how_often} stayed silent or had nothing new to say, yet paid for the whole"
        f" system prompt and its tools. The saving is for {remedy}.",
        stakes=[Stake(sheet, share=share, note="had nothing new to say") for sheet in quiet],
        risk="medium" if settings else "low",
        risk_note=f"{risk}.",
        plan=plan,
        prompt=f"The cron job {runs.name} ({runs.id}) nearly always has nothing to report. Write a"
        f" script that does its check and {_GATE}, and attach it to the job.",
        settings=settings,
        remedy=f"Run the job {runs.name} {schedule}" if settings else "",
        watch=Scope(job=runs.id),
        grounds=Grounds(runs.history, _FEWEST_RUNS, "run", days=0),
        fixed=_how_seen_to(book, runs),
    )


def _how_seen_to(book: Book, runs: Runs) -> str:
    """Empty unless the job was slowed, and has hardly run since."""
    is_slowed = any(book.share_still_run(sheet) < 1 for sheet in runs.history[-_FEWEST_RUNS:])
    return "It already runs less often." if is_slowed else ""


def _slower_schedule(runs: Runs) -> tuple[str | None, float]:
    """If there is one to offer, with the share of the runs that it would spare."""
    every = _interval(runs)
    if not every or every > DAY / 2:
        return None, 0
    minutes = round(min(DAY, every * SLOWER) / 60)
    schedule = f"every {minutes}m" if minutes % 60 else f"every {minutes // 60}h"
    return schedule, 1 - every / (minutes * 60)


def _interval(runs: Runs) -> float | None:
    """Seconds between runs, if the job is evenly spaced and has not been slowed down since."""
    schedule = runs.job.schedule if runs.job else ""
    daily = runs_a_day(schedule) if _ROUND_THE_CLOCK.fullmatch(schedule) else None
    every = DAY / daily if daily else None
    starts = [sheet.first for sheet in runs.history[-_RECENT:] if sheet.first]
    gaps = [after - before for before, after in pairwise(starts)]
    return every if every and gaps and every < 1.5 * median(gaps) else None


DETECTOR = Detector("heartbeat", version=1, report=report, spot=spot)
