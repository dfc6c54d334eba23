"""How much of a session's overhead is MCP schemas, judging by the tool sets that were revealed."""

from collections.abc import Container, Iterable, Sequence
from functools import cached_property

from msgspec import Struct

from ..hermes.schemas import Schema
from . import categories
from .categories import Label
from .counting import Counter, Counting

# A session whose overhead is this near a set's size was sent that set.
_SAME_SET = 0.1
# With less than this share of a set's built-in tools, a session was restricted, MCP included.
_LEAST_BUILT_IN = 0.35


class ToolSet(Struct, array_like=True, frozen=True, order=True):
    """Sizes in our tokens, as (name, tokens)."""

    built_in: tuple[tuple[str, int], ...]
    servers: tuple[tuple[str, int], ...]

    @classmethod
    def measure(cls, schemas: Iterable[Schema], counting: Counting) -> "ToolSet":
        counter = Counter(counting)
        built_in: dict[str, int] = {}
        servers: dict[str, int] = {}
        for schema in schemas:
            sizes, name = (servers, schema.server) if schema.server else (built_in, schema.tool)
            sizes[name] = sizes.get(name, 0) + counter.fixed(schema.text)
        return cls(tuple(sorted(built_in.items())), tuple(sorted(servers.items())))

    def without(self, servers: Container[str]) -> "ToolSet":
        return ToolSet(self.built_in, tuple(s for s in self.servers if s[0] not in servers))

    def scaled_to(self, tokens: int) -> "ToolSet":
        factor = tokens / (_sum(self.built_in + self.servers) or 1)
        both = self.built_in, self.servers
        return ToolSet(*(tuple((name, round(n * factor)) for name, n in sizes) for sizes in both))


class ToolSets:
    """A profile's revealed sets, and the MCP servers that were off at the time in question."""

    def __init__(self, revealed: Sequence[ToolSet], off: frozenset[str] = frozenset()) -> None:
        current = [tools.without(off) for tools in revealed]
        self._sized = [(t, _sum(t.built_in), _sum(t.servers)) for t in (*revealed, *current)]
        self._fullest = max(self._sized[len(revealed) :], key=lambda s: s[1] + s[2], default=None)

    @cached_property
    def largest_sizes(self) -> tuple[dict[str, int], dict[str, int]]:
        """Of every built-in tool and of every server that some set revealed."""
        sets = [tools for tools, _, _ in self._sized]
        built_in = sorted(size for tools in sets for size in tools.built_in)
        return dict(built_in), dict(sorted(size for tools in sets for size in tools.servers))

    def likeliest(self, overhead: float) -> tuple[ToolSet, float] | None:
        """For an overhead per call: the set, and what share of it each of its tokens is."""
        if not self._fullest or overhead <= 0:
            return None
        tools, built_in, mcp = min(self._sized, key=lambda s: abs(s[1] + s[2] - overhead))
        if abs(built_in + mcp - overhead) <= _SAME_SET * overhead:
            return tools, 1 / (built_in + mcp)
        tools, built_in, mcp = self._fullest
        return (tools, 1 / overhead) if overhead - mcp >= _LEAST_BUILT_IN * built_in else None

    def shares(self, overhead: float) -> list[tuple[Label, float]]:
        """The overhead's labels, with shares that sum to 1."""
        servers = []
        if found := self.likeliest(overhead):
            tools, each = found
            servers = [(Label(categories.MCP_SCHEMAS, name), n * each) for name, n in tools.servers]
        return [(categories.BUILT_IN, max(0, 1 - sum(share for _, share in servers))), *servers]


def _sum(sizes: Iterable[tuple[str, int]]) -> int:
    return sum(tokens for _, tokens in sizes)
