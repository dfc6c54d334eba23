"""The demo's messaging chats, and the routes that keep some of them open."""

import json
from datetime import datetime

from ..clock import DAY, HOUR
from . import material
from .chores import QUESTIONS
from .session import DemoSession
from .store import DemoStore

_TOPICS = ("card network fees", "EU e-invoicing rules", "instant payouts", "3-D Secure exemptions")


def chat(store: DemoStore) -> None:
    for days_ago, topic in ((56, "chargeback rules"), (46, "stored cards"), (35, "gift card law")):
        for platform, place in (("discord", "group:2001"), ("telegram", "dm:1001")):
            at = store.moment(days_ago + (platform == "telegram"), 15)
            session = _chat(store, at, f"Research {topic} on {platform}", platform, place)
            _research(session, topic)
            session.end("session_reset")

    for number, (question, answer) in enumerate(QUESTIONS[:-1]):
        at = store.moment(29 - 2 * number, store.chance.uniform(8, 21))
        session = _chat(store, at, question, "telegram", "dm:1001")
        session.user(question).answer(answer)
        if number == 0:
            session.wait(600).user("And in Tokyo?").dump("HTTP 529: the provider is overloaded")
        if number != 4:  # left open by a crash; newer chats have taken its route
            session.end("session_reset")

    for number, topic in enumerate(_TOPICS):
        at = store.moment(24 - 6 * number, 15)
        session = _chat(store, at, f"Research {topic}", "discord", f"group:{2001 + number % 2}")
        _research(session, topic)
        if number < 2:
            session.end("session_reset")
        else:
            _route(session, resume_pending=number == 2)

    # Begun days ago and in use now: old by its start, live by its activity.
    start = store.now - 6 * DAY
    session = _chat(store, start, "Planning the payments roadmap", "telegram", "dm:1001")
    _research(session, "payment roadmaps")
    for number in range(1, 25):
        session.wait(start + number * 6 * HOUR - 600 - session.at)
        question, answer = QUESTIONS[number % len(QUESTIONS)]
        session.user(question).answer(answer)
    _route(session)


def ask_daily(store: DemoStore, days: int) -> None:
    for days_ago in range(1, days):
        question, answer = QUESTIONS[days_ago]
        session = _chat(store, store.moment(days_ago, 18), question, "telegram", "dm:1003")
        session.user(question).answer(answer).end("session_reset")


def _chat(store: DemoStore, at: float, title: str, platform: str, place: str) -> DemoSession:
    return DemoSession(
        store, at, title, source=platform, session_key=f"agent:main:{platform}:{place}"
    )


def _research(session: DemoSession, topic: str) -> None:
    session.user(f"Read up on {topic}, and tell me what matters for us.")
    links = [f"https://example.com/{topic.replace(' ', '-')}/{page}" for page in range(1, 4)]
    found = material.untrusted("web_search", {"results": [{"url": link} for link in links]})
    session.tool("web_search", found, query=topic)
    for link in links:
        page = material.untrusted("web_extract", {"content": material.handbook(link, 9)})
        session.tool("web_extract", page, urls=[link])
    session.answer(
        f"Two things about {topic} matter for us: the rules differ by country, and they apply to"
        " refunds as well as to sales. I would start with the countries that sell the most."
    )


def _route(session: DemoSession, resume_pending: bool = False) -> None:
    key = session.row["session_key"]
    entry = {
        "session_key": key,
        "session_id": session.id,
        "platform": session.row["source"],
        "updated_at": datetime.fromtimestamp(session.at).isoformat(),
        "last_prompt_tokens": session.cached,
        "suspended": False,
        "resume_pending": resume_pending,
    }
    route = {"session_key": key, "entry_json": json.dumps(entry), "updated_at": session.at}
    session.store.routes.append(route)
