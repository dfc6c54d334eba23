"""What would be changed, and what is held back and why."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Literal, Self, TypeVar

from msgspec import Struct

from ..errors import LensError
from ..hermes.home import Profile

State = Literal["pending", "applied", "changed"]


class Changed(LensError):
    """The thing is no longer as it was planned or left, so it stays as it is."""


class Held(Struct, frozen=True):
    profile: str
    target: str
    why: str


class Change(Struct, frozen=True, kw_only=True, tag_field="kind"):
    """One reversible change. Its fields are journaled, so they hold all that undoing it takes.

    `vault` is the action's own folder in the quarantine.
    """

    profile: str
    store: str  # the profile's state.db; its folder is the profile's home
    target: str
    why: str
    place_id: str | None = None  # set by the journal: it outlasts the profile's name and path
    first_profile: str | None = None  # the name that a renamed profile had then

    @property
    def shelf(self) -> str:
        """The profile's name in the vault."""
        return self.first_profile or self.profile

    @property
    def run(self) -> object:
        """Neighbours that agree in this are checked and made together."""
        return type(self), self.store, self.profile, self.place_id

    @property
    def place(self) -> Profile:
        return Profile(self.profile, Path(self.store).parent, Path(self.store))

    @property
    def detail(self) -> str:
        """Exactly what will be written: one line, or a unified diff."""
        raise NotImplementedError

    def state(self, vault: Path) -> State:
        raise NotImplementedError

    def hindrance(self, vault: Path, state: State) -> str | None:
        """Why a change that is not pending cannot be taken back, if it cannot."""
        if state == "changed":
            return "It has changed since, or was deleted, and is left as it is."
        return None

    @property
    def holds_the_rest(self) -> str | None:
        """Why the action's other changes in this profile must stay, once this one has changed."""
        return None

    def shift(self, vault: Path, forward: bool) -> None:
        """Make or take back the change, checking again under its lock. May raise `Changed`."""
        raise NotImplementedError

    def tidy(self) -> None:
        """Remove the drafts that a killed `shift` left in the home."""

    @classmethod
    def tidy_all(cls, changes: Sequence[Self]) -> None:
        """`tidy` for changes in one profile."""
        for change in changes:
            change.tidy()

    @classmethod
    def states(cls, changes: Sequence[Self], vault: Path) -> list[State]:
        """`state` for changes in one profile. A kind overrides it to share the work."""
        return [change.state(vault) for change in changes]

    @classmethod
    def shift_all(cls, changes: Sequence[Self], vault: Path, forward: bool) -> Iterator[str | None]:
        """`shift` for changes in one profile: None for each that was made, else why not."""
        for change in changes:
            try:
                change.shift(vault, forward)
            except Changed as error:
                yield str(error)
            else:
                yield None

    def held(self, why: str) -> Held:
        return Held(self.profile, self.target, why)


C = TypeVar("C", bound=Change)


def runs(changes: Iterable[C]) -> Iterator[list[C]]:
    return (list(run) for _, run in groupby(changes, lambda change: change.run))


@dataclass(frozen=True)
class Outcome:
    """What was done, or with no `action` what would be."""

    action: int | None = None
    changes: list[Change] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)

    @property
    def applied(self) -> bool:
        return self.action is not None

    def held_since(self, plan: "Plan") -> list[Held]:
        """The refusals that the plan's preview did not show."""
        shown = set(plan.held)
        return [held for held in self.held if held not in shown]


@dataclass
class Plan:
    title: str  # what History calls it: "Close 3 stale sessions"
    changes: list[Change] = field(default_factory=list)
    held: list[Held] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # what to know before confirming
    tag: str | None = None  # kept in the journal, such as a finding's id
    # True lets the rest go ahead when one change fails its re-check. Else it is all or nothing.
    independent: bool = False

    @classmethod
    def merged(cls, plans: Iterable["Plan"]) -> "Plan":
        """Independent plans as one action."""
        plans = list(plans)
        titles = [plan.title for plan in plans if plan.changes] or ["Clean up"]
        return cls(
            ", ".join([titles[0], *(title[0].lower() + title[1:] for title in titles[1:])]),
            [change for plan in plans for change in plan.changes],
            [held for plan in plans for held in plan.held],
            list(dict.fromkeys(note for plan in plans for note in plan.notes)),
            independent=True,
        )
