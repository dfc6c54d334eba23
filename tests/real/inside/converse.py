"""Runs in Hermes's interpreter: one conversation of the turns given on stdin as a JSON list.

`hermes chat -q` takes one turn and exits without waiting for a background review.
"""

import json
import sys
import threading

from cli import HermesCLI
from hermes_cli.plugins import discover_plugins
from hermes_logging import setup_logging

try:
    from tools.mcp_tool_discovery import discover_mcp_tools
    from tools.mcp_tool_lifecycle import shutdown_mcp_servers
except ImportError:  # before schema 30
    from tools.mcp_tool import discover_mcp_tools, shutdown_mcp_servers

turns = json.load(sys.stdin)
setup_logging()
discover_plugins()
discover_mcp_tools()
chat = HermesCLI(toolsets=sys.argv[1].split(","))
answers = []
for turn in turns:
    answers.append(chat.chat(turn))
    for thread in threading.enumerate():
        if thread.name in ("bg-review", "auto-title"):
            thread.join()
shutdown_mcp_servers()
print("\n" + json.dumps({"session": chat.session_id, "answers": answers}), file=sys.__stdout__)
