"""Taking an action back, within the chosen profile and no further than its preview."""

from collections.abc import Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field

from ..display import plural
from ..errors import LensError
from ..hermes.home import Home
from ..homes.record import sole_profile
from . import shifting
from .journal import Action, Journal, open_journal
from .plan import Change, Outcome, Plan
from .recovery import turn

_UNSHOWN = "The preview did not list it as one to undo."


@dataclass
class UndoPlan(Plan):
    positions: frozenset[int] = field(default_factory=frozenset)  # of `changes`, in the action


def find_action(
    home: Home, id: int | None, warnings: list[str], profile: str | None = None
) -> Action | None:
    """The action to undo: that one, or the latest that stands and was not run with --quiet."""
    journal = open_journal(home, warnings)
    if id is None:
        action = next((it for it in _latest(journal) if _is_meant(journal, it, profile)), None)
    elif id in journal.ids():
        action = _read(journal, id)
    else:
        raise LensError(f"There is no action {id}. `hermes-lens history` lists them.")
    if action and (reason := _nothing_to_undo(journal, action, profile)):
        raise LensError(f"Action {action.id} {reason}, so there is nothing to undo.")
    return action


def undo_plan(home: Home, action: Action, profile: str | None = None) -> UndoPlan:
    """What undoing would take back, and what it would not. `undo` takes it as `shown`."""
    journal = Journal(home)
    own = _standing(journal, action, profile)
    found = shifting.review(journal, action, own)
    plan = UndoPlan(f"Undo action {action.id}: {action.title}", positions=frozenset(found.due))
    plan.changes = [action.changes[position] for position in found.due]
    plan.held = [action.changes[position].held(why) for position, why in found.held.items()]
    if found.as_before:
        plan.notes.append(f"Already as before: {plural(len(found.as_before), 'change')}.")
    if others := len(action.changes) - len(action.taken_back) - len(own):
        plan.notes.append(f"Left in other profiles, for a later undo: {plural(others, 'change')}.")
    return plan


def undo(
    home: Home,
    id: int,
    warnings: list[str],
    profile: str | None = None,
    shown: UndoPlan | None = None,
) -> Outcome:
    """Take back each change of an action, unless the thing has changed since.

    The outcome is `applied` only if something was taken back.
    """
    with turn(home, warnings) as journal:
        recorded = find_action(home, id, warnings, profile)
        assert recorded
        found = shifting.review(journal, recorded, _standing(journal, recorded, profile))
        if shown:
            found.blocked |= {at: _UNSHOWN for at in found.due if at not in shown.positions}
            found.due = [at for at in found.due if at in shown.positions]
        action = copy(recorded)
        action.status, action.held = "undoing", []
        action.taken_back, action.refused = [*recorded.taken_back], [*recorded.refused]
        shifting.note_review(action, found)
        journal.begin(action)
        taken: list[Change] = []
        try:
            shifting.take_back(journal, action, taken)
            shifting.finish_undo(journal, action, recorded.status == "partial")
        except (LensError, OSError) as error:
            result = (
                "Some changes were undone. Fix the cause and run hermes-lens again to undo the"
                " rest."
            )
            if not taken:
                result = "Nothing was undone."
                with suppress(OSError):  # else the next start goes on with it
                    journal.finish(recorded)
            raise LensError(f"{shifting.cause(error)} {result}") from error
        return Outcome(id if taken else None, taken[::-1], action.held)


def undo_result(action: Action, outcome: Outcome) -> str:
    """What an undo came to, in words."""
    name = f"action {action.id}"
    if outcome.applied:
        taken = f"Undid {plural(len(outcome.changes), 'change')} of {name}."
    else:
        taken = f"No change of {name} was undone."
    if not outcome.held:
        return (
            taken if outcome.applied else (f"{taken} Everything was already as it had been before.")
        )
    first = outcome.held[0]
    held = f"{plural(len(outcome.held), 'change')} could not be undone"
    such_as = ", such as" if len(outcome.held) > 1 else ":"
    return f"{taken} {held}{such_as} {first.target} in profile {first.profile}. {first.why}"


def _latest(journal: Journal) -> Iterator[Action]:
    return (_read(journal, id) for id in journal.ids())


def _read(journal: Journal, id: int) -> Action:
    try:
        return journal.read(journal.path(id))
    except LensError as error:
        # Passing over it would undo an older action than the user means.
        raise LensError(f"{error} The file is kept. Name another action to undo.") from error


def _standing(journal: Journal, action: Action, profile: str | None) -> list[int]:
    gone = set(action.taken_back)
    return [at for at in journal.places.chosen(action.changes, profile) if at not in gone]


def _is_meant(journal: Journal, action: Action, profile: str | None) -> bool:
    """One that an undo has failed at is passed over, until some of it can be taken back."""
    if action.quiet or action.status in ("undone", "rolled back"):
        return False
    own = _standing(journal, action, profile)
    # An undo that noted no positions had tried them all.
    tried = own if action.undone_at and not action.taken_back else action.refused
    return not set(tried).issuperset(own) or bool(shifting.review(journal, action, own).due)


def _nothing_to_undo(journal: Journal, action: Action, profile: str | None) -> str | None:
    if action.status not in ("applied", "partial"):
        return f"has been {action.status}"
    name = sole_profile(journal.home, profile)
    within = f" in profile {name}" if name else ""
    if action.changes and not list(journal.places.chosen(action.changes, profile)):
        return f"changed nothing{within}"
    if not (own := _standing(journal, action, profile)):
        return f"has been undone{within}"
    return f"has been purged{within}" if action.lost.issuperset(own) else None
