"""The session export script that many homes carry, and how it treats stale sessions."""

import re

from ..errors import LensError
from ..files import MB, read_bytes
from ..hermes.home import Profile
from .item import AuditItem

EXPORT_SCRIPT = "scripts/hermes-session-export.py"

_COMMENT = re.compile(r"^[ \t]*#.*$", re.MULTILINE)
_CLOSE = re.compile(
    r"update\W+sessions\W+set\b.{0,200}?ended_at\s*=(?!\s*null)|\.end_session\(", re.DOTALL
)
_BY_START = re.compile(r"started_at\W{0,4}<|>=?\W{0,4}started_at")
_BY_ACTIVITY = re.compile(r"max\(\s*(?:\w+\.)?timestamp|timestamp\s*[<>]|last_activ")


def audit_script(profile: Profile) -> list[AuditItem]:
    """It is read, never run."""
    try:
        data = read_bytes(profile.path / EXPORT_SCRIPT, 1 * MB)
        if data is None:
            return []
        kind, why = _verdict(_COMMENT.sub("", data.decode(errors="replace").lower()))
    except LensError as error:
        kind, why = "unreadable", str(error)
    return [AuditItem(kind=kind, profile=profile.name, target=EXPORT_SCRIPT, why=why)]


def _verdict(code: str) -> tuple[str, str]:
    close = _CLOSE.search(code)
    if not close:
        return (
            "no_closing",
            "It does not close stale sessions. That is fine: a job can do it safely.",
        )
    statement = code[close.start() : close.end() + 400]
    if not _BY_START.search(statement):  # the rows may be chosen first, and then closed by id
        statement = code[max(0, close.start() - 800) : close.end() + 400]
    if _BY_START.search(statement) and not _BY_ACTIVITY.search(statement):
        return "closes_by_start", (
            "It closes stale sessions by their start time, and so ends chats that are in use."
            " Remove that block, and let a job do it safely."
        )
    return "closes", "It closes stale sessions itself, in a way that cannot be undone."
