"""What the detectors are given, and what they give back."""

import math
import shlex
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from ..hermes.access import size_of_file
from ..hermes.config import Config
from ..hermes.cron import JOBS_FILE, Job, read_jobs
from ..hermes.home import Home, Profile
from ..hermes.records import UNKNOWN
from ..hermes.version import Release, release_of
from ..ledger.replays import Context
from ..ledger.views import Scope
from ..replay.prices import Prices
from .finding import Risk
from .sheet import Key, Part, Sheet
from .steps import Steps
from .tally import Waste


class Stake(Struct, gc=False):
    """A share of one part of a session, or of the whole session."""

    sheet: Sheet
    part: Key | None = None
    share: float = 1
    cheaper: bool = False  # the tokens are still sent; only their money is claimed
    # For the evidence, where the part has no marks of its own.
    note: str = ""
    message: int | None = None


@dataclass(kw_only=True)
class Draft:
    """A finding before its saving is settled. See `Finding`."""

    subject: str = ""
    title: str
    why: str
    stakes: Sequence[Stake]
    risk: Risk
    risk_note: str
    plan: Sequence[str]
    prompt: str
    settings: Sequence[str] = ()
    watch: Scope = field(default_factory=Scope)
    sized: bool = True


class Detector(NamedTuple):
    """`spot` and `measure` see one session, and what they return is kept in its sheet.

    Raise `version` when that changes, and every ledger makes its sheets again.
    """

    name: str
    version: int
    report: Callable[["Book"], Iterable[Draft]]
    spot: Callable[[Steps], Iterable[Waste]] | None = None
    measure: Callable[[Steps], dict[Key, Part]] | None = None
    of_pattern: bool = True  # it waits until the home has enough sessions


@dataclass
class Book:
    """One profile's sessions: `sheets` are those in the scope, `history` all the recent ones."""

    home: Home | None  # None for a session that was read from a file
    profile: Profile
    sheets: list[Sheet]
    history: list[Sheet]
    context: Context
    prices: Prices
    has_patterns: bool  # the home has enough sessions to speak of them
    single: bool  # the scope is one session
    warnings: list[str] = field(default_factory=list)

    @cached_property
    def config(self) -> Config:
        return Config.read(self.profile, self.warnings) if self.home else Config(self.profile.path)

    @cached_property
    def release(self) -> Release:
        return release_of(self.profile)

    @cached_property
    def tools_called(self) -> frozenset[str]:
        return frozenset().union(*{sheet.shape.tools for sheet in self.history})

    @cached_property
    def models(self) -> dict[str, str]:
        """The provider of each model that has answered for pay, the most used first.

        Those that the config names for side tasks follow: before 0.19 their use is not recorded.
        """
        calls: Counter[str] = Counter()
        providers: dict[str, str] = {}
        for sheet in self.history:
            paid = [b for b in sheet.bills if b.output and not b.included]
            for model, provider, count in [
                (b.model, b.provider, b.calls) for b in paid
            ] + sheet.helpers:
                calls[model] += count
                providers[model] = providers.get(model) or provider
        used = {model: providers[model] for model, _ in calls.most_common()}
        return used | {
            m: provider for m, provider in self.config.side_models.items() if m not in used
        }

    @cached_property
    def began(self) -> dict[str | None, float]:
        """When each job was first seen, and under None the profile."""
        began: dict[str | None, float] = {}
        for sheet in self.history:
            for name in (sheet.job, None) if sheet.first else ():
                began[name] = min(began.get(name, math.inf), sheet.first or 0)
        return began

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.id: job for job in read_jobs(self.profile, self.warnings)}

    @cached_property
    def _by_kind(self) -> dict[str, dict[str, list[Stake]]]:
        by_key: dict[Key, list[Stake]] = {}
        for sheet in self.sheets:
            for key in sheet.parts:
                by_key.setdefault(key, []).append(Stake(sheet, key))
        found: dict[str, dict[str, list[Stake]]] = {}
        for (kind, subject), stakes in by_key.items():
            found.setdefault(kind, {})[subject] = stakes
        return found

    def stakes(self, kind: str) -> dict[str, list[Stake]]:
        """All of each part of a kind, by subject."""
        return self._by_kind.get(kind, {})

    def running_jobs(self) -> Iterator["Runs"]:
        """A paused or removed job needs no advice. Without the file, none is known to be."""
        has_file = size_of_file(self.profile.path / JOBS_FILE) is not None
        history = _by_job(self.history)
        for id, sheets in _by_job(self.sheets).items():
            job = self.jobs.get(id)
            if (job.enabled and job.agent) if job else not (has_file or id == UNKNOWN):
                runs = [sheet for sheet in history.get(id, ()) if not sheet.is_delegate]
                yield Runs(
                    self.profile.name,
                    id,
                    job,
                    sheets,
                    sorted(runs, key=lambda sheet: sheet.first or 0),
                )


class Runs(NamedTuple):
    profile: str
    id: str
    job: Job | None
    sheets: list[Sheet]  # in the scope
    history: list[Sheet]  # oldest first

    @property
    def name(self) -> str:
        return f'"{self.job.name[:60] if self.job else self.id}"'

    def command(self, verb: str, *options: str) -> str:
        return f"`{shlex.join(['hermes', '-p', self.profile, 'cron', verb, self.id, *options])}`"

    def setting(self, field: str, value: str) -> list[str]:
        """None for a job that cannot be found again by its id."""
        return [f"cron.{self.id}.{field}={value}"] if self.job and self.job.has_id else []


def parts_of(stakes: Iterable[Stake]) -> list[Part]:
    return [stake.sheet.parts[stake.part] for stake in stakes if stake.part]


def _by_job(sheets: Iterable[Sheet]) -> dict[str, list[Sheet]]:
    found: dict[str, list[Sheet]] = {}
    for sheet in sheets:
        if sheet.job and sheet.total.tokens:
            found.setdefault(sheet.job, []).append(sheet)
    return found
