import json

from tests.homes import DAY, NOW, OPUS, words

JOB = "0123456789ab"
CONFIG = f"""\
# my settings
model:
  default: {OPUS}
  provider: openrouter
  context_length: 200000
mcp_servers:
  crm:  # from sales
    command: crm-server
"""
# Hermes reviews only where its prompt tells of the tools for that.
PLAIN = "You are Hermes.\n" + words(500)
REVIEWABLE = "You are Hermes.\nYou have persistent memory. Use skill_manage.\n" + words(490)


def saving(lens, *changes):
    return lens.json("whatif", *changes)["saving"]


def said(lens, *changes):
    return " ".join(lens.json("whatif", *changes)["assumptions"])


def shell_output(tokens, note=""):
    text = words(tokens)
    cut = len(text) * 2 // 5
    return json.dumps({"output": text[:cut] + note + text[cut:], "exit_code": 0, "error": None})


def file_read(lines, width=20):
    content = "\n".join(f"{n}|{words(width)}" for n in range(1, lines + 2))
    return json.dumps({"content": content, "total_lines": lines, "truncated": False})


def chat(home, turns, size=10, **columns):
    session = home.session(**{"system_prompt": PLAIN} | columns)
    for turn in range(turns):
        session.user(words(size)).answer(f"Answer {turn}.")
    return session


def reveal(home, **sizes):
    """A request dump that shows each tool's schema, of about so many tokens."""
    tools = [{"function": {"name": name, "description": words(n)}} for name, n in sizes.items()]
    home.write(
        "sessions/request_dump_a_20261219_120000_000000.json",
        {"request": {"body": {"tools": tools}}},
    )


def job_with_runs(home, runs=6, first=NOW - 7 * DAY, **fields):
    job = {"id": JOB, "name": "inbox check", "enabled": True, "prompt": "Check the inbox."}
    job |= {"schedule": {"kind": "interval", "minutes": 60, "display": "every 60m"}}
    home.write("cron/jobs.json", {"jobs": [job | fields]})
    skill = '[IMPORTANT: The user has invoked the "style" skill.]' + words(2000)
    opening = f"{skill} The user has provided the following instruction " * bool(
        fields.get("skills")
    )
    for run in range(runs):
        session = home.session(
            f"cron_{JOB}_202612{run:02}_{int(first) % 999999:06}",
            source="cron",
            at=first + run * 3600,
        )
        session.user(opening + "Check the inbox.").answer("[SILENT]").end()


def unused_server(home, sessions=12, last=NOW - DAY):
    """Enough for one `mcp` finding."""
    reveal(home, terminal=6000, mcp__crm__find=6000)
    for number in range(sessions):
        chat(home, 8, at=last - number * DAY, overhead=12_000)
