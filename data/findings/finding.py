"""What a detector says: a claim on part of the bill, with its evidence and a plan."""

import hashlib
import math
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, get_args

from ..hermes.home import Profile
from ..ledger.measure import MONEY, TOKENS, Measure
from ..ledger.views import BasisName, Scope, SessionRef

SUGGESTED = "suggested"  # stands for the detector of a model-written finding
IN_HOME = "@"  # among several homes, an id ends with its home's name: `mcp-3fa9c@vps`

Risk = Literal["none", "low", "medium", "high"]
RISKS: tuple[Risk, ...] = get_args(Risk)
Test = Literal["evidence", "worth", "open", "doable"]


class Hold(NamedTuple):
    """The test that a finding has failed, and how."""

    test: Test
    why: str


class Saving(NamedTuple):
    """`tokens` are no longer sent, so 0 where they only get cheaper. `usd` is None if unpriced.

    `measure.of(saving)` says how much it is in a measure.
    """

    tokens: int = 0
    usd: float | None = None
    included_usd: float | None = None  # the list value of what a plan included; no money

    @property
    def rank(self) -> tuple[float, int]:
        return self.usd or 0, self.tokens

    def __add__(self, other: "Saving") -> "Saving":  # type: ignore[override]
        usd, included = (
            None if one is None and two is None else (one or 0) + (two or 0)
            for one, two in zip(self[1:], other[1:], strict=True)
        )
        return Saving(self.tokens + other.tokens, usd, included)

    def times(self, factor: float) -> "Saving":
        tokens, usd, included = self
        return Saving(round(tokens * factor), usd and usd * factor, included and included * factor)


class Evidence(NamedTuple):
    """A place to look. `message` is a row of state.db, or None for the session as a whole."""

    session: SessionRef
    message: int | None
    note: str
    saving: Saving = Saving()


@dataclass(frozen=True, kw_only=True)
class Finding:
    id: str
    detector: str
    profile: str
    title: str
    why: str  # what was seen, in a sentence or two
    # Its own share of the bill in the window: no other finding claims these tokens or this money.
    tokens: int
    usd: float | None
    sized: bool = True  # False where the saving cannot be known; `tokens` is then 0
    basis: BasisName = "estimated"
    per_month: Saving = field(default_factory=Saving)
    # With no other finding acted on. None until it is worked out.
    alone: Saving | None = None
    risk: Risk
    risk_note: str  # what the agent could lose
    plan: tuple[str, ...]  # steps for the owner
    prompt: str  # to paste into a Hermes chat
    # As `whatif` takes them: `tool_output.max_bytes=20000`, `cron.<job id>.schedule=every 4h`.
    settings: tuple[str, ...] = ()
    sessions: tuple[SessionRef, ...] = ()  # the dearest first
    tool_call_ids: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()  # the dearest few
    # The slice of the bill that should shrink once it is acted on. Its window is all time.
    watch: Scope = field(default_factory=Scope)
    model_written: bool = False
    # Each list that `settings` changes, by key, as it was when this was found.
    lists_seen: tuple[tuple[str, tuple[str, ...]], ...] = ()
    caution: str | None = None  # its saving rests on a poor split
    included_usd: float | None = None  # its share of the list value of what a plan included
    measure: Measure = field(default=MONEY, repr=False)  # of the bill in which it was found
    remedy: str = ""  # its change of settings in a few words
    is_fault: bool = False  # something is broken, which is worth hearing of at a small cost too
    held: Hold | None = None
    pace: float = 0  # a month's saving for each of the window's; 0 for a single session
    home: str | None = None  # among several homes, the path of its own

    def apply_command(self, home_options: Sequence[str]) -> str:
        """A change is made to one home. Among several it is its own, where the id has no ending."""
        home = ["--home", self.home] if self.home else home_options
        return shlex.join(["hermes-lens", "apply", own_id(self.id), *home])

    @property
    def saving(self) -> Saving:
        return Saving(self.tokens, self.usd, self.included_usd)

    @property
    def own_saving(self) -> Saving:
        """What it leads with and is ranked by: the saving if done alone."""
        return self.saving if self.alone is None else self.alone

    @property
    def change(self) -> str:
        """What a plan calls it."""
        return self.remedy or self.title

    @property
    def job(self) -> str | None:
        return self.watch.job


@dataclass(frozen=True)
class Findings:
    """`bill` is all that was spent in the scope, unrecorded reviews included."""

    # Those that count as avoidable, ranked by their own saving. A small one has `held` set.
    findings: tuple[Finding, ...] = ()
    bill: Saving = field(default_factory=Saving)
    warnings: tuple[str, ...] = ()
    measure: Measure = field(default=MONEY, repr=False)  # of the ranking and the share
    uncounted: tuple[Finding, ...] = ()  # held back, and with no share of the bill
    waiting: str | None = None  # what a young home lacks

    def ranked(self, findings: Iterable[Finding]) -> "Findings":
        """With these findings in place of its own."""
        measured = [replace(finding, measure=self.measure) for finding in findings]
        measured.sort(key=lambda finding: self.measure.rank(finding.own_saving), reverse=True)
        return replace(self, findings=tuple(measured))

    @property
    def listed(self) -> list[Finding]:
        """Those that passed every test. A job's other options follow its best one."""
        groups: dict[object, list[Finding]] = {}
        for finding in self.findings:
            if not finding.held:
                place = (finding.profile, finding.job) if finding.job else finding.id
                groups.setdefault(place, []).append(finding)
        return [finding for group in groups.values() for finding in group]

    @property
    def held(self) -> list[Finding]:
        return [finding for finding in (*self.findings, *self.uncounted) if finding.held]

    @property
    def avoidable(self) -> Saving:
        usd = math.fsum(finding.usd or 0 for finding in self.findings)
        included = math.fsum(finding.included_usd or 0 for finding in self.findings)
        return Saving(
            sum(finding.tokens for finding in self.findings),
            None if self.bill.usd is None else usd,
            None if self.bill.included_usd is None else included,
        )

    @property
    def share(self) -> float:
        """From 0 to 1, in its measure."""
        return self.share_in(self.measure)

    def share_in(self, measure: Measure) -> float:
        measure = measure if measure.of(self.bill) else TOKENS
        return measure.of(self.avoidable) / (measure.of(self.bill) or 1)


def id_among(home: str, id: str) -> str:
    return f"{id}{IN_HOME}{home}" if home else id


def own_id(id: str) -> str:
    """As it is where its home is opened alone."""
    return id.partition(IN_HOME)[0]


def id_in(profile: Profile, detector: str, subject: str) -> str:
    return id_among(profile.home, finding_id(detector, profile.own_name, subject))


def finding_id(detector: str, profile: str, subject: str) -> str:
    """Such as `mcp-3fa9c`. It rests on no figure, so it outlasts a refresh or another window."""
    name = f"{detector}\n{profile}\n{subject}".encode(errors="replace")
    return f"{detector}-{hashlib.blake2b(name, digest_size=3).hexdigest()[:5]}"
