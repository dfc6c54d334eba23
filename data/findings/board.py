"""The findings as the user has left them: open, dismissed, or acted on and tracked."""

from dataclasses import dataclass, replace
from typing import Literal

from .. import clock
from ..clock import Window
from ..errors import LensError
from ..homes.record import sole_profile
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from ..replay.misfit import POOR_SPLIT
from .finding import Finding, Findings, Saving
from .marks import Mark, PerUnit, State, read_marks, set_mark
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

    @property
    def heading(self) -> str:
        is_poor = self.finding and self.finding.caution
        return f"{self.title} ({POOR_SPLIT})" if is_poor else self.title

    @property
    def action(self) -> int | None:
        """Its number in the journal, if it was applied."""
        return self.tracked.mark.action if self.tracked else None


@dataclass(frozen=True)
class Board:
    open: Findings
    entries: list[BoardEntry]  # the open ones by saving, then those acted on, then the dismissed

    @property
    def tracked(self) -> list[Tracked]:
        return [entry.tracked for entry in self.entries if entry.tracked]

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
    still_open = []
    for finding in found.findings:
        id, mark = finding.id, marks.get(finding.id)
        if mark and _hides(mark, finding, scope.window):
            shown = finding if mark.state == "dismissed" else _as_promised(finding, mark)
            entries[id] = BoardEntry(id, finding.title, mark.state, shown, tracked.get(id))
        else:
            entries.pop(id, None)
            still_open.append(finding)
    return Board(
        replace(found, findings=tuple(still_open), warnings=tuple(warnings)),
        [
            *(BoardEntry(f.id, f.title, "open", f, tracked.get(f.id)) for f in still_open),
            *entries.values(),
        ],
    )


def _as_promised(finding: Finding, mark: Mark) -> Finding:
    """Acting changes how the findings share the bill, so one acted on keeps the saving it had."""
    then, now = mark.per_month, finding.per_month
    tokens = round(finding.tokens * then.tokens / now.tokens) if now.tokens else finding.tokens
    usd = finding.usd and now.usd and then.usd and finding.usd * then.usd / now.usd
    grown = then.tokens / now.tokens if now.tokens else 1
    return replace(
        finding,
        tokens=tokens,
        usd=usd or finding.usd,
        included_usd=finding.saving.times(grown).included_usd,
        per_month=Saving(round(then.tokens), then.usd, now.times(grown).included_usd),
        alone=None,
    )


def _hides(mark: Mark, finding: Finding, window: Window) -> bool:
    """What was acted on is open again once a window that begins later still shows it."""
    if mark.state != "dismissed":
        return window.since < mark.at
    then, now = mark.per_month, finding.per_month
    if then.usd and now.usd is not None:
        return now.usd < _RETURNS_AT * then.usd
    return not then.tokens or now.tokens < _RETURNS_AT * then.tokens


def mark_finding(
    ledger: Ledger, finding: Finding, state: State, window: Window, action: int | None = None
) -> None:
    """For tracking, the finding should have its saving `alone`, from before the change."""
    mark = Mark(
        state=state,
        at=clock.now(),
        profile=finding.profile,
        title=finding.title,
        per_month=PerUnit(finding.per_month.tokens, finding.per_month.usd),
        action=action,
        watch=None if state == "dismissed" else watch_of(ledger, finding, window),
    )
    set_mark(ledger.home, finding.id, mark)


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
