"""A session's transcript as sizes: what was in context, and during which calls.

This is the raw layer of the ledger. It is uncalibrated and unpriced, and holds no message text.
"""

from msgspec import Struct

from ..hermes.extents import Extent
from ..hermes.records import Role
from ..hermes.uses import Use
from .categories import Label

FIXED_PART = 0  # `Item.message` of a part of the system prompt
INHERITED = -1  # `Item.origin` of a copy from the parent session


class Item(Struct, array_like=True, gc=False):
    """A message, or one part of it. Calls `enter` up to, but not, `leave` carried it."""

    message: int
    role: Role
    label: int  # an index into `Trace.labels`
    tokens: int
    wide: int  # how many of the tokens spell characters outside ASCII
    chars: int
    at: int = 0  # epoch seconds; 0 where unknown
    enter: int = 0
    leave: int = 0
    origin: int = 0  # for a copy, the message that it copies
    use: Use | None = None  # for a tool result
    extent: Extent | None = None  # for a result that Hermes's limits apply to


class Call(Struct, array_like=True, gc=False):
    """One request of the main loop, known by the answer that it left."""

    message: int
    at: int
    tokens: int  # of the answer
    wide: int
    turn: int  # how many times the user has spoken in this session
    tools: tuple[str, ...]  # the tools that the answer called
    # Of an answer that called none: a hash, and whether it is Hermes's mark of nothing to say.
    digest: int = 0
    silent: bool = False
    compacted: bool = False  # the context was rewritten just before it


class Switch(Struct, array_like=True, gc=False):
    call: int  # the first one on the new model
    old: str
    new: str


class Transcript(Struct, array_like=True, gc=False):
    """Items that are still in context at the end leave at `len(calls) + 1`."""

    labels: list[Label] = []
    fixed: list[Item] = []  # the parts of the system prompt
    items: list[Item] = []  # in the order of `enter`
    calls: list[Call] = []
    switches: list[Switch] = []
    has_holes: bool = False  # rows are missing from among the others
    # Whether the agent had the tools that background reviews need.
    has_memory: bool = True
    has_skills: bool = True
    exact: bool = False  # counted with the vocabulary
    lost: float = 0  # the rows that Hermes counted and the store lacks, for each that it has

    @property
    def system_size(self) -> tuple[int, int]:
        """The tokens of the system prompt, and the wide ones among them."""
        return sum([item.tokens for item in self.fixed]), sum([item.wide for item in self.fixed])
