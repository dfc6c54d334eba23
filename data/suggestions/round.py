"""One round of suggestions: whether it is due, what it would send, and carrying it out."""

from dataclasses import dataclass, field
from typing import Literal

from ..display import count, money, plural
from ..errors import LensError
from ..findings.find import find
from ..findings.suggested import Shelf, Suggestion, read_shelves, save_shelf
from ..hermes.home import Profile
from ..ledger.ledger import Ledger
from ..ledger.views import Scope, SessionRef
from ..replay.rules import Rule
from . import asking, evolution, questions
from .checks import Unsound, checked
from .digest import Digest, digest_of
from .launch import SOURCE
from .replies import Proposal, Score, object_with, well_formed

_MOST_PROPOSALS = 8


@dataclass(frozen=True)
class Gate:
    profile: Profile
    state: Literal["locked", "not due", "due"]
    why: str
    newest_session: float | None


@dataclass(frozen=True)
class Round:
    gate: Gate
    digest: Digest
    unplaced: evolution.Unplaced
    question: str
    terms: str  # what the user agrees to


@dataclass
class RoundCost:
    tokens: int = 0
    usd: float | None = None
    estimated: bool = False

    def __str__(self) -> str:
        if self.estimated:
            return f"at most {count(self.tokens)} tokens (Hermes did not count every call)"
        if self.usd is None:
            return f"{count(self.tokens)} tokens"
        return f"{count(self.tokens)} tokens, {money(self.usd)}"


@dataclass
class RoundResult:
    kept: list[Suggestion] = field(default_factory=list)
    dropped: list[str] = field(default_factory=list)  # a sentence for each
    rules: list[Rule] = field(default_factory=list)
    cost: RoundCost = field(default_factory=RoundCost)

    @property
    def summary(self) -> str:
        rules = f", and added {plural(len(self.rules), 'labelling rule')}" if self.rules else ""
        kept = plural(len(self.kept), "suggestion")
        return f"Kept {kept}, dropped {len(self.dropped)}{rules}. Asking cost {self.cost}."


def gate_of(ledger: Ledger, scope: Scope) -> Gate:
    """For the scope's profile, else for the one that spent the most."""
    spenders = [row.name for row in ledger.group(scope, "profile")]
    profile = ledger.home.select(scope.profile or next(iter(spenders), None))[0]
    shelf, settings = _shelf(ledger, profile), ledger.settings
    starts = [
        row.started_at or 0
        for row in ledger.sessions(Scope(profile=profile.name))
        if row.tokens and row.source != SOURCE and row.id not in shelf.own_sessions
    ]
    newest = max(starts, default=None)
    if len(starts) < settings.min_sessions:
        has = f"profile {profile.name} has {len(starts)}"
        why = f"Suggestions unlock at {settings.min_sessions} sessions (min_sessions); {has}."
        return Gate(profile, "locked", why, newest)
    if shelf.newest_session is not None:
        missing = settings.refresh_every - sum(start > shelf.newest_session for start in starts)
        if missing > 0:
            more = plural(missing, "more session")
            why = f"Suggestions are due again after {more} (refresh_every)."
            return Gate(profile, "not due", why, newest)
    return Gate(profile, "due", "Suggestions are due.", newest)


def prepare(ledger: Ledger, scope: Scope, gate: Gate) -> Round:
    """Sends nothing."""
    scope, settings = Scope(scope.window, gate.profile.name), ledger.settings
    if not ledger.totals(scope).tokens:
        raise LensError(f"Nothing was billed in this window ({scope.window.label}). Widen it.")
    digest = digest_of(ledger, scope, gate.profile, find(ledger, scope).findings)
    unplaced = evolution.unplaced(ledger, scope, gate.profile) if settings.evolve_rules else {}
    most = max(1, min(_MOST_PROPOSALS, settings.max_suggestions_shown))
    question, budget = (
        questions.advice_question(digest, most, unplaced),
        settings.meta_budget_tokens,
    )
    if budget < (least := asking.least_budget(question)):
        raise LensError(
            f"meta_budget_tokens is {budget:,}, and asking could take {least:,} with Hermes's"
            " own prompt and retries. Nothing was sent."
        )
    terms = (
        f"This text goes to the model of profile {gate.profile.name}, through your"
        f" `hermes` command, with no tools, memory or rules. A second call sends its"
        f" suggestions back to be scored. Together they may take up to {budget:,} tokens."
    )
    if not asking.caps_replies(gate.profile):
        terms += " This Hermes cannot cap a reply, so a very long one could pass that."
    return Round(gate, digest, unplaced, question, terms)


def carry_out(ledger: Ledger, round: Round, seconds: float = asking.SECONDS) -> RoundResult:
    """Earlier suggestions stay unless new ones pass."""
    profile, outcome = round.gate.profile, RoundResult()
    asker = asking.Asker(profile, ledger.settings.meta_budget_tokens, seconds)
    shelf, fault = _shelf(ledger, profile), None
    try:
        reply = object_with("suggestions", asker.ask(round.question))
        sound = _sound(ledger, round.digest, reply["suggestions"], outcome)
        if sound:
            _score(asker, round.digest, sound, ledger.settings.score_threshold, outcome)
        rules, _ = well_formed(reply.get("rules"), Rule)
        outcome.rules = evolution.adopt(ledger.home, rules, round.unplaced)
        shelf.suggestions = outcome.kept or shelf.suggestions
        shelf.newest_session = round.gate.newest_session
    except LensError as error:
        fault = error
    shelf.own_sessions += asker.sessions
    save_shelf(ledger.home, profile.name, shelf)
    ledger.refresh()
    own = [ledger.totals(Scope(session=SessionRef(profile.name, id))).usd for id in asker.sessions]
    usd = sum(filter(None, own)) if own and None not in own and not asker.estimated else None
    outcome.cost = RoundCost(asker.tokens, usd, asker.estimated)
    if fault and not asker.tokens:
        raise fault
    if fault:
        said = str(fault).rstrip(".")
        raise LensError(f"{said}. Earlier suggestions stay. Asking cost {outcome.cost}.") from fault
    return outcome


def _shelf(ledger: Ledger, profile: Profile) -> Shelf:
    return read_shelves(ledger.home).profiles.get(profile.name) or Shelf()


def _sound(
    ledger: Ledger, digest: Digest, entries: list[object], outcome: RoundResult
) -> list[tuple[Proposal, Suggestion]]:
    proposals, faults = well_formed(entries[:_MOST_PROPOSALS], Proposal)
    if faults and not proposals:
        raise LensError(f"The model's suggestions are malformed: {faults[0]}")
    outcome.dropped += [f"One is malformed: {fault}." for fault in faults]
    sound: dict[object, tuple[Proposal, Suggestion]] = {}
    for proposal in proposals:
        try:
            suggestion = checked(proposal, digest, ledger)
            if (key := suggestion.settings or suggestion.title) in sound:
                raise Unsound("repeats another")
            sound[key] = proposal, suggestion
        except Unsound as error:
            outcome.dropped.append(f"“{proposal.title}” {str(error).rstrip('.')}.")
    return list(sound.values())


def _score(
    asker: asking.Asker,
    digest: Digest,
    sound: list[tuple[Proposal, Suggestion]],
    threshold: float,
    outcome: RoundResult,
) -> None:
    question = questions.scoring_question(digest, [proposal for proposal, _ in sound])
    given, _ = well_formed(object_with("scores", asker.ask(question))["scores"], Score)
    scores = {score.number: score.score for score in given if 0 < score.number <= len(sound)}
    if not scores:
        raise LensError("The model's scores are malformed")
    for number, (_, suggestion) in enumerate(sound, 1):
        if (score := scores.get(number)) is None:
            outcome.dropped.append(f"“{suggestion.title}” was given no score.")
        elif score < threshold:
            outcome.dropped.append(f"“{suggestion.title}” scored {score:g}, under {threshold:g}.")
        else:
            suggestion.score = score
            outcome.kept.append(suggestion)
    outcome.kept.sort(key=lambda suggestion: -suggestion.score)
