"""The findings as the user has left them: open, dismissed, or acted on and tracked."""

from dataclasses import dataclass, replace
from typing import Literal

from .. import clock
from ..clock import Window
from ..errors import LensError
from ..hermes.home import Home
from ..homes.record import sole_profile
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from ..replay.misfit import POOR_SPLIT
from .finding import Finding, Findings, Saving
from .marks import Mark, PerUnit, State, Watch, read_marks, set_mark
from .tracking import Tracked, track, watch_of

_RETURNS_AT = 2  # times the saving that it had when it was dismissed


@dataclass(frozen=True)
class BoardEntry:
    """A finding, or what is left of one that was acted on and that the window no longer shows."""

    id: str
    title: str
    state: State | Literal["open"]
    finding: Finding | None = None
    tracked: Tracked | None = None
    applied_as: int | None = None  # the action of a plan that it was a step of

    @property
    def heading(self) -> str:
        is_poor = self.finding and self.finding.caution
        return f"{self.title} ({POOR_SPLIT})" if is_poor else self.title

    @property
    def action(self) -> int | None:
        """Its number in the journal, if it was applied."""
        return self.tracked.mark.action if self.tracked else self.applied_as


@dataclass(frozen=True)
class Board:
    open: Findings
    entries: list[BoardEntry]  # the listed ones, then those acted on, then the dismissed

    @property
    def tracked(self) -> list[Tracked]:
        return [entry.tracked for entry in self.entries if entry.tracked]

    @property
    def held(self) -> list[BoardEntry]:
        return [BoardEntry(each.id, each.title, "open", each) for each in self.open.held]

    @property
    def dismissed(self) -> list[BoardEntry]:
        return [entry for entry in self.entries if entry.state == "dismissed"]


def board_of(ledger: Ledger, scope: Scope, found: Findings) -> Board:
    warnings = list(found.warnings)
    marks = read_marks(ledger.home, warnings)
    profiles = {profile.name for profile in ledger.home.select(scope.profile)}
    tracked = {
        id: track(ledger, id, mark, mark.watch)
        for id, mark in reversed(marks.items())
        if mark.watch and mark.profile in profiles
    }
    entries = {id: BoardEntry(id, t.mark.title, t.mark.state, None, t) for id, t in tracked.items()}
    applied = {
        id: BoardEntry(id, mark.title, mark.state, None, None, mark.action)
        for id, mark in reversed(marks.items())
        if mark.action
        and not mark.watch
        and mark.profile in profiles
        and scope.window.holds(mark.at)
    }
    entries, hidden = applied | entries, set()
    for finding in (*found.findings, *found.uncounted):
        id, mark = finding.id, marks.get(finding.id)
        if mark and _hides(mark, finding, scope.window):
            shown = finding if mark.state == "dismissed" else _as_promised(finding, mark)
            entries[id] = BoardEntry(
                id, finding.title, mark.state, shown, tracked.get(id), mark.action
            )
            hidden.add(id)
        elif not finding.held:
            entries.pop(id, None)
    still_open = replace(
        found,
        findings=tuple(f for f in found.findings if f.id not in hidden),
        uncounted=tuple(f for f in found.uncounted if f.id not in hidden),
        warnings=tuple(warnings),
    )
    listed = [BoardEntry(f.id, f.title, "open", f, tracked.get(f.id)) for f in still_open.listed]
    return Board(still_open, [*listed, *entries.values()])


def _as_promised(finding: Finding, mark: Mark) -> Finding:
    """Acting changes what is left to save, so a finding keeps the saving that it had."""
    if mark.alone_per_month is None or not finding.pace:
        return finding
    tokens, usd = mark.alone_per_month.tokens, mark.alone_per_month.usd
    now = finding.own_saving.times(finding.pace)
    included = now.times(tokens / now.tokens if now.tokens else 1).included_usd
    return replace(finding, alone=Saving(round(tokens), usd, included).times(1 / finding.pace))


def _hides(mark: Mark, finding: Finding, window: Window) -> bool:
    """What was acted on is open again once a window that begins later still shows it."""
    if mark.state != "dismissed":
        return window.since < mark.at
    then, now = mark.per_month, finding.per_month
    if mark.alone_per_month:  # a share can be nothing, where other findings cover it
        then, now = mark.alone_per_month, finding.own_saving.times(finding.pace)
    if then.usd and now.usd is not None:
        return now.usd < _RETURNS_AT * then.usd
    return not then.tokens or now.tokens < _RETURNS_AT * then.tokens


def mark_finding(
    ledger: Ledger, finding: Finding, state: State, window: Window, action: int | None = None
) -> None:
    """For tracking, the finding should have its saving `alone`, from before the change."""
    watch = None if state == "dismissed" else watch_of(ledger, finding, window)
    set_mark(ledger.home, finding.id, _mark(finding, state, action, watch))


def mark_applied(home: Home, finding: Finding, action: int) -> None:
    """As a step of a plan, which is tracked as a whole."""
    set_mark(home, finding.id, _mark(finding, "applied", action, None))


def _mark(finding: Finding, state: State, action: int | None, watch: Watch | None) -> Mark:
    alone = finding.own_saving.times(finding.pace)
    return Mark(
        state=state,
        at=clock.now(),
        profile=finding.profile,
        title=finding.title,
        per_month=PerUnit(finding.per_month.tokens, finding.per_month.usd),
        alone_per_month=PerUnit(alone.tokens, alone.usd),
        action=action,
        watch=watch,
    )


def restore(ledger: Ledger, id: str, profile: str | None = None) -> Mark:
    """Open a finding again, and stop tracking it. Nothing in the home changes."""
    warnings: list[str] = []
    if not (mark := read_marks(ledger.home, warnings).get(id)):
        raise LensError(" ".join([f"{id} is not dismissed, done or applied.", *warnings]))
    chosen = {each.name for each in ledger.home.select(profile)}
    if sole_profile(ledger.home, profile) and mark.profile not in chosen:
        raise LensError(f"{id} is a finding of profile {mark.profile}, so nothing was changed.")
    set_mark(ledger.home, id, None)
    return mark
