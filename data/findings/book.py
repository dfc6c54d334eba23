"""What the detectors are given, and what they give back."""

import math
import shlex
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from ..clock import DAY
from ..errors import LensError
from ..hermes.access import size_of_file
from ..hermes.config import Config
from ..hermes.cron import JOBS_FILE, Job, read_jobs
from ..hermes.home import Home, Profile
from ..hermes.records import UNKNOWN
from ..hermes.schedule import share_still_run
from ..hermes.store import Store
from ..hermes.version import Release, release_of
from ..ledger.replays import Context
from ..ledger.views import Scope
from ..replay.prices import Prices
from ..whatif.regime import Regime
from .finding import Risk
from .sheet import Key, Part, Pointer, Sheet
from .steps import Steps
from .tally import Waste

# A tool or a skill counts as unused only if it was not used for this long either.
LOOK_BACK = 90 * DAY


class Stake(Struct, gc=False):
    """A share of one part of a session, or of the whole session."""

    sheet: Sheet
    part: Key | None = None
    share: float = 1
    cheaper: bool = False  # the tokens are still sent; only their money is claimed
    # For the evidence, where the part has no marks of its own.
    note: str = ""
    message: int | None = None

    @property
    def marks(self) -> tuple[Pointer, ...]:
        return self.sheet.parts.details_of(self.part)[0] if self.part else ()

    @property
    def call_ids(self) -> tuple[str, ...]:
        return self.sheet.parts.details_of(self.part)[1] if self.part else ()


class Grounds(NamedTuple):
    """The sessions that a "never" or an "always" was seen in, and how much it takes."""

    sheets: Sequence[Sheet]
    fewest: int
    noun: str
    days: int = 7


def never_in_chats(sheets: Iterable[Sheet]) -> Grounds:
    """A job's runs are all alike, so they say little of what the user might ask for."""
    return Grounds([s for s in sheets if s.calls and not (s.job or s.is_delegate)], 10, "chat")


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
    remedy: str = ""
    watch: Scope = field(default_factory=Scope)
    sized: bool = True
    # What the gate needs to know beside the figures.
    grounds: Grounds | None = None
    is_fault: bool = False
    contradiction: str = ""  # what in the home speaks against it
    fixed: str = ""  # how today's config or job has seen to it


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
    def rules(self) -> Regime:
        return Regime.read(self.release, self.config, self.jobs.values())

    @cached_property
    def toolsets_of_jobs(self) -> dict[str, Job]:
        """Each toolset or server that a running job asks for by name, with such a job."""
        return {
            name.removeprefix("mcp-"): job
            for job in self.jobs.values()
            if job.enabled and job.agent
            for name in job.enabled_toolsets or ()
        }

    def share_still_run(self, sheet: Sheet) -> float:
        """How often such a run still happens: less if its job was slowed since, or stopped."""
        job = self.jobs.get(sheet.job or "")
        if job is None:
            return 1
        if not (job.enabled and job.agent):
            return 0
        return share_still_run(sheet.terms.schedule, job.schedule) if sheet.terms else 1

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

    def system_prompt(self, sheet: Sheet) -> bytes:
        """Empty where it cannot be read. Indexing has warned of that already."""
        with suppress(LensError), Store(self.profile.store) as store:
            return store.system_prompts([sheet.ref.id]).get(sheet.ref.id, b"")
        return b""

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
                running.append(Runs(self.profile.own_name, id, job, sheets, runs))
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

    @property
    def always(self) -> Grounds:
        return Grounds(self.history, 5, "run")

    def command(self, verb: str, *options: str) -> str:
        return f"`{shlex.join(['hermes', '-p', self.profile, 'cron', verb, self.id, *options])}`"

    def setting(self, field: str, value: str) -> list[str]:
        """None for a job that cannot be found again by its id."""
        return [f"cron.{self.id}.{field}={value}"] if self.job and self.job.has_id else []


def parts_of(stakes: Iterable[Stake]) -> Iterator[Part]:
    return (stake.sheet.parts[stake.part] for stake in stakes if stake.part)


def _by_job(sheets: Iterable[Sheet]) -> dict[str, list[Sheet]]:
    found: dict[str, list[Sheet]] = {}
    for sheet in sheets:
        if sheet.job and sheet.total.tokens:
            found.setdefault(sheet.job, []).append(sheet)
    return found
