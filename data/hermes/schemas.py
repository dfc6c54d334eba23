"""Tool schemas. No release stores them, but request dumps, snapshots and main's store do."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..files import read_json
from .home import Profile
from .toolsets import known_name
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
    if not tool.startswith("mcp_"):
        return ""
    for server in sorted(servers, key=len, reverse=True):
        spelled = re.sub(r"[^A-Za-z0-9_]", "_", server)
        if tool.startswith((f"mcp__{spelled}__", f"mcp_{spelled}_")):
            return server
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
    tools = document if isinstance(document, list) else []
    return [part for tool in tools if isinstance(tool, dict) for part in _parts(tool, servers)]


def _parts(tool: dict[str, Any], servers: Sequence[str]) -> Iterator[Schema]:
    function = tool["function"] if isinstance(tool.get("function"), dict) else tool
    name, description = read_name(function.get("name")), function.get("description")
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
    return Schema(known_name(tool), mcp_server(tool, servers), _as_sent(sent))


def _as_sent(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False).encode(errors="replace")
