"""Send a home's conversations through the pipeline client, and count what arrives.

    uv run python tests/benchmarks/pipeline_saving.py VOCABULARY HOME...

Each stored answer stands for one request: the system prompt and the messages before it. Sessions
that were compacted in place are left out, since their rows do not follow one another.
"""

import json
import os
import sys
import tempfile
import threading
from contextlib import closing
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from hermes_lens.app.pipeline import OpenAI, Pipeline
from hermes_lens.data.hermes.connection import columns, connect
from hermes_lens.data.hermes.home import find_home
from hermes_lens.data.replay import vocabulary

CAP = 8000


def requests(home):
    with closing(connect(home.profiles[0].store)) as db:
        compacted = "compacted" if "compacted" in columns(db, "messages") else "0"
        whole = f"id NOT IN (SELECT session_id FROM messages WHERE {compacted})"
        for id, prompt in db.execute(f"SELECT id, system_prompt FROM sessions WHERE {whole}"):
            messages = [{"role": "system", "content": prompt or ""}]
            for role, content, calls, call_id in db.execute(
                "SELECT role, content, tool_calls, tool_call_id FROM messages"
                " WHERE session_id = ? AND role != 'session_meta' ORDER BY id",
                [id],
            ):
                if role == "assistant":
                    yield list(messages)
                message = {"role": role, "content": content or "", "tool_call_id": call_id}
                messages.append(message | {"tool_calls": json.loads(calls or "[]")})


class Counter(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.tokens += size(body["messages"])
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(b'{"choices": []}')


@cache
def count(text):
    return vocabulary.exact_counter(vocabulary.location())(text.encode())


def size(messages):
    calls = (call["function"] for m in messages for call in m.get("tool_calls", ()))
    return sum(count(m["content"]) for m in messages) + sum(count(c["arguments"]) for c in calls)


def main(source, *homes):
    vocabulary.install(Path(source))
    server = HTTPServer(("127.0.0.1", 0), Counter)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}/v1"
    for home in homes:
        conversations = list(requests(find_home(Path(home))))
        plain = sum(map(size, conversations))
        print(f"{home}: {len(conversations):,} requests, {plain:,} tokens of messages")
        for cap in (None, CAP):
            server.tokens = 0
            client = OpenAI(base_url=url, api_key="none", pipeline=Pipeline(max_tool_chars=cap))
            for messages in conversations:
                extra = {"messages": messages}  # skips the SDK's slow walk over typed messages
                client.chat.completions.create(model="none", messages=[], extra_body=extra)
            saved = plain - server.tokens
            print(f"  cap {cap}: {saved:,} fewer ({saved / plain:.1%}); {client.savings}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HERMES_LENS_DIR=folder, no_proxy="*")
        main(*sys.argv[1:])
