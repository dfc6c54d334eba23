"""Tool schemas. No release stores them, but request dumps, snapshots and main's store do."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..files import read_json
from .home import Profile
from .toolsets import PREFIXED_TOOLS, configured_server, known_name, unprefixed
from .values import read_name

# Of each kind. A home of 0.13 has a snapshot for every session, nearly all with the same tools.
NEWEST_FILES = 30
_CATALOGUE = "tool_search"
# It lists each tool on a line, or where that is too long, a group's names or only its size.
_CATALOGUE_ENTRY = re.compile(
    r"^- (?P<line>[\w.-]+)(?::.*)?$\n?"
    r"|(?<=\):\n)(?P<names>[\w.-]+(?:, [\w.-]+)*)$\n?"
    r"|^(?P<group>\S+) \(\d+ tools — names not listed.*\n?",
    re.M,
)


class Schema(NamedTuple):
    tool: str
    server: str  # empty for a built-in tool
    text: bytes


def mcp_server(tool: str, servers: Sequence[str]) -> str:
    """The server of an MCP tool, in either spelling; empty for any other tool."""
    tool = unprefixed(tool, servers)
    if not tool.startswith("mcp_"):
        return ""
    if server := configured_server(tool, servers):
        return server
    if tool.startswith("mcp__") and tool.count("__") == 1:
        # A subscription's spelling of `mcp_server_tool`, or of a plugin's tool.
        return configured_server(tool.replace("__", "_"), servers)
    # A server that has left the config.
    return tool.split("__")[1] if tool.startswith("mcp__") else tool.split("_")[1]


def schema_files(profile: Profile) -> list[Path]:
    """The newest dumps and snapshots. Their names end in, or are, a time."""
    folder = profile.path / "sessions"
    dumps = sorted(folder.glob("request_dump_*.json"), key=lambda path: path.stem[-22:])
    snapshots = sorted(folder.glob("session_[0-9]*.json"))
    return dumps[-NEWEST_FILES:] + snapshots[-NEWEST_FILES:]


def schemas_in_file(path: Path, servers: Sequence[str]) -> list[Schema]:
    return schemas_in(read_json(path), servers)


def schemas_in_text(text: bytes | str, servers: Sequence[str]) -> list[Schema]:
    with suppress(ValueError, RecursionError):
        return schemas_in(json.loads(text), servers)
    return []


def schemas_in(document: Any, servers: Sequence[str]) -> list[Schema]:
    """From a dump, a request body, a snapshot or `{version, tools}`."""
    for key in ("request", "body", "tools"):
        if isinstance(document, dict):
            document = document.get(key, document)
    tools = [it for it in document if isinstance(it, dict)] if isinstance(document, list) else []
    names = [read_name(_function(tool).get("name")) for tool in tools]
    if all(name.startswith("mcp_") for name in names) and _has_own_tools(names, servers):
        names = [_as_registered(name, servers) for name in names]
    named = zip(names, tools, strict=True)
    return [part for name, tool in named for part in _parts(name, tool, servers)]


def _has_own_tools(names: Sequence[str], servers: Sequence[str]) -> bool:
    return any(unprefixed(name, servers) == PREFIXED_TOOLS.get(name) for name in names)


def _as_registered(sent: str, servers: Sequence[str]) -> str:
    """In a subscription's request the prefix alone is no sign of an MCP server."""
    if sent in PREFIXED_TOOLS:
        return PREFIXED_TOOLS[sent]
    bare = sent.removeprefix("mcp_").removeprefix("_")
    if bare.startswith("mcp_"):
        return bare
    if "__" in bare:
        return sent
    return f"mcp_{bare}" if configured_server(f"mcp_{bare}", servers) else bare


def _function(tool: dict[str, Any]) -> dict[str, Any]:
    return tool["function"] if isinstance(tool.get("function"), dict) else tool


def _parts(name: str, tool: dict[str, Any], servers: Sequence[str]) -> Iterator[Schema]:
    function = _function(tool)
    description = function.get("description")
    if name == _CATALOGUE and isinstance(description, str):
        yield from _catalogue(description, servers)
        function["description"] = _CATALOGUE_ENTRY.sub("", description)
    yield _schema(name, tool, servers)


def _catalogue(description: str, servers: Sequence[str]) -> Iterator[Schema]:
    """A deferred tool costs only its place in this catalogue."""
    for entry in _CATALOGUE_ENTRY.finditer(description):
        if entry["line"]:
            yield _schema(entry["line"], entry[0], servers)
        elif entry["names"]:
            yield from (_schema(name, name, servers) for name in entry["names"].split(", "))
        elif entry["group"] in servers:
            yield Schema(entry["group"], entry["group"], _as_sent(entry[0]))
        else:
            yield Schema(_CATALOGUE, "", _as_sent(entry[0]))


def _schema(tool: str, sent: object, servers: Sequence[str]) -> Schema:
    return Schema(known_name(unprefixed(tool, servers)), mcp_server(tool, servers), _as_sent(sent))


def _as_sent(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
