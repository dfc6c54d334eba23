"""Tool results in Hermes's shapes, and the habits that the detectors look for."""

import json
from datetime import UTC, datetime

from hermes_lens.data.findings.find import find
from hermes_lens.data.ledger.views import Scope
from tests.ledger.helpers import ledger_of

from ..homes import DAY, HOUR, MINI, NOW, OPUS, words


def found(home, detector=None, scope=None):
    return find(ledger_of(home), scope or Scope(), detector and [detector]).findings


def titles(home, detector):
    return [finding.title for finding in found(home, detector)]


def text(name, first=1, last=60, total=60):
    return [f"{name} {number}{words(8)}" for number in range(first, min(last, total) + 1)]


def read(chat, path, version="", total=60, **range):
    first = range.get("offset", 1)
    lines = text(
        path.rpartition("/")[2] + version, first, first + range.get("limit", 500) - 1, total
    )
    content = "\n".join(f"{number}|{line}" for number, line in enumerate(lines, first))
    result = json.dumps({"content": content, "total_lines": total})
    return chat.tool("read_file", result, path=path, **range)


def shell(chat, command, output="", code=0):
    result = json.dumps({"output": output, "exit_code": code, "error": None})
    return chat.tool("terminal", result, command=command)


def patch(chat, path):
    result = json.dumps({"success": True, "diff": f"edit {next(chat.home.ids)}"})
    return chat.tool("patch", result, path=path)


def work(chat, edits):
    """Two tool calls an edit, none of them wasteful."""
    for _ in range(edits):
        path = f"/src/{next(chat.home.ids)}.py"
        patch(read(chat, path), path)
    return chat


def use(home, sessions=3, calls=1, **columns):
    """Ordinary sessions, enough for a pattern."""
    chats = [home.session(**columns).user() for _ in range(sessions)]
    return [work(chat, calls).answer(words(150)) for chat in chats]


def for_a_week(home, calls=0, **columns):
    """Enough chats, over enough days, to say that something is never used."""
    chats = [home.session(at=NOW - (1 + n) * DAY, **columns).user() for n in range(10)]
    return [work(chat, calls).answer(words(150)) for chat in chats]


def job(home, id="job1", **fields):
    usual = {
        "name": "inbox",
        "prompt": "Look.",
        "schedule": "every 60m",
        "enabled_toolsets": ["terminal"],
    }
    home.write("cron/jobs.json", {"jobs": [{"id": id, **usual | fields}]})


def runs(home, number, id="job1", model=OPUS, every=HOUR, request="Look.", **columns):
    for run in range(number):
        at = NOW - DAY / 24 - (number - run) * every
        name = f"cron_{id}_{datetime.fromtimestamp(at, UTC):%Y%m%d_%H%M%S}"
        yield home.session(name, at=at, source="cron", model=model, **columns).user(request)


def reveal(home, **sizes):
    """A request dump that shows tool schemas of about these many tokens."""
    tools = [{"function": {"name": name, "description": words(n)}} for name, n in sizes.items()]
    home.write(
        "sessions/request_dump_a_20261201_000000_000000.json",
        {"request": {"body": {"tools": tools}}},
    )


def question(home, model=OPUS, answer="42."):
    return home.session(model=model).user(f"What is {next(home.ids)} plus one?").answer(answer)


def know_a_cheap_model(home):
    question(home, MINI)


def invoking(skill, tokens):
    return (
        f'[IMPORTANT: The user has invoked the "{skill}" skill]{words(tokens)}\n'
        "The user has provided the following instruction: go."
    )
