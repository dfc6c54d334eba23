"""Open sessions, and the routes that make an agent answer old messages again."""

from collections.abc import Iterator, Sequence

from ..clock import HOUR, now
from ..display import count, duration
from ..hermes.home import Profile
from ..hermes.lifecycle import OpenSession
from ..hermes.routes import ChatRoute
from .item import AuditItem


def audit_chats(
    profile: Profile, routes: Sequence[ChatRoute], sessions: Sequence[OpenSession], hours: float
) -> Iterator[AuditItem]:
    """Closing a row cures none of these: only the chat itself can start afresh."""
    by_id = {session.id: session for session in sessions if session.profile == profile.name}
    for route in routes:
        session = by_id.get(route.session_id)
        last = max(route.updated_at or 0, (session and session.last_active) or 0)
        unused = session is not None and session.last_active == session.started_at
        if route.suspended:
            kind, why = "suspended", "is suspended: its next message will not find its context"
        elif route.resume_pending:
            kind, why = "resume_pending", "was cut off in a turn, which the agent will answer again"
        elif last and now() - last > hours * HOUR and not unused:
            size = f" of {count(route.prompt_tokens)} tokens" if route.prompt_tokens else ""
            kind = "idle_route"
            why = f"has been idle for {duration(now() - last)}, and keeps its old context{size}"
        else:
            continue
        why = f"The chat {route.chat} {why}. Send /new there to start a new session."
        yield AuditItem(kind=kind, profile=profile.name, target=route.session_id, why=why)
