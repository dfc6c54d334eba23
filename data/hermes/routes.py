"""The gateway's routes: which session each chat continues."""

import json
import sqlite3
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ..errors import LensError
from ..files import read_json
from .connection import columns
from .home import Profile
from .storage import reading


@dataclass(frozen=True)
class ChatRoute:
    key: str
    session_id: str
    chat: str  # for people: "discord team-chat"
    updated_at: float | None
    suspended: bool
    resume_pending: bool
    prompt_tokens: int  # the size of its last request; 0 if it has sent none
    # From schema 32 the gateway also routes the CLI and cron, on the platform `local`.
    is_local: bool = False


def is_local_key(key: object) -> bool:
    """A session key reads `agent:PROFILE:PLATFORM:...`."""
    return isinstance(key, str) and key.split(":")[2:3] == ["local"]


def read_routes(
    db: sqlite3.Connection | None, profile: Profile, faults: list[str]
) -> list[ChatRoute]:
    """Those of the file, then those of the table, which outranks it. Both can be in use."""
    entries: list[tuple[Any, Any]] = []
    path = profile.path / "sessions" / "sessions.json"
    try:
        document = read_json(path)
        if not isinstance(document, dict | None):
            raise LensError(f"{path} does not hold routes.")
        entries += [item for item in (document or {}).items() if not item[0].startswith("_")]
    except LensError as error:
        faults.append(str(error))
    if db and {"session_key", "entry_json"} <= columns(db, "gateway_routing"):
        for key, text in db.execute("SELECT session_key, entry_json FROM gateway_routing"):
            try:
                entries.append((key, json.loads(text)))
            except (TypeError, ValueError, RecursionError):
                entries.append((key, None))
    routes = []
    for key, entry in entries:
        if isinstance(entry, dict) and isinstance(entry.get("session_id"), str):
            routes.append(_route(str(key), entry))
        elif not is_local_key(key):
            faults.append(f"The route {key} of profile {profile.name} cannot be read.")
    return routes


def current_routes(profile: Profile, warnings: list[str]) -> list[ChatRoute]:
    """One route a chat."""
    try:
        with reading(profile) as db:
            routes = read_routes(db, profile, warnings)
    except LensError:  # whoever reads its sessions reports the store
        routes = read_routes(None, profile, warnings)
    return list({route.key: route for route in routes if not route.is_local}.values())


def _route(key: str, entry: dict[str, Any]) -> ChatRoute:
    try:
        updated_at = datetime.fromisoformat(entry["updated_at"]).timestamp()
    except (KeyError, TypeError, ValueError, OverflowError, OSError):
        updated_at = None
    platform = entry.get("platform")
    names = [platform, entry.get("display_name")]
    tokens = entry.get("last_prompt_tokens")
    return ChatRoute(
        key,
        entry["session_id"],
        " ".join(name for name in names if isinstance(name, str)) or key,
        updated_at,
        bool(entry.get("suspended")),
        bool(entry.get("resume_pending")),
        tokens if isinstance(tokens, int) and 0 < tokens < 10**9 else 0,
        platform == "local" if isinstance(platform, str) else is_local_key(key),
    )
