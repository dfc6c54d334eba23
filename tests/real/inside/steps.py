"""Runs in Hermes's interpreter: turns, slash commands and cron runs, given as a JSON list.

A step is a text to type, or `{"cron": prompt}`, `{"stream": bool}` or `{"run": [command]}`.
It prints what each step answered, and all that the user saw.
"""

import io
import json
import subprocess
import sys
import threading
from contextlib import redirect_stdout

import cli
from cron import jobs, scheduler
from hermes_cli.plugins import discover_plugins
from hermes_logging import setup_logging

setup_logging()
discover_plugins()
chat, results = cli.HermesCLI(toolsets=["file"]), []
cli._cprint = print


def run(step):
    if isinstance(step, str):
        return chat.process_command(step) if step.startswith("/") else chat.chat(step)
    if "cron" in step:
        job = jobs.create_job(step["cron"], "every 1h", enabled_toolsets=["file"], deliver="local")
        return scheduler.run_job(job)[2]
    if "stream" in step:
        chat.agent._disable_streaming = not step["stream"]
        return None
    return subprocess.run(step["run"], capture_output=True, text=True, check=True).stdout


for step in json.loads(sys.argv[1]):
    with redirect_stdout(io.StringIO()) as shown:
        answer = run(step)
        for thread in threading.enumerate():
            if thread.name in ("bg-review", "auto-title"):
                thread.join()
    results.append({"answer": answer, "shown": shown.getvalue()})
print("\n" + json.dumps(results), file=sys.__stdout__)
