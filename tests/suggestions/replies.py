"""A home worth advising, and replies that a model might write about it."""

import json
import re

from ..homes import HOUR, words


def fill(home, sessions, at, tool="terminal"):
    for number in range(sessions):
        chat = home.session(at=at + number * HOUR / 60, title=f"Secret title {number}")
        chat.user("A secret question.").tool(tool, words(6000), command=f"make {number}")
        chat.tool("read_file", words(30), path=f"{number}.py").answer().end()


def figures_in(question):
    rows = re.findall(r'^"(.+?)" (\{.*\})$', question, re.MULTILINE)
    return {f"{row}.{name}": n for row, own in rows for name, n in json.loads(own).items()}


def proposal(question, **changes):
    tokens = figures_in(question)["category:system_prompt.tokens"]
    return {
        "title": "Shorten the system prompt",
        "why": f"It was billed {tokens:,} tokens.",
        "steps": "Cut what the agent never needs.",
        "risk": "It may forget a habit.",
        "evidence": {"category:system_prompt.tokens": tokens},
        "saving_tokens": tokens // 10,
    } | changes


def advice(*changes, **more):
    """A reply with one suggestion for each set of changes to a sound one."""
    return lambda question: json.dumps(
        {"suggestions": [proposal(question, **own) for own in changes]} | more
    )


def scores(*given):
    listed = [{"number": number, "score": score} for number, score in enumerate(given, 1)]
    return lambda question: json.dumps({"scores": listed})
