"""Model-written suggestions that passed their checks: where they are kept, and as findings."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict

from .. import paths
from ..errors import LensError
from ..files import read_record, write_record
from ..hermes.home import Home, Profile, name_among
from ..homes.record import remember
from ..ledger.ledger import Ledger
from ..ledger.views import Scope
from .book import Book
from .claims import Claims
from .finding import SUGGESTED, Finding, Findings, Saving, id_in


class Slice(Struct, frozen=True, omit_defaults=True):
    """The fields of a `Scope` that a suggestion can be about."""

    source: str | None = None
    model: str | None = None
    task: str | None = None
    job: str | None = None
    category: str | None = None
    subject: str | None = None

    def of(self, scope: Scope) -> Scope:
        return replace(scope, **asdict(self))

    def agrees_with(self, scope: Scope) -> list[bool]:
        """For each field that both set."""
        theirs = ((own, getattr(scope, name)) for name, own in asdict(self).items())
        return [own == other for own, other in theirs if None not in (own, other)]


class Suggestion(Struct, kw_only=True):
    """Its saving is a share of a slice of the bill, so that it follows any window."""

    title: str
    why: str
    steps: str
    risk: str
    settings: tuple[str, ...] = ()
    slice: Slice = Slice()
    token_share: float = 0
    usd_share: float = 0
    replayed: bool = False  # the saving is what-if's, and not the model's
    score: float = 0


class Shelf(Struct, kw_only=True):
    """One profile's suggestions, the best first."""

    suggestions: list[Suggestion] = []
    newest_session: float | None = None  # the start of the newest one that the model was told of
    own_sessions: list[str] = []  # those that asking left in Hermes's store


class Shelves(Struct):
    format: Literal[1] = 1
    profiles: dict[str, Shelf] = {}


def shelves_file(home: Home) -> Path:
    return paths.home_dir(home.key) / "suggestions.json"


def read_shelves(home: Home) -> Shelves:
    return read_record(shelves_file(home), Shelves) or Shelves()


def _all_shelves(home: Home) -> dict[str, Shelf]:
    return {
        name_among(name, profile): shelf
        for name, member in home.members.items()
        for profile, shelf in read_shelves(member).profiles.items()
    }


def save_shelf(home: Home, profile: str, shelf: Shelf) -> None:
    write_record(
        shelves_file(home), Shelves(profiles=read_shelves(home).profiles | {profile: shelf})
    )
    remember(home)


def spend_in(ledger: Ledger, scope: Scope) -> Saving:
    """All that a slice was billed, whether Hermes recorded it or not."""
    usage = ledger.totals(scope).usage + ledger.totals(replace(scope, unrecorded=True)).usage
    return Saving(usage.tokens, usage.usd, usage.included_usd)


def with_suggestions(
    ledger: Ledger, scope: Scope, found: Findings, books: Sequence[Book]
) -> Findings:
    """The detectors' findings and the best suggestions, which claim after them."""
    try:
        shelves = {} if scope.session else _all_shelves(ledger.home)
    except LensError as error:
        return replace(found, warnings=(*found.warnings, f"{error} Its suggestions are left out."))
    kept = [(b, one) for b in books for one in shelves.get(b.profile.name, Shelf()).suggestions]
    kept.sort(key=lambda pair: -pair[1].score)
    findings = list(found.findings)
    for book, suggestion in kept[: ledger.settings.max_suggestions_shown]:
        own = Scope(scope.window, book.profile.name)
        whole, bill = spend_in(ledger, suggestion.slice.of(own)), spend_in(ledger, own)
        if whole.tokens:
            usd = whole.usd and whole.usd * suggestion.usd_share
            alone = whole.times(suggestion.token_share)._replace(usd=usd)
            earlier = [finding for finding in findings if finding.profile == own.profile]
            saving = _unclaimed(suggestion, alone, earlier, bill)
            pace = Claims(book, scope.window, bill).pace(suggestion.slice.job)
            findings.append(_finding(suggestion, book.profile, saving, pace, alone))
    return found.ranked(findings)


def _unclaimed(
    suggestion: Suggestion, alone: Saving, earlier: Sequence[Finding], bill: Saving
) -> Saving:
    """A finding about the same thing takes its claim out whole; one that cuts across, pro rata."""
    keys = {setting.partition("=")[0] for setting in suggestion.settings}
    same, across = [], []
    for finding in earlier:
        agreed = suggestion.slice.agrees_with(finding.watch)
        if (agreed and all(agreed)) or keys & {s.partition("=")[0] for s in finding.settings}:
            same.append(finding)
        elif all(agreed):
            across.append(finding)

    def left(field: str) -> float:
        own, whole = (getattr(saving, field) or 0 for saving in (alone, bill))
        taken, cut, every = (
            sum(getattr(finding, field) or 0 for finding in group)
            for group in (same, across, earlier)
        )
        return float(max(0, min((own - taken) * (1 - cut / (whole or 1)), whole - every)))

    return Saving(
        int(left("tokens")),
        None if alone.usd is None else left("usd"),
        None if alone.included_usd is None else left("included_usd"),
    )


def _finding(
    suggestion: Suggestion, profile: Profile, saving: Saving, pace: float, alone: Saving
) -> Finding:
    priced = "comes from a replay" if suggestion.replayed else "is the model's own guess"
    return Finding(
        id=id_in(profile, SUGGESTED, " ".join(suggestion.settings) or suggestion.title),
        detector=SUGGESTED,
        profile=profile.name,
        title=suggestion.title,
        why=f"{suggestion.why} (A model wrote this, and scored it {suggestion.score:g} of 10."
        f" The saving {priced}.)",
        tokens=saving.tokens,
        usd=saving.usd,
        included_usd=saving.included_usd,
        per_month=saving.times(pace),
        pace=pace,
        alone=alone,
        risk="medium",
        risk_note=suggestion.risk,
        plan=(suggestion.steps,),
        prompt=f"A model suggested this to lower my token bill: “{suggestion.steps}”"
        " Check that it is sound, and ask me before you change anything.",
        settings=suggestion.settings,
        watch=suggestion.slice.of(Scope(profile=profile.name)),
        model_written=True,
    )
