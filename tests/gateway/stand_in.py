"""A `hermes` command with the behaviour that upstream's source has at schema 32 and 33.

`state.json`, beside the command, steers it and logs the runs that reached the model.
"""

import argparse
import hashlib
import json
import os
import sqlite3
import sys
import time
from contextlib import closing
from pathlib import Path

import yaml

TOOLSETS = {"bot_room": [], "todo": ["todo_list"], "file": ["read_file", "write_file"]}
STATE = Path(sys.argv[0]).with_name("state.json")
state = json.loads(STATE.read_text())
_, profile, verb, *words = sys.argv[1:]
home = Path(os.environ["HERMES_HOME"], "" if profile == "default" else f"profiles/{profile}")


def refuse(reason):
    sys.exit(f"Error: {reason}")


def parsed():
    parser = argparse.ArgumentParser()
    for flag in ("-q", "-t", "--source", "--max-turns", "--model", "--provider", "--base-url"):
        parser.add_argument(flag)
    for flag in ("-Q", "--ignore-rules", "--safe-mode"):
        parser.add_argument(flag, action="store_true")
    return parser.parse_args(words)


def tools_of(names, config, safe):
    known = {*TOOLSETS} if safe or state["early"] else {*TOOLSETS, "no_mcp"}
    if not known.issuperset(names):
        refuse("invalid_params")
    tools = [tool for name in names for tool in TOOLSETS.get(name, ())]
    if "no_mcp" not in names:
        tools += config.get("mcp_servers") or ()
    return tools + config.get("plugins", {}).get("enabled", [])


def bill(session, source):
    if not (home / "state.db").exists():
        return
    with closing(sqlite3.connect(home / "state.db")) as db, db:
        db.execute(
            "INSERT INTO sessions (id, source, model, started_at, input_tokens, output_tokens)"
            " VALUES (?, ?, 'm', ?, 900, 100)",
            [session, source, state["now"]],
        )


def chat():
    options = parsed()
    safe = options.safe_mode or (os.environ.get("HERMES_SAFE_MODE") and not state["early"])
    if safe and not options.model:
        refuse(
            "--safe-mode / --ignore-user-config read no profile default: pass --model explicitly."
        )
    if options.source and state["early"]:
        refuse(f"Gateway does not support source {options.source!r}")
    file = home / "config.yaml"
    config = yaml.safe_load(file.read_text()) if file.exists() and not safe else {}
    tools = tools_of(options.t.split(","), config, safe)
    personality = config.get("agent", {}).get("system_prompt")
    if not state["early"]:
        personality = os.environ.get("HERMES_EPHEMERAL_SYSTEM_PROMPT") or personality

    session = "local-" + hashlib.sha256(str(len(state["runs"])).encode()).hexdigest()
    run = {"tools": tools, "safe": bool(safe), "personality": personality, "session": session}
    inherited = sorted(name for name, value in os.environ.items() if value)
    state["runs"].append(run | vars(options) | {"inherited": inherited})
    reply = state["replies"].pop(0)
    STATE.write_text(json.dumps(state))
    print(f"Session: {session}", file=sys.stderr, flush=True)
    if reply == "slow":
        time.sleep(60)
    if reply == "lost":
        refuse("Gateway disconnected; turn outcome is unknown.")
    bill(session, options.source or "oneshot")
    print(reply)
    print(f"\nsession_id: {session}", file=sys.stderr)


if verb == "gateway":
    print("usage: hermes gateway [-h] {run,ensure,start,stop} ...")
else:
    chat()
