"""An MCP server on stdio with one look-up tool for each noun on its command line."""

import json
import sys


def tool(noun):
    fields = ("id", "owner", "status", "label", "updated_after")
    return {
        "name": f"find_{noun}",
        "description": f"Find each {noun} that matches all of the given fields, newest first.",
        "inputSchema": {
            "type": "object",
            "properties": {
                name: {"type": "string", "description": f"The {noun}'s {name}."} for name in fields
            },
        },
    }


for line in sys.stdin:
    request = json.loads(line)
    if "id" not in request:
        continue
    result = {
        "initialize": {
            "protocolVersion": "2025-03-26",
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "look-up", "version": "1"},
        },
        "tools/list": {"tools": [tool(noun) for noun in sys.argv[1:]]},
        "tools/call": {"content": [{"type": "text", "text": "No. 4711 is open.\n" * 60}]},
    }.get(request["method"], {})
    print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
