"""What the detectors are given, and what they give back."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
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
            paid = [
                (b.model, b.provider, b.calls)
                for b in sheet.bills
                if b.output and self.prices.payment(b) == "metered"
            ]
            for model, provider, count in (*paid, *sheet.helpers):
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
            for name in (sheet.job, None):
                if sheet.first and sheet.first < began.get(name, math.inf):
                    began[name] = sheet.first
        return began

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.id: job for job in read_jobs(self.profile, self.warnings)}

    @cached_property
    def _having(self) -> dict[Key, list[Sheet]]:
        """The sheets in the scope that have each part."""
        having: dict[Key, list[Sheet]] = defaultdict(list)
        for sheet in self.sheets:
            for key in sheet.parts:
                having[key].append(sheet)
        return having

    def subjects(self, kind: str) -> list[str]:
        return [subject for of_kind, subject in self._having if of_kind == kind]

    def stakes(self, kind: str, subject: str = "") -> list[Stake]:
        """All of one part, in each session that has it."""
        key = kind, subject
        return [Stake(sheet, key) for sheet in self._having.get(key, ())]

    @cached_property
    def running_jobs(self) -> list["Runs"]:
        """A paused or removed job needs no advice. Without the file, none is known to be."""
        has_file = size_of_file(self.profile.path / JOBS_FILE) is not None
        history, running = _by_job(self.history), []
        for id, sheets in _by_job(self.sheets).items():
            job = self.jobs.get(id)
            is_running = job.enabled and job.agent if job else not has_file and id != UNKNOWN
            if is_running:
                runs = [sheet for sheet in history.get(id, ()) if not sheet.is_delegate]
                runs.sort(key=lambda sheet: sheet.first or 0)
                running.append(Runs(self.profile.name, id, job, sheets, runs))
        return running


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
