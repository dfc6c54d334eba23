"""The findings as the user has left them: open, dismissed, or acted on and tracked."""

from dataclasses import dataclass, field, replace

from .. import clock
from ..clock import Window
from ..errors import LensError
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from .finding import Finding, Findings
from .marks import Amount, Mark, State, read_marks, set_mark
from .tracking import Tracked, track, watch_of

_RETURNS_AT = 2  # times the saving that it had when it was dismissed


@dataclass(frozen=True)
class Board:
    open: Findings
    # The findings that are still true of the window, but that the user has dealt with.
    set_aside: list[tuple[Finding, State]] = field(default_factory=list)
    tracked: list[Tracked] = field(default_factory=list)  # the latest first


def board_of(ledger: Ledger, scope: Scope, found: Findings) -> Board:
    warnings = list(found.warnings)
    marks = read_marks(ledger.home, warnings)
    aside = {
        finding.id: (finding, mark.state)
        for finding in found.findings
        if (mark := marks.get(finding.id)) and _hides(mark, finding, scope.window)
    }
    still_open = tuple(finding for finding in found.findings if finding.id not in aside)
    profiles = {profile.name for profile in ledger.home.select(scope.profile)}
    tracked = [
        track(ledger, id, mark, mark.watch)
        for id, mark in reversed(marks.items())
        if mark.watch and mark.profile in profiles
    ]
    shown = replace(found, findings=still_open, warnings=tuple(warnings))
    return Board(shown, list(aside.values()), tracked)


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
    mark = Mark(
        state=state,
        at=clock.now(),
        profile=finding.profile,
        title=finding.title,
        per_month=Amount(*finding.per_month),
        action=action,
        watch=None if state == "dismissed" else watch_of(ledger, finding, window),
    )
    set_mark(ledger.home, finding.id, mark)


def restore(ledger: Ledger, id: str) -> Mark:
    """Open a finding again, and stop tracking it. Nothing in the home changes."""
    warnings: list[str] = []
    if not (mark := read_marks(ledger.home, warnings).get(id)):
        raise LensError(" ".join([f"{id} is not dismissed, done or applied.", *warnings]))
    set_mark(ledger.home, id, None)
    return mark


def named_finding(found: Findings, name: str) -> Finding:
    """By its id, or by a start of it that fits only one."""
    name = name.strip().lower()
    fits = [finding for finding in found.findings if name and finding.id.startswith(name)]
    fits = [finding for finding in fits if finding.id == name] or fits
    if len(fits) > 1:
        raise LensError(f"Several findings start with {name!r}: {', '.join(f.id for f in fits)}.")
    if not fits:
        raise LensError(
            f"There is no finding {name!r} in this window. `hermes-lens findings` lists them."
        )
    return fits[0]
