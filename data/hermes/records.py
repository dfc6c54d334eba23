"""The few types that every Hermes version becomes."""

from enum import IntEnum
from typing import Any, Literal, get_args

from msgspec import Struct

from ..model import Counters

MAIN_TASK = "main"
REVIEW_TASK = "background_review"
TITLE_TASK = "title_generation"
UNKNOWN = "unknown"

Role = Literal["system", "user", "assistant", "tool"]
Lineage = Literal["", "continuation", "branch", "delegate", "reset"]
# By the token, by a subscription, on the user's own machine, or not at all.
Payment = Literal["metered", "plan", "local", "free"]
PAYMENTS: tuple[Payment, ...] = get_args(Payment)

# A category, its subject, the tool whose result it is, characters, and the recorder's own count.
RecordedPart = tuple[str, str, str, int, int]


class Bill(Counters):
    """What one model was billed for one task of a session."""

    model: str
    provider: str = ""
    task: str = MAIN_TASK
    # None where Hermes could not price it. `invoiced` tells a provider's figure from an estimate.
    cost: float | None = None
    invoiced: bool = False
    partly_priced: bool = False
    included: bool = False  # Hermes says that a subscription covers it
    first_seen: float | None = None
    last_seen: float | None = None
    address: str = ""  # see `providers.address_of`
    priced_at: float | None = None  # the moment whose list prices hold
    cache_ttl: str = "5m"  # what Hermes asks for on a route that has tiers


class JobTerms(Struct, frozen=True):
    """The fields of a cron job that decide what it costs."""

    schedule: str = ""
    enabled_toolsets: tuple[str, ...] = ()
    skills: tuple[str, ...] = ()
    model: str = ""


class Configured(Struct, frozen=True):
    """What only the config tells about a session, as it stood when we first saw that session.

    The archive keeps this as JSON, so a new field needs a default that says "not known".
    """

    schema: int = 0  # of the store, which tells how that Hermes read the rest
    cache_ttl: str = "5m"
    memory_nudge: int = 10  # user turns between reviews; 0 for none
    skill_nudge: int = 10  # model calls between reviews; 0 for none
    mcp_servers: dict[str, bool] | None = None  # whether each was on; None without a config
    is_later: bool = False  # written after the session began, and no earlier config is known
    job_names: dict[str, str] = {}  # of the session's own cron job, by its id
    job: JobTerms | None = None
    disabled_toolsets: tuple[str, ...] | None = None


class Session(Struct, array_like=True, gc=False):
    id: str
    source: str = UNKNOWN
    model: str = UNKNOWN
    title: str | None = None
    folder: str | None = None
    job: str | None = None
    parent: str | None = None
    lineage: Lineage = ""
    started_at: float | None = None
    last_active: float | None = None
    is_open: bool = False
    # Its last turn may be missing: it was killed, or compression moved the turn to a child.
    maybe_killed: bool = False
    compressed: bool = False
    # If compression moved its only turn: the later session that opens with that turn.
    stand_in: str | None = None
    tool_calls: int = 0
    messages: int = 0  # as Hermes counted them; fewer rows than this means that some are lost
    main: list[Bill] = []  # the main loop, by model; never empty
    side: list[Bill] = []
    warnings: list[str] = []
    recorded: bytes = b""  # see `recordings.recordings_of`
    is_pruned: bool = False  # the store lacks it, and only the recorder remembers it
    configured: Configured = Configured()

    @property
    def inherits_messages(self) -> bool:
        return self.lineage in ("continuation", "branch")


class State(IntEnum):
    ACTIVE = 0
    REWOUND = 1
    ARCHIVED = 2


class ToolCall(Struct, gc=False):
    id: str
    name: str  # the real tool, also behind the `tool_call` bridge
    arguments: dict[str, Any]
    sent: bytes  # the name and arguments as the model wrote them


class Message(Struct, gc=False):
    """Text stays in UTF-8: most of it is only measured."""

    id: int
    role: Role
    at: float | None
    text: bytes  # what the model received, less images
    chars: int  # as stored, images included
    uid: str | None = None
    images: int = 0
    reasoning: bytes = b""
    sealed: int = 0  # the stored length of its encrypted reasoning, of which that is a summary
    sealed_once: bool = False  # Hermes sent that back with the next call alone
    calls: tuple[ToolCall, ...] = ()
    answers: ToolCall | None = None  # for a tool result, its call
    state: State = State.ACTIVE
    is_summary: bool = False
    unbilled: bool = False  # an assistant row that no model wrote


class MeteredCall(Struct, array_like=True, gc=False):
    """The provider's own count of one call. `prompt` includes both cache buckets."""

    session: str
    wall_time: float  # the log's local time, read as if it were UTC
    model: str
    prompt: int
    cache_read: int
    cache_write: int | None
    output: int
    review: bool
    parts: list[RecordedPart] | None = None  # None unless the recorder saw it
