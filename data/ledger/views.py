"""What the ledger is asked, and what it answers. Commands and screens show these same types."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from ..clock import Window
from ..model import COUNTERS, Usage, to_nano
from ..model import SessionRef as SessionRef

BasisName = Literal["billed", "measured", "estimated"]
Dimension = Literal[
    "day", "source", "model", "task", "project", "profile", "job", "category", "subject",
    "provider", "week", "month", "home",
]  # fmt: skip
SessionSort = Literal["cost", "tokens", "uncached", "calls", "tool-calls", "value"]

UNDATED = "undated"
NO_PROJECT = "no project"
# Stands in for the categories of sessions whose totals are known but that are not replayed yet.
INDEXING = "indexing"
TEXT_IS_GONE = "Hermes has deleted this session. Its figures are archived; its text is gone."
_COUNTS = (*COUNTERS, "unpriced_tokens", "included_tokens")
_OF_USAGE = (*_COUNTS, "usd", "included_usd")


@dataclass(frozen=True)
class Scope:
    """A slice of the bill. To drill down, set the field of a dimension to a row's name."""

    window: Window = field(default_factory=Window)
    profile: str | None = None
    day: str | None = None
    source: str | None = None
    model: str | None = None
    task: str | None = None
    project: str | None = None
    job: str | None = None
    category: str | None = None
    subject: str | None = None
    session: SessionRef | None = None
    parent: str | None = None  # the id of the session whose children these are
    # The spend that state.db lacks, in place of the spend that it records.
    unrecorded: bool = False
    recorded: bool = False  # only the calls that the recorder saw
    provider: str | None = None
    week: str | None = None  # the date of its Monday
    month: str | None = None  # such as 2026-11
    home: str | None = None  # the name of one among several


@dataclass(kw_only=True, slots=True)
class Row:
    """A named `Usage`, spread out as commands print it, and how sure its figures are."""

    name: str = ""
    calls: int = 0
    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0
    reasoning: int = 0  # a part of output
    usd: float | None = None  # money spent; None where nothing could be priced
    basis: BasisName = "billed"  # of the tokens
    # "billed" by the provider, "stored" as Hermes's own estimate, or "estimated" by us.
    usd_basis: Literal["billed", "stored", "estimated"] = "stored"
    unpriced_tokens: int = 0
    included_tokens: int = 0  # covered by a subscription
    included_usd: float | None = None  # their value at list prices; no part of `usd`
    # The tokens that the recorder saw; the rest is backfilled. Totals and groups tell it.
    recorded_tokens: int | None = None
    at_least: bool = False  # it holds estimated reviews, so its figures are a floor

    @classmethod
    def of(cls, usage: Usage, **more: Any) -> Self:
        return cls(**{name: getattr(usage, name) for name in _OF_USAGE}, **more)

    @property
    def usage(self) -> Usage:
        counts = {name: getattr(self, name) for name in _COUNTS}
        return Usage(nano=to_nano(self.usd), included_nano=to_nano(self.included_usd), **counts)

    @property
    def prompt(self) -> int:
        return self.input + self.cache_read + self.cache_write

    @property
    def tokens(self) -> int:
        return self.prompt + self.output

    @property
    def uncached(self) -> int:
        return self.tokens - self.cache_read

    @property
    def estimated(self) -> bool:
        return self.basis == "estimated"

    @property
    def usd_estimated(self) -> bool:
        return self.usd_basis == "estimated"

    @property
    def rank(self) -> tuple[float, int]:
        """By money where there are prices, and by tokens where there are none."""
        return self.usd or 0, self.tokens


@dataclass(kw_only=True, slots=True)
class Totals(Row):
    sessions: int = 0
    unmetered_sessions: int = 0  # the model answered, but Hermes counted no tokens
    absurd_sessions: int = 0  # the stored cost is impossible and was set aside
    # The money of `input`, `cache_read`, `cache_write` and `output`; it sums to `usd`.
    usd_by_bucket: dict[str, float] = field(default_factory=dict)
    free_tokens: int = 0  # of local and free models, which cost a true 0
    included_unpriced_tokens: int = 0  # the part of `included_tokens` that has no list price
    archived_tokens: int = 0  # of the sessions that Hermes has deleted and the archive still holds


@dataclass(kw_only=True, slots=True)
class SessionRow(Row):
    """One session's own figures within the scope. `name` is its title, else its id."""

    id: str
    profile: str
    title: str | None = None
    source: str = ""
    model: str = ""
    project: str = ""
    job: str | None = None
    parent: str | None = None
    tool_calls: int = 0
    started_at: float | None = None
    last_active: float | None = None
    is_open: bool = False
    unmetered: bool = False
    absurd_usd: float | None = None  # the stored cost that was set aside
    tree_tokens: int = 0  # with all descendants
    tree_usd: float | None = None
    tree_included_usd: float | None = None
    is_archived: bool = False  # Hermes has deleted it, and with it its text

    @property
    def ref(self) -> SessionRef:
        return SessionRef(self.profile, self.id)

    @property
    def tree(self) -> Usage:
        """With all descendants. The tokens stand in `input`."""
        spent, included = to_nano(self.tree_usd), to_nano(self.tree_included_usd)
        return Usage(input=self.tree_tokens, nano=spent, included_nano=included)


@dataclass(kw_only=True, slots=True)
class UseRow(Row):
    """A tool or a skill. `calls` counts its uses; the tokens are what carrying them was billed."""

    category: str
    chars: int = 0
    median_chars: int = 0
    largest_chars: int = 0
    own_tokens: int = 0  # the size of its output, counted once


@dataclass(kw_only=True, slots=True)
class JobRow(Row):
    id: str
    profile: str
    agent: bool = True
    enabled: bool = False
    removed: bool = False  # it has runs, but is no longer in jobs.json
    runs: int = 0
    schedule: str = ""
    last_status: str | None = None
    last_error: str | None = None

    @property
    def usd_per_run(self) -> float | None:
        return self.usd / self.runs if self.usd is not None and self.runs else None

    @property
    def tokens_per_run(self) -> int | None:
        return round(self.tokens / self.runs) if self.runs else None


@dataclass(kw_only=True, slots=True)
class MessageRow(Row):
    """One message, or one fixed part of the prompt. The tokens are what carrying it was billed."""

    session: SessionRef
    message: int | None  # the row in state.db; None for the system prompt, schemas and the like
    role: str = ""
    category: str
    subject: str
    at: float | None = None
    chars: int = 0
    own_tokens: int = 0
    sent: int = 0  # the number of calls that carried it
    first_call: int = 0  # the index of the first of them
    tool_call_id: str | None = None


@dataclass(kw_only=True, slots=True)
class CallRow(Row):
    """One call of a session's main loop."""

    index: int
    at: float | None
    model: str
    message: int | None  # the answer's row in state.db
    context: dict[str, int]  # the prompt by category; it sums to `prompt`
    added: list[MessageRow]  # what this call carried for the first time
    compacted: bool = False  # the context was compacted just before it
    cache_loss: str | None = None  # the likely cause, where it lost the cache
    reviewed: bool = False  # a background review followed it


@dataclass(kw_only=True, slots=True)
class SessionDetail:
    """A whole session, whatever the window."""

    session: SessionRow
    categories: list[Row]
    tasks: list[Row]
    unrecorded: Row
    calls: list[CallRow]
    messages: list[MessageRow]  # in order, the fixed parts first; copies are folded in
    children: list[SessionRow]


@dataclass(frozen=True, slots=True)
class MessageText:
    """A stored message as a person reads it. Not yet safe to print: see `display.plain`."""

    message: int | None
    role: str
    text: str
    request: str = ""  # for a tool result, the call that asked for it
    omitted_chars: int = 0


@dataclass(kw_only=True, slots=True)
class FixedCost:
    """What each call of a source carries before the user types."""

    source: str
    calls: int
    per_call: dict[str, int]  # tokens by category
    total: Row


@dataclass(kw_only=True, slots=True)
class Gap:
    """One answer to "why is my bill higher?". `row` is None where the amount cannot be known."""

    name: str
    why: str
    row: Row | None
    scope: Scope | None = None  # opens the sessions concerned
    sessions: list[SessionRef] = field(default_factory=list)  # or these, where no scope does


@dataclass(slots=True)
class StoreState:
    """How the last reading of a profile went."""

    error: str | None = None
    is_locked: bool = False
    has_recordings: bool = False
    is_missing: bool = False
    warnings: list[str] = field(default_factory=list)
    damage: str | None = None  # some of its sessions or their usage could not be read


@dataclass(frozen=True)
class HomeState:
    """One of several homes."""

    name: str
    path: str
    error: str | None  # why none of its stores could be read


@dataclass(frozen=True, slots=True)
class Progress:
    step: str
    done: int
    total: int
